"""Kernels that prepare baskets for a query: random sampling, and the ancestors of a taxonomy.

List r of a batch is `items[offsets[r]:offsets[r + 1]]`. In the same way, the ancestors of item i
are `ancestors[ancestor_starts[i]:ancestor_starts[i + 1]]`. `is_present` is a buffer with a flag for
each item. It must be all 0 on entry, and is left so.
"""

from mrtool.jit import Bytes, Floats, Ints, Longs, helper, kernel, scramble

_FEISTEL_ROUNDS = 6


@helper
def _feistel(value: int, half_bits: int, key: int) -> int:
    """Apply a Feistel network, which permutes the numbers of `2 * half_bits` bits."""
    mask = (1 << half_bits) - 1
    left = value >> half_bits
    right = value & mask
    for round_number in range(_FEISTEL_ROUNDS):
        noise = scramble(key + (round_number << 32) + right) & mask
        left, right = right, left ^ noise
    return (left << half_bits) | right


@kernel
def shuffle_positions(seed: int, size: int, positions: Longs) -> int:
    """Replace each position by its image under a seeded permutation of `range(size)`.

    The permutation is computed and not stored, so tasks can apply it to their own positions alone.
    It is a Feistel network over a power of 4, applied again until the image is below `size`
    (cycle walking).
    """
    half_bits = 1
    while (1 << (2 * half_bits)) < size:
        half_bits += 1
    key = scramble(seed + 1)
    for at in range(len(positions)):
        image = _feistel(positions[at], half_bits, key)
        while image >= size:
            image = _feistel(image, half_bits, key)
        positions[at] = image
    return 0


@helper
def _append_if_new(out_items: Ints, size: int, item: int, is_present: Bytes) -> int:
    """Append an item unless the basket has it, and return the new size."""
    # Repeats are unpredictable, so a repeat is written too, but not counted. That needs no branch.
    out_items[size] = item
    size += 0 if is_present[item] else 1
    is_present[item] = 1
    return size


@kernel
def add_ancestors(
    offsets: Ints,
    items: Ints,
    ancestor_starts: Ints,
    ancestors: Ints,
    is_present: Bytes,
    out_offsets: Ints,
    out_items: Ints,
) -> int:
    """Copy baskets with their items' ancestors, each item once, and return the items written.

    `out_items` needs the capacity for every item and all of its ancestors, repeats included.
    """
    size = 0
    out_offsets[0] = 0
    for basket in range(len(offsets) - 1):
        for at in range(offsets[basket], offsets[basket + 1]):
            item = items[at]
            size = _append_if_new(out_items, size, item, is_present)
            for ancestor_at in range(ancestor_starts[item], ancestor_starts[item + 1]):
                size = _append_if_new(out_items, size, ancestors[ancestor_at], is_present)
        out_offsets[basket + 1] = size
        for at in range(out_offsets[basket], size):
            is_present[out_items[at]] = 0
    return size


@kernel
def add_group_values(
    offsets: Ints,
    items: Ints,
    values: Floats,
    ancestor_starts: Ints,
    ancestors: Ints,
    sums: Floats,
    new_offsets: Ints,
    new_items: Ints,
    new_values: Floats,
) -> int:
    """Give each item of the baskets that `add_ancestors` wrote the value of the lines under it.

    `values[0]` belongs to `items[offsets[0]]`. `sums` has a 0 for each item, and is left so.
    """
    for basket in range(len(offsets) - 1):
        for at in range(offsets[basket], offsets[basket + 1]):
            item = items[at]
            value = values[at - offsets[0]]
            if value == value:  # only NaN differs from itself
                sums[item] += value
                for ancestor_at in range(ancestor_starts[item], ancestor_starts[item + 1]):
                    sums[ancestors[ancestor_at]] += value
        for at in range(new_offsets[basket], new_offsets[basket + 1]):
            new_values[at] = sums[new_items[at]]
            sums[new_items[at]] = 0
    return 0


@kernel
def mark_unrelated(
    offsets: Ints,
    items: Ints,
    ancestor_starts: Ints,
    ancestors: Ints,
    is_present: Bytes,
    is_unrelated: Bytes,
) -> int:
    """Set `is_unrelated` to 0 for each itemset that has an item with its ancestor, else to 1."""
    for row in range(len(is_unrelated)):
        itemset = items[offsets[row] : offsets[row + 1]]
        for at in range(len(itemset)):
            is_present[itemset[at]] = 1
        has_ancestor = 0
        for at in range(len(itemset)):
            item = itemset[at]
            for ancestor_at in range(ancestor_starts[item], ancestor_starts[item + 1]):
                has_ancestor |= is_present[ancestors[ancestor_at]]
        for at in range(len(itemset)):
            is_present[itemset[at]] = 0
        is_unrelated[row] = 0 if has_ancestor else 1
    return 0
