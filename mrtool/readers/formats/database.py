"""Reading a table or a query of a database. The driver streams its rows to scratch, once."""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import pyarrow as pa

from mrtool.engine import Runner
from mrtool.errors import InputError, MrtoolError
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.formats.connections import CatalogEntry, Connection, connect, quote_name
from mrtool.readers.formats.staged import open_staged, stage_in_driver
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.sniff.roles import join_names
from mrtool.readers.sources import InputFile

_MAX_TABLES_OFFERED = 4
_WAIT_SECONDS = 0.1
_ORDER_WORDS = re.compile("order|sale|invoice|receipt|basket|transaction|purchase", re.IGNORECASE)
_LINE_WORDS = re.compile("line|item|detail|product", re.IGNORECASE)
# The first pattern that a driver's message has gives the remedy.
_REMEDIES = {
    "authentication failed|no password": "check the user, and set PGPASSWORD or use ~/.pgpass",
    "failed to connect|connection": "check the URI, and that the server is running",
    "is locked|set lock": "close the program that is writing to it, or read a copy",
    "malformed|corrupt|not a (valid|database)|could not read": "fetch or make the file again",
    "out of memory": "raise --memory",
    "decode to UTF-8": "leave that column out with --query",
}


def open_databases(files: list[InputFile], request: ReadRequest, runner: Runner) -> list[RowSource]:
    """Return the rows that `--table` or `--query` selects from each database."""
    return [_open_database(file, request, runner) for file in files]


def _open_database(file: InputFile, request: ReadRequest, runner: Runner) -> RowSource:
    with _reporting_errors(file.name, request), connect(file, runner) as connection:
        if request.query is None:
            label, table = _choose_table(file.name, connection.list_tables(), request.table)
            note, rows = f"table {label}", f"{quote_name(table.schema)}.{quote_name(table.name)}"
        else:
            # Only a statement that selects can be a subquery. The line end closes any comment.
            note, rows = "query", f"({request.query.rstrip().rstrip(';')}\n) AS query"
        with closing(_read_interruptibly(connection, f"SELECT * FROM {rows}")) as batches:
            staging = stage_in_driver(batches, f"the input {file.name}", runner)
    return open_staged(file.name, [f"{connection.product} {note}"], [staging])


def _choose_table(
    source: str, tables: list[CatalogEntry], wanted: str | None
) -> tuple[str, CatalogEntry]:
    """Return the table that the user means, after the shortest name that selects it."""
    if not tables:
        raise InputError(f"{source} has no tables that can be read; check that it is the right one")
    uses = Counter(table.name for table in tables)
    labels = {
        table: table.name if uses[table.name] == 1 else table.full_name
        for table in sorted(tables, key=_likelihood, reverse=True)
    }
    if wanted is None:
        found = [table for table in labels if not table.is_derived]
        found = found if len(found) == 1 else list(labels)
    else:
        found = [table for table in labels if wanted in (table.name, table.full_name)] or [
            table
            for table in labels
            if wanted.casefold() in (table.name.casefold(), table.full_name.casefold())
        ]
    if len(found) == 1:
        return labels[found[0]], found[0]
    names = [labels[table] for table in found or labels]
    if not found:
        raise InputError(f"{source} has no table {wanted}; give --table one of {join_names(names)}")
    raise AmbiguousInputError(
        f"{source} has the tables {join_names(names)}",
        {f"for {name}": ["--table", name] for name in names[:_MAX_TABLES_OFFERED]},
    )


def _likelihood(table: CatalogEntry) -> tuple[bool, bool, bool, int]:
    """Rank `order_lines` above `orders`, and that above `products`. Then the larger is first."""
    is_of_orders = bool(_ORDER_WORDS.search(table.name))
    is_of_lines = is_of_orders and bool(_LINE_WORDS.search(table.name))
    return is_of_orders, is_of_lines, not table.is_derived, table.size


def _read_interruptibly(connection: Connection, sql: str) -> Generator[pa.RecordBatch, None, None]:
    """Wait for each batch in another thread, since a driver would not hear Ctrl-C meanwhile."""
    with closing(connection.read(sql)) as batches, ThreadPoolExecutor(1) as thread:
        try:
            while True:
                future = thread.submit(next, batches, None)
                # Under the signal handler that Polars installs, only a wait that ends hears it.
                while not wait([future], _WAIT_SECONDS).done:
                    pass
                if (batch := future.result()) is None:
                    return
                yield batch
        except BaseException:
            connection.cancel()
            raise


@contextmanager
def _reporting_errors(source: str, request: ReadRequest) -> Iterator[None]:
    """Turn whatever a driver raises into one line. Its own error may quote a password."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"reading {source} needs {error.name}; run: pip install 'mrtool[databases]'"
        ) from None
    except Exception as error:
        if isinstance(error, MrtoolError | MemoryError) or getattr(error, "errno", None):
            raise  # an error with a number is the system's, such as a full disk
        message = str(error).partition("\n")[0]
        remedies = (one for signs, one in _REMEDIES.items() if re.search(signs, message, re.I))
        otherwise = "check the table" if request.query is None else "give --query one valid SELECT"
        cause = re.sub(r'^.*(?:ERROR|FATAL|\[libpq\]):?\s+|: "postgres.*', "", message).rstrip(".")
        raise InputError(f"cannot read {source}: {cause}; {next(remedies, otherwise)}") from None
