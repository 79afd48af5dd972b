"""Opening a projection: count its items, drop the rare ones, and choose how to hold the rest."""

from mrtool.jit import (
    BLOCK,
    Ints,
    Longs,
    as_longs,
    below_mask,
    helper,
    kernel,
    sort,
    trailing_zeros,
)
from mrtool.mining.kernels.bitsets import POWERS, build_bitsets, padded_words, plan_bitsets
from mrtool.mining.kernels.rows import (
    ANY_WEIGHT,
    IndexedRows,
    index_rows,
    merge_rows,
    merge_slots,
    project_item,
)
from mrtool.mining.kernels.state import (
    ARENA_FULL,
    CANDIDATES,
    CLOSED,
    DATA_AT,
    DATA_SIZE,
    EFFORT,
    END,
    EXTRA_AT,
    ITEMS,
    KIND,
    NOT_CLOSED,
    OPENED,
    PLACES_AT,
    ROWS,
    SearchLimits,
    SearchState,
    add_candidate,
    add_perfect,
    aligned,
    begin_candidates,
)

_FEWEST_ROWS_TO_MERGE = 1024
_LONG_ROW = 8  # where rows average this, too few are short to be worth dropping


# Rows are short, so a branch on their ends would often be guessed wrong. The passes over them
# have none: a weight is handled like an item, in slot 0 of the tables.


@helper
def _tally(rows: Ints, tallies: Ints) -> tuple[int, bool]:
    """Add up each item's weight. Give the number of rows, and whether any stands for several."""
    row_count, lowest = 0, -1
    for at in range(len(rows)):
        row_count += rows[at] < 0
        lowest = min(lowest, rows[at])
    if lowest == -1:
        for at in range(len(rows)):
            tallies[rows[at] + 1] += 1
    else:
        weight = 0
        for at in range(len(rows)):
            weight = -rows[at] if rows[at] < 0 else weight
            tallies[max(rows[at] + 1, 0)] += weight
    tallies[0] = 0
    return row_count, lowest < -1


@helper
def _list_frequent(
    search: SearchState, rows: Ints, items: int, min_count: int, frequent: Ints
) -> int:
    """List the frequent items in order, and clear the other tallies. Return how many."""
    tallies, found = search.tallies, 0
    if items <= BLOCK * len(rows):
        for first in range(0, items, BLOCK):
            common = ~below_mask(tallies, first + 1, min_count) & (1 << BLOCK) - 1
            while common:
                frequent[found] = first + trailing_zeros(common)
                found += 1
                common &= common - 1
        for slot in range(items + 1):
            tallies[slot] *= tallies[slot] >= min_count
        return found
    for at in range(len(rows)):
        slot = max(rows[at] + 1, 0)
        if tallies[slot] < min_count:
            tallies[slot] = 0
        elif search.renumbering[slot] < 0:
            search.renumbering[slot] = 0
            frequent[found] = slot - 1
            found += 1
    sort(frequent[:found])
    return found


@helper
def _keep_candidates(rows: Ints, renumbering: Ints, kept: Ints) -> int:
    """Copy the rows with only their candidates, renumbered. Return the size."""
    size = 0
    for at in range(len(rows)):
        item = rows[at]
        number = renumbering[max(item + 1, 0)]
        kept[size] = item if item < 0 else number
        size += (item < 0) | (number >= 0)
    return size


@helper
def _drop_short_rows(rows: Ints) -> tuple[int, int]:
    """Keep, in place, the rows that have two items. Give their size and number."""
    size = start = row_count = 0
    for at in range(len(rows)):
        is_weight, is_useful = rows[at] < 0, size - start > 2
        row_count += is_weight & is_useful
        size = start if is_weight & (not is_useful) else size
        start = size if is_weight else start
        rows[size] = rows[at]
        size += 1
    if size - start > 2:
        return size, row_count + 1
    return start, row_count


@kernel
def tally_rows(rows: Ints, tallies: Ints) -> int:
    """Add each item's weight to `tallies[item + 1]`."""
    return _tally(rows, tallies)[0]


@kernel
def renumber_rows(rows: Ints, renumbering: Ints, keeps_short: bool) -> int:
    """Renumber rows in place, and drop those that are left with one item. Return the size."""
    size = _keep_candidates(rows, renumbering, rows)
    return size if keeps_short else _drop_short_rows(rows[:size])[0]


@helper
def _prefers_bitsets(candidates: int, items: int, row_count: int, size: int) -> bool:
    """Compare the nanoseconds that the next level would take either way."""
    pairs = candidates * (items - 0.5 * candidates)
    with_bitsets = pairs * (2.0 + row_count / 640)
    with_rows = size * (6.0 + 1.25 * size / max(row_count, 1))
    return with_bitsets < with_rows


@helper
def _sort_out(
    search: SearchState, frequent: Ints, labels: Ints, own: int, count: int, mode: int, frame: Longs
) -> bool:
    """Make each frequent item a candidate, perfect or barred. False if the frame is barren."""
    arena, tallies, barred = search.arena, search.tallies, 0
    for position in range(len(frequent)):
        item = frequent[position]
        search.renumbering[item + 1] = -1
        if item > own and tallies[item + 1] == count:
            return False
        if item > own:
            search.renumbering[item + 1] = frame[CANDIDATES] + barred
            barred += 1
        elif item < own and tallies[item + 1] == count:
            add_perfect(search, frame, labels[item])
        elif item < own:
            add_candidate(arena, frame, mode, labels[item], tallies[item + 1], item)
    for candidate in range(frame[CANDIDATES]):
        search.renumbering[arena[frame[PLACES_AT] + candidate] + 1] = candidate
    frame[ITEMS] = frame[CANDIDATES] + barred
    return True


@helper
def open_projection(
    search: SearchState,
    rows: Ints,
    labels: Ints,
    own: int,
    count: int,
    limits: SearchLimits,
    frame: Longs,
    top: int,
    goes_deeper: bool,
) -> int:
    """Fill a frame from the projection on the item `own`, which `count` baskets hold."""
    arena, tallies = search.arena, search.tallies
    most = min(len(labels), len(rows))
    frame[KIND] = ROWS
    frequent_at = begin_candidates(frame, top, most)
    data_at = aligned(frequent_at + most)
    if data_at + len(rows) + BLOCK > len(arena):
        return ARENA_FULL
    row_count, is_weighted = _tally(rows, tallies)
    frequent = arena[frequent_at:data_at]
    frequent = frequent[: _list_frequent(search, rows, len(labels), limits.min_count, frequent)]
    is_fertile = _sort_out(search, frequent, labels, own, count, limits.mode, frame)
    goes_deeper &= is_fertile and frame[CANDIDATES] > 0 and frame[ITEMS] > 1
    size = _keep_candidates(rows, search.renumbering, arena[data_at:]) if goes_deeper else 0
    for position in range(len(frequent)):
        search.renumbering[frequent[position] + 1] = -1
        tallies[frequent[position] + 1] = 0
    search.cursor[EFFORT] += len(rows)
    if not goes_deeper:
        return OPENED if is_fertile else NOT_CLOSED
    # In a condensed search, a row of one item shows that no barred item goes with it always.
    if size < _LONG_ROW * row_count and limits.mode < CLOSED:
        size, row_count = _drop_short_rows(arena[data_at : data_at + size])
    frame[DATA_AT], frame[DATA_SIZE] = data_at, size
    return OPENED if _hold_rows(search, frame, row_count, is_weighted, limits.mode) else ARENA_FULL


@helper
def _hold_rows(
    search: SearchState, frame: Longs, row_count: int, is_weighted: bool, mode: int
) -> bool:
    """Merge a frame's equal rows if that may pay, then index them or turn them into bitsets."""
    arena, items, size = search.arena, frame[ITEMS], frame[DATA_SIZE]
    rows = arena[frame[DATA_AT] :]
    top = aligned(frame[DATA_AT] + size + BLOCK)
    is_dense = 5 * size > items * row_count
    if row_count >= _FEWEST_ROWS_TO_MERGE and is_dense:
        slots = merge_slots(row_count)
        if top + 2 * slots <= len(arena):
            size = merge_rows(rows, size, as_longs(arena[top : top + 2 * slots]), ANY_WEIGHT)
            is_weighted |= size < frame[DATA_SIZE]
            top = aligned(frame[DATA_AT] + size + BLOCK)
            row_count = 0
            for at in range(size):
                row_count += rows[at] < 0
    if _prefers_bitsets(frame[CANDIDATES], items, row_count, size):
        frame[END] = top + 2 * POWERS
        if frame[END] > len(arena):
            return False
        next_bits = as_longs(arena[top : frame[END]])
        words = padded_words((row_count + 63) >> 6)
        if is_weighted:
            words = plan_bitsets(rows, size, next_bits)
        return build_bitsets(search, frame, rows[:size], words, next_bits, is_weighted)
    frame[DATA_SIZE], frame[EXTRA_AT] = size, top
    frame[END] = aligned(top + 3 * items + 1 + size)
    if frame[END] > len(arena):
        return False
    index, projection_sizes = _index_of(search, frame)
    index_rows(index, size, int(mode >= CLOSED), projection_sizes)
    return True


@helper
def _index_of(search: SearchState, frame: Longs) -> tuple[IndexedRows, Longs]:
    arena = search.arena
    starts_at = frame[EXTRA_AT] + 2 * frame[ITEMS]
    occurrences_at = starts_at + frame[ITEMS] + 1
    index = IndexedRows(
        arena[frame[DATA_AT] : frame[EXTRA_AT]],
        arena[starts_at:occurrences_at],
        arena[occurrences_at : frame[END]],
    )
    return index, as_longs(arena[frame[EXTRA_AT] : starts_at])


@helper
def project_candidate(search: SearchState, frame: Longs, candidate: int, mode: int) -> int:
    """Write a candidate's projection at the frame's END. Return its end, or -1 if it won't fit."""
    index, projection_sizes = _index_of(search, frame)
    if frame[END] + projection_sizes[candidate] + BLOCK > len(search.arena):
        return -1
    return project_item(index, candidate, int(mode >= CLOSED), search.arena, frame[END])
