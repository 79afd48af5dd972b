"""Running an exported model without mrtool. Each scorer gives a dict of results for each row."""

import json
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import quote

import duckdb
from adbc_driver_postgresql import dbapi

import mrtool
from mrtool.readers.formats.connections import quote_name
from tests.support.postgres import PASSWORD, running_server

_RUN_PYTHON = """
import json, pickle, sys
code, rows = pickle.load(sys.stdin.buffer)
module = {}
exec(code, module)
def score(row):
    try:
        found = module["predict"](row)
    except ValueError:
        return {"label": None}
    return {"label": found["label"], **{"p_" + k: p for k, p in found["probabilities"].items()}}
json.dump(list(map(score, rows)), sys.stdout)
"""
_LOAD_PMML = {
    "jpmml": """
import jpype
from jpmml_evaluator import _classpath, make_evaluator
jpype.startJVM("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", classpath=_classpath([]))
load = lambda document: make_evaluator(document.encode(), locatable=True).evaluate
""",
    "pypmml": """
from pypmml import Model
load = lambda document: Model.fromString(document).predict
""",
}
_RUN_PMML = """
import json, sys
for line in sys.stdin:
    document, rows = json.loads(line)
    try:
        results = map(load(document), rows)
        answer = [{key: None if x != x else x for key, x in dict(one).items()} for one in results]
    except Exception as error:
        answer = str(error)
    print(json.dumps(answer), flush=True)
"""


def _results(cursor):
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def _plain_rows(table):
    """Return rows whose dates and times are text, for scorers that have no such types."""

    def plain(cell):
        return cell if isinstance(cell, str | int | float | None) else str(cell)

    return [{name: plain(cell) for name, cell in row.items()} for row in table.to_pylist()]


def score_in_sqlite(model, table, **options):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE input ({', '.join(map(quote_name, table.column_names))})")
        marks = ", ".join("?" * table.num_columns)
        rows = [list(row.values()) for row in _plain_rows(table)]
        database.executemany(f"INSERT INTO input VALUES ({marks})", rows)
        return _results(database.execute(mrtool.export(model, format="sql", **options)))


def score_in_duckdb(model, table, **options):
    with duckdb.connect(config={"threads": 1}) as database:
        database.from_arrow(table).create("input")
        query = mrtool.export(model, format="sql", dialect="duckdb", **options)
        return _results(database.execute(query))


def score_in_python(model, table):
    given = pickle.dumps((mrtool.export(model, format="python"), table.to_pylist()))
    bare = [sys.executable, "-I", "-S", "-W", "error", "-c", _RUN_PYTHON]
    return json.loads(subprocess.check_output(bare, input=given))


@contextmanager
def postgres_scorer():
    with (
        running_server() as server,
        dbapi.connect(server.uri(quote(PASSWORD, safe="")), autocommit=True) as connection,
    ):

        def score(model, table, **options):
            with connection.cursor() as cursor:
                cursor.adbc_ingest("input", table, mode="replace")
                cursor.execute(mrtool.export(model, format="sql", dialect="postgres", **options))
                return cursor.fetch_arrow_table().to_pylist()

        yield score


@contextmanager
def pmml_scorer(name):
    """The scorer runs in a process of its own, since one that holds a JVM cannot fork."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _LOAD_PMML[name] + _RUN_PMML], **pipes) as process:

        def score(model, table):
            request = [mrtool.export(model, format="pmml"), _plain_rows(table)]
            print(json.dumps(request), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert isinstance(answer, list), answer
            return answer

        yield score
