"""Holding baskets out."""

from collections import Counter

import pytest

import mrtool
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets


def test_a_holdout_must_leave_baskets_on_both_sides():
    with pytest.raises(mrtool.UsageError, match="would leave one side with none"):
        mrtool.mine([["coffee", "whole milk"]] * 2, holdout="1%")


@pytest.mark.oracle
@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": "mrapriori"}, {"include": "twin"}, {"target": "closed"}, {"memory": "1M"}],
)
@pytest.mark.parametrize("seed", [1, 2, 4])
def test_a_holdout_is_measured_on_baskets_that_were_not_mined(seed, options):
    # Each basket ends with an item of its own, which shows whether it was mined.
    baskets = [[*basket, f"#{n}"] for n, basket in enumerate(random_baskets(seed, 200, 12, 5))]
    split = {"holdout": "25%", "seed": seed}
    singles = mrtool.mine(
        baskets, **split, min_count=1, target="itemsets", include="#*", max_length=1
    )
    mined_tags = {row["items"][0] for row in singles}
    mined = [basket for basket in baskets if basket[-1] in mined_tags]
    held_out = [basket for basket in baskets if basket[-1] not in mined_tags]
    assert len(held_out) == 50

    rows = list(mrtool.mine(baskets, **split, min_count=3, **options))
    assert rows
    assert as_mapping(rows) == as_mapping(mrtool.mine(mined, min_count=3, **options))
    counts = Counter(oracle.itemsets(held_out, 1))
    for row in rows:
        antecedent = frozenset(row.get("antecedent", ()))
        consequent = frozenset(row.get("consequent", ()))
        both = counts[frozenset(row.get("items", antecedent | consequent))]
        assert (row["holdout_count"], row["holdout_support"]) == (both, both / 50)
        confidence = both / counts[antecedent] if counts[antecedent] else None
        assert row.get("holdout_confidence") == confidence
        margins = counts[antecedent] * counts[consequent]
        assert row.get("holdout_lift") == (50 * both / margins if margins else None)
