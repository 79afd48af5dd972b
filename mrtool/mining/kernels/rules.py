"""Rule generation from frequent itemsets, with the counts of the sides in a `CountTable`.

A consequent is a mask of positions in its itemset, and the other items are the antecedent. In the
itemset (a b c), the mask 0b001 is the rule {b, c} => {a}, and 0b110 is {a} => {b, c}. An itemset's
rules come in the rising order of their masks.

Moving an item to the consequent never raises confidence, as in Agrawal and Srikant's ap-genrules.
So only items that are a confident consequent by themselves are tried, and a mask that fails is not
extended. The tests for generators and redundant rules are here too, as both compare confidences.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel, popcount
from mrtool.mining.kernels.count_table import (
    CountTable,
    itemset_key,
    look_up_count,
    prefetch_count,
    subset_key,
)
from mrtool.mining.kernels.state import Itemsets

# The fields of the cursor: the itemset, and the mask to resume from, or 0 to start at its first.
ITEMSET, CONSEQUENT, RULE_CURSOR_FIELDS = range(3)
COUNT_BITS = 32  # a holdout's count may be packed above these
_COUNT_MASK = (1 << COUNT_BITS) - 1


class RuleLimits(NamedTuple):
    """A rule is confident if count * denominator >= numerator * antecedent count + margin."""

    numerator: int
    denominator: int
    margin: int
    max_consequent: int


class RuleBuffers(NamedTuple):
    """The arrays that rules are written to. Each side has its own count beside its items."""

    antecedents: Itemsets
    consequents: Itemsets
    counts: Longs


@helper
def is_confident(limits: RuleLimits, count: int, antecedent_count: int) -> bool:
    """Return whether a rule meets the minimum confidence, whatever its counts in a holdout."""
    needed = limits.numerator * (antecedent_count & _COUNT_MASK) + limits.margin
    return (count & _COUNT_MASK) * limits.denominator >= needed


@helper
def next_submask(mask: int, allowed: int, may_extend: bool) -> int:
    """Return the next higher mask within `allowed`, or 0 after the last.

    Unless `may_extend`, the masks that only add lower bits to this one are skipped.
    """
    step = 1 if may_extend else mask & -mask
    # With the other bits set, the addition carries across them.
    return ((mask | ~allowed) + step) & allowed


@helper
def _items_of(itemsets: Itemsets, number: int) -> Ints:
    return itemsets.items[itemsets.offsets[number] : itemsets.offsets[number + 1]]


@helper
def _confident_items(
    table: CountTable, limits: RuleLimits, items: Ints, key: int, count: int
) -> int:
    """Return the mask of an itemset's items that make a confident consequent by themselves."""
    for at in range(len(items)):
        prefetch_count(table, key ^ table.item_keys[items[at]])
    mask = 0
    for at in range(len(items)):
        antecedent_count = look_up_count(table, key ^ table.item_keys[items[at]])
        mask |= int(is_confident(limits, count, antecedent_count)) << at
    return mask


@helper
def _flagged_items(flags: Bytes, items: Ints) -> int:
    """Return the mask of the items whose flag, which is 0 or 1, is set."""
    mask = 0
    for at in range(len(items)):
        mask |= flags[items[at]] << at
    return mask


@helper
def write_sides(out: RuleBuffers, rule: int, items: Ints, consequent: int) -> None:
    """Write the items of rule number `rule`. Each side must have capacity for all the items."""
    antecedent_end = out.antecedents.offsets[rule]
    consequent_end = out.consequents.offsets[rule]
    for at in range(len(items)):
        # The item is written to both sides and only one side advances, which avoids a branch.
        item = items[at]
        out.antecedents.items[antecedent_end] = item
        out.consequents.items[consequent_end] = item
        bit = (consequent >> at) & 1
        antecedent_end += 1 - bit
        consequent_end += bit
    out.antecedents.offsets[rule + 1] = antecedent_end
    out.consequents.offsets[rule + 1] = consequent_end


@helper
def _is_full(out: RuleBuffers, rules: int, length: int) -> bool:
    """Return whether `out`, which holds some `rules`, cannot take another of `length` items."""
    filled = max(out.antecedents.offsets[rules], out.consequents.offsets[rules])
    return rules == len(out.counts) or filled + length > len(out.antecedents.items)


@kernel
def generate_rules(
    table: CountTable,
    limits: RuleLimits,
    may_be_consequent: Bytes,
    itemsets: Itemsets,
    cursor: Longs,
    out: RuleBuffers,
) -> int:
    """Write the itemsets' confident rules until `out` is full, and return how many.

    The cursor starts as zeros, and the next call resumes from it. All rules have been written when
    `cursor[ITEMSET]` is the number of itemsets.
    """
    found = 0
    out.antecedents.offsets[0] = 0
    out.consequents.offsets[0] = 0
    for itemset in range(cursor[ITEMSET], len(itemsets.counts)):
        items = _items_of(itemsets, itemset)
        if len(items) < 2:
            continue
        key = itemset_key(table, items)
        count = itemsets.counts[itemset]
        allowed = _confident_items(table, limits, items, key, count)
        allowed &= _flagged_items(may_be_consequent, items)
        consequent = cursor[CONSEQUENT]
        if consequent == 0:
            consequent = allowed & -allowed
        cursor[CONSEQUENT] = 0
        while consequent != 0 and popcount(consequent) < len(items):
            consequent_key = subset_key(table, items, consequent)
            antecedent_count = look_up_count(table, key ^ consequent_key)
            may_extend = False
            if is_confident(limits, count, antecedent_count):
                if _is_full(out, found, len(items)):
                    cursor[ITEMSET] = itemset
                    cursor[CONSEQUENT] = consequent
                    return found
                write_sides(out, found, items, consequent)
                out.counts[found] = count
                out.antecedents.counts[found] = antecedent_count
                out.consequents.counts[found] = look_up_count(table, consequent_key)
                found += 1
                may_extend = popcount(consequent) < limits.max_consequent
            consequent = next_submask(consequent, allowed, may_extend)
    cursor[ITEMSET] = len(itemsets.counts)
    return found


@kernel
def mark_generators(table: CountTable, baskets: int, itemsets: Itemsets, marks: Bytes) -> int:
    """Flag the generators: the itemsets with no proper subset of equal support.

    Such a subset exists just if the rest of the itemset implies one of its items with certainty.
    """
    certain = RuleLimits(numerator=1, denominator=1, margin=0, max_consequent=1)
    for itemset in range(len(marks)):
        items = _items_of(itemsets, itemset)
        count = itemsets.counts[itemset]
        if len(items) > 1:
            key = itemset_key(table, items)
            marks[itemset] = _confident_items(table, certain, items, key, count) == 0
        else:
            marks[itemset] = count < baskets  # the empty set is in every basket
    return 0


@helper
def _reaches(
    table: CountTable, limits: RuleLimits, antecedent_key: int, consequent_key: int
) -> bool:
    """Return whether the rule whose sides have these keys is confident."""
    count = look_up_count(table, antecedent_key ^ consequent_key)
    return is_confident(limits, count, look_up_count(table, antecedent_key))


@helper
def _is_redundant(
    table: CountTable, own_confidence: RuleLimits, antecedent: Ints, consequent_key: int
) -> bool:
    if len(antecedent) == 1:
        return False
    # Most redundant rules show it with one item less, so those subsets are tried first.
    key = itemset_key(table, antecedent)
    for at in range(len(antecedent)):
        if _reaches(table, own_confidence, key ^ table.item_keys[antecedent[at]], consequent_key):
            return True
    for mask in range(1, (1 << len(antecedent)) - 1):
        if _reaches(table, own_confidence, subset_key(table, antecedent, mask), consequent_key):
            return True
    return False


@kernel
def mark_non_redundant(
    table: CountTable, antecedents: Itemsets, consequents: Itemsets, counts: Longs, marks: Bytes
) -> int:
    """Flag the rules that are more confident than every more general rule.

    A more general rule has the same consequent, and a non-empty proper subset of the antecedent.
    """
    for rule in range(len(marks)):
        own_confidence = RuleLimits(
            numerator=counts[rule], denominator=antecedents.counts[rule], margin=0, max_consequent=0
        )
        antecedent = _items_of(antecedents, rule)
        consequent_key = itemset_key(table, _items_of(consequents, rule))
        marks[rule] = not _is_redundant(table, own_confidence, antecedent, consequent_key)
    return 0
