"""What an update needs, in an SQLite file beside the model: line space, and the counts of bodies.

Each update is a generation, and the model names the one that it has learnt. An update first
commits its generation, then replaces the model, and only then drops what the old model needed.
So whenever it is killed, the model that is on disk finds its own generation whole.
"""

import io
import math
import os
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Arrays
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.model import StoreLink
from mrtool.dataset.transactions import MOST_BASKETS, are_below
from mrtool.errors import InputError, RunError

VERSION = 1
LINES, VALUES = "lines", "values"
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\0\{'descr': '([<|][iu][1248])', 'fortran_order': (True|False), "
    rb"'shape': \((\d{1,9},(?: \d{1,9})?)\), \} *\n"
)
_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA user_version = {VERSION};
CREATE TABLE model (identity TEXT, generation INTEGER);
CREATE TABLE arrays (kind TEXT, generation INTEGER, names TEXT, crc32 INTEGER, data BLOB);
CREATE INDEX by_kind ON arrays (kind, generation);
"""


class ModelStore:
    """Named arrays, by kind. It reads the model's generation, and writes the next."""

    def __init__(self, path: str, connection: sqlite3.Connection, link: StoreLink) -> None:
        self._path, self._connection, self._old = path, connection, link.generation
        self.link = link._replace(generation=link.generation + 1)

    @cached_property
    def _heading(self) -> FeatureSchema:
        try:
            (arrays,) = self._stored(VALUES)
            heading = FeatureSchema.from_json(orjson.loads(arrays["text"].tobytes()))
            if _is_heading(heading):
                return heading
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(self._path, "its columns cannot be read") from error
        raise damaged(self._path, "its columns cannot be read")

    def add(self, kind: str, **arrays: NDArray[Any]) -> None:
        buffer = io.BytesIO()
        for values in arrays.values():
            np.save(buffer, values, allow_pickle=False)
        data = buffer.getbuffer()
        row = kind, self.link.generation, " ".join(arrays), zlib.crc32(data), data
        self._connection.execute("INSERT INTO arrays VALUES (?, ?, ?, ?, ?)", row)

    def read(self, kind: str) -> Iterator[Arrays]:
        """Lines add up over the generations. Of the other kinds each generation has its own."""
        for arrays in self._stored(kind):
            heading = self._heading  # which a new store lacks, and has no use for
            if kind == LINES and not _are_lines(arrays, heading):
                raise damaged(self._path, "its rows do not fit its columns")
            if kind not in (LINES, VALUES) and not _are_counts(arrays, heading, kind):
                raise damaged(self._path, "its counts do not fit its columns")
            yield arrays

    def _stored(self, kind: str) -> Iterator[Arrays]:
        query = (
            "SELECT names, crc32, data FROM arrays WHERE kind = ? AND generation BETWEEN ? AND ?"
        )
        first = 0 if kind == LINES else self._old
        for names, checksum, data in self._connection.execute(query, (kind, first, self._old)):
            if (type(names), type(data)) != (str, bytes) or zlib.crc32(data) != checksum:
                raise damaged(self._path, "a checksum is wrong")
            buffer = io.BytesIO(data)
            try:
                arrays = {name: _next_array(buffer) for name in names.split()}
            except ValueError as error:
                raise damaged(self._path, "an array cannot be read") from error
            yield arrays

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


def _next_array(buffer: io.BytesIO) -> NDArray[Any]:
    """Only what `add` writes. `np.load` evaluates a header, and allocates whatever it declares."""
    start = buffer.read(10)
    header = _NPY_HEADER.fullmatch(start[:8] + buffer.read(int.from_bytes(start[8:], "little")))
    if not header:
        raise ValueError("this is no array of whole numbers")
    kind, shape = np.dtype(header[1].decode()), [int(n) for n in re.findall(rb"\d+", header[3])]
    values = np.frombuffer(bytearray(buffer.read(math.prod(shape) * kind.itemsize)), kind)
    return values.reshape(shape, order="F" if header[2] == b"True" else "C")


def _is_heading(heading: FeatureSchema) -> bool:
    names = [heading.label, *(one.name for one in heading.features)]
    lists = [names, heading.classes, *(one.values or () for one in heading.features)]
    cuts = [list(one.cuts) for one in heading.features]
    return (
        bool(heading.features and heading.classes)
        and all({*map(type, own)} <= {str} and len({*own}) == len(own) for own in lists)
        and all({*map(type, own)} <= {int, float} and sorted({*own}) == own for own in cuts)
    )


def _are_lines(arrays: Arrays, heading: FeatureSchema) -> bool:
    if arrays.keys() != {"codes", "labels"}:
        return False
    codes, labels = arrays["codes"], arrays["labels"]
    return (
        (codes.shape, labels.ndim) == ((len(heading.features), labels.size), 1)
        and codes.dtype in (np.uint8, np.uint16, np.uint32)
        and labels.size > 0
        and are_below(labels, len(heading.classes))
        and bool((labels[:-1] <= labels[1:]).all())
        and bool((codes.max(1) <= [one.last_code for one in heading.features]).all())
    )


def _are_counts(arrays: Arrays, heading: FeatureSchema, kind: str) -> bool:
    if {name: one.ndim for name, one in arrays.items()} != {"items": 2, "bodies": 2, "counts": 2}:
        return False
    items, bodies, counts = arrays["items"], arrays["bodies"], arrays["counts"]
    return (
        kind == f"counts of {bodies.shape[1]}"
        and counts.shape == (len(bodies), len(heading.classes))
        and counts.dtype == np.int32
        and are_below(bodies, len(items))
        and are_below(counts, MOST_BASKETS)
    )


@contextmanager
def new_store(path: str) -> Iterator[ModelStore]:
    link = StoreLink(os.urandom(8).hex(), 0)
    with _connected(path) as connection:
        connection.executescript(_SCHEMA)
        connection.execute("BEGIN")
        connection.execute("INSERT INTO model VALUES (?, ?)", link)
        yield ModelStore(path, connection, link)


@contextmanager
def open_store(path: str, link: StoreLink) -> Iterator[ModelStore]:
    """No other process can use it until the block ends."""
    if not os.path.isfile(path):
        raise InputError(f"{path} is missing; put it back beside the model, or train again")
    with _connected(path) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(f"{path} is a store of version {version}; upgrade mrtool")
        try:
            held = connection.execute("SELECT identity, generation FROM model").fetchone()
        except UnicodeDecodeError as error:  # of SQLite's complaint, which quotes the schema
            raise damaged(path, "its schema is not text") from error
        query = "SELECT count(*) FROM arrays WHERE kind = ? AND generation = ?"
        (has_own,) = connection.execute(query, (VALUES, link.generation)).fetchone()
        if not held or held[0] != link.identity or not has_own:
            raise InputError(
                f"{path} belongs to another model, or to another update of this one; "
                "restore both from one time, or train again"
            )
        connection.execute("DELETE FROM arrays WHERE generation > ?", [link.generation])
        yield ModelStore(path, connection, link)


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
        if name.startswith("SQLITE_BUSY"):
            raise RunError(f"{path} is being updated by another run; wait for it") from error
        # These are extended codes. An error with none is Python's, of text that is not UTF-8.
        if not name or name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise damaged(path, f"SQLite says: {error}") from error
        raise RunError(
            f"cannot write {path}: {error}; free some room, or check its rights"
        ) from error
