"""A level's candidates, in slices that each fit in a task.

Every pair of frequent items is a candidate, so pairs are never listed. Longer candidates come from
apriori-gen and are stored as side data. Both kinds of slice have a length, count themselves in
some rows, and give the itemsets at the positions that turn out to be wanted.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mrtool.engine import SideData, Task
from mrtool.engine.arrays import offsets_of, unpack
from mrtool.engine.workspace import Workspace
from mrtool.jit import Ints, Longs
from mrtool.mining.apriori.trie import build_trie, count_itemsets
from mrtool.mining.kernels.candidates import FAMILY, JOIN_CURSOR_FIELDS, apriori_gen
from mrtool.mining.kernels.rows import IndexedRows
from mrtool.mining.kernels.trie import count_pairs
from mrtool.mining.levels import Level, flatten_rows
from mrtool.mining.ranges import ranges_within

# How much of a task's memory is allowed for a pair, and for each item of a longer candidate.
_BYTES_PER_PAIR = 8
_BYTES_PER_CANDIDATE_ITEM = 32


@dataclass(frozen=True)
class PairCandidates:
    """Every pair whose rarer item is in a range. The item of rank r is the rarer one in r pairs.

    >>> len(PairCandidates(range(2, 4)))  # (2 0) (2 1) (3 0) (3 1) (3 2)
    5
    """

    rarer_items: range

    def __len__(self) -> int:
        ranks = self.rarer_items
        return (ranks.start + ranks.stop - 1) * len(ranks) // 2

    def count(self, chunks: Iterable[IndexedRows], task: Task) -> Ints:
        """Return the count of each pair in the chunks."""
        counts = np.zeros(len(self), np.int32)
        for chunk in chunks:
            count_pairs(chunk, self.rarer_items.start, self.rarer_items.stop, counts)
        return counts

    def take(self, positions: Longs, task: Task) -> Ints | Longs:
        """Return the pairs at some positions, as the rows of a matrix."""
        ranks = self.rarer_items
        starts = offsets_of(np.arange(ranks.start, ranks.stop))
        rarer = np.searchsorted(starts, positions, "right") - 1
        return np.column_stack([ranks.start + rarer, positions - starts[rarer]])


@dataclass(frozen=True)
class StoredCandidates:
    """Candidates of three items or more, stored as the rows of a matrix."""

    side_data: SideData
    size: int

    def __len__(self) -> int:
        return self.size

    def count(self, chunks: Iterable[IndexedRows], task: Task) -> Ints:
        """Return the count of each candidate in the chunks."""
        trie = build_trie(*flatten_rows(self._load_matrix(task)))
        return count_itemsets(chunks, trie, task)

    def take(self, positions: Longs, task: Task) -> Ints | Longs:
        """Return the candidates at some positions, as the rows of a matrix."""
        return self._load_matrix(task)[positions]

    def _load_matrix(self, task: Task) -> Ints:
        # `SideData.load` would keep every slice that a worker has seen until the job ends.
        (record,) = self.side_data.part.load(task.files)
        return unpack(record)["items"].reshape(self.size, -1)


CandidateSlice: TypeAlias = PairCandidates | StoredCandidates


def slice_pairs(item_count: int, max_size: int, task_bytes: int) -> list[CandidateSlice]:
    """Return all pairs in slices of at most `max_size`, or of all the pairs of one rarer item."""
    max_size = min(max_size, task_bytes // _BYTES_PER_PAIR)
    pairs_by_rank = np.arange(item_count)
    ranges = ranges_within(pairs_by_rank, range(1, item_count), max_size)
    return [PairCandidates(ranks) for ranks in ranges]


def generate_candidates(level: Level, max_size: int, workspace: Workspace) -> list[CandidateSlice]:
    """Run apriori-gen on a level, and store the candidates in slices of at most `max_size`."""
    length = level.length + 1
    max_size = min(max_size, workspace.settings.task_bytes // (_BYTES_PER_CANDIDATE_ITEM * length))
    buffer = np.empty((max_size, length), np.int32)
    return [
        StoredCandidates(workspace.share(items=matrix.reshape(-1)), len(matrix))
        for matrix in _join_and_prune(level, buffer, workspace)
    ]


def _join_and_prune(level: Level, buffer: Ints, workspace: Workspace) -> Iterator[Ints]:
    """Yield the candidates in order, as views of `buffer` that each overwrite the one before."""
    bloom_filter = level.build_bloom_filter(workspace)
    filled = 0
    for families in level.keys.group_by_family(level.batches(workspace)):
        itemsets = level.keys.decode(families.records).reshape(-1)
        cursor = np.zeros(JOIN_CURSOR_FIELDS, np.int64)
        while cursor[FAMILY] < len(families):
            out = buffer[filled:].reshape(-1)
            filled += apriori_gen(
                itemsets, level.length, families.starts, bloom_filter, cursor, out
            )
            if filled == len(buffer):
                yield buffer
                filled = 0
    if filled:
        yield buffer[:filled]
