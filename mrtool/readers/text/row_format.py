"""Turning the roles that sniffing chose into instructions for the parser of one file."""

import codecs
from dataclasses import replace

from mrtool.dataset.values import LIST_MARK
from mrtool.engine.storage.files import FileSystem
from mrtool.options.read import ReadOptions
from mrtool.readers.item_names import clean_name
from mrtool.readers.kernels.rows import NOT_ALLOWED, UNUSED, VALUE
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.list_cells import find_item_separator
from mrtool.readers.sniff.order_lines import ids_are_codes
from mrtool.readers.sniff.plan import SniffedFile
from mrtool.readers.sniff.roles import ColumnRoles
from mrtool.readers.text.rows import RowFormat
from mrtool.readers.text.splits import read_preamble
from mrtool.sizes import KIB

_TAIL_BYTES = 64 * KIB


def build_row_format(
    file: SniffedFile, roles: ColumnRoles, options: ReadOptions, file_system: FileSystem
) -> RowFormat:
    """Return how to parse a file. Its source must have been unpacked."""
    assert file.names
    role_by_name = dict.fromkeys(roles.unused, UNUSED) | dict.fromkeys(roles.values, VALUE)
    role_by_name |= {name: key_position for key_position, name in enumerate(roles.ids)}
    takes_extra_items = roles.is_ragged and not options.item_column
    unknown_role = VALUE if takes_extra_items else UNUSED
    column_roles = [role_by_name.get(name, unknown_role) for name in file.names]

    min_cells = len(column_roles)
    if roles.is_ragged:  # a row may end after its id
        min_cells = max((at for at, role in enumerate(column_roles, 1) if role >= 0), default=0)

    are_order_lines = roles.layout == "long"
    missing_id = "keep"
    if are_order_lines or (options.basket_column and options.layout in (None, "onehot")):
        missing_id = options.missing_id or "stop"  # these rows will be joined by id

    return RowFormat(
        roles=(*column_roles, VALUE if takes_extra_items else NOT_ALLOWED),
        min_cells=min_cells,
        source=replace(file.source, footer_bytes=_measure_total_row(file, file_system)),
        header=read_preamble(file.source, file_system).last_line if file.has_header else b"",
        missing_id=missing_id,
        merges_rows=are_order_lines and missing_id != "skip",  # skipped rows are counted singly
        are_order_lines=are_order_lines,
        ids_are_codes=are_order_lines and ids_are_codes(file, roles),
        id_prefix=f"{file.source.name}: " if options.ids_per_file else "",
    )


def item_separator_of(file: SniffedFile, roles: ColumnRoles) -> str:
    """Return what separates the items within a cell of one file.

    It can differ among files, as when one is Parquet with real lists and another is CSV.
    """
    schema = file.source.schema
    if schema and not set(roles.values).isdisjoint(map(clean_name, schema.lists)):
        return LIST_MARK
    names = file.names or []
    if roles.item_separator != LIST_MARK or roles.values[0] not in names:
        return roles.item_separator
    cells = grid.column(file.rows, names.index(roles.values[0]))
    return find_item_separator(cells, expects_lists=True)


def _measure_total_row(file: SniffedFile, file_system: FileSystem) -> int:
    """Return the size of the last row and the blanks after it, if it is a total, or else 0."""
    source = file.source
    if source.schema:
        return 0
    with file_system.open(source.path) as stream:
        stream.seek(max(0, stream.size() - _TAIL_BYTES))
        tail = stream.read().removeprefix(codecs.BOM_UTF8)
    content = tail.rstrip(b'\r\n\t "' + source.delimiter.encode())
    footer = tail[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :]
    rows = grid.read_rows(footer.decode(errors="replace").replace("\r", "\n"), source.delimiter)
    if not rows:
        return 0
    last_row = rows[0].cells
    above = [row for row in file.rows if row != last_row]
    return len(footer) if above and grid.is_total_row(last_row, above) else 0
