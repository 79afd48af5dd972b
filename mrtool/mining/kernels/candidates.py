"""Candidate generation: the join and prune steps of Agrawal and Srikant's apriori-gen.

An itemset is a row of falling ranks, and a level is a sorted matrix of such rows, laid out flat.
A *family* is a run of itemsets that differ only in their last item.

The join step extends each itemset by the last item of every earlier one in its family, so the
candidates come out sorted too. The prune step drops a candidate that has an infrequent subset.
If the frequent pairs are

    (1 0)    (2 1)    (3 0) (3 1) (3 2)

then the join gives (3 1 0), (3 2 0) and (3 2 1), and (3 2 0) is pruned because (2 0) is missing.

The prune step looks subsets up in a Bloom filter of the level, which fits any budget. It never
prunes wrongly. Rarely it keeps a candidate in vain, which is counted and dropped like any other.
"""

from mrtool.jit import Ints, Longs, helper, kernel, scramble

# The fields of the cursor: the family, and the two of its itemsets that are to be joined next.
FAMILY, LATER, EARLIER, JOIN_CURSOR_FIELDS = range(4)
_BITS_PER_ITEMSET = 5


@helper
def _item_hash(item: int) -> int:
    return scramble(item + 1)


@helper
def itemset_hash(items: Ints) -> int:
    """Return the XOR of the items' hashes, so that one more XOR adds or removes an item."""
    hashed = 0
    for at in range(len(items)):
        hashed ^= _item_hash(items[at])
    return hashed


@helper
def _word_and_bits(bloom_filter: Longs, hashed: int) -> tuple[int, int]:
    """Return the word that a hash's high half picks, and the bits that its low half sets there."""
    bits = 0
    for bit in range(_BITS_PER_ITEMSET):
        bits |= 1 << ((hashed >> (6 * bit)) & 63)
    high_half = (hashed >> 32) & 0xFFFFFFFF
    return (high_half * len(bloom_filter)) >> 32, bits


@kernel
def add_to_bloom_filter(itemsets: Ints, length: int, bloom_filter: Longs) -> int:
    """Add itemsets of `length` items each to a filter, which starts as zeros."""
    for at in range(0, len(itemsets), length):
        word, bits = _word_and_bits(bloom_filter, itemset_hash(itemsets[at : at + length]))
        bloom_filter[word] |= bits
    return 0


@helper
def has_frequent_subsets(bloom_filter: Longs, prefix: Ints, parent_hash: int, last: int) -> bool:
    """Return whether a candidate survives the prune step.

    The candidate is the itemset of `parent_hash` with `last` added. The two itemsets that were
    joined are frequent, so only the subsets that lack an item of their `prefix` are looked up.
    """
    candidate_hash = parent_hash ^ _item_hash(last)
    for at in range(len(prefix)):
        word, bits = _word_and_bits(bloom_filter, candidate_hash ^ _item_hash(prefix[at]))
        if (bloom_filter[word] & bits) != bits:
            return False
    return True


@kernel
def apriori_gen(
    itemsets: Ints, length: int, family_starts: Longs, bloom_filter: Longs, cursor: Longs, out: Ints
) -> int:
    """Write candidates of `length` + 1 items in order until `out` is full, and return how many.

    The cursor starts as zeros, and the next call resumes from it. All candidates have been written
    when `cursor[FAMILY]` is the number of families.
    """
    filled = 0
    for family in range(cursor[FAMILY], len(family_starts) - 1):
        start = family_starts[family]
        for later in range(max(start, cursor[LATER]), family_starts[family + 1]):
            parent = itemsets[later * length : (later + 1) * length]
            parent_hash = itemset_hash(parent)
            for earlier in range(max(start, cursor[EARLIER]), later):
                last = itemsets[(earlier + 1) * length - 1]
                if not has_frequent_subsets(bloom_filter, parent[: length - 1], parent_hash, last):
                    continue
                if filled + length >= len(out):
                    cursor[FAMILY] = family
                    cursor[LATER] = later
                    cursor[EARLIER] = earlier
                    return filled // (length + 1)
                for at in range(length):
                    out[filled + at] = parent[at]
                out[filled + length] = last
                filled += length + 1
            cursor[EARLIER] = 0
    cursor[FAMILY] = len(family_starts) - 1
    return filled // (length + 1)
