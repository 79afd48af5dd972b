"""A comparison in each format, and as a gate."""

import csv
import json

import pyarrow.parquet as pq
import pytest

import mrtool

NAME = "=<b>figs\x1b"
OLD, NEW = [["tea"]] * 50 + [["jam"]] * 50, [["tea"]] * 50 + [["jam"]] * 25 + [[NAME]] * 25


def written(path, new=NEW):
    rows = mrtool.compare(OLD, new, output=path)
    return list(rows), path.read_bytes()


def test_the_formats_for_programs_have_the_same_rows(tmp_path):
    rows, content = written(tmp_path / "a.json")
    assert json.loads(content) == rows
    assert rows[0]["evidence"] == f"In new, 25% of the 100 baskets have {NAME}, against 0% in old"
    written(tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == rows
    first = next(csv.DictReader(written(tmp_path / "a.csv")[1].decode().splitlines()))
    assert (json.loads(first["consequent"]), first["antecedent"]) == ([NAME], "[]")
    assert written(tmp_path / "a.xlsx")[1].startswith(b"PK")
    assert json.loads(written(tmp_path / "b.json", OLD)[1]) == []


def test_the_table_is_in_words_and_says_when_nothing_differs(tmp_path):
    heading, _, first, *_ = written(tmp_path / "a.txt")[1].decode().splitlines()
    assert heading == "new (100 baskets) against old (100)"
    assert first.startswith("      25%       0%  More baskets have =<b>figs")
    assert "\x1b" not in first
    assert written(tmp_path / "b.txt", OLD)[1].startswith(b"Nothing differs")


@pytest.mark.parametrize(
    ("new", "lead"), [(NEW, b"25% of the 100 baskets"), (OLD, b"Nothing differs")]
)
def test_the_report_leads_with_the_answer(tmp_path, new, lead):
    page = written(tmp_path / "a.html", new)[1]
    assert lead in page.partition(b'class="lead"')[2].partition(b"</p>")[0]
    assert b"<b>figs" not in page


def test_the_gate_fails_after_the_output_is_written(cli, tmp_path):
    (tmp_path / "old.txt").write_text("tea jam\n" * 40)
    (tmp_path / "new.txt").write_text("tea figs\n" * 40)
    cli("compare", "old.txt", "new.txt", "--fail-on-change", "-o", "out.csv", status=3)
    assert "figs" in (tmp_path / "out.csv").read_text()
    assert not mrtool.compare(OLD, OLD, fail_on_change=True)
