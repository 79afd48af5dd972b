"""Joining the rows of each basket within one task, and writing the baskets and their details."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.baskets import BASKET_ID_COLUMN, TIME_COLUMN, VALUES_COLUMN, WEIGHT_COLUMN
from mrtool.dataset.builder import BasketDeduplicator, merge_values
from mrtool.dataset.items import extend_with_zeros
from mrtool.dataset.parts import DETAILS_OUTPUT
from mrtool.engine import Task
from mrtool.engine.arrays import Array, batch_of, from_lists, to_bytes, to_lists, to_numpy
from mrtool.jit import Bytes, Ints, Longs
from mrtool.readers.kernels.bundles import choose_bytes, choose_numbers
from mrtool.readers.orders.bundles import take_rows

POSITION_COLUMN = "\0position"
"""The number of rows before a row in the input. No name in the input has a NUL."""
SCOPE_PREFIX = "scope:"
"""Columns whose names start so are only counted, and are not written."""
SCATTERED_COUNTER = "SCATTERED_BASKETS"
VARYING_COUNTER_PREFIX = "VARYING_BASKETS:"

Grouping: TypeAlias = tuple[Longs | None, Longs]
"""The rows in order of their baskets, or None if they are so already, and the baskets' offsets."""


class RowJoiner:
    """Joins rows into baskets, and counts the baskets that are scattered or whose columns vary.

    `group` must number the baskets of a batch in order of first appearance.
    """

    def __init__(
        self, task: Task, item_count: int, group: Callable[[pa.RecordBatch], Grouping]
    ) -> None:
        self._task = task
        self._item_count = item_count
        self._group = group
        self._forget_baskets()

    def join(
        self, pieces: Iterable[tuple[pa.RecordBatch, bool]], limit_bytes: int
    ) -> Iterator[pa.RecordBatch]:
        """Yield baskets. Each piece has rows, and says whether all baskets so far are complete.

        An id may have more rows than `limit_bytes`, but only with repeated items. So such rows are
        joined early, into one that takes their place. Nothing is counted until they are complete.
        """
        sets = BasketDeduplicator(self._task)
        uncounted_sets = BasketDeduplicator(None)
        pending = []
        free_bytes = limit_bytes
        for rows, is_complete in pieces:
            pending.append(rows)
            if is_complete:
                baskets = self._join_rows(pending, sets)
                pending = []
                free_bytes = limit_bytes
                self._task.counters.update({name: on.sum() for name, on in self._flags.items()})
                self._forget_baskets()
                scopes = [name for name in rows.schema.names if name.startswith(SCOPE_PREFIX)]
                yield baskets.drop_columns(scopes)
            elif (free_bytes := free_bytes - rows.nbytes) < 0:
                pending = [self._join_rows(pending, uncounted_sets)]
                free_bytes = max(limit_bytes, pending[0].nbytes)
        sets.write_counts()

    def _forget_baskets(self) -> None:
        # For each basket that was joined early, these keep what its one row cannot show: which
        # counters it adds to, and how many more rows it had.
        self._flags: dict[str, Bytes] = defaultdict(lambda: np.zeros(0, np.uint8))
        self._merged_rows = np.zeros(0, np.int64)

    def _flags_for(self, counter: str, basket_count: int) -> Bytes:
        self._flags[counter] = extend_with_zeros(self._flags[counter], basket_count)
        return self._flags[counter]

    def _join_rows(self, batches: list[pa.RecordBatch], sets: BasketDeduplicator) -> pa.RecordBatch:
        """Return one row for each basket, with the same columns."""
        rows = batches[0] if len(batches) == 1 else pa.concat_batches(batches)
        order, starts = self._group(rows)
        first_rows = starts[:-1] if order is None else order[starts[:-1]]
        joined = {BASKET_ID_COLUMN: take_rows(rows[BASKET_ID_COLUMN], first_rows)}
        columns = {
            name: rows[name] if order is None else take_rows(rows[name], order)
            for name in rows.schema.names
            if name != BASKET_ID_COLUMN
        }
        for name, column in columns.items():
            if name == POSITION_COLUMN:
                self._flag_scattered(to_numpy(column), starts)
                joined[name] = take_rows(column, starts[:-1])
            elif name not in ("items", VALUES_COLUMN):
                joined[name] = take_rows(column, self._choose_rows(name, column, starts))
        offsets, items = _concatenate_lists(columns["items"], starts)
        weights = to_numpy(joined[WEIGHT_COLUMN]) if WEIGHT_COLUMN in joined else None
        item_sets = sets.deduplicate(offsets, items, self._item_count, None, weights=weights)
        joined["items"] = item_sets["items"]
        if VALUES_COLUMN in columns:
            _, values = _concatenate_lists(columns[VALUES_COLUMN], starts)
            baskets = to_lists(joined["items"])
            sums = merge_values((offsets, items), values, baskets, self._item_count)
            joined[VALUES_COLUMN] = from_lists(baskets[0], sums)
        return batch_of(**{name: joined[name] for name in rows.schema.names})

    def _flag_scattered(self, positions: Ints, starts: Longs) -> None:
        """Flag the baskets that span more positions than they have rows."""
        count = len(starts) - 1
        self._merged_rows = extend_with_zeros(self._merged_rows, count) + np.diff(starts) - 1
        is_scattered = self._flags_for(SCATTERED_COUNTER, count)
        is_scattered |= positions[starts[1:] - 1] - positions[starts[:-1]] > self._merged_rows

    def _choose_rows(self, name: str, column: Array, starts: Longs) -> Longs:
        """Return the row whose value each basket takes, and flag the baskets in which it varies."""
        rows = np.empty(len(starts) - 1, np.int64)
        varies = self._flags_for(VARYING_COUNTER_PREFIX + name, len(rows))
        if pa.types.is_floating(column.type):
            choose_numbers(to_numpy(column), name == TIME_COLUMN, starts, rows, varies)
        else:
            choose_bytes(*to_bytes(column), starts, rows, varies)
        return rows


def _concatenate_lists(column: Array, starts: Longs) -> tuple[Ints, NDArray[Any]]:
    """Return the offsets, from 0, and the elements of one list for each basket's rows."""
    offsets, elements = to_lists(column)
    return offsets[starts] - offsets[0], elements[offsets[0] : offsets[-1]]


def write_details(baskets: pa.RecordBatch, task: Task) -> pa.RecordBatch:
    """Write the baskets' details to their own output, if they have any. Return the rest."""
    main = ["items", BASKET_ID_COLUMN]
    if WEIGHT_COLUMN in baskets.schema.names:
        main.append(WEIGHT_COLUMN)
    if baskets.num_columns > len(main):
        task.write(DETAILS_OUTPUT, baskets.drop_columns(main))
    return baskets.select(main)
