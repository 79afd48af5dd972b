"""Rows that are Python objects: lists of items, lists of cells, or mappings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, repeat
from typing import Any

import pyarrow as pa

from mrtool.data.formats.rewriting import is_list, write_columns
from mrtool.data.options import ReadOptions
from mrtool.data.sources import Schema
from mrtool.errors import InputError

BLANK = object()
"""Stands for a blank line."""
_RECORDS_AT_ONCE = 1024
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
        if {_kind_of(one) for one in examples if one is not BLANK} == {self._kind} - {""}:
            return
        for position, record in enumerate(records, self._written):
            self._kind = self._kind or _kind_of(record)
            if record is not BLANK and not _kind_of(record) == self._kind != "":
                raise InputError(
                    f"{self._place(position)}: the rows must be all lists of items or all "
                    "objects; correct or remove this one"
                )

    def _columns_of(self, records: list[Any]) -> Iterator[list[Any]]:
        flat, has_lists = _flattened(records)
        new = [x for x in dict.fromkeys(chain.from_iterable(flat)) if x not in self._columns]
        self.is_ragged |= bool(new and self._written)
        self._columns |= dict.fromkeys(new, False)
        for name, is_listed in self._columns.items():
            cells = list(map(dict.get, flat, repeat(name)))
            self._columns[name] = is_listed or (has_lists and any(map(is_list, cells)))
            yield cells


def in_runs(records: Iterable[Any]) -> Iterator[list[Any]]:
    """So that the work on them is done by built-in functions, and not record by record."""
    stream = iter(records)
    return iter(lambda: list(islice(stream, _RECORDS_AT_ONCE)), [])


def write_rows(rows: Iterable[Sequence[Any]], out: pa.NativeFile) -> None:
    """Write lists of cells, which need not be of one length."""
    for _, alike in groupby(rows, len):
        some = list(alike)
        write_columns(zip(*some, strict=True), len(some), out)


def _kind_of(record: Any) -> str:
    return "object" if isinstance(record, Mapping) else "list" if is_list(record) else ""


def _flattened(records: list[Any]) -> tuple[list[dict[str, Any]], bool]:
    """The objects' cells by name, and whether any may be a list."""
    if set(map(type, records)) == {dict} and set(map(type, set().union(*records))) <= {str}:
        cells = list(chain.from_iterable(map(dict.values, records)))
        kinds = set(map(type, cells))
        if kinds <= _SCALARS:
            return records, False
        heads = (cell[0] for cell in cells if type(cell) is list and cell)
        if kinds <= _SCALARS | {list} and set(map(type, heads)) <= _SCALARS:
            return records, True
    return [{} if record is BLANK else _flat(record) for record in records], True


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
