"""What all databases do alike, and what is special to the two that are files."""

import gzip
import os
import shlex
import signal
import sqlite3
import sys
import threading
from contextlib import closing

import duckdb
import pytest

import mrtool
from mrtool.readers.ambiguity import AmbiguousInputError
from tests.support.inputs import read

LINES = """CREATE TABLE lines (order_id integer, product text);
    INSERT INTO lines VALUES (1, 'tea'), (1, 'jam'), (2, 'tea');"""
BASKETS = [["jam", "tea"], ["tea"]]


def baskets(data, **options):
    return [sorted(basket) for basket in read(data, **options)]


def write_sqlite(path, sql):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(sql)
    return path


def write_duckdb(path, sql):
    with duckdb.connect(path) as database:
        database.execute(sql)
    return path


def assert_can_be_interrupted(data, query):
    timer = threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            read(data, query=query)
    finally:
        timer.cancel()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(params=[write_sqlite, write_duckdb])
def write(request, tmp_path):
    return lambda sql: request.param(tmp_path / "shop #1?.bin", sql)


def test_the_only_table_needs_no_option(write, tmp_path):
    path = write(f"{LINES} CREATE VIEW teas AS SELECT * FROM lines WHERE product = 'tea'")
    assert baskets(path) == baskets(tmp_path) == BASKETS
    assert baskets(path, table="TEAS") == [["tea"], ["tea"]]
    assert baskets(path, table="Main.Lines") == BASKETS
    query = "WITH t AS (SELECT * FROM lines) SELECT * FROM t WHERE product <> ';'"
    assert baskets(path, query=f"{query};\n") == baskets(path, query=f"{query} -- all") == BASKETS
    (tmp_path / "packed").write_bytes(gzip.compress(path.read_bytes()))
    assert baskets(tmp_path / "packed") == BASKETS


def test_a_row_of_nulls_is_no_basket(write):
    assert baskets(write(f"{LINES} INSERT INTO lines VALUES (NULL, NULL)")) == BASKETS


def test_a_name_is_only_a_name(write):
    path = write(LINES.replace("lines", '"a""; DROP TABLE b.c"'))
    assert baskets(path, table='a"; drop table b.c') == BASKETS


def test_the_likeliest_tables_are_offered_first(write):
    empty = (f"CREATE TABLE {name} (x integer);" for name in ["a", "b", "orders", "order_items"])
    with pytest.raises(AmbiguousInputError) as raised:
        read(write(LINES + "".join(empty)))
    offered = [table for _, table in raised.value.choices.values()]
    assert offered == ["order_items", "orders", "lines", "a"]


def test_an_offered_command_works(cli, tmp_path):
    write_sqlite(tmp_path / "shop.db", f"{LINES} CREATE TABLE staff (name)")
    offered = cli("init", "shop.db", "-o", "out", status=2).stderr.splitlines()[2]
    assert "SQLite table lines" in cli(*shlex.split(offered)[1:]).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "sales"}, "has no table sales; give --table one of lines$"),
        ({"query": "SELECT price FROM lines"}, "price.*; give --query one valid SELECT$"),
        ({"query": "SELECT * FROM lines WHERE false"}, "is empty"),
    ],
)
def test_a_wrong_choice_names_its_cause(write, options, message):
    with pytest.raises(mrtool.InputError, match=message):
        read(write(LINES), **options)


def test_a_damaged_file_is_reported(write):
    path = write(LINES)
    os.truncate(path, path.stat().st_size // 3)
    with pytest.raises(mrtool.InputError, match=r"; fetch or make the file again$"):
        read(path)


def test_no_query_writes(write, tmp_path):
    path = write(LINES)
    before = contents(tmp_path)
    for query in [
        "DELETE FROM lines RETURNING *",
        "DROP TABLE lines",
        f"ATTACH '{tmp_path}/new' AS new",
        f"VACUUM INTO '{tmp_path}/new'",
        f"COPY lines TO '{tmp_path}/new'",
        "SET enable_external_access = true",
        "SELECT * FROM lines; DELETE FROM lines",
        "SELECT 1); CREATE TEMP TABLE t AS SELECT 1; SELECT * FROM (SELECT * FROM lines",
        "WITH gone AS (DELETE FROM lines RETURNING *) SELECT * FROM gone",
    ]:
        with pytest.raises(mrtool.InputError, match=r"one valid SELECT$"):
            read(path, query=query)
    assert contents(tmp_path) == before


def test_a_signal_stops_a_query_that_never_ends(write):
    path = write(LINES)
    query = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT max(n) FROM t"
    assert_can_be_interrupted(path, query)


def test_a_checkpoint_depends_on_the_rows_that_were_read(write, tmp_path):
    def interrupt(event):
        if type(event).__name__ == "InputRead":
            raise KeyboardInterrupt

    options = {"table": "lines", "checkpoint": tmp_path / "saved", "listeners": [interrupt]}
    for change in (LINES, "CREATE TABLE staff (name text)"):
        with pytest.raises(KeyboardInterrupt):
            read(write(change), **options)
    with pytest.raises(mrtool.UsageError, match="has changed since the checkpoint"):
        read(write("UPDATE lines SET product = 'ham' WHERE product = 'jam'"), **options)


def test_a_column_of_sqlite_may_change_its_type(tmp_path):
    values = ["7"] * 100 + ["7.0", "2.5", "'tea'", "9007199254740993"]
    rows = ", ".join(f"({order}, {value}, x'ff00')" for order, value in enumerate(values))
    sql = f"CREATE TABLE t (id, item, photo); INSERT INTO t VALUES {rows}"
    found = read(write_sqlite(tmp_path / "a.db", sql), basket_column="id", item_column="item")
    assert found == [["7"]] * 101 + [["2.5"], ["tea"], ["9007199254740993"]]


def test_the_log_of_sqlite_is_read_but_never_made(tmp_path):
    path = write_sqlite(tmp_path / "a.db", f"PRAGMA journal_mode = WAL; {LINES}")
    assert baskets(path) == BASKETS
    assert list(tmp_path.iterdir()) == [path]
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("INSERT INTO lines VALUES (3, 'ham')")
        assert baskets(path) == baskets(tmp_path) == [*BASKETS, ["ham"]]


def test_a_locked_file_is_reported(cli, tmp_path):
    with duckdb.connect(write_duckdb(tmp_path / "a.db", LINES)):
        assert "; close the program that is writing" in cli("mine", "a.db", status=2).stderr


def test_duckdb_reaches_no_other_file_and_no_extension(tmp_path):
    path = write_duckdb(tmp_path / "a.db", LINES)
    (tmp_path / "b.csv").write_text("a,b\n1,2\n")
    with pytest.raises(mrtool.InputError, match="disabled"):
        read(path, query=f"FROM '{tmp_path}/b.csv'")
    query = "SELECT name, value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'"
    assert read(path, query=query, basket_column="name", item_column="value") == [["false"]] * 2


def test_the_types_of_duckdb_are_kept(tmp_path):
    sql = """CREATE TABLE t AS SELECT 1 AS id, 2.50 AS price, 'tea'::ENUM('tea') AS kind,
        ['a', 'b'] AS tags, DATE '2026-01-02' AS day, UUID '00000000-0000-0000-0000-00000000000a' u,
        INTERVAL 1 DAY AS wait, MAP {'a': 1} AS m, 'infinity'::TIMESTAMP AS ends, '\\xff'::BLOB b"""
    path = write_duckdb(tmp_path / "a.db", sql)
    names = {"price": ["2.5"], "kind": ["tea"], "tags": ["a", "b"], "day": ["2026-01-02"]}
    names |= {"wait": ["1 day"], "m": ["a=1"], "b": [r"\xFF"], "ends": []}
    for column, expected in names.items():
        assert baskets(path, basket_column="id", item_column=column) == [expected]


def test_a_missing_driver_says_what_to_install(tmp_path, monkeypatch):
    path = write_duckdb(tmp_path / "a.db", LINES)
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(mrtool.InputError, match=r"needs duckdb; run: pip install 'mrtool\[data"):
        read(path)
