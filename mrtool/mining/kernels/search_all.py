"""The search for all frequent itemsets: Eclat with perfect extensions.

Its specification is `all_itemsets` in `tests/support/search_spec.py`, and the module `search`
explains the terms.

An itemset is written with every subset of its perfect extensions, all with the same count, before
its candidates are searched. With the baskets {a, b, c}, {a, c} and {a, b}, the item a is a perfect
extension of {c}, and b is a candidate. So the search under c writes {c} and {a, c}, and then
{b, c} and {a, b, c}.

A generator is an itemset with no subset of equal count, so none has a perfect extension in it.
The mode GENERATORS leaves those out. That keeps every generator, and some other itemsets, which
`mrtool.mining.closed_maximal` then removes.
"""

from mrtool.jit import BLOCK, Ints, Longs, copy_block, helper
from mrtool.mining.kernels.bitsets import intersect_with_earlier, reserve_bitset_child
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
from mrtool.mining.kernels.rows import count_below, drop_short_rows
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
    DEPTH,
    EFFORT,
    FINISHED,
    GENERATORS,
    LAYOUT,
    N_CANDIDATES,
    N_ITEMS,
    N_PERFECT,
    N_WRITTEN,
    N_WRITTEN_UNDER_ROOT,
    NEXT_CANDIDATE,
    PATH_STRIDE,
    PAUSED,
    PENDING_COUNT,
    PENDING_LENGTH,
    ROWS_AT,
    TOO_MANY_ITEMSETS,
    TOO_MANY_RULES,
    Itemsets,
    Roots,
    SearchLimits,
    SearchState,
    add_perfect,
    frame_at,
)

_KEEP_RARER_ITEMS = False  # an itemset is extended only by the items before its last
_LONG_ROW = 8  # where rows average this many entries, too few are short to be worth dropping


@helper
def advance_all(search: SearchState, roots: Roots, limits: SearchLimits, out: Itemsets) -> int:
    """Go on with the search for ALL or GENERATORS, and return one of the statuses in `state`."""
    cursor = search.cursor
    begin_call(search, out)
    while _write_subsets(search, limits, out) and cursor[EFFORT] <= MAX_EFFORT_PER_CALL:
        if not backtrack(search):
            return FINISHED
        frame = frame_at(search, cursor[DEPTH])
        name_index, count = next_candidate(search, roots, frame)
        child = begin_child(search, frame)
        length = cursor[DEPTH] + 1
        if not _open(search, roots, limits, frame, child, count, limits.max_length - length):
            return ARENA_FULL
        frame[NEXT_CANDIDATE] += 1
        cursor[DEPTH] = length

        if len(search.ancestor_starts) > 0:
            _drop_ancestors(search, frame, child, name_index)
        if limits.mode == GENERATORS:
            child[N_PERFECT] = 0
        if length + child[N_PERFECT] >= limits.abort_at_length:
            return TOO_MANY_ITEMSETS
        if length == 1 and child[N_PERFECT] >= limits.abort_at_perfect:
            return TOO_MANY_RULES
        if length + child[N_PERFECT] + child[N_CANDIDATES] < limits.min_length:
            skip_candidates(child)

        cursor[PENDING_LENGTH] = length
        cursor[PENDING_COUNT] = count
        search.chosen[length] = -1
        _extend_path(search.path, length, name_index)
    return PAUSED


@helper
def _open(
    search: SearchState,
    roots: Roots,
    limits: SearchLimits,
    frame: Longs,
    child: Longs,
    count: int,
    levels: int,
) -> bool:
    """Find the extensions of a frame's next candidate. Return False if the arena is too small.

    `count` is the candidate's, and `levels` is how many more items the child's itemset may take.
    """
    n_earlier = frame[NEXT_CANDIDATE]
    if levels == 0 or n_earlier == 0:
        return True
    # If the child's candidates cannot be extended in their turn, their counts are enough.
    goes_deeper = levels > 1
    if frame[LAYOUT] == BITSETS:
        if not reserve_bitset_child(search, frame, child, n_earlier):
            return False
        if not intersect_with_earlier(search, frame, child, count, limits.min_count, goes_deeper):
            return False
    elif not _open_from_rows(search, roots, frame, child, count, limits.min_count, goes_deeper):
        return False
    if goes_deeper and child[LAYOUT] == BITSETS:
        compact(search, child, count, limits.min_count, levels, child[N_ITEMS])
    return True


@helper
def _open_from_rows(
    search: SearchState,
    roots: Roots,
    frame: Longs,
    child: Longs,
    count: int,
    min_count: int,
    goes_deeper: bool,
) -> bool:
    """Fill a child by counting the items of its projection. Return False if the arena is full."""
    n_earlier = frame[NEXT_CANDIDATE]
    if not reserve_projection(search, roots, frame, child, n_earlier):
        return False
    rows = project_next_candidate(search, roots, frame, _KEEP_RARER_ITEMS)
    frequent, n_rows, is_weighted = count_items(search, child, rows, n_earlier, min_count)
    add_extensions(search, roots, frame, child, frequent, count)
    if not goes_deeper or child[N_CANDIDATES] < 2:
        clear_tables(search, frequent)
        return True
    size = copy_rows(search, child, rows)
    clear_tables(search, frequent)
    if size < _LONG_ROW * n_rows:
        size, n_rows = drop_short_rows(search.arena[child[ROWS_AT] : child[ROWS_AT] + size])
    return hold_rows(search, child, size, n_rows, is_weighted, _KEEP_RARER_ITEMS)


@helper
def _drop_ancestors(search: SearchState, frame: Longs, child: Longs, name_index: int) -> None:
    """Remove an item's ancestors in the taxonomy from the perfect extensions that it brought.

    They are always perfect, and no result may have both an item and its ancestor.
    """
    starts = search.ancestor_starts
    ancestors = search.ancestors[starts[name_index] : starts[name_index + 1]]
    brought = search.perfect[frame[N_PERFECT] : child[N_PERFECT]]
    child[N_PERFECT] = frame[N_PERFECT]
    for at in range(len(brought)):
        is_ancestor = False
        for ancestor in range(len(ancestors)):
            is_ancestor |= ancestors[ancestor] == brought[at]
        if not is_ancestor:
            add_perfect(search, child, brought[at])


@helper
def _write_subsets(search: SearchState, limits: SearchLimits, out: Itemsets) -> bool:
    """Write the top frame's itemset with each subset of its perfect extensions.

    Return False if `out` filled up first. The next call then goes on from the pending subset.
    """
    cursor = search.cursor
    depth = cursor[DEPTH]
    n_perfect = frame_at(search, depth)[N_PERFECT]
    length = cursor[PENDING_LENGTH]
    count = cursor[PENDING_COUNT]
    n_written = cursor[N_WRITTEN]
    filled = out.offsets[n_written]
    while length > 0 and n_written < len(out.counts) and filled + PATH_STRIDE <= len(out.items):
        if length >= limits.min_length:
            for at in range(0, length, BLOCK):
                copy_block(out.items, filled + at, search.path, length * PATH_STRIDE + at)
            filled += length
            out.counts[n_written] = count
            n_written += 1
            out.offsets[n_written] = filled
        length = _next_subset(search, limits, depth, length, n_perfect)
    cursor[N_WRITTEN_UNDER_ROOT] += n_written - cursor[N_WRITTEN]
    cursor[N_WRITTEN] = n_written
    cursor[PENDING_LENGTH] = length
    return bool(length == 0)


@helper
def _next_subset(
    search: SearchState, limits: SearchLimits, depth: int, length: int, n_perfect: int
) -> int:
    """Put the next subset of the perfect extensions on the path. Return its length, or 0 if none.

    Lengths include the `depth` items of the frame's own itemset. The perfect extensions p, q and r
    come in the order p, pq, pqr, pr, q, qr, r.
    """
    chosen = search.chosen
    last_choice = _last_choice(n_perfect, length + 1, limits.min_length)
    if length < limits.max_length and chosen[length] < last_choice:
        # Add one more perfect extension.
        chosen[length + 1] = chosen[length]
        length += 1
    else:
        # Take off those that have no successor, and replace the last one that has.
        while length > depth:
            if chosen[length] < _last_choice(n_perfect, length, limits.min_length):
                break
            length -= 1
        if length == depth:
            return 0
    chosen[length] += 1
    _extend_path(search.path, length, search.perfect[chosen[length]])
    return length


@helper
def _last_choice(n_perfect: int, length: int, min_length: int) -> int:
    """Return the last perfect extension that leaves enough after it to reach `min_length`."""
    return n_perfect - 1 - max(0, min_length - length)


@helper
def _extend_path(path: Ints, length: int, name_index: int) -> None:
    """Make the path's itemset of `length` items, by inserting an item in the next shorter one."""
    shorter = path[(length - 1) * PATH_STRIDE :]
    longer = path[length * PATH_STRIDE :]
    position = count_below(shorter, length - 1, name_index)
    for at in range(0, position, BLOCK):
        copy_block(longer, at, shorter, at)
    for at in range(position, length - 1, BLOCK):
        copy_block(longer, at + 1, shorter, at)
    longer[position] = name_index
