"""Rules from a table of counts (`apriori`) and from the shuffle (`mrapriori`) are exact."""

import random
from fractions import Fraction

import pytest

import mrtool
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets


@pytest.mark.oracle
@pytest.mark.parametrize("algorithm", ["mrapriori", "apriori"])
@pytest.mark.parametrize("seed", range(30))
def test_rules_match_brute_force(seed, algorithm):
    generator, baskets = random.Random(seed), random_baskets(seed, longest=5)
    options = {
        "min_count": generator.choice([1, 2, 5]),
        "confidence": Fraction(generator.randint(0, 12), 12),
        "max_length": generator.choice([None, None, 2, 3]),
        "max_consequent": generator.choice([None, None, 1, 2]),
    }
    result = mrtool.mine(baskets, algorithm=algorithm, **options)
    assert as_mapping(result) == oracle.rules(baskets, **options)
