"""What a dataset keeps of a basket besides its items: its time, customer and other columns."""

import numpy as np

from mrtool.dataset.baskets import CUSTOMER_COLUMN, KEPT_COLUMN_PREFIX, TIME_COLUMN
from mrtool.dataset.plan import Kind
from mrtool.dataset.values import SECONDS_PER_DAY
from mrtool.engine.arrays import Array, batch_of, from_numpy
from mrtool.engine.keys import stable_hashes
from mrtool.jit import Floats
from mrtool.readers.rows import Rows
from mrtool.readers.selection import Selection


def detail_columns(selection: Selection) -> tuple[str, ...]:
    """Return the columns of the input that `read_details` needs."""
    plan = selection.plan
    if not selection.keeps_details:
        return ()
    return (*plan.time_columns, *filter(None, [plan.customer_column]), *plan.kept_columns)


def read_details(rows: Rows, selection: Selection) -> dict[str, Array]:
    """Return the details of each row, under the names that `dataset.baskets` gives them."""
    if not selection.keeps_details:
        return {}
    plan = selection.plan
    details = {}
    if plan.time_columns:
        date_column, *clock_columns = plan.time_columns
        times = selection.values(rows, date_column, Kind.TIME)
        for column in clock_columns:
            times = times + np.nan_to_num(selection.values(rows, column, Kind.CLOCK))
        details[TIME_COLUMN] = from_numpy(times)
    if plan.customer_column:
        details[CUSTOMER_COLUMN] = _texts(rows, plan.customer_column, selection)
    for column in plan.kept_columns:
        kind = plan.type_of(column).kind
        if kind == Kind.TEXT:
            details[KEPT_COLUMN_PREFIX + column] = _texts(rows, column, selection)
        else:
            details[KEPT_COLUMN_PREFIX + column] = from_numpy(
                selection.values(rows, column, kind, is_strict=False)
            )
    return details


def value_columns(selection: Selection) -> tuple[str, ...]:
    """Return the columns whose product is a line's value, or none if no values are kept."""
    plan = selection.plan
    if not selection.keeps_details:
        return ()
    if plan.value_column:
        return (plan.value_column,)
    return (plan.price_column, *filter(None, [plan.quantity_column])) if plan.price_column else ()


def read_values(rows: Rows, selection: Selection) -> Floats:
    """Return the value of each order line."""
    values: Floats = np.prod([selection.values(rows, name) for name in value_columns(selection)], 0)
    return values


def read_scope(rows: Rows, column: str, selection: Selection) -> Floats:
    """Return a number that is equal in the rows of one day, or of one value of any other column."""
    if selection.plan.type_of(column).kind == Kind.TIME:
        times = selection.values(rows, column, Kind.TIME, is_strict=False)
        return np.floor(times / SECONDS_PER_DAY)
    names, codes = selection.texts(rows, column)
    hashes = stable_hashes(batch_of(name=names.to_arrow()), ["name"]).astype(np.float64)
    scopes: Floats = np.where(np.diff(names.offsets) > 0, hashes, np.nan)[codes]
    return scopes


def _texts(rows: Rows, column: str, selection: Selection) -> Array:
    return selection.texts(rows, column).decoded().to_arrow()
