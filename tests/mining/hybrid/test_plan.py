"""Whichever jobs are planned, the miner gives the itemsets of the specification, in its order."""

import pytest

from mrtool.mining.hybrid.out_of_core import OutOfCoreSearch
from mrtool.mining.kernels import state
from tests.support.search_driver import dense_baskets, small_baskets, specified_itemsets
from tests.support.search_runs import MODE_BY_TARGET, mine_ints


@pytest.mark.oracle
@pytest.mark.parametrize("target", MODE_BY_TARGET)
@pytest.mark.parametrize("seed", range(1, 4))
def test_searching_shared_rows(seed, target):
    baskets = small_baskets(seed)
    run = mine_ints(baskets, target=target, min_count=1)
    assert "rank" in run.job_names
    assert run.itemsets == specified_itemsets(baskets, MODE_BY_TARGET[target], 1)


@pytest.mark.oracle
@pytest.mark.parametrize("target", MODE_BY_TARGET)
def test_searching_through_the_shuffle(target):
    baskets = dense_baskets(0, 15_000, 12, 0.4)
    run = mine_ints(baskets, target=target, min_count=600, memory="1M")
    assert "project" in run.job_names
    assert run.itemsets == specified_itemsets(baskets, MODE_BY_TARGET[target], 600)


@pytest.mark.oracle
def test_very_long_baskets_are_searched_from_bitsets(monkeypatch):
    monkeypatch.delattr(OutOfCoreSearch, "itemsets")  # so that projecting would fail
    baskets = dense_baskets(0, 200, 300, 0.8)
    run = mine_ints(baskets, target="itemsets", min_count=146)
    assert any(len(itemset) == 2 for itemset, _ in run.itemsets)
    assert run.itemsets == specified_itemsets(baskets, state.ALL, 146)


@pytest.mark.parametrize("target", ["itemsets", "rules"])
def test_the_same_bytes_however_the_work_is_shared(cli, target):
    cli("generate", "--baskets", 30_000, "--items", 300, "--patterns", 200, "-o", "in.dat")
    knobs = [[], ["--workers", 1], ["--workers", 3, "--split-size", "50K"], ["--memory", "32M"]]
    outputs = {
        cli("mine", "in.dat", "--support", "0.3%", "--target", target, *some).stdout
        for some in knobs
    }
    assert len(outputs) == 1
    assert outputs.pop().count(b"\n") > 10_000
