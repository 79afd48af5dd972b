"""The phrases that tell the user how an input was read, as in `comma-separated, id order_id`."""

from typing import TYPE_CHECKING

from mrtool.dataset.values import LIST_MARK
from mrtool.options.read import DELIMITER_NAMES
from mrtool.readers.sniff.plan import SniffedFile
from mrtool.readers.sources import TEXT

if TYPE_CHECKING:
    from mrtool.readers.sniff.roles import ColumnRoles

_MAX_UNUSED_COLUMNS_NAMED = 4
_MAX_ITEM_COLUMNS_NAMED = 3


def describe_file(file: SniffedFile, encoding: str) -> list[str]:
    """Return a file's format, or its delimiter and encoding, and anything unusual at its top."""
    source = file.source
    unusual = []
    title_lines = source.skipped_lines - 1 if file.has_header else source.skipped_lines
    if title_lines:
        unusual.append(f"from line {title_lines + 1}")
    if file.names and not file.has_header and not source.schema:
        unusual.append("no header")
    if source.format != TEXT:
        return [source.format, *unusual]
    if source.delimiter == LIST_MARK:
        return ["a list on each line", encoding]
    delimiter = DELIMITER_NAMES.get(source.delimiter, repr(source.delimiter))
    return [f"{delimiter}-separated", encoding, *unusual]


def describe_columns(roles: "ColumnRoles") -> list[str]:
    """Return which columns gave the ids and the items. For a table it is those left out."""
    notes = []
    if roles.ids:
        notes.append(f"id {' + '.join(roles.ids)}")
    if roles.layout in ("table", "onehot"):
        if 0 < len(roles.unused) <= _MAX_UNUSED_COLUMNS_NAMED:
            notes.append(f"not {' or '.join(roles.unused)}")
        return notes
    if len(roles.values) > _MAX_ITEM_COLUMNS_NAMED:
        columns = f"{roles.values[0]} to {roles.values[-1]}"
    else:
        columns = " + ".join(roles.values)
    notes.append(f"{'lists' if roles.item_separator else 'items'} in {columns}")
    if roles.padding:
        notes.append(f"padded with {roles.padding}")
    return notes
