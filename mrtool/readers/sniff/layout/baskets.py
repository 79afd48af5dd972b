"""Rows that hold several items, as a list in one cell or in padded columns."""

import re
from collections.abc import Sequence

from mrtool.errors import InputError
from mrtool.readers.ambiguity import AmbiguousInputError, repeated
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.headers import numbered_columns
from mrtool.readers.sniff.layout.order_lines import line_roles
from mrtool.readers.sniff.layout.questions import ask_for_items
from mrtool.readers.sniff.layout.sample import ColumnSample
from mrtool.readers.sniff.roles import AS_TABLE, Roles, listed
from mrtool.readers.sources import LIST_MARK

_FEW_COLUMNS = 3  # a row index, an id and a list
_OBJECT = re.compile(r"""\[?\s*\{\s*('[^']*'|"[^"]*")\s*:""")


def basket_roles(
    sample: ColumnSample,
    ids: list[str],
    items: list[str],
    separator: str = "",
    is_ragged: bool = False,
    filler: str = "",
) -> Roles:
    """Rows of several items, which are joined by id only if the user says so."""
    layout, question = sample.options.layout, None
    if layout == "long" and not ids:
        return line_roles(sample)
    if layout is None and ids and not sample.ids and ids != [sample.index]:
        question = {
            "to join the rows that share an id": ["--layout", "long"],
            "if each row is a basket": ["--layout", "baskets"],
        }
    layout = layout or ("long" if sample.ids else "baskets")
    return Roles(layout, tuple(ids), tuple(items), separator, is_ragged, filler, question)


def listed_roles(sample: ColumnSample) -> Roles | None:
    """A list of items in one cell."""
    candidates = sample.items or sample.free
    separators = {name: mark for name in candidates if (mark := _separator(sample, name))}
    if len(separators) > 1 and not sample.items:
        chosen = [name for name in separators if _is_for_items(sample, name)]
        if len(chosen) != 1:
            raise ask_for_items(sample, [], chosen or list(separators))
        separators = {chosen[0]: separators[chosen[0]]}
    if separators:
        items = sample.items or list(separators)
        return basket_roles(
            sample, _basket_ids(sample, items), items, next(iter(separators.values()))
        )
    last = sample.names[-1]
    wider = sum(grid.width(row) > len(sample.names) for row in sample.rows)
    if last in candidates and _is_for_items(sample, last) and wider > len(sample.rows) / 5:
        return basket_roles(sample, _basket_ids(sample, [last]), [last], is_ragged=True)
    return None


def padded_roles(sample: ColumnSample) -> Roles | None:
    """Columns such as `Item 1` and `Item 2`."""
    stem, positions = numbered_columns(sample.names)
    free = set(sample.free)
    items = [sample.names[at] for at in positions if sample.names[at] in free]
    rows = [[row[at] for at in positions if at < len(row)] for row in sample.rows]
    if sample.items or not items or grid.are_flags([cell for row in rows for cell in row]):
        return None
    ends = {row[-1] for row in rows if len(row) > 2 and row[-1] == row[-2]}
    filler = next((cell for cell in sorted(ends) if cell and words.is_missing(cell)), "")
    is_numeric = all(words.is_quantity(cell) for name in items for cell in sample.cells[name])
    if words.names_item(stem):
        is_padded = not (is_numeric and grid.repeats_within_rows(rows))
    else:
        are_answers = words.names_question(stem) or grid.repeats_within_rows(rows, 0.1)
        is_padded = not (is_numeric or are_answers) and grid.wanders(rows)
    if not is_padded and sample.options.layout != "baskets":
        return None
    ids = _basket_ids(sample, items)
    if extra := sample.others([*items, *ids]):
        raise AmbiguousInputError(
            f"{sample.source} has {listed(extra)} beside the columns of items",
            {"to leave that out": repeated("--exclude-column", extra)} | AS_TABLE,
        )
    return basket_roles(sample, ids, items, is_ragged=True, filler=filler)


def _basket_ids(sample: ColumnSample, items: Sequence[str]) -> list[str]:
    orders = [name for name in sample.others(items) if sample.is_order(name)]
    return sample.ids or [name for name in orders + sample.row_ids() if name not in items][:1]


def _is_for_items(sample: ColumnSample, name: str) -> bool:
    leaf = name.rpartition(".")[2]
    return name in sample.items or words.names_item(leaf) or words.names_items(leaf)


def _separator(sample: ColumnSample, name: str) -> str:
    if name in sample.lists:
        return LIST_MARK
    is_wide = len(sample.free) > _FEW_COLUMNS
    if is_wide and (not _is_for_items(sample, name) or grid.are_flags(sample.cells[name])):
        return ""
    ids, given = _basket_ids(sample, [name]), sample.options.item_separator
    is_alone = not sample.others([name, *ids]) and name not in ids
    if not (is_alone or _is_for_items(sample, name)):
        return ""
    if given is not None:
        return given
    found = grid.list_separator(sample.cells[name], words.names_items(name))
    if found == grid.BRACKETS:
        if any(map(_OBJECT.match, sample.cells[name])):
            raise InputError(
                f"{sample.source} has objects, not names, in the column {name}; save it as JSON "
                "Lines or Parquet, in which their fields are columns, or give --layout table"
            )
        return found
    # Where ids come again, the rows are order lines, and a comma is part of a name.
    keys = list(zip(*(sample.cells[one] for one in ids), strict=False))
    are_lines = len(set(keys)) < len(keys) or sample.options.layout == "long"
    if are_lines and (found == " " or not words.names_items(name)):
        return ""
    if are_lines:
        return grid.list_separator(sample.cells[name], is_promised=False)
    if found and ids and words.names_item(name) and not words.names_items(name):
        choices = {
            "if the cells are lists": ["--item-separator", found],
            "if each is one name": ["--item-separator", "none"],
        }
        raise AmbiguousInputError(f"{sample.source} has {found!r} in the column {name}", choices)
    return found if is_alone or words.names_items(name) or sample.items else ""
