import shlex
import socket
import traceback
from urllib.parse import quote

import pytest

import mrtool
from mrtool.engine.storage.locations import without_password
from mrtool.readers.ambiguity import AmbiguousInputError
from tests.readers.formats.test_database import BASKETS, LINES, assert_can_be_interrupted, baskets
from tests.support.inputs import read
from tests.support.postgres import PASSWORD, running_server

pytestmark = pytest.mark.xdist_group("postgres")
PIECE_OF_PASSWORD = "zq"
UUID = "00000000-0000-0000-0000-00000000000a"


@pytest.fixture(scope="session")
def server():
    with running_server() as server:
        server.run(f"""{LINES} CREATE SEQUENCE counter; CREATE TYPE size AS ENUM ('big');
            CREATE TABLE people AS SELECT n * 1.5 age, n > 20 buys FROM generate_series(1, 40) n;
            CREATE SCHEMA old; CREATE VIEW old.people AS SELECT * FROM lines""")
        yield server


@pytest.fixture
def uri(server, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    return server.uri()


def test_a_password_may_be_given_in_any_way(server, tmp_path, monkeypatch):
    for password in (PASSWORD, quote(PASSWORD, safe="")):
        in_option = f"{server.uri()}?password={password}&sslmode=disable"
        for uri in (server.uri(password), in_option):
            assert baskets(uri, table="LINES") == BASKETS
    escaped = PASSWORD.replace(":", r"\:")
    (tmp_path / "pgpass").write_text(f"*:*:*:ann:{escaped}\n")
    (tmp_path / "pgpass").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    assert baskets(server.uri().replace("postgresql", "postgres"), table="lines") == BASKETS


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("ann:123/x?y=z@db/shop", "ann@db/shop"),
        ("ann@firm:a@b@db:5432/shop", "ann@firm@db:5432/shop"),
        ("db:5432/shop?password=a@b&c=d&user=ann@firm", "db:5432/shop?user=ann@firm"),
        ("db/shop?user=ann&sslpassword=a&password=b", "db/shop?user=ann"),
        ("ann@[::1]:5432/shop", "ann@[::1]:5432/shop"),
    ],
)
def test_only_the_password_is_left_out(given, shown):
    assert without_password(f"postgres://{given}") == f"postgres://{shown}"


def test_a_name_in_two_schemas_needs_its_schema(uri):
    with pytest.raises(AmbiguousInputError, match=r"table='public\.people'.*table='old\.people'"):
        read(uri, table="people")
    assert baskets(uri, table="OLD.people") == BASKETS


def test_types_arrive_as_they_are_meant(uri):
    names = {
        "2.50": ["2.5"],
        "12345678901234567890123": ["12345678901234567890123"],
        "1e40": ["1e+40"],
        "1.5::money": ["1.5"],
        f"'{UUID}'::uuid": [UUID],
        "'big'::size": ["big"],
        "ARRAY['a', 'b']": ["a", "b"],
        "'7'::jsonb": ["7"],
        "'2026-01-02 03:00+01'::timestamptz": ["2026-01-02 02:00:00Z"],
        "'2026-01-02'::date": ["2026-01-02"],
        "'1 day'::interval": ["1 day"],
        "true": ["true"],
    }
    unused = "'infinity'::date, 'NaN'::numeric, int4range(1, 2), row(1, 2), '\\xff'::bytea, null"
    for value, expected in names.items():
        query = f"SELECT 1 AS id, {value} AS item, {unused}"
        assert baskets(uri, query=query, basket_column="id", item_column="item") == [expected]


def test_numeric_is_a_number(uri):
    found = read(uri, table="public.people", layout="table", bins=2, exclude_column="buys")
    assert len({item for (item,) in found}) == 2


def test_no_query_writes(server, uri):
    for query in [
        "DELETE FROM lines RETURNING *",
        "DROP TABLE lines",
        f"COPY lines TO '{server.folder}/new'",
        "SELECT * INTO new FROM lines",
        "SET TRANSACTION READ WRITE",
        "SELECT set_config('transaction_read_only', 'off', false)",
        "SELECT nextval('counter')",
        "SELECT 1) a; COMMIT; DELETE FROM lines; SELECT * FROM (SELECT 1",
        "WITH gone AS (DELETE FROM lines RETURNING *) SELECT * FROM gone",
    ]:
        with pytest.raises(mrtool.InputError, match=r"one valid SELECT$"):
            read(uri, query=query)
    state = "SELECT count(*), nextval('counter'), to_regclass('new') FROM lines"
    assert server.run(state) == "3|1|"
    assert not (server.folder / "new").exists()


def test_a_fault_in_a_late_row_is_not_taken_for_the_end(uri):
    query = "SELECT n, 1 / (200000 - n) FROM generate_series(1, 200000) n"
    with pytest.raises(mrtool.InputError, match=": division by zero; "):
        read(uri, query=query)


def test_a_signal_stops_a_long_query(uri):
    assert_can_be_interrupted(uri, "SELECT pg_sleep(600)")


def test_a_failure_to_connect_shows_no_password(server):
    right = server.uri(PASSWORD)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failures = {
            server.uri(f"{PASSWORD}x"): "authentication failed.*PGPASSWORD",
            server.uri(PASSWORD, "shop"): '"shop" does not exist; check the URI',
            right.replace(f":{server.port}", f":{closed.getsockname()[1]}"): "refused; check",
            right.replace("127.0.0.1", "[::1"): "check the URI",
        }
        for uri, message in failures.items():
            with pytest.raises(mrtool.InputError, match=message) as raised:
                read(uri)
            assert PIECE_OF_PASSWORD not in "".join(traceback.format_exception(raised.value))


def test_the_command_line_shows_no_password(server, cli):
    uri = server.uri(PASSWORD)
    question = cli("init", uri, "-o", "out", status=2).stderr
    assert PIECE_OF_PASSWORD not in question + cli("view", "a", uri, status=2).stderr
    offered = next(line for line in question.splitlines() if line.endswith("--table lines"))
    assert (
        "PostgreSQL table lines"
        in cli(*shlex.split(offered)[1:], env={"PGPASSWORD": PASSWORD}).stderr
    )


def test_no_file_holds_a_password(server, tmp_path):
    uri = server.uri(PASSWORD)

    def search(event=None):
        for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
            assert b"zq1" not in path.read_bytes(), path

    logs = {"events": tmp_path / "log", "profile": tmp_path / "profile", "workers": 1}
    saved = {"checkpoint": tmp_path / "saved", "listeners": [search]}
    mrtool.init(uri, tmp_path / "data", table="lines", **logs, **saved)
    mrtool.init(uri, tmp_path / "data", table="lines", append=True, workers=1)
    mrtool.mine(uri, table="lines", min_count=1, output=tmp_path / "rules.html", workers=1)
    people = {"table": "public.people", "label": "buys", "workers": 1}
    mrtool.train(uri, output=tmp_path / "model", **people)
    mrtool.evaluate(uri, test=uri, output=tmp_path / "report.html", **people)
    search()
