"""Turning a table into baskets, in which each filled cell is an item `column=value`.

The row (age 35, town Ely) becomes the basket {age=(30,41], town=Ely}. A multi-select cell such
as `go;sql` gives an item for each answer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_ids, basket_weights
from mrtool.dataset.builder import BasketDeduplicator, dataset_from_job
from mrtool.dataset.discretize import equal_frequency_intervals, intervals_from_items
from mrtool.dataset.items import Names
from mrtool.dataset.kernels.recode import expand_values
from mrtool.dataset.parts import with_weights
from mrtool.dataset.plan import words_column
from mrtool.dataset.table import Attributes, Table
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Ints, Longs
from mrtool.readers.cells.lists import split_cells


def table_to_baskets(
    table: Table, bins: int, runner: Runner, known: list[str] | None = None
) -> Dataset:
    """Return a dataset with a basket for each row of a table.

    Numeric columns are discretized by equal frequency, or else into the intervals that the `known`
    items name, such as those of saved rules.
    """
    attributes = table.attributes
    plan = table.plan
    if known is None:
        intervals = equal_frequency_intervals(table, bins, runner)
    else:
        intervals = [
            intervals_from_items(column.name, known, plan.type_of(column.name).kind)
            for column in attributes.numeric
        ]

    remaining_intervals = iter(intervals)
    prefixes = {words_column(name): name for name, one in plan.types.items() if one.has_words}
    item_ids: dict[str, int] = {}
    items_by_value: list[list[int]] = []
    value_counts = []
    for column in attributes.columns:
        values = next(remaining_intervals).names if column.values is None else column.values
        value_counts.append(len(values))
        prefix = prefixes.get(column.name, column.name)
        separator = plan.type_of(column.name).separator
        for answers in _split_answers(values, separator) if separator else zip(values):
            items = (f"{prefix}={answer}" for answer in answers)
            items_by_value.append([item_ids.setdefault(item, len(item_ids)) for item in items])
    names = Names.from_iterable(map(str.encode, item_ids))
    job = _ItemizeJob(
        attributes=attributes,
        cut_points=[of_column.cut_points for of_column in intervals],
        first_values=offsets_of(value_counts)[:-1].astype(np.int32),
        item_offsets=offsets_of([*map(len, items_by_value), 0]),
        items=np.fromiter(chain.from_iterable(items_by_value), np.int32),
        item_count=len(names),
    )
    dataset = dataset_from_job(runner.run(job, with_weights(table.parts)), names, runner)
    return replace(dataset, plan=replace(table.plan, bins=bins), table=table)


def _split_answers(values: Sequence[str], separator: str) -> list[list[str]]:
    """Return the answers in each of a column's multi-select cells."""
    cells = Names.from_iterable(map(str.encode, values))
    offsets, (names, codes) = split_cells(cells, np.arange(len(cells), dtype=np.int32), separator)
    answers = np.array([name.decode() for name in names], object)[codes].tolist()
    return [list(filter(None, answers[start:end])) for start, end in pairwise(offsets.tolist())]


@dataclass
class _ItemizeJob(Job):
    """This map-only job writes the basket of each row."""

    attributes: Attributes
    cut_points: list[Floats]
    """There is an array for each numeric column."""
    first_values: Ints
    """The values and intervals of all columns are numbered together, and these are their firsts."""
    item_offsets: Longs
    items: Ints
    """Value v stands for `items[item_offsets[v]:item_offsets[v + 1]]`. The last has none."""
    item_count: int
    name = "itemize"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        deduplicator = BasketDeduplicator(task)
        sizes = np.diff(self.item_offsets)
        has_lists = sizes.max() > 1
        is_numeric = np.array([column.is_numeric for column in self.attributes.columns])
        for batch in batches:
            codes = self._encode_cells(batch, is_numeric)
            values = np.where(codes < 0, len(sizes) - 1, codes + self.first_values).ravel()
            items = np.empty(sizes[values].sum() if has_lists else len(values), np.int32)
            offsets = np.empty(batch.num_rows + 1, np.int32)
            expand_values(values, len(is_numeric), self.item_offsets, self.items, offsets, items)
            items = items[: offsets[-1]]
            ids, weights = basket_ids(batch), basket_weights(batch)
            yield deduplicator.deduplicate(offsets, items, self.item_count, ids, weights=weights)
        deduplicator.write_counts()

    def _encode_cells(self, batch: pa.RecordBatch, is_numeric: np.ndarray) -> Ints:
        """Return each cell's position among its column's values or intervals, or -1 if missing."""
        cells = self.attributes.cells(batch)
        codes = np.empty((batch.num_rows, len(is_numeric)), np.int32)
        codes[:, ~is_numeric] = cells.codes
        numeric_columns = zip(
            np.flatnonzero(is_numeric), self.cut_points, cells.numbers.T, strict=True
        )
        for position, cut_points, numbers in numeric_columns:
            intervals = np.searchsorted(cut_points, numbers)
            codes[:, position] = np.where(np.isnan(numbers), -1, intervals)
        return codes
