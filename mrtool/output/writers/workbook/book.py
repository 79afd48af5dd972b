"""Sheets of rows as an xlsx file.

Each row goes to a temporary file as it comes, so memory does not grow with their number. A text is
always written as a string, and so is never taken for a formula, a number or a link. The file holds
no time of day, so the same sheets give the same bytes.
"""

import math
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeAlias

from mrtool.engine.storage.files import describe_os_error
from mrtool.engine.storage.locations import scratch_folder
from mrtool.errors import RunError
from mrtool.escape import visible
from mrtool.mining.saved.workbook_layout import ABOUT_SHEET, CUT_MARK
from mrtool.output.writers.workbook.limits import check_columns, check_rows
from mrtool.sizes import MIB

Cell: TypeAlias = str | float | bool | None
Facts: TypeAlias = Sequence[tuple[str, str]]
"""Pairs of a title and a sentence."""

_MAX_CELL_UNITS = 32_767  # of UTF-16, in which Excel counts a text's length
_CREATED = datetime(2000, 1, 1, tzinfo=UTC)

_TEXT = "@"  # a cell of this format stays text even after somebody edits it
_GENERAL = "General"
_P_BOUND = "<1E-300"
_MAX_GENERAL_CHARACTERS = 11
_HEADER_STYLE = {"bold": True, "bg_color": "#E8EDF3", "bottom": 1, "num_format": _TEXT}
# A table's cells do not wrap, since not every spreadsheet then makes room, or does after a sort.
_MAX_COLUMN_PIXELS = 560
_FILTER_BUTTON_PIXELS = 36
_MARGIN_PIXELS = 20
_TITLE_PIXELS = 170
_SENTENCE_PIXELS = 760
_SENTENCE_LINE_CHARACTERS = 90  # this allows for wide letters, and for gaps at line ends
_LINE_PIXELS = 20
_MAX_ROW_LINES = 27  # Excel's limit on a row's height


@dataclass(frozen=True)
class Sheet:
    """A table under a header. Its rows are read once."""

    title: str
    names: Sequence[str]
    rows: Iterable[Iterable[Cell]]
    formats: Mapping[str, str] = field(default_factory=dict)
    """How some columns round their numbers, in Python's notation, such as `,.2f` or `.1%`."""


def workbook_chunks(
    sheets: Iterable[Sheet], facts: Facts, scratch: str | None = None
) -> Iterator[bytes]:
    """Yield the bytes of a workbook that has these sheets, and then one with the facts.

    Nothing is yielded until the whole of it has been made.
    """
    # Only a run that writes a workbook pays for loading the library.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with temporary_folder(scratch) as folder:
        path = os.path.join(folder, "book.xlsx")
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"created": _CREATED})
        for sheet in sheets:
            _add_table(book, sheet)
        _add_facts(book, facts)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        with open(path, "rb") as file:
            while chunk := file.read(MIB):
                yield chunk


@contextmanager
def temporary_folder(scratch: str | None) -> Iterator[str]:
    """Yield a folder for the pieces of a workbook, and explain a failure to write there."""
    parent = scratch_folder(scratch) or tempfile.gettempdir()
    try:
        with tempfile.TemporaryDirectory(prefix="mrtool-", dir=parent) as folder:
            yield folder
    except OSError as error:
        raise RunError(
            f"cannot put the workbook together in {parent}: {describe_os_error(error)}; "
            "make room there, or write a .csv file"
        ) from error


def excel_format(python_format: str) -> str:
    """Return Excel's notation for a format of numbers.

    Only p-values have an exponent. A tiny one is shown as a bound.

    >>> [excel_format(one) for one in (",.0f", ".3f", ".1%", ".1e")]
    ['#,##0', '0.000', '0.0%', '[<1E-300]"<1E-300";0.0E+00']
    """
    grouping, _, precision = python_format[:-1].partition(".")
    whole = "#,##0" if grouping else "0"
    decimals = "." + "0" * int(precision) if int(precision) else ""
    if python_format.endswith("e"):
        return f'[{_P_BOUND}]"{_P_BOUND}";{whole}{decimals}E+00'  # if below the bound; otherwise
    return whole + decimals + ("%" if python_format.endswith("%") else "")


class _Column:
    """Writes the cells of one column, and keeps track of the widest."""

    def __init__(self, book: Any, worksheet: Any, position: int, python_format: str | None) -> None:
        self._worksheet = worksheet
        self._position = position
        self._python_format = python_format
        number_format = excel_format(python_format) if python_format else _GENERAL
        self._number_style = book.add_format({"num_format": number_format, "align": "right"})
        self._text_style = book.add_format({"num_format": _TEXT, "align": "left", "indent": 1})
        self._longest_text = ""
        self._largest_number = 0.0

    def write(self, row: int, value: Cell) -> None:
        """Write one cell. Excel has no NaN, which is left empty, and no infinity, which is text."""
        worksheet, position = self._worksheet, self._position
        if value is None or value == "":
            return
        if isinstance(value, str):
            text = _fit_in_cell(value)
            worksheet.write_string(row, position, text, self._text_style)
            if len(text) > len(self._longest_text):
                self._longest_text = text
        elif isinstance(value, bool):
            worksheet.write_boolean(row, position, value, self._number_style)
        elif math.isfinite(value):
            worksheet.write_number(row, position, value, self._number_style)
            self._largest_number = max(self._largest_number, abs(value))
        elif math.isinf(value):
            worksheet.write_string(row, position, str(value), self._number_style)

    def set_width(self, heading: str) -> None:
        """Make room for the heading and the cells. A number with too little is shown as ###."""
        from xlsxwriter.utility import cell_autofit_width

        if self._python_format:
            number = format(-self._largest_number, self._python_format)
        else:
            number = str(-self._largest_number)[:_MAX_GENERAL_CHARACTERS]
        pixels = max(
            cell_autofit_width(heading) + _FILTER_BUTTON_PIXELS,
            cell_autofit_width(number) + _MARGIN_PIXELS,
            cell_autofit_width(self._longest_text) + _MARGIN_PIXELS,
        )
        position = self._position
        self._worksheet.set_column_pixels(position, position, min(pixels, _MAX_COLUMN_PIXELS))


def _add_table(book: Any, sheet: Sheet) -> None:
    # The library would silently leave out the cells that are beyond Excel's limits.
    check_columns(len(sheet.names))
    worksheet = book.add_worksheet(sheet.title)
    header_style = book.add_format(_HEADER_STYLE | {"align": "left", "indent": 1})
    columns = []
    for position, name in enumerate(sheet.names):
        worksheet.write_string(0, position, _fit_in_cell(name), header_style)
        columns.append(_Column(book, worksheet, position, sheet.formats.get(name)))
    last_row = 0
    for last_row, cells in enumerate(sheet.rows, 1):
        check_rows(last_row, "rows")
        for column, value in zip(columns, cells, strict=True):
            column.write(last_row, value)
    for column, name in zip(columns, sheet.names, strict=True):
        column.set_width(name)
    worksheet.freeze_panes(1, 0)
    worksheet.autofilter(0, 0, last_row, len(columns) - 1)
    worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    worksheet.repeat_rows(0)
    _print_across_one_page(worksheet)


def _add_facts(book: Any, facts: Facts) -> None:
    worksheet = book.add_worksheet(ABOUT_SHEET)
    title_style = book.add_format({"valign": "top", "bold": True})
    sentence_style = book.add_format({"valign": "top", "text_wrap": True})
    worksheet.set_column_pixels(0, 0, _TITLE_PIXELS)
    worksheet.set_column_pixels(1, 1, _SENTENCE_PIXELS)
    for row, (title, sentence) in enumerate(facts):
        lines = min(1 + len(sentence) // _SENTENCE_LINE_CHARACTERS, _MAX_ROW_LINES)
        worksheet.set_row_pixels(row, lines * _LINE_PIXELS)
        worksheet.write_string(row, 0, _fit_in_cell(title), title_style)
        worksheet.write_string(row, 1, _fit_in_cell(sentence), sentence_style)
    _print_across_one_page(worksheet)


def _print_across_one_page(worksheet: Any) -> None:
    worksheet.set_landscape()
    worksheet.fit_to_pages(1, 0)


def _fit_in_cell(text: str) -> str:
    """Return a text with its control codes made visible, cut and marked if it is too long."""
    text = visible(text)
    if 2 * len(text) <= _MAX_CELL_UNITS:  # a character is at most two units
        return text
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _MAX_CELL_UNITS:
        return text
    kept = units[: 2 * (_MAX_CELL_UNITS - len(CUT_MARK))]
    return kept.decode("utf-16-le", errors="ignore") + CUT_MARK
