"""Whole runs with the default algorithm: exact results, thresholds, ordering and limits."""

import random
from fractions import Fraction

import pytest

import mrtool
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets

# The thesis's Table 4-4, with each item named by its column.
TABLE_4_4 = [list(items) for items in ["123", "24", "25", "124", "15", "25", "15", "1253", "125"]]


def test_the_thesis_example():
    result = mrtool.mine(TABLE_4_4, support="3/9", target="itemsets")
    counts = {"".join(row["items"]): row["count"] for row in result}
    assert counts == {"1": 6, "2": 7, "5": 6, "12": 4, "15": 4, "25": 4}


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(60))
def test_itemsets_match_brute_force(seed):
    generator, baskets = random.Random(seed), random_baskets(seed)
    min_count, max_length = generator.choice([1, 2, 3, 10]), generator.choice([None, None, 1, 2, 3])
    result = mrtool.mine(baskets, target="itemsets", min_count=min_count, max_length=max_length)
    assert as_mapping(result) == oracle.itemsets(baskets, min_count, max_length)


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(60))
def test_rules_match_brute_force(seed):
    generator, baskets = random.Random(seed), random_baskets(seed, longest=5)
    options = {
        "min_count": generator.choice([1, 2, 5]),
        "confidence": Fraction(generator.randint(0, 12), 12),
        "max_length": generator.choice([None, None, 2, 3]),
        "max_consequent": generator.choice([None, None, 1, 2]),
    }
    assert as_mapping(mrtool.mine(baskets, **options)) == oracle.rules(baskets, **options)


@pytest.mark.parametrize("support", ["0.07", "7%", 0.07, "7e-2", Fraction(7, 100)])
def test_support_is_inclusive_and_exact(support):
    baskets = [["p"]] * 7 + [["q"]] * 6 + [["r"]] * 87
    assert set(as_mapping(mrtool.mine(baskets, support=support, target="itemsets")).values()) == {
        7,
        87,
    }


def test_a_float_stands_for_its_simplest_fraction():
    assert len(mrtool.mine([["a"]] * 5 + [["b"]], support=5 / 6, target="itemsets")) == 1


@pytest.mark.parametrize(("digits", "rules"), [("3" * 30, 2), ("3" * 29 + "4", 1)])
def test_confidence_is_exact_beyond_floats(digits, rules):
    baskets = [["a", "b"], ["a"], ["a"]]
    assert len(mrtool.mine(baskets, min_count=1, confidence=f"0.{digits}")) == rules


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("sort", "top"), [(None, 7), ("confidence", 1500), ("count", None)])
def test_best_means_measure_then_count_then_names(seed, sort, top):
    baskets = [[f"n{name}" for name in basket] for basket in random_baskets(seed, 200, 14, 6)]
    options = {"min_count": 1, "confidence": 0.2}
    best = sorted(
        mrtool.mine(baskets, **options),
        key=lambda row: (-row[sort or "lift"], -row["count"], row["antecedent"], row["consequent"]),
    )
    result = mrtool.mine(baskets, **options, sort=sort, top=top)
    assert list(result) == best[:top]
    assert (len(result), result.found) == (len(best[:top]), len(best))


@pytest.mark.parametrize("target", ["itemsets", "rules"])
def test_max_results_is_inclusive(target):
    total = len(mrtool.mine(TABLE_4_4, min_count=1, target=target))
    assert len(mrtool.mine(TABLE_4_4, min_count=1, target=target, max_results=total)) == total
    with pytest.raises(mrtool.LimitError, match=f"more than {total - 1} {target}"):
        mrtool.mine(TABLE_4_4, min_count=1, target=target, max_results=total - 1)


def test_the_order_of_baskets_does_not_change_the_output():
    baskets = random_baskets(5, 300, 20)
    assert list(mrtool.mine(baskets, min_count=3)) == list(mrtool.mine(baskets[::-1], min_count=3))
