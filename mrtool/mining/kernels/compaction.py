"""Compaction shortens a frame's bitsets, by dropping empty rows and merging those that are equal.

A child's bitsets are as long as its parent's, though it has fewer baskets and fewer items to tell
them apart. This is LCM's database reduction, done on bitsets. The search finds the same itemsets
whether or not a frame is compacted.

With at most 64 items, a row is one word, whose bit i says that it has item i. The bitsets are
transposed into such words 64 rows at a time, merged in a hash table, and transposed back:

    item 0   1 0 1 1 0                           item 0   1 1
    item 1   1 0 1 0 0          becomes          item 1   0 1
    weight   1 1 1 1 1                           weight   1 2

Rows merge if they agree on the *key items*, which are the frame's first. A merged row has any
other item only if all of its rows had it, which still tells whether that item is perfect.
"""

from mrtool.jit import Ints, Longs, as_longs, helper, popcount, trailing_zeros
from mrtool.mining.kernels.bitsets import (
    N_POWERS,
    bitset_at,
    bitset_of,
    count_powers,
    place_powers,
    shifts_of,
)
from mrtool.mining.kernels.rows import merge_table_size
from mrtool.mining.kernels.state import (
    COUNTS_AT,
    EFFORT,
    END,
    N_CANDIDATES,
    N_ITEMS,
    N_WORDS,
    POSITIONS_AT,
    SHIFTS_AT,
    SearchState,
    align,
)

_MIN_WORDS = 40
_MIN_INTERSECTIONS = 1500  # compacting takes as long as a few hundred do


@helper
def compact(
    search: SearchState, frame: Longs, count: int, min_count: int, levels: int, n_key_items: int
) -> None:
    """Compact a frame that has BITSETS, if that should pay and the arena has the space.

    `count` is that of the frame's itemset, and `levels` is how many more items it may take.
    """
    if frame[N_WORDS] < _MIN_WORDS or frame[N_ITEMS] > 64 or frame[N_CANDIDATES] < 2:
        return
    counts = search.arena[frame[COUNTS_AT] : frame[COUNTS_AT] + frame[N_CANDIDATES]]
    if _estimate_intersections(counts, count, min_count, levels) > _MIN_INTERSECTIONS:
        _shorten_bitsets(search, frame, n_key_items)


@helper
def _shorten_bitsets(search: SearchState, frame: Longs, n_key_items: int) -> None:
    """Compact a frame, unless the arena lacks the space or the bitsets would be no shorter."""
    arena = search.arena
    n_words = frame[N_WORDS]
    # The new shifts and bitsets will go at the frame's END. The working space comes after them.
    work_at = frame[END] + 2 * n_words * (frame[N_ITEMS] + 1)
    table_at = align(work_at + 2 * (n_words + 64 + N_POWERS))
    if table_at > len(arena):
        return
    work = as_longs(arena[work_at:table_at])
    nonempty = work[:n_words]
    square = work[n_words : n_words + 64]
    next_bits = work[n_words + 64 :]
    n_rows = _mark_nonempty_rows(arena, frame, nonempty)
    max_distinct_rows = min(n_rows, 1 << min(n_key_items, 32))
    rows_at = table_at + 4 * merge_table_size(max_distinct_rows)  # a slot is two words
    if rows_at + 2 * 64 * n_words > len(arena):
        return
    search.cursor[EFFORT] += 4 * n_rows

    table = as_longs(arena[table_at:rows_at])
    key_mask = (2 << (n_key_items - 1)) - 1  # in this form, because a shift by 64 is undefined
    _merge_into_table(arena, frame, nonempty, key_mask, square, table)
    n_new_words = _plan_bits(table, next_bits)
    if n_new_words < n_words:
        frame[N_WORDS] = n_new_words
        frame[SHIFTS_AT] = frame[END]
        frame[END] += 2 * n_new_words * (frame[N_ITEMS] + 1)
        rows = bitset_at(arena, rows_at, 64 * n_new_words)
        _list_rows(table, next_bits, rows, shifts_of(arena, frame))
        _write_bitsets(arena, frame, rows)


@helper
def _estimate_intersections(counts: Ints, count: int, min_count: int, levels: int) -> float:
    """Estimate the intersections under a frame, as if its candidates were independent."""
    total = 0
    for at in range(len(counts)):
        total += counts[at]
    mean_support = total / (count * len(counts))
    expected_count = float(count)
    n_subsets = 1.0
    n_intersections = 0.0
    for size in range(1, min(levels, len(counts)) + 1):
        n_subsets *= (len(counts) - size + 1) / size
        n_intersections += n_subsets
        expected_count *= mean_support
        if size > 1 and expected_count < min_count:
            break
    return n_intersections


@helper
def _mark_nonempty_rows(arena: Ints, frame: Longs, nonempty: Longs) -> int:
    """Fill a bitset with the rows that hold a candidate, and return how many there are."""
    for word in range(len(nonempty)):
        nonempty[word] = 0
    for candidate in range(frame[N_CANDIDATES]):
        bitset = bitset_of(arena, frame, candidate)
        for word in range(len(nonempty)):
            nonempty[word] |= bitset[word]
    n_rows = 0
    for word in range(len(nonempty)):
        n_rows += popcount(nonempty[word])
    return n_rows


@helper
def _merge_into_table(
    arena: Ints, frame: Longs, nonempty: Longs, key_mask: int, square: Longs, table: Longs
) -> None:
    """Fill a hash table with the distinct rows. A slot is a row and its weight, or two zeros."""
    positions = arena[frame[POSITIONS_AT] :]
    shifts = shifts_of(arena, frame)
    for at in range(len(table)):
        table[at] = 0
    for word in range(len(nonempty)):
        unvisited = nonempty[word]
        if unvisited == 0:
            continue
        for item in range(frame[N_ITEMS]):
            square[item] = bitset_at(arena, positions[item], len(nonempty))[word]
        for item in range(frame[N_ITEMS], 64):
            square[item] = 0
        _transpose(square)
        weight = (1 << shifts[word]) if len(shifts) > 0 else 1
        while unvisited != 0:
            row = square[trailing_zeros(unvisited)]
            unvisited &= unvisited - 1
            slot = _find_slot(table, row, key_mask)
            earlier = table[slot]
            table[slot] = row if earlier == 0 else row & earlier
            table[slot + 1] += weight


@helper
def _find_slot(table: Longs, row: int, key_mask: int) -> int:
    """Return the slot that has a row's key items, or else the empty slot where the row belongs."""
    slot_mask = len(table) - 2  # a slot starts at an even element
    mixed = (row & key_mask) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 32)) * 0x5851F42D4C957F2D
    slot = (mixed >> 32) & slot_mask
    # With `&` in place of `and`, the processor has one branch to predict and not two.
    while (table[slot] != 0) & (((table[slot] ^ row) & key_mask) != 0):
        slot = (slot + 2) & slot_mask
    return slot


@helper
def _plan_bits(table: Longs, next_bits: Longs) -> int:
    """Give each power of two its first bit for a table's rows. Return the words in a bitset."""
    for power in range(N_POWERS):
        next_bits[power] = 0
    for slot in range(0, len(table), 2):
        count_powers(table[slot + 1], next_bits)
    return place_powers(next_bits)


@helper
def _list_rows(table: Longs, next_bits: Longs, rows: Longs, shifts: Longs) -> None:
    """Put in `rows[b]` the row that bit b of the new bitsets stands for, and fill in the shifts."""
    for bit in range(len(rows)):
        rows[bit] = 0
    for word in range(len(shifts)):
        shifts[word] = 0
    for slot in range(0, len(table), 2):
        weight = table[slot + 1]
        while weight != 0:
            power = trailing_zeros(weight)
            weight &= weight - 1
            bit = next_bits[power]
            next_bits[power] = bit + 1
            rows[bit] = table[slot]
            shifts[bit >> 6] = power


@helper
def _write_bitsets(arena: Ints, frame: Longs, rows: Longs) -> None:
    """Transpose rows into the frame's new bitsets, which follow its shifts."""
    n_words = frame[N_WORDS]
    positions = arena[frame[POSITIONS_AT] :]
    for item in range(frame[N_ITEMS]):
        positions[item] = frame[SHIFTS_AT] + 2 * n_words * (item + 1)
    for word in range(n_words):
        square = rows[64 * word : 64 * word + 64]
        _transpose(square)
        for item in range(frame[N_ITEMS]):
            bitset_at(arena, positions[item], n_words)[word] = square[item]


@helper
def _transpose(square: Longs) -> None:
    """Transpose 64 words in place: bit c of word r changes places with bit r of word c."""
    _swap_corners(square, 32, 0x00000000FFFFFFFF)
    _swap_corners(square, 16, 0x0000FFFF0000FFFF)
    _swap_corners(square, 8, 0x00FF00FF00FF00FF)
    _swap_corners(square, 4, 0x0F0F0F0F0F0F0F0F)
    _swap_corners(square, 2, 0x3333333333333333)
    _swap_corners(square, 1, 0x5555555555555555)


@helper
def _swap_corners(square: Longs, size: int, mask: int) -> None:
    """In each tile of 2 * `size` bits a side, swap the two quarters that are off the diagonal."""
    for start in range(0, 64, 2 * size):
        for at in range(size):
            difference = ((square[start + at] >> size) ^ square[start + at + size]) & mask
            square[start + at] ^= difference << size
            square[start + at + size] ^= difference
