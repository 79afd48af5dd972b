"""Closed, maximal and generator itemsets, by every algorithm and under any budget."""

import random
from collections import Counter

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.options.query import ALGORITHMS
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets, write_baskets

CONDENSED = ["closed", "maximal", "generators"]


def total_counters(events):
    return sum((Counter(e.counters) for e in events if isinstance(e, JobFinished)), Counter())


@pytest.mark.oracle
@pytest.mark.parametrize("target", CONDENSED)
@pytest.mark.parametrize("seed", range(45))
def test_condensed_itemsets_match_brute_force(seed, target):
    baskets, min_count = random_baskets(seed), random.Random(seed).choice([1, 2, 3, 10])
    algorithm = ALGORITHMS[max(0, seed % 5 - 2)]
    result = mrtool.mine(baskets, target=target, min_count=min_count, algorithm=algorithm)
    assert as_mapping(result) == oracle.condensed(
        target, oracle.itemsets(baskets, min_count), baskets
    )


def dense_baskets(seed, rows, items):
    """Return baskets in which some items follow from others, so many itemsets are not closed."""
    generator = random.Random(seed)
    shares = [generator.uniform(0.55, 0.97) for _ in range(items)]
    baskets = []
    for _ in range(rows):
        basket = [str(item) for item in range(items) if generator.random() < shares[item]]
        if "0" in basket or "1" in basket:
            basket.append("or")
        if "2" in basket:
            basket.append("2b")
        baskets.append(basket)
    return baskets


@pytest.mark.parametrize("target", ["itemsets", *CONDENSED])
@pytest.mark.parametrize(("seed", "rows", "support"), [(0, 30_000, 0.12), (1, 40_000, 0.25)])
def test_dense_baskets_compacted_and_split(tmp_path, seed, rows, support, target):
    baskets = dense_baskets(seed, rows, 15)
    path = write_baskets(tmp_path / "dense.dat", baskets)
    frequent = as_mapping(
        mrtool.mine(path, target="itemsets", support=support, algorithm="apriori")
    )
    expected = frequent if target == "itemsets" else oracle.condensed(target, frequent, baskets)
    rows = list(mrtool.mine(path, target=target, support=support))
    assert as_mapping(rows) == expected
    events = []
    tiny = {"memory": "1M", "workers": 2, "listeners": [events.append]}
    assert list(mrtool.mine(path, target=target, support=support, **tiny)) == rows
    assert total_counters(events)["SPLIT_PROJECTIONS"] > 0


@pytest.mark.parametrize("target", CONDENSED)
@pytest.mark.parametrize(("seed", "items"), [(1, 60), (2, 1500), (4, 300)])
def test_sparse_baskets_condense_under_any_budget(tmp_path, seed, items, target):
    baskets = random_baskets(seed, 20_000, items, longest=6)
    path = write_baskets(tmp_path / "sparse.dat", baskets)
    rows = list(mrtool.mine(path, target=target, min_count=2))
    assert as_mapping(rows) == oracle.condensed(target, oracle.itemsets(baskets, 2), baskets)
    assert list(mrtool.mine(path, target=target, min_count=2, memory="1M")) == rows


def test_a_deep_search_with_few_results():
    baskets = [[item for item in range(90) if item != missing] for missing in range(90)]
    assert len(mrtool.mine(baskets, target="maximal", min_count=1)) == 90
    assert len(mrtool.mine([range(45)], target="itemsets", min_count=1, min_length=44)) == 46
