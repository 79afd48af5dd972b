"""JSON Lines, or one JSON document. A row is an object, a list of items, or a list of cells.

JSON names its columns only in its rows, so one job stages all rows before any is used. Tasks share
the lines of a file. A document takes one task, and so do lists of cells, which have one header.
"""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, islice
from typing import Any

import orjson
import pyarrow as pa
from pyarrow import types

from mrtool.engine import Runner, Task
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.decompress import unpack_files
from mrtool.readers.formats.cell_rows import CellRows, CellStaging, NumberedRows, stage_in_task
from mrtool.readers.formats.json_lines import LineParser
from mrtool.readers.formats.json_values import parse_document, protect_numbers
from mrtool.readers.formats.records import is_blank, record_batches
from mrtool.readers.formats.staged import StagedRows, Staging
from mrtool.readers.formats.whole_files import read_whole
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource, Span
from mrtool.readers.scan import ScanJob, TaskScan, pack_json, run_scan, unpack_json
from mrtool.readers.sources import MAX_LINE_BYTES, InputFile
from mrtool.readers.text.chunks import TextSource


def open_json(files: list[InputFile], request: ReadRequest, runner: Runner) -> list[RowSource]:
    """Stage some files of JSON, and return a source for each."""
    texts = []
    for file in unpack_files(files, runner):
        first_record = _read_first_line(file, runner.files)
        has_cells = request.has_columns and isinstance(first_record, list)
        texts.append(
            _JsonText(
                name=file.name,
                file=file,
                header_bytes=0,
                first_record=first_record,
                has_cells=has_cells,
            )
        )
    result = run_scan(_StageJson(request, runner.settings.memory_bytes), texts, runner)
    written: list[list[Any]] = [[] for _ in files]
    for source_index, staged in map(unpack_json, result.job.batches()):
        written[source_index].append(staged)
    return [
        text.to_source(spans, file.compression)
        for text, spans, file in zip(texts, written, files, strict=True)
    ]


def _read_first_line(source: InputFile, files: FileSystem) -> Any:
    """Return the first record of JSON Lines, or None if the file is one document.

    It is JSON Lines if its first line is JSON by itself, and another line follows.
    """
    with files.open(source.path) as file:
        first_lines = list(islice(filter(None, _lines(file)), 2))
    if len(first_lines) < 2:
        return None
    try:
        return _parse_line(first_lines[0])
    except orjson.JSONDecodeError:
        return None


def _parse_line(line: str) -> Any:
    return orjson.loads(protect_numbers(line.encode(errors="surrogateescape")))


def _lines(file: pa.NativeFile) -> Iterator[str]:
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
    return map(str.strip, iter(partial(text.readline, MAX_LINE_BYTES), ""))


@dataclass(frozen=True, kw_only=True)
class _JsonText(TextSource):
    first_record: Any
    """It is None if the file is one document."""
    has_cells: bool
    """Whether the lines are lists of cells."""

    def cut(self, split_bytes: int, files: FileSystem) -> list[Span]:
        is_shared = self.first_record is not None and not self.has_cells
        return super().cut(split_bytes if is_shared else files.size(self.file.path), files)

    def to_source(self, spans: list[Any], compression: str | None) -> RowSource:
        """Return the source for what the tasks have staged of each span."""
        is_lines = self.first_record is not None
        notes = tuple(filter(None, ["JSON Lines" if is_lines else "JSON", compression]))
        if self.has_cells:
            return NumberedRows.from_cells(self.name, notes, CellStaging(*spans[0]))
        staging = _join_stagings([Staging(*span) for span in spans], self.first_record)
        if not is_lines:
            return replace(StagedRows.from_stagings(self.name, "", [staging]), notes=notes)
        source = _StagedLines.from_stagings(self.name, "", [staging])
        assert isinstance(source, _StagedLines)
        return replace(source, notes=notes, file=self.file)


@dataclass(frozen=True, kw_only=True)
class _StagedLines(StagedRows):
    file: InputFile | None = None

    def locate(self, position: int, files: FileSystem) -> str:
        assert self.file
        with files.open(self.file.path) as file:
            records = (_parse_line(line) if line else None for line in _lines(file))
            numbers = (number for number, one in enumerate(records, 1) if not is_blank(one))
            return f"{self.name}, line {next(islice(numbers, position, None))}"


@dataclass
class _StageJson(ScanJob[_JsonText]):
    """Reports, for each span, the position of its file and what was staged."""

    request: ReadRequest
    memory_bytes: int
    name = "convert"

    def scan(self, scan: TaskScan[_JsonText]) -> Iterator[pa.RecordBatch]:
        for text, source_index, span in scan.spans():
            try:
                staged = self._stage(text, span, scan.task)
            except RecursionError:  # orjson reads 1,024 levels, and each takes several calls
                raise InputError(
                    f"{text.name} has a value that is nested too deep; flatten or remove it"
                ) from None
            yield pack_json([source_index, staged])

    def _stage(self, text: _JsonText, span: Span, task: Task) -> Staging | CellStaging:
        if text.first_record is None:
            content = read_whole(text.file, task.files, self.memory_bytes, "save it as JSON Lines")
            batches = record_batches(parse_document(content, text.name), text.name, self.request)
        else:
            parser = LineParser(text.file.path, span, isinstance(text.first_record, list), task)
            if text.has_cells:
                return CellRows(parser.lists(), text.name, self.request).stage(task)
            batches = parser.batches()
            if isinstance(text.first_record, dict):
                batches = map(_without_empty_lists, batches)
        return stage_in_task(batches, task)


def _without_empty_lists(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Make a column of nulls of lists that are all empty, since other rows may hold objects."""
    for position, field in enumerate(batch.schema):
        if types.is_list(field.type) and types.is_null(field.type.value_type):
            batch = batch.set_column(position, field.name, pa.nulls(batch.num_rows))
    return batch


def _join_stagings(stagings: Iterable[Staging], first_record: Any) -> Staging:
    """Return one staging, whose columns do not depend on where the rows were cut into batches.

    A batch in which `lines` is always empty has that column in place of `lines.sku`, and loses it
    here. An object's fields are put together, however late some of them first appear.
    """
    joined = Staging([], {})
    for batches, kinds in stagings:
        joined.batches.extend(batches)
        for name, found in kinds.items():
            joined.kinds.setdefault(name, []).extend(found)
    keys = first_record if isinstance(first_record, dict) else {}
    paths = {name: [name] if name in keys else _prefixes(name) for name in joined.kinds}
    ranks: dict[str, int] = {}
    for path in paths.values():
        for prefix in path:
            ranks.setdefault(prefix, len(ranks))
    objects = {prefix for path in paths.values() for prefix in path[:-1]}
    names = [name for name, found in joined.kinds.items() if found or name not in objects]
    if first_record is not None:  # a document is always cut in the same way
        names.sort(key=lambda name: [ranks[prefix] for prefix in paths[name]])
    return Staging(joined.batches, {name: joined.kinds[name] for name in names})


def _prefixes(name: str) -> list[str]:
    """Return the names of the objects that a column is in, from the outermost, and then its own."""
    return list(accumulate(name.split("."), "{}.{}".format))
