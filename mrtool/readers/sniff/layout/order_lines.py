"""Order lines: which columns make a basket's id, and which holds the item."""

import re
from collections import defaultdict

from mrtool.dataset.plan import ReadPlan
from mrtool.errors import InputError
from mrtool.readers.ambiguity import AmbiguousInputError, repeat_option
from mrtool.readers.sniff import words
from mrtool.readers.sniff.layout.questions import (
    MAX_CHOICES,
    item_column_question,
    likeliest_item_columns,
    table_choice,
)
from mrtool.readers.sniff.roles import Guess, join_names
from mrtool.readers.sniff.sample import ColumnSample

_IDS_PER_REUSED_ID = 20  # up to one order in twenty may span midnight, or be a slip


def order_line_roles(sample: ColumnSample) -> Guess:
    """Return the roles of order lines, if there is one likely id and one likely item column.

    - `InvoiceNo,Description,Quantity` is read without a question.
    - `InvoiceNo,StockCode,Description` raises the question of which column has the items.
    - `Member,Date,Item` raises the question of what identifies a basket.
    - A single column, such as `Product`, is read as baskets of one item.
    """
    columns = [name for name in sample.data_columns() if sample.cells[name] or not sample.rows]
    named_items = [name for name in columns if words.is_item_name(name)]
    if sample.given_ids:
        id_candidates = [sample.given_ids]
    else:
        id_candidates = _find_id_candidates(sample, columns, named_items)
    if not id_candidates and len(sample.given_items + columns) == 1 and not sample.options.layout:
        return Guess(ReadPlan("baskets", (), tuple(sample.given_items + columns)))

    non_ids = [name for name in columns if not any(name in ids for ids in id_candidates)]
    items = sample.given_items or named_items
    if not items and len(non_ids) == 1 and _expects_order_lines(sample, columns):
        items = non_ids
    are_items_clear = bool(sample.given_items) or len(items) == 1
    if len(id_candidates) == 1 and are_items_clear and _is_clearly_id(sample, id_candidates[0]):
        return Guess(ReadPlan("long", tuple(id_candidates[0]), tuple(items)))

    item_candidates = items or non_ids
    if not id_candidates or not item_candidates:
        raise InputError(
            f"{sample.source} needs a column of basket ids and a column of items to be order "
            f"lines, and has {join_names(sample.names)}; give --basket-column and --item-column, "
            "or --layout baskets"
        )
    if len(id_candidates) == 1:
        raise item_column_question(sample, id_candidates[0], item_candidates)
    raise _basket_id_question(sample, id_candidates, item_candidates)


def _expects_order_lines(sample: ColumnSample, columns: list[str]) -> bool:
    """Tell whether the options, or a first column such as `order`, say that these are orders."""
    return bool(sample.options.layout or sample.given_ids) or words.is_order_name(columns[0])


def _find_id_candidates(
    sample: ColumnSample, columns: list[str], named_items: list[str]
) -> list[list[str]]:
    """Return the sets of columns that may identify a basket, the likeliest first.

    A single id column is also offered together with columns such as `date` and `store`, if it is
    no order's id, as in `Member,Date`, or if its numbers are reused across days or shops.
    """
    if len(columns) + len(sample.given_items) < 2:
        return []
    columns = [name for name in columns if name not in named_items]
    id_columns = _likeliest_id_columns(sample, columns)
    candidates = [[name] for name in id_columns]
    if len(id_columns) == 1:
        id_column = id_columns[0]
        scopes = [name for name in columns if name != id_column and words.is_day_or_shop_name(name)]
        if sample.is_order_id(id_column):
            scopes = [name for name in scopes if _is_reused_across(sample, id_column, name)]
        if scopes:
            candidates.insert(0, [id_column, *scopes])
    return candidates


def _likeliest_id_columns(sample: ColumnSample, columns: list[str]) -> list[str]:
    """Return the ids of orders, or else of customers, or else of anything, or else column one."""
    if orders := [name for name in columns if sample.is_order_id(name)]:
        return orders
    if customers := [name for name in columns if words.is_customer_name(name)]:
        return customers
    if ids := [
        name for name in columns if words.is_id_name(name) and not words.is_order_name(name)
    ]:
        return ids
    return columns[:1]


def _is_reused_across(sample: ColumnSample, id_column: str, scope_column: str) -> bool:
    """Tell whether the same receipt numbers come on several days, or in several shops."""
    id_at = sample.names.index(id_column)
    scope_at = sample.names.index(scope_column)
    scopes_by_id = defaultdict(set)
    for row in sample.rows:
        if max(id_at, scope_at) < len(row) and row[id_at] and row[scope_at]:
            scopes_by_id[row[id_at]].add(words.strip_time(row[scope_at]))
    reused = sum(len(scopes) > 1 for scopes in scopes_by_id.values())
    return reused > len(scopes_by_id) / _IDS_PER_REUSED_ID


def _is_clearly_id(sample: ColumnSample, ids: list[str]) -> bool:
    """Tell whether the only candidate for the id can be taken without asking.

    It can if the user gave it, or if it is an order's id. Any other must have just one column
    beside it. Then `user_id,movie` will do, and so will `x,item` if every x has a digit, but
    `foo,bar` needs `--layout` or `--item-column`.
    """
    if sample.given_ids or sample.is_order_id(ids[0]):
        return True
    others = sample.data_columns(without=ids)
    if len(others) + len(sample.given_items) != 1:
        return False
    if sample.options.layout or sample.given_items:
        return True
    are_codes = all(re.search(r"\d", cell) for cell in sample.cells[ids[0]])
    return words.is_item_name(others[0]) and (are_codes or words.is_id_name(ids[0]))


def _basket_id_question(
    sample: ColumnSample, id_candidates: list[list[str]], item_candidates: list[str]
) -> AmbiguousInputError:
    item_options = []
    if not sample.given_items:
        item_options = ["--item-column", likeliest_item_columns(sample, item_candidates)[0]]
    choices = {}
    for ids in id_candidates[:MAX_CHOICES]:
        meaning = f"for a basket per {' and '.join(ids)}"
        choices[meaning] = repeat_option("--basket-column", ids) + item_options
    return AmbiguousInputError(
        f"{sample.source} looks like order lines, but it is not clear which columns identify a "
        "basket",
        choices | table_choice(sample),
    )
