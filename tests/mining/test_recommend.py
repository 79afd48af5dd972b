import csv
import io
import json

import pyarrow.parquet as pq
import pytest

import mrtool
from tests.support.oracle import random_baskets

NAMES = ["salt, coarse", '12" pan', "[x]", "(y)", "=1+1", "@SUM(A1)", "\x1b[31mred", "==>", "茶\\"]


def brute_force(rules, baskets, top, sort):
    def merit(rule):
        return (
            -rule[sort],
            -rule["confidence"],
            -rule["lift"],
            -rule["count"],
            rule["antecedent"],
            rule["consequent"],
        )

    ranked = sorted(rules, key=merit)
    for number, basket in enumerate(map(set, baskets), 1):
        best = {}
        for rule in ranked:
            for item in rule["consequent"] if basket.issuperset(rule["antecedent"]) else ():
                if item not in basket:
                    best.setdefault(item, rule)
        for rank, (item, rule) in enumerate(list(best.items())[:top], 1):
            yield {"basket": str(number), "rank": rank, "item": item} | rule


@pytest.mark.parametrize("seed", range(15))
def test_suggestions_match_brute_force(seed):
    old, new = (
        [[f"n{one}" for one in b] for b in random_baskets(seed, n, 15, 5)] for n in (80, 120)
    )
    rules, top, sort = (
        mrtool.mine(old, min_count=2, confidence=0.3),
        1 + seed % 4,
        ["confidence", "lift"][seed % 2],
    )
    suggestions = mrtool.recommend(rules, new[80:], top=top, sort=sort).to_pylist()
    assert suggestions
    assert suggestions == list(brute_force(rules, new[80:], top, sort))


@pytest.mark.parametrize(
    "name", ["r.csv", "r.tsv", "r.jsonl", "r.json", "r.parquet", "r.fimi", "r.csv.gz"]
)
def test_odd_names_survive_every_format_of_rules(tmp_path, name):
    pairs = [[NAMES[n - 1], one] for n, one in enumerate(NAMES)]
    mrtool.mine(pairs, min_count=1, measures="all", output=tmp_path / name)
    table = mrtool.recommend(tmp_path / name, [[one] for one in NAMES])
    made = {(row["antecedent"][0], row["item"]) for row in table.to_pylist()}
    assert made == {*map(tuple, pairs), *(tuple(pair[::-1]) for pair in pairs)}


@pytest.fixture
def shop(tmp_path):
    mrtool.mine(
        [["tea", name] for name in NAMES], min_count=1, confidence=0, output=tmp_path / "rules.csv"
    )
    (tmp_path / "orders.csv").write_text("order_id,item\nA-1,tea\n=2+2,tea\n=2+2,[x]\nB,eggs\n")
    return ["recommend", "rules.csv", "orders.csv", "--top", 20]


def test_names_and_ids_stay_text(cli, tmp_path, shop):
    rows = json.loads(cli(*shop, "--format", "json").stdout)
    assert {row["item"] for row in rows if row["basket"] == "A-1"} == set(NAMES)
    assert {row["item"] for row in rows if row["basket"] == "=2+2"} == set(NAMES) - {"[x]"}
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


def test_rules_that_a_spreadsheet_saved_again(tmp_path):
    text = 'Rules\r\n\r\nConfidence;Consequent;Antecedent\r\n0,5;"[""jam""]";"[""thé""]"\r\n;;\r\n'
    (tmp_path / "rules.csv").write_bytes(text.encode("cp1252"))
    (row,) = mrtool.recommend(tmp_path / "rules.csv", [["THÉ"]], ignore_case=True).to_pylist()
    assert (row["item"], row["confidence"]) == ("jam", 0.5)


def test_rules_across_levels(tmp_path):
    (tmp_path / "groups.csv").write_text("Green\xa0Tea,tea\nblack tea,tea\n")
    options = {"taxonomy": tmp_path / "groups.csv"}
    rules = mrtool.mine([["green tea", "jam"], ["black tea", "jam"]], min_count=2, **options)
    assert mrtool.recommend(rules, [["black tea"]], **options)["item"].to_pylist() == ["jam"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tea,jam\n", "has no column of antecedents"),
        ('{"items":["a"],"count":1}\n', "line 1: this is an itemset"),
        (
            'antecedent\tconsequent\tconfidence\n["a"]\t["b"]\t1\n["a"]\t["b',
            "line 3: the row has fewer cells",
        ),
        ('antecedent\tconsequent\tconfidence\n["a"]\tb\t1\n', "line 2: the rule is damaged"),
        (
            'antecedent,consequent\n"[""a""]","[""b""]"\n',
            "line 1: this is a rule with no confidence",
        ),
        (
            'antecedent\tconsequent\tconfidence\n["a"]\t["b"]\tn/a\n',
            "its confidence .'n/a' is not a",
        ),
        ("a ==> b (1, 0.5)\na ==> b (1", "line 2: this is not a rule"),
        ('[\n{"antecedent":["a"],"conse', "line 2: this is not"),
    ],
)
def test_a_bad_file_of_rules(tmp_path, text, message):
    (tmp_path / "rules").write_text(text)
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.recommend(tmp_path / "rules", [["a"]])


def test_no_rules_give_no_suggestions(tmp_path):
    mrtool.mine([["a"]], min_count=1, output=tmp_path / "rules.csv")
    assert mrtool.recommend(tmp_path / "rules.csv", [["a"]]).num_rows == 0


def test_numbers_fall_into_the_intervals_of_the_rules():
    people = [{"age": age, "drink": "tea" if age > 49 else "cola"} for age in range(20, 80)]
    rules = mrtool.mine(people, support="10%", confidence="100%", consequent="drink=*")
    ages = [20, 49, 49.5, 79, 200]
    found = mrtool.recommend(rules, [{"age": age, "town": "Ely"} for age in ages])
    assert found["item"].to_pylist() == ["drink=cola"] * 2 + ["drink=tea"] * 2


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "fimi"])
def test_a_long_file_of_rules_is_read_whole_and_its_fault_is_named(tmp_path, suffix):
    baskets, path = random_baskets(1, 60, 12, 9), tmp_path / f"rules.{suffix}"
    rules = mrtool.mine(baskets, min_count=2, confidence=0.3)
    rules.write(path)
    assert len(rules) > 4100
    found, expected = (
        mrtool.recommend(one, baskets, split_size="64K") for one in (path, rules.to_arrow())
    )
    assert found.select(["basket", "confidence"]) == expected.select(["basket", "confidence"])
    lines = path.read_text().split("\n")
    lines[4000] = lines[4000].replace("0.", "0x").replace("1.0", "one")
    path.write_text("\n".join(lines))
    with pytest.raises(mrtool.InputError, match="line 4001: "):
        mrtool.recommend(path, baskets, split_size="64K")


def test_rules_that_pandas_saved_again(tmp_path):
    pairs = [["tea", name] for name in NAMES]
    rules = mrtool.mine(pairs, min_count=1, confidence=0)
    rules.to_pandas().to_csv(tmp_path / "rules.csv")
    assert mrtool.recommend(tmp_path / "rules.csv", pairs) == mrtool.recommend(rules, pairs)
