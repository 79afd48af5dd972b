"""Workbooks of Excel and OpenDocument."""

import io
import zipfile

import pyarrow as pa

from mrtool.errors import InputError, LimitError, UsageError
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.records import in_runs, write_rows
from mrtool.readers.to_text import Original, Rewritten

_MOST_NOTE_ROWS = 10  # a sheet of one column, and no longer than this, is a cover note


def rewrite(original: Original, out: pa.NativeFile) -> Rewritten:
    """The sheet that was asked for, or else the one that has data."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    name, wanted = original.source.name, original.options.sheet
    content = io.BytesIO(original.whole("save it as CSV", _unzipped_bytes(original)))
    try:
        book = CalamineWorkbook.from_filelike(content)
        if wanted is None:
            shown = [one for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
            titles = [one.name for one in shown]
        else:
            titles = [_title(name, book.sheet_names, wanted)]
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
        filled = [sheet for sheet in sheets if sheet.height]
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
    if not filled:
        return Rewritten("workbook")
    chosen = [one for one in filled if one.width > 1 or one.height > _MOST_NOTE_ROWS] or filled
    if len(chosen) > 1:
        choices = {f"for {sheet.name}": ["--sheet", sheet.name] for sheet in chosen}
        raise AmbiguousInputError(f"{name} has {len(chosen)} sheets with data", choices)
    for rows in in_runs(chosen[0].iter_rows()):
        write_rows(rows, out)
    others = " or ".join(sheet.name for sheet in filled if sheet is not chosen[0])
    return Rewritten(f"sheet {chosen[0].name}" + f" and not {others}" * bool(others))


def _unzipped_bytes(original: Original) -> int:
    with original.files.open(original.source.path) as file:
        try:
            return sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            return 0  # it is an xls file, or else calamine will say what is wrong


def _title(name: str, titles: list[str], wanted: str) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    known = by_number | {title.strip().casefold(): title for title in titles}
    if (title := known.get(wanted.strip().casefold())) is None:
        raise UsageError(f"{name} has no sheet {wanted}; give --sheet one of {', '.join(titles)}")
    return title
