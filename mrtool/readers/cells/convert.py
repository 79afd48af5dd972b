"""The values of cells that are numbers, dates or times of day, as doubles with NaN for missing."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
from pyarrow import types

from mrtool.dataset.items import Names
from mrtool.dataset.plan import ColumnType, Kind
from mrtool.engine.arrays import Array, from_numpy, to_numpy, with_nulls
from mrtool.jit import Floats
from mrtool.readers.cells.dates import parse_dates
from mrtool.readers.cells.missing import MissingWords
from mrtool.readers.cells.names import encode_names, is_list_type, to_doubles
from mrtool.readers.rows import Rows

UNITS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_PLAIN_NUMBER_BYTES = b"0123456789.-"


def declared_kind(kind: pa.DataType) -> Kind | None:
    """Return the kind of a column of an Arrow type, or None if it has only nulls."""
    if types.is_dictionary(kind):
        return declared_kind(kind.value_type)
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return Kind.NUMBER
    if types.is_timestamp(kind) or types.is_date(kind):
        return Kind.TIME
    if types.is_time(kind):
        return Kind.CLOCK
    if types.is_boolean(kind):
        return Kind.FLAG
    if is_list_type(kind):
        return Kind.LIST
    return None if types.is_null(kind) else Kind.TEXT


def typed_values(column: Array, kind: Kind, missing: MissingWords) -> Floats | None:
    """Return the values of a column whose own type is of a kind, or else None.

    A time with a zone has the value that a clock in that zone showed.
    """
    declared = declared_kind(column.type)
    if kind != (Kind.NUMBER if declared == Kind.FLAG else declared):
        return None
    if types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if kind == Kind.NUMBER:
        if column.type == pa.float32() or types.is_decimal(column.type):
            column = column.cast(pa.string())  # or else 0.1 would come out as 0.10000000149
        values = to_doubles(column)
        if missing_numbers := missing.numbers():
            return np.where(np.isin(values, missing_numbers), np.nan, values)
        return values
    if types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    elif kind == Kind.TIME and column.type.tz:
        import pyarrow.compute as pc

        column = pc.local_timestamp(column)
    ticks = column.view(f"int{column.type.bit_width}")
    return to_doubles(ticks) / UNITS_PER_SECOND[column.type.unit]


def to_typed(values: Floats, kind: Kind) -> Array:
    """Return the column of which `typed_values` gives some values."""
    if kind not in (Kind.TIME, Kind.CLOCK):
        return from_numpy(values)
    ticks = np.rint(np.nan_to_num(values) * UNITS_PER_SECOND["us"]).astype(np.int64)
    arrow_type = pa.timestamp("us") if kind == Kind.TIME else pa.time64("us")
    return with_nulls(from_numpy(ticks), np.isnan(values)).view(arrow_type)


def parse_values(cells: Names, kind: Kind, spelling: ColumnType) -> Floats:
    """Return the values of text of a kind, with the decimal mark and date order of `spelling`."""
    if kind == Kind.NUMBER:
        return parse_numbers(cells, spelling.decimal)
    dates = parse_dates(cells)
    if kind == Kind.CLOCK:
        return dates.clock
    return dates.month_first if spelling.date_order == "mdy" else dates.day_first


def to_values(
    rows: Rows,
    column: str,
    kind: Kind,
    spelling: ColumnType,
    missing: MissingWords,
    is_strict: bool,
) -> Floats:
    """Return a column's values.

    A cell may fit only the other decimal mark or date order. If `is_strict` that contradicts the
    plan, and stops the run. Otherwise the cell is read in the only way that it can be.
    """
    values = typed_values(rows[column], kind, missing)
    if values is not None:
        return values
    names, codes = encode_names(rows[column])
    values = parse_values(missing.blank(names), kind, spelling)
    failed = np.flatnonzero(np.isnan(values) & ~missing.find(names))
    if not len(failed):
        return values[codes]
    other = ColumnType(
        decimal="comma" if spelling.decimal == "point" else "point",
        date_order="dmy" if spelling.date_order == "mdy" else "mdy",
    )
    values[failed] = parse_values(names.take(failed), kind, other)
    contradicting = failed[~np.isnan(values[failed])]
    if is_strict and len(contradicting):
        row = int(np.argmax(codes == contradicting[0]))
        cause = f"{names[contradicting[0]]} in the column {column}"
        if kind == Kind.NUMBER:
            choices = {f"for a decimal {other.decimal}": ["--decimal", other.decimal]}
            raise rows.error(row, f"{cause} has another decimal mark than expected", choices)
        raise rows.error(
            row,
            f"{cause} has day and month in another order than the rest; spell all dates alike, "
            "or leave the column out with --exclude-column",
        )
    return values[codes]


def parse_numbers(cells: Names, decimal: str) -> Floats:
    """Return each cell's value under a decimal mark, point or comma, or NaN if it is no number.

    >>> cells = Names.from_iterable([b"$1,200.50", b"(3.5)", b"12%", b"tea"])
    >>> parse_numbers(cells, "point").tolist()
    [1200.5, -3.5, 12.0, nan]
    """
    values = np.full(len(cells), np.nan)
    filled = np.flatnonzero(np.diff(cells.offsets))
    numbers = cells.take(filled)
    # Arrow can cast plain numbers as they are, which spares most batches every pattern.
    plain_bytes = (
        _PLAIN_NUMBER_BYTES if decimal == "point" else _PLAIN_NUMBER_BYTES.replace(b".", b"")
    )
    if not numbers.data.tobytes().translate(None, plain_bytes):
        with suppress(pa.ArrowInvalid):
            values[filled] = to_numpy(numbers.to_arrow().cast(pa.float64())) + 0.0  # not -0.0
            return values
    from mrtool.readers.cells.numbers import parse_formatted_numbers

    values[filled] = parse_formatted_numbers(numbers, decimal) + 0.0
    return values
