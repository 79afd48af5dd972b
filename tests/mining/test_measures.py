"""Every measure in the catalogue, against its textbook formula."""

import math
import re
from itertools import product

import numpy as np
import pytest

from mrtool.engine.arrays import batch_of
from mrtool.mining.measures import CATALOGUE, MEASURES, BasketTotals, compute_measure
from mrtool.mining.query.measure_names import find_measure
from tests.support import oracle
from tests.support.queries import mine_one_rule


def test_each_measure_on_a_known_table():
    expected = {
        "count": 3,
        "support": 0.3,
        "confidence": 0.75,
        "lift": 1.5,
        "leverage": 0.1,
        "conviction": 2,
        "certainty": 0.5,
        "zhang": 0.5556,
        "jaccard": 0.5,
        "cosine": 0.6708,
        "kulczynski": 0.675,
        "imbalance": 0.1667,
        "odds_ratio": 6,
        "phi": 0.4082,
        "chi_square": 1.6667,
        "fisher_p": 55 / 210,
    }
    rule = mine_one_rule(10, 4, 5, 3, measures="all")
    assert (rule.pop("antecedent"), rule.pop("consequent")) == (["x"], ["y"])
    assert tuple(rule) == MEASURES["rules"]
    assert {name: rule[name] for name in expected} == pytest.approx(expected, abs=5e-5)


def contingency_tables(baskets):
    """Yield every (antecedent, consequent, both) that some baskets allow, with no side unseen."""
    for antecedent, consequent in product(range(1, baskets + 1), repeat=2):
        fewest = max(0, antecedent + consequent - baskets)
        for both in range(fewest, min(antecedent, consequent) + 1):
            yield antecedent, consequent, both


@pytest.mark.oracle
@pytest.mark.parametrize("name", CATALOGUE)
def test_each_measure_matches_its_plain_formula(name):
    assert name in oracle.PLAIN_MEASURES, (
        f"the measure {name!r} has no plain formula to check it against; "
        "add one to PLAIN_MEASURES in tests/support/oracle.py"
    )
    for baskets in (1, 2, 9):
        tables = list(contingency_tables(baskets))
        antecedents, consequents, counts = np.array(tables).T
        rules = batch_of(count=counts, antecedent_count=antecedents, consequent_count=consequents)
        values = compute_measure(name, rules, BasketTotals(baskets))
        for table, value in zip(tables, values, strict=True):
            expected = oracle.measure(name, baskets, *table)
            where = f"{name} of (antecedent, consequent, both) = {table} in {baskets} baskets"
            if expected is None:
                assert not math.isfinite(value), where
            else:
                assert value == pytest.approx(expected), where


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_measure_can_be_typed_and_is_described(name):
    assert find_measure(name, MEASURES["rules"], "--sort") == name
    assert re.fullmatch(r"[A-Z].+\.", CATALOGUE[name].description)
