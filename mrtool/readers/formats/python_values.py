"""Making typed Arrow columns from Python values. `pyarrow.array` would import pandas.

A column has the type of its values. One that has several types is text whose kind is to be
inferred, and each value in it has the name that it would have in a column of its own type.

>>> field, column = column_of("size", [1, 2.0, "XL", None])
>>> column.to_pylist(), field.metadata == UNTYPED
(['1', '2', 'XL', None], True)
"""

import datetime
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, repeat
from types import NoneType
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.values import cell_text, is_list
from mrtool.engine.arrays import Array, from_numpy, offsets_of
from mrtool.readers.cells.names import to_names
from mrtool.readers.formats.staged import UNTYPED

Column: TypeAlias = tuple[pa.Field, Array]

MAX_EXACT_DOUBLE = 2**53
"""From this magnitude on, a double may be a whole number that has been rounded."""
INT64_RANGE = range(-(2**63), 2**63)
_TIME_TYPES = {datetime.date, datetime.datetime, datetime.time}
_PLAIN_TYPES = {str, int, float, bool, list, dict, NoneType, *_TIME_TYPES}
_MISSING_TYPE_NAMES = ("NAType", "NaTType")  # those of pandas


def column_of(name: str, values: Sequence[Any]) -> Column:
    """Return the column for some values, which may be lists but hold no mappings."""
    (column,) = columns_of(name, values)
    return column


def columns_of(name: str, values: Sequence[Any]) -> Iterator[Column]:
    """Yield the column for some values, and one for each key of any mappings among them.

    >>> for field, column in columns_of("lines", [[None, {"sku": "tea"}], []]):
    ...     print(field.name, column.to_pylist())
    lines.sku [[None, 'tea'], []]
    """
    types = set(map(type, values))
    if not types <= _PLAIN_TYPES:
        values = list(map(_to_plain, values))
        types = set(map(type, values))
    if dict in types:
        mappings = [one if type(one) is dict else {} for one in values]
        if types - {dict, NoneType} or not any(mappings):
            yield from columns_of(name, [None if type(one) is dict else one for one in values])
        yield from columns_by_key(mappings, prefix=f"{name}.")
    elif list in types:
        is_null = None
        if types != {list}:  # a single value is a list of one
            is_null = from_numpy(np.array([one is None for one in values], np.uint8)).cast("bool")
            values = [one if type(one) is list else [] if one is None else [one] for one in values]
        offsets = offsets_of(np.fromiter(map(len, values), np.int64, len(values))).astype(np.int32)
        for field, members in columns_of(name, list(chain.from_iterable(values))):
            lists = pa.ListArray.from_arrays(from_numpy(offsets), members, mask=is_null)
            yield pa.field(field.name, lists.type), lists
    else:
        yield _scalar_column(name, values, types)


def columns_by_key(mappings: Sequence[dict[Any, Any]], prefix: str = "") -> Iterator[Column]:
    """Yield the columns for all keys of some mappings, in order of first appearance."""
    for key in dict.fromkeys(chain.from_iterable(mappings)):
        yield from columns_of(f"{prefix}{key}", list(map(dict.get, mappings, repeat(key))))


def to_batch(columns: Iterable[Column], rows: int) -> pa.RecordBatch:
    """Return a batch of some columns. It has its number of rows even if there are none."""
    pairs = list(columns)
    if not pairs:
        return pa.record_batch([pa.nulls(rows)], [""]).select([])
    schema = pa.schema([field for field, _ in pairs])
    return pa.RecordBatch.from_arrays([column for _, column in pairs], schema=schema)


def _to_plain(value: Any) -> Any:
    """Return a value of NumPy, pandas or a subclass as the built-in type that holds it, if any."""
    if type(value) in _PLAIN_TYPES:
        return value
    if type(value).__name__ in _MISSING_TYPE_NAMES:
        return None
    if isinstance(value, Mapping):
        return dict(value)
    if is_list(value):
        return list(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value.date(), value.timetz())
    if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, float | np.floating):
        return float(str(value))  # or else a float32 of 0.1 would come out as 0.10000000149
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return value


def _scalar_column(name: str, values: Sequence[Any], types: set[type]) -> Column:
    rows = len(values)
    if types & {NoneType, float}:
        cells = np.fromiter(values, object, rows)
        is_present = np.not_equal(cells, np.array(None)) & (cells == cells)  # NaN is not itself
        if not is_present.all():
            values = cells[is_present].tolist()
            types = set(map(type, values))
    if not values:
        return pa.field(name, pa.null()), pa.nulls(rows)
    column = _typed_array(values, types)
    metadata = None
    if column is None:
        column, metadata = _spell_mixed(values, types), UNTYPED
    if len(values) < rows:
        padded = pa.concat_arrays([pa.nulls(1, column.type), column])
        column = padded.take(from_numpy(np.cumsum(is_present) * is_present))
    return pa.field(name, column.type, metadata=metadata), column


def _typed_array(values: Sequence[Any], types: set[type]) -> Array | None:
    """Return values of which none is missing in the one type that holds them exactly, if any."""
    if types == {str}:
        return _text_array(values)
    if types == {bool}:
        return from_numpy(np.array(values, np.uint8)).cast(pa.bool_())
    if types == {int}:
        fits = min(values) in INT64_RANGE and max(values) in INT64_RANGE
        return from_numpy(np.array(values, np.int64)) if fits else None
    if types <= {int, float}:
        is_exact = int not in types or max(map(abs, values)) < MAX_EXACT_DOUBLE
        return from_numpy(np.array(values, np.float64)) if is_exact else None
    if not types <= _TIME_TYPES or any(getattr(value, "tzinfo", None) for value in values):
        return None
    # Arrow parses these several times as fast as NumPy converts them.
    if types == {datetime.time}:
        moments = _text_array([f"1970-01-01 {value}" for value in values])
        return moments.cast(pa.timestamp("us")).cast(pa.time64("us"))
    if datetime.time in types:
        return None
    kind = pa.date32() if types == {datetime.date} else pa.timestamp("us")
    return _text_array([value.isoformat() for value in values]).cast(kind)


def _spell_mixed(values: Sequence[Any], types: set[type]) -> Array:
    texts = list(map(cell_text, values))
    for kind in types & {float, datetime.datetime, datetime.time}:  # Arrow spells these otherwise
        positions = [at for at, value in enumerate(values) if type(value) is kind]
        typed = _typed_array([values[at] for at in positions], {kind})
        for at, name in zip(positions, () if typed is None else to_names(typed), strict=False):
            texts[at] = name.decode()
    return _text_array(texts)


def _text_array(texts: Sequence[str]) -> Array:
    joined = "".join(texts)
    if not joined.isascii():
        return Names.from_iterable(text.encode(errors="replace") for text in texts).to_arrow()
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    return Names(offsets_of(sizes), np.frombuffer(joined.encode(), np.uint8)).to_arrow()
