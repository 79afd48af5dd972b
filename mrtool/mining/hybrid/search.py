"""The in-memory search: it drives the search kernel, and grows its arena within a budget.

The kernel allocates nothing, and returns whenever its output or its arena is full. This module puts
the kernel's state at a prefix, calls it until it has finished, and yields what each call wrote.
`mrtool.mining.kernels.search` explains the search and its terms.
"""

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
from mrtool.mining.kernels.bitsets import append_bits, words_for
from mrtool.mining.kernels.search import advance
from mrtool.mining.kernels.state import Roots, SearchLimits, SearchState, frame_at
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.query.taxonomy import Ancestors
from mrtool.mining.results.buffers import empty_itemsets, item_lists

# An arena's size is in elements of four bytes. Positions in it are stored in 32 bits.
_MIN_ARENA_SIZE = 1 << 18
_MAX_ARENA_SIZE = 2**31 - 1

_NO_ROOTS = Roots(
    first=0,
    begins=np.empty(0, np.int64),
    ends=np.empty(0, np.int64),
    rows=np.empty(0, np.int32),
    name_indices=np.empty(0, np.int32),
    counts=np.empty(0, np.int32),
)


@dataclass(frozen=True)
class Prefix:
    """An itemset to search under, which is a kernel's frame in Python. Items are name indices."""

    extensions: Ints
    """The items that are frequent with it but not perfect: the candidates, then the barred."""
    extension_counts: Ints
    """The count of the itemset with each of those."""
    n_candidates: int
    items: tuple[int, ...] = ()
    perfect: tuple[int, ...] = ()
    """Its perfect extensions."""
    count: int = 0

    @property
    def full_length(self) -> int:
        """Its length with all of its perfect extensions."""
        return len(self.items) + len(self.perfect)

    @property
    def bitset_bytes(self) -> int:
        """The size of the bitsets of all its extensions, at one bit for each basket."""
        return 8 * words_for(self.count) * len(self.extensions)


class ResumePoint(NamedTuple):
    """The root under which the arena ran out, and how many of its itemsets came before that."""

    root: int
    n_written: int


SearchOutput: TypeAlias = Generator[pa.RecordBatch, None, ResumePoint | None]
"""It yields batches of itemsets. It returns None if it finished, and otherwise where it stopped."""


class InMemorySearch:
    """Searches under one range of roots after another, and reuses its arrays.

    Each method starts a new search, so the output of one must be used up before the next call.
    """

    def __init__(
        self, spec: SearchSpec, limits: SearchLimits, n_items: int, ancestors: Ancestors
    ) -> None:
        self._spec = spec
        self._limits = limits
        self._writes_closures = limits.mode in (state.CLOSED, state.MAXIMAL)
        if self._writes_closures:
            self._max_closure_length = n_items
            max_depth = min(n_items, state.MAX_CLOSED_DEPTH)
        else:
            self._max_closure_length = 0
            max_depth = state.MAX_ITEMSET_LENGTH
        self._search = new_search_state(n_items, max_depth, ancestors.starts, ancestors.items)

    def free_arena(self) -> None:
        """Let go of the arena. The next search grows a new one."""
        self._search = self._search._replace(arena=new_arena(0))

    def prefix_itemsets(self, prefix: Prefix, task: Task) -> SearchOutput:
        """Yield the prefix with each subset of its perfect extensions, or else only its closure."""
        if prefix.full_length >= self._limits.abort_at_length:
            raise self._spec.itemset_limit.error()
        self._start_at(prefix, range(0))
        cursor = self._search.cursor
        cursor[state.PENDING_COUNT] = prefix.count
        if self._writes_closures:
            cursor[state.PENDING_LENGTH] = prefix.full_length
        else:
            cursor[state.PENDING_LENGTH] = len(prefix.items)
            self._search.chosen[len(prefix.items)] = -1
        return self._run(_NO_ROOTS, task, arena_bytes=0)

    def search_projections(
        self, prefix: Prefix, roots: Roots, task: Task, arena_bytes: int
    ) -> SearchOutput:
        """Yield the itemsets under some of a prefix's candidates, whose projections are given."""
        self._start_at(prefix, range(roots.first, roots.first + len(roots.begins)))
        return self._run(roots, task, arena_bytes)

    def search_bitsets(
        self,
        prefix: Prefix,
        pieces: Iterable[Ints],
        candidates: range,
        task: Task,
        arena_bytes: int,
    ) -> SearchOutput:
        """Yield the itemsets under some of a prefix's candidates, from bitsets of all its rows."""
        n_items = len(prefix.extensions)
        n_words = words_for(prefix.count)
        base = self._start_at(prefix, candidates)
        bits_at = state.reserve_candidates(base, BLOCK, n_items)
        end = bits_at + 2 * n_words * n_items
        base[state.LAYOUT] = state.BITSETS
        base[state.N_WORDS] = n_words
        base[state.SHIFTS_AT] = 0
        base[state.END] = end

        arena = new_arena(max(end, _max_arena_size(arena_bytes)))
        arena[base[state.NAME_INDICES_AT] :][:n_items] = prefix.extensions
        arena[base[state.COUNTS_AT] :][:n_items] = prefix.extension_counts
        arena[base[state.POSITIONS_AT] :][:n_items] = bits_at + 2 * n_words * np.arange(n_items)
        bits = arena[bits_at:end].view(np.int64)
        bits[:] = 0
        next_bit = 0
        for rows in pieces:
            next_bit = append_bits(rows, next_bit, n_words, bits)
        self._search = self._search._replace(arena=arena)
        return self._run(_NO_ROOTS, task, arena_bytes)

    def _start_at(self, prefix: Prefix, candidates: range) -> Longs:
        """Make a prefix the base frame, with some candidates to search, and return that frame."""
        n_items = len(prefix.extensions)
        if self._writes_closures:
            closure = prefix.items + prefix.perfect
            return start_search(self._search, (), closure, n_items, candidates)
        return start_search(self._search, prefix.items, prefix.perfect, n_items, candidates)

    def _run(self, roots: Roots, task: Task, arena_bytes: int) -> SearchOutput:
        """Call the kernel until it has finished, or needs an arena of over `arena_bytes`."""
        cursor = self._search.cursor
        while True:
            out = empty_itemsets(task.memory_bytes, self._max_closure_length)
            status = advance(self._search, roots, self._limits, out)
            self._raise_if_aborted(status)
            n_written = int(cursor[state.N_WRITTEN])
            if n_written > 0:
                yield batch_of(items=item_lists(out, n_written), count=out.counts[:n_written])
            if status == state.FINISHED:
                return None
            if status == state.ARENA_FULL:
                max_size = _max_arena_size(arena_bytes)
                if len(self._search.arena) >= max_size:
                    n_written_under_root = int(cursor[state.N_WRITTEN_UNDER_ROOT])
                    return ResumePoint(self._current_root(), n_written_under_root)
                self._grow_arena(max_size, roots)
            task.progress(self._fraction_done(roots))

    def _current_root(self) -> int:
        """Return the root that the search is under, or is about to open."""
        cursor = self._search.cursor
        base = frame_at(self._search, cursor[state.BASE_DEPTH])
        if cursor[state.DEPTH] > cursor[state.BASE_DEPTH]:
            return int(base[state.NEXT_CANDIDATE]) - 1
        return int(base[state.NEXT_CANDIDATE])

    def _fraction_done(self, roots: Roots) -> float | None:
        """Return the share of the roots that are done, or None unless they are the task's own."""
        base_depth = self._search.cursor[state.BASE_DEPTH]
        has_prefix = base_depth > 0 or frame_at(self._search, base_depth)[state.N_PERFECT] > 0
        if has_prefix or len(roots.begins) == 0:
            return None
        return (self._current_root() - roots.first) / len(roots.begins)

    def _raise_if_aborted(self, status: int) -> None:
        if status == state.TOO_MANY_ITEMSETS:
            raise self._spec.itemset_limit.error()
        if status == state.TOO_MANY_RULES and self._spec.rule_limit:
            raise self._spec.rule_limit.error()
        if status == state.TOO_DEEP:
            raise LimitError(
                f"a frequent itemset has over {state.MAX_CLOSED_DEPTH:,} items, "
                "which is too many to search; raise --support"
            )

    def _grow_arena(self, max_size: int, roots: Roots) -> None:
        """Replace the arena by a longer one with the same contents."""
        old = self._search.arena
        largest_projection = int((roots.ends - roots.begins).max(initial=0))
        size = max(_MIN_ARENA_SIZE, 2 * len(old), 3 * largest_projection)
        if 4 * size >= max_size:
            size = max_size  # the last step is a long one, as both arenas are held while it copies
        arena = new_arena(size)
        top_frame = frame_at(self._search, self._search.cursor[state.DEPTH])
        used = min(len(old), top_frame[state.END])
        arena[:used] = old[:used]
        self._search = self._search._replace(arena=arena)


def new_search_state(
    n_items: int, max_depth: int, ancestor_starts: Ints, ancestors: Ints
) -> SearchState:
    """Allocate the arrays of a search among `n_items`. Its arena is empty."""
    return SearchState(
        cursor=np.zeros(state.CURSOR_FIELDS, np.int64),
        frames=np.zeros((max_depth + 2) * state.FRAME_FIELDS, np.int64),
        arena=new_arena(0),
        tallies=np.zeros(n_items + 1 + BLOCK, np.int32),
        renumbering=np.full(n_items + 1, -1, np.int32),
        perfect=np.empty(n_items, np.int32),
        path=np.zeros((state.MAX_ITEMSET_LENGTH + 2) * state.PATH_STRIDE, np.int32),
        chosen=np.zeros(state.MAX_ITEMSET_LENGTH + 2, np.int64),
        ancestor_starts=ancestor_starts,
        ancestors=ancestors,
    )


def start_search(
    search: SearchState,
    itemset: tuple[int, ...],
    perfect: tuple[int, ...],
    n_items: int,
    candidates: range,
) -> Longs:
    """Reset a search to one frame, for an itemset that has `n_items` extensions, and return it."""
    depth = len(itemset)
    search.cursor[:] = 0
    search.cursor[state.BASE_DEPTH] = depth
    search.cursor[state.DEPTH] = depth
    search.path[depth * state.PATH_STRIDE :][:depth] = sorted(itemset)
    search.perfect[: len(perfect)] = perfect
    base = frame_at(search, depth)
    base[state.LAYOUT] = state.GIVEN
    base[state.N_ITEMS] = n_items
    base[state.NEXT_CANDIDATE] = candidates.start
    base[state.N_CANDIDATES] = candidates.stop
    base[state.N_PERFECT] = len(perfect)
    base[state.END] = BLOCK  # nothing is put at position 0, since that stands for "no shifts"
    return base


def new_arena(size: int) -> Ints:
    """Allocate an arena that starts on a cache line, where bitsets are read in half the time."""
    array = np.empty(size + BLOCK, np.int32)
    start = (-array.ctypes.data // array.itemsize) % BLOCK
    return array[start : start + size]


def _max_arena_size(arena_bytes: int) -> int:
    return min(arena_bytes // 4, _MAX_ARENA_SIZE)
