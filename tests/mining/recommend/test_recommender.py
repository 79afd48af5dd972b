"""Suggestions follow the best rules, and keep their names in every format."""

import csv
import io
import json

import pyarrow.parquet as pq
import pytest

import mrtool
from tests.support.oracle import random_baskets
from tests.support.rules import ODD_NAMES


def brute_force(rules, baskets, top, sort):
    def best_first(rule):
        return (
            -rule[sort],
            -rule["confidence"],
            -rule["lift"],
            -rule["count"],
            rule["antecedent"],
            rule["consequent"],
        )

    ranked = sorted(rules, key=best_first)
    for number, basket in enumerate(map(set, baskets), 1):
        best = {}
        for rule in ranked:
            if basket.issuperset(rule["antecedent"]):
                for item in rule["consequent"]:
                    if item not in basket:
                        best.setdefault(item, rule)
        for rank, (item, rule) in enumerate(list(best.items())[:top], 1):
            yield {"basket": str(number), "rank": rank, "item": item} | rule


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(15))
def test_suggestions_match_brute_force(seed):
    baskets = [[f"n{item}" for item in basket] for basket in random_baskets(seed, 120, 15, 5)]
    old, new = baskets[:80], baskets[80:]
    rules = mrtool.mine(old, min_count=2, confidence=0.3)
    top = 1 + seed % 4
    sort = "lift" if seed % 2 else "confidence"
    suggestions = mrtool.recommend(rules, new, top=top, sort=sort).to_pylist()
    assert suggestions
    assert suggestions == list(brute_force(rules, new, top, sort))


@pytest.fixture
def shop(tmp_path):
    mrtool.mine(
        [["tea", name] for name in ODD_NAMES],
        min_count=1,
        confidence=0,
        output=tmp_path / "rules.csv",
    )
    (tmp_path / "orders.csv").write_text("order_id,item\nA-1,tea\n=2+2,tea\n=2+2,[x]\nB,eggs\n")
    return ["recommend", "rules.csv", "orders.csv", "--top", 20]


def test_names_and_ids_stay_text(cli, tmp_path, shop):
    rows = json.loads(cli(*shop, "--format", "json").stdout)
    assert {row["item"] for row in rows if row["basket"] == "A-1"} == set(ODD_NAMES)
    assert {row["item"] for row in rows if row["basket"] == "=2+2"} == set(ODD_NAMES) - {"[x]"}
    assert list(map(json.loads, cli(*shop, "--format", "jsonl").stdout.splitlines())) == rows
    cli(*shop, "-o", "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == rows
    for name, delimiter in (("csv", ","), ("tsv", "\t")):
        text = cli(*shop, "--format", name).stdout.decode()
        cells = list(csv.reader(io.StringIO(text), delimiter=delimiter))[1:]
        assert [json.loads(row[2]) for row in cells] == [[row["item"]] for row in rows]
        assert not any(cell.startswith(tuple("=+-@")) for row in cells for cell in row)
    done = cli(*shop, "--format", "table")
    assert b"\x1b" not in done.stdout
    assert done.stdout.startswith(b"Basket A-1\n  1. ")
    assert "17 suggestions for 2 of 3 baskets" in done.stderr


def test_rules_across_levels(tmp_path):
    (tmp_path / "groups.csv").write_text("Green\xa0Tea,tea\nblack tea,tea\n")
    options = {"taxonomy": tmp_path / "groups.csv"}
    rules = mrtool.mine([["green tea", "jam"], ["black tea", "jam"]], min_count=2, **options)
    assert mrtool.recommend(rules, [["black tea"]], **options)["item"].to_pylist() == ["jam"]


def test_no_rules_give_no_suggestions(tmp_path):
    mrtool.mine([["a"]], min_count=1, output=tmp_path / "rules.csv")
    assert mrtool.recommend(tmp_path / "rules.csv", [["a"]]).num_rows == 0


def test_numbers_fall_into_the_intervals_of_the_rules():
    people = [{"age": age, "drink": "tea" if age > 49 else "cola"} for age in range(20, 80)]
    rules = mrtool.mine(people, support="10%", confidence="100%", consequent="drink=*")
    ages = [20, 49, 49.5, 79, 200]
    found = mrtool.recommend(rules, [{"age": age, "town": "Ely"} for age in ages])
    assert found["item"].to_pylist() == ["drink=cola"] * 2 + ["drink=tea"] * 2


def test_a_weighted_row_gets_one_list(tmp_path):
    rules = mrtool.mine([["tea", "jam"]], min_count=1)
    (tmp_path / "orders.csv").write_text("order,item,n\n1,tea,3\n2,jam,2\n")
    with pytest.raises(mrtool.UsageError, match="--weight-column does not apply"):
        mrtool.recommend(rules, tmp_path / "orders.csv", weight_column="n")
    mrtool.init(tmp_path / "orders.csv", tmp_path / "shop", weight_column="n")
    assert mrtool.recommend(rules, tmp_path / "shop")["item"].to_pylist() == ["jam", "tea"]
