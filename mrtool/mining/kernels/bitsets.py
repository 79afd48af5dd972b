"""Dense projections: a bitset for each candidate, over the projection's own rows.

A row of weight 5 takes one bit among the words worth 1 and one among those worth 4. So a count
is the sum of popcounts, each shifted by its word's power of two.
"""

from mrtool.jit import Ints, Longs, as_longs, helper, kernel, popcount, trailing_zeros
from mrtool.mining.kernels.state import (
    ARENA_FULL,
    BITSETS,
    CANDIDATES,
    CLOSED,
    COUNTS_AT,
    DATA_SIZE,
    EFFORT,
    END,
    EXTRA_AT,
    ITEMS,
    KIND,
    LABELS_AT,
    MAXIMAL,
    NEXT,
    NOT_CLOSED,
    OPENED,
    PLACES_AT,
    SearchLimits,
    SearchState,
    add_candidate,
    add_perfect,
    begin_candidates,
)

POWERS = 32
_VECTOR_WORDS = 8
_FEWEST_TO_SIFT = 6  # candidates, under which it pays to drop the barred items that are rare


@helper
def plan_bitsets(rows: Ints, size: int, next_bits: Longs) -> int:
    """Give each power of two its first bit, and return the words in a bitset."""
    for power in range(POWERS):
        next_bits[power] = 0
    for at in range(size):
        count_powers(-min(rows[at], 0), next_bits)
    return place_powers(next_bits)


@helper
def count_powers(weight: int, next_bits: Longs) -> None:
    while weight:
        next_bits[trailing_zeros(weight)] += 1
        weight &= weight - 1


@helper
def place_powers(next_bits: Longs) -> int:
    """Turn the number of bits that each power needs into its first bit."""
    words = 0
    for power in range(POWERS):
        next_bits[power], words = 64 * words, words + ((next_bits[power] + 63) >> 6)
    return padded_words(words)


@helper
def padded_words(words: int) -> int:
    return (words + _VECTOR_WORDS - 1) & -_VECTOR_WORDS


@helper
def build_bitsets(
    search: SearchState, frame: Longs, rows: Ints, words: int, next_bits: Longs, is_weighted: bool
) -> bool:
    """Turn a frame's rows into bitsets after its END. False if the arena is too small."""
    shifts_at = frame[END]
    data_at = shifts_at + 2 * words * is_weighted
    end = data_at + 2 * words * frame[ITEMS]
    if end > len(search.arena):
        return False
    frame[KIND], frame[DATA_SIZE], frame[END] = BITSETS, words, end
    for item in range(frame[ITEMS]):
        search.arena[frame[PLACES_AT] + item] = data_at + 2 * words * item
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
def bitset_at(arena: Ints, at: int, words: int) -> Longs:
    return as_longs(arena[at : at + 2 * words])


@helper
def shifts_of(arena: Ints, frame: Longs) -> Longs:
    """Each word's power of two, or nothing if every basket has weight 1."""
    return bitset_at(arena, frame[EXTRA_AT], frame[DATA_SIZE] * (frame[EXTRA_AT] > 0))


@helper
def _is_within(own: Longs, other: Longs) -> bool:
    for start in range(0, len(own), _VECTOR_WORDS):
        outside = 0
        for word in range(_VECTOR_WORDS):
            outside |= own[start + word] & ~other[start + word]
        if outside:
            return False
    return True


@helper
def _first_frequent(arena: Ints, frame: Longs, own: Longs, places: Ints, min_count: int) -> int:
    """The first of some bitsets that shares enough with `own`, or how many there are."""
    for item in range(len(places)):
        other = bitset_at(arena, places[item], len(own))
        if _count_both(own, other, shifts_of(arena, frame)) >= min_count:
            return item
    return len(places)


@helper
def _pass_barred(
    arena: Ints, frame: Longs, candidate: int, count: int, min_count: int, kept: Ints
) -> int:
    """List the places of the items after a candidate. Return how many, or -1 if one is perfect."""
    places, words = arena[frame[PLACES_AT] :], frame[DATA_SIZE]
    own, size = bitset_at(arena, places[candidate], words), 0
    for item in range(candidate + 1, frame[ITEMS]):
        other = bitset_at(arena, places[item], words)
        kept[size] = places[item]
        if candidate >= _FEWEST_TO_SIFT:
            common = _count_both(own, other, shifts_of(arena, frame))
            if common == count:
                return -1
            size += common >= min_count
        elif _is_within(own, other):
            return -1
        else:
            size += 1
    return size


@helper
def extend_bitsets(
    search: SearchState,
    frame: Longs,
    candidate: int,
    count: int,
    limits: SearchLimits,
    child: Longs,
    goes_deeper: bool,
) -> int:
    """Intersect a candidate with each before it."""
    arena, words, mode = search.arena, frame[DATA_SIZE], limits.mode
    top = begin_candidates(child, frame[END], frame[ITEMS] if mode >= CLOSED else candidate)
    if top > len(arena):
        return ARENA_FULL
    child[KIND], child[DATA_SIZE], child[EXTRA_AT] = BITSETS, words, frame[EXTRA_AT]
    search.cursor[EFFORT] += 8 + (candidate * words >> 3)
    barred = arena[child[PLACES_AT] + candidate : top]
    size = 0
    if mode >= CLOSED:
        size = _pass_barred(arena, frame, candidate, count, limits.min_count, barred)
        if size < 0:
            return NOT_CLOSED
    places, shifts = arena[frame[PLACES_AT] :], shifts_of(arena, frame)
    own = bitset_at(arena, places[candidate], words)
    for earlier in range(candidate):
        other = bitset_at(arena, places[earlier], words)
        common = _count_both(own, other, shifts)
        if common == count:
            add_perfect(search, child, arena[frame[LABELS_AT] + earlier])
        elif common >= limits.min_count:
            add_candidate(arena, child, mode, arena[frame[LABELS_AT] + earlier], common, top)
            if goes_deeper:
                if top + 2 * words > len(arena):
                    return ARENA_FULL
                both = bitset_at(arena, top, words)
                for word in range(words):
                    both[word] = own[word] & other[word]
                top += 2 * words
    if child[CANDIDATES] == 0 and mode == MAXIMAL:
        size -= _first_frequent(arena, frame, own, barred[:size], limits.min_count)
    elif 0 < child[CANDIDATES] < candidate:
        moved = arena[child[PLACES_AT] + child[CANDIDATES] :]
        for item in range(size):
            moved[item] = barred[item]
    child[END], child[ITEMS] = top, child[CANDIDATES] + size
    return OPENED


@helper
def look_ahead(arena: Ints, frame: Longs, min_count: int) -> int:
    """Pass over the first candidates that are frequent all together, as only that can be maximal.

    Return its count if it is, and otherwise 0. It needs room for a bitset after the frame's END.
    """
    places, words = arena[frame[PLACES_AT] : frame[PLACES_AT] + frame[ITEMS]], frame[DATA_SIZE]
    together, spare = bitset_at(arena, places[0], words), bitset_at(arena, frame[END], words)
    count: int = arena[frame[COUNTS_AT]]
    taken = 1
    while taken < frame[CANDIDATES]:
        other = bitset_at(arena, places[taken], words)
        common = _count_both(together, other, shifts_of(arena, frame))
        if common < min_count:
            break
        for word in range(words):
            spare[word] = together[word] & other[word]
        together, count, taken = spare, common, taken + 1
    frame[NEXT] = taken
    others = places[taken + (taken < frame[CANDIDATES]) :]
    return count * (_first_frequent(arena, frame, together, others, min_count) == len(others))
