"""The roles of the columns that hold neither ids nor items, such as the quantity and the time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mrtool.dataset.plan import ReadPlan
from mrtool.errors import UsageError
from mrtool.options.declare import flag_of
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.sample import ColumnSample

_NUMERIC_ROLES = ("quantity_column", "price_column", "value_column")
_ROLES_OF_ONE_ITEM = ("name_column", "price_column", "value_column")
_MIN_SHARE_OF_PRODUCTS = 0.9
_MAX_SHARE_OF_COINCIDENCES = 0.2  # among prices that vary, some are multiples of others by chance
_USUAL_QUANTITIES = (1, 2, 3)
_ROUNDING = 0.011  # amounts are rounded to cents


def add_other_roles(plan: ReadPlan, sample: ColumnSample) -> ReadPlan:
    """Return the plan with the roles that the user gave, and those that the sample makes plain."""
    for role in _ROLES_OF_ONE_ITEM:
        if role in sample.given_roles and plan.layout == "long" and not _has_one_item(plan):
            raise UsageError(
                f"{flag_of(role)} needs one item on each line, and {sample.source} has several; "
                "leave it out"
            )
    roles: dict[str, Any] = dict(sample.given_roles)
    if date := roles.pop("time_column", None):
        roles["time_columns"] = _with_clock(sample, date)
    plan = replace(plan, day_column=sample.given_day, **roles)
    if earlier := sample.options.earlier:
        return _follow(earlier, plan, sample)
    if plan.layout == "long":
        plan = replace(
            plan,
            quantity_column=plan.quantity_column or _find_quantity(sample, _free(plan, sample)),
            scope_columns=() if sample.given_ids else find_scopes(sample, plan.id_columns[0]),
        )
    if plan.layout == "table" or not sample.options.keeps_details:
        return plan
    if _has_one_item(plan) and not (plan.price_column or plan.value_column):
        plan = _add_price_and_value(plan, sample)
    return plan if sample.options.seeks_only_values else _add_details(plan, sample)


def reject_unfit_columns(sample: ColumnSample) -> None:
    """Refuse a column whose cells do not suit the role that the user gave it."""
    for role, name in sample.given_roles.items():
        cells = sample.filled(name)
        if name in sample.list_columns:
            held = "lists"
        elif role == "quantity_column" and sample.has_quantities(name):
            continue
        elif role in _NUMERIC_ROLES and cells and not sample.has_numbers(name):
            held = f"cells such as {cells[0]!r}, not numbers"
        elif role == "time_column" and cells and not sample.has_dates(name):
            held = f"cells such as {cells[0]!r}, not dates"
        else:
            continue
        raise UsageError(
            f"{sample.source}: {name} cannot be the {flag_of(role)}, since it holds {held}; "
            "give another column, or leave the option out"
        )


def _find_quantity(sample: ColumnSample, columns: list[str]) -> str | None:
    """Return a column such as `qty`, or else the only one such as `Anz.` that has small counts."""
    if named := list(filter(sample.has_quantities, sample.named(words.QUANTITIES, columns))):
        return named[0]
    hinted = [one for one in sample.named(words.COUNTS, columns) if _has_small_counts(sample, one)]
    return hinted[0] if len(hinted) == 1 else None


def _has_small_counts(sample: ColumnSample, name: str) -> bool:
    counts = grid.to_numbers(list(map(words.strip_unit, sample.filled(name))))
    are_usual = 2 * np.isin(counts, _USUAL_QUANTITIES).sum() > len(counts)
    return bool(are_usual) and not sample.has_fractions(name)


def _has_one_item(plan: ReadPlan) -> bool:
    return plan.layout == "long" and len(plan.item_columns) == 1 and not plan.item_separator


def _follow(earlier: ReadPlan, plan: ReadPlan, sample: ColumnSample) -> ReadPlan:
    """Add those of an earlier plan's roles that no option stands for."""
    if plan.time_columns[:1] == earlier.time_columns[:1]:
        times = tuple(name for name in earlier.time_columns if name in sample.names)
        plan = replace(plan, time_columns=times)
    if plan.id_columns == earlier.id_columns and not sample.options.is_given("basket_column"):
        scopes = tuple(name for name in earlier.scope_columns if name in sample.names)
        plan = replace(plan, scope_columns=scopes)
    kept = set(sample.names).difference(sample.excluded, plan.item_columns)
    return replace(plan, kept_columns=tuple(name for name in earlier.kept_columns if name in kept))


def _free(plan: ReadPlan, sample: ColumnSample) -> list[str]:
    """Return the columns that have no role yet, and hold no lists."""
    taken = [*plan.id_columns, *plan.item_columns, *plan.time_columns, *sample.list_columns]
    roles = [plan.name_column, plan.customer_column, *(getattr(plan, r) for r in _NUMERIC_ROLES)]
    return sample.data_columns(without=[*taken, *filter(None, roles)])


def _add_details(plan: ReadPlan, sample: ColumnSample) -> ReadPlan:
    """Add the time, the customer and the kept columns. Any of them may be a part of the id."""
    columns = [*plan.id_columns, *_free(plan, sample)]
    if not plan.time_columns and (date := _find_date(sample, columns)):
        plan = replace(plan, time_columns=_with_clock(sample, date))
    customers = filter(sample.is_customer, sample.named(words.CUSTOMERS, columns))
    plan = replace(plan, customer_column=plan.customer_column or next(customers, None))
    kept = [*sample.named(words.SHOPS, plan.id_columns), *_free(plan, sample)]
    if plan.layout == "long":
        kept = [name for name in kept if not sample.varies_within(name, plan.id_columns)]
    return replace(plan, kept_columns=tuple(kept))


def _find_date(sample: ColumnSample, columns: Sequence[str]) -> str | None:
    """Prefer the date of the order to that of its shipping. A date of birth is neither."""
    related = (name for name in columns if not words.rank(name, words.UNRELATED_TIMES))
    return max(
        filter(sample.has_dates, related),
        key=lambda name: (
            not words.rank(name, words.LATER_TIMES),
            sample.is_filled(name),
            words.rank(name, words.ORDER_TIMES),
        ),
        default=None,
    )


def _with_clock(sample: ColumnSample, date: str) -> tuple[str, ...]:
    """Return a column of dates, and the column of their times of day if they have none."""
    columns = [*sample.given_ids, *sample.unassigned]
    is_later = words.rank(date, words.LATER_TIMES)
    alike = [name for name in columns if words.rank(name, words.LATER_TIMES) <= is_later]
    clocks = [] if sample.has_timestamps(date) else list(filter(sample.has_clock_times, alike))
    clocks.sort(key=lambda name: words.rank(name, words.LATER_TIMES) != is_later)
    return (date, *clocks[:1])


def find_scopes(sample: ColumnSample, id_column: str) -> tuple[str, ...]:
    """Return the order's date and its shop, within which an id may start again.

    What a user has rated or listened to is one basket, whatever the dates.
    """
    columns = sample.data_columns(without=[id_column])
    is_taste = any(words.rank(name, words.MEDIA + words.RATINGS) for name in sample.names)
    is_sale = sample.is_order_id(id_column) or sample.named(
        words.QUANTITIES + words.PRICES, columns
    )
    if is_taste and not is_sale:
        return ()
    if not sample.given_items:  # whatever the items look like, they are no scope
        columns = [name for name in columns if len(columns) > 1 and not words.is_item_name(name)]
    columns = [
        name for name in columns if sample.is_filled(name) and name not in sample.list_columns
    ]
    date = sample.given_roles.get("time_column") or _find_date(sample, columns)
    days = [date] if date else sample.named(words.DAYS, columns)
    not_of_orders = words.LATER_TIMES + words.UNRELATED_TIMES
    days = [name for name in days if name != id_column and not words.rank(name, not_of_orders)]
    return (*days, *sample.named(words.SHOPS, columns))


def _add_price_and_value(plan: ReadPlan, sample: ColumnSample) -> ReadPlan:
    """Add the price of a unit, and the value of a line, which is never a total of its order."""
    free = _free(plan, sample)
    price = next(filter(sample.has_numbers, sample.named(words.PRICES, free)), None)
    amounts = [name for name in free if name != price and sample.has_numbers(name)]
    ids = plan.id_columns
    has_long_orders = any(len(lines) > 1 for lines in sample.group(plan.item_columns[0], ids))
    if has_long_orders:
        amounts = [name for name in amounts if sample.varies_within(name, ids)]
    values = sample.named(words.VALUES, amounts)
    if price and (quantity := plan.quantity_column):
        products = [name for name in values + amounts if _is_product(sample, name, price, quantity)]
        if not products and _grows_with_quantity(sample, price, quantity, plan.item_columns[0]):
            return replace(plan, value_column=price)
        values = products or (values if has_long_orders else [])
    return replace(plan, price_column=price, value_column=next(iter(values), None))


def _is_product(sample: ColumnSample, name: str, price: str, quantity: str) -> bool:
    """Tell whether a column is price times quantity, on the lines where that is not the price."""
    quantities = sample.numbers(quantity)
    products = quantities * sample.numbers(price)
    telling = np.isfinite(products) & (quantities != 1)
    is_equal = np.isclose(sample.numbers(name), products, rtol=0.001, atol=_ROUNDING)
    return bool(is_equal[telling].sum() > _MIN_SHARE_OF_PRODUCTS * telling.sum())


def _grows_with_quantity(sample: ColumnSample, price: str, quantity: str, item: str) -> bool:
    """Tell whether a so-called price is the line's value: two teas have twice the price of one."""
    prices, quantities = sample.numbers(price).tolist(), sample.numbers(quantity).tolist()
    lines = list(zip(sample.column(item), prices, quantities, strict=True))
    of_one = {(name, round(amount, 2)) for name, amount, units in lines if units == 1}
    sold_singly = {name for name, _ in of_one}
    several = [line for line in lines if line[2] > 1 and line[0] in sold_singly]
    as_value = sum((name, round(amount / units, 2)) in of_one for name, amount, units in several)
    as_price = sum((name, round(amount, 2)) in of_one for name, amount, _ in several)
    return as_value > max(as_price, _MAX_SHARE_OF_COINCIDENCES * len(several))
