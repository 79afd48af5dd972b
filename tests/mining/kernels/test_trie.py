"""Support counting against testing each row for each itemset."""

import random

import numpy as np
import pytest

from mrtool.mining.apriori.trie import build_trie
from mrtool.mining.kernels.rows import IndexedRows
from mrtool.mining.kernels.trie import (
    MAX_BITSET_WORDS,
    MAX_WEIGHT_PLANES,
    TRIE_CURSOR_FIELDS,
    CountingBuffers,
    count_candidates,
    count_pairs,
    sort_lists,
)
from tests.support.rules import count_subsets, flatten, random_itemsets, unflatten

pytestmark = pytest.mark.oracle
ITEMS = 9
MAX_LENGTH = 5


def random_chunk(seed, row_count, max_weight):
    """Return a chunk of weighted rows, and the count of each itemset of falling ranks in it."""
    generator = random.Random(seed)
    rows = []
    occurrences = [[] for _ in range(ITEMS)]
    counts = {}
    for basket in random_itemsets(seed, row_count, ITEMS, MAX_LENGTH):
        weight = generator.randint(1, max_weight)
        for item in basket[1:]:
            occurrences[item].append(len(rows))
        rows += [-weight, *basket]
        for subset in count_subsets([basket]):
            counts[subset[::-1]] = counts.get(subset[::-1], 0) + weight
    return IndexedRows(np.array(rows, np.int32), *flatten(occurrences)), counts


def random_candidates(seed):
    return sorted({itemset[::-1] for itemset in random_itemsets(seed, 80, ITEMS, MAX_LENGTH)})


def test_lists_are_sorted_in_place():
    generator = random.Random(0)
    lists = [generator.choices(range(-50, 50), k=length) for length in (0, 1, 5, 0, 200, 2)]
    offsets, values = flatten(lists)
    sort_lists(offsets, values)
    assert unflatten(offsets, values) == [tuple(sorted(values)) for values in lists]


@pytest.mark.parametrize("seed", range(4))
def test_a_trie_has_a_node_for_each_distinct_prefix(seed):
    itemsets = random_candidates(seed)
    prefixes = sorted({items[:stop] for items in itemsets for stop in range(1, len(items) + 1)})
    numbers = {items: number for number, items in enumerate(itemsets)}
    trie = build_trie(*flatten(itemsets))
    assert trie.items.tolist() == [prefix[-1] for prefix in prefixes]
    assert trie.depths.tolist() == [len(prefix) - 1 for prefix in prefixes]
    assert trie.itemsets.tolist() == [numbers.get(prefix, -1) for prefix in prefixes]


@pytest.mark.parametrize(("first", "stop"), [(1, ITEMS), (4, 7), (8, 9)])
def test_pair_counts_match_the_plain_version(first, stop):
    chunk, expected = random_chunk(first, 200, max_weight=9)
    pairs = [(rarer, other) for rarer in range(first, stop) for other in range(rarer)]
    counts = np.zeros(len(pairs), np.int32)
    count_pairs(chunk, first, stop, counts)
    assert counts.tolist() == [expected.get(pair, 0) for pair in pairs]


@pytest.mark.parametrize("bitset_words", [ITEMS + 1, 1000], ids=["many passes", "one pass"])
@pytest.mark.parametrize("max_weight", [1, 2, 70_000])
@pytest.mark.parametrize("row_count", [3, 600])
def test_candidate_counts_match_the_plain_version(row_count, max_weight, bitset_words):
    chunk, expected = random_chunk(max_weight, row_count, max_weight)
    itemsets = random_candidates(max_weight + 1)
    buffers = CountingBuffers(
        slots=np.zeros(ITEMS + 1, np.int32),
        bitsets=np.full(bitset_words, -1),
        path=np.full(MAX_LENGTH * MAX_BITSET_WORDS, -1),
        weight_planes=np.full(MAX_WEIGHT_PLANES * MAX_BITSET_WORDS, -1),
    )
    trie = build_trie(*flatten(itemsets))
    cursor = np.zeros(TRIE_CURSOR_FIELDS, np.int64)
    counts = np.zeros(len(itemsets), np.int32)
    assert count_candidates(chunk, trie, buffers, cursor, counts) == 0
    assert counts.tolist() == [expected.get(x, 0) if len(x) > 1 else 0 for x in itemsets]
    assert not buffers.slots.any()
