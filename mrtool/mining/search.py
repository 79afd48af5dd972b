"""The in-memory miner: drives the search kernel, and grows its arena within a budget."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.arrays import batch_of
from mrtool.mining.buffers import empty_itemsets, item_lists
from mrtool.mining.kernels import state
from mrtool.mining.kernels.bitsets import append_bits, padded_words
from mrtool.mining.kernels.search import FINISHED, NO_ROOM, TOO_MANY, advance
from mrtool.mining.kernels.state import LONGEST, Limits, Roots, Search, aligned
from mrtool.mining.query import Query
from mrtool.native import BLOCK, Ints, Longs

_FIRST_ARENA = 1 << 18
_NO_ROOTS = Roots(0, *np.empty((2, 0), np.int64), *np.empty((3, 0), np.int32))


def search_limits(query: Query, min_count: int, items: int) -> Limits:
    """Every subset of a frequent itemset is frequent, so a long one proves a large answer."""
    max_length = min(query.max_length or LONGEST, LONGEST)
    most = min(query.max_itemsets, 2 ** (LONGEST - 1))
    low, high = 1, items + 1
    while low < high:
        middle = (low + high) // 2
        subsets = sum(math.comb(middle, length) for length in range(1, max_length + 1))
        low, high = (low, middle) if subsets > most else (middle + 1, high)
    return Limits(min_count, max_length, low)


@dataclass(frozen=True)
class Prefix:
    """An itemset to search under, with its perfect extensions and its candidates, all as labels."""

    candidates: Ints
    counts: Ints
    """Of the itemset with each candidate."""
    items: tuple[int, ...] = ()
    perfect: tuple[int, ...] = ()
    count: int = 0

    @property
    def bitset_words(self) -> int:
        return padded_words((self.count + 63) // 64)


class Stuck(NamedTuple):
    """The root under which the arena ran out, and how many of its itemsets came before that."""

    root: int
    given: int


Found: TypeAlias = Generator[pa.RecordBatch, None, Stuck | None]


class Searcher:
    """Searches under one run of roots after another, reusing its arrays."""

    def __init__(self, query: Query, limits: Limits, items: int) -> None:
        self._query, self._limits = query, limits
        self._search = Search(
            cursor=np.zeros(state.CURSOR_FIELDS, np.int64),
            frames=np.zeros((LONGEST + 2) * state.FRAME_FIELDS, np.int64),
            arena=_aligned_array(0),
            tallies=np.zeros(items + 1 + BLOCK, np.int32),
            renumbering=np.full(items + 1, -1, np.int32),
            perfect=np.empty(items, np.int32),
            path=np.zeros((LONGEST + 2) * state.PATH_STRIDE, np.int32),
            chosen=np.zeros(LONGEST + 2, np.int64),
        )

    def free_arena(self) -> None:
        self._search = self._search._replace(arena=_aligned_array(0))

    def itself(self, prefix: Prefix, task: Task) -> Found:
        """The prefix, with each subset of its perfect extensions."""
        depth = len(prefix.items)
        if depth + len(prefix.perfect) >= self._limits.too_long:
            raise self._query.too_many("itemsets")
        base = self._start(prefix, range(0))
        self._search.cursor[[state.LENGTH, state.COUNT]] = depth, prefix.count
        self._search.chosen[depth] = -1
        return self._run(base, _NO_ROOTS, task, 0)

    def under_roots(self, prefix: Prefix, roots: Roots, task: Task, arena_bytes: int) -> Found:
        """The itemsets under some of a prefix's candidates, whose projections are given."""
        base = self._start(prefix, range(roots.first, roots.first + len(roots.begins)))
        return self._run(base, roots, task, arena_bytes)

    def under_all(
        self, prefix: Prefix, pieces: Iterable[Ints], task: Task, arena_bytes: int
    ) -> Found:
        """The itemsets under a prefix whose own rows are too large, but whose bitsets are not."""
        size, words = len(prefix.counts), prefix.bitset_words
        data_at = aligned(BLOCK + 2 * size)
        end = data_at + 2 * words * size
        arena = _aligned_array(max(end, arena_bytes // 4))
        arena[BLOCK:][: 2 * size] = np.append(prefix.candidates, prefix.counts)
        arena[data_at:end] = bit = 0
        for rows in pieces:
            bit = append_bits(rows, bit, words, arena[data_at:end].view(np.int64))
        self._search = self._search._replace(arena=arena)
        base = self._start(prefix, range(size))
        base[[state.KIND, state.LABELS_AT, state.COUNTS_AT]] = state.BITSETS, BLOCK, BLOCK + size
        base[[state.DATA_AT, state.DATA_SIZE, state.EXTRA_AT, state.END]] = data_at, words, 0, end
        return self._run(base, _NO_ROOTS, task, arena_bytes)

    def _start(self, prefix: Prefix, roots: range) -> Longs:
        """Put the search at a prefix, and return its frame."""
        search, depth = self._search, len(prefix.items)
        search.cursor[:] = 0
        search.cursor[[state.BASE, state.DEPTH]] = depth
        search.path[depth * state.PATH_STRIDE :][:depth] = sorted(prefix.items)
        search.perfect[: len(prefix.perfect)] = prefix.perfect
        base = search.frames[depth * state.FRAME_FIELDS :]
        base[[state.KIND, state.PERFECT, state.END]] = state.GIVEN, len(prefix.perfect), BLOCK
        base[[state.NEXT, state.CANDIDATES]] = roots.start, roots.stop
        return base

    def _run(self, base: Longs, roots: Roots, task: Task, arena_bytes: int) -> Found:
        cursor = self._search.cursor
        while True:
            out = empty_itemsets(task.memory_bytes)
            status = advance(self._search, roots, self._limits, out)
            if status == TOO_MANY:
                raise self._query.too_many("itemsets")
            if found := int(cursor[state.FOUND]):
                yield batch_of(items=item_lists(out, found), count=out.counts[:found])
            if status == FINISHED:
                return None
            root = int(base[state.NEXT]) - int(cursor[state.DEPTH] > cursor[state.BASE])
            if status == NO_ROOM and not self._grow(arena_bytes // 4, roots):
                return Stuck(root, int(cursor[state.FOUND_UNDER_ROOT]))
            task.progress(None if cursor[state.BASE] else (root - roots.first) / len(roots.begins))

    def _grow(self, largest: int, roots: Roots) -> bool:
        old = self._search.arena
        if len(old) >= largest:
            return False
        projection_size = int((roots.ends - roots.begins).max(initial=0))
        size = max(_FIRST_ARENA, 2 * len(old), 3 * projection_size)
        # The last step is a long one, since both arenas are held while it copies.
        arena = _aligned_array(size if 4 * size < largest else largest)
        frame = self._search.frames[self._search.cursor[state.DEPTH] * state.FRAME_FIELDS :]
        used = min(len(old), frame[state.END])
        arena[:used] = old[:used]
        self._search = self._search._replace(arena=arena)
        return True


def _aligned_array(size: int) -> Ints:
    """Bitsets that start on a cache line are read in half the time."""
    array = np.empty(size + BLOCK, np.int32)
    return array[-array.ctypes.data // 4 % BLOCK :][:size]
