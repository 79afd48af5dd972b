"""Fisher's exact test, and its correction for all rules that could have been found."""

import json
import math
import random
from collections import Counter

import numpy as np
import pytest

import mrtool
from mrtool.mining.events import SignificanceSet
from mrtool.mining.fisher import log_fisher_p
from mrtool.options.query import ALGORITHMS
from tests.support import oracle
from tests.support.oracle import as_mapping
from tests.support.queries import mine_one_rule


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(30))
def test_fishers_p_is_the_hypergeometric_tail(seed):
    generator = random.Random(seed)
    baskets = generator.choice([2, 9, 200, 3000])
    with_x = generator.randint(1, baskets)
    with_y = generator.randint(1, baskets)
    both = round(generator.gauss(with_x * with_y / baskets, generator.choice([1, baskets / 30])))
    both = min(with_x, with_y, max(both, 1, with_x + with_y - baskets))
    expected = oracle.measure("fisher_p", baskets, with_x, with_y, both)
    rule = mine_one_rule(baskets, with_x, with_y, both, measures="fisher_p")
    assert rule["fisher_p"] == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_significant_rules_are_the_planted_ones():
    generator = random.Random(0)
    events = []
    noise = [[f"n{n}" for n in range(12) if generator.random() < 0.3] for _ in range(1500)]
    baskets = [basket + ["tea", "jam"][: n % 10 // 4] for n, basket in enumerate(noise)]
    options = {"min_count": 10, "confidence": 0.3, "max_length": 2}
    rules = mrtool.mine(baskets, **options, significant="5%", listeners=[events.append])
    assert {left | right for left, right in as_mapping(rules)} == {frozenset(["tea", "jam"])}
    assert len(mrtool.mine(baskets, **options, where="fisher_p<=5%")) > len(rules)
    assert significance_of(events).max_p == pytest.approx([0.05 / math.comb(14, 2)])


def significance_of(events):
    (event,) = [event for event in events if isinstance(event, SignificanceSet)]
    return event


def independent_baskets(seed, baskets=300, items=60, share=0.04):
    is_present = np.random.default_rng(seed).random((baskets, items)) < share
    return [[f"n{item}" for item in np.flatnonzero(row)] for row in is_present]


@pytest.mark.parametrize(
    "options",
    [{"min_count": 2}, {}, {"min_count": 2, "min_length": 3}, {"consequent": "n0"}],
    ids=str,
)
def test_noise_gives_a_rule_no_more_often_than_the_level(options):
    runs = [
        mrtool.mine(independent_baskets(seed), significant="5%", workers=1, **options)
        for seed in range(20)
    ]
    assert sum(len(rules) > 0 for rules in runs) <= 1


@pytest.mark.parametrize("options", [{"min_count": 2}, {}], ids=str)
def test_every_algorithm_finds_a_rare_pair_and_a_rule_that_no_pair_explains(options):
    baskets = independent_baskets(0, baskets=1000)
    for row, basket in enumerate(baskets):
        has_a, has_b = row % 2 == 0, row % 4 < 2
        basket += [name for name, has in [("a", has_a), ("b", has_b), ("c", has_a == has_b)] if has]
    for basket in baskets[:4]:
        basket += ["gin", "tonic"]
    first, *others = (
        as_mapping(mrtool.mine(baskets, significant="5%", algorithm=algorithm, **options))
        for algorithm in ALGORITHMS
    )
    assert (frozenset(["gin"]), frozenset(["tonic"])) in first
    assert (frozenset("ab"), frozenset("c")) in first
    assert others == [first, first]


@pytest.mark.parametrize(
    ("options", "allows"),
    [
        ({}, lambda x, y: True),
        ({"max_consequent": 1}, lambda x, y: len(y) == 1),
        ({"min_antecedent": 2, "max_length": 4}, lambda x, y: len(x) > 1 and len(x | y) <= 4),
        ({"include": "a", "exclude": "b"}, lambda x, y: "a" in x | y and "b" not in x | y),
        ({"antecedent": "a", "consequent": "re:[abc]"}, lambda x, y: "a" in x and y & set("abc")),
        (
            {"exclude_antecedent": "re:[ab]", "exclude_consequent": "re:[bcd]", "include": "e"},
            lambda x, y: not x & set("ab") and not y & set("bcd") and "e" in x | y,
        ),
    ],
)
def test_each_length_shares_its_part_of_the_level_among_all_possible_rules(options, allows):
    events = []
    baskets = [[item] for item in "abcdef" * 2] + [["rare"]]
    mrtool.mine(baskets, min_count=2, significant="5%", **options, listeners=[events.append])
    splits = {frozenset(rule) for rule in oracle.rules(["abcdef"], 1, 0) if allows(*rule)}
    tests = Counter(sum(map(len, split)) for split in splits)
    event = significance_of(events)
    assert event.lengths == sorted(tests)
    shares = [p * tests[length] for length, p in zip(event.lengths, event.max_p, strict=True)]
    assert shares == pytest.approx([shares[0] / 2**layer for layer in range(len(shares))])
    assert sum(shares) == pytest.approx(0.05)


def test_chosen_limits_do_not_lower_the_number_of_tests():
    baskets = independent_baskets(0) + [[f"b{n}" for n in range(40)]] * 50
    chosen, widest = [], []
    assert mrtool.mine(baskets, significant="5%", listeners=[chosen.append]).min_count == 50
    once = [[item] for basket in baskets for item in basket]
    mrtool.mine(once, significant="5%", min_count=2, listeners=[widest.append])
    assert significance_of(chosen) == significance_of(widest)


def test_vast_numbers_of_tests_can_be_logged(tmp_path):
    log = tmp_path / "events.jsonl"
    baskets = [[item] for item in range(5000)]
    mrtool.mine(baskets, min_count=1, min_length=60, significant="1e-200", events=log)
    (line,) = [line for line in log.read_text().splitlines() if "significance_set" in line]
    assert json.loads(line)["max_p"] == [1e-307] * 3


def test_the_logarithm_of_a_tiny_p_is_right():
    half = np.array([2000.0])
    assert log_fisher_p(4000.0, half, half, half) == pytest.approx(-math.log(math.comb(4000, 2000)))


def test_tiny_p_values_are_bounds_that_still_sort(tmp_path):
    # The commoner pair is the weaker, so an order by count would be wrong.
    baskets = [["a", "b"]] * 1500 + [["a"], ["b"]] * 400 + [["x", "y"]] * 1400 + [["z"]] * 3000
    rules = mrtool.mine(baskets, min_count=2, sort="fisher_p", significant="5%")
    assert [rule["antecedent"] for rule in rules] == [["x"], ["y"], ["a"], ["b"]]
    assert {rule["fisher_p"] for rule in rules} == {1e-307}
    rules.write(tmp_path / "rules.txt")
    assert (tmp_path / "rules.txt").read_text().count(" <1e-300") == 4
