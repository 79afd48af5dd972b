"""Telling a table from order lines, and a table's ids from its attributes."""

import re
from itertools import groupby

import numpy as np

from mrtool.dataset.plan import ReadPlan
from mrtool.errors import InputError
from mrtool.readers.ambiguity import AS_TABLE, Choices
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.basket_ids import IdKind, id_kind, scoped, unknown_columns
from mrtool.readers.sniff.layout.items import find_items
from mrtool.readers.sniff.layout.order_lines import item_choices
from mrtool.readers.sniff.roles import Guess, find_column
from mrtool.readers.sniff.sample import ColumnSample

_CODE = r"[\w#/-]*\d[\w-]*"
_MIN_COLUMNS_WITH_ROW_NAMES = 3  # the names, and two columns of flags
_MIN_DISTINCT_CUSTOMER_SHARE = 0.9  # in a table of customers
_MIN_ROWS_FOR_NUMBERS_AS_NAMES = 5  # fewer amounts may differ, or rise, by chance

# What a matrix of quantities bought looks like.
MAX_QUANTITY_DENSITY = 0.4
MIN_QUANTITY_COLUMNS = 3

# What a column of order ids looks like, in a sample whose lines are sorted by order.
_MIN_ORDERS = 3
_MIN_LINES_PER_ORDER = 1.5
_MAX_LINES_PER_ORDER = 25


def is_table(sample: ColumnSample) -> bool:
    """Tell whether nothing suggests order lines. The first case that applies decides:

    - The user gave a layout or an item column: no, as that layout was not `table`.
    - All columns after the id are flags, as in `who,tea,jam / Ann,1,0`: yes.
    - The user gave the ids: yes if they are distinct, beside several columns and no `item`.
    - There is an `item`, beside an order's id or at most one other column: no.
    - There is an `item`, a customer, and nothing but such as dates and amounts: no. The lines may
      be sorted by product, so that no customer comes twice in the sample.
    - Otherwise yes, unless a column that could identify baskets does not identify rows, as in
      `customer,colour / 7,red / 7,blue`.
    """
    if sample.options.layout or sample.given_items:
        return False
    first = sample.unassigned[0]
    attributes = sample.data_columns(without=[] if sample.given_ids else [first])
    if len(attributes) > 1 and sample.are_flags(attributes):
        return True
    has_items = any(map(words.is_item_name, sample.unassigned))
    has_items |= "name_column" in sample.given_roles
    if sample.given_ids:
        are_distinct = all(grid.are_distinct(sample.cells[name]) for name in sample.given_ids)
        return are_distinct and len(attributes) > 1 and not has_items

    columns = sample.data_columns()
    basket_ids = [name for name in columns if sample.is_order_id(name)]
    if has_items:
        has_id = basket_ids or sample.given_customer
        if has_id or len(columns) <= 2 or _are_purchases(sample, columns):
            return False
        basket_ids = [name for name in sample.unassigned if _may_be_basket_id(sample, name)]
    is_customer = words.is_customer_name(first) and not sample.is_yes_or_no(first)
    if is_customer or _looks_like_order_ids(sample, first):
        basket_ids.append(first)
    row_ids = sample.row_id_columns()
    return all(name in row_ids or words.is_item_name(name) for name in basket_ids)


def _are_purchases(sample: ColumnSample, columns: list[str]) -> bool:
    """Tell whether there is only a customer beside the items and such as dates and amounts.

    Beside a quantity, one column of codes with an unknown name will do in place of the customer.
    """
    unknown = unknown_columns(sample, columns)
    if not unknown:
        return any(map(sample.is_customer, columns))
    is_id = len(unknown) == 1 and sample.has_codes(unknown[0]) and not sample.row_id_columns()
    return is_id and bool(sample.named(words.QUANTITIES, columns))


def _may_be_basket_id(sample: ColumnSample, name: str) -> bool:
    kind = id_kind(sample, name)
    if kind == IdKind.CUSTOMER:
        return not grid.are_distinct(sample.cells[name], _MIN_DISTINCT_CUSTOMER_SHARE)
    return kind != IdKind.NOTHING


def table_roles(sample: ColumnSample, layout: str) -> Guess:
    """Return the roles for a table or a one-hot table. No column of row ids is an attribute."""
    row_ids = [] if sample.given_ids else sample.row_id_columns()
    earlier = sample.options.earlier or ReadPlan()
    attributes = {*sample.given_kept, *earlier.unread_columns}
    row_ids = [name for name in row_ids if name not in attributes]
    earlier_ids = list(earlier.id_columns)
    has_known_items = sample.given_items or earlier.unread_columns
    if not set(earlier_ids).issubset(sample.unassigned) or not has_known_items:
        earlier_ids = []
    if sample.options.label:
        label = find_column(sample.source, sample.names, sample.options.label, "--label")
        row_ids = [name for name in row_ids if name != label]
    values = sample.given_items or sample.data_columns(without=row_ids)
    if _starts_with_row_names(sample, values, layout):
        row_ids = values[:1]
        values = values[1:]
    for name in values:
        if name in sample.list_columns and sample.options.label is not None:
            raise InputError(
                f"{sample.source}: the column {name} holds lists, which a classifier cannot use; "
                f"add --exclude-column {name}"
            )
    ids = sample.given_ids or earlier_ids or row_ids[:1]
    plan = ReadPlan(layout, tuple(ids), tuple(values))
    return Guess(plan, _choices_if_ids_repeat(sample, ids, values))


def _starts_with_row_names(sample: ColumnSample, values: list[str], layout: str) -> bool:
    """Tell whether the first column names the rows of a one-hot table: `who,tea,jam / Ann,1,0`.

    It must have an id's name, or distinct cells. Distinct numbers that do not rise, such as ages,
    will do only under `--layout onehot`, or beside quantities, which raise a question anyway.
    """
    if sample.given_ids or sample.given_items or sample.options.layout == "table":
        return False
    if len(values) < _MIN_COLUMNS_WITH_ROW_NAMES:
        return False
    first, *others = values
    cells = sample.cells[first]
    if grid.are_flags(cells):
        return False
    are_words = not all(map(words.is_quantity, cells))
    are_many = len(cells) >= _MIN_ROWS_FOR_NUMBERS_AS_NAMES and not sample.has_fractions(first)
    if not sample.are_flags(others):
        are_names = (are_words or are_many) and sample.is_filled(first) and grid.are_distinct(cells)
        return are_names and _are_quantities(sample, others, layout)
    if words.is_id_name(first):
        return True
    are_names = are_words or grid.counts_up(cells) or (are_many and grid.are_rising(cells))
    return grid.are_distinct(cells) and (are_names or layout == "onehot")


def _are_quantities(sample: ColumnSample, columns: list[str], layout: str) -> bool:
    """Tell whether columns have only amounts, of which most are 0 or missing, as in a pivot."""
    amounts = grid.to_numbers([cell for name in columns for cell in sample.filled(name)])
    is_sparse = (amounts != 0).sum() < MAX_QUANTITY_DENSITY * len(sample.rows) * len(columns)
    is_pivot = layout == "onehot" or (is_sparse and len(columns) >= MIN_QUANTITY_COLUMNS)
    return bool(is_pivot and np.isfinite(amounts).all())


def _choices_if_ids_repeat(
    sample: ColumnSample, ids: list[str], values: list[str]
) -> Choices | None:
    """Return what to ask if a guessed table has several rows for one order, or for one buyer."""
    if sample.options.layout or sample.given_ids or not ids:
        return None
    if not sample.is_order_id(ids[0]):
        if not sample.is_customer(ids[0]) or not any(map(words.is_item_name, values)):
            return None
        ids = scoped(sample, ids[0])
    if sample.are_flags(values):
        return {"to join the rows that share an id": ["--basket-column", ids[0]]}
    return item_choices(sample, ids, find_items(sample, ids)) | AS_TABLE


def _looks_like_order_ids(sample: ColumnSample, name: str) -> bool:
    """Tell from its cells alone whether a column of codes is the first column of order lines.

    Beside one other column, it is enough that neither is flags and that the codes repeat, or may
    do so past the end of a long sample. Beside more, each code's lines must stand together, as in
    1, 1, 2, 2, 2, 3.
    """
    cells = sample.cells[name]
    if not cells or not all(re.fullmatch(_CODE, cell) for cell in cells):
        return False
    others = sample.data_columns(without=[name])
    if len(others) == 1:
        may_repeat = len(cells) >= grid.MAX_SAMPLE_ROWS // 2 or not grid.are_distinct(cells)
        return may_repeat and not (grid.are_flags(cells) or sample.are_flags(others))
    orders = len(set(cells))
    stand_together = len(list(groupby(cells))) == orders
    min_orders = max(_MIN_ORDERS, len(cells) / _MAX_LINES_PER_ORDER)
    return stand_together and min_orders <= orders <= len(cells) / _MIN_LINES_PER_ORDER
