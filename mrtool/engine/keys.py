"""Hashing, sorting and comparing records by their key columns.

The kernels know only byte strings. A number is therefore hashed and compared as its own bytes, and
sorted as a normalized key: bytes whose order is that of the numbers.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_matrix, from_numpy, to_bytes, to_numpy
from mrtool.engine.kernels.radix_sort import (
    BUCKETS,
    STACK_ENTRY_SIZE,
    RadixSortBuffers,
    sort_values,
)
from mrtool.engine.kernels.records import hash_values, mark_changes
from mrtool.errors import UsageError
from mrtool.jit import Ints, Longs

_KEY_TYPE_TESTS = (
    pa.types.is_integer,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_fixed_size_binary,
)


def check_keys(batch: pa.RecordBatch, key: Sequence[str], order: Sequence[str]) -> None:
    """Refuse sort columns that are missing or have no total order. Only `order` may have floats."""
    for name in (*key, *order):
        if name not in batch.schema.names:
            raise UsageError(f"map gave the columns {batch.schema.names}, without {name!r}")
        column = batch.column(name)
        is_float = name in order and pa.types.is_floating(column.type)
        if not is_float and not any(accepts(column.type) for accepts in _KEY_TYPE_TESTS):
            raise UsageError(
                f"cannot sort by {name!r}, of type {column.type}; "
                "cast it to an integer, a string or a binary"
            )
        if column.null_count or (is_float and np.isnan(to_numpy(column)).any()):
            raise UsageError(f"cannot sort by {name!r}, which has nulls or NaN; fill or drop them")


def stable_hashes(batch: pa.RecordBatch, columns: Sequence[str]) -> Longs:
    """Return a hash of each record's key. Unlike `hash`, it is the same in every process."""
    hashes = np.zeros(batch.num_rows, np.int64)
    for name in columns:
        offsets, data = to_bytes(batch.column(name))
        hash_values(data, offsets, hashes)
    return hashes


def sorted_order(batch: pa.RecordBatch, columns: Sequence[str]) -> Ints:
    """Return the positions of the records in key order. Equal keys keep their order.

    >>> batch = pa.record_batch({"item": ["tea", "jam", "tea"], "price": [2.5, 3.0, -1.0]})
    >>> sorted_order(batch, ["item", "price"]).tolist()
    [1, 2, 0]
    """
    size = batch.num_rows
    buffers = RadixSortBuffers(
        order=np.arange(size, dtype=np.int32),
        words=np.empty(size, np.int64),
        spare_order=np.empty(size, np.int32),
        spare_words=np.empty(size, np.int64),
        stack=np.empty(STACK_ENTRY_SIZE * (size // 2), np.int32),
        bucket_ends=np.empty(BUCKETS, np.int32),
    )
    # The sort is stable, so sorting by the last column first orders the records by all of them.
    for name in reversed(columns):
        offsets, data = to_bytes(_normalized_keys(batch.column(name)))
        sort_values(data, offsets, buffers)
    return buffers.order


def sort_batch(batch: pa.RecordBatch, columns: Sequence[str]) -> pa.RecordBatch:
    """Return the records in key order. A batch that is already sorted is not copied."""
    order = sorted_order(batch, columns)
    if (order[1:] < order[:-1]).any():
        return batch.take(from_numpy(order))
    return batch


def group_starts(batch: pa.RecordBatch, columns: Sequence[str]) -> Longs:
    """Return where each key starts in a sorted batch, followed by the batch's length."""
    if batch.num_rows == 0:
        return np.zeros(1, np.int64)
    is_start = np.zeros(batch.num_rows + 1, np.uint8)
    is_start[0] = 1
    is_start[-1] = 1
    for name in columns:
        offsets, data = to_bytes(batch.column(name))
        mark_changes(data, offsets, is_start)
    return np.flatnonzero(is_start)


def key_at(batch: pa.RecordBatch, columns: Sequence[str], position: int) -> tuple[Any, ...]:
    """Return one record's key. For many records of a batch, `key_reader` is quicker."""
    return tuple(batch.column(name)[position].as_py() for name in columns)


def key_reader(batch: pa.RecordBatch, columns: Sequence[str]) -> Callable[[int], tuple[Any, ...]]:
    """Return a function from a record's position to its key.

    The keys are tuples that compare in the order in which `sorted_order` sorts.
    """
    readers = [_value_reader(batch.column(name)) for name in columns]
    if len(readers) == 1:
        read_value = readers[0]
        return lambda position: (read_value(position),)
    return lambda position: tuple([read(position) for read in readers])


def _value_reader(column: Array) -> Callable[[int], Any]:
    """Return a function that reads one value, ten times as fast as Arrow's own scalars do."""
    if _is_numeric(column):
        return to_numpy(column).item
    offsets, data = to_bytes(column)
    offsets_view = offsets.data
    data_view = data.data
    return lambda position: data_view[offsets_view[position] : offsets_view[position + 1]].tobytes()


def _normalized_keys(column: Array) -> Array:
    """Return a column whose bytes sort as the values do. Strings and binaries already do."""
    if not _is_numeric(column):
        return column
    values = to_numpy(column)
    unsigned = f"u{values.itemsize}"
    sign_position = 8 * values.itemsize - 1
    # Flipping the sign bit puts negative numbers first.
    flips = np.array(0 if values.dtype.kind == "u" else 1 << sign_position, unsigned)
    if values.dtype.kind == "f":
        values = values + values.dtype.type(0)  # this turns -0.0 into 0.0, which it equals
        # A negative float is stored as its magnitude, so all of its other bits are flipped too.
        ones_if_negative = values.view(f"i{values.itemsize}") >> sign_position
        flips = flips | ones_if_negative.view(unsigned)
    big_endian = (values.view(unsigned) ^ flips).astype(f">{unsigned}")
    return from_matrix(big_endian[:, np.newaxis])


def _is_numeric(column: Array) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))
