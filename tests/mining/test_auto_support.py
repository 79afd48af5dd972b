"""Choosing a support, estimating, and advice after an empty result."""

import json
import re

import pytest

import mrtool
from mrtool.mining.auto_support import SupportChosen
from tests.conftest import GROCERIES
from tests.support import oracle
from tests.support.oracle import random_baskets


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top": 2500},
        {"confidence": 0.9, "non_redundant": True},
        {"target": "itemsets"},
        {"target": "closed", "min_length": 3},
        {"target": "maximal"},
        {"target": "generators", "algorithm": "apriori"},
    ],
)
@pytest.mark.parametrize("seed", [1, 4])
def test_the_chosen_count_is_the_highest_that_gives_enough(seed, options):
    baskets, wanted = random_baskets(seed, 2500, 40), options.get("top", 1000)
    result = mrtool.mine(baskets, **options)
    assert list(result) == list(mrtool.mine(baskets, **options, min_count=result.min_count))
    assert mrtool.mine(baskets, **options, min_count=result.min_count + 1).found < wanted
    assert result.found >= wanted or result.min_count == 2


def test_the_choice_is_said(cli):
    said = cli("mine", GROCERIES).stderr
    count = re.search(
        r"Chose --min-count (\d+) \(support [\d.]+%\), the highest that gives 1,000 rules", said
    )
    assert f"(count >= {count[1]}," in said
    assert "the lowest that is tried" in cli("mine", "-", stdin=b"a b\na b c\n").stderr


def test_two_long_baskets_do_not_spoil_the_others():
    events = []
    baskets = [["tea", "jam"]] * 5 + [range(40)] * 2
    assert len(mrtool.mine(baskets, listeners=[events.append])) == 2
    assert SupportChosen(3, 7, "rules", 1000, "work") in events


def test_an_empty_result_says_what_would_give_some(cli):
    ask = ["mine", GROCERIES, "--support", "5%", "--confidence", "99%"]
    advice = cli(*ask).stderr.splitlines()[-1]
    count, confidence = re.search(
        r"--min-count (\d+) .* or with --confidence ([\d.]+)%", advice
    ).groups()
    assert len(mrtool.mine(GROCERIES, min_count=int(count), confidence=0.99))
    assert not len(mrtool.mine(GROCERIES, min_count=int(count) + 1, confidence=0.99))
    assert len(mrtool.mine(GROCERIES, support=0.05, confidence=f"{confidence}%"))
    assert not len(mrtool.mine(GROCERIES, support=0.05, confidence=f"{float(confidence) + 0.2}%"))
    assert "gave none" in cli("mine", "-", stdin=b"a\nb\n").stderr


def test_an_estimate_of_a_small_input_is_exact():
    baskets = random_baskets(1, 300, 12, 5)
    rungs = mrtool.estimate(baskets)
    assert len(rungs) > 6
    for rung in rungs:
        expected = (
            len(oracle.itemsets(baskets, rung.min_count)),
            len(oracle.rules(baskets, rung.min_count, 0.5)),
        )
        assert (rung.itemsets, rung.results, rung.quality) == (*expected, "exact")


def test_an_estimate_from_a_sample_is_within_2x_or_says_that_it_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr("mrtool.mining.estimate._MOST_BASKETS", 6000)
    mrtool.generate(tmp_path / "in.dat", baskets=40_000, items=300, patterns=200, basket_length=6)
    rungs = mrtool.estimate(tmp_path / "in.dat", target="itemsets")
    good = [rung for rung in rungs if rung.quality == "good"]
    assert len(good) >= 3
    assert rungs[-1].quality == "rough"
    for rung in good:
        truth = len(mrtool.mine(tmp_path / "in.dat", target="itemsets", min_count=rung.min_count))
        assert truth / 2 <= rung.itemsets <= 2 * truth


def test_the_ladder_in_each_format(cli):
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
