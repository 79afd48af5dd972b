"""Rule generation, generators and redundancy against their definitions."""

from fractions import Fraction

import numpy as np
import pytest

from mrtool.mining.kernels.rules import (
    COUNT_BITS,
    ITEMSET,
    RULE_CURSOR_FIELDS,
    RuleLimits,
    generate_rules,
    mark_generators,
    mark_non_redundant,
)
from tests.support.rules import (
    allocate_rules,
    count_subsets,
    count_table_of,
    random_itemsets,
    select,
    to_itemsets,
    unflatten,
)

pytestmark = pytest.mark.oracle
ITEMS = 8


def random_counts(seed):
    return count_subsets(random_itemsets(seed, 25, ITEMS, 6))


def table_of(counts):
    """Return a table that is nearly full, so that lookups probe far and wrap around."""
    return count_table_of(counts, ITEMS, len(counts) + 1)


def all_rules(counts):
    """Yield the antecedent, consequent and count of every rule, in the kernel's order."""
    for items, count in counts.items():
        for mask in range(1, 2 ** len(items) - 1):
            yield select(items, ~mask), select(items, mask), count


def generate(counts, limits, banned=(), max_rules=1000, max_items=5000):
    """Return each rule's sides, its count, and the counts of its sides."""
    table = table_of(counts)
    itemsets = to_itemsets(counts, counts)
    may_be_consequent = np.array([item not in banned for item in range(ITEMS)], np.uint8)
    cursor = np.zeros(RULE_CURSOR_FIELDS, np.int64)
    rules = []
    while cursor[ITEMSET] < len(counts):
        out = allocate_rules(max_rules, max_items)
        found = generate_rules(table, limits, may_be_consequent, itemsets, cursor, out)
        rules += zip(
            unflatten(out.antecedents.offsets[: found + 1], out.antecedents.items),
            unflatten(out.consequents.offsets[: found + 1], out.consequents.items),
            out.counts[:found].tolist(),
            out.antecedents.counts[:found].tolist(),
            out.consequents.counts[:found].tolist(),
            strict=True,
        )
    return rules


@pytest.mark.parametrize(("max_rules", "max_items"), [(1000, 5000), (3, 5000), (1000, 12)])
@pytest.mark.parametrize(
    ("numerator", "denominator", "margin", "max_consequent", "banned"),
    [(0, 1, 0, 9, ()), (1, 2, 0, 9, ()), (1, 2, 1, 2, ()), (1, 3, 0, 3, (0, 4)), (1, 1, 0, 1, ())],
)
def test_rules_match_the_plain_version_in_order(
    numerator, denominator, margin, max_consequent, banned, max_rules, max_items
):
    counts = random_counts(max_consequent)
    threshold = Fraction(numerator, denominator)
    expected = []
    for antecedent, consequent, count in all_rules(counts):
        confidence = Fraction(count, counts[antecedent])
        is_confident = confidence > threshold if margin else confidence >= threshold
        if (
            is_confident
            and len(consequent) <= max_consequent
            and set(banned).isdisjoint(consequent)
        ):
            expected.append((antecedent, consequent, count, counts[antecedent], counts[consequent]))
    limits = RuleLimits(numerator, denominator, margin, max_consequent)
    assert expected
    assert generate(counts, limits, banned, max_rules, max_items) == expected


def test_holdout_counts_are_passed_on_and_decide_nothing():
    counts = random_counts(0)
    packed = {items: count + (sum(items) << COUNT_BITS) for items, count in counts.items()}
    limits = RuleLimits(numerator=1, denominator=2, margin=0, max_consequent=9)
    expected = [
        (left, right, packed[tuple(sorted(left + right))], packed[left], packed[right])
        for left, right, *_ in generate(counts, limits)
    ]
    assert generate(packed, limits) == expected


@pytest.mark.parametrize("seed", range(3))
def test_generators_have_no_subset_of_equal_support(seed):
    in_every_basket = ITEMS - 1
    baskets = [(*basket, in_every_basket) for basket in random_itemsets(seed, 25, ITEMS - 1, 5)]
    counts = count_subsets(baskets)
    marks = np.empty(len(counts), np.uint8)
    mark_generators(table_of(counts), len(baskets), to_itemsets(counts, counts), marks)
    with_empty_set = {**counts, (): len(baskets)}
    expected = [
        all(with_empty_set[select(items, mask)] != count for mask in range(2 ** len(items) - 1))
        for items, count in counts.items()
    ]
    assert marks.tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_non_redundant_rules_beat_every_more_general_one(seed):
    counts = random_counts(seed)
    rules = list(all_rules(counts))
    confidences = {(left, right): Fraction(count, counts[left]) for left, right, count in rules}
    expected = [
        all(
            confidences[select(left, mask), right] < confidences[left, right]
            for mask in range(1, 2 ** len(left) - 1)
        )
        for left, right, _ in rules
    ]
    antecedents, consequents, rule_counts = zip(*rules, strict=True)
    marks = np.empty(len(rules), np.uint8)
    mark_non_redundant(
        table_of(counts),
        to_itemsets(antecedents, counts),
        to_itemsets(consequents, counts),
        np.array(rule_counts),
        marks,
    )
    assert marks.tolist() == expected
