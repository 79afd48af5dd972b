"""A model's store: an SQLite file beside it, with the rows and the counts that an update needs.

Each update is a generation, and the model names the one that it has learnt. An update first
commits its generation, then replaces the model, and only then drops what the old model needed.
So whenever it is killed, the model that is on disk finds its own generation whole.

Rows add up over the generations. Of the schema and the counts, each generation has its own.
`store_records` describes what is stored.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, NamedArrays
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.model import StoreLink
from mrtool.classifier.store_records import (
    BLOCK_KIND,
    SCHEMA_KIND,
    are_valid_counts,
    counts_kind,
    is_valid_block,
    is_valid_schema,
    record_from_bytes,
    record_to_bytes,
)
from mrtool.errors import InputError, RunError
from mrtool.jit import Ints

VERSION = 1
_CREATE_TABLES = f"""
PRAGMA page_size = 8192;
PRAGMA user_version = {VERSION};
CREATE TABLE model (identity TEXT, generation INTEGER);
CREATE TABLE arrays (kind TEXT, generation INTEGER, names TEXT, crc32 INTEGER, data BLOB);
CREATE INDEX by_kind ON arrays (kind, generation);
"""


class StoredCounts(NamedTuple):
    """The class counts of some antecedents of one length. All three fields are matrices."""

    conditions: NDArray[Any]
    """A row (feature, low, high) for each condition id."""
    antecedents: NDArray[Any]
    counts: Ints


class ModelStore:
    """An open store, which reads the model's generation and writes the next.

    `link` is what the next model must hold. Whatever is read has been checked, and damage raises
    InputError.
    """

    def __init__(self, path: str, connection: sqlite3.Connection, link: StoreLink) -> None:
        self._path = path
        self._connection = connection
        self._old_generation = link.generation
        self.link = link._replace(generation=link.generation + 1)

    @cached_property
    def schema(self) -> FeatureSchema:
        """The schema of the stored rows, with every value. A new store has none to read."""
        try:
            (arrays,) = self._read(SCHEMA_KIND)
            schema = FeatureSchema.from_json(orjson.loads(arrays["text"].tobytes()))
            is_valid = is_valid_schema(schema)
        except InputError:  # which is a ValueError too, and already names the damage
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise _damaged(self._path, "its columns cannot be read") from error
        if not is_valid:
            raise _damaged(self._path, "its columns cannot be read")
        return schema

    def add_schema(self, schema: FeatureSchema) -> None:
        self._add(SCHEMA_KIND, text=np.frombuffer(orjson.dumps(schema.to_json()), np.uint8))

    def add_block(self, block: Block) -> None:
        """Add rows that are encoded and sorted by class."""
        self._add(BLOCK_KIND, codes=block.codes, labels=block.labels.astype(np.int16))

    def read_blocks(self) -> Iterator[Block]:
        """Yield all of the rows that the model has learnt."""
        for arrays in self._read(BLOCK_KIND):
            if not is_valid_block(arrays, self.schema):
                raise _damaged(self._path, "its rows do not fit its columns")
            labels = arrays["labels"].astype(np.int32)
            yield Block(np.empty((0, len(labels))), arrays["codes"], labels)

    def add_counts(self, counted: StoredCounts) -> None:
        antecedents = counted.antecedents.astype(np.min_scalar_type(len(counted.conditions)))
        kind = counts_kind(antecedents.shape[1])
        self._add(kind, items=counted.conditions, bodies=antecedents, counts=counted.counts)

    def read_counts(self, length: int) -> Iterator[StoredCounts]:
        """Yield the counts of the antecedents of some length that the model's training tried."""
        for arrays in self._read(counts_kind(length)):
            if not are_valid_counts(arrays, self.schema, length):
                raise _damaged(self._path, "its counts do not fit its columns")
            yield StoredCounts(arrays["items"], arrays["bodies"], arrays["counts"])

    def commit(self) -> None:
        """Make what has been added durable. Call it before the new model is put in place."""
        self._connection.execute("COMMIT")

    def drop_old_generations(self) -> None:
        """Delete what only the old model needed. Call it once the new model is in place."""
        generation = self.link.generation
        self._connection.execute("BEGIN")
        self._connection.execute("UPDATE model SET generation = ?", [generation])
        self._connection.execute(
            "DELETE FROM arrays WHERE kind != ? AND generation < ?", [BLOCK_KIND, generation]
        )
        self.commit()

    def _add(self, kind: str, **arrays: NDArray[Any]) -> None:
        data = record_to_bytes(arrays)
        row = (kind, self.link.generation, " ".join(arrays), zlib.crc32(data), data)
        self._connection.execute("INSERT INTO arrays VALUES (?, ?, ?, ?, ?)", row)

    def _read(self, kind: str) -> Iterator[NamedArrays]:
        first_generation = 0 if kind == BLOCK_KIND else self._old_generation
        rows = self._connection.execute(
            "SELECT names, crc32, data FROM arrays WHERE kind = ? AND generation BETWEEN ? AND ?",
            (kind, first_generation, self._old_generation),
        )
        for names, checksum, data in rows:
            has_right_types = isinstance(names, str) and isinstance(data, bytes)
            if not has_right_types or zlib.crc32(data) != checksum:
                raise _damaged(self._path, "a checksum is wrong")
            try:
                arrays = record_from_bytes(names.split(), data)
            except ValueError as error:
                raise _damaged(self._path, "an array cannot be read") from error
            yield arrays


@contextmanager
def new_store(path: str) -> Iterator[ModelStore]:
    """Create an empty store, with a new random identity, at a path that is not in use."""
    link = StoreLink(os.urandom(8).hex(), 0)
    with _connect(path) as connection:
        connection.executescript(_CREATE_TABLES)
        connection.execute("BEGIN")
        connection.execute("INSERT INTO model VALUES (?, ?)", link)
        yield ModelStore(path, connection, link)


@contextmanager
def open_store(path: str, link: StoreLink) -> Iterator[ModelStore]:
    """Open the store that a model links to. No other process can use it until the block ends."""
    if not os.path.isfile(path):
        raise InputError(f"{path} is missing; put it back beside the model, or train again")
    with _connect(path) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(f"{path} is a store of version {version}; upgrade mrtool")
        try:
            owner = connection.execute("SELECT identity, generation FROM model").fetchone()
        except UnicodeDecodeError as error:  # of SQLite's complaint, which quotes the schema
            raise _damaged(path, "its schema is not text") from error
        (has_generation,) = connection.execute(
            "SELECT count(*) FROM arrays WHERE kind = ? AND generation = ?",
            (SCHEMA_KIND, link.generation),
        ).fetchone()
        if not owner or owner[0] != link.identity or not has_generation:
            raise InputError(
                f"{path} belongs to another model, or to another update of this one; "
                "restore both from one time, or train again"
            )
        # An update that was killed may have committed a generation that no model has learnt.
        connection.execute("DELETE FROM arrays WHERE generation > ?", [link.generation])
        yield ModelStore(path, connection, link)


def _damaged(path: str, cause: str) -> InputError:
    return InputError(f"{path}: the store is damaged, as {cause}; restore it, or train again")


@contextmanager
def _connect(path: str) -> Iterator[sqlite3.Connection]:
    """Open a connection that keeps its locks, and turn SQLite's errors in the block into ours."""
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            yield connection
    except sqlite3.Error as error:
        # Names may be extended, as in SQLITE_BUSY_TIMEOUT. An error with no name is Python's own,
        # about text that is not UTF-8.
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise RunError(f"{path} is being updated by another run; wait for it") from error
        if not name or name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise _damaged(path, f"SQLite says: {error}") from error
        raise RunError(
            f"cannot write {path}: {error}; free some disk space, or check its permissions"
        ) from error
