"""Dense projections: a bitset for each candidate, over the projection's own rows.

A row of weight 5 takes one bit among the words worth 1 and one among those worth 4. So a count
is the sum of popcounts, each shifted by its word's power of two.
"""

from mrtool.mining.kernels.state import (
    BITSETS,
    CANDIDATES,
    DATA_AT,
    DATA_SIZE,
    EFFORT,
    END,
    EXTRA_AT,
    KIND,
    LABELS_AT,
    Search,
    add_extension,
    begin_candidates,
)
from mrtool.native import Ints, Longs, as_longs, helper, kernel, popcount, trailing_zeros

POWERS = 32
_VECTOR_WORDS = 8


@helper
def plan_bitsets(rows: Ints, size: int, next_bits: Longs) -> int:
    """Give each power of two its first bit, and return the words in a bitset."""
    for power in range(POWERS):
        next_bits[power] = 0
    for at in range(size):
        weight = -min(rows[at], 0)
        while weight:
            next_bits[trailing_zeros(weight)] += 1
            weight &= weight - 1
    words = 0
    for power in range(POWERS):
        next_bits[power], words = 64 * words, words + ((next_bits[power] + 63) >> 6)
    return padded_words(words)


@helper
def padded_words(words: int) -> int:
    return (words + _VECTOR_WORDS - 1) & -_VECTOR_WORDS


@helper
def build_bitsets(
    search: Search, frame: Longs, rows: Ints, words: int, next_bits: Longs, is_weighted: bool
) -> bool:
    """Turn a frame's rows into bitsets after its END. False if the arena is too small."""
    shifts_at = frame[END]
    data_at = shifts_at + 2 * words * is_weighted
    end = data_at + 2 * words * frame[CANDIDATES]
    if end > len(search.arena):
        return False
    frame[KIND], frame[DATA_AT], frame[DATA_SIZE], frame[END] = BITSETS, data_at, words, end
    frame[EXTRA_AT] = shifts_at * is_weighted
    bits = as_longs(search.arena[data_at:end])
    for word in range(len(bits)):
        bits[word] = 0
    if is_weighted:
        _set_weighted_bits(rows, bits, as_longs(search.arena[shifts_at:data_at]), next_bits)
        return True
    row = -1
    for at in range(len(rows)):
        item = rows[at]
        row += item < 0
        bits[max(item, 0) * words + (row >> 6)] |= int(item >= 0) << (row & 63)
    return True


@helper
def _set_weighted_bits(rows: Ints, bits: Longs, shifts: Longs, next_bits: Longs) -> None:
    words = len(shifts)
    for word in range(words):
        shifts[word] = 0
    start = 0
    while start < len(rows):
        weight, end = -rows[start], start
        while weight:
            power = trailing_zeros(weight)
            weight &= weight - 1
            word, bit = next_bits[power] >> 6, 1 << (next_bits[power] & 63)
            next_bits[power] += 1
            shifts[word] = power
            end = start + 1
            while end < len(rows) and rows[end] >= 0:
                bits[rows[end] * words + word] |= bit
                end += 1
        start = end


@kernel
def append_bits(rows: Ints, first_bit: int, words: int, bits: Longs) -> int:
    """Give each row as many bits as its weight, from `first_bit` on. Return the next bit."""
    start = stop = first_bit
    for at in range(len(rows)):
        if rows[at] < 0:
            start, stop = stop, stop - rows[at]
        elif stop == start + 1:
            bits[rows[at] * words + (start >> 6)] |= 1 << (start & 63)
        else:
            for bit in range(start, stop):
                bits[rows[at] * words + (bit >> 6)] |= 1 << (bit & 63)
    return stop


@helper
def _count_both(first: Longs, second: Longs, shifts: Longs) -> int:
    count = 0
    if len(shifts):
        for word in range(len(first)):
            count += popcount(first[word] & second[word]) << shifts[word]
    else:
        for word in range(len(first)):
            count += popcount(first[word] & second[word])
    return count


@helper
def extend_bitsets(
    search: Search,
    frame: Longs,
    candidate: int,
    count: int,
    min_count: int,
    child: Longs,
    goes_deeper: bool,
) -> bool:
    """Intersect a candidate with each before it. False if the arena is too small."""
    arena, words = search.arena, frame[DATA_SIZE]
    top = begin_candidates(child, frame[END], candidate)
    if top > len(arena):
        return False
    child[KIND], child[DATA_AT], child[DATA_SIZE] = BITSETS, top, words
    child[EXTRA_AT] = shifts_at = frame[EXTRA_AT]
    shifts = as_longs(arena[shifts_at : shifts_at + 2 * words * (shifts_at > 0)])
    bits = as_longs(arena[frame[DATA_AT] :])
    own = bits[candidate * words : (candidate + 1) * words]
    for earlier in range(candidate):
        other = bits[earlier * words : (earlier + 1) * words]
        common = _count_both(own, other, shifts)
        if common < min_count:
            continue
        add_extension(search, child, arena[frame[LABELS_AT] + earlier], common, common == count)
        if goes_deeper and common < count:
            if top + 2 * words > len(arena):
                return False
            both = as_longs(arena[top:])
            for word in range(words):
                both[word] = own[word] & other[word]
            top += 2 * words
    child[END] = top
    search.cursor[EFFORT] += candidate * words >> 4
    return True
