"""The kernels for rules as masks, against plain versions that work on tuples."""

import random
from fractions import Fraction
from functools import reduce
from operator import xor

import numpy as np
import pytest

from mrtool.mining.kernels.rules import ITEMSET, RULE_CURSOR_FIELDS, RuleLimits
from mrtool.mining.kernels.sides import (
    compute_side_keys,
    grow_consequents,
    mark_confident,
    split_sides,
)
from tests.support.rules import allocate_rules, flatten, random_itemsets, select, unflatten

pytestmark = pytest.mark.oracle
ITEMS = 20


def random_rules(seed):
    """Return itemsets, and for each a mask that may be empty but leaves an antecedent."""
    generator = random.Random(seed)
    itemsets = random_itemsets(seed, 80, ITEMS, 7)
    masks = [generator.choice([0, generator.randrange(2 ** len(x) - 1)]) for x in itemsets]
    return itemsets, masks


@pytest.mark.parametrize("capacity", [1, 7, 10_000])
@pytest.mark.parametrize("max_added", [1, 2, 9])
def test_consequents_grow_by_higher_positions_only(max_added, capacity):
    itemsets, masks = random_rules(max_added)
    expected = []
    for parent, (items, mask) in enumerate(zip(itemsets, masks, strict=True)):
        step = 2 ** mask.bit_length()
        for grown in range(mask + step, 2 ** len(items) - 1, step):
            if grown.bit_count() - mask.bit_count() <= max_added:
                expected.append((parent, grown))
    offsets, _ = flatten(itemsets)
    masks = np.array(masks)
    cursor = np.zeros(RULE_CURSOR_FIELDS, np.int64)
    parents, grown_masks = np.empty((2, capacity), np.int64)
    actual = []
    while cursor[ITEMSET] < len(itemsets):
        found = grow_consequents(offsets, masks, max_added, cursor, parents, grown_masks)
        actual += zip(parents[:found].tolist(), grown_masks[:found].tolist(), strict=True)
    assert actual == expected


@pytest.mark.parametrize("side", ["antecedent", "consequent"])
def test_a_side_key_is_the_xor_of_the_selected_items(side):
    itemsets, masks = random_rules(0)
    if side == "antecedent":
        masks = [~mask for mask in masks]
    item_keys = np.random.default_rng(0).integers(-(2**63), 2**63, ITEMS)
    keys = np.empty(len(itemsets), np.int64)
    compute_side_keys(*flatten(itemsets), np.array(masks), item_keys, keys)
    sides = map(select, itemsets, masks)
    assert keys.tolist() == [reduce(xor, item_keys[list(items)].tolist(), 0) for items in sides]


@pytest.mark.parametrize("margin", [0, 1])
def test_confidence_is_compared_exactly(margin):
    totals = [*range(1, 13), 2**31 - 2]
    rules = [(2 * total // 3 + change, total) for total in totals for change in (0, 1)]
    counts, antecedent_counts = np.array(rules).T.copy()
    marks = np.empty(len(rules), np.uint8)
    mark_confident(RuleLimits(2, 3, margin, 1), counts, antecedent_counts, marks)
    excesses = [Fraction(*rule) - Fraction(2, 3) for rule in rules]
    assert marks.tolist() == [excess > 0 if margin else excess >= 0 for excess in excesses]


def test_sides_are_split_by_the_mask():
    itemsets, masks = random_rules(1)
    offsets, items = flatten(itemsets)
    out = allocate_rules(len(itemsets), len(items) + 1)
    split_sides(offsets, items, np.array(masks), out)
    antecedents = unflatten(out.antecedents.offsets, out.antecedents.items)
    consequents = unflatten(out.consequents.offsets, out.consequents.items)
    assert antecedents == list(map(select, itemsets, [~mask for mask in masks]))
    assert consequents == list(map(select, itemsets, masks))
