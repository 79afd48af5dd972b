"""Rows that hold several items, as a list in one cell or in numbered columns."""

import re
from collections.abc import Sequence

from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.values import BRACKETS, LIST_MARK, is_absent
from mrtool.errors import InputError
from mrtool.readers.ambiguity import AS_BASKETS, AS_TABLE, AmbiguousInputError, repeat_option
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.headers import find_numbered_columns
from mrtool.readers.sniff.layout.basket_ids import find_id_columns
from mrtool.readers.sniff.layout.order_lines import order_line_roles
from mrtool.readers.sniff.layout.weights import counts_items
from mrtool.readers.sniff.list_cells import find_item_separator
from mrtool.readers.sniff.roles import Guess, join_names
from mrtool.readers.sniff.sample import ColumnSample

_MAX_NARROW_COLUMNS = 3  # a row index, an id and a list
_ROWS_PER_OVERFLOWING_ROW = 5  # if over one row in five is too wide, the last cell is a list
_MAX_ROW_SHARE_WITH_REPEATS = 0.1  # answers to a survey repeat within a row, and items do not
_OBJECT_START = re.compile(r"""\[?\s*\{\s*('[^']*'|"[^"]*")\s*:""")  # such as [{"sku":


def basket_roles(
    sample: ColumnSample,
    ids: list[str],
    items: list[str],
    item_separator: str = "",
    is_ragged: bool = False,
    padding: str = "",
) -> Guess:
    """Return the roles for rows of several items. They are joined by id only if the user says so.

    If the user has not said, and the ids turn out to repeat, the run stops and asks.
    """
    layout = sample.options.layout
    if layout == "long" and not ids:
        return order_line_roles(sample)
    choices = None
    if layout is None and ids and not sample.given_ids and ids != [sample.index]:
        choices = {"to join the rows that share an id": ["--layout", "long"]} | AS_BASKETS
    if layout is None:
        layout = "long" if sample.given_ids else "baskets"
    plan = ReadPlan(
        layout,
        id_columns=tuple(ids),
        item_columns=tuple(items),
        item_separator=item_separator,
        is_ragged=is_ragged,
        padding=padding,
    )
    return Guess(plan, choices)


def list_column_roles(sample: ColumnSample) -> Guess | None:
    """Return the roles if a column holds lists of items, and otherwise None.

    The list may be in one cell, as in `tid,items / 1,"tea,jam"`. Or it may lack its quotes and run
    on past the header, as in `tid,items / 1,tea,jam`. Of several columns of lists, the one with a
    name such as `products` is taken.
    """
    candidates = sample.given_items or sample.unassigned
    separators = {name: mark for name in candidates if (mark := _find_separator(sample, name))}
    list_columns = list(separators)
    if len(list_columns) > 1 and not sample.given_items:
        named = [name for name in list_columns if _is_for_items(sample, name)]
        if len(named) != 1:
            raise AmbiguousInputError(
                f"{sample.source} has several columns that could hold the items",
                {f"for items from {one}": ["--item-column", one] for one in named or list_columns},
            )
        list_columns = named
    if list_columns:
        items = sample.given_items or list_columns
        separator = separators[list_columns[0]]
        return basket_roles(sample, _find_basket_ids(sample, items), items, separator)

    last = sample.names[-1]
    overflowing = sum(grid.width(row) > len(sample.names) for row in sample.rows)
    runs_on = overflowing > len(sample.rows) / _ROWS_PER_OVERFLOWING_ROW
    if runs_on and last in candidates and _is_for_items(sample, last):
        return basket_roles(sample, _find_basket_ids(sample, [last]), [last], is_ragged=True)
    return _short_list_roles(sample)


def _short_list_roles(sample: ColumnSample) -> Guess | None:
    """Return the roles for `tid,basket / 1,tea / 2,jam`, whose longer lists may come later."""
    if sample.options.has_columns or any(map(words.is_item_name, sample.names)):
        return None
    for name in filter(words.is_item_list_name, sample.used_columns()):
        ids = _find_basket_ids(sample, [name])
        others = sample.data_columns(without=[name, *ids])
        is_alone = all(sample.has_dates(one) or sample.is_customer(one) for one in others)
        has_names = not (sample.has_codes(name) or sample.are_flags([name]))
        if ids and is_alone and has_names and grid.are_distinct(sample.cells[ids[0]]):
            return basket_roles(sample, ids, [name])
    return None


def padded_roles(sample: ColumnSample) -> Guess | None:
    """Return the roles if baskets fill numbered columns such as `Item 1,Item 2`, or else None."""
    stem, positions = find_numbered_columns(sample.names)
    unassigned = set(sample.unassigned)
    items = [sample.names[at] for at in positions if sample.names[at] in unassigned]
    if sample.given_items or not items:
        return None
    rows = [[row[at] for at in positions if at < len(row)] for row in sample.rows]
    if grid.are_flags([cell for row in rows for cell in row]):
        return None
    if sample.options.layout != "baskets" and not _are_padded_baskets(sample, stem, items, rows):
        return None
    ids = _find_basket_ids(sample, items)
    guess = basket_roles(sample, ids, items, is_ragged=True, padding=_find_padding(rows))
    others = sample.data_columns(without=[*items, *ids])
    if extra := [name for name in others if not _describes_basket(sample, name, guess.plan)]:
        raise AmbiguousInputError(
            f"{sample.source} has {join_names(extra)} beside the columns of items",
            {"to leave that out": repeat_option("--exclude-column", extra)} | AS_TABLE,
        )
    return guess


def _describes_basket(sample: ColumnSample, name: str, plan: ReadPlan) -> bool:
    """Tell whether a column is such as a basket's date, customer, total or number of items."""
    roles = words.CUSTOMERS + words.SHOPS + words.TIMES + words.VALUES + words.WEIGHTS
    return bool(words.rank(name, roles)) or counts_items(sample, name, plan)


def _are_padded_baskets(
    sample: ColumnSample, stem: str, items: list[str], rows: list[list[str]]
) -> bool:
    """Tell whether numbered columns hold items, and not a table's measurements or answers.

    Under `Item 1,Item 2` they do, unless they are scores such as `3,5,3`. Under another stem, as
    in `V1,V2`, they must be words that move between the columns and seldom repeat within a row.
    Under `Q1,Q2` they never do.
    """
    is_numeric = all(words.is_quantity(cell) for name in items for cell in sample.cells[name])
    if words.is_item_name(stem):
        return not (is_numeric and grid.repeats_within_rows(rows))
    if is_numeric or words.is_question_name(stem):
        return False
    if grid.repeats_within_rows(rows, _MAX_ROW_SHARE_WITH_REPEATS):
        return False
    return grid.looks_like_baskets(rows)


def _find_padding(rows: list[list[str]]) -> str:
    """Return a word for a missing value that ends some row twice, as in `jam,NA,NA`, if any."""
    repeated_ends = {row[-1] for row in rows if len(row) > 2 and row[-1] == row[-2]}
    return min((cell for cell in repeated_ends if cell and is_absent(cell)), default="")


def _find_basket_ids(sample: ColumnSample, items: Sequence[str]) -> list[str]:
    """Return the ids that the user gave, or else one column: an order's id or a row's, if any."""
    if sample.given_ids:
        return sample.given_ids
    orders = [name for name in sample.data_columns(without=items) if sample.is_order_id(name)]
    if len(orders) > 1:
        orders = list(filter(sample.is_order_id, find_id_columns(sample))) + orders
    return [name for name in orders + sample.row_id_columns() if name not in items][:1]


def _is_for_items(sample: ColumnSample, name: str) -> bool:
    """Tell whether the user or a name says that a column has items. `lines.sku` counts as `sku`."""
    field = name.rpartition(".")[2]
    return name in sample.given_items or words.is_item_name(field) or words.is_item_list_name(field)


def _find_separator(sample: ColumnSample, name: str) -> str:
    """Return what separates the items in a column's cells, or an empty string if they are no lists.

    A column can hold lists only if it is meant for items, or if a narrow file has nothing else
    but an id. So an address in a wide table is never split at its commas.
    """
    if name in sample.list_columns:
        return LIST_MARK
    cells = sample.cells[name]
    is_for_items = _is_for_items(sample, name)
    is_wide = len(sample.unassigned) > _MAX_NARROW_COLUMNS
    if is_wide and (not is_for_items or grid.are_flags(cells)):
        return ""
    ids = _find_basket_ids(sample, [name])
    is_alone = name not in ids and not sample.data_columns(without=[name, *ids])
    if not (is_alone or is_for_items):
        return ""
    if sample.options.item_separator is not None:
        return sample.options.item_separator

    expects_lists = words.is_item_list_name(name)
    separator = find_item_separator(cells, expects_lists)
    if separator == BRACKETS:
        _reject_objects(sample, name)
        return separator
    keys = sample.keys(ids)
    others = [*sample.unassigned, *filter(None, [sample.given_roles.get("quantity_column")])]
    has_quantities = not expects_lists and sample.named(words.QUANTITIES, others)
    if sample.options.layout == "long" or len(set(keys)) < len(keys) or has_quantities:
        # These are order lines, where `salt, fine` is one name unless all signs say otherwise.
        if separator == " " or not expects_lists:
            return ""
        return find_item_separator(cells, expects_lists=False)
    if separator and ids and words.is_item_name(name) and not expects_lists:
        # As in `order_id,item / 1,"a, b" / 2,"a, c"`: the name says one item, the cells several.
        raise separator_question(sample, name, separator)
    return separator if is_alone or expects_lists or sample.given_items else ""


def separator_question(
    sample: ColumnSample, name: str, separator: str, ids_repeat: bool = False
) -> AmbiguousInputError:
    """Return the question of whether a column's cells are lists or names."""
    joining = ["--layout", "long"] if ids_repeat and not sample.options.layout else []
    choices = {
        "if the cells are lists": ["--item-separator", separator, *joining],
        "if each is one name": ["--item-separator", "none"],
    }
    return AmbiguousInputError(f"{sample.source} has {separator!r} in the column {name}", choices)


def _reject_objects(sample: ColumnSample, name: str) -> None:
    if any(map(_OBJECT_START.match, sample.cells[name])):
        raise InputError(
            f"{sample.source} has objects, not names, in the column {name}; save it as JSON "
            "Lines or Parquet, in which their fields are columns, or give --layout table"
        )
