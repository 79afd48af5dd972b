"""Writing rows that are Python objects as CSV: lists of items, lists of cells, or mappings.

Records are handled in batches and by column, so that built-in functions do the work on each.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, repeat
from operator import itemgetter
from typing import Any

import pyarrow as pa

from mrtool.dataset.values import is_list
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.options.read import ReadOptions
from mrtool.readers.sources import DeclaredSchema
from mrtool.readers.to_text import write_columns

BLANK_LINE = object()
"""The record that stands for a blank line, so that the lines below keep their numbers."""
RECORDS_PER_BATCH = 1024
_SCALAR_TYPES = {str, int, float, bool, type(None)}


class RecordWriter:
    """Writes records that are all mappings or all lists, in one pass.

    A list is a basket, or a row of cells if the options say that there are columns. A mapping's
    columns are added as they are met. If that leaves earlier rows short, `has_late_columns` says
    so, and a new writer that is given all of the columns has to start again.
    """

    def __init__(
        self,
        columns: Iterable[str],
        options: ReadOptions,
        describe_record: Callable[[int], str],
        first_record: Any = None,
    ) -> None:
        self.has_late_columns = False
        self._holds_lists = dict.fromkeys(columns, False)  # for each column so far
        self._lists_are_cells = options.has_columns
        self._describe_record = describe_record
        self._kind = _kind_of(first_record)
        self._records_written = 0

    def write(self, batches: Iterable[list[Any]], out: pa.NativeFile) -> None:
        """Write one line for each record."""
        for records in batches:
            self._require_one_kind(records)
            if self._kind == "mapping":
                write_columns(self._to_columns(records), len(records), out)
            elif self._lists_are_cells:
                write_rows([() if record is BLANK_LINE else record for record in records], out)
            else:
                baskets = [None if record is BLANK_LINE else record for record in records]
                write_columns([baskets], len(records), out)
            self._records_written += len(records)

    def schema(self) -> DeclaredSchema | None:
        """Return the columns that were written, or None for rows of cells, which name none."""
        if self._kind == "mapping":
            lists = [name for name, holds_lists in self._holds_lists.items() if holds_lists]
            return DeclaredSchema(list(self._holds_lists), lists, numeric=[], nominal={})
        if self._lists_are_cells:
            return None
        return DeclaredSchema(["items"], lists=["items"], numeric=[], nominal={})

    def _require_one_kind(self, records: list[Any]) -> None:
        if self._kind and all(
            record is BLANK_LINE or _kind_of(record) == self._kind
            for record in one_of_each_type(records)
        ):
            return
        for position, record in enumerate(records, self._records_written):
            if record is BLANK_LINE:
                continue
            kind = _kind_of(record)
            if self._kind is None:
                self._kind = kind
            if kind is None or kind != self._kind:
                raise InputError(
                    f"{self._describe_record(position)}: the rows must be all lists of items or "
                    "all objects; correct or remove this one"
                )

    def _to_columns(self, records: list[Any]) -> Iterator[list[Any]]:
        """Take note of any new columns, and return the records' cells for all columns so far."""
        columns, list_columns = _flatten_to_columns(records)
        if self._records_written and not columns.keys() <= self._holds_lists.keys():
            self.has_late_columns = True
        for name in columns:
            self._holds_lists[name] = self._holds_lists.get(name, False) or name in list_columns
        empty_column = [""] * len(records)
        return (columns.get(name, empty_column) for name in self._holds_lists)


def write_records(
    records: list[Any], name: str, options: ReadOptions, files: FileSystem, path: str
) -> DeclaredSchema | None:
    """Write records that are all in memory, and do so a second time if some columns come late."""
    columns: list[str] = []
    while True:
        writer = RecordWriter(columns, options, lambda position: f"{name}, row {position + 1}")
        with files.create_atomically(path) as out:
            writer.write(in_batches(records), out)
        schema = writer.schema()
        if schema is None or not writer.has_late_columns:
            return schema
        columns = schema.names


def in_batches(records: Iterable[Any]) -> Iterator[list[Any]]:
    """Yield lists of RECORDS_PER_BATCH records, of which the last may be shorter."""
    stream = iter(records)
    while batch := list(islice(stream, RECORDS_PER_BATCH)):
        yield batch


def one_of_each_type(values: Sequence[Any]) -> Iterable[Any]:
    """Return one value of each type, so that a slow test need not be applied to all of them."""
    return dict(zip(map(type, values), values, strict=True)).values()


def write_rows(rows: Iterable[Sequence[Any]], out: pa.NativeFile) -> None:
    """Write lists of cells, which need not be of one length."""
    for _, group in groupby(rows, len):
        equally_long = list(group)
        write_columns(zip(*equally_long, strict=True), len(equally_long), out)


def _kind_of(record: Any) -> str | None:
    if isinstance(record, Mapping):
        return "mapping"
    return "list" if is_list(record) else None


def _flatten_to_columns(records: list[Any]) -> tuple[dict[str, list[Any]], set[str]]:
    """Return the cells of some mappings by column, and the columns that hold any list."""
    if set(map(type, records)) == {dict}:
        # Most records have nothing nested, and need not be flattened one by one.
        columns = _transpose(records)
        non_scalar = {name for name in columns if not _are_scalars(columns[name])}
        has_text_keys = set(map(type, columns)) <= {str}
        if has_text_keys and all(_are_plain_lists(columns[name]) for name in non_scalar):
            return columns, non_scalar
    columns = _transpose([{} if record is BLANK_LINE else _flatten(record) for record in records])
    return columns, {name for name in columns if any(map(is_list, columns[name]))}


def _transpose(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """Return a column for each key, in order of first appearance, with None where it is absent."""
    first_has_all_keys = len(set().union(*records)) == len(records[0])
    names = records[0] if first_has_all_keys else dict.fromkeys(chain.from_iterable(records))
    return {name: list(map(dict.get, records, repeat(name))) for name in names}


def _are_scalars(values: Iterable[Any]) -> bool:
    return set(map(type, values)) <= _SCALAR_TYPES


def _are_plain_lists(cells: list[Any]) -> bool:
    """Tell whether every cell is None or a list, and no list starts with a nested value."""
    if not set(map(type, cells)) <= {list, type(None)}:
        return False
    return _are_scalars(map(itemgetter(0), filter(None, cells)))


def _flatten(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Return a mapping's cells, with inner ones named by their path. A list of objects gives lists.

    >>> _flatten({"id": 7, "lines": [{"sku": "tea"}, {"sku": "jam"}]})
    {'id': 7, 'lines.sku': ['tea', 'jam']}
    """
    cells: dict[str, Any] = {}
    for key, value in record.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict):
            cells |= _flatten(value, f"{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            rows = [_flatten({name: element}) for element in value]
            inner_names = dict.fromkeys(inner for row in rows for inner in row)
            cells |= {inner: [row.get(inner) for row in rows] for inner in inner_names}
        else:
            cells[name] = value
    return cells
