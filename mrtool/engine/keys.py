"""Hashing, sorting and comparing records by their key columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_matrix, from_numpy, offsets_of, to_bytes, to_numpy
from mrtool.engine.kernels.records import hash_values, mark_changes
from mrtool.engine.kernels.sorting import Sorting, sort_values
from mrtool.errors import UsageError
from mrtool.jit import Ints, Longs

_KEY_TYPES = (
    pa.types.is_integer,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_fixed_size_binary,
)


def check_keys(batch: pa.RecordBatch, key: Sequence[str], order: Sequence[str]) -> None:
    """Refuse sort columns that have no total order."""
    for name in (*key, *order):
        if name not in batch.schema.names:
            raise UsageError(f"map gave the columns {batch.schema.names}, without {name!r}")
        column = batch.column(name)
        is_float = name in order and pa.types.is_floating(column.type)
        if not is_float and not any(accepts(column.type) for accepts in _KEY_TYPES):
            raise UsageError(
                f"cannot sort by {name!r}, of type {column.type}; "
                "cast it to an integer, a string or a binary"
            )
        if column.null_count or (is_float and np.isnan(to_numpy(column)).any()):
            raise UsageError(f"cannot sort by {name!r}, which has nulls or NaN; fill or drop them")


def stable_hashes(batch: pa.RecordBatch, columns: Sequence[str]) -> Longs:
    """A hash of each record's key, the same in every process."""
    hashes = np.zeros(batch.num_rows, np.int64)
    for name in columns:
        offsets, data = to_bytes(batch.column(name))
        hash_values(data, offsets, hashes)
    return hashes


def sorted_order(batch: pa.RecordBatch, columns: Sequence[str]) -> Ints:
    """The positions of the records in key order. Equal keys keep their order."""
    size = batch.num_rows
    order = np.arange(size, dtype=np.int32)
    state = Sorting(
        order,
        words=np.empty(size, np.int64),
        spare_order=np.empty(size, np.int32),
        spare_words=np.empty(size, np.int64),
        pending=np.empty(3 * (size // 2), np.int32),
        ends=np.empty(256, np.int32),
    )
    for name in reversed(columns):
        offsets, data = to_bytes(_comparable(batch.column(name)))
        sort_values(data, offsets, state)
    return order


def in_order(batch: pa.RecordBatch, columns: Sequence[str]) -> pa.RecordBatch:
    """The records in key order."""
    order = sorted_order(batch, columns)
    return batch.take(from_numpy(order)) if (order[1:] < order[:-1]).any() else batch


def _comparable(column: Array) -> Array:
    """Numbers as bytes that are in the same order."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return column
    values = to_numpy(column)
    unsigned, bits = f"u{values.itemsize}", 8 * values.itemsize
    flips = np.array(0 if values.dtype.kind == "u" else 1 << bits - 1, unsigned)
    if values.dtype.kind == "f":
        values = values + values.dtype.type(0)  # -0.0 equals 0.0
        flips = flips | (values.view(f"i{values.itemsize}") >> bits - 1).view(unsigned)
    return from_matrix((values.view(unsigned) ^ flips).astype(f">{unsigned}")[:, None])


def group_starts(batch: pa.RecordBatch, columns: Sequence[str]) -> Longs:
    """Where each run of equal keys starts in a sorted batch, and last the batch's length."""
    if not batch.num_rows:
        return offsets_of([])
    changes = np.zeros(batch.num_rows + 1, np.uint8)
    changes[[0, -1]] = 1
    for name in columns:
        offsets, data = to_bytes(batch.column(name))
        mark_changes(data, offsets, changes)
    return np.flatnonzero(changes)


def key_reader(batch: pa.RecordBatch, columns: Sequence[str]) -> Callable[[int], tuple[Any, ...]]:
    """Gives a record's key, as a tuple that compares the way that `sorted_order` sorts."""
    readers = [_value_reader(batch.column(name)) for name in columns]
    if len(readers) == 1:
        return lambda position: (readers[0](position),)
    return lambda position: tuple([read(position) for read in readers])


def _value_reader(column: Array) -> Callable[[int], Any]:
    """Arrow's own scalars take ten times as long."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return to_numpy(column).item
    offsets, data = to_bytes(column)
    bounds, view = offsets.data, data.data
    return lambda position: view[bounds[position] : bounds[position + 1]].tobytes()


def key_at(batch: pa.RecordBatch, columns: Sequence[str], position: int) -> tuple[Any, ...]:
    """One record's key."""
    return tuple(batch.column(name)[position].as_py() for name in columns)
