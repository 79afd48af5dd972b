"""Rows that are Python objects: lists of items, lists of cells, or mappings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, repeat
from operator import itemgetter
from typing import Any

import pyarrow as pa

from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.options.reading import ReadOptions
from mrtool.readers.sources import Schema
from mrtool.readers.to_text import is_list, write_columns

BLANK = object()
"""Stands for a blank line."""
RUN_RECORDS = 1024
_SCALARS = {str, int, float, bool, type(None)}


class RecordWriter:
    """Writes records that are all mappings or all lists, in one pass.

    A mapping's columns are added as they are met. If that leaves earlier rows short, `is_ragged`
    says so, and a writer that is given all of the columns has to start again.
    """

    def __init__(
        self,
        columns: Iterable[str],
        options: ReadOptions,
        place: Callable[[int], str],
        example: Any = None,
    ) -> None:
        self.is_ragged = False
        self._columns = dict.fromkeys(columns, False)  # with whether each holds lists
        self._has_cells, self._place = options.has_columns, place
        self._kind, self._written = _kind_of(example), 0

    def write(self, runs: Iterable[list[Any]], out: pa.NativeFile) -> None:
        for records in runs:
            self._check(records)
            if self._kind == "object":
                write_columns(self._columns_of(records), len(records), out)
            elif self._has_cells:
                write_rows([() if one is BLANK else one for one in records], out)
            else:
                write_columns([[None if one is BLANK else one for one in records]], 0, out)
            self._written += len(records)

    def schema(self) -> Schema | None:
        if self._kind == "object":
            lists = [name for name, has_lists in self._columns.items() if has_lists]
            return Schema(list(self._columns), lists, [], {})
        return None if self._has_cells else Schema(["items"], ["items"], [], {})

    def _check(self, records: list[Any]) -> None:
        examples = dict(zip(map(type, records), records, strict=True)).values()
        if self._kind and all(one is BLANK or _kind_of(one) == self._kind for one in examples):
            return
        for position, record in enumerate(records, self._written):
            kind = _kind_of(record)
            self._kind = self._kind or kind
            if record is not BLANK and (not kind or kind != self._kind):
                raise InputError(
                    f"{self._place(position)}: the rows must be all lists of items or all "
                    "objects; correct or remove this one"
                )

    def _columns_of(self, records: list[Any]) -> Iterator[list[Any]]:
        found, listed = _flat_columns(records)
        self.is_ragged |= self._written > 0 and not found.keys() <= self._columns.keys()
        for name in found:
            self._columns[name] = self._columns.get(name, False) or name in listed
        return (found.get(name) or [""] * len(records) for name in self._columns)


def write_records(
    records: list[Any], name: str, options: ReadOptions, files: FileSystem, path: str
) -> Schema | None:
    """Write records that are all in memory, a second time if some columns come late."""
    columns: list[str] = []
    while True:
        writer = RecordWriter(columns, options, lambda position: f"{name}, row {position + 1}")
        with files.whole(path) as out:
            writer.write(in_runs(records), out)
        schema = writer.schema()
        if schema is None or not writer.is_ragged:
            return schema
        columns = schema.names


def in_runs(records: Iterable[Any]) -> Iterator[list[Any]]:
    """So that the work on them is done by built-in functions, and not record by record."""
    stream = iter(records)
    return iter(lambda: list(islice(stream, RUN_RECORDS)), [])


def write_rows(rows: Iterable[Sequence[Any]], out: pa.NativeFile) -> None:
    """Write lists of cells, which need not be of one length."""
    for _, alike in groupby(rows, len):
        some = list(alike)
        write_columns(zip(*some, strict=True), len(some), out)


def _kind_of(record: Any) -> str:
    return "object" if isinstance(record, Mapping) else "list" if is_list(record) else ""


def _flat_columns(records: list[Any]) -> tuple[dict[str, list[Any]], set[str]]:
    """The objects' cells by name, and the names that hold any list."""
    if set(map(type, records)) == {dict}:
        columns = _columns(records)
        odd = {name for name in columns if not set(map(type, columns[name])) <= _SCALARS}
        if set(map(type, columns)) <= {str} and all(_are_plain_lists(columns[x]) for x in odd):
            return columns, odd
    columns = _columns([{} if record is BLANK else _flat(record) for record in records])
    return columns, {name for name in columns if any(map(is_list, columns[name]))}


def _columns(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    has_all = len(set().union(*records)) == len(records[0])
    names = records[0] if has_all else dict.fromkeys(chain.from_iterable(records))
    return {name: list(map(dict.get, records, repeat(name))) for name in names}


def _are_plain_lists(cells: list[Any]) -> bool:
    heads = map(itemgetter(0), filter(None, cells))
    return set(map(type, cells)) <= {list, type(None)} and set(map(type, heads)) <= _SCALARS


def _flat(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """An object's cells, with inner ones named by their path. A list of objects gives lists."""
    cells: dict[str, Any] = {}
    for key, value in record.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict):
            cells |= _flat(value, f"{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            rows = [_flat({name: one}) for one in value]
            names = dict.fromkeys(inner for row in rows for inner in row)
            cells |= {inner: [row.get(inner) for row in rows] for inner in names}
        else:
            cells[name] = value
    return cells
