"""Results in a workbook that mrtool wrote, whose cells of items are plain text."""

import io
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.mining.measures import SIDES
from mrtool.mining.saved.cells import REMEDY
from mrtool.mining.saved.workbook_layout import (
    ABOUT_SHEET,
    FINDING_COLUMN,
    RULES_BEHIND_SHEET,
    parse_items,
)
from mrtool.readers.decompress import unpack_files
from mrtool.readers.formats.excel import read_workbook
from mrtool.readers.formats.staged import open_staged, stage_in_driver
from mrtool.readers.rows import RowSource
from mrtool.readers.sources import TextSample

_ITEM_COLUMNS = (*SIDES["rules"], *SIDES["itemsets"], "group")
_BATCH_ROWS = 1 << 14


def open_workbook(sample: TextSample, runner: Runner) -> RowSource | None:
    """Return the source for a workbook's results, if it has the sheet on how mrtool made it."""
    name = sample.source.name
    try:
        book = _load(sample, runner)
        title = _results_title(book)
        if title is None:
            return None
        staged = stage_in_driver(_batches(book, title, name), "the workbook", runner)
    except CalamineError:
        return None  # the reader of any other workbook says what is wrong with it
    return open_staged(name, ["workbook"], [staged])


def findings_with_rules(sample: TextSample, runner: Runner) -> Iterator[dict[str, Any]]:
    """Yield each finding of a workbook that has opened, with the rules behind it as `rules`."""
    book = _load(sample, runner)
    title = _results_title(book)
    if title is None or RULES_BEHIND_SHEET not in book.sheet_names:
        return
    rules_behind = defaultdict(list)
    for rule in _records(book, RULES_BEHIND_SHEET, sample.source.name):
        rules_behind[rule.pop(FINDING_COLUMN, None)].append(rule)
    for finding in _records(book, title, sample.source.name):
        yield finding | {"rules": rules_behind[finding.get(FINDING_COLUMN)]}


def _load(sample: TextSample, runner: Runner) -> CalamineWorkbook:
    (file,) = unpack_files([sample.source], runner)
    content = read_workbook(file, runner.files, runner.settings.memory_bytes, REMEDY)
    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def _results_title(book: CalamineWorkbook) -> str | None:
    """Return the title of the sheet of results, or None if mrtool did not write the workbook."""
    titles = [one for one in book.sheet_names if one not in (ABOUT_SHEET, RULES_BEHIND_SHEET)]
    return titles[0] if titles and ABOUT_SHEET in book.sheet_names else None


def _batches(book: CalamineWorkbook, title: str, name: str) -> Iterator[pa.RecordBatch]:
    records = _records(book, title, name)
    is_empty = True
    while some := list(islice(records, _BATCH_ROWS)):
        is_empty = False
        try:
            yield pa.RecordBatch.from_pylist(some)
        except pa.ArrowException as error:
            message = f"{name} has a column with both numbers and text; {REMEDY}"
            raise InputError(message) from error
    if is_empty:
        header = next(_rows(book, title), [])
        yield pa.RecordBatch.from_pydict({str(column): [] for column in header})


def _records(book: CalamineWorkbook, title: str, name: str) -> Iterator[dict[str, Any]]:
    """Yield each row that is not blank, with its items as lists."""
    rows = _rows(book, title)
    header = [str(cell) for cell in next(rows, [])]
    for number, row in enumerate(rows, 2):
        if all(cell is None for cell in row):
            continue
        try:
            yield {column: _value(column, cell) for column, cell in zip(header, row, strict=True)}
        except ValueError as error:
            raise InputError(f"{name}, sheet {title}, row {number:,}: {error}; {REMEDY}") from error


def _rows(book: CalamineWorkbook, title: str) -> Iterator[list[Any]]:
    return book.get_sheet_by_name(title, load_merged_cells=False).iter_rows(empty_as_none=True)


def _value(column: str, cell: Any) -> Any:
    if column == "antecedent" and cell is None:
        return []
    if column in _ITEM_COLUMNS:
        return parse_items("" if cell is None else str(cell))
    if cell in ("inf", "-inf") or isinstance(cell, int):
        return float(cell)
    return cell
