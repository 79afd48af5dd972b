"""The depth-first search for frequent itemsets under some items.

An itemset is extended only by commoner items, and is written with every subset of its perfect
extensions before its other extensions are searched. None of that depends on how a projection is
held, so the order of the output is a function of the baskets and the thresholds alone.
"""

from mrtool.mining.kernels.bitsets import extend_bitsets
from mrtool.mining.kernels.projections import open_projection, project_candidate
from mrtool.mining.kernels.rows import count_below
from mrtool.mining.kernels.state import (
    BASE,
    BITSETS,
    CANDIDATES,
    COUNT,
    COUNTS_AT,
    DEPTH,
    EFFORT,
    END,
    FOUND,
    FOUND_UNDER_ROOT,
    GIVEN,
    KIND,
    LABELS_AT,
    LENGTH,
    NEXT,
    PATH_STRIDE,
    PERFECT,
    Itemsets,
    Limits,
    Roots,
    Search,
    aligned,
    frame_at,
)
from mrtool.native import BLOCK, Ints, Longs, copy_block, helper, kernel

FINISHED, PAUSED, NO_ROOM, TOO_MANY = range(4)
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
def _write_itemsets(search: Search, max_length: int, out: Itemsets) -> bool:
    """Write the current itemset with each subset of its perfect extensions. False if out fills."""
    cursor, chosen = search.cursor, search.chosen
    depth, length, count, found = cursor[DEPTH], cursor[LENGTH], cursor[COUNT], cursor[FOUND]
    last_perfect = frame_at(search, depth)[PERFECT] - 1
    filled = out.offsets[found]
    while length and found < len(out.counts) and filled + PATH_STRIDE <= len(out.items):
        for at in range(0, length, BLOCK):
            copy_block(out.items, filled + at, search.path, length * PATH_STRIDE + at)
        filled += length
        out.counts[found] = count
        found += 1
        out.offsets[found] = filled
        if length < max_length and chosen[length] < last_perfect:
            chosen[length + 1] = chosen[length]
            length += 1
        else:
            while length > depth and chosen[length] == last_perfect:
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
def _find_extensions(
    search: Search, roots: Roots, limits: Limits, frame: Longs, count: int, child: Longs
) -> bool:
    """Fill the frame of the next candidate. False if the arena is too small."""
    candidate, arena = frame[NEXT], search.arena
    goes_deeper = search.cursor[DEPTH] + 2 < limits.max_length
    if frame[KIND] == BITSETS:
        return extend_bitsets(search, frame, candidate, count, limits.min_count, child, goes_deeper)
    if frame[KIND] == GIVEN:
        root = candidate - roots.first
        rows = roots.rows[roots.begins[root] : roots.ends[root]]
        labels, top = roots.labels[:candidate], frame[END]
    else:
        top = project_candidate(search, frame, candidate)
        if top < 0:
            return False
        rows = arena[frame[END] : top]
        labels = arena[frame[LABELS_AT] : frame[LABELS_AT] + candidate]
    return open_projection(
        search, rows, labels, count, limits.min_count, child, aligned(top), goes_deeper
    )


@kernel
def advance(search: Search, roots: Roots, limits: Limits, out: Itemsets) -> int:
    """Go on with the search, leaving the number of itemsets written in the cursor's FOUND."""
    cursor = search.cursor
    cursor[FOUND] = cursor[EFFORT] = out.offsets[0] = 0
    while _write_itemsets(search, limits.max_length, out) and cursor[EFFORT] < _EFFORT_PER_CALL:
        frame = frame_at(search, cursor[DEPTH])
        while frame[NEXT] == frame[CANDIDATES]:
            if cursor[DEPTH] == cursor[BASE]:
                return FINISHED
            cursor[DEPTH] -= 1
            frame = frame_at(search, cursor[DEPTH])
        candidate, length = frame[NEXT], cursor[DEPTH] + 1
        if frame[KIND] == GIVEN:
            label, count = roots.labels[candidate], roots.counts[candidate]
        else:
            label = search.arena[frame[LABELS_AT] + candidate]
            count = search.arena[frame[COUNTS_AT] + candidate]
        cursor[FOUND_UNDER_ROOT] *= cursor[DEPTH] > cursor[BASE]
        child = frame_at(search, length)
        child[CANDIDATES], child[NEXT], child[PERFECT] = 0, 0, frame[PERFECT]
        can_grow = candidate > 0 and length < limits.max_length
        if can_grow and not _find_extensions(search, roots, limits, frame, count, child):
            return NO_ROOM
        if length + child[PERFECT] >= limits.too_long:
            return TOO_MANY
        frame[NEXT] += 1
        cursor[DEPTH], cursor[LENGTH], cursor[COUNT] = length, length, count
        search.chosen[length] = -1
        _extend_path(search.path, length, label)
    return PAUSED
