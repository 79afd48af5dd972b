"""Rules from itemsets, with the counts of their sides looked up in a hash table.

An itemset's key is the XOR of its items' random keys, so a subset's key takes no hashing. Every
subset of a frequent itemset is in the table, and filling it checks that no two keys are equal.
A lookup is therefore exact, although the table holds no items.
"""

from typing import NamedTuple

from mrtool.jit import (
    Bytes,
    Ints,
    Longs,
    helper,
    kernel,
    popcount,
    prefetch,
    scramble,
    trailing_zeros,
)
from mrtool.mining.kernels.state import Itemsets

# The fields of the cursor.
ITEMSET, CONSEQUENT = range(2)
COUNT_BITS = 32  # a holdout's count may ride above them
_COUNT = (1 << COUNT_BITS) - 1
_KEYS_AT_ONCE = 64


class CountTable(NamedTuple):
    item_keys: Longs
    slots: Longs  # pairs of key and count; count 0 is empty


class RuleLimits(NamedTuple):
    """A rule is confident if count * denominator >= numerator * antecedent count + margin."""

    numerator: int
    denominator: int
    margin: int
    max_consequent: int


class Rules(NamedTuple):
    antecedents: Itemsets
    consequents: Itemsets
    counts: Longs


@kernel
def draw_keys(seed: int, item_keys: Longs) -> int:
    for item in range(len(item_keys)):
        item_keys[item] = scramble(scramble(seed << 32 | item + 1))
    return 0


@helper
def _key_of(table: CountTable, items: Ints) -> int:
    key = 0
    for at in range(len(items)):
        key ^= table.item_keys[items[at]]
    return key


@helper
def _key_of_some(table: CountTable, items: Ints, positions: int) -> int:
    key = 0
    while positions:
        key ^= table.item_keys[items[trailing_zeros(positions)]]
        positions &= positions - 1
    return key


@helper
def _first_slot(table: CountTable, key: int) -> int:
    return 2 * ((key & 0xFFFFFFFF) * (len(table.slots) >> 1) >> 32)


@helper
def _find_slot(table: CountTable, key: int) -> int:
    """The slot that holds a key, or the empty one in which it belongs."""
    slot = _first_slot(table, key)
    while table.slots[slot] != key and table.slots[slot + 1] != 0:
        slot = slot + 2 if slot + 2 < len(table.slots) else 0
    return slot


@helper
def _count_of(table: CountTable, key: int) -> int:
    count: int = table.slots[_find_slot(table, key) + 1]
    return count


@kernel
def fill_table(table: CountTable, itemsets: Itemsets, keys: Longs) -> int:
    """Add itemsets, using `keys` as room to work. Return 1 if two keys were equal."""
    offsets = itemsets.offsets
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        stop = min(start + _KEYS_AT_ONCE, len(keys))
        for itemset in range(start, stop):
            keys[itemset] = _key_of(table, itemsets.items[offsets[itemset] : offsets[itemset + 1]])
            prefetch(table.slots, _first_slot(table, keys[itemset]))
        for itemset in range(start, stop):
            slot = _find_slot(table, keys[itemset])
            if table.slots[slot + 1] != 0:
                return 1
            table.slots[slot], table.slots[slot + 1] = keys[itemset], itemsets.counts[itemset]
    return 0


@helper
def is_confident(limits: RuleLimits, count: int, antecedent_count: int) -> bool:
    needed = limits.numerator * (antecedent_count & _COUNT) + limits.margin
    return (count & _COUNT) * limits.denominator >= needed


@helper
def _lone_consequents(
    table: CountTable, limits: RuleLimits, items: Ints, key: int, count: int
) -> int:
    """The positions of the items that make a confident consequent by themselves, as bits."""
    for at in range(len(items)):
        prefetch(table.slots, _first_slot(table, key ^ table.item_keys[items[at]]))
    positions = 0
    for at in range(len(items)):
        antecedent_count = _count_of(table, key ^ table.item_keys[items[at]])
        positions |= int(is_confident(limits, count, antecedent_count)) << at
    return positions


@helper
def write_sides(out: Rules, rule: int, items: Ints, consequent: int) -> None:
    left, right = out.antecedents.offsets[rule], out.consequents.offsets[rule]
    for at in range(len(items)):
        out.antecedents.items[left] = out.consequents.items[right] = items[at]
        is_right = consequent >> at & 1
        left += 1 - is_right
        right += is_right
    out.antecedents.offsets[rule + 1], out.consequents.offsets[rule + 1] = left, right


@kernel
def extract_rules(
    table: CountTable,
    limits: RuleLimits,
    may_follow: Bytes,
    itemsets: Itemsets,
    cursor: Longs,
    out: Rules,
) -> int:
    """Write rules from the cursor on, until `out` is full. Return how many.

    A consequent is a mask of positions, and masks are tried in rising order. Moving an item to
    the right never raises confidence, so after a failure it skips those that only add lower bits.
    """
    found = out.antecedents.offsets[0] = out.consequents.offsets[0] = 0
    room = len(out.antecedents.items)
    for itemset in range(cursor[ITEMSET], len(itemsets.counts)):
        items = itemsets.items[itemsets.offsets[itemset] : itemsets.offsets[itemset + 1]]
        if len(items) < 2:
            continue
        key, count = _key_of(table, items), itemsets.counts[itemset]
        allowed = _lone_consequents(table, limits, items, key, count)
        for at in range(len(items)):
            allowed &= ~(1 - may_follow[items[at]] << at)
        consequent = cursor[CONSEQUENT] or allowed & -allowed
        cursor[CONSEQUENT] = 0
        while consequent and popcount(consequent) < len(items):
            right_key = _key_of_some(table, items, consequent)
            antecedent_count = _count_of(table, key ^ right_key)
            step = consequent & -consequent
            if is_confident(limits, count, antecedent_count):
                filled = max(out.antecedents.offsets[found], out.consequents.offsets[found])
                if found == len(out.counts) or filled + len(items) > room:
                    cursor[ITEMSET], cursor[CONSEQUENT] = itemset, consequent
                    return found
                write_sides(out, found, items, consequent)
                out.counts[found], out.antecedents.counts[found] = count, antecedent_count
                out.consequents.counts[found] = _count_of(table, right_key)
                found += 1
                step = 1 if popcount(consequent) < limits.max_consequent else step
            consequent = ((consequent | ~allowed) + step) & allowed
    cursor[ITEMSET] = len(itemsets.counts)
    return found


@kernel
def mark_generators(table: CountTable, baskets: int, itemsets: Itemsets, marks: Bytes) -> int:
    """An itemset is a generator unless the rest of it makes one of its items certain."""
    certain = RuleLimits(1, 1, 0, 1)
    for itemset in range(len(marks)):
        items = itemsets.items[itemsets.offsets[itemset] : itemsets.offsets[itemset + 1]]
        count = itemsets.counts[itemset]
        marks[itemset] = count < baskets
        if len(items) > 1:
            marks[itemset] = not _lone_consequents(
                table, certain, items, _key_of(table, items), count
            )
    return 0


@helper
def _does_as_well(table: CountTable, rule: RuleLimits, left_key: int, right_key: int) -> bool:
    return is_confident(rule, _count_of(table, left_key ^ right_key), _count_of(table, left_key))


@kernel
def mark_improving(
    table: CountTable, lefts: Itemsets, rights: Itemsets, counts: Longs, marks: Bytes
) -> int:
    """Flag the rules that are more confident than each with only a part of their left side."""
    for rule in range(len(marks)):
        left = lefts.items[lefts.offsets[rule] : lefts.offsets[rule + 1]]
        right_key = _key_of(table, rights.items[rights.offsets[rule] : rights.offsets[rule + 1]])
        own, left_key = RuleLimits(counts[rule], lefts.counts[rule], 0, 0), _key_of(table, left)
        # Most redundant rules show it with one item less, so those parts are tried first.
        is_redundant, at, part = False, int(len(left) == 1), 1
        while at < len(left) and not is_redundant:
            is_redundant = _does_as_well(
                table, own, left_key ^ table.item_keys[left[at]], right_key
            )
            at += 1
        while part < (1 << len(left)) - 1 and not is_redundant:
            is_redundant = _does_as_well(table, own, _key_of_some(table, left, part), right_key)
            part += 1
        marks[rule] = not is_redundant
    return 0
