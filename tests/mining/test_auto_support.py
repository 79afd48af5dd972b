"""Choosing a support, and advice after an empty result."""

import json
import re

import pytest

import mrtool
from mrtool.mining.events import SupportChosen
from tests.conftest import GROCERIES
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
    baskets = random_baskets(seed, 2500, 40)
    wanted = options.get("top", 1000)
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


def test_advice_that_was_found_by_bisection_can_be_logged(tmp_path):
    log = tmp_path / "events.jsonl"
    mrtool.mine([["a", "b"], ["a", "b"], ["a"]], target="maximal", min_count=10, events=log)
    events = [json.loads(line) for line in log.read_text().splitlines()]
    (advice,) = [event for event in events if event["event"] == "thresholds_advised"]
    assert advice["min_count"] == 3
