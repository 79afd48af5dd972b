"""Inputs and plain versions for the tests of the level-wise miners, rules and their kernels."""

import random
from collections import Counter
from itertools import combinations, groupby, pairwise

import numpy as np

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.mining.kernels.candidates import add_to_bloom_filter
from mrtool.mining.kernels.count_table import CountTable, draw_item_keys, fill_table
from mrtool.mining.kernels.rules import RuleBuffers
from mrtool.mining.kernels.state import Itemsets

TINY_BUDGET = {"memory": "1M", "sort_factor": 2}
ODD_NAMES = [
    "salt, coarse", '12" pan', "[x]", "(y)", "=1+1", "@SUM(A1)", "\x1b[31mred", "==>", "茶\\",
]  # fmt: skip


def mine_with_counters(data, **options):
    """Return the results, and the counters of each job name, added up."""
    events = []
    rows = list(mrtool.mine(data, listeners=[events.append], **options))
    counters = {}
    for event in events:
        if isinstance(event, JobFinished):
            counters.setdefault(event.name, Counter()).update(event.counters)
    return rows, counters


def flatten(lists):
    """Return lists of ints as the offsets and values that kernels take."""
    offsets = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    return offsets, np.array([value for values in lists for value in values], np.int32)


def unflatten(offsets, values):
    """Return offsets and values as a list of tuples."""
    return [tuple(values[start:stop].tolist()) for start, stop in pairwise(offsets)]


def random_itemsets(seed, count, item_count, max_length):
    """Return tuples of 1 to `max_length` rising items. The same tuple may come more than once."""
    generator = random.Random(seed)
    return [
        tuple(sorted(generator.sample(range(item_count), generator.randint(1, max_length))))
        for _ in range(count)
    ]


def count_subsets(baskets):
    """Return the count of every non-empty subset of some tuples of rising items."""
    return Counter(
        subset
        for basket in baskets
        for length in range(1, len(basket) + 1)
        for subset in combinations(basket, length)
    )


def random_level(seed, item_count, length):
    """Return about two thirds of all itemsets of a length, as sorted tuples of falling ranks."""
    generator = random.Random(seed)
    itemsets = combinations(reversed(range(item_count)), length)
    return sorted(itemset for itemset in itemsets if generator.random() < 0.7)


def family_starts(level):
    """Return where each family of a level starts, and then its size."""
    sizes = [len(list(family)) for _, family in groupby(level, key=lambda itemset: itemset[:-1])]
    return np.cumsum([0, *sizes])


def bloom_filter_of(level, words=1 << 14):
    """Return a level's filter, which by default is large enough to make no mistake."""
    bloom_filter = np.zeros(words, np.int64)
    add_to_bloom_filter(flatten(level)[1], len(level[0]), bloom_filter)
    return bloom_filter


def plain_apriori_gen(level):
    """Return each candidate, after the positions of the later and the earlier of its parents."""
    frequent = set(level)
    candidates = []
    for later, itemset in enumerate(level):
        for earlier, other in enumerate(level[:later]):
            candidate = (*itemset, other[-1])
            is_joined = other[:-1] == itemset[:-1]
            if is_joined and frequent.issuperset(combinations(candidate, len(itemset))):
                candidates.append((later, earlier, candidate))
    return candidates


def to_itemsets(lists, counts):
    """Return some tuples as `Itemsets`, with their values in the dict `counts`."""
    return Itemsets(*flatten(lists), np.array([counts[items] for items in lists], np.int64))


def count_table_of(counts, item_count, slots):
    """Return the table of a dict from tuples to counts."""
    table = CountTable(np.empty(item_count, np.int64), np.zeros(2 * slots, np.int64))
    draw_item_keys(0, table.item_keys)
    assert fill_table(table, to_itemsets(counts, counts), np.empty(len(counts), np.int64)) == 0
    return table


def allocate_rules(max_rules, max_items):
    """Return buffers for some rules, with capacity for `max_items` on each side."""

    def allocate_side():
        offsets = np.empty(max_rules + 1, np.int32)
        return Itemsets(offsets, np.empty(max_items, np.int32), np.empty(max_rules, np.int64))

    return RuleBuffers(allocate_side(), allocate_side(), np.empty(max_rules, np.int64))


def select(items, mask):
    """Return the items whose positions are set in a mask."""
    return tuple(item for position, item in enumerate(items) if mask >> position & 1)
