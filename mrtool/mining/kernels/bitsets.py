"""Dense projections: Eclat's tid-lists as bitsets, with one bit for each row of the projection.

The rows that hold two items are the AND of their bitsets, and the count is its popcount.

A row that stands for several baskets takes one bit for each power of two in its weight, and each
word holds bits of one power only, which is called its *shift*. So a row of weight 5 takes one bit
in a word of shift 0 and one in a word of shift 2, and a count is the sum of the words' popcounts,
each shifted left by its word's shift. If all weights are 1, there are no shifts.

A word is 64 bits, and so takes two elements of the arena. A bitset is padded with zeros to a whole
number of vectors.
"""

from mrtool.jit import Ints, Longs, as_longs, helper, kernel, popcount, trailing_zeros
from mrtool.mining.kernels.state import (
    BITSETS,
    EFFORT,
    END,
    LAYOUT,
    N_CANDIDATES,
    N_ITEMS,
    N_WORDS,
    NAME_INDICES_AT,
    NEXT_CANDIDATE,
    POSITIONS_AT,
    SHIFTS_AT,
    SearchState,
    add_candidate,
    add_perfect,
    reserve_candidates,
)

N_POWERS = 32
"""How many powers of two a weight can be made of."""
_VECTOR_WORDS = 8


# Reading and intersecting bitsets.


@helper
def bitset_at(arena: Ints, position: int, n_words: int) -> Longs:
    """Return a view of the words at a position in the arena."""
    return as_longs(arena[position : position + 2 * n_words])


@helper
def bitset_of(arena: Ints, frame: Longs, item: int) -> Longs:
    """Return a view of the bitset of one of a frame's items."""
    return bitset_at(arena, arena[frame[POSITIONS_AT] + item], frame[N_WORDS])


@helper
def shifts_of(arena: Ints, frame: Longs) -> Longs:
    """Return a view of the shift of each word, which is empty if all weights are 1."""
    n_words = frame[N_WORDS]
    return bitset_at(arena, frame[SHIFTS_AT], n_words if frame[SHIFTS_AT] > 0 else 0)


@helper
def count_common(first: Longs, second: Longs, shifts: Longs) -> int:
    """Return the number of baskets that are in both of two bitsets."""
    count = 0
    if len(shifts) > 0:
        for word in range(len(first)):
            count += popcount(first[word] & second[word]) << shifts[word]
    else:
        for word in range(len(first)):
            count += popcount(first[word] & second[word])
    return count


@helper
def intersect(first: Longs, second: Longs, out: Longs) -> None:
    """Write the AND of two bitsets to `out`, which may be one of them."""
    for word in range(len(first)):
        out[word] = first[word] & second[word]


@helper
def is_subset(first: Longs, second: Longs) -> bool:
    """Return whether every bit of the first bitset is also in the second."""
    for start in range(0, len(first), _VECTOR_WORDS):
        outside = 0
        for word in range(_VECTOR_WORDS):
            outside |= first[start + word] & ~second[start + word]
        if outside != 0:
            return False
    return True


# Opening a child from its parent's bitsets.


@helper
def reserve_bitset_child(search: SearchState, frame: Longs, child: Longs, capacity: int) -> bool:
    """Lay out a child for up to `capacity` items. Return False if the arena is too small."""
    child[LAYOUT] = BITSETS
    child[N_WORDS] = frame[N_WORDS]
    child[SHIFTS_AT] = frame[SHIFTS_AT]
    search.cursor[EFFORT] += 8 + ((frame[NEXT_CANDIDATE] * frame[N_WORDS]) >> 3)
    return reserve_candidates(child, frame[END], capacity) <= len(search.arena)


@helper
def intersect_with_earlier(
    search: SearchState, frame: Longs, child: Longs, count: int, min_count: int, keep_bitsets: bool
) -> bool:
    """Take Eclat's step: intersect a frame's next candidate with each candidate before it.

    Those that keep all `count` baskets become the child's perfect extensions, and the other
    frequent ones its candidates. Return False if the arena is too small for their bitsets.
    """
    arena = search.arena
    name_indices = arena[frame[NAME_INDICES_AT] :]
    positions = arena[frame[POSITIONS_AT] :]
    n_words = frame[N_WORDS]
    shifts = shifts_of(arena, frame)
    own = bitset_at(arena, positions[frame[NEXT_CANDIDATE]], n_words)
    end = child[END]
    for earlier in range(frame[NEXT_CANDIDATE]):
        other = bitset_at(arena, positions[earlier], n_words)
        common = count_common(own, other, shifts)
        if common == count:
            add_perfect(search, child, name_indices[earlier])
        elif common >= min_count:
            add_candidate(arena, child, name_indices[earlier], common, end)
            if keep_bitsets:
                if end + 2 * n_words > len(arena):
                    return False
                intersect(own, other, bitset_at(arena, end, n_words))
                end += 2 * n_words
    child[END] = end
    child[N_ITEMS] = child[N_CANDIDATES]
    return True


# Making bitsets from rows. `next_bits` has an element for each power of two. It first counts the
# bits that the power needs, and then says which bit the power is to use next.


@helper
def words_for(n_bits: int) -> int:
    """Return the number of words in a bitset of `n_bits`, with its padding."""
    n_words = (n_bits + 63) >> 6
    return (n_words + _VECTOR_WORDS - 1) & -_VECTOR_WORDS


@helper
def count_powers(weight: int, next_bits: Longs) -> None:
    """Count one more bit for each power of two in a weight."""
    while weight != 0:
        next_bits[trailing_zeros(weight)] += 1
        weight &= weight - 1  # clears the lowest set bit


@helper
def place_powers(next_bits: Longs) -> int:
    """Replace each power's number of bits by its first bit. Return the words in a bitset."""
    n_words = 0
    for power in range(N_POWERS):
        n_bits = next_bits[power]
        next_bits[power] = 64 * n_words
        n_words += (n_bits + 63) >> 6
    return words_for(64 * n_words)


@helper
def plan_weighted_bits(rows: Ints, next_bits: Longs) -> int:
    """Give each power of two its first bit for some rows. Return the words in a bitset."""
    for power in range(N_POWERS):
        next_bits[power] = 0
    for at in range(len(rows)):
        weight = -min(rows[at], 0)  # 0 where the entry is an item
        count_powers(weight, next_bits)
    return place_powers(next_bits)


@helper
def build_bitsets(arena: Ints, frame: Longs, rows: Ints, n_rows: int, is_weighted: bool) -> bool:
    """Turn a frame's rows into bitsets, at its END. Return False if the arena is too small."""
    shifts_at = frame[END] + 2 * N_POWERS
    if shifts_at > len(arena):
        return False
    next_bits = as_longs(arena[frame[END] : shifts_at])
    if is_weighted:
        n_words = plan_weighted_bits(rows, next_bits)
        bits_at = shifts_at + 2 * n_words
    else:
        n_words = words_for(n_rows)
        bits_at = shifts_at
    end = bits_at + 2 * n_words * frame[N_ITEMS]
    if end > len(arena):
        return False

    frame[LAYOUT] = BITSETS
    frame[N_WORDS] = n_words
    frame[SHIFTS_AT] = shifts_at if is_weighted else 0
    frame[END] = end
    for item in range(frame[N_ITEMS]):
        arena[frame[POSITIONS_AT] + item] = bits_at + 2 * n_words * item
    bits = as_longs(arena[bits_at:end])
    for word in range(len(bits)):
        bits[word] = 0
    if is_weighted:
        _set_weighted_bits(rows, bits, as_longs(arena[shifts_at:bits_at]), next_bits)
    else:
        _set_bits(rows, bits, n_words)
    return True


@helper
def _set_bits(rows: Ints, bits: Longs, n_words: int) -> None:
    """Set bit r in the bitset of each item of row r.

    The loop has no branch, for the reason given in `rows`. A weight ORs 0 into item 0's bitset.
    """
    row = -1
    for at in range(len(rows)):
        entry = rows[at]
        row += int(entry < 0)
        bits[max(entry, 0) * n_words + (row >> 6)] |= int(entry >= 0) << (row & 63)


@helper
def _set_weighted_bits(rows: Ints, bits: Longs, shifts: Longs, next_bits: Longs) -> None:
    """Give each row one bit for each power of two in its weight, and fill in the shifts."""
    n_words = len(shifts)
    for word in range(n_words):
        shifts[word] = 0
    start = 0
    while start < len(rows):
        weight = -rows[start]
        at = start
        while weight != 0:
            power = trailing_zeros(weight)
            weight &= weight - 1
            word = next_bits[power] >> 6
            mask = 1 << (next_bits[power] & 63)
            next_bits[power] += 1
            shifts[word] = power
            at = start + 1
            while at < len(rows) and rows[at] >= 0:
                bits[rows[at] * n_words + word] |= mask
                at += 1
        start = at


@kernel
def append_bits(rows: Ints, first_bit: int, n_words: int, bits: Longs) -> int:
    """Give each row as many bits as its weight, from `first_bit` on. Return the next free bit.

    `bits` holds a bitset of `n_words` for each item, end to end. These bitsets need no shifts, so
    they can be filled from one piece of a projection at a time.
    """
    start = first_bit
    stop = first_bit
    for at in range(len(rows)):
        entry = rows[at]
        if entry < 0:
            start = stop
            stop = start - entry
        elif stop == start + 1:
            bits[entry * n_words + (start >> 6)] |= 1 << (start & 63)
        else:
            for bit in range(start, stop):
                bits[entry * n_words + (bit >> 6)] |= 1 << (bit & 63)
    return stop
