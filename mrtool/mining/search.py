"""The in-memory miner: drives the search kernel, and grows its arena within a budget."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.arrays import batch_of
from mrtool.engine.settings import format_size
from mrtool.errors import LimitError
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

    def itemsets(self, roots: Roots, task: Task, arena_bytes: int) -> Iterator[pa.RecordBatch]:
        """The frequent itemsets whose rarest item is one of the roots."""
        cursor, root = self._search.cursor, self._search.frames
        cursor[:] = 0
        root[state.KIND], root[state.PERFECT], root[state.END] = state.GIVEN, 0, BLOCK
        root[state.NEXT], root[state.CANDIDATES] = roots.first, roots.first + len(roots.begins)
        while True:
            out = empty_itemsets(task.memory_bytes)
            status = advance(self._search, roots, self._limits, out)
            if status == TOO_MANY:
                raise self._query.too_many("itemsets")
            if found := int(cursor[state.FOUND]):
                yield batch_of(items=item_lists(out, found), count=out.counts[:found])
            if status == FINISHED:
                return
            if status == NO_ROOM:
                self._grow(arena_bytes // 4, int((roots.ends - roots.begins).max()))
            task.progress(max(0, int(root[state.NEXT]) - 1 - roots.first) / len(roots.begins))

    def _grow(self, largest: int, projection_size: int) -> None:
        old = self._search.arena
        if len(old) >= largest:
            raise LimitError(
                f"one item's baskets need more than a worker's {format_size(4 * largest)}; "
                "raise --memory or --support, or lower --workers"
            )
        arena = _aligned_array(min(largest, max(_FIRST_ARENA, 2 * len(old), 3 * projection_size)))
        frame = self._search.frames[self._search.cursor[state.DEPTH] * state.FRAME_FIELDS :]
        used = min(len(old), frame[state.END])
        arena[:used] = old[:used]
        self._search = self._search._replace(arena=arena)


def _aligned_array(size: int) -> Ints:
    """Bitsets that start on a cache line are read in half the time."""
    array = np.empty(size + BLOCK, np.int32)
    return array[-array.ctypes.data // 4 % BLOCK :][:size]
