"""The phrases that tell the user how an input was read, as in `comma-separated, id order_id`."""

from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.values import LIST_MARK
from mrtool.options.read import DELIMITER_NAMES
from mrtool.readers.sniff.single_file import SniffedFile
from mrtool.readers.sources import TEXT

_MAX_UNUSED_COLUMNS_NAMED = 4
_MAX_ITEM_COLUMNS_NAMED = 3


def describe_text(sniffed: SniffedFile, encoding: str) -> list[str]:
    """Return a file's delimiter, encoding and compression, and anything unusual at its top."""
    file = sniffed.source
    if file.format != TEXT:
        notes = [file.format]
    elif file.delimiter == LIST_MARK:
        notes = ["a list on each line", encoding]
    else:
        notes = [f"{DELIMITER_NAMES.get(file.delimiter, repr(file.delimiter))}-separated", encoding]
    header_lines = 1 + sniffed.subheader_lines if sniffed.has_header else 0
    title_lines = file.skipped_lines - header_lines
    if title_lines:
        notes.append(f"from line {title_lines + 1}")
    if sniffed.subheader_lines:
        notes.append("without the units or labels under the header")
    if sniffed.names and not sniffed.has_header and file.delimiter != LIST_MARK:
        notes.append("no header")
    return [*notes, file.compression] if file.compression else notes


def describe_columns(plan: ReadPlan) -> list[str]:
    """Return which columns gave the ids and the items. For a table it is those left out."""
    ids = [f"day of {name}" if name == plan.day_column else name for name in plan.id_columns]
    notes = [f"id {' + '.join(ids)}"] if ids else []
    if plan.layout in ("table", "onehot"):
        unused = [name for name in plan.other_columns if name != plan.weight_column]
        if 0 < len(unused) <= _MAX_UNUSED_COLUMNS_NAMED:
            notes.append(f"not {' or '.join(unused)}")
    else:
        columns = " + ".join(plan.item_columns)
        if len(plan.item_columns) > _MAX_ITEM_COLUMNS_NAMED:
            columns = f"{plan.item_columns[0]} to {plan.item_columns[-1]}"
        notes.append(f"{'lists' if plan.item_separator else 'items'} in {columns}")
    roles = {"named by": plan.name_column, "weighted by": plan.weight_column}
    notes += [f"{role} {value}" for role, value in roles.items() if value]
    if plan.padding:
        notes.append(f"padded with {plan.padding}")
    if plan.options.get("ids_per_file"):
        notes.append("ids per file")
    for name, column_type in plan.types.items():
        if column_type.separator:
            notes.append(f"several answers in {name}")
        if column_type.has_words:
            kind = "numbers" if column_type.kind == Kind.NUMBER else "times"
            notes.append(f"words among the {kind} in {name}")
    return notes
