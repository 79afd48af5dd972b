"""Shortening a frame's bitsets, by dropping its empty rows and merging those that are now equal.

With at most 64 items, a row is one word. The bitsets are turned into such words 64 rows at a time,
merged in a hash table, and turned back. A search for closed itemsets asks of a barred item only
whether it is in all rows, so it merges rows that agree on the candidates, and ANDs the rest.
"""

from mrtool.jit import Ints, Longs, as_longs, helper, popcount, trailing_zeros
from mrtool.mining.kernels.bitsets import POWERS, bitset_at, count_powers, place_powers, shifts_of
from mrtool.mining.kernels.rows import merge_slots
from mrtool.mining.kernels.state import (
    CANDIDATES,
    CLOSED,
    COUNTS_AT,
    DATA_SIZE,
    EFFORT,
    END,
    EXTRA_AT,
    ITEMS,
    PLACES_AT,
    SearchLimits,
    SearchState,
    aligned,
)

_FEWEST_WORDS = 40
_FEWEST_INTERSECTIONS = 1500  # compacting takes as long as a few hundred do


@helper
def _is_worthwhile(counts: Ints, count: int, min_count: int, levels: int) -> bool:
    """Guess the intersections under a frame, as if its candidates were independent."""
    total = 0
    for at in range(len(counts)):
        total += counts[at]
    share, expected, subsets, intersections = total / (count * len(counts)), 1.0 * count, 1.0, 0.0
    for size in range(min(levels, len(counts))):
        subsets *= (len(counts) - size) / (size + 1)
        intersections += subsets
        expected *= share
        if expected < min_count and size:
            break
    return intersections > _FEWEST_INTERSECTIONS


@helper
def _swap_corners(square: Longs, size: int, mask: int) -> None:
    for start in range(0, 64, 2 * size):
        for at in range(size):
            moved = (square[start + at] >> size ^ square[start + at + size]) & mask
            square[start + at] ^= moved << size
            square[start + at + size] ^= moved


@helper
def _transpose(square: Longs) -> None:
    """Bit c of word r changes places with bit r of word c."""
    _swap_corners(square, 32, 0x00000000FFFFFFFF)
    _swap_corners(square, 16, 0x0000FFFF0000FFFF)
    _swap_corners(square, 8, 0x00FF00FF00FF00FF)
    _swap_corners(square, 4, 0x0F0F0F0F0F0F0F0F)
    _swap_corners(square, 2, 0x3333333333333333)
    _swap_corners(square, 1, 0x5555555555555555)


@helper
def _living(arena: Ints, frame: Longs, living: Longs) -> int:
    """Mark the rows that hold a candidate, and return how many there are."""
    for word in range(len(living)):
        living[word] = 0
    for candidate in range(frame[CANDIDATES]):
        bits = bitset_at(arena, arena[frame[PLACES_AT] + candidate], len(living))
        for word in range(len(living)):
            living[word] |= bits[word]
    rows = 0
    for word in range(len(living)):
        rows += popcount(living[word])
    return rows


@helper
def _merge(arena: Ints, frame: Longs, living: Longs, key: int, square: Longs, table: Longs) -> None:
    """Fill a table of pairs: a row, and its weight."""
    places, shifts = arena[frame[PLACES_AT] :], shifts_of(arena, frame)
    for slot in range(len(table)):
        table[slot] = 0
    for word in range(len(living)):
        bits = living[word]
        if bits == 0:
            continue
        for item in range(frame[ITEMS]):
            square[item] = bitset_at(arena, places[item], len(living))[word]
        for item in range(frame[ITEMS], 64):
            square[item] = 0
        _transpose(square)
        weight = 1 << shifts[word] if len(shifts) else 1
        while bits:
            row = square[trailing_zeros(bits)]
            bits &= bits - 1
            mixed = (row & key) * 0x2545F4914F6CDD1D
            slot = (mixed ^ mixed >> 32) * 0x5851F42D4C957F2D >> 32 & len(table) - 2
            while (table[slot] != 0) & ((table[slot] ^ row) & key != 0):
                slot = slot + 2 & len(table) - 2
            table[slot] = row & (table[slot] or row)
            table[slot + 1] += weight


@helper
def _rebuild(arena: Ints, frame: Longs, table: Longs, next_bits: Longs, rows: Longs) -> None:
    words, shifts = frame[DATA_SIZE], shifts_of(arena, frame)
    for at in range(len(rows)):
        rows[at] = 0
    for word in range(words):
        shifts[word] = 0
    for slot in range(0, len(table), 2):
        weight = table[slot + 1]
        while weight:
            power = trailing_zeros(weight)
            weight &= weight - 1
            rows[next_bits[power]], shifts[next_bits[power] >> 6] = table[slot], power
            next_bits[power] += 1
    places = arena[frame[PLACES_AT] :]
    for item in range(frame[ITEMS]):
        places[item] = frame[EXTRA_AT] + 2 * words * (item + 1)
    for word in range(words):
        square = rows[64 * word : 64 * word + 64]
        _transpose(square)
        for item in range(frame[ITEMS]):
            bitset_at(arena, places[item], words)[word] = square[item]


@helper
def compact(
    search: SearchState, frame: Longs, count: int, limits: SearchLimits, levels: int
) -> None:
    """Do it if it should pay, and if there is room. The search finds the same either way."""
    arena, candidates, words = search.arena, frame[CANDIDATES], frame[DATA_SIZE]
    if words < _FEWEST_WORDS or frame[ITEMS] > 64 or candidates < 2:
        return
    counts = arena[frame[COUNTS_AT] : frame[COUNTS_AT] + candidates]
    # The new bitsets will be shorter, and go first. The room to work in is after them.
    work_at = frame[END] + 2 * words * (frame[ITEMS] + 1)
    table_at = aligned(work_at + 2 * (words + 64 + POWERS))
    if table_at > len(arena) or not _is_worthwhile(counts, count, limits.min_count, levels):
        return
    work = as_longs(arena[work_at:table_at])
    living, square, next_bits = work[:words], work[words:], work[words + 64 :]
    key_items = candidates if limits.mode == CLOSED else frame[ITEMS]
    rows = _living(arena, frame, living)
    rows_at = table_at + 4 * merge_slots(min(rows, 1 << min(key_items, 32)))
    if rows_at + 128 * words > len(arena):
        return
    search.cursor[EFFORT] += 4 * rows
    table = as_longs(arena[table_at:rows_at])
    _merge(arena, frame, living, (2 << key_items - 1) - 1, square, table)
    for power in range(POWERS):
        next_bits[power] = 0
    for slot in range(1, len(table), 2):
        count_powers(table[slot], next_bits)
    fewer = place_powers(next_bits)
    if fewer < words:
        frame[DATA_SIZE], frame[EXTRA_AT] = fewer, frame[END]
        frame[END] += 2 * fewer * (frame[ITEMS] + 1)
        _rebuild(arena, frame, table, next_bits, bitset_at(arena, rows_at, 64 * fewer))
