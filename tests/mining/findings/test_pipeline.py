"""Findings on planted signal and on noise, with every count checked by brute force."""

import random

import pyarrow as pa
import pytest

import mrtool
from mrtool.mining.findings.events import FindingsCapped
from tests.support.shops import as_lists, count_of, plant, random_shop, shuffled


def findings_of(shop, **options):
    """Return the findings, once their counts and those of the rules behind them are confirmed."""
    findings = list(mrtool.mine(as_lists(shop), **options))
    for finding in findings:
        assert finding["rules"][0] == {name: finding[name] for name in finding["rules"][0]}
        for rule in finding["rules"]:
            left, right = rule["antecedent"], rule["consequent"]
            assert set(left + right) <= set(finding["group"])
            assert rule["count"] == count_of(left + right, shop)
            assert rule["confidence"] == rule["count"] / count_of(left, shop)
            assert rule["lift"] == pytest.approx(
                rule["confidence"] * len(shop) / count_of(right, shop)
            )
    return findings


def groups(findings):
    return sorted(sorted(finding["group"]) for finding in findings)


def rule_of(finding):
    return finding["antecedent"], finding["consequent"]


def with_interaction(shop, conditions, share, chances):
    """Add independent conditions, and `z` with the chance that goes with how many are there."""
    generator = random.Random(1)
    for basket in shop:
        present = [item for item in conditions if generator.random() < share]
        basket.update(present + ["z"] * (generator.random() < chances[len(present)]))
    return shop


@pytest.fixture(scope="module")
def deli():
    shop = random_shop(7)
    plant(shop, ["gin", "tonic", "lime"], 150)
    plant(shop, ["gin", "vermouth"], 60)
    plant(shop, ["tea", "jam"], 90)
    return shop


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(3))
def test_a_dozen_bundles_come_out_whole_and_once(seed):
    shop = random_shop(seed, baskets=20_000, items=800)
    names = (f"i{number}" for number in random.Random(seed).sample(range(20, 800), 60))
    bundles = [
        plant(shop, [next(names) for _ in range(2 + number % 5)], round(30 * 30 ** (number / 11)))
        for number in range(12)
    ]
    assert groups(mrtool.mine(as_lists(shop))) == sorted(map(sorted, bundles))


@pytest.mark.parametrize(
    ("items", "median_size", "spread"), [(8, 1, 0.6), (60, 2, 0.4), (200, 4, 1.4), (30, 25, 0.7)]
)
def test_shuffled_baskets_have_no_findings(items, median_size, spread):
    shop = random_shop(0, 1200, items, median_size, spread)
    plant(shop, ["tea", "jam"], 200)
    assert ["jam", "tea"] in groups(mrtool.mine(as_lists(shop)))
    found = []
    for seed in range(5):
        shop = shuffled(shop, seed, trades_per_basket=8)
        found += mrtool.mine(as_lists(shop))
    assert found == []


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("conditions", "share", "chances"),
    [
        ("ab", 0.5, [0.9, 0.1, 0.9]),  # All three pairs are independent.
        ("ab", 0.1, [0.002, 0.002, 0.9]),
        ("abc", 0.3, [0.02, 0.02, 0.02, 0.8]),
    ],
)
def test_a_rule_that_no_pair_explains_is_one_finding(conditions, share, chances):
    (finding,) = findings_of(with_interaction(random_shop(1, 4000), conditions, share, chances))
    assert sorted(finding["antecedent"] + finding["consequent"]) == [*conditions, "z"]
    assert finding["confidence"] > 0.7


def test_two_causes_that_only_add_up_are_two_pairs():
    shop = with_interaction(random_shop(2, 4000), "ab", 0.1, [0.02, 0.5, 0.75])
    assert groups(findings_of(shop)) == [["a", "z"], ["b", "z"]]


def test_the_evidence_is_in_words(deli):
    first, *others = findings_of(deli)
    assert groups([first]) == [["gin", "lime", "tonic"]]
    assert groups(others) == [["gin", "vermouth"], ["jam", "tea"]]
    assert first["evidence"] == (
        "100% of the 150 baskets with tonic also have lime, against 5% of all baskets"
    )
    assert len(first["rules"]) == 3


def test_items_that_can_replace_each_other_are_one_family():
    generator = random.Random(3)
    shop = random_shop(3)
    for basket in generator.sample(shop, 900):
        basket.update([generator.choice(["latte", "mocha", "flat"]), generator.choice("xyz")])
    assert groups(findings_of(shop)) == [["flat", "latte", "mocha", "x", "y", "z"]]


def test_an_item_may_be_in_many_strong_bundles():
    shop = random_shop(5, 6000)
    bundles = [plant(shop, ["pasta", f"a{n}", f"b{n}"], 200 - 30 * n) for n in range(4)]
    bundles.append(plant(shop, ["pasta", "truffle"], 40))
    assert groups(findings_of(shop)) == sorted(map(sorted, bundles))


def test_items_that_each_go_with_one_other_are_gathered():
    shop = random_shop(5, 6000)
    for number in range(6):
        plant(shop, ["lid", f"cup{number}"], 200 - 10 * number)
    assert groups(findings_of(shop)) == [
        ["cup0", "lid"],
        [*(f"cup{n}" for n in range(1, 6)), "lid"],
    ]


@pytest.mark.parametrize("options", [{}, {"antecedent": list("abc")}, {"min_length": 4}])
def test_a_rule_of_three_conditions_needs_no_ties(options):
    shop = with_interaction(
        random_shop(4, 12_000, 500, 4, 1.1), "abc", 0.2, [0.05, 0.05, 0.05, 0.9]
    )
    assert [rule_of(one) for one in findings_of(shop, **options)] == [(list("abc"), ["z"])]


def test_each_match_of_a_pattern_gets_its_answer():
    shop = random_shop(6)
    bundles = [plant(shop, [phone, "cable"], n) for phone, n in [("a phone", 300), ("b phone", 30)]]
    assert groups(findings_of(shop, antecedent="*phone")) == list(map(sorted, bundles))


def test_baskets_of_one_item_do_not_hide_a_pair():
    pairs = random_shop(4, 600, 20, 2, 0.1)
    plant(pairs, ["phone", "cable"], 100)
    shop = pairs + [{"phone"}, {"cable"}] * 1000
    (finding,) = findings_of(shop)
    assert finding["lift"] < 1
    assert finding["evidence"].startswith(
        "Among baskets of two or more items, 100% of the 100 with"
    )


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"antecedent": "gin"}, [["gin", "lime", "tonic"], ["gin", "vermouth"]]),
        ({"consequent": "vermouth"}, [["gin", "vermouth"]]),
        ({"include": "j*"}, [["jam", "tea"]]),
        ({"include": ["gin", "lime"]}, [["gin", "lime", "tonic"]]),
        ({"antecedent": ["gin", "lime"]}, [["gin", "lime", "tonic"]]),
        ({"antecedent": "tea", "consequent": "gin"}, []),
        ({"exclude": "gin"}, [["jam", "tea"], ["lime", "tonic"]]),
        ({"min_consequent": 2}, [["gin", "lime", "tonic"]]),
        ({"top": 1}, [["gin", "lime", "tonic"]]),
        ({"target": "findings", "min_count": 100}, [["gin", "lime", "tonic"]]),
        (
            {"target": "findings", "antecedent": "gin", "confidence": "50%"},
            [["gin", "lime", "tonic"]],
        ),
        ({"target": "findings", "where": "lift>30"}, [["jam", "tea"]]),
    ],
)
def test_a_question_is_answered(deli, options, wanted):
    findings = findings_of(deli, **options)
    assert groups(findings) == wanted
    for side in ("antecedent", "consequent"):
        named = options.get(side, [])
        assert all(
            set([named] if isinstance(named, str) else named) <= set(one[side]) for one in findings
        )


def test_the_limits_on_lengths_apply_to_the_leading_rule():
    shop = with_interaction(random_shop(1, 4000), "ab", 0.1, [0.002, 0.002, 0.9])
    plant(shop, ["tea", "jam"], 90)
    assert [rule_of(one) for one in findings_of(shop, min_length=3)] == [(["a", "b"], ["z"])]
    assert groups(findings_of(shop, max_length=2)) == [["a", "z"], ["b", "z"], ["jam", "tea"]]


def test_a_holdout_measures_the_leading_rule(deli):
    found = list(mrtool.mine(as_lists(deli), holdout="30%"))
    assert len(found) == 3
    for finding in found:
        items = finding["antecedent"] + finding["consequent"]
        assert finding["count"] + finding["holdout_count"] == count_of(items, deli)
        assert finding["holdout_confidence"] == 1


def test_a_taxonomy_finds_what_only_groups_show_and_repeats_nothing(deli, tmp_path):
    generator = random.Random(6)
    shop = [set(basket) for basket in deli]
    for basket in generator.sample(shop, 100):
        basket.update([f"wine{generator.randrange(40)}", f"cheese{generator.randrange(40)}"])
    rows = [(f"{kind}{number}", kind) for kind in ("wine", "cheese") for number in range(40)]
    rows += [("tea", "drinks"), ("i9", "drinks"), ("jam", "spreads"), ("i8", "spreads")]
    path = tmp_path / "aisles.csv"
    path.write_text("".join(f"{item},{parent}\n" for item, parent in rows))
    found = groups(mrtool.mine(as_lists(shop), taxonomy=path))
    assert found == [["cheese", "wine"], *groups(findings_of(deli))]


def test_groups_that_share_a_member_are_no_finding(deli, tmp_path):
    path = tmp_path / "aisles.csv"
    path.write_text("i1,cold\ni1,fresh\ni50,cold\ni60,fresh\n")
    assert groups(mrtool.mine(as_lists(deli), taxonomy=path)) == groups(findings_of(deli))


def test_weights_count_as_repeated_baskets(deli):
    weights = [1 + number % 2 for number in range(len(deli))]
    table = pa.table({"items": as_lists(deli), "n": weights})
    repeated = [basket for basket, n in zip(deli, weights, strict=True) for _ in range(n)]
    assert list(mrtool.mine(table, weight_column="n")) == findings_of(repeated)


@pytest.mark.oracle
def test_the_bytes_do_not_depend_on_workers_or_memory(tmp_path):
    # There are more baskets than the sample takes, and more rows than the small budget holds.
    shop = with_interaction(random_shop(8, 70_000, 300), "ab", 0.5, [0.9, 0.1, 0.9])
    plant(shop, ["gin", "tonic", "lime"], 40)
    path = tmp_path / "shop.dat"
    path.write_text("".join(" ".join(basket) + "\n" for basket in as_lists(shop)))
    outputs = []
    for options in ({"workers": 1}, {"workers": 2, "memory": "4M", "split_size": "100K"}):
        events = []
        mrtool.mine(path, output=tmp_path / "out.jsonl", listeners=[events.append], **options)
        outputs.append((tmp_path / "out.jsonl").read_bytes())
        assert any(getattr(event, "name", "") == "project" for event in events) == (
            "memory" in options
        )
    assert outputs[0] == outputs[1]
    assert groups(mrtool.mine(path)) == [["a", "b", "z"], ["gin", "lime", "tonic"]]


def test_the_search_says_where_it_stops_and_top_goes_further():
    shop = [[f"a{number}", f"b{number}"] for number in range(1010)] * 8
    events = []
    assert len(mrtool.mine(shop, listeners=[events.append])) == 1000
    assert FindingsCapped(1000) in events
    assert len(mrtool.mine(shop, top=2000)) == 1010


@pytest.mark.parametrize(
    "shop", [[["a"]], [["a", "b"]] * 50, [["a"], ["b"]] * 50, [["a", "b"], []] * 2]
)
@pytest.mark.parametrize("target", ["findings", "negative"])
def test_a_shop_that_can_show_nothing_has_no_results(shop, target):
    assert list(mrtool.mine(shop, target=target)) == []
