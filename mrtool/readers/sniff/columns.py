"""Matching the columns of several files, and telling the parser what to do with each."""

import codecs
from collections import Counter
from dataclasses import replace

from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError, UsageError
from mrtool.options.reading import ReadOptions
from mrtool.readers import item_names
from mrtool.readers.kernels.rows import NOT_ALLOWED, UNUSED, VALUE
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.choose import choose_roles
from mrtool.readers.sniff.layout.sample import ColumnSample
from mrtool.readers.sniff.order_lines import has_codes, refuse_restarting_ids
from mrtool.readers.sniff.plan import ReadPlan, SniffedFile
from mrtool.readers.sniff.roles import Roles, listed
from mrtool.readers.sources import LIST_MARK
from mrtool.readers.text.rows import RowFormat
from mrtool.readers.text.splits import preamble
from mrtool.sizes import KIB

_TAIL_BYTES = 64 * KIB


def plan_columns(sheets: list[SniffedFile], lead: SniffedFile, options: ReadOptions) -> ReadPlan:
    """Give all sheets the spellings of the lead's names, and choose their roles."""
    names = _distinct(lead)
    spellings = dict(zip(map(words.squashed, names), names, strict=True))
    matched, known = [], set(names)
    rows: list[list[str]] = []
    for sheet in sheets:
        own = _distinct(sheet) if sheet.names else names
        own = [name if name in known else spellings.get(words.squashed(name), name) for name in own]
        matched.append(replace(sheet, names=own))
        if own == names:
            rows += sheet.rows[: grid.MOST_ROWS - len(rows)]
    schemas = [sheet.source.schema for sheet in sheets if sheet.source.schema]
    lists = [item_names.clean(name) for schema in schemas for name in schema.lists]
    index = None if lead.names and lead.names[0] else names[0]
    rows = rows[:-1] if rows[1:] and _is_total(rows[-1], rows[:-1]) else rows
    roles = choose_roles(ColumnSample(lead.source.name, names, rows, options, lists, index))
    if options.missing_id == "above" and len(roles.ids) > 1:
        raise UsageError("--missing-id above needs a single --basket-column; fill the cells in")
    for sheet in matched:
        _require_columns(sheet, lead, roles, names)
    if roles.layout == "long" and options.ids_per_file is None:
        refuse_restarting_ids(matched, roles)
    return ReadPlan(matched, roles)


def row_format(
    sheet: SniffedFile, roles: Roles, options: ReadOptions, files: FileSystem
) -> RowFormat:
    """How to parse a sheet whose source has been unpacked."""
    assert sheet.names
    places = dict.fromkeys(roles.unused, UNUSED) | dict.fromkeys(roles.values, VALUE)
    places |= {name: place for place, name in enumerate(roles.ids)}
    goes_on = roles.is_ragged and not options.item_column
    own = [places.get(name, VALUE if goes_on else UNUSED) for name in sheet.names]
    last_id = max((at for at, one in enumerate(own, 1) if one >= 0), default=0)
    is_joined = roles.layout == "long" or (
        options.basket_column and options.layout in (None, "onehot")
    )
    missing_id = (options.missing_id or "stop") if is_joined else "keep"
    return RowFormat(
        (*own, VALUE if goes_on else NOT_ALLOWED),
        last_id if roles.is_ragged else len(own),
        replace(sheet.source, skipped_bytes=_total_bytes(sheet, files)),
        preamble(sheet.source, files)[1] if sheet.has_header else b"",
        missing_id,
        merges=roles.layout == "long" and missing_id != "skip",
        are_order_lines=roles.layout == "long",
        has_codes=roles.layout == "long" and has_codes(sheet, roles),
        id_prefix=f"{sheet.source.name}: " * bool(options.ids_per_file),
    )


def item_separator(sheet: SniffedFile, roles: Roles) -> str:
    """What separates the items within a cell, which may differ from one format to another."""
    schema = sheet.source.schema
    if schema and not set(roles.values).isdisjoint(map(item_names.clean, schema.lists)):
        return LIST_MARK
    if roles.separator != LIST_MARK or roles.values[0] not in (sheet.names or ()):
        return roles.separator
    cells = grid.column(sheet.rows, (sheet.names or []).index(roles.values[0]))
    return grid.list_separator(cells, is_promised=True)


def _distinct(sheet: SniffedFile) -> list[str]:
    """A column with no name is called by its position, and a name that comes again is numbered."""
    assert sheet.names
    names = [item_names.clean(name) for name in sheet.names]
    if sheet.has_header and sheet.rows:
        # Unnamed columns at the end, which every row has.
        names += [""] * (min(map(grid.width, sheet.rows)) - len(names)) * (len(sheet.rows) > 1)
    seen: Counter[str] = Counter()
    for position, name in enumerate(names):
        name = name or f"column{position + 1}"
        seen[name] += 1
        names[position] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _require_columns(sheet: SniffedFile, lead: SniffedFile, roles: Roles, names: list[str]) -> None:
    assert sheet.names
    needed = roles.ids if roles.is_ragged else roles.ids + roles.values
    own, known = set(sheet.names), set(names)
    odd = [name for name in needed if name not in own]
    if roles.layout in ("table", "onehot"):
        odd += [name for name in sheet.names if name not in known]
    if odd:
        raise InputError(
            f"{sheet.source.name} and {lead.source.name} do not both have the column "
            f"{listed(odd, 3)}; give them the same columns, or read them apart"
        )


def _total_bytes(sheet: SniffedFile, files: FileSystem) -> int:
    """The size of the last row and of what follows it, if that row is a total."""
    source = sheet.source
    if source.schema:
        return 0
    with files.open(source.path) as file:
        file.seek(max(0, file.size() - _TAIL_BYTES))
        tail = file.read().removeprefix(codecs.BOM_UTF8)
    body = tail.rstrip(b'\r\n\t "' + source.delimiter.encode())
    last = tail[max(body.rfind(b"\n"), body.rfind(b"\r")) + 1 :]
    rows = grid.read_rows(last.decode(errors="replace").replace("\r", "\n"), source.delimiter)
    above = [row for row in sheet.rows if rows and row != rows[0].cells]
    return len(last) if rows and above and _is_total(rows[0].cells, above) else 0


def _is_total(row: list[str], above: list[list[str]]) -> bool:
    """Whether a row is a word such as Total, in a column that never has it, and then numbers."""
    word, *figures = filter(None, row)
    if not words.is_total(word) or not all(map(words.is_quantity, figures)):
        return False
    return word not in grid.column(above, row.index(word))
