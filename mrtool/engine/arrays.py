"""Views between NumPy and Arrow that copy nothing.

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


def from_numpy(values: NDArray[Any]) -> Array:
    """An Arrow view of an array of numbers."""
    kind = pa.from_numpy_dtype(values.dtype)
    return _from_buffers(kind, len(values), [values])


def to_numpy(column: Array) -> NDArray[Any]:
    """A read-only NumPy view of a column of numbers that has no nulls."""
    kind = column.type
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    return _view(column, 1, f"{letter}{kind.byte_width}")[column.offset :][: len(column)]


def from_lists(offsets: Ints, values: "NDArray[Any] | Array") -> Array:
    """A column in which row r is `values[offsets[r]:offsets[r + 1]]`."""
    child = from_numpy(values) if isinstance(values, np.ndarray) else values
    return _from_buffers(pa.list_(child.type), len(offsets) - 1, [offsets], [child])


def to_lists(column: Array) -> tuple[Ints, NDArray[Any]]:
    """The offsets and values of a column of lists. A slice's offsets do not start at 0."""
    assert isinstance(column, pa.ListArray)
    return _offsets(column, np.int32), to_numpy(column.values)


def from_bytes(offsets: Longs, data: Bytes, *, text: bool = False) -> Array:
    """A column in which row r is `data[offsets[r]:offsets[r + 1]]`."""
    kind = pa.large_string() if text else pa.large_binary()
    return _from_buffers(kind, len(offsets) - 1, [offsets, data])


def to_bytes(column: Array) -> tuple[Longs, Bytes]:
    """The offsets and bytes of a column of strings, binaries or fixed-width values."""
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_binary(kind):
        return _offsets(column, np.int32).astype(np.int64), _view(column, 2, np.uint8)
    if pa.types.is_large_string(kind) or pa.types.is_large_binary(kind):
        return _offsets(column, np.int64), _view(column, 2, np.uint8)
    rows = np.arange(column.offset, column.offset + len(column) + 1)
    return rows * kind.byte_width, _view(column, 1, np.uint8)


def from_matrix(matrix: NDArray[Any]) -> Array:
    """A column of fixed-size binaries, each the bytes of one row."""
    kind = pa.binary(matrix.shape[1] * matrix.itemsize)
    return _from_buffers(
        kind, len(matrix), [np.ascontiguousarray(matrix).reshape(-1).view(np.uint8)]
    )


def to_matrix(column: Array, dtype: Any) -> NDArray[Any]:
    """The matrix that `from_matrix` was given."""
    width = column.type.byte_width
    data = _view(column, 1, np.uint8)[column.offset * width :][: len(column) * width]
    values: NDArray[Any] = data.view(dtype)
    return values.reshape(len(column), width // values.itemsize)


def offsets_of(sizes: "NDArray[Any] | Sequence[int]") -> Longs:
    """Running totals from 0, one more than there are sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def batch_of(**columns: "NDArray[Any] | Array") -> pa.RecordBatch:
    """A batch from NumPy arrays and Arrow arrays of one length."""
    arrays = [from_numpy(one) if isinstance(one, np.ndarray) else one for one in columns.values()]
    return pa.RecordBatch.from_arrays(arrays, names=list(columns))


def pack(**arrays: NDArray[Any]) -> pa.RecordBatch:
    """One record that carries whole arrays, of any lengths."""
    columns = {
        name: _from_buffers(
            pa.large_list(pa.from_numpy_dtype(values.dtype)),
            1,
            [np.array([0, len(values)], np.int64)],
            [from_numpy(values)],
        )
        for name, values in arrays.items()
    }
    return batch_of(**columns)


def unpack(record: pa.RecordBatch) -> dict[str, NDArray[Any]]:
    """The arrays of a record that `pack` made."""
    columns: list[Any] = record.columns
    return {
        name: to_numpy(column[0].values)
        for name, column in zip(record.schema.names, columns, strict=True)
    }


def _from_buffers(
    kind: pa.DataType, length: int, arrays: list[NDArray[Any]], children: list[Array] | None = None
) -> Array:
    buffers: list[Any] = [None, *(pa.py_buffer(np.ascontiguousarray(one).data) for one in arrays)]
    return pa.Array.from_buffers(kind, length, buffers, children=children)


def _offsets(column: Array, dtype: Any) -> NDArray[Any]:
    if not len(column):
        return np.zeros(1, dtype)
    return _view(column, 1, dtype)[column.offset :][: len(column) + 1]


def _view(column: Array, position: int, dtype: Any) -> NDArray[Any]:
    buffer: Any = column.buffers()[position] or b""
    return np.frombuffer(buffer, dtype, len(buffer) // np.dtype(dtype).itemsize)
