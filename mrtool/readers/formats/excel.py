"""Converting one sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from typing import TYPE_CHECKING

import pyarrow as pa

from mrtool.errors import InputError, LimitError, UsageError
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.formats.converter import ConversionInput, ConvertedText
from mrtool.readers.formats.records import in_batches, write_rows

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_MAX_NOTE_ROWS = 10  # a sheet of one column, and no longer than this, is a cover note


def convert_workbook(original: ConversionInput, out: pa.NativeFile) -> ConvertedText:
    """Write the sheet that the user asked for, or else the only one that has data."""
    sheets = _load_sheets(original)
    if not sheets:
        return ConvertedText("workbook")
    with_data = [sheet for sheet in sheets if sheet.width > 1 or sheet.height > _MAX_NOTE_ROWS]
    candidates = with_data or sheets
    if len(candidates) > 1:
        choices = {f"for {sheet.name}": ["--sheet", sheet.name] for sheet in candidates}
        cause = f"{original.source.name} has {len(candidates)} sheets with data"
        raise AmbiguousInputError(cause, choices)
    chosen = candidates[0]
    for rows in in_batches(chosen.iter_rows()):
        write_rows(rows, out)
    description = f"sheet {chosen.name}"
    if others := " or ".join(sheet.name for sheet in sheets if sheet is not chosen):
        description += f" and not {others}"
    return ConvertedText(description)


def _load_sheets(original: ConversionInput) -> list["CalamineSheet"]:
    """Return the sheet that the user asked for, or else all visible ones, without empty ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    name = original.source.name
    content = io.BytesIO(original.read_all("save it as CSV", _measure_unzipped(original)))
    try:
        book = CalamineWorkbook.from_filelike(content)
        if original.options.sheet is None:
            titles = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            ]
        else:
            titles = [_find_sheet(name, book.sheet_names, original.options.sheet)]
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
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


def _measure_unzipped(original: ConversionInput) -> int:
    with original.files.open(original.source.path) as file:
        try:
            return sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            return 0  # it is an xls file, or else calamine will say what is wrong


def _find_sheet(name: str, titles: list[str], wanted: str) -> str:
    """Return the sheet that the user means, by its title in any case or else by its number."""
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    by_title = {title.strip().casefold(): title for title in titles}
    title = (by_number | by_title).get(wanted.strip().casefold())
    if title is None:
        raise UsageError(f"{name} has no sheet {wanted}; give --sheet one of {', '.join(titles)}")
    return title
