"""Rules as records for the shuffle: an itemset, and a mask of the positions that are its right."""

from mrtool.jit import Bytes, Ints, Longs, kernel, popcount
from mrtool.mining.kernels.rules import (
    CONSEQUENT,
    ITEMSET,
    RuleLimits,
    Rules,
    is_confident,
    write_sides,
)


@kernel
def grow_consequents(
    offsets: Ints, masks: Longs, most: int, cursor: Longs, parents: Longs, grown: Longs
) -> int:
    """Add up to `most` later positions to each mask, in every way that leaves a left side.

    Go on from the cursor until `grown` is full, and return how many there are.
    """
    found = 0
    for parent in range(cursor[ITEMSET], len(masks)):
        whole = (1 << offsets[parent + 1] - offsets[parent]) - 1
        free = whole
        while free & masks[parent]:
            free &= free - 1
        added = cursor[CONSEQUENT] or free & -free
        cursor[CONSEQUENT] = 0
        while added and added | masks[parent] != whole:
            if found == len(grown):
                cursor[ITEMSET], cursor[CONSEQUENT] = parent, added
                return found
            parents[found], grown[found] = parent, added | masks[parent]
            found += 1
            step = 1 if popcount(added) < most else added & -added
            added = ((added | ~free) + step) & free
    cursor[ITEMSET] = len(masks)
    return found


@kernel
def key_sides(offsets: Ints, items: Ints, masks: Longs, item_keys: Longs, keys: Longs) -> int:
    """The key of the items that each mask chooses."""
    for record in range(len(keys)):
        key, start = 0, offsets[record]
        for at in range(offsets[record + 1] - start):
            key ^= item_keys[items[start + at]] & -(masks[record] >> at & 1)
        keys[record] = key
    return 0


@kernel
def mark_confident(
    limits: RuleLimits, counts: Longs, antecedent_counts: Longs, marks: Bytes
) -> int:
    for rule in range(len(marks)):
        marks[rule] = is_confident(limits, counts[rule], antecedent_counts[rule])
    return 0


@kernel
def split_sides(offsets: Ints, items: Ints, masks: Longs, out: Rules) -> int:
    out.antecedents.offsets[0] = out.consequents.offsets[0] = 0
    for rule in range(len(masks)):
        write_sides(out, rule, items[offsets[rule] : offsets[rule + 1]], masks[rule])
    return 0
