"""The in-memory miner: drives the search kernel, and grows its arena within a budget."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.arrays import batch_of
from mrtool.errors import LimitError
from mrtool.jit import BLOCK, Ints, Longs
from mrtool.mining.kernels import state
from mrtool.mining.kernels.bitsets import append_bits, padded_words
from mrtool.mining.kernels.search import FINISHED, NO_ROOM, TOO_DEEP, TOO_MANY, TOO_PERFECT, advance
from mrtool.mining.kernels.state import (
    DEEPEST_CONDENSED,
    LONGEST,
    Roots,
    SearchLimits,
    SearchState,
    aligned,
)
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.query.taxonomy import Ancestors
from mrtool.mining.results.buffers import empty_itemsets, item_lists

_FIRST_ARENA, _LARGEST_ARENA = 1 << 18, 2**31 - 1
_NO_ROOTS = Roots(0, *np.empty((2, 0), np.int64), *np.empty((3, 0), np.int32))


@dataclass(frozen=True)
class Prefix:
    """An itemset to search under, with its perfect extensions. All items are labels."""

    others: Ints
    """The items that extend it: `candidates` of them, and then those that are barred."""
    counts: Ints
    """Of the itemset with each of the others."""
    candidates: int
    items: tuple[int, ...] = ()
    perfect: tuple[int, ...] = ()
    count: int = 0

    @property
    def bitset_words(self) -> int:
        return padded_words((self.count + 63) // 64)

    @property
    def bitset_bytes(self) -> int:
        return 8 * self.bitset_words * len(self.counts)


class Stuck(NamedTuple):
    """The root under which the arena ran out, and how many of its itemsets came before that."""

    root: int
    given: int


Found: TypeAlias = Generator[pa.RecordBatch, None, Stuck | None]


class Searcher:
    """Searches under one run of roots after another, reusing its arrays."""

    def __init__(
        self, goal: SearchSpec, limits: SearchLimits, items: int, ancestors: Ancestors
    ) -> None:
        self._goal, self._limits = goal, limits
        self._longest = items if goal.is_condensed else 0
        depth = min(items, DEEPEST_CONDENSED) if goal.is_condensed else LONGEST
        self._search = SearchState(
            cursor=np.zeros(state.CURSOR_FIELDS, np.int64),
            frames=np.zeros((depth + 2) * state.FRAME_FIELDS, np.int64),
            arena=_aligned_array(0),
            tallies=np.zeros(items + 1 + BLOCK, np.int32),
            renumbering=np.full(items + 1, -1, np.int32),
            perfect=np.empty(items, np.int32),
            path=np.zeros((LONGEST + 2) * state.PATH_STRIDE, np.int32),
            chosen=np.zeros(LONGEST + 2, np.int64),
            ancestor_starts=ancestors.starts,
            ancestors=ancestors.items,
        )

    def free_arena(self) -> None:
        self._search = self._search._replace(arena=_aligned_array(0))

    def itself(self, prefix: Prefix, task: Task) -> Found:
        """The prefix, with each subset of its perfect extensions, or if condensed with all."""
        length = len(prefix.items) + len(prefix.perfect)
        if length >= self._limits.too_long:
            raise self._goal.ceiling.error()
        base = self._start(prefix, range(0))
        if not self._goal.is_condensed:
            length = len(prefix.items)
            self._search.chosen[length] = -1
        self._search.cursor[[state.LENGTH, state.COUNT]] = length, prefix.count
        return self._run(base, _NO_ROOTS, task, 0)

    def under_roots(self, prefix: Prefix, roots: Roots, task: Task, arena_bytes: int) -> Found:
        """The itemsets under some of a prefix's candidates, whose projections are given."""
        base = self._start(prefix, range(roots.first, roots.first + len(roots.begins)))
        return self._run(base, roots, task, arena_bytes)

    def in_bitsets(
        self, prefix: Prefix, pieces: Iterable[Ints], wanted: range, task: Task, arena_bytes: int
    ) -> Found:
        """The itemsets under some of a prefix's candidates, from bitsets of all of its rows."""
        size, words = len(prefix.counts), prefix.bitset_words
        data_at = aligned(BLOCK + 3 * size)
        end = data_at + 2 * words * size
        arena = _aligned_array(max(end, min(arena_bytes // 4, _LARGEST_ARENA)))
        places = data_at + 2 * words * np.arange(size)
        arena[BLOCK:][: 3 * size] = np.concatenate([prefix.others, prefix.counts, places])
        arena[data_at:end] = bit = 0
        for rows in pieces:
            bit = append_bits(rows, bit, words, arena[data_at:end].view(np.int64))
        self._search = self._search._replace(arena=arena)
        base = self._start(prefix, wanted)
        base[[state.LABELS_AT, state.COUNTS_AT, state.PLACES_AT]] = BLOCK + size * np.arange(3)
        base[[state.KIND, state.DATA_SIZE, state.EXTRA_AT, state.END]] = (
            state.BITSETS,
            words,
            0,
            end,
        )
        return self._run(base, _NO_ROOTS, task, arena_bytes)

    def _start(self, prefix: Prefix, roots: range) -> Longs:
        """Put the search at a prefix, and return its frame."""
        search, path, perfect = self._search, prefix.items, prefix.perfect
        if self._goal.is_condensed:
            path, perfect = (), path + perfect
        depth = len(path)
        search.cursor[:] = 0
        search.cursor[[state.BASE, state.DEPTH]] = depth
        search.path[depth * state.PATH_STRIDE :][:depth] = sorted(path)
        search.perfect[: len(perfect)] = perfect
        base = search.frames[depth * state.FRAME_FIELDS :]
        base[[state.KIND, state.PERFECT, state.END]] = state.GIVEN, len(perfect), BLOCK
        base[[state.NEXT, state.CANDIDATES, state.ITEMS]] = (
            roots.start,
            roots.stop,
            len(prefix.others),
        )
        return base

    def _run(self, base: Longs, roots: Roots, task: Task, arena_bytes: int) -> Found:
        cursor = self._search.cursor
        while True:
            out = empty_itemsets(task.memory_bytes, self._longest)
            status = advance(self._search, roots, self._limits, out)
            self._check(status)
            if found := int(cursor[state.FOUND]):
                yield batch_of(items=item_lists(out, found), count=out.counts[:found])
            if status == FINISHED:
                return None
            root = int(base[state.NEXT]) - int(cursor[state.DEPTH] > cursor[state.BASE])
            if status == NO_ROOM and not self._grow(min(arena_bytes // 4, _LARGEST_ARENA), roots):
                return Stuck(root, int(cursor[state.FOUND_UNDER_ROOT]))
            is_top = not base[state.PERFECT] and not cursor[state.BASE] and len(roots.begins)
            task.progress((root - roots.first) / len(roots.begins) if is_top else None)

    def _check(self, status: int) -> None:
        if status == TOO_MANY:
            raise self._goal.ceiling.error()
        if status == TOO_PERFECT and self._goal.rule_ceiling:
            raise self._goal.rule_ceiling.error()
        if status == TOO_DEEP:
            raise LimitError(
                f"the search is over {DEEPEST_CONDENSED:,} items deep; raise --support"
            )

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
