"""Rule generation through the shuffle, which `mrapriori` always uses and the others may need."""

from fractions import Fraction

import pytest

from mrtool.options.query import ALGORITHMS
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets
from tests.support.rules import TINY_BUDGET, mine_with_counters


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("seed", "max_consequent"), [(1, None), (2, 2), (5, 1)])
def test_rules_when_the_itemsets_do_not_fit(seed, max_consequent, algorithm):
    baskets = random_baskets(seed, 600 if algorithm == "mrapriori" else 1500, 300, longest=6)
    options = {"min_count": 1, "confidence": Fraction(3, 4), "max_consequent": max_consequent}
    rows, counters = mine_with_counters(
        baskets, **options, **TINY_BUDGET, algorithm=algorithm, workers=1
    )
    assert as_mapping(rows) == oracle.rules(baskets, **options)
    assert rows == mine_with_counters(baskets, **options, algorithm=algorithm)[0]
    assert counters["antecedents"]["INTERMEDIATE_MERGES"] > 0
