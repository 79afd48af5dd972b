"""Findings and negative pairs in the explorer, through Textual's pilot."""

import pytest

import mrtool
from mrtool.tui.load import load
from mrtool.tui.state.result_table import POSITION, ViewSettings
from tests.conftest import GROCERIES
from tests.support.screens import screen_texts

NESTING_FORMATS = ["parquet", "json", "jsonl", "jsonl.gz"]


@pytest.fixture(scope="module")
def findings():
    return mrtool.mine(GROCERIES, target="findings", workers=1)


def saved(results, folder, suffix):
    results.write(folder / f"findings.{suffix}")
    return folder / f"findings.{suffix}"


def words(screen):
    return " ".join(screen.replace("│", " ").split())


@pytest.mark.parametrize("suffix", [*NESTING_FORMATS, "csv", "tsv"])
def test_findings_are_read_in_order_and_exported_as_they_were(findings, tmp_path, suffix):
    table = load(str(saved(findings, tmp_path, suffix)))
    rows = table.matching_rows(table.initial_view(None))
    for row, finding in zip(rows, findings, strict=True):
        assert (table.family(row), table.evidence(row)) == (finding["group"], finding["evidence"])
        rules = finding["rules"] if suffix in NESTING_FORMATS else [finding]
        behind = table.rules_behind(row)
        assert [behind.side_names(number) for number in range(len(behind))] == [
            [rule["antecedent"], rule["consequent"]] for rule in rules
        ]
        assert behind.values("lift").tolist() == [rule["lift"] for rule in rules]
    table.export(rows, str(tmp_path / "exported.csv"))
    assert (tmp_path / "exported.csv").read_text() == saved(findings, tmp_path, "csv").read_text()
    if suffix in NESTING_FORMATS:
        table.export(rows, str(tmp_path / "exported.json"))
        expected = saved(findings, tmp_path, "json").read_text()
        assert (tmp_path / "exported.json").read_text() == expected


def test_a_workbook_has_the_rules_behind_and_can_be_exported(findings, tmp_path):
    table = load(str(saved(findings, tmp_path, "xlsx")))
    table.export(table.matching_rows(table.initial_view(None)), str(tmp_path / "exported.xlsx"))
    for one in (table, load(str(tmp_path / "exported.xlsx"))):
        for row, finding in enumerate(findings):
            counts = one.rules_behind(row).values("count").tolist()
            assert counts == [rule["count"] for rule in finding["rules"]]
            assert one.family(row) == finding["group"]


def test_only_a_term_with_no_side_looks_in_the_family(findings, tmp_path):
    table = load(str(saved(findings, tmp_path, "csv")))
    row, item = next(
        (row, item)
        for row, finding in enumerate(findings)
        for item in finding["group"]
        if item not in finding["antecedent"] + finding["consequent"]
    )
    searches = [f'"{item}"', f'!"{item}"', f'"{item}" =>', f'=> "{item}"']
    found = [row in table.matching_rows(ViewSettings(POSITION, search)) for search in searches]
    assert found == [True, False, False, False]


def test_a_finding_opens_to_its_rules_and_they_to_their_details(findings, tmp_path):
    keys = ["down"], ["enter"], ["end", "enter"], ["escape"], ["escape"]
    listed, opened, detail, closed, back = screen_texts(saved(findings, tmp_path, "parquet"), *keys)
    finding = list(findings)[1]
    assert f"{len(findings)} findings" in listed
    assert f"Family of {len(finding['group'])}" in listed
    assert finding["evidence"] in words(listed)
    assert finding["evidence"] in words(opened)
    assert ", ".join(finding["group"]) in words(opened)
    assert f"{len(finding['rules'])} rule" in opened.splitlines()[0]
    assert f", {finding['rules'][-1]['count']} (" in words(detail)
    assert "Finding 2 of" in closed
    assert back == listed


def test_a_csv_file_says_how_to_get_the_rules_behind(findings, tmp_path):
    opened, detail = screen_texts(saved(findings, tmp_path, "csv"), ["enter"], ["enter"])
    assert "-o findings.parquet" in words(opened)
    assert "With the left side" in detail


def test_no_findings_are_said_plainly(tmp_path):
    mrtool.mine([["tea", "jam"], ["tea"]], target="findings", output=tmp_path / "none.csv")
    (screen,) = screen_texts(tmp_path / "none.csv", ["enter", "right", "space"])
    assert "nothing stood out from chance" in words(screen)
    assert "--target rules" in words(screen)


def test_negative_pairs_show_what_chance_would_give(tmp_path):
    baskets = [[drink, f"snack {n % 7}"] for n in range(200) for drink in ("tea", "coffee")]
    baskets += [[f"snack {n % 7}", f"fruit {n % 11}"] for n in range(400)]
    pairs = mrtool.mine(baskets, target="negative", workers=1)
    first = next(iter(pairs))
    listed, opened = screen_texts(saved(pairs, tmp_path, "csv"), [], ["enter"])
    assert listed.splitlines()[3].split() == ["items", "count", "expected", "surprise"]
    left, right = first["items"]
    sentence = f"both {left} and {right}, where chance would give about {first['expected']:.0f}."
    assert sentence in words(listed)
    assert sentence in words(opened)
