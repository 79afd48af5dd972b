"""Order lines: taking their id and their item if those are clear, and asking if they are not.

Each choice on offer has all the options that it needs, so that it runs without another question.
"""

from collections.abc import Sequence

from mrtool.dataset.plan import ReadPlan
from mrtool.errors import InputError
from mrtool.readers.ambiguity import AS_TABLE, AmbiguousInputError, Choices, repeat_option
from mrtool.readers.sniff import words
from mrtool.readers.sniff.layout.basket_ids import IdKind, find_id_candidates, id_kind
from mrtool.readers.sniff.layout.items import ItemColumns, find_items
from mrtool.readers.sniff.roles import Guess, join_names
from mrtool.readers.sniff.sample import ColumnSample

_MAX_CHOICES = 3


def order_line_roles(sample: ColumnSample) -> Guess:
    """Return the roles of order lines, if there is one likely id and one likely item column.

    - `InvoiceNo,StockCode,Description,Quantity` is read without a question.
    - `InvoiceNo,Colour,Size` raises the question of which column has the items.
    - `Member,Date,Item` raises the question of what identifies a basket, if a member comes again.
    - A single column, such as `Product`, is read as baskets of one item.
    """
    columns = sample.given_items + sample.used_columns()
    is_told = sample.given_ids or sample.options.layout
    if len(columns + sample.given_customer) == 1 and not is_told:
        return Guess(ReadPlan("baskets", (), tuple(columns)))

    candidates = [sample.given_ids] if sample.given_ids else find_id_candidates(sample)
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
    if not (sample.options.layout or sample.given_items):
        choices |= AS_TABLE
    raise AmbiguousInputError(f"{sample.source} {cause}", choices)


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


def id_choices(sample: ColumnSample, candidates: Sequence[Sequence[str]]) -> Choices:
    """Return a choice for each set of columns that may identify a basket."""
    return {
        f"for a basket per {' and '.join(ids)}": arguments
        for ids in candidates[:_MAX_CHOICES]
        for arguments in list(item_choices(sample, ids, find_items(sample, ids)).values())[:1]
    }


def item_choices(sample: ColumnSample, ids: Sequence[str], items: ItemColumns) -> Choices:
    """Return a choice for each likely column of items, with the options not yet given."""
    choices = {}
    for name in items.candidates[: 1 if items.is_clear else _MAX_CHOICES]:
        arguments = (
            [] if sample.options.is_given("basket_column") else _id_options(sample, ids, name)
        )
        # --item-column would show codes in place of their names.
        is_found = items.is_clear and (items.name_column or words.is_item_name(name))
        if not sample.given_items and not is_found:
            arguments += ["--item-column", name]
        choices[f"for items from {name}"] = arguments
    return choices


def _id_options(sample: ColumnSample, ids: Sequence[str], item_column: str) -> list[str]:
    """Return the options for an id. Lines with no customer, as a guest's are, make no basket."""
    arguments = repeat_option("--basket-column", ids)
    has_guests = any(item and not id for id, item in sample.keys([ids[0], item_column]))
    if has_guests and sample.is_customer(ids[0]) and not sample.options.missing_id:
        arguments += ["--missing-id", "skip"]
    return arguments
