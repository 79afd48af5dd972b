import csv
import io
import json

import pyarrow.parquet as pq
import pytest

import mrtool
from tests.conftest import GROCERIES
from tests.support.shops import as_lists, plant, random_shop

ODD_NAMES = ["=1+1", 'salt, "fine"', "red\x1b[31m", "100%s"]


@pytest.fixture(scope="module")
def findings():
    shop = random_shop(1)
    plant(shop, ODD_NAMES, 90)
    plant(shop, ["tea", "jam"], 50)
    return mrtool.mine(as_lists(shop), target="findings", measures="conviction")


def written(findings, path):
    findings.write(path)
    text = path.read_text()
    assert "\x1b" not in text
    return text


def test_json_and_parquet_hold_every_column(findings, tmp_path):
    rows = list(findings)
    findings.write(tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == rows
    as_json = [row | {"conviction": "inf"} for row in rows]
    assert json.loads(written(findings, tmp_path / "out.json")) == as_json
    assert list(map(json.loads, written(findings, tmp_path / "out.jsonl").splitlines())) == as_json


def test_csv_holds_all_but_the_rules_behind(findings, tmp_path):
    first, second = csv.DictReader(io.StringIO(written(findings, tmp_path / "out.csv")))
    assert list(first) == [name for name in findings[0] if name != "rules"]
    assert sorted(json.loads(first["group"])) == sorted(ODD_NAMES)
    assert second["evidence"] == findings[1]["evidence"]
    assert float(second["surprise"]) == findings[1]["surprise"]


def test_a_table_has_a_line_of_words_for_each(findings, tmp_path):
    first, second = written(findings, tmp_path / "out.txt").splitlines()
    assert "(conviction inf). These also go with " in first
    assert second == findings[1]["evidence"] + " (conviction inf)."


@pytest.mark.parametrize(
    ("options", "target"),
    [
        ({}, "findings"),
        (
            {"top": 3, "include": "a", "max_length": 3, "where": [], "non_redundant": False},
            "findings",
        ),
        *(({name: 1}, "rules") for name in ("support", "min_count", "min_lift", "max_results")),
        ({"confidence": 0}, "rules"),
        ({"confidence": "50%"}, "rules"),
        ({"algorithm": "hybrid"}, "rules"),
        ({"sort": "lift"}, "rules"),
        ({"measures": "phi"}, "rules"),
        ({"where": "lift>1"}, "rules"),
        ({"non_redundant": True}, "rules"),
        ({"significant": "5%"}, "rules"),
    ],
)
def test_findings_are_the_default_unless_an_option_asks_for_rules(options, target):
    assert mrtool.mine([["a", "b"], ["c"]], **options).target == target


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"target": "findings", "algorithm": "apriori"},
            "--algorithm is not for --target findings",
        ),
        ({"target": "negative", "support": "1%"}, "--support is not for --target negative"),
        ({"target": "negative", "min_length": 3}, "finds pairs"),
        ({"min_length": 7}, "at most 6 items"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.mine([["a", "b"]], **options)


def test_no_findings_are_said_plainly_with_the_way_to_rules(cli):
    done = cli("mine", "-", stdin=b"tea,jam\ntea,milk\njam,milk\n")
    assert done.stdout.decode().split()[-2:] == ["group", "evidence"]
    assert "Nothing stands out" in done.stderr
    assert "--target rules" in done.stderr
    asked = cli("mine", GROCERIES, "--include", "batteries")
    assert "Nothing stands out for this question" in asked.stderr


def test_a_report_of_a_slice_does_not_claim_to_hold_the_best(findings, tmp_path):
    text = written(findings[1:], tmp_path / "out.html")
    assert "This report is made from 1 of the 2 that were found" in text
