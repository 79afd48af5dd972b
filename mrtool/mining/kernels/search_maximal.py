"""The search for maximal itemsets, which are those with no frequent superset.

Its specification is `maximal_itemsets` in `tests/support/search_spec.py`, and the module `search`
explains the terms.

Every maximal itemset is closed, so this search takes the steps of `search_closed`. It writes a
closed itemset only if no candidate and no barred item is frequent with it.

A frame that has bitsets also takes a shortcut, the look-ahead of Bayardo's Max-Miner. If the
candidates of {a} are b, c, d and e, and {a, b, c, d} is frequent, then nothing else under b, c or
d can be maximal. So that one itemset is tested, and the search goes on at e. This changes neither
the output nor its order, and the specification leaves it out.
"""

from mrtool.jit import Ints, Longs, helper
from mrtool.mining.kernels.bitsets import bitset_at, bitset_of, count_common, intersect, shifts_of
from mrtool.mining.kernels.compaction import compact
from mrtool.mining.kernels.search_closed import (
    OPENED,
    is_stack_full,
    open_closure,
    prune_by_length,
    set_pending,
    write_closure,
)
from mrtool.mining.kernels.search_stack import (
    MAX_EFFORT_PER_CALL,
    backtrack,
    begin_call,
    begin_child,
    next_candidate,
)
from mrtool.mining.kernels.state import (
    ARENA_FULL,
    BITSETS,
    COUNTS_AT,
    DEPTH,
    EFFORT,
    END,
    FINISHED,
    LAYOUT,
    N_CANDIDATES,
    N_ITEMS,
    N_PERFECT,
    N_WORDS,
    NAME_INDICES_AT,
    NEXT_CANDIDATE,
    PAUSED,
    TOO_DEEP,
    Itemsets,
    Roots,
    SearchLimits,
    SearchState,
    frame_at,
)


@helper
def advance_maximal(search: SearchState, roots: Roots, limits: SearchLimits, out: Itemsets) -> int:
    """Go on with the search for MAXIMAL, and return one of the statuses in `state`."""
    cursor = search.cursor
    begin_call(search, out)
    while write_closure(search, out) and cursor[EFFORT] <= MAX_EFFORT_PER_CALL:
        if not backtrack(search):
            return FINISHED
        if is_stack_full(search):
            return TOO_DEEP
        frame = frame_at(search, cursor[DEPTH])
        name_index, count = next_candidate(search, roots, frame)
        child = begin_child(search, frame)
        outcome = open_closure(search, roots, frame, child, name_index, count, limits.min_count)
        if outcome == ARENA_FULL:
            return ARENA_FULL
        if outcome == OPENED:
            if child[LAYOUT] == BITSETS:
                compact(search, child, count, limits.min_count, limits.max_length, child[N_ITEMS])
            prune_by_length(child, limits)
            if child[LAYOUT] == BITSETS and child[NEXT_CANDIDATE] < child[N_CANDIDATES]:
                if not _look_ahead(search, limits, child):
                    return ARENA_FULL
            elif _is_maximal(search.arena, frame, child, limits.min_count):
                set_pending(search, limits, child[N_PERFECT], count)
            cursor[DEPTH] += 1
        frame[NEXT_CANDIDATE] += 1
    return PAUSED


@helper
def _is_maximal(arena: Ints, frame: Longs, child: Longs, min_count: int) -> bool:
    """Return whether no item is frequent with the itemset of a child that has just been opened."""
    if child[LAYOUT] == BITSETS and child[N_CANDIDATES] == 0:
        # Barred items that came from bitsets may not have been counted yet.
        own = bitset_of(arena, frame, frame[NEXT_CANDIDATE])
        return not _has_frequent_extension(arena, child, own, 0, min_count)
    return bool(child[N_ITEMS] == 0)


@helper
def _look_ahead(search: SearchState, limits: SearchLimits, frame: Longs) -> bool:
    """Skip as many of a frame's first candidates as are frequent all together.

    If the itemset with all of them is maximal, it is written next. Return False if the arena has
    no space for one more bitset.
    """
    arena = search.arena
    n_words = frame[N_WORDS]
    if frame[END] + 2 * n_words > len(arena):
        return False
    shifts = shifts_of(arena, frame)
    spare = bitset_at(arena, frame[END], n_words)
    together = bitset_of(arena, frame, 0)
    count = arena[frame[COUNTS_AT]]
    n_taken = 1
    while n_taken < frame[N_CANDIDATES]:
        other = bitset_of(arena, frame, n_taken)
        common = count_common(together, other, shifts)
        if common < limits.min_count:
            break
        intersect(together, other, spare)
        together = spare
        count = common
        n_taken += 1
    frame[NEXT_CANDIDATE] = n_taken

    # The candidate that stopped the loop, if one did, is known not to be frequent with the rest.
    first_untested = min(n_taken + 1, frame[N_CANDIDATES])
    if not _has_frequent_extension(arena, frame, together, first_untested, limits.min_count):
        length = frame[N_PERFECT]
        for candidate in range(n_taken):
            search.perfect[length + candidate] = arena[frame[NAME_INDICES_AT] + candidate]
        set_pending(search, limits, length + n_taken, count)
    return True


@helper
def _has_frequent_extension(
    arena: Ints, frame: Longs, bitset: Longs, first_item: int, min_count: int
) -> bool:
    """Return whether any of a frame's items, from `first_item` on, is frequent within a bitset."""
    shifts = shifts_of(arena, frame)
    for item in range(first_item, frame[N_ITEMS]):
        if count_common(bitset, bitset_of(arena, frame, item), shifts) >= min_count:
            return True
    return False
