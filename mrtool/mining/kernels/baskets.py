"""Choosing among baskets and among results."""

from mrtool.jit import Bytes, Ints, Longs, kernel, scramble

_ROUNDS = 6


@kernel
def shuffle_positions(seed: int, size: int, positions: Longs) -> int:
    """Apply a permutation of `range(size)`: a Feistel network, repeated until it lands inside."""
    half = 1
    while 1 << 2 * half < size:
        half += 1
    mask, salt = (1 << half) - 1, scramble(seed + 1)
    for at in range(len(positions)):
        place = positions[at]
        while True:
            left, right = place >> half, place & mask
            for turn in range(_ROUNDS):
                left, right = right, left ^ scramble(salt + (turn << 32) + right) & mask
            place = left << half | right
            if place < size:
                break
        positions[at] = place
    return 0


@kernel
def add_ancestors(
    offsets: Ints, items: Ints, starts: Ints, ancestors: Ints, marks: Bytes, ends: Ints, out: Ints
) -> int:
    """Copy baskets with their items' ancestors, each once. `marks` is all 0 between uses."""
    size = ends[0] = 0
    for basket in range(len(offsets) - 1):
        for at in range(offsets[basket], offsets[basket + 1]):
            item = items[at]
            for step in range(starts[item] - 1, starts[item + 1]):
                added = item if step < starts[item] else ancestors[step]
                out[size] = added
                size += 1 - marks[added]
                marks[added] = 1
        ends[basket + 1] = size
        for at in range(ends[basket], size):
            marks[out[at]] = 0
    return size


@kernel
def mark_unrelated(
    offsets: Ints, items: Ints, starts: Ints, ancestors: Ints, marks: Bytes, out: Bytes
) -> int:
    """Flag the itemsets that hold no item with its ancestor. `marks` is all 0 between uses."""
    for itemset in range(len(out)):
        own, related = items[offsets[itemset] : offsets[itemset + 1]], 0
        for at in range(len(own)):
            marks[own[at]] = 1
        for at in range(len(own)):
            for step in range(starts[own[at]], starts[own[at] + 1]):
                related |= marks[ancestors[step]]
        for at in range(len(own)):
            marks[own[at]] = 0
        out[itemset] = 1 - related
    return 0
