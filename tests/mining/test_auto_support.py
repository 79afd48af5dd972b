"""Choosing a support, and advice after an empty result."""

import json
import random
import re

import pytest

import mrtool
from mrtool.mining.events import ConstantItemsLeftOut, SupportChosen
from tests.conftest import GROCERIES
from tests.support.oracle import as_mapping, random_baskets


@pytest.mark.parametrize(
    "options",
    [
        {"target": "rules"},
        {"target": "rules", "top": 2500},
        {"confidence": 0.9, "non_redundant": True},
        {"target": "itemsets"},
        {"target": "closed", "min_length": 3},
        {"target": "maximal"},
        {"target": "generators", "algorithm": "apriori"},
    ],
)
@pytest.mark.parametrize("seed", [1, 5])
def test_the_chosen_count_is_the_highest_that_gives_enough(seed, options):
    baskets = random_baskets(seed, 2500, 40)
    wanted = options.get("top", 1000)
    result = mrtool.mine(baskets, **options)
    assert list(result) == list(mrtool.mine(baskets, **options, min_count=result.min_count))
    assert mrtool.mine(baskets, **options, min_count=result.min_count + 1).found < wanted
    assert result.found >= wanted or result.min_count == 2


def test_the_choice_is_said(cli):
    said = cli("mine", GROCERIES, "--target=rules").stderr
    count = re.search(
        r"Chose --min-count (\d+) \(support [\d.]+%\), the highest that gives 1,000 rules", said
    )
    assert f"(count >= {count[1]}," in said
    assert (
        "the lowest that is tried"
        in cli("mine", "-", "--target=rules", stdin=b"a b\na b c\n").stderr
    )


def test_two_long_baskets_do_not_spoil_the_others():
    events = []
    baskets = [["tea", "jam"]] * 5 + [range(40)] * 2
    assert len(mrtool.mine(baskets, target="rules", listeners=[events.append])) == 2
    assert SupportChosen(3, 7, "rules", 1000, "work") in events


BUNDLE = [f"b{n}" for n in range(16)]


def table_rows(more_items):
    """Return 200 rows of six random columns, each with the items that `more_items` gives it."""
    generator = random.Random(0)
    return [
        [f"c{column}={generator.randrange(3)}" for column in range(6)] + more_items(row)
        for row in range(200)
    ]


@pytest.mark.parametrize(
    "options", [{"target": "rules"}, {"target": "itemsets"}, {"algorithm": "mrapriori"}]
)
def test_items_in_every_basket_are_named_and_left_out(options):
    events = []
    result = mrtool.mine(table_rows(lambda row: BUNDLE), **options, listeners=[events.append])
    assert as_mapping(result) == as_mapping(mrtool.mine(table_rows(lambda row: []), **options))
    assert ConstantItemsLeftOut(sorted(BUNDLE)) in events


def test_an_item_in_every_basket_stays_if_it_is_asked_for_or_a_support_is_given():
    baskets = table_rows(lambda row: BUNDLE)
    rules = as_mapping(mrtool.mine(baskets, target="rules", consequent="b3"))
    assert {item for left, right in rules for item in left | right} & set(BUNDLE) == {"b3"}
    assert len(mrtool.mine(baskets, support="100%", max_length=2)) == 16 * 15


def test_identical_baskets_have_only_constant_items(cli):
    said = cli("mine", "-", "--target", "rules", stdin=b"a b c\n" * 9).stderr
    assert "Left out 3 items found in every basket: a, b, c;" in said
    assert said.splitlines()[-1].startswith("Found no rules")


TIES = {
    "copied columns": lambda row: [f"{name}={row % 3}" for name in BUNDLE],
    "in all baskets but one": lambda row: BUNDLE if row else [],
    "each missing once": lambda row: [f"b{n}" for n in range(40) if n != row],
    "a bundle": lambda row: [f"b{n}" for n in range(100)] if row < 90 else [],
}


@pytest.mark.parametrize("target", ["rules", "itemsets", "closed", "generators"])
@pytest.mark.parametrize("tie", TIES)
def test_a_tie_does_not_flood_and_the_event_says_what_was_mined(tie, target):
    events = []
    baskets = table_rows(TIES[tie])
    result = mrtool.mine(baskets, target=target, listeners=[events.append])
    assert 500 <= len(result) <= 3000
    (chosen,) = [event for event in events if isinstance(event, SupportChosen)]
    assert (len(result) >= 1000) == (chosen.stopped_by is None)
    limits = {"min_count": chosen.min_count, "max_length": chosen.max_length, "top": chosen.top}
    assert list(result) == list(mrtool.mine(baskets, target=target, **limits))


def test_a_tie_that_a_filter_rejects_does_not_hide_the_rest():
    rules = mrtool.mine(table_rows(TIES["in all baskets but one"]), min_lift=2)
    assert 500 <= len(rules) <= 3000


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
    assert "gave none" in cli("mine", "-", "--target=rules", stdin=b"a\nb\n").stderr


def test_advice_that_was_found_by_bisection_can_be_logged(tmp_path):
    log = tmp_path / "events.jsonl"
    mrtool.mine([["a", "b"], ["a", "b"], ["a"]], target="maximal", min_count=10, events=log)
    events = [json.loads(line) for line in log.read_text().splitlines()]
    (advice,) = [event for event in events if event["event"] == "thresholds_advised"]
    assert advice["min_count"] == 3
