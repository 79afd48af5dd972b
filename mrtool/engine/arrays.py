"""Conversions between NumPy and Arrow that give views, and so copy nothing.

`pyarrow.array` and `Array.to_numpy` would do, but they import pandas where it is installed,
which takes longer than a small run.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.jit import Bytes, Ints, Longs

Array: TypeAlias = pa.Array

# Positions in `Array.buffers()`. The first buffer is the bitmap of nulls.
_VALUES_BUFFER = 1
_OFFSETS_BUFFER = 1
_STRING_DATA_BUFFER = 2


def from_numpy(values: NDArray[Any]) -> Array:
    """Return an Arrow view of an array of numbers."""
    kind = pa.from_numpy_dtype(values.dtype)
    return _from_buffers(kind, len(values), [values])


def to_numpy(column: Array) -> NDArray[Any]:
    """Return a read-only NumPy view of a column of numbers that has no nulls."""
    values = _buffer_view(column, _VALUES_BUFFER, numpy_type(column.type))
    return values[column.offset : column.offset + len(column)]


def with_nulls(numbers: Array, is_null: NDArray[np.bool_]) -> Array:
    """Return a view of a column that `from_numpy` made, with nulls where a mask is true."""
    validity = pa.py_buffer(np.packbits(~is_null, bitorder="little").data)
    buffers = [validity, numbers.buffers()[_VALUES_BUFFER]]
    return pa.Array.from_buffers(numbers.type, len(numbers), buffers)


def from_lists(offsets: Ints, values: "NDArray[Any] | Array") -> Array:
    """Return a column in which row r is `values[offsets[r]:offsets[r + 1]]`."""
    child = _as_arrow(values)
    return _from_buffers(pa.list_(child.type), len(offsets) - 1, [offsets], [child])


def to_lists(column: Array) -> tuple[Ints, NDArray[Any]]:
    """Return the offsets and values of a column of lists. A slice's offsets do not start at 0."""
    assert isinstance(column, pa.ListArray)
    return _offsets(column, np.int32), to_numpy(column.values)


def from_bytes(offsets: Longs, data: Bytes, *, text: bool = False) -> Array:
    """Return a column in which row r is `data[offsets[r]:offsets[r + 1]]`."""
    kind = pa.large_string() if text else pa.large_binary()
    return _from_buffers(kind, len(offsets) - 1, [offsets, data])


def to_bytes(column: Array) -> tuple[Longs, Bytes]:
    """Return the offsets and bytes of a column of strings, binaries or fixed-width values."""
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_binary(kind):
        offsets = _offsets(column, np.int32).astype(np.int64)
        return offsets, _buffer_view(column, _STRING_DATA_BUFFER, np.uint8)
    if pa.types.is_large_string(kind) or pa.types.is_large_binary(kind):
        return _offsets(column, np.int64), _buffer_view(column, _STRING_DATA_BUFFER, np.uint8)
    rows = np.arange(column.offset, column.offset + len(column) + 1)
    return rows * kind.byte_width, _buffer_view(column, _VALUES_BUFFER, np.uint8)


def from_matrix(matrix: NDArray[Any]) -> Array:
    """Return a column of fixed-size binaries, each of which is the bytes of one row."""
    kind = pa.binary(matrix.shape[1] * matrix.itemsize)
    data = np.ascontiguousarray(matrix).reshape(-1).view(np.uint8)
    return _from_buffers(kind, len(matrix), [data])


def to_matrix(column: Array, dtype: Any) -> NDArray[Any]:
    """Return the matrix that `from_matrix` was given."""
    width = column.type.byte_width
    start = column.offset * width
    data = _buffer_view(column, _VALUES_BUFFER, np.uint8)[start : start + len(column) * width]
    values: NDArray[Any] = data.view(dtype)
    return values.reshape(len(column), width // values.itemsize)


def offsets_of(sizes: "NDArray[Any] | Sequence[int]") -> Longs:
    """Return where each of some consecutive pieces starts, followed by where the last one ends.

    >>> offsets_of([2, 0, 3]).tolist()
    [0, 2, 2, 5]
    """
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def batch_of(**columns: "NDArray[Any] | Array") -> pa.RecordBatch:
    """Return a batch with the given columns, which are NumPy or Arrow arrays of one length."""
    arrays = [_as_arrow(column) for column in columns.values()]
    return pa.RecordBatch.from_arrays(arrays, names=list(columns))


def pack(**arrays: NDArray[Any]) -> pa.RecordBatch:
    """Return a batch of one record that carries whole arrays, which may differ in length.

    >>> record = pack(counts=np.array([5, 3, 2]), total=np.array([10]))
    >>> record.num_rows, unpack(record)["counts"].tolist()
    (1, [5, 3, 2])
    """
    columns = {}
    for name, values in arrays.items():
        child = from_numpy(values)
        offsets = np.array([0, len(values)], np.int64)
        columns[name] = _from_buffers(pa.large_list(child.type), 1, [offsets], [child])
    return batch_of(**columns)


def unpack(record: pa.RecordBatch) -> dict[str, NDArray[Any]]:
    """Return the arrays of a record that `pack` made."""
    columns: list[Any] = record.columns
    return {
        name: to_numpy(column[0].values)
        for name, column in zip(record.schema.names, columns, strict=True)
    }


def _as_arrow(values: "NDArray[Any] | Array") -> Array:
    return from_numpy(values) if isinstance(values, np.ndarray) else values


def numpy_type(kind: pa.DataType) -> str:
    """Return the NumPy name of an Arrow type of numbers."""
    if pa.types.is_floating(kind):
        return f"f{kind.byte_width}"
    if pa.types.is_signed_integer(kind):
        return f"i{kind.byte_width}"
    return f"u{kind.byte_width}"


def _from_buffers(
    kind: pa.DataType, length: int, arrays: list[NDArray[Any]], children: list[Array] | None = None
) -> Array:
    buffers: list[Any] = [None]  # there are no nulls
    buffers += [pa.py_buffer(np.ascontiguousarray(array).data) for array in arrays]
    return pa.Array.from_buffers(kind, length, buffers, children=children)


def _offsets(column: Array, dtype: Any) -> NDArray[Any]:
    if len(column) == 0:  # its buffer of offsets may be missing
        return np.zeros(1, dtype)
    offsets = _buffer_view(column, _OFFSETS_BUFFER, dtype)
    return offsets[column.offset : column.offset + len(column) + 1]


def _buffer_view(column: Array, position: int, dtype: Any) -> NDArray[Any]:
    buffer: Any = column.buffers()[position] or b""
    return np.frombuffer(buffer, dtype, len(buffer) // np.dtype(dtype).itemsize)
