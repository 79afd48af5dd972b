"""Estimating the number of results at each of a series of supports."""

import json

import pytest

import mrtool
from tests.support import oracle
from tests.support.oracle import random_baskets


@pytest.mark.oracle
def test_an_estimate_of_a_small_input_is_exact():
    baskets = random_baskets(1, 300, 12, 5)
    estimates = mrtool.estimate(baskets)
    assert len(estimates) > 6
    for estimate in estimates:
        expected = (
            len(oracle.itemsets(baskets, estimate.min_count)),
            len(oracle.rules(baskets, estimate.min_count, 0.5)),
        )
        assert (estimate.itemsets, estimate.results, estimate.quality) == (*expected, "exact")


def test_an_estimate_from_a_sample_is_within_2x_or_says_that_it_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr("mrtool.mining.estimate._MAX_SAMPLE_BASKETS", 6000)
    mrtool.generate(tmp_path / "in.dat", baskets=40_000, items=300, patterns=200, basket_length=6)
    estimates = mrtool.estimate(tmp_path / "in.dat", target="itemsets")
    good = [estimate for estimate in estimates if estimate.quality == "good"]
    assert len(good) >= 3
    assert estimates[-1].quality == "rough"
    for estimate in good:
        truth = len(
            mrtool.mine(tmp_path / "in.dat", target="itemsets", min_count=estimate.min_count)
        )
        assert truth / 2 <= estimate.itemsets <= 2 * truth


def test_the_estimates_in_each_format(cli):
    ask = ["mine", "-", "--estimate", "--format"]
    baskets = b"a b\na b c\n" + b"a\n" * 8
    rows = json.loads(cli(*ask, "json", stdin=baskets).stdout)
    assert rows[-1] == {
        "support": 0.2,
        "min_count": 2,
        "itemsets": 3,
        "rules": 1,
        "quality": "exact",
    }
    assert cli(*ask, "csv", stdin=baskets).stdout.splitlines()[-1] == b"0.2,2,3,1,exact"
    assert (
        cli(*ask, "table", stdin=baskets).stdout.splitlines()[-1].split()
        == b"20% 2 3 1 exact".split()
    )
