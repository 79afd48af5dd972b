"""One sheet of an Excel or OpenDocument workbook, which a task reads whole and stages."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from mrtool.dataset.plan import Kind
from mrtool.engine import Job, RangeSplit, Runner, Task
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.decompress import unpack_files
from mrtool.readers.formats.cell_rows import CellRows
from mrtool.readers.formats.staged import open_staged, read_whole, stage_in_task
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.scan import pack_json, unpack_json
from mrtool.readers.sources import InputFile

_MAX_NOTE_ROWS = 10  # a sheet of one column, and no longer than this, is a cover note


def open_workbooks(files: list[InputFile], request: ReadRequest, runner: Runner) -> list[RowSource]:
    """Stage a sheet of each workbook, and return a source for each.

    All are read at once. One that shows no header is then read again in the light of one that does.
    """
    job = _StageSheet(unpack_files(files, runner), request, runner.settings.memory_bytes)
    reports = replace(job, may_ask=len(files) == 1).run(list(range(len(files))), runner)
    names = next((one["header"] for one in reports.values() if one.get("header")), None)
    unsettled = [at for at, one in reports.items() if not one or (names and not one["header"])]
    if unsettled:
        reports |= replace(job, known_names=names).run(unsettled, runner)
    return [_to_source(file, reports[index], request) for index, file in enumerate(files)]


def read_workbook(file: InputFile, files: FileSystem, memory_bytes: int, remedy: str) -> bytes:
    """Return the bytes of a workbook, if there is the memory to parse it."""
    return read_whole(file, files, memory_bytes, remedy, _measure_unzipped(file, files))


def _to_source(file: InputFile, report: dict[str, Any], request: ReadRequest) -> RowSource:
    if report["staged"] is None:
        return open_staged(file.name, ["workbook"], [])
    source = open_staged(file.name, [*report["notes"], file.compression], [report["staged"]])
    # A program may have written every cell as text, and then that says nothing of its kind.
    doubted = None if report["has_numbers"] else Kind.TEXT
    return replace(
        source,
        kinds={position: kind for position, kind in source.kinds.items() if kind != doubted},
        # In baskets with no header every word is an item.
        has_missing_words=bool(report["header"]) or request.has_columns,
        left_out=tuple(report["left_out"].items()),
    )


@dataclass
class _StageSheet(Job):
    """Reads one workbook in each task. A split is a range that holds only that workbook's index."""

    files: list[InputFile]
    request: ReadRequest
    memory_bytes: int
    known_names: list[str] | None = None
    may_ask: bool = True
    """If not, a sheet whose header is in doubt gives an empty report."""
    name = "convert"

    def run(self, indices: list[int], runner: Runner) -> dict[int, dict[str, Any]]:
        """Return the report on each of some workbooks."""
        splits = [RangeSplit(at, at + 1, runner.files.size(self.files[at].path)) for at in indices]
        return dict(zip(indices, map(unpack_json, runner.run(self, splits).batches()), strict=True))

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        return [pack_json(self._stage(self.files[RangeSplit.read_range(batches).start], task))]

    def _stage(self, file: InputFile, task: Task) -> dict[str, Any]:
        content = read_workbook(file, task.files, self.memory_bytes, "save it as CSV")
        sheets = _load_sheets(content, file.name, self.request)
        if not sheets:
            return {"header": None, "staged": None}
        sheet = _choose_sheet(sheets, file.name)
        try:
            cells = CellRows(_read_rows(sheet), file.name, self.request, self.known_names)
        except AmbiguousInputError:
            if self.may_ask:
                raise
            return {}
        staged = stage_in_task(cells.batches(), task)
        others = " or ".join(other.name for other in sheets if other is not sheet)
        notes = [f"sheet {sheet.name} and not {others}" if others else f"sheet {sheet.name}"]
        return {
            "header": cells.header,
            "staged": staged,
            "left_out": cells.left_out,
            "notes": notes + cells.notes,
            "has_numbers": cells.has_numbers,
        }


def _choose_sheet(sheets: list[CalamineSheet], name: str) -> CalamineSheet:
    """Return the only sheet that has data, or ask."""
    with_data = [sheet for sheet in sheets if sheet.width > 1 or sheet.height > _MAX_NOTE_ROWS]
    candidates = with_data or sheets
    if len(candidates) > 1:
        choices = {f"for {sheet.name}": ["--sheet", sheet.name] for sheet in candidates}
        raise AmbiguousInputError(f"{name} has {len(candidates)} sheets with data", choices)
    return candidates[0]


def _read_rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Yield the rows from the sheet's first on, without any empty columns on the left.

    A merged cell has its value in every row that it covers, but only in the first of its columns.
    So a title that is merged across the sheet is still one cell, and does not look like a header.
    """
    _, first_column = sheet.start or (0, 0)
    merges_by_top = defaultdict(list)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if 0 <= left - first_column < sheet.width:
                merges_by_top[top].append((left - first_column, bottom))
    merged: list[tuple[int, int, Any]] = []  # the column, the last row and the value of each
    row: list[Any]
    for number, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        if merged or number in merges_by_top:
            merged += [(at, bottom, row[at]) for at, bottom in merges_by_top.pop(number, ())]
            for column, _, value in merged:
                row[column] = value
            merged = [cell for cell in merged if cell[1] > number]
        yield row


def _load_sheets(content: bytes, name: str, request: ReadRequest) -> list[CalamineSheet]:
    """Return the sheet that the user asked for, or else all visible ones, without empty ones."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        title = _find_sheet(name, book.sheet_names, request)
        visible = (
            one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible
        )
        sheets = (_load_sheet(book, one) for one in (visible if title is None else [title]))
        return [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        if "Cell limit exceeded" in str(error):
            raise LimitError(
                f"{name} has a sheet that spans over 100 million cells; "
                "clear any stray cell far from the data, or save it as CSV"
            ) from error
        raise InputError(
            f"{name} is not a workbook that can be read ({error}); "
            "if it is a zip archive, unpack it, and otherwise save it again"
        ) from error


def _load_sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(title, load_merged_cells=False)


def _measure_unzipped(source: InputFile, files: FileSystem) -> int:
    with files.open(source.path) as file:
        try:
            return sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            return 0  # it is an xls file, or else calamine will say what is wrong


def _find_sheet(name: str, titles: list[str], request: ReadRequest) -> str | None:
    """Return the sheet that the user means, by its title in any case or else by its number.

    One that is only inherited from an earlier input need not be there.
    """
    wanted = request.sheet
    if wanted is None:
        return None
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    by_title = {title.strip().casefold(): title for title in titles}
    title = (by_number | by_title).get(wanted.strip().casefold())
    if title is None and request.is_given("sheet"):
        raise UsageError(f"{name} has no sheet {wanted}; give --sheet one of {', '.join(titles)}")
    return title
