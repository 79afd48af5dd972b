"""Fisher's exact test, and Bonferroni's correction of it."""

import random

import pytest

import mrtool
from mrtool.mining.events import SignificanceSet
from tests.support import oracle
from tests.support.oracle import as_mapping
from tests.support.queries import mine_one_rule


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(30))
def test_fishers_p_is_the_hypergeometric_tail(seed):
    generator = random.Random(seed)
    baskets = generator.choice([2, 9, 200, 3000])
    with_x = generator.randint(1, baskets)
    with_y = generator.randint(1, baskets)
    both = round(generator.gauss(with_x * with_y / baskets, generator.choice([1, baskets / 30])))
    both = min(with_x, with_y, max(both, 1, with_x + with_y - baskets))
    expected = oracle.measure("fisher_p", baskets, with_x, with_y, both)
    rule = mine_one_rule(baskets, with_x, with_y, both, measures="fisher_p")
    assert rule["fisher_p"] == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_significant_rules_are_the_planted_ones():
    generator = random.Random(0)
    events = []
    noise = [[f"n{n}" for n in range(12) if generator.random() < 0.3] for _ in range(1500)]
    baskets = [basket + ["tea", "jam"][: n % 10 // 4] for n, basket in enumerate(noise)]
    options = {"min_count": 10, "confidence": 0.3, "max_length": 2}
    rules = mrtool.mine(baskets, **options, significant="5%", listeners=[events.append])
    assert {left | right for left, right in as_mapping(rules)} == {frozenset(["tea", "jam"])}
    assert len(mrtool.mine(baskets, **options, where="fisher_p<=5%")) > len(rules)
    assert SignificanceSet(0.05, len(oracle.rules(baskets, 10, 0, 2))) in events
