"""The depth-first search for frequent itemsets under some items.

An itemset is extended only by commoner items, and is written with every subset of its perfect
extensions before its other extensions are searched. None of that depends on how a projection is
held, so the order of the output is a function of the baskets and the thresholds alone.

A condensed search writes an itemset once, with all of its perfect extensions. It is closed unless
a barred item is perfect too, and then nothing under it is closed either. That is the test of Uno's
LCM, which needs no store of earlier results. It is maximal if no other item is frequent with it.
"""

from mrtool.jit import BLOCK, Ints, Longs, copy_block, helper, kernel
from mrtool.mining.kernels.bitsets import extend_bitsets, look_ahead
from mrtool.mining.kernels.compaction import compact
from mrtool.mining.kernels.projections import open_projection, project_candidate
from mrtool.mining.kernels.rows import count_below, find_places
from mrtool.mining.kernels.state import (
    ARENA_FULL,
    BASE,
    BITSETS,
    CANDIDATES,
    CLOSED,
    COUNT,
    COUNTS_AT,
    DATA_SIZE,
    DEPTH,
    EFFORT,
    END,
    FOUND,
    FOUND_UNDER_ROOT,
    FRAME_FIELDS,
    GENERATORS,
    GIVEN,
    ITEMS,
    KIND,
    LABELS_AT,
    LENGTH,
    MAXIMAL,
    NEXT,
    NOT_CLOSED,
    OPENED,
    PATH_STRIDE,
    PERFECT,
    Itemsets,
    Roots,
    SearchLimits,
    SearchState,
    add_perfect,
    aligned,
    frame_at,
)

FINISHED, PAUSED, NO_ROOM, TOO_MANY, TOO_PERFECT, TOO_DEEP = range(6)
_EFFORT_PER_CALL = 30_000_000  # about a tenth of a second, so that Ctrl-C is seen


@helper
def _extend_path(path: Ints, length: int, label: int) -> None:
    """Make the itemset of `length` items from the one below it and a label."""
    shorter, longer = path[(length - 1) * PATH_STRIDE :], path[length * PATH_STRIDE :]
    place = count_below(shorter, length - 1, label)
    for at in range(0, place, BLOCK):
        copy_block(longer, at, shorter, at)
    for at in range(place, length - 1, BLOCK):
        copy_block(longer, at + 1, shorter, at)
    longer[place] = label


@helper
def _write_itemsets(search: SearchState, limits: SearchLimits, out: Itemsets) -> bool:
    """Write the current itemset with each subset of its perfect extensions. False if out fills."""
    cursor, chosen, shortest = search.cursor, search.chosen, limits.min_length
    depth, length, count, found = cursor[DEPTH], cursor[LENGTH], cursor[COUNT], cursor[FOUND]
    last = frame_at(search, depth)[PERFECT] - 1
    filled = out.offsets[found]
    while length and found < len(out.counts) and filled + PATH_STRIDE <= len(out.items):
        if length >= shortest:
            for at in range(0, length, BLOCK):
                copy_block(out.items, filled + at, search.path, length * PATH_STRIDE + at)
            filled += length
            out.counts[found] = count
            found += 1
            out.offsets[found] = filled
        if length < limits.max_length and chosen[length] < last - max(0, shortest - length - 1):
            chosen[length + 1] = chosen[length]
            length += 1
        else:
            while length > depth and chosen[length] >= last - max(0, shortest - length):
                length -= 1
            if length == depth:
                length = 0
                break
        chosen[length] += 1
        _extend_path(search.path, length, search.perfect[chosen[length]])
    cursor[FOUND_UNDER_ROOT] += found - cursor[FOUND]
    cursor[LENGTH], cursor[FOUND] = length, found
    return bool(length == 0)


@helper
def _write_whole(search: SearchState, out: Itemsets) -> bool:
    """Write a condensed search's current itemset, if it has one. False if out is full."""
    cursor = search.cursor
    length, found = cursor[LENGTH], cursor[FOUND]
    filled = out.offsets[found]
    if length == 0:
        return True
    if found == len(out.counts) or filled + 3 * length + BLOCK > len(out.items):
        return False
    labels, places = out.items[filled + length :], out.items[filled + 2 * length :]
    for at in range(length):
        labels[at] = search.perfect[at]
    find_places(labels, length, filled, places)
    for at in range(length):
        out.items[places[at]] = labels[at]
    out.counts[found], out.offsets[found + 1] = cursor[COUNT], filled + length
    cursor[LENGTH], cursor[FOUND] = 0, found + 1
    cursor[FOUND_UNDER_ROOT] += 1
    return True


@helper
def _open(
    search: SearchState, roots: Roots, limits: SearchLimits, frame: Longs, count: int, child: Longs
) -> int:
    """Fill the frame of the next candidate."""
    candidate, arena, mode = frame[NEXT], search.arena, limits.mode
    levels = limits.max_length - (0 if mode >= CLOSED else search.cursor[DEPTH] + 1)
    items = frame[ITEMS] if mode >= CLOSED else candidate
    if levels == 0 or items <= (mode >= CLOSED):
        return OPENED
    goes_deeper = levels > 1 or mode >= CLOSED
    if frame[KIND] == BITSETS:
        outcome = extend_bitsets(search, frame, candidate, count, limits, child, goes_deeper)
    else:
        if frame[KIND] == GIVEN:
            root = candidate - roots.first
            rows = roots.rows[roots.begins[root] : roots.ends[root]]
            labels, top = roots.labels[:items], frame[END]
        else:
            top = project_candidate(search, frame, candidate, mode)
            if top < 0:
                return ARENA_FULL
            rows = arena[frame[END] : top]
            labels = arena[frame[LABELS_AT] : frame[LABELS_AT] + items]
        outcome = open_projection(
            search, rows, labels, candidate, count, limits, child, aligned(top), goes_deeper
        )
    if outcome == OPENED and child[KIND] == BITSETS and goes_deeper:
        compact(search, child, count, limits, levels)
    return outcome


@helper
def _drop_ancestors(search: SearchState, label: int, first: int, child: Longs) -> None:
    """An item's ancestors are perfect extensions of it that no result may have."""
    ancestors = search.ancestors[search.ancestor_starts[label] : search.ancestor_starts[label + 1]]
    last, child[PERFECT] = child[PERFECT], first
    for at in range(first, last):
        is_ancestor = False
        for one in range(len(ancestors)):
            is_ancestor |= ancestors[one] == search.perfect[at]
        if not is_ancestor:
            add_perfect(search, child, search.perfect[at])


@helper
def _judge(search: SearchState, limits: SearchLimits, count: int, child: Longs) -> bool:
    """Say in the cursor what a condensed search is to write. False if the arena is too small."""
    length = child[PERFECT]
    if length >= limits.max_length or length + child[CANDIDATES] < limits.min_length:
        child[NEXT] = child[CANDIDATES]
    if limits.mode == MAXIMAL and child[KIND] == BITSETS and child[NEXT] < child[CANDIDATES]:
        if child[END] + 2 * child[DATA_SIZE] > len(search.arena):
            return False
        count = look_ahead(search.arena, child, limits.min_count)
        for candidate in range(child[NEXT]):
            search.perfect[length] = search.arena[child[LABELS_AT] + candidate]
            length += 1
    elif limits.mode == MAXIMAL and child[ITEMS]:
        count = 0
    is_wanted = count > 0 and limits.min_length <= length <= limits.max_length
    search.cursor[LENGTH], search.cursor[COUNT] = length * is_wanted, count
    return True


@kernel
def advance(search: SearchState, roots: Roots, limits: SearchLimits, out: Itemsets) -> int:
    """Go on with the search, leaving the number of itemsets written in the cursor's FOUND."""
    cursor, is_condensed = search.cursor, limits.mode >= CLOSED
    cursor[FOUND] = cursor[EFFORT] = out.offsets[0] = 0
    while _write_whole(search, out) if is_condensed else _write_itemsets(search, limits, out):
        if cursor[EFFORT] > _EFFORT_PER_CALL:
            break
        frame = frame_at(search, cursor[DEPTH])
        while frame[NEXT] == frame[CANDIDATES]:
            if cursor[DEPTH] == cursor[BASE]:
                return FINISHED
            cursor[DEPTH] -= 1
            frame = frame_at(search, cursor[DEPTH])
        candidate, depth = frame[NEXT], cursor[DEPTH] + 1
        if (depth + 1) * FRAME_FIELDS > len(search.frames):
            return TOO_DEEP
        if frame[KIND] == GIVEN:
            label, count = roots.labels[candidate], roots.counts[candidate]
        else:
            label = search.arena[frame[LABELS_AT] + candidate]
            count = search.arena[frame[COUNTS_AT] + candidate]
        cursor[FOUND_UNDER_ROOT] *= cursor[DEPTH] > cursor[BASE]
        child = frame_at(search, depth)
        child[KIND], child[PERFECT] = GIVEN, frame[PERFECT]
        child[CANDIDATES] = child[ITEMS] = child[NEXT] = 0
        if is_condensed:
            add_perfect(search, child, label)
        outcome = _open(search, roots, limits, frame, count, child)
        if outcome == OPENED and is_condensed and not _judge(search, limits, count, child):
            outcome = ARENA_FULL
        if outcome == ARENA_FULL:
            return NO_ROOM
        frame[NEXT] += 1
        if outcome == NOT_CLOSED:
            continue
        cursor[DEPTH] = depth
        if is_condensed:
            continue
        if len(search.ancestor_starts):
            _drop_ancestors(search, label, frame[PERFECT], child)
        child[PERFECT] *= limits.mode != GENERATORS
        if depth + child[PERFECT] >= limits.too_long:
            return TOO_MANY
        if depth == 1 and child[PERFECT] >= limits.too_perfect:
            return TOO_PERFECT
        if depth + child[PERFECT] + child[CANDIDATES] < limits.min_length:
            child[NEXT] = child[CANDIDATES]
        cursor[LENGTH], cursor[COUNT] = depth, count
        search.chosen[depth] = -1
        _extend_path(search.path, depth, label)
    return PAUSED
