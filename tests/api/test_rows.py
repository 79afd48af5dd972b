"""Results, suggestions and predictions in Python: positions, slices, frames and notebooks."""

import copy
import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mrtool
from mrtool.api.rows import pick_rows
from tests.conftest import GROCERIES
from tests.support.tables import CUSTOMERS


@pytest.fixture(scope="module")
def rules():
    return mrtool.mine(GROCERIES, support="2%", workers=1)


@pytest.fixture(scope="module")
def suggestions(rules):
    return mrtool.recommend(rules, GROCERIES, split_size="32K", workers=1)


@pytest.fixture(scope="module")
def predictions():
    model = mrtool.train(CUSTOMERS, label="left", workers=1)
    return mrtool.predict(model, CUSTOMERS, split_size="2K", workers=1)


@pytest.fixture(scope="module")
def findings():
    return mrtool.mine(GROCERIES, workers=1)


@pytest.fixture(params=["rules", "suggestions", "predictions"])
def rows(request):
    return request.getfixturevalue(request.param)


def test_rows_are_picked_across_batches():
    rng = random.Random(0)
    whole = pa.record_batch({"n": range(30)})
    batches = [whole[:7], whole[7:7], whole[7:8], whole[8:]]
    for _ in range(500):
        ends = [rng.choice([None, rng.randint(-35, 35)]) for _ in range(2)]
        positions = range(30)[slice(*ends, rng.choice([1, 2, 9, -1, -4]))]
        picked = pick_rows(iter(batches), positions)
        assert [n for batch in picked for n in batch["n"].to_pylist()] == list(positions)


def test_positions_and_slices_are_those_of_a_list(rows):
    listed = list(rows)
    assert len(listed) == len(rows) > 25
    assert [rows[0], rows[-1], rows[np.int64(7)]] == [listed[0], listed[-1], listed[7]]
    assert list(rows.head()) == listed[:5]
    assert list(rows.head(-3)) == listed[:-3]
    part = rows[20:2:-3][1:]
    assert type(part) is type(rows)
    assert part.to_arrow().to_pylist() == listed[20:2:-3][1:]
    assert len(rows) == len(listed)
    with pytest.raises(IndexError):
        rows[len(rows)]
    with pytest.raises(TypeError, match="to_pandas"):
        rows[[1, 2]]


def test_an_empty_slice_has_the_columns(rows):
    assert list(rows[:0].to_pandas()) == list(rows[0])
    assert "<td" not in rows[:0]._repr_html_()


def test_a_slice_writes_like_the_whole(rules, tmp_path):
    rules.write(tmp_path / "all.csv")
    rules[3:6].write(tmp_path / "some.csv")
    header, *lines = (tmp_path / "all.csv").read_text().splitlines()
    assert (tmp_path / "some.csv").read_text().splitlines() == [header, *lines[3:6]]


def test_frames_group_and_merge_by_items(rules, suggestions):
    frame = rules[1:].to_pandas()
    assert list(frame) == list(rules[0])
    assert list(frame["antecedent"]) == [tuple(rule["antecedent"]) for rule in rules[1:]]
    milk = sum(rule["consequent"] == ["whole milk"] for rule in rules[1:])
    assert frame.groupby("consequent").size()[("whole milk",)] == milk > 0
    merged = suggestions.to_pandas().merge(rules.to_pandas(), on=["antecedent", "consequent"])
    assert len(merged) == len(suggestions)
    assert merged["lift_x"].equals(merged["lift_y"])


def test_findings_show_their_evidence_and_group_but_not_the_rules_behind(findings):
    first = findings[0]
    frame = findings.to_pandas()
    assert list(frame) == [name for name in first if name != "rules"]
    assert frame.groupby("group").size()[tuple(first["group"])] == 1
    html = findings.head(1)._repr_html_()
    assert f">{first['evidence']}</td>" in html
    assert f">{', '.join(first['group'])}</td>" in html
    assert ">rules<" not in html
    assert list(findings[::-2]) == list(findings)[::-2]


def test_a_frame_serves_as_rules(rules, suggestions):
    assert mrtool.recommend(rules.to_pandas(), GROCERIES, workers=1) == suggestions


def test_a_notebook_shows_the_first_rows(rows):
    html = rows._repr_html_()
    assert html.count("<tr>") == 21
    assert f"{len(rows):,} " in html
    assert "These are the first 20" in html


def test_a_notebook_shows_names_as_text():
    html = mrtool.mine([["<b>x</b>", "a, \x1bb"], ["c"]], min_count=1)._repr_html_()
    assert ">&lt;b&gt;x&lt;/b&gt;</td>" in html
    assert ">&quot;a, \\u001bb&quot;</td>" in html
    assert ">50.0%</td>" in html


def test_results_that_went_to_a_file_have_no_table(tmp_path):
    result = mrtool.mine([["a", "b"]], min_count=1, output=tmp_path / "rules.csv")
    assert result._repr_html_() is None


@pytest.mark.parametrize("name", ["suggestions", "predictions"])
def test_they_still_serve_as_arrow_tables(name, request):
    rows = request.getfixturevalue(name)
    table = rows.to_arrow()
    assert isinstance(table, pa.Table)
    first = table.column_names[0]
    assert (rows.schema, rows.num_rows, rows[first]) == (table.schema, len(table), table[first])
    assert rows.slice(0, 3).to_pylist() == rows[:3].to_pylist() == list(rows.head(3))
    assert rows == table == pa.table(rows) == pickle.loads(pickle.dumps(rows)) == copy.copy(rows)
    assert rows != rows[1:]
    assert pl.DataFrame(rows).shape == np.asarray(rows).shape == rows.shape
    assert isinstance(rows.to_pandas(types_mapper=pd.ArrowDtype)[first].dtype, pd.ArrowDtype)
