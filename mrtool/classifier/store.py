"""What an update needs, in an SQLite file beside the model: line space, and the counts of bodies.

Each update is a generation, and the model names the one that it has learnt. An update first
commits its generation, then replaces the model, and only then drops what the old model needed.
So whenever it is killed, the model that is on disk finds its own generation whole.
"""

import io
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.model import StoreLink
from mrtool.classifier.rows import Arrays
from mrtool.errors import InputError, RunError

VERSION = 1
LINES, VALUES = "lines", "values"
_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA user_version = {VERSION};
CREATE TABLE model (identity TEXT, generation INTEGER);
CREATE TABLE arrays (kind TEXT, generation INTEGER, names TEXT, crc32 INTEGER, data BLOB);
CREATE INDEX by_kind ON arrays (kind, generation);
"""


class Store:
    """Named arrays, by kind. It reads the model's generation, and writes the next."""

    def __init__(self, path: str, connection: sqlite3.Connection, link: StoreLink) -> None:
        self._path, self._connection, self._old = path, connection, link.generation
        self.link = link._replace(generation=link.generation + 1)

    def add(self, kind: str, **arrays: NDArray[Any]) -> None:
        buffer = io.BytesIO()
        for values in arrays.values():
            np.save(buffer, values, allow_pickle=False)
        data = buffer.getbuffer()
        row = kind, self.link.generation, " ".join(arrays), zlib.crc32(data), data
        self._connection.execute("INSERT INTO arrays VALUES (?, ?, ?, ?, ?)", row)

    def read(self, kind: str) -> Iterator[Arrays]:
        """Lines add up over the generations. Of the other kinds each generation has its own."""
        query = (
            "SELECT names, crc32, data FROM arrays WHERE kind = ? AND generation BETWEEN ? AND ?"
        )
        first = 0 if kind == LINES else self._old
        for names, checksum, data in self._connection.execute(query, (kind, first, self._old)):
            if zlib.crc32(data) != checksum:
                raise damaged(self._path, "a checksum is wrong")
            buffer = io.BytesIO(data)
            yield {name: np.load(buffer, allow_pickle=False) for name in names.split()}

    def commit(self) -> None:
        self._connection.execute("COMMIT")

    def forget_old(self) -> None:
        """Call it once the new model is in place."""
        generation = self.link.generation
        self._connection.execute("BEGIN")
        self._connection.execute("UPDATE model SET generation = ?", [generation])
        self._connection.execute(
            "DELETE FROM arrays WHERE kind != ? AND generation < ?", [LINES, generation]
        )
        self.commit()


@contextmanager
def new_store(path: str) -> Iterator[Store]:
    link = StoreLink(os.urandom(8).hex(), 0)
    with _connected(path) as connection:
        connection.executescript(_SCHEMA)
        connection.execute("BEGIN")
        connection.execute("INSERT INTO model VALUES (?, ?)", link)
        yield Store(path, connection, link)


@contextmanager
def open_store(path: str, link: StoreLink) -> Iterator[Store]:
    """No other process can use it until the block ends."""
    if not os.path.isfile(path):
        raise InputError(f"{path} is missing; put it back beside the model, or train again")
    with _connected(path) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(f"{path} is a store of version {version}; upgrade mrtool")
        held = connection.execute("SELECT identity, generation FROM model").fetchone()
        query = "SELECT count(*) FROM arrays WHERE kind = ? AND generation = ?"
        (has_own,) = connection.execute(query, (VALUES, link.generation)).fetchone()
        if not held or held[0] != link.identity or not has_own:
            raise InputError(
                f"{path} belongs to another model, or to another update of this one; "
                "restore both from one time, or train again"
            )
        connection.execute("DELETE FROM arrays WHERE generation > ?", [link.generation])
        yield Store(path, connection, link)


def damaged(path: str, cause: str) -> InputError:
    return InputError(f"{path}: the store is damaged, as {cause}; restore it, or train again")


@contextmanager
def _connected(path: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            yield connection
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_BUSY":
            raise RunError(f"{path} is being updated by another run; wait for it") from error
        if name in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"):
            raise damaged(path, f"SQLite says: {error}") from error
        raise RunError(
            f"cannot write {path}: {error}; free some room, or check its rights"
        ) from error
