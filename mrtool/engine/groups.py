"""Groups: sorted records with the bounds of their keys, as combine and reduce see them."""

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
    """Many groups in one batch: group g is `records[starts[g]:starts[g + 1]]`."""

    records: pa.RecordBatch
    starts: Longs
    continues: bool = False
    """Whether the last group goes on in the next batch. Only if the job `streams_groups`."""

    @classmethod
    def of(cls, records: pa.RecordBatch, key: tuple[str, ...]) -> "Groups":
        """Find the groups of a sorted batch."""
        return cls(records, group_starts(records, key))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def sizes(self) -> Array:
        """The number of records in each group."""
        return from_numpy(np.diff(self.starts))

    def first(self, column: str) -> Array:
        """Each group's first value. For a key column, that is its key."""
        return self.records.column(column).take(from_numpy(self.starts[:-1]))

    def collect(self, column: str) -> Array:
        """Each group's values, as a list."""
        return from_lists(self.starts.astype(np.int32), self.records.column(column))

    def sum(self, column: str) -> Array:
        """Each group's total, as 64-bit numbers."""
        return self._fold(np.add, column)

    def min(self, column: str) -> Array:
        """Each group's smallest number."""
        return self._fold(np.minimum, column)

    def max(self, column: str) -> Array:
        """Each group's largest number."""
        return self._fold(np.maximum, column)

    def _fold(self, operation: Any, column: str) -> Array:
        values = self.records.column(column)
        is_number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
        if values.null_count or not is_number:
            raise TypeError(f"the column {column!r} must hold numbers, with no nulls")
        return from_numpy(operation.reduceat(to_numpy(values), self.starts[:-1]))


def whole_groups(
    batches: Iterable[pa.RecordBatch],
    key: tuple[str, ...],
    limit_bytes: int,
    shrink: Callable[[pa.RecordBatch], pa.RecordBatch] | None,
) -> Iterator[Groups]:
    """Recut sorted batches so that no group is split between two.

    A group that outgrows the limit goes through `shrink`, or without one is given in pieces.
    """
    held: list[pa.RecordBatch] = []  # the last group so far, which the next batch may extend
    held_bytes = 0
    for batch in batches:
        if held and key_at(batch, key, -1) == key_at(held[0], key, 0):
            held.append(batch)
            held_bytes += batch.nbytes
        else:
            groups = Groups.of(pa.concat_batches([*held, batch]) if held else batch, key)
            last = int(groups.starts[-2])
            if last:
                yield Groups(groups.records.slice(0, last), groups.starts[:-1])
            held = [groups.records.slice(last)]
            held_bytes = held[0].nbytes
        if held_bytes > limit_bytes:
            records = pa.concat_batches(held)
            if shrink:
                records = shrink(records)
            elif last := records.num_rows - 1:
                # One record is held back, so that the group is sure to continue.
                yield Groups(records.slice(0, last), np.array([0, last]), continues=True)
                records = pa.concat_batches([records.slice(last)])
            held, held_bytes = ([records], records.nbytes) if records.num_rows else ([], 0)
    if held:
        yield Groups.of(pa.concat_batches(held), key)
