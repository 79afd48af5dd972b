"""`recommend` on past orders and on weighted rules."""

import csv
import json
from collections import defaultdict

import pytest

import mrtool
from mrtool.errors import InputError, UsageError
from tests.conftest import GROCERIES
from tests.mining.recommend.test_pipeline import SHOP
from tests.support.inputs import as_csv, save_file
from tests.support.shops import as_lists

HISTORY, BASKETS = as_lists(SHOP[:1400]), as_lists(SHOP[1400:])


@pytest.fixture(scope="module")
def weighted():
    return mrtool.mine(HISTORY, target="recommendations")


@pytest.mark.oracle
def test_a_score_is_the_sum_of_the_weights_and_the_reason_is_the_heaviest(weighted):
    rules = list(weighted)
    lists = defaultdict(list)
    for row in mrtool.recommend(weighted, BASKETS, top=7):
        lists[int(row["basket"]) - 1].append(row)
    for number, basket in enumerate(BASKETS):
        fired = defaultdict(list)
        for rule in rules:
            if set(rule["antecedent"]) <= set(basket) and rule["consequent"][0] not in basket:
                fired[rule["consequent"][0]].append(rule)
        scores = {item: sum(rule["weight"] for rule in own) for item, own in fired.items()}
        rows = lists[number]
        assert [row["score"] for row in rows] == pytest.approx([scores[x["item"]] for x in rows])
        assert [row["score"] for row in rows] == sorted((x["score"] for x in rows), reverse=True)
        passed_over = {item for item, own in fired.items() if len(own) > 1}
        passed_over -= {row["item"] for row in rows}
        assert len(rows) == 7
        assert all(scores[item] <= rows[-1]["score"] + 1e-9 for item in passed_over)
        for row in rows:
            best = max([0, *(one["weight"] for one in fired[row["item"]] if one["antecedent"])])
            assert row["source"] == ("rule" if best else "best-seller")
            assert row["weight"] == best if best else row["antecedent"] == []


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet", "xlsx"])
def test_saved_rules_suggest_what_the_history_does(tmp_path, suffix):
    history = [basket for basket in HISTORY if len(basket) < 4]
    mrtool.mine(history, target="recommendations", output=tmp_path / f"rules.{suffix}")
    saved, direct = (mrtool.recommend(x, BASKETS) for x in (tmp_path / f"rules.{suffix}", history))
    for name in ("basket", "item", "score", "antecedent", "count"):
        assert saved[name] == direct[name]


def test_each_item_gets_its_heaviest_rules_and_only_then_best_sellers(weighted):
    rules = sorted(weighted, key=lambda rule: (-rule["weight"], rule["consequent"]))
    lists = defaultdict(list)
    for row in mrtool.recommend(HISTORY, per_item=True, top=40):
        lists[row["basket"]].append(row)
    assert set(lists) == set().union(*HISTORY)
    for name, rows in lists.items():
        own = [x["consequent"][0] for x in rules if x["antecedent"] == [name] and x["weight"] > 0]
        assert [row["item"] for row in rows if row["source"] == "rule"] == own[:40]
        counts = [row["count"] for row in rows[len(own) :]]
        assert counts == sorted(counts, reverse=True)
    assert any(rows[-1]["source"] == "best-seller" for rows in lists.values())


def test_the_command_learns_from_a_pipe_and_marks_best_sellers(cli, tmp_path):
    baskets = save_file(tmp_path, "gin,ham\nunknown,other\n")
    arguments = ("recommend", "-", baskets, "--top", "2", "--format")
    lines = cli(*arguments, "table", stdin=GROCERIES.read_bytes()).stdout.decode().splitlines()
    assert "  because of " in lines[1]
    assert lines[4].startswith("  1. whole milk  a best-seller  (in 37.")
    rows = csv.DictReader(
        cli(*arguments, "csv", stdin=GROCERIES.read_bytes()).stdout.decode().splitlines()
    )
    assert [(x["source"], x["antecedent"] == "[]") for x in rows] == [
        *[("rule", False)] * 2,
        *[("best-seller", True)] * 2,
    ]


def test_new_baskets_match_the_history_by_code_whatever_their_layout(tmp_path):
    lines = [("order_id", "sku", "description")]
    for order in range(80):
        pair = (
            [("A100", "Tea"), ("A200", "Jam")] if order % 2 else [("B300", "Ink"), ("B400", "Pen")]
        )
        lines += [(order, *product) for product in pair]
    history = save_file(tmp_path, as_csv(lines))
    renamed = save_file(tmp_path, "order_id,sku,description\n1,B300,Black ink\n1,C1,Hat\n", "a.csv")
    plain = save_file(tmp_path, "B300,C1\n", "b.txt")
    for baskets, options in [(renamed, {}), (plain, {}), (plain, {"basket_column": "order_id"})]:
        [row] = mrtool.recommend(history, baskets, top=1, **options)
        assert (row["antecedent"], row["item"]) == (["Ink"], "Pen")


def test_a_backtest_counts_the_hits_of_rules_and_of_best_sellers(cli, tmp_path):
    history = [["a", "b"]] * 50 + [["c", "d"]] * 30 + [["e", "f"]] * 20
    later = [["c", "d"]] * 6 + [["x", "y"]] * 2 + [["a"]]
    found = mrtool.recommend(history, later, backtest=True, top=1)
    assert (found.baskets, found.hits, found.hit_rate, found.served) == (8, 6, 0.75, 1)
    assert (found.best_sellers.hits, found.best_sellers.coverage) == (0, 0.2)
    plain = mrtool.recommend(mrtool.mine(history, min_count=2), later, backtest=True, top=1)
    assert (plain.hits, plain.served) == (6, 0.75)
    shown = json.loads(cli("recommend", GROCERIES, "--backtest", "--format", "json").stdout)
    assert shown["hit_rate"] > shown["best_sellers"]["hit_rate"] > 0


def test_a_backtest_tries_the_latest_orders_wherever_they_stand(tmp_path):
    lines = [("order_id", "date", "item")]
    for order in range(100):
        day, items = ("2024-06-01", "xy") if order < 20 else (f"2024-05-{order % 9 + 10}", "ab")
        lines += [(order, day, f"item {item}") for item in items]
    found = mrtool.recommend(save_file(tmp_path, as_csv(lines)), backtest=True)
    assert (found.baskets, found.hits) == (20, 0)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_group_is_never_suggested_for_one_of_its_members(tmp_path, suffix):
    taxonomy = save_file(tmp_path, "milk,dairy\ncheese,dairy\nbread,bakery\n")
    orders = [["milk", "bread"], ["cheese", "bread", "tea"], ["soap", "brush"]] * 3
    rules = tmp_path / f"rules.{suffix}"
    mrtool.mine(orders, taxonomy=taxonomy, min_count=2, output=rules)
    for options in ({}, {"taxonomy": taxonomy}):
        items = mrtool.recommend(rules, [["milk", "bread"]], top=9, **options)["item"].to_pylist()
        assert sorted(items) == ["cheese", "tea"]
    assert "dairy" in mrtool.recommend(rules, [["bread"]], taxonomy=taxonomy)["item"].to_pylist()
    assert mrtool.recommend(rules, [["soap"]], taxonomy=taxonomy)["item"].to_pylist() == ["brush"]


def test_plain_rules_that_serve_few_baskets_point_to_the_history(cli, tmp_path):
    mrtool.mine(GROCERIES, support="1%", confidence="99%", output=tmp_path / "rules.csv")
    assert "Most baskets got nothing" in cli("recommend", "rules.csv", GROCERIES).stderr


def test_mistakes_are_named(tmp_path, weighted):
    weighted.write(tmp_path / "rules.csv")
    for arguments, options, message in [
        ((HISTORY,), {}, "give BASKETS, or --per-item"),
        ((HISTORY, BASKETS), {"per_item": True}, "leave out BASKETS"),
        ((weighted,), {"backtest": True}, "needs later orders"),
        ((GROCERIES, tmp_path / "rules.csv"), {}, "give it before the baskets"),
        ((HISTORY, [["i1"]]), {"backtest": True}, "none can be hidden"),
    ]:
        with pytest.raises((UsageError, InputError), match=message):
            mrtool.recommend(*arguments, **options)


def test_a_few_baskets_are_read_with_the_help_of_the_known_items(tmp_path):
    orders = GROCERIES.with_name("orders.csv")
    for text, basket in [
        ("whole milk\n", ["whole milk"]),
        ("gin,ham\nodd,other\n", ["gin", "ham"]),
    ]:
        found = mrtool.recommend(orders, save_file(tmp_path, text))
        assert list(found)[:5] == list(mrtool.recommend(orders, [basket]))


def test_a_dropped_item_is_never_suggested(weighted):
    for rules in (HISTORY, weighted):
        assert "i0" in mrtool.recommend(rules, BASKETS)["item"].to_pylist()
        assert "i0" not in mrtool.recommend(rules, BASKETS, drop_item="i0")["item"].to_pylist()
