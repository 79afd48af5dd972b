"""Read-only connections to SQLite, DuckDB and PostgreSQL, which give rows as Arrow batches.

Closing a connection ends any threads of its driver, so that workers can still be forked.
"""

import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import types

from mrtool.engine import Runner
from mrtool.engine.arrays import Array
from mrtool.engine.storage.locations import absolute, is_postgres, is_remote, libpq_uri, local_path
from mrtool.errors import InputError
from mrtool.readers.formats.python_values import column_of, to_batch
from mrtool.readers.sources import InputFile
from mrtool.sizes import MIB

_BATCH_BYTES = MIB
_BATCH_CELLS = 1 << 17
_CONNECT_SECONDS = 10
_WAL_FLAG_OFFSET = 18  # in SQLite's header, this byte is 2 if the file has a write-ahead log
_EXACT_NUMBER_TYPES = (pa.int64(), pa.decimal128(38, 12))
_FINITE = "CASE WHEN isfinite({0}) THEN {0} END"  # the time `infinity` becomes missing


class CatalogEntry(NamedTuple):
    """A table of a database. A view or a partition `is_derived`. Only the order of sizes counts."""

    schema: str
    name: str
    is_derived: bool
    size: int

    @property
    def full_name(self) -> str:
        return f"{self.schema}.{self.name}"


class Connection(ABC):
    """An open database. What it holds is closed by the `ExitStack` that it was made with."""

    product: str
    _TABLES: str

    def list_tables(self) -> list[CatalogEntry]:
        """Return the user's tables and views, in the order of their names."""
        batches = self.read(self._TABLES)
        return sorted(CatalogEntry(*row.values()) for batch in batches for row in batch.to_pylist())

    @abstractmethod
    def read(self, sql: str) -> Generator[pa.RecordBatch, None, None]:
        """Yield the rows of one SELECT, and refuse a second statement."""

    @abstractmethod
    def cancel(self) -> None:
        """Stop the query that another thread is waiting for."""


def quote_name(name: str) -> str:
    """Return a name as an identifier of SQL."""
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def connect(file: InputFile, runner: Runner) -> Iterator[Connection]:
    """Open a database. A file is read where it is if possible, since its log lies beside it."""
    with ExitStack() as stack:
        if is_postgres(file.path):
            yield _Postgres(libpq_uri(file.path), stack)
            return
        scratch = runner.settings.scratch
        parent = local_path(scratch) if scratch and not is_remote(scratch) else None
        folder = stack.enter_context(TemporaryDirectory(prefix="mrtool-", dir=parent))
        path = Path(local_path(absolute(file.name)))
        if file.compression or not path.is_file():
            path = Path(folder, "copy").absolute()
            with runner.files.open(file.path) as original, path.open("wb") as copy:
                copy.writelines(file.chunks(original))
        with path.open("rb") as opened:
            header = opened.read(_WAL_FLAG_OFFSET + 1)
        if header.startswith(b"SQLite"):
            yield _Sqlite(path, header[_WAL_FLAG_OFFSET:] == b"\2", stack)
        else:
            yield _DuckDb(path, folder, runner.settings.memory_bytes, stack)


class _Sqlite(Connection):
    """This uses Python's own driver, since a column's type may change from row to row."""

    product = "SQLite"
    _TABLES = """SELECT 'main', name, type = 'view' OR rootpage = 0, 0 FROM sqlite_master
        WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"""

    def __init__(self, path: Path, uses_log: bool, stack: ExitStack) -> None:
        # Even a reader would create a missing log, unless it takes the file for immutable.
        self._path = path
        self._modified = path.stat().st_mtime_ns
        self._is_unlocked = uses_log and not os.path.exists(f"{path}-wal")
        uri = f"{path.as_uri()}?mode=ro&immutable={int(self._is_unlocked)}"
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        stack.callback(self._database.close)

    def list_tables(self) -> list[CatalogEntry]:
        tables = super().list_tables()
        if len(tables) == 1:
            return tables
        return [one if one.is_derived else one._replace(size=self._count(one)) for one in tables]

    def _count(self, table: CatalogEntry) -> int:
        sql = f"SELECT count(*) FROM (SELECT 1 FROM {quote_name(table.name)} LIMIT 100000)"
        return int(self._database.execute(sql).fetchone()[0])

    def read(self, sql: str) -> Generator[pa.RecordBatch, None, None]:
        cursor = self._database.execute(sql)
        names = [column[0] for column in cursor.description]
        count = 1
        while rows := cursor.fetchmany(count):
            batch = to_batch(map(column_of, names, zip(*rows, strict=True)), len(rows))
            yield batch
            fitting = count * _BATCH_BYTES // max(1, batch.nbytes)
            count = max(1, min(8 * count, fitting, _BATCH_CELLS // len(names)))
        if self._is_unlocked and self._path.stat().st_mtime_ns != self._modified:
            raise InputError(f"{self._path} changed while it was read; run the command again")

    def cancel(self) -> None:
        self._database.interrupt()


class _DuckDb(Connection):
    """This spills to a folder, and can reach no other file than that and its own."""

    product = "DuckDB"
    _TABLES = """SELECT schema_name, table_name, false, estimated_size FROM duckdb_tables()
        UNION ALL SELECT schema_name, view_name, true, 0 FROM duckdb_views() WHERE NOT internal"""
    _SPELLED_TYPES = ("bignum", "bit", "blob", "geometry", "interval", "map", "union", "variant")

    def __init__(self, path: Path, folder: str, memory_bytes: int, stack: ExitStack) -> None:
        import duckdb

        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": f"{memory_bytes // 2}B",
            "temp_directory": folder,
            "threads": 1,  # or else the rows of a join or a grouping would come in any order
        }
        self._database = stack.enter_context(duckdb.connect(path, read_only=True, config=settings))
        self._database.execute(
            "SET TimeZone = 'UTC'; SET enable_progress_bar = false; "
            "SET python_enable_replacements = false; "
            "SET enable_external_access = false; SET lock_configuration = true"
        )

    def read(self, sql: str) -> Generator[pa.RecordBatch, None, None]:
        if len(self._database.extract_statements(sql)) > 1:
            raise ValueError("the query has several statements")
        rows = self._database.sql(sql)
        selected = (
            f"{self._as_readable(f'#{number}', kind.id)} AS {quote_name(name)}"
            for number, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), 1)
        )
        batch_rows = max(1, _BATCH_CELLS // len(rows.columns))
        with rows.project(", ".join(selected)).to_arrow_reader(batch_rows) as batches:
            yield from batches

    def _as_readable(self, column: str, kind: str) -> str:
        """Return the SQL for a column. DuckDB spells the types that Arrow cannot."""
        if kind.startswith(("date", "timestamp")):
            return _FINITE.format(column)
        return f"{column}::text" if kind in self._SPELLED_TYPES else column

    def cancel(self) -> None:
        self._database.interrupt()


class _Postgres(Connection):
    """This uses ADBC's lower interface, since its DB-API imports pandas and starts threads."""

    product = "PostgreSQL"
    _TABLES = """SELECT nspname, relname, relkind IN ('v', 'm') OR relispartition, relpages
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND nspname !~ '^(pg_|information_schema$)'
        AND has_any_column_privilege(c.oid, 'SELECT')"""

    def __init__(self, uri: str, stack: ExitStack) -> None:
        import adbc_driver_manager as adbc
        import adbc_driver_postgresql as driver

        if "connect_timeout=" not in uri and "PGCONNECT_TIMEOUT" not in os.environ:
            uri += f"{'&' if '?' in uri else '?'}connect_timeout={_CONNECT_SECONDS}"
        database = stack.enter_context(driver.connect(uri))
        self._connection = stack.enter_context(adbc.AdbcConnection(database))
        self._statement = stack.enter_context(adbc.AdbcStatement(self._connection))
        batch_option = driver.StatementOptions.BATCH_SIZE_HINT_BYTES.value
        self._statement.set_options(**{batch_option: str(_BATCH_BYTES)})
        # The transaction is never committed. A synchronized scan would start at any row.
        for sql in ("BEGIN READ ONLY", "SET LOCAL synchronize_seqscans = off"):
            self._statement.set_sql_query(sql)
            self._statement.execute_update()

    def read(self, sql: str) -> Generator[pa.RecordBatch, None, None]:
        self._statement.set_sql_query(sql)
        fields = pa.schema(self._statement.execute_schema())
        aliases = [f"c{position}" for position in range(len(fields))]  # as names may repeat
        selected = ", ".join(map(_as_readable, aliases, fields))
        self._statement.set_sql_query(f"SELECT {selected} FROM ({sql}) AS t({', '.join(aliases)})")
        stream, _ = self._statement.execute_query()
        with pa.RecordBatchReader.from_stream(stream) as batches:
            for batch in batches:
                columns = [
                    _to_numbers(column) if _is_numeric(field) else column
                    for field, column in zip(fields, batch.columns, strict=True)
                ]
                yield pa.RecordBatch.from_arrays(columns, fields.names)

    def cancel(self) -> None:
        self._connection.cancel()


def _is_numeric(field: pa.Field) -> bool:
    """Tell whether a column is NUMERIC, which ADBC gives as text, or money, given in cents."""
    return field.metadata[b"POSTGRESQL:type"] in (b"numeric", b"money")


def _as_readable(column: str, field: pa.Field) -> str:
    """Return the SQL for a column. The server spells any type that is no number, time or flag."""
    if _is_numeric(field):
        return f"{column}::numeric::text"
    if types.is_timestamp(field.type) or types.is_date(field.type):
        return _FINITE.format(column)
    if types.is_list(field.type):
        return f"{column}::text[]"
    is_plain = types.is_primitive(field.type) and not types.is_interval(field.type)
    return column if is_plain else f"{column}::text"


def _to_numbers(text: Array) -> Array:
    """Keep numbers exact if they fit, since a long id would lose its last digits as a double."""
    for kind in _EXACT_NUMBER_TYPES:
        with suppress(pa.ArrowInvalid):
            return text.cast(kind)
    return text.cast(pa.float64())
