"""A hash table from itemsets to their counts, with open addressing and linear probing.

An itemset's key is the XOR of its items' random keys (Zobrist hashing), so a subset's key takes no
hashing: the key of {a, b} is that of {a, b, c} XOR that of c.

Only subsets of frequent itemsets are looked up, and all of those are in the table. Filling it
checks that no two keys are equal. A lookup is therefore exact, although the table holds no items.
"""

from typing import NamedTuple

from mrtool.jit import Ints, Longs, helper, kernel, prefetch, scramble, trailing_zeros
from mrtool.mining.kernels.state import Itemsets

_KEYS_AT_ONCE = 64  # whose slots are prefetched before any of them is written


class CountTable(NamedTuple):
    """The counts of itemsets, by their keys. At least one slot must stay empty."""

    item_keys: Longs  # by name index
    slots: Longs  # pairs of key and count; a count of 0 marks an empty slot


@kernel
def draw_item_keys(seed: int, item_keys: Longs) -> int:
    """Give each item a pseudo-random key, which depends only on the seed and the item."""
    for item in range(len(item_keys)):
        item_keys[item] = scramble(scramble((seed << 32) | (item + 1)))
    return 0


@helper
def itemset_key(table: CountTable, items: Ints) -> int:
    """Return the key of all the items."""
    key = 0
    for at in range(len(items)):
        key ^= table.item_keys[items[at]]
    return key


@helper
def subset_key(table: CountTable, items: Ints, mask: int) -> int:
    """Return the key of the items whose positions are set in `mask`."""
    key = 0
    while mask:
        key ^= table.item_keys[items[trailing_zeros(mask)]]
        mask &= mask - 1
    return key


@helper
def _home_slot(table: CountTable, key: int) -> int:
    """Return where probing starts: the key's low half, scaled to the number of slots."""
    slot_count = len(table.slots) >> 1
    return 2 * (((key & 0xFFFFFFFF) * slot_count) >> 32)


@helper
def _find_slot(table: CountTable, key: int) -> int:
    """Return the slot that holds a key, or the empty one in which it belongs."""
    slot = _home_slot(table, key)
    while table.slots[slot] != key and table.slots[slot + 1] != 0:
        slot = slot + 2 if slot + 2 < len(table.slots) else 0
    return slot


@helper
def prefetch_count(table: CountTable, key: int) -> None:
    """Start to load a key's slot into the cache."""
    prefetch(table.slots, _home_slot(table, key))


@helper
def look_up_count(table: CountTable, key: int) -> int:
    """Return the count of the itemset that has a key, or 0 if there is none."""
    count: int = table.slots[_find_slot(table, key) + 1]
    return count


@kernel
def fill_table(table: CountTable, itemsets: Itemsets, keys: Longs) -> int:
    """Add itemsets to the table. Return 1 as soon as two keys are equal, and otherwise 0.

    `keys` is working memory, with an element for each itemset.
    """
    offsets = itemsets.offsets
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        stop = min(start + _KEYS_AT_ONCE, len(keys))
        for itemset in range(start, stop):
            items = itemsets.items[offsets[itemset] : offsets[itemset + 1]]
            keys[itemset] = itemset_key(table, items)
            prefetch_count(table, keys[itemset])
        for itemset in range(start, stop):
            slot = _find_slot(table, keys[itemset])
            if table.slots[slot + 1] != 0:
                return 1
            table.slots[slot] = keys[itemset]
            table.slots[slot + 1] = itemsets.counts[itemset]
    return 0
