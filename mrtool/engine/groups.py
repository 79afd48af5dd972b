"""Sorted records that are grouped by key, as `combine` and `reduce` receive them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_lists, from_numpy, to_numpy
from mrtool.engine.keys import group_starts, key_at
from mrtool.jit import Longs


@dataclass(frozen=True)
class Groups:
    """Many groups in one batch: group g is `records[starts[g]:starts[g + 1]]`.

    >>> records = pa.record_batch({"item": ["jam", "tea", "tea"], "count": [1, 2, 3]})
    >>> groups = Groups.from_sorted(records, key=("item",))
    >>> groups.first("item").to_pylist(), groups.sum("count").to_pylist()
    (['jam', 'tea'], [1, 5])
    """

    records: pa.RecordBatch
    starts: Longs
    continues: bool = False
    """Whether the last group goes on in the next batch. The job must set `streams_groups`."""

    @classmethod
    def from_sorted(cls, records: pa.RecordBatch, key: tuple[str, ...]) -> "Groups":
        """Find the groups of a sorted batch."""
        return cls(records, group_starts(records, key))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def sizes(self) -> Array:
        """Return the number of records in each group."""
        return from_numpy(np.diff(self.starts))

    def first(self, column: str) -> Array:
        """Return each group's first value. For a key column, that is its key."""
        return self.records.column(column).take(from_numpy(self.starts[:-1]))

    def collect(self, column: str) -> Array:
        """Return each group's values, as a list."""
        return from_lists(self.starts.astype(np.int32), self.records.column(column))

    def sum(self, column: str) -> Array:
        """Return each group's total, as 64-bit numbers."""
        return self._aggregate(np.add, column)

    def min(self, column: str) -> Array:
        """Return each group's smallest number."""
        return self._aggregate(np.minimum, column)

    def max(self, column: str) -> Array:
        """Return each group's largest number."""
        return self._aggregate(np.maximum, column)

    def _aggregate(self, operation: Any, column: str) -> Array:
        values = self.records.column(column)
        is_number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
        if values.null_count or not is_number:
            raise TypeError(f"the column {column!r} must hold numbers, with no nulls")
        return from_numpy(operation.reduceat(to_numpy(values), self.starts[:-1]))


def regroup_batches(
    batches: Iterable[pa.RecordBatch],
    key: tuple[str, ...],
    limit_bytes: int,
    shrink: Callable[[pa.RecordBatch], pa.RecordBatch] | None,
) -> Iterator[Groups]:
    """Cut sorted batches afresh, so that no group is split between two.

    A group that outgrows `limit_bytes` is replaced by what `shrink` returns. With no `shrink` it is
    yielded in pieces, of which all but the last have `continues` set.
    """
    open_group: list[pa.RecordBatch] = []  # the last group so far, which the next batch may extend
    open_bytes = 0
    for batch in batches:
        if open_group and key_at(batch, key, -1) == key_at(open_group[0], key, 0):
            open_group.append(batch)
            open_bytes += batch.nbytes
        else:
            records = pa.concat_batches([*open_group, batch]) if open_group else batch
            starts = group_starts(records, key)
            last_start = int(starts[-2])
            if last_start > 0:
                yield Groups(records.slice(0, last_start), starts[:-1])
            open_group = [records.slice(last_start)]
            open_bytes = open_group[0].nbytes

        if open_bytes > limit_bytes:
            records = pa.concat_batches(open_group)
            if shrink is not None:
                records = shrink(records)
            elif records.num_rows > 1:
                # One record is held back, so that the group is sure to continue.
                last = records.num_rows - 1
                yield Groups(records.slice(0, last), np.array([0, last]), continues=True)
                records = pa.concat_batches([records.slice(last)])  # a copy, which frees the rest
            open_group = [records] if records.num_rows > 0 else []
            open_bytes = records.nbytes
    if open_group:
        yield Groups.from_sorted(pa.concat_batches(open_group), key)
