"""JSON Lines, or one JSON document. A row is an object, a list of items, or a list of cells.

JSON names its columns only in its rows, so one job stages all rows before any is used. Tasks share
the lines of a file. A document takes one task, and so do lists of cells, which have one header.
"""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import orjson
import pyarrow as pa

from mrtool.engine import Runner, Task
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.decompress import unpack_files
from mrtool.readers.formats.json_lines import LineParser, describe_fault, protect_numbers
from mrtool.readers.formats.records import record_batches
from mrtool.readers.formats.staged import open_staged, path_of, read_whole, stage_in_task
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource, Span
from mrtool.readers.scan import ScanJob, TaskScan, pack_json, run_scan, unpack_json
from mrtool.readers.sources import MAX_LINE_BYTES, InputFile
from mrtool.readers.text.chunks import TextSource

_MIN_COLUMNS_OF_LISTS = 3  # an object with fewer lists, and nothing else, may be one row


@dataclass(frozen=True, kw_only=True)
class _JsonText(TextSource):
    first_record: Any
    """It is None if the file is one document."""
    has_cells: bool
    """Whether the lines are lists of cells."""

    def cut(self, split_bytes: int, files: FileSystem) -> list[Span]:
        is_shared = self.first_record is not None and not self.has_cells
        return super().cut(split_bytes if is_shared else files.size(self.file.path), files)


def open_json(files: list[InputFile], request: ReadRequest, runner: Runner) -> list[RowSource]:
    """Stage some files of JSON, and return a source for each."""
    texts = []
    for file in unpack_files(files, runner):
        first = _read_first_line(file, runner.files)
        has_cells = request.has_columns and isinstance(first, list)
        texts.append(_JsonText(name=file.name, file=file, first_record=first, has_cells=has_cells))
    result = run_scan(_StageJson(request, runner.settings.memory_bytes), texts, runner)
    written: list[list[Any]] = [[] for _ in files]
    for source_index, staging in map(unpack_json, result.job.batches()):
        written[source_index].append(staging)

    sources: list[RowSource] = []
    for text, stagings, file in zip(texts, written, files, strict=True):
        if text.first_record is None:
            sources.append(open_staged(file.name, ["JSON", file.compression], stagings))
        else:
            order = partial(_order_columns, text.first_record)
            source = open_staged(file.name, ["JSON Lines", file.compression], stagings, order)
            sources.append(replace(source, row_noun="line"))
    return sources


def _read_first_line(source: InputFile, files: FileSystem) -> Any:
    """Return the first record of JSON Lines, or None if the file is one document.

    It is JSON Lines if its first line is JSON by itself, and another line follows.
    """
    with files.open(source.path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "replace")
        lines = map(str.strip, iter(partial(text.readline, MAX_LINE_BYTES), ""))
        head = list(islice(filter(None, lines), 2))
    try:
        return orjson.loads(protect_numbers(head[0].encode())) if len(head) > 1 else None
    except orjson.JSONDecodeError:
        return None


def _order_columns(first_record: Any, names: list[str]) -> list[str]:
    """Put an object's fields together, so that their order does not depend on the splits."""
    keys = first_record if isinstance(first_record, dict) else {}
    paths = {name: [name] if name in keys else path_of(name) for name in names}
    prefixes = dict.fromkeys(prefix for path in paths.values() for prefix in path)
    ranks = {prefix: rank for rank, prefix in enumerate(prefixes)}
    return sorted(names, key=lambda name: [ranks[prefix] for prefix in paths[name]])


@dataclass
class _StageJson(ScanJob[_JsonText]):
    """Reports, for each span, the position of its file and what was staged."""

    request: ReadRequest
    memory_bytes: int
    name = "convert"

    def scan(self, scan: TaskScan[_JsonText]) -> Iterator[pa.RecordBatch]:
        for text, source_index, span in scan.spans():
            try:
                staging = stage_in_task(self._parse(text, span, scan.task), scan.task)
            except RecursionError:  # orjson reads 1,024 levels, and each takes several calls
                raise InputError(
                    f"{text.name} has a value that is nested too deep; flatten or remove it"
                ) from None
            yield pack_json([source_index, staging])

    def _parse(self, text: _JsonText, span: Span, task: Task) -> Iterator[pa.RecordBatch]:
        if text.first_record is None:
            content = read_whole(text.file, task.files, self.memory_bytes, "save it as JSON Lines")
            return record_batches(_parse_document(content, text.name), text.name, self.request)
        parser = LineParser(text.file.path, span, isinstance(text.first_record, list), task)
        if text.has_cells:
            return record_batches(parser.lists(), text.name, self.request)
        return parser.batches()


def _parse_document(text: bytes, name: str) -> list[Any]:
    """Return the rows of a document, which may have any of these forms:

    - An array of rows: `[["tea"], ["jam"]]`.
    - An object with one such array among its members: `{"count": 1, "orders": [["tea"]]}`.
    - What pandas writes for orient="split": `{"columns": ["id", "item"], "data": [[1, "tea"]]}`.
    - A single row: `["tea", "jam"]`.
    """
    try:
        document = orjson.loads(protect_numbers(text.removeprefix(codecs.BOM_UTF8)))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: {describe_fault(error)}") from error
    if _is_array_of_rows(document) or document == []:
        return list(document)
    if not isinstance(document, dict):
        return [document]
    arrays = [member for member in document.values() if _is_array_of_rows(member)]
    if len(arrays) == 1:
        rows: list[Any] = arrays[0]
        names = document.get("columns") if rows is document.get("data") else None
        if isinstance(names, list) and all(_is_list_of_length(row, len(names)) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        return rows
    if _is_keyed_table(document):
        raise InputError(
            f"{name} is one object with a member for each row or column; "
            'save an array of rows, as pandas does with orient="records"'
        )
    return [document]


def _is_array_of_rows(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(row, list | dict) for row in value)


def _is_list_of_length(value: Any, length: int) -> bool:
    return isinstance(value, list) and len(value) == length


def _is_keyed_table(document: dict[str, Any]) -> bool:
    """Tell whether an object is a whole table, and not one row. It is if its members are:

    - Objects, with numbers as the outer or the inner keys: `{"0": {"item": "tea"}}`.
    - Several objects with the same several keys: `{"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}}`.
    - Three or more lists: `{"id": [1], "item": ["tea"], "qty": [2]}`.
    """
    members = list(document.values())
    if members and all(isinstance(member, dict) for member in members):
        is_numbered = all(map(str.isdigit, document)) or all(map(str.isdigit, members[0]))
        have_same_keys = len(set(map(tuple, members))) == 1
        return is_numbered or (have_same_keys and len(members) > 1 and len(members[0]) > 1)
    are_lists = all(isinstance(member, list) for member in members)
    return are_lists and len(members) >= _MIN_COLUMNS_OF_LISTS
