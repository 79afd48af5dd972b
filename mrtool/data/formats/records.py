"""Formats that a library reads into Python objects: JSON and spreadsheets."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any

import orjson
import pyarrow as pa

from mrtool.data.ambiguity import AmbiguousInputError
from mrtool.data.formats.rewriting import Original, Rewritten, cell_text, is_list, write_rows
from mrtool.data.options import ReadOptions
from mrtool.data.sources import Schema
from mrtool.errors import InputError, UsageError

_BLANK = object()
_RECORDS_AT_ONCE = 1024
_SPELT_ALIKE = {str, int, type(None)}
_SCALARS = _SPELT_ALIKE | {float, bool}
_MOST_NOTE_ROWS = 10  # a sheet of one column, and no longer than this, is a cover note


def rewrite_json(original: Original, out: pa.NativeFile) -> Rewritten:
    """JSON Lines, or one JSON array."""
    try:
        return _rewrite_json(original, out)
    except RecursionError:  # orjson reads 1,024 levels, and each takes several calls to flatten
        raise InputError(
            f"{original.source.name} has a value that is nested too deep; flatten or remove it"
        ) from None


def _rewrite_json(original: Original, out: pa.NativeFile) -> Rewritten:
    source, options = original.source, original.options
    first = list(islice(filter(None, map(str.strip, source.lines(original.files))), 2))
    is_whole = first[0].endswith(("]", "}")) and _opens_and_closes(first[0])
    if len(first) > 1 and is_whole:
        schema = write_records(lambda: _json_lines(original), f"{source.name}, line", options, out)
        return Rewritten("JSON Lines", schema)
    text = original.whole("save it as JSON Lines").removeprefix(b"\xef\xbb\xbf")
    records = _records_in(_parsed(text, source.name, 0))
    return Rewritten("JSON", write_records(lambda: records, f"{source.name}, row", options, out))


def write_records(
    records: Callable[[], Iterable[Any]], place: str, options: ReadOptions, out: pa.NativeFile
) -> Schema | None:
    """Write records that are all mappings or all lists. They are gone through twice."""
    columns: dict[str, bool] = {}
    kinds: set[str] = set()
    for some in _in_runs(records()):
        examples = dict(zip(map(type, some), some, strict=True)).values()
        kinds.update(_kind_of(one) for one in examples if one is not _BLANK)
        if len(kinds) > 1 or "" in kinds:
            raise InputError(
                f"{place} {_first_odd(records())}: the rows must be all lists of items or all "
                "objects; correct or remove this one"
            )
        if "object" in kinds:
            flat, has_lists = _flattened(some)
            for name in dict.fromkeys(chain.from_iterable(flat)):
                is_listed = has_lists and any(is_list(row.get(name)) for row in flat)
                columns[name] = columns.get(name, False) or is_listed
    if "object" in kinds:
        flats = (_flattened(some)[0] for some in _in_runs(records()))
        write_rows(chain.from_iterable(_rows_of(flat, columns) for flat in flats), out)
        return Schema(list(columns), [name for name in columns if columns[name]], [], {})
    if options.has_columns:
        write_rows(([] if row is _BLANK else list(map(cell_text, row)) for row in records()), out)
        return None
    write_rows(([] if row is _BLANK else [cell_text(row)] for row in records()), out)
    return Schema(["items"], ["items"], [], {})


def _in_runs(records: Iterable[Any]) -> Iterator[list[Any]]:
    """So that the work on them is done by built-in functions, and not record by record."""
    stream = iter(records)
    return iter(lambda: list(islice(stream, _RECORDS_AT_ONCE)), [])


def _kind_of(record: Any) -> str:
    return "object" if isinstance(record, Mapping) else "list" if is_list(record) else ""


def _first_odd(records: Iterable[Any]) -> int:
    kinds = ((n, _kind_of(one)) for n, one in enumerate(records, 1) if one is not _BLANK)
    number, first = next(kinds)
    return next(n for n, kind in kinds if kind != first) if first else number


def _flattened(records: list[Any]) -> tuple[list[dict[str, Any]], bool]:
    """The objects' cells by name, and whether any may be a list."""
    if set(map(type, records)) == {dict}:
        cells = chain.from_iterable(map(dict.values, records))
        names = set(chain.from_iterable(records))
        if set(map(type, cells)) <= _SCALARS and set(map(type, names)) <= {str}:
            return records, False
    return [{} if record is _BLANK else _flat(record) for record in records], True


def _rows_of(records: list[dict[str, Any]], names: Iterable[str]) -> Iterable[Sequence[Any]]:
    """The writer of CSV spells text, whole numbers and None as `cell_text` does."""
    columns = [list(map(dict.get, records, repeat(name))) for name in names]
    texts = (x if set(map(type, x)) <= _SPELT_ALIKE else map(cell_text, x) for x in columns)
    return zip(*texts, strict=True) if columns else [[]] * len(records)


def rewrite_sheet(original: Original, out: pa.NativeFile) -> Rewritten:
    """One sheet of an Excel or OpenDocument workbook."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    name, wanted = original.source.name, original.options.sheet
    content = io.BytesIO(original.whole("save it as CSV"))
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
        raise InputError(
            f"{name} is not a spreadsheet that can be read ({error}); "
            "if it is a zip archive, unpack it, and otherwise save it again"
        ) from error
    if not filled:
        return Rewritten("spreadsheet")
    chosen = [one for one in filled if one.width > 1 or one.height > _MOST_NOTE_ROWS] or filled
    if len(chosen) > 1:
        choices = {f"for {sheet.name}": ["--sheet", sheet.name] for sheet in chosen}
        raise AmbiguousInputError(f"{name} has {len(chosen)} sheets with data", choices)
    write_rows((list(map(cell_text, row)) for row in chosen[0].iter_rows()), out)
    others = " or ".join(sheet.name for sheet in filled if sheet is not chosen[0])
    return Rewritten(f"sheet {chosen[0].name}" + f" and not {others}" * bool(others))


def _title(name: str, titles: list[str], wanted: str) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    known = by_number | {title.strip().casefold(): title for title in titles}
    if (title := known.get(wanted.strip().casefold())) is None:
        raise UsageError(f"{name} has no sheet {wanted}; give --sheet one of {', '.join(titles)}")
    return title


def _opens_and_closes(line: str) -> bool:
    """Whether a line is a value by itself, and not the start of one."""
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return False
    return True


def _json_lines(original: Original) -> Iterator[Any]:
    source = original.source
    for run, lines in enumerate(_in_runs(source.lines(original.files))):
        try:
            yield from list(map(orjson.loads, lines))
        except orjson.JSONDecodeError:  # a blank line, or a fault to be named
            for above, line in enumerate(map(str.strip, lines), run * _RECORDS_AT_ONCE):
                yield _parsed(line, source.name, above) if line else _BLANK


def _parsed(text: str | bytes, name: str, lines_above: int) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {lines_above + error.lineno}: this is not JSON ({error.msg}); "
            "correct it, or give --delimiter if the file is not meant to be JSON"
        ) from error


def _records_in(document: Any) -> list[Any]:
    """The rows of a document: itself, or the one array of rows that an object wraps."""

    def has_rows(value: Any) -> bool:
        return isinstance(value, list) and any(isinstance(row, list | dict) for row in value)

    inner = list(filter(has_rows, document.values())) if isinstance(document, dict) else []
    rows: list[Any] = inner[0] if len(inner) == 1 else document
    return rows if has_rows(rows) or rows == [] else [rows]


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
