"""All three miners give the same results, however little memory they have."""

import random
from collections import Counter

import pytest

import mrtool
from mrtool.options.query import ALGORITHMS
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets, write_baskets
from tests.support.rules import TINY_BUDGET, mine_with_counters


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(6))
def test_a_tiny_budget_spills_merges_and_changes_nothing(tmp_path, seed, algorithm):
    generator = random.Random(seed)
    size = 30_000 if algorithm == "hybrid" else 12_000  # it shuffles least, so it spills last
    baskets = random_baskets(seed, size, [14, 40, 400][seed % 3], longest=6)
    path = write_baskets(tmp_path / "baskets.dat", baskets)
    options = {"target": "itemsets", "min_count": generator.choice([2, 20]), "algorithm": algorithm}
    settings = {
        "workers": 1 + seed % 2,
        "split_size": generator.choice(["20K", "70K"]),
        "reducers": generator.choice([None, 1, 3]),
    }
    rows, counters = mine_with_counters(path, **options, **settings, **TINY_BUDGET)
    assert as_mapping(rows) == oracle.itemsets(baskets, options["min_count"])
    assert rows == mine_with_counters(path, **options)[0]
    total = sum(counters.values(), Counter())
    assert total["SPILLED_RECORDS"] > 0
    assert total["INTERMEDIATE_MERGES"] > 0


@pytest.mark.parametrize("max_length", [None, 2, 3])
@pytest.mark.parametrize(("seed", "size"), [(0, 9000), (1, 9000), (2, 40_000), (3, 40_000)])
def test_a_projection_that_does_not_fit_is_split(tmp_path, seed, size, max_length):
    generator = random.Random(seed)
    baskets = [[f"i{n}" for n in range(18) if generator.random() < 0.6] for _ in range(size)]
    for basket in baskets:
        basket.append("always")
        if "i3" in basket:
            basket.append("twin")
    path = write_baskets(tmp_path / "baskets.dat", baskets)
    options = {"target": "itemsets", "support": "10%", "max_length": max_length}
    rows, counters = mine_with_counters(path, **options, **TINY_BUDGET, workers=2)
    assert sum(counters.values(), Counter())["SPLIT_PROJECTIONS"] > 0
    assert rows == mine_with_counters(path, **options)[0]
    assert as_mapping(rows) == as_mapping(
        mine_with_counters(path, **options, algorithm="apriori")[0]
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_basket_many_times_over(tmp_path, algorithm):
    """Its weight outgrows two bytes, and its tids outgrow one group and one block."""
    (tmp_path / "same.dat").write_text("a b c\n" * 600_000 + "a b\n")
    expected = {items: 600_000 if "c" in items else 600_001 for items in oracle.subsets("abc")}
    for settings in ({}, TINY_BUDGET | {"split_size": "4M"}):
        result = mrtool.mine(
            tmp_path / "same.dat", target="itemsets", min_count=2, algorithm=algorithm, **settings
        )
        assert as_mapping(result) == expected


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("target", ["itemsets", "rules"])
def test_too_many_results_stop_the_run(algorithm, target):
    with pytest.raises(mrtool.LimitError, match=f"more than 100 {target}"):
        mrtool.mine([range(9)], min_count=1, target=target, max_results=100, algorithm=algorithm)


@pytest.mark.parametrize("seed", range(24))
def test_starting_from_bitsets_changes_no_byte(monkeypatch, seed):
    generator = random.Random(seed)
    baskets = random_baskets(
        seed, generator.choice([40, 9000]), generator.choice([9, 60]), longest=6
    )
    options = {
        "target": generator.choice(["itemsets", "generators", "rules"]),
        "min_count": generator.choice([2, 7]),
        "max_length": generator.choice([None, 2, 3]),
        "include": generator.choice([None, str(max(baskets, key=len)[0])]),
        "memory": generator.choice([None, "1M"]),
    }
    expected = mine_with_counters(baskets, **options)[0]
    monkeypatch.setattr("mrtool.mining.hybrid.plan._WIDE_MARGIN", 0)
    assert mine_with_counters(baskets, **options)[0] == expected
