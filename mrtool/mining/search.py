"""The in-memory miner: drives the search kernel, and grows its arena within a budget."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.arrays import batch_of
from mrtool.mining.buffers import empty_itemsets, item_lists
from mrtool.mining.kernels import state
from mrtool.mining.kernels.search import FINISHED, NO_ROOM, TOO_MANY, advance
from mrtool.mining.kernels.state import LONGEST, Limits, Roots, Search
from mrtool.mining.query import Query
from mrtool.native import BLOCK, Ints

_FIRST_ARENA = 1 << 18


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


class Stuck(NamedTuple):
    """The root under which the arena ran out, and how many of its itemsets came before that."""

    root: int
    given: int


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

    def itemsets(
        self, prefix: Prefix, roots: Roots, task: Task, arena_bytes: int, count: int = 0
    ) -> Generator[pa.RecordBatch, None, Stuck | None]:
        """The itemsets under some of a prefix's candidates. Given its `count`, its own first."""
        if len(prefix.items) + len(prefix.perfect) >= self._limits.too_long:
            raise self._query.too_many("itemsets")
        cursor, base = self._search.cursor, self._start(prefix, roots, count)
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
            is_top = not prefix.items and task.phase == "map"
            task.progress((root - roots.first) / len(roots.begins) if is_top else None)

    def _start(self, prefix: Prefix, roots: Roots, count: int) -> np.ndarray:
        search, depth = self._search, len(prefix.items)
        search.cursor[:] = 0
        search.cursor[[state.BASE, state.DEPTH]] = depth
        search.cursor[[state.LENGTH, state.COUNT]] = depth if count else 0, count
        search.path[depth * state.PATH_STRIDE :][:depth] = sorted(prefix.items)
        search.perfect[: len(prefix.perfect)] = prefix.perfect
        search.chosen[depth] = -1
        base = search.frames[depth * state.FRAME_FIELDS :]
        base[[state.KIND, state.PERFECT, state.END]] = state.GIVEN, len(prefix.perfect), BLOCK
        base[[state.NEXT, state.CANDIDATES]] = roots.first, roots.first + len(roots.begins)
        return base

    def _grow(self, largest: int, roots: Roots) -> bool:
        old = self._search.arena
        if len(old) >= largest:
            return False
        projection_size = int((roots.ends - roots.begins).max())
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
