"""Apriori's candidates: two itemsets that differ in their last item, with the subset check.

The check asks a Bloom filter of the frequent itemsets, which fits any budget. Rarely it lets a
candidate through in vain, which is then counted and dropped like any other.
"""

from mrtool.jit import Ints, Longs, helper, kernel, scramble

# The fields of the cursor.
FAMILY, FIRST, SECOND = range(3)
_BITS_PER_ITEMSET = 5


@helper
def itemset_key(items: Ints) -> int:
    key = 0
    for at in range(len(items)):
        key ^= scramble(items[at] + 1)
    return key


@helper
def _place(known: Longs, key: int) -> tuple[int, int]:
    """A key's word in the filter, and its bits in that word."""
    bits = 0
    for bit in range(_BITS_PER_ITEMSET):
        bits |= 1 << (key >> 6 * bit & 63)
    return (key >> 32 & 0xFFFFFFFF) * len(known) >> 32, bits


@kernel
def remember(itemsets: Ints, length: int, known: Longs) -> int:
    """Add the rows of a matrix to the filter."""
    for at in range(0, len(itemsets), length):
        word, bits = _place(known, itemset_key(itemsets[at : at + length]))
        known[word] |= bits
    return 0


@helper
def has_frequent_subsets(known: Longs, prefix: Ints, key: int, last: int) -> bool:
    """Check the itemset of `key` with `last` added. Only dropping from `prefix` is in doubt."""
    key ^= scramble(last + 1)
    for at in range(len(prefix)):
        word, bits = _place(known, key ^ scramble(prefix[at] + 1))
        if known[word] & bits != bits:
            return False
    return True


@kernel
def join_itemsets(
    itemsets: Ints, length: int, families: Longs, known: Longs, cursor: Longs, out: Ints
) -> int:
    """Write candidates in order, from the cursor on, until `out` is full. Return how many."""
    filled = 0
    for family in range(cursor[FAMILY], len(families) - 1):
        start = families[family]
        for first in range(max(start, cursor[FIRST]), families[family + 1]):
            items = itemsets[first * length : (first + 1) * length]
            key = itemset_key(items)
            for second in range(max(start, cursor[SECOND]), first):
                last = itemsets[(second + 1) * length - 1]
                if not has_frequent_subsets(known, items[: length - 1], key, last):
                    continue
                if filled + length >= len(out):
                    cursor[FAMILY], cursor[FIRST], cursor[SECOND] = family, first, second
                    return filled // (length + 1)
                for at in range(length):
                    out[filled + at] = items[at]
                out[filled + length] = last
                filled += length + 1
            cursor[SECOND] = 0
    cursor[FAMILY] = len(families) - 1
    return filled // (length + 1)
