"""The search for closed itemsets, which are those with no superset of equal count.

Its specification is `closed_itemsets` in `tests/support/search_spec.py`, and the module `search`
explains the terms.

An itemset is written once, with all of its perfect extensions. That is its closure, unless a barred
item is in all of its baskets too. Then the closure belongs to a later branch, and nothing under
the itemset is closed either. This is the prefix-preserving closure test of LCM (Uno and others),
which needs no store of earlier results.

With the baskets {a, b, c}, {a, b, c} and {a}, the search under b finds the barred item c in both
baskets, and stops. The search under c finds that a and b are perfect, and writes {a, b, c}.
"""

from mrtool.jit import BLOCK, Ints, Longs, helper
from mrtool.mining.kernels.bitsets import (
    bitset_at,
    count_common,
    intersect_with_earlier,
    is_subset,
    reserve_bitset_child,
    shifts_of,
)
from mrtool.mining.kernels.compaction import compact
from mrtool.mining.kernels.projections import (
    add_extensions,
    clear_tables,
    copy_rows,
    count_items,
    hold_rows,
    project_next_candidate,
    reserve_projection,
)
from mrtool.mining.kernels.rows import find_sorted_positions
from mrtool.mining.kernels.search_stack import (
    MAX_EFFORT_PER_CALL,
    backtrack,
    begin_call,
    begin_child,
    next_candidate,
    skip_candidates,
)
from mrtool.mining.kernels.state import (
    ARENA_FULL,
    BITSETS,
    COUNTS_AT,
    DEPTH,
    EFFORT,
    END,
    FINISHED,
    FRAME_FIELDS,
    LAYOUT,
    N_CANDIDATES,
    N_ITEMS,
    N_PERFECT,
    N_WORDS,
    N_WRITTEN,
    N_WRITTEN_UNDER_ROOT,
    NAME_INDICES_AT,
    NEXT_CANDIDATE,
    PAUSED,
    PENDING_COUNT,
    PENDING_LENGTH,
    POSITIONS_AT,
    TOO_DEEP,
    Itemsets,
    Roots,
    SearchLimits,
    SearchState,
    add_perfect,
    frame_at,
)

# What `open_closure` returns, besides ARENA_FULL. These never leave the kernel.
OPENED = -1
NOT_CLOSED = -2  # a barred item is in all of the itemset's baskets

_KEEP_RARER_ITEMS = True  # they become the barred items

# Counting the barred items, so as to drop the rare ones, pays if a child may have this many
# candidates. Otherwise it is quicker only to test whether each is perfect.
_MIN_CANDIDATES_TO_COUNT_BARRED = 6


@helper
def advance_closed(search: SearchState, roots: Roots, limits: SearchLimits, out: Itemsets) -> int:
    """Go on with the search for CLOSED, and return one of the statuses in `state`."""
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
                # Of a barred item, this search asks only whether it is in all rows.
                n_key_items = child[N_CANDIDATES]
                compact(search, child, count, limits.min_count, limits.max_length, n_key_items)
            prune_by_length(child, limits)
            set_pending(search, limits, child[N_PERFECT], count)
            cursor[DEPTH] += 1
        frame[NEXT_CANDIDATE] += 1
    return PAUSED


@helper
def is_stack_full(search: SearchState) -> bool:
    """Return whether there is no frame above the top one."""
    return bool((search.cursor[DEPTH] + 2) * FRAME_FIELDS > len(search.frames))


@helper
def open_closure(
    search: SearchState,
    roots: Roots,
    frame: Longs,
    child: Longs,
    name_index: int,
    count: int,
    min_count: int,
) -> int:
    """Fill the child for a frame's next candidate, whose name index and count are given.

    Return OPENED, NOT_CLOSED or ARENA_FULL. If it is OPENED, the first `child[N_PERFECT]` items of
    `search.perfect` are a closed itemset.
    """
    add_perfect(search, child, name_index)
    if frame[N_ITEMS] == 1:
        return OPENED
    if frame[LAYOUT] == BITSETS:
        return _open_from_bitsets(search, frame, child, count, min_count)
    return _open_from_rows(search, roots, frame, child, count, min_count)


@helper
def _open_from_rows(
    search: SearchState, roots: Roots, frame: Longs, child: Longs, count: int, min_count: int
) -> int:
    """Fill a child by counting the items of its projection."""
    if not reserve_projection(search, roots, frame, child, frame[N_ITEMS]):
        return ARENA_FULL
    rows = project_next_candidate(search, roots, frame, _KEEP_RARER_ITEMS)
    frequent, n_rows, is_weighted = count_items(search, child, rows, frame[N_ITEMS], min_count)
    add_extensions(search, roots, frame, child, frequent, count)
    if not _add_barred_from_tallies(search, frame, child, frequent, count):
        clear_tables(search, frequent)
        return NOT_CLOSED
    if child[N_CANDIDATES] == 0 or child[N_ITEMS] == 1:
        clear_tables(search, frequent)
        return OPENED
    _sort_candidates(search.arena, child)
    # Rows of one item stay, because each shows that no barred item always goes with that item.
    size = copy_rows(search, child, rows)
    clear_tables(search, frequent)
    if not hold_rows(search, child, size, n_rows, is_weighted, _KEEP_RARER_ITEMS):
        return ARENA_FULL
    return OPENED


@helper
def _add_barred_from_tallies(
    search: SearchState, frame: Longs, child: Longs, frequent: Ints, count: int
) -> bool:
    """Bar the frequent items after a frame's next candidate. Return False if one is perfect."""
    for at in range(len(frequent)):
        item = frequent[at]
        if item > frame[NEXT_CANDIDATE]:
            if search.tallies[item + 1] == count:
                return False
            search.renumbering[item + 1] = child[N_ITEMS]
            child[N_ITEMS] += 1
    return True


@helper
def _open_from_bitsets(
    search: SearchState, frame: Longs, child: Longs, count: int, min_count: int
) -> int:
    """Fill a child by intersecting bitsets. Its barred items share the bitsets of its parent."""
    arena = search.arena
    if not reserve_bitset_child(search, frame, child, frame[N_ITEMS]):
        return ARENA_FULL
    # The closure test comes first, as it may save the intersections. The number of candidates is
    # not known yet, so the barred items are listed after as many as there could be.
    n_earlier = frame[NEXT_CANDIDATE]
    barred = arena[child[POSITIONS_AT] + n_earlier : child[END]]
    n_barred = _list_barred_bitsets(arena, frame, count, min_count, barred)
    if n_barred < 0:
        return NOT_CLOSED
    keep_bitsets = True
    if not intersect_with_earlier(search, frame, child, count, min_count, keep_bitsets):
        return ARENA_FULL
    _sort_candidates(arena, child)
    # Close the gap between the candidates and the barred items.
    if child[N_CANDIDATES] == 0:
        child[POSITIONS_AT] += n_earlier
    elif child[N_CANDIDATES] < n_earlier:
        after_candidates = arena[child[POSITIONS_AT] + child[N_CANDIDATES] :]
        for at in range(n_barred):
            after_candidates[at] = barred[at]
    child[N_ITEMS] += n_barred
    return OPENED


@helper
def _list_barred_bitsets(
    arena: Ints, frame: Longs, count: int, min_count: int, barred: Ints
) -> int:
    """List the positions of the bitsets after a frame's next candidate, perhaps less rare ones.

    Return how many were listed, or -1 if one of those items is perfect.
    """
    candidate = frame[NEXT_CANDIDATE]
    positions = arena[frame[POSITIONS_AT] :]
    n_words = frame[N_WORDS]
    shifts = shifts_of(arena, frame)
    own = bitset_at(arena, positions[candidate], n_words)
    n_barred = 0
    for item in range(candidate + 1, frame[N_ITEMS]):
        other = bitset_at(arena, positions[item], n_words)
        barred[n_barred] = positions[item]  # the next item overwrites it, unless it is kept
        if candidate >= _MIN_CANDIDATES_TO_COUNT_BARRED:
            common = count_common(own, other, shifts)
            if common == count:
                return -1
            n_barred += 1 if common >= min_count else 0
        elif is_subset(own, other):
            return -1
        else:
            n_barred += 1
    return n_barred


@helper
def _sort_candidates(arena: Ints, frame: Longs) -> None:
    """Put a frame's candidates commonest first, which leaves less to search. Ties keep order."""
    name_indices = arena[frame[NAME_INDICES_AT] :]
    counts = arena[frame[COUNTS_AT] :]
    positions = arena[frame[POSITIONS_AT] :]
    for candidate in range(1, frame[N_CANDIDATES]):
        count = counts[candidate]
        if counts[candidate - 1] >= count:
            continue
        name_index = name_indices[candidate]
        position = positions[candidate]
        at = candidate
        while at > 0 and counts[at - 1] < count:
            name_indices[at] = name_indices[at - 1]
            counts[at] = counts[at - 1]
            positions[at] = positions[at - 1]
            at -= 1
        name_indices[at] = name_index
        counts[at] = count
        positions[at] = position


@helper
def prune_by_length(frame: Longs, limits: SearchLimits) -> None:
    """Skip a frame's candidates if all itemsets under them would be too long, or too short."""
    length = frame[N_PERFECT]
    if length >= limits.max_length or length + frame[N_CANDIDATES] < limits.min_length:
        skip_candidates(frame)


@helper
def set_pending(search: SearchState, limits: SearchLimits, length: int, count: int) -> None:
    """Have the first `length` items of `search.perfect` written next, if that length is wanted."""
    if limits.min_length <= length <= limits.max_length:
        search.cursor[PENDING_LENGTH] = length
        search.cursor[PENDING_COUNT] = count


@helper
def write_closure(search: SearchState, out: Itemsets) -> bool:
    """Write the pending itemset, sorted, if there is one. Return False if `out` is too full."""
    cursor = search.cursor
    length = cursor[PENDING_LENGTH]
    if length == 0:
        return True
    n_written = cursor[N_WRITTEN]
    filled = out.offsets[n_written]
    if n_written == len(out.counts) or filled + 3 * length + BLOCK > len(out.items):
        return False
    # The sort works in the free part of `out`, just after where the itemset will be.
    unsorted = out.items[filled + length :]
    positions = out.items[filled + 2 * length :]
    for at in range(length):
        unsorted[at] = search.perfect[at]
    find_sorted_positions(unsorted, length, filled, positions)
    for at in range(length):
        out.items[positions[at]] = unsorted[at]
    out.counts[n_written] = cursor[PENDING_COUNT]
    out.offsets[n_written + 1] = filled + length
    cursor[PENDING_LENGTH] = 0
    cursor[N_WRITTEN] = n_written + 1
    cursor[N_WRITTEN_UNDER_ROOT] += 1
    return True
