"""Storing the lines of the frequent items as chunks, in the form that `kernels.value` reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_values, basket_weights
from mrtool.dataset.parts import BasketPart, with_weights
from mrtool.engine import Job, Part, Runner, SideData, Split, Task
from mrtool.engine.arrays import batch_of, from_lists, offsets_of, pack, to_lists
from mrtool.engine.batches import coalesce_batches
from mrtool.jit import Ints
from mrtool.mining.kernels.value import END_OF_BASKET, ValuedLines, index_lines
from mrtool.sizes import MIB

_MAX_CHUNK_BYTES = 8 * MIB  # of baskets, which take twice that while they are indexed
_CHUNKS_PER_TASK_MEMORY = 16


@dataclass(frozen=True)
class JoinedSplit:
    """A split that reads several others, one after another."""

    splits: Sequence[Split]

    @property
    def size_bytes(self) -> int:
        return sum(split.size_bytes for split in self.splits)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        return (batch for split in self.splits for batch in split.read(task))

    def __str__(self) -> str:
        return f"{self.splits[0]} to {self.splits[-1]}"


def join_splits(splits: Sequence[Split], size_bytes: int) -> list[JoinedSplit]:
    """Return splits of about a size, with the same records in the same order."""
    starts = offsets_of([split.size_bytes for split in splits])
    groups = groupby(range(len(splits)), lambda number: starts[number] // size_bytes)
    return [JoinedSplit([splits[number] for number in numbers]) for _, numbers in groups]


def store_chunks(
    parts: list[BasketPart], decimals: int, item_data: SideData, runner: Runner
) -> list[Part]:
    """Return a record of `ValuedLines` for each chunk. `item_data` has `rank_by_item_id`."""
    # Each result is visited once for each chunk, so small parts are not indexed apart.
    splits = join_splits(with_weights(parts), _MAX_CHUNK_BYTES // 2)
    return runner.run(_IndexLines(decimals, item_data), splits).parts()


@dataclass
class _IndexLines(Job):
    decimals: int
    item_data: SideData
    name = "index_values"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        ranks = self.item_data.load(task)["rank_by_item_id"]
        chunk_bytes = min(_MAX_CHUNK_BYTES, task.memory_bytes // _CHUNKS_PER_TASK_MEMORY)
        lines = (self._frequent_lines(baskets, ranks) for baskets in batches)
        for baskets in coalesce_batches(lines, chunk_bytes):
            yield pack(**_index(baskets, int(ranks.max()) + 1)._asdict())

    def _frequent_lines(self, baskets: pa.RecordBatch, ranks_by_id: Ints) -> pa.RecordBatch:
        """Return the `ranks` of each basket's frequent items, and their lines' `units`."""
        offsets, items = to_lists(baskets["items"])
        ranks = ranks_by_id[items[offsets[0] : offsets[-1]]]
        kept = np.flatnonzero(ranks >= 0)
        offsets = kept.searchsorted(offsets - offsets[0]).astype(np.int32)
        values = basket_values(baskets)[kept]
        units = np.rint(np.where(np.isnan(values), 0, values) * 10**self.decimals).astype(np.int64)
        if (weights := basket_weights(baskets)) is not None:
            units *= weights.repeat(np.diff(offsets))
        offsets = offsets[np.append(True, np.diff(offsets) > 0)]  # without the empty baskets
        return batch_of(ranks=from_lists(offsets, ranks[kept]), units=from_lists(offsets, units))


def _index(baskets: pa.RecordBatch, n_items: int) -> ValuedLines:
    offsets, ranks = to_lists(baskets["ranks"])
    _, units = to_lists(baskets["units"])
    own = slice(offsets[0], offsets[-1])
    offsets, ranks, units = offsets - offsets[0], ranks[own], units[own]
    size = len(ranks) + len(baskets)
    lines = ValuedLines(
        ranks=np.full(size, END_OF_BASKET, np.int32),
        units=np.zeros(size, np.int64),
        starts=offsets_of(np.bincount(ranks, minlength=n_items)),
        occurrences=np.empty(len(ranks), np.int32),
    )
    # The baskets that hold a long itemset are long, so this order gathers its bits in few words.
    longest_first = np.argsort(-np.diff(offsets), kind="stable")
    cursors = (lines.starts.copy(), offsets + np.arange(len(offsets)))
    index_lines(offsets, ranks, units, longest_first, *cursors, np.empty_like(ranks), lines)
    return lines
