"""A level's candidates, in slices that each fit in a task and can count themselves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mrtool.engine import SideData, Task
from mrtool.engine.arrays import offsets_of, unpack
from mrtool.engine.workspace import Workspace
from mrtool.jit import Ints, Longs
from mrtool.mining.kernels import trie as kernels
from mrtool.mining.kernels.candidates import FAMILY, join_itemsets
from mrtool.mining.kernels.rows import IndexedRows
from mrtool.mining.kernels.trie import CountingBuffers, Trie, count_candidates, count_pairs, plant
from mrtool.mining.levels import Level
from mrtool.mining.ranges import runs_within

_BITSET_WORDS = 1 << 16


@dataclass(frozen=True)
class Pairs:
    """Every pair whose rarer item is in a range."""

    rarer: range

    def __len__(self) -> int:
        return (self.rarer.start + self.rarer.stop - 1) * len(self.rarer) // 2

    def count(self, chunks: Iterable[IndexedRows], task: Task) -> Ints:
        counts = np.zeros(len(self), np.int32)
        for chunk in chunks:
            count_pairs(chunk, self.rarer.start, self.rarer.stop, counts)
        return counts

    def take(self, positions: Longs, task: Task) -> Ints | Longs:
        starts = offsets_of(np.arange(self.rarer.start, self.rarer.stop))
        rarer = np.searchsorted(starts, positions, "right") - 1
        return np.column_stack([self.rarer.start + rarer, positions - starts[rarer]])


@dataclass(frozen=True)
class Listed:
    """Candidates of three items or more, as the rows of a matrix."""

    side: SideData
    size: int

    def __len__(self) -> int:
        return self.size

    def count(self, chunks: Iterable[IndexedRows], task: Task) -> Ints:
        matrix = self._matrix(task)
        offsets = np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32)
        return count_in(chunks, trie_of(offsets, matrix.reshape(-1)), task)

    def take(self, positions: Longs, task: Task) -> Ints | Longs:
        return self._matrix(task)[positions]

    def _matrix(self, task: Task) -> Ints:
        (record,) = self.side.part.load(task.files)
        return unpack(record)["items"].reshape(self.size, -1)


Candidates: TypeAlias = Pairs | Listed


def pair_slices(items: int, most: int, task_bytes: int) -> list[Candidates]:
    runs = runs_within(np.arange(items), range(1, items), min(most, task_bytes // 8))
    return list(map(Pairs, runs))


def joined_slices(level: Level, most: int, workspace: Workspace) -> list[Candidates]:
    """Join a level with itself, and store the candidates that pass the subset check."""
    length = level.length + 1
    most = min(most, workspace.settings.task_bytes // (32 * length))
    return [
        Listed(workspace.share(items=matrix.reshape(-1)), len(matrix))
        for matrix in _joined(level, np.empty((most, length), np.int32), workspace)
    ]


def _joined(level: Level, out: Ints, workspace: Workspace) -> Iterator[Ints]:
    known, filled = level.filter(workspace), 0
    for families in level.keys.families(level.batches(workspace)):
        itemsets, cursor = level.keys.decode(families.records).reshape(-1), np.zeros(3, np.int64)
        while cursor[FAMILY] < len(families):
            room = out[filled:].reshape(-1)
            filled += join_itemsets(itemsets, level.length, families.starts, known, cursor, room)
            if filled == len(out):
                yield out
                filled = 0
    if filled:
        yield out[:filled]


def trie_of(offsets: Ints, items: Ints) -> Trie:
    """The trie of some itemsets, each with falling ranks."""
    size = offsets[-1] - offsets[0]
    own, depths, ends = np.empty((3, size), np.int32)
    nodes = plant(offsets, items, Trie(own, depths, ends, np.empty(0, np.int64)))
    branches = np.append(np.flatnonzero(depths[:nodes] == 0), nodes)
    return Trie(own[:nodes], depths[:nodes], ends[:nodes], branches)


def count_in(chunks: Iterable[IndexedRows], trie: Trie, task: Task) -> Ints:
    """The count of each itemset that has two items or more."""
    counts, room = np.zeros(trie.itemsets[-1] + 1, np.int32), None
    for chunk in chunks:
        words = max(len(chunk.starts), min(_BITSET_WORDS, task.memory_bytes // 64))
        room = room or CountingBuffers(
            slots=np.zeros(len(chunk.starts), np.int32),
            bitsets=np.empty(words, np.int64),
            path=np.empty((int(trie.depths.max()) + 1) * kernels.MOST_WORDS, np.int64),
            weights=np.empty(kernels.POWERS * kernels.MOST_WORDS, np.int64),
        )
        cursor = np.zeros(2, np.int64)
        while count_candidates(chunk, trie, room, cursor, counts):
            task.progress()
    return counts
