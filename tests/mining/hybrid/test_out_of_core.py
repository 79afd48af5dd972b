"""Splitting a projection changes neither the itemsets nor their order."""

import pytest

from tests.support.search_driver import dense_baskets, specified_itemsets
from tests.support.search_runs import MODE_BY_TARGET, mine_ints

pytestmark = [pytest.mark.oracle, pytest.mark.parametrize("target", MODE_BY_TARGET)]


def test_a_projection_that_is_too_large_is_split(target):
    baskets = dense_baskets(0, 12_000, 14, 0.55)
    for basket in baskets:
        if 3 in basket:
            basket.add(100)
    run = mine_ints(baskets, target=target, min_count=1500, memory="1M")
    assert run.counters["SPLIT_PROJECTIONS"] > 0
    assert run.itemsets == specified_itemsets(baskets, MODE_BY_TARGET[target], 1500)


@pytest.mark.parametrize("arena_size", [0, 400])
def test_a_search_that_runs_out_of_arena_goes_on_where_it_stopped(monkeypatch, target, arena_size):
    monkeypatch.setattr("mrtool.mining.hybrid.search._MAX_ARENA_SIZE", arena_size)
    baskets = dense_baskets(0, 60, 7, 0.7)
    run = mine_ints(baskets, target=target, min_count=10)
    assert run.counters["SPLIT_PROJECTIONS"] > 0
    assert run.itemsets == specified_itemsets(baskets, MODE_BY_TARGET[target], 10)
