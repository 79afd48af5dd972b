import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import mrtool
from tests.support.classifier_tables import mixed_rows

ROWS = mixed_rows(0, 200)


@pytest.fixture(scope="module")
def model():
    return mrtool.train(ROWS)


@pytest.mark.parametrize(("suffix", "name"), [("sql", "sql"), ("py", "python"), ("pmml", "pmml")])
def test_the_suffix_names_the_format(tmp_path, model, suffix, name):
    path = tmp_path / f"model.{suffix}"
    assert (
        mrtool.export(model, output=path) == path.read_text() == mrtool.export(model, format=name)
    )


@pytest.mark.parametrize(
    ("given", "created"),
    [
        ("new rows", '"new rows"'),
        ("main.step1", "step1"),
        ("step0", "step0"),
        ('"a.""b"', '"a.""b"'),
    ],
)
def test_the_query_reads_any_table_and_keeps_columns(model, given, created):
    query = mrtool.export(model, format="sql", table=given, keep_column="row's id")
    [expected] = mrtool.predict(model, ROWS[:1])["label"].to_pylist()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f'CREATE TABLE {created} ("row\'s id", age, plan, spend, fate)')
        database.execute(f"INSERT INTO {created} VALUES (7, ?, ?, ?, ?)", list(ROWS[0].values()))
        assert database.execute(query).fetchone()[:2] == (7, expected)
        database.execute(f"ALTER TABLE {created} DROP COLUMN age")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(query)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give --format sql, python or pmml"),
        ({"format": "csv"}, "choose from sql, python, pmml"),
        ({"format": "pmml", "dialect": "duckdb"}, "--dialect is for --format sql"),
        ({"format": "sql", "table": "a..b"}, "is not a table's name"),
    ],
)
def test_mistakes_are_refused(model, options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.export(model, **options)


def test_the_model_is_not_overwritten(tmp_path):
    mrtool.train(ROWS, tmp_path / "model.json")
    with pytest.raises(mrtool.UsageError):
        mrtool.export(tmp_path / "model.json", format="sql", output=tmp_path / "model.json")


def test_a_name_that_xml_cannot_hold_is_refused(tmp_path, model):
    odd = replace(model, schema=replace(model.schema, classes=("a\x1b[2J", "b", "c")))
    with pytest.raises(mrtool.UsageError, match="XML cannot hold"):
        mrtool.export(odd, output=tmp_path / "model.pmml")
    assert not list(tmp_path.iterdir())
    assert "\x1b" not in mrtool.export(odd, format="python")
