"""The names of cells. A typed value has the name that it would have in CSV.

Names are trimmed, and in Unicode's normal form NFC. A null or NaN has the empty name.

>>> list(to_names(pa.array([17850.0, 2.5, None])))
[b'17850', b'2.5', b'']
"""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import types

from mrtool.dataset.items import Names
from mrtool.dataset.kernels.recode import number_pairs
from mrtool.dataset.values import (
    BLANKS,
    LARGEST_WHOLE_NUMBER,
    LIST_MARK,
    cell_text,
    clean_name,
    list_mark_error,
)
from mrtool.engine.arrays import Array, from_lists, from_numpy, offsets_of, to_numpy
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints

_TEXT = pa.large_string()
_LIST_TYPES = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


class Coded(NamedTuple):
    """A dictionary-encoded column, in which row r has the name `names[codes[r]]`."""

    names: Names
    codes: Ints

    def to_arrow(self) -> Array:
        codes = from_numpy(self.codes)
        return pa.DictionaryArray.from_arrays(codes, self.names.to_arrow(), safe=False)

    def decoded(self) -> Names:
        """Return the name of each row."""
        return self.names.take(self.codes)


def is_list_type(kind: pa.DataType) -> bool:
    return isinstance(kind, _LIST_TYPES) and not types.is_map(kind)


def distinct_values(column: Array) -> tuple[Array, Ints]:
    """Return the values of a column in order of first appearance, and each row's position there."""
    if not types.is_dictionary(column.type):
        encoded = column.dictionary_encode(null_encoding="encode")
        return encoded.dictionary, to_numpy(encoded.indices)
    dictionary = column.dictionary
    indices = column.indices
    if indices.type != pa.int32():
        indices = indices.cast(pa.int32())
    if indices.null_count:  # they get a last entry of the dictionary
        indices = indices.fill_null(from_numpy(np.array([len(dictionary)], np.int32))[0])
        dictionary = pa.concat_arrays([dictionary, pa.nulls(1, dictionary.type)])
    codes, used, columns = np.empty((3, len(column)), np.int32)
    latest = np.full(len(dictionary), -1, np.int32)
    count = number_pairs(to_numpy(indices), 1, latest, codes, used, columns)
    return dictionary.take(from_numpy(used[:count])), codes


def encode_names(column: Array) -> Coded:
    """Return the names of a column, each worked out once. Cleaning may make two of them equal."""
    if is_list_type(column.type) or isinstance(column.type, pa.BaseExtensionType):
        column = to_names(column).to_arrow()  # Arrow cannot hash these
    values, codes = distinct_values(column)
    return Coded(to_names(values), codes)


def to_names(column: Array) -> Names:
    """Return the name of each value. A list has LIST_MARK before each of its items."""
    kind = column.type
    if types.is_dictionary(kind):
        return encode_names(column).decoded()
    if is_list_type(kind):
        return _join_lists(column)
    if isinstance(kind, pa.BaseExtensionType):
        return Names.from_iterable(cell_text(value).encode() for value in column.to_pylist())
    text = _spell(column)
    if text.null_count:
        text = text.fill_null(text_scalar(""))
    return _clean(Names.from_arrow(text))


def to_doubles(column: Array) -> Floats:
    """Return a column of any numeric type as doubles, with NaN for null."""
    if column.type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    if column.null_count:
        column = column.fill_null(from_numpy(np.array([np.nan]))[0])
    return to_numpy(column)


def flatten_lists(column: Array) -> tuple[Ints, Array]:
    """Return the offsets and the members of a column of lists, which may be lists of lists."""
    lengths = np.nan_to_num(to_doubles(column.value_lengths())).astype(np.int64)
    offsets = offsets_of(lengths).astype(np.int32)
    members = column.flatten()
    if is_list_type(members.type):
        inner_offsets, members = flatten_lists(members)
        offsets = inner_offsets[offsets]
    return offsets, members


def text_scalar(text: str) -> pa.Scalar:
    """Take a scalar from an array, since making one from a Python value would import pandas."""
    return Names.from_iterable([text.encode()]).to_arrow()[0]


def _spell(column: Array) -> Array:
    kind = column.type
    if kind == _TEXT:
        return column
    import pyarrow.compute as pc

    if types.is_floating(kind):
        doubles = to_doubles(column)
        is_whole = (np.abs(doubles) < LARGEST_WHOLE_NUMBER) & (doubles == np.floor(doubles))
        integers = from_numpy(np.where(is_whole, doubles, 0).astype(np.int64)).cast(_TEXT)
        fractions = pc.if_else(column.is_nan(), text_scalar(""), column.cast(_TEXT))
        return pc.if_else(from_numpy(is_whole.view(np.uint8)).cast("bool"), integers, fractions)
    if types.is_timestamp(kind) and kind.tz:  # one instant has one name, whatever the zone
        column = column.cast(pa.timestamp(kind.unit, "UTC"))
    text = column.cast(_TEXT)
    if types.is_timestamp(kind) or types.is_time(kind) or types.is_decimal(kind):
        # Arrow writes all the digits that the type has, and a zero with many of them as 0E-18.
        text = pc.replace_substring_regex(text, r"(?:(\.\d*[1-9])0*|\.0+)(Z?)$", r"\1\2")
        text = pc.replace_substring_regex(text, r" 00:00:00$|^(0)E-\d+$", r"\1")
    return text


def _clean(names: Names) -> Names:
    """Clean names as `clean_name` does. Few need it, so only those become Python strings."""
    start = names.offsets[0]
    names = Names(names.offsets - start, names.data[start : names.offsets[-1]])
    if not len(names.data):
        return names
    if not names.data.all():
        name = next(name for name in names if b"\0" in name).decode()
        raise InputError(f"the value {name!r} holds a NUL character; remove it")
    first_bytes = names.data.take(names.offsets[:-1], mode="clip")
    last_bytes = names.data.take(names.offsets[1:] - 1, mode="clip")
    if names.is_ascii() and min(first_bytes.min(), last_bytes.min()) > ord(" "):
        return names
    import pyarrow.compute as pc

    trimmed = Names.from_arrow(pc.utf8_trim(names.to_arrow(), BLANKS))
    trimmed = Names(trimmed.offsets, trimmed.data[: trimmed.offsets[-1]])
    if unicodedata.is_normalized("NFC", trimmed.to_lines().decode()):
        return trimmed
    return Names.from_iterable(clean_name(name.decode()).encode() for name in trimmed)


def _join_lists(column: Array) -> Names:
    import pyarrow.compute as pc

    offsets, members = flatten_lists(column)
    items = to_names(members)
    if ord(LIST_MARK) in items.data:
        raise list_mark_error(next(item for item in items if LIST_MARK.encode() in item).decode())
    marked = items.with_prefixes(np.full((len(items), 1), ord(LIST_MARK), np.uint8))
    lists = from_lists(offsets, marked.to_arrow())
    return Names.from_arrow(pc.binary_join(lists, text_scalar("")))
