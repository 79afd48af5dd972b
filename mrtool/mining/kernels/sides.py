"""The steps of rule generation through the shuffle, where no task has a table of counts.

A rule travels as its itemset and a mask of the positions that are its consequent, as in
`kernels.rules`. A consequent grows only by positions above its highest, so each is reached in one
way. In an itemset of three items, 0b001 grows to 0b011 and 0b101, and 0b010 only to 0b110.
"""

from mrtool.jit import Bytes, Ints, Longs, helper, kernel, popcount
from mrtool.mining.kernels.rules import (
    CONSEQUENT,
    ITEMSET,
    RuleBuffers,
    RuleLimits,
    is_confident,
    next_submask,
    write_sides,
)


@helper
def _positions_above(mask: int, all_positions: int) -> int:
    above = all_positions
    while above & mask:
        above &= above - 1
    return above


@kernel
def grow_consequents(
    offsets: Ints, masks: Longs, max_added: int, cursor: Longs, parents: Longs, grown_masks: Longs
) -> int:
    """Add 1 to `max_added` higher positions to each mask, in every way that leaves an antecedent.

    Write each new mask and the number of the rule that it grew from, until `grown_masks` is full,
    and return how many. The cursor works as that of `generate_rules`.
    """
    found = 0
    for parent in range(cursor[ITEMSET], len(masks)):
        mask = masks[parent]
        all_positions = (1 << (offsets[parent + 1] - offsets[parent])) - 1
        allowed = _positions_above(mask, all_positions)
        added = cursor[CONSEQUENT]
        if added == 0:
            added = allowed & -allowed
        cursor[CONSEQUENT] = 0
        while added != 0 and (mask | added) != all_positions:
            if found == len(grown_masks):
                cursor[ITEMSET] = parent
                cursor[CONSEQUENT] = added
                return found
            parents[found] = parent
            grown_masks[found] = mask | added
            found += 1
            added = next_submask(added, allowed, popcount(added) < max_added)
    cursor[ITEMSET] = len(masks)
    return found


@kernel
def compute_side_keys(
    offsets: Ints, items: Ints, masks: Longs, item_keys: Longs, keys: Longs
) -> int:
    """Write for each itemset the XOR of the keys of the items that its mask selects."""
    for record in range(len(keys)):
        start = offsets[record]
        key = 0
        for at in range(offsets[record + 1] - start):
            # A conditional here compiles to a branch, which the masks make unpredictable.
            all_ones_if_selected = -((masks[record] >> at) & 1)
            key ^= item_keys[items[start + at]] & all_ones_if_selected
        keys[record] = key
    return 0


@kernel
def mark_confident(
    limits: RuleLimits, counts: Longs, antecedent_counts: Longs, marks: Bytes
) -> int:
    """Flag the rules that meet the minimum confidence."""
    for rule in range(len(marks)):
        marks[rule] = is_confident(limits, counts[rule], antecedent_counts[rule])
    return 0


@kernel
def split_sides(offsets: Ints, items: Ints, masks: Longs, out: RuleBuffers) -> int:
    """Write each rule's antecedent and consequent as lists of items. No count is written."""
    out.antecedents.offsets[0] = 0
    out.consequents.offsets[0] = 0
    for rule in range(len(masks)):
        write_sides(out, rule, items[offsets[rule] : offsets[rule + 1]], masks[rule])
    return 0
