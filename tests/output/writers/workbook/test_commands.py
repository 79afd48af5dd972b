"""Each command's workbook has the rows of its other formats, and says how it was made."""

import csv
import sys

import pytest

import mrtool
from mrtool.errors import LimitError, UsageError
from mrtool.output.provenance import Provenance
from mrtool.output.writers.workbook import limits
from mrtool.tui.load import load_results
from tests.conftest import GROCERIES
from tests.support.tables import CUSTOMERS
from tests.support.workbooks import number_formats, read_facts, read_sheets

BASKETS = [["tea", "salt, fine", "=jam"], ["tea", "salt, fine"], ["tea"], ["007"]]
DRINKS = ["tea", "coffee", "water"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.xlsx"


@pytest.fixture(scope="module")
def model():
    return mrtool.train(CUSTOMERS, label="left", workers=1)


def test_rules_have_plain_names_and_numbers(path):
    options = {"min_count": 1, "confidence": 1, "measures": "conviction", "include": "=jam"}
    mrtool.mine(BASKETS, output=path, **options)
    header, *rows = read_sheets(path)["Rules"]
    assert header == list(mrtool.mine(BASKETS, **options)[0])
    assert ["=jam", '"salt, fine", tea', 1, 0.25, 1, 2, "inf"] in rows
    assert number_formats(path) == ["@", "@", "#,##0", "0.0%", "0.0%", "#,##0.00", "#,##0.00"]
    facts = read_facts(path)
    assert facts["Command"].startswith("mrtool mine '<Python object>' --min-count 1")
    assert facts["Result"].startswith(f"Found {len(rows)} rules")
    assert facts["lift"].startswith("How many times as often")


def test_itemsets_and_no_results(path):
    mrtool.mine(BASKETS, min_count=1, target="maximal", sort="count", output=path)
    assert ["007", 1, 0.25] in read_sheets(path)["Maximal itemsets"]
    mrtool.mine(BASKETS, min_count=9, output=path)
    assert len(read_sheets(path)["Rules"]) == 1


def test_findings_have_a_sheet_of_the_rules_behind(path):
    findings = mrtool.mine(GROCERIES, workers=1)[1:4]
    findings.write(path)
    sheets = read_sheets(path)
    assert list(sheets) == ["Findings", "Rules behind", "How it was made"]
    header, *rows = sheets["Findings"]
    assert header == ["finding", *findings.to_pandas()]
    assert [[row[0], *row[-2:]] for row in rows] == [
        [number, ", ".join(one["group"]), one["evidence"]] for number, one in enumerate(findings, 1)
    ]
    assert [row[:4] for row in sheets["Rules behind"][1:]] == [
        [number, ", ".join(rule["antecedent"]), ", ".join(rule["consequent"]), rule["count"]]
        for number, one in enumerate(findings, 1)
        for rule in one["rules"]
    ]
    assert read_facts(path)["Selection"].startswith("3 of the")


def test_negative_pairs(path):
    baskets = [[drink, f"a{n % 7}", f"b{n % 11}"] for n in range(400) for drink in DRINKS]
    mrtool.mine(baskets, include="tea", exclude="water", target="negative", output=path)
    header, row = read_sheets(path)["Negative pairs"]
    assert header == ["items", "count", "support", "expected", "surprise"]
    assert row[:2] == ["coffee, tea", 0]


def test_the_bytes_repeat(path, tmp_path):
    mrtool.mine(GROCERIES, support="2%", output=path, workers=1)
    mrtool.mine(GROCERIES, support="2%", split_size="16K").write(tmp_path / "again", "xlsx")
    assert path.read_bytes() == (tmp_path / "again").read_bytes()


def test_no_password_is_stated():
    uri = "postgresql://ann:secret@db/shop"
    assert "secret" not in str(Provenance("recommend", ["rules.csv", uri]).command_and_facts())


def test_the_explorer_exports(path, tmp_path):
    mrtool.mine(BASKETS, min_count=1, output=tmp_path / "rules.csv")
    table = load_results(str(tmp_path / "rules.csv"))
    table.export(table.matching_rows(table.initial_view(None))[:2], str(path))
    assert len(read_sheets(path)["Rules"]) == 3
    assert read_facts(path)["Selection"] == "Exported from the explorer"


def test_suggestions(path):
    mrtool.recommend(mrtool.mine(BASKETS, min_count=2), [["tea"]], output=path)
    _, row = read_sheets(path)["Suggestions"]
    assert row[:6] == ["1", 1, "salt, fine", "tea", '"salt, fine"', 2]
    assert read_facts(path)["Result"].startswith("Made 1 suggestion for 1 of 1 basket")


def test_predictions(path, model):
    mrtool.predict(model, CUSTOMERS, output=path, split_size="2K")
    header, *rows = read_sheets(path)["Predictions"]
    assert header == ["row", "id", "label", "p_no", "p_yes", "rules", "reason"]
    for row, one in zip(rows, mrtool.predict(model, CUSTOMERS), strict=True):
        chances = map(pytest.approx, one["probabilities"].values())
        rules = ", ".join(map(str, one["rules"]))
        assert row == [one["row"], one["id"], one["label"], *chances, rules, one["reason"]]


@pytest.mark.parametrize("title", ["Estimates", "Model", "Evaluation", "Simulation", "Timeline"])
def test_small_outputs_have_the_rows_of_their_csv(tmp_path, path, model, title):
    write = {
        "Estimates": lambda to: mrtool.estimate(BASKETS, output=to),
        "Model": lambda to: mrtool.show(model, output=to),
        "Evaluation": lambda to: mrtool.evaluate(CUSTOMERS, model=model, output=to),
        "Simulation": lambda to: mrtool.simulate(example="wordcount", output=to),
        "Timeline": lambda to: mrtool.simulate(example="wordcount", timeline=to),
    }[title]
    write(path)
    write(tmp_path / "out.csv")
    lines = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    for row, line in zip(read_sheets(path)[title], lines, strict=True):
        for cell, text in zip(row, line, strict=True):
            if type(cell) in (int, float):
                assert cell == pytest.approx(float(text))
            else:
                assert ("" if cell is None else str(cell)).lower() == text.lower()
    assert read_facts(path)["Version"] == f"mrtool {mrtool.__version__}"


def test_an_evaluation_has_its_classes_and_confusion(path, model):
    evaluation = mrtool.evaluate(CUSTOMERS, model=model, output=path)
    sheets = read_sheets(path)
    assert [row[1:] for row in sheets["Confusion"][1:]] == evaluation.confusion
    assert sheets["Classes"][2][1:] == pytest.approx(list(evaluation.by_class["yes"].values()))


def test_show_still_returns_text(path, model):
    assert mrtool.show(model, output=path) == mrtool.show(model)
    with pytest.raises(UsageError, match="give an output too"):
        mrtool.show(model, format="xlsx")


def test_too_many_rows_leave_the_old_file(tmp_path, path, model, monkeypatch):
    rules = mrtool.mine(GROCERIES, support="2%")
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    path.write_text("old")
    run = {"output": path, "scratch": tmp_path}
    for call, remedy in [
        (lambda: mrtool.mine(GROCERIES, support="2%", **run), "rules.*--top"),
        (lambda: mrtool.mine(GROCERIES, support="2%", top=11, **run), "rules.*--top"),
        (lambda: rules.write(path), "rules.*--top"),
        (lambda: mrtool.recommend(rules, GROCERIES, **run), "suggestions.*fewer baskets"),
        (lambda: mrtool.predict(model, CUSTOMERS, **run), "predictions.*--rows"),
        (lambda: mrtool.simulate(example="wordcount", timeline=path), r"attempts.*\.csv"),
    ]:
        with pytest.raises(LimitError, match=f"more than 10 {remedy}"):
            call()
        assert list(tmp_path.iterdir()) == [path]
        assert path.read_text() == "old"
    mrtool.mine(GROCERIES, support="2%", top=10, **run)
    assert len(read_sheets(path)["Rules"]) == 11


def test_where_a_workbook_cannot_go(tmp_path, path, monkeypatch):
    with pytest.raises(UsageError, match="one file, not a folder"):
        mrtool.mine("no-baskets.csv", output=f"{path}/")
    with pytest.raises(UsageError, match="to classify show"):
        mrtool.train("no-rows.csv", path)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises(UsageError, match="write it to a file"):
        mrtool.mine("no-baskets.csv", output="-", format="xlsx")
    assert not list(tmp_path.iterdir())
