"""The trie of rules against trying every rule on every basket."""

import random

import numpy as np
import pytest

from mrtool.mining.kernels.recommend import (
    RuleTrie,
    RuleWeights,
    SuggestionBuffers,
    SuggestionLists,
    find_subtree_ends,
    suggest,
)
from tests.support.rules import flatten, random_itemsets, unflatten

pytestmark = pytest.mark.oracle
ITEMS = 14


def prefixes_of(itemsets):
    """Return the nodes of a trie in depth-first order, each as the items that lead to it."""
    return sorted({items[:stop] for items in itemsets for stop in range(1, len(items) + 1)})


def plain_subtree_ends(nodes):
    return [
        position + sum(other[: len(node)] == node for other in nodes)
        for position, node in enumerate(nodes)
    ]


def plain_trie(antecedents, consequents):
    nodes = prefixes_of(antecedents)
    branches = [nodes.index((item,)) if (item,) in nodes else -1 for item in range(ITEMS)]
    rule_starts, rules = flatten(
        [[rule for rule, items in enumerate(antecedents) if items == node] for node in nodes]
    )
    consequent_offsets, consequent_items = flatten(consequents)
    return RuleTrie(
        branches=np.array(branches, np.int32),
        items=np.array([node[-1] for node in nodes], np.int32),
        subtree_ends=np.array(plain_subtree_ends(nodes), np.int32),
        rule_starts=rule_starts,
        rules=rules,
        consequent_offsets=consequent_offsets,
        consequent_items=consequent_items,
    )


def plain_picks(antecedents, consequents, basket, top):
    best_rules = {}
    for rule, (antecedent, consequent) in enumerate(zip(antecedents, consequents, strict=True)):
        if set(antecedent) <= set(basket):
            for item in set(consequent) - set(basket):
                best_rules.setdefault(item, rule)
    return tuple(sorted(rule << 32 | item for item, rule in best_rules.items())[:top])


@pytest.mark.parametrize("seed", range(3))
def test_subtree_ends_match_the_plain_version(seed):
    nodes = prefixes_of(random_itemsets(seed, 40, 8, 5))
    subtree_ends = np.empty(len(nodes), np.int32)
    find_subtree_ends(np.array([len(node) - 1 for node in nodes], np.int32), subtree_ends)
    assert subtree_ends.tolist() == plain_subtree_ends(nodes)


@pytest.mark.parametrize("top", [1, 3, ITEMS])
@pytest.mark.parametrize("rule_count", [4, 120])
def test_suggestions_match_the_plain_version(rule_count, top):
    generator = random.Random(top)
    antecedents = random_itemsets(top, rule_count, ITEMS, 3)
    consequents = random_itemsets(top + 100, rule_count, ITEMS, 3)
    baskets = [generator.sample(range(ITEMS), generator.randint(0, 9)) for _ in range(60)]
    buffers = SuggestionBuffers(
        best_rules=np.full(ITEMS + 1, rule_count, np.int32),
        offered_items=np.empty(ITEMS + 1, np.int32),
        sums=np.zeros(ITEMS + 1),
    )
    room = top * len(baskets)
    out = SuggestionLists(
        np.empty(len(baskets) + 1, np.int32), *np.empty((2, room), np.int32), np.empty(room)
    )
    no_weights = RuleWeights(np.empty(0), *np.empty((2, 0), np.int32), np.empty(0), False)
    trie = plain_trie(antecedents, consequents)
    found = suggest(trie, no_weights, *flatten(baskets), top, buffers, out)
    expected = [plain_picks(antecedents, consequents, basket, top) for basket in baskets]
    assert unflatten(out.offsets, out.rules.astype(np.int64) << 32 | out.items) == expected
    assert found == sum(map(len, expected)) > 0
    assert (buffers.best_rules == rule_count).all()
