"""Order lines: taking their id and their item if those are clear, and asking if they are not."""

from mrtool.dataset.plan import ReadPlan
from mrtool.errors import InputError
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.sniff import words
from mrtool.readers.sniff.layout.basket_ids import (
    IdKind,
    find_id_columns,
    id_kind,
    scoped,
    starts_again,
    unknown_columns,
)
from mrtool.readers.sniff.layout.items import find_items
from mrtool.readers.sniff.layout.questions import id_choices, item_choices, table_choice
from mrtool.readers.sniff.roles import Guess, join_names
from mrtool.readers.sniff.sample import ColumnSample


def order_line_roles(sample: ColumnSample) -> Guess:
    """Return the roles of order lines, if there is one likely id and one likely item column.

    - `InvoiceNo,StockCode,Description,Quantity` is read without a question.
    - `InvoiceNo,Colour,Size` raises the question of which column has the items.
    - `Member,Date,Item` raises the question of what identifies a basket, if a member comes again.
    - A single column, such as `Product`, is read as baskets of one item.
    """
    columns = [name for name in sample.data_columns() if sample.cells[name] or not sample.rows]
    all_columns = sample.given_items + columns
    if len(all_columns + sample.given_customer) == 1 and not (
        sample.given_ids or sample.options.layout
    ):
        return Guess(ReadPlan("baskets", (), tuple(all_columns)))

    candidates = [sample.given_ids] if sample.given_ids else _find_ids(sample, columns)
    if not candidates or not (items := find_items(sample, candidates[0])).candidates:
        raise InputError(
            f"{sample.source} needs a column of basket ids and a column of items to be order "
            f"lines, and has {join_names(sample.names)}; give --basket-column and --item-column, "
            "or --layout baskets"
        )
    ids = candidates[0]
    if len(candidates) > 1:
        cause = "looks like order lines, but it is not clear which columns identify a basket"
        choices = id_choices(sample, candidates)
    elif items.is_clear and _is_clearly_id(sample, ids[0], items.candidates[0]):
        plan = ReadPlan("long", tuple(ids), tuple(items.candidates), name_column=items.name_column)
        return Guess(plan)
    else:
        cause = "has several columns that could hold the items"
        if items.is_clear or len(items.candidates) == 1:
            cause = f"may be order lines with a basket per {' and '.join(ids)}"
        choices = item_choices(sample, ids, items)
    raise AmbiguousInputError(f"{sample.source} {cause}", choices | table_choice(sample))


def _find_ids(sample: ColumnSample, columns: list[str]) -> list[list[str]]:
    """Return the sets of columns that may identify a basket, the likeliest first."""
    others = [name for name in columns if not words.is_item_name(name)]
    found = find_id_columns(sample) or (unknown_columns(sample, others) or others)[:1]
    if found and starts_again(sample, found[0]):
        return [scoped(sample, found[0]), *([name] for name in found)]
    return [[name] for name in found]


def _is_clearly_id(sample: ColumnSample, id_column: str, item_column: str) -> bool:
    """Tell whether the only candidate for the id can be taken without asking.

    It can if the user gave it, or if it is an order's id. Beside a column such as `movie`, so can a
    customer, or an id that groups the lines. Any other must have just one column beside it. Then
    `x,item` will do if every x is a code, but `foo,bar` needs `--layout` or `--item-column`.
    """
    kind = id_kind(sample, id_column)
    if sample.given_ids or kind == IdKind.ORDER:
        return True
    is_told = bool(sample.options.layout or sample.given_items)
    if not is_told and not words.rank(item_column, words.LIKELY_ITEMS + words.MEDIA):
        return False
    has_id_name = kind == IdKind.ANYTHING or words.has_id_suffix(id_column)
    if kind == IdKind.CUSTOMER or (kind == IdKind.GROUP and has_id_name):
        return True
    is_pair = len(sample.data_columns() + sample.given_items) == 2
    return is_pair and (is_told or has_id_name or sample.has_codes(id_column))
