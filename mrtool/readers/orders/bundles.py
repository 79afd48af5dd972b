"""Reordering rows, and packing many of them into one record for the shuffle.

Any column is seen as flat arrays: its numbers, or else the lengths and the elements of its lists or
text. A bundle is a record with the bytes of each such array, for the rows of one bucket. So the
rows ([4, 2], "A1") and ([7], "B") make the bundle (2 1, 4 2 7, 2 1, "A1B"). Concatenating bundles,
as the shuffle does, concatenates their rows.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.kernels.names import copy_rows
from mrtool.engine.arrays import (
    Array,
    batch_of,
    from_bytes,
    from_lists,
    from_numpy,
    numpy_type,
    offsets_of,
    to_bytes,
    to_lists,
    to_numpy,
)
from mrtool.jit import BLOCK, Ints, Longs
from mrtool.readers.kernels.bundles import sort_by_group


def group_rows(groups: Ints, group_count: int) -> tuple[Longs, Longs]:
    """Return the rows in order of their groups, and the offsets of the groups in that order."""
    order = np.empty(len(groups), np.int64)
    starts = np.zeros(group_count + 1, np.int64)
    sort_by_group(groups, starts, order)
    return order, starts


def take_rows(column: Array, rows: Longs) -> Array:
    """Return some distinct rows of a column. Arrow's `take` is slower for short lists and text."""
    if pa.types.is_primitive(column.type):
        return from_numpy(to_numpy(column).take(rows))
    return _from_elements(*_take_elements(column, rows))


def row_ends(batch: pa.RecordBatch) -> Longs:
    """Return about how many bytes a batch has up to the end of each row."""
    ends = np.zeros(batch.num_rows, np.int64)
    for column in batch.columns:
        offsets, elements = _to_elements(column)
        ends += elements.itemsize * (offsets[1:] - offsets[0])
    return ends


def to_bundles(batch: pa.RecordBatch, buckets: Ints, bucket_count: int) -> pa.RecordBatch:
    """Return a record for each bucket that has rows: its number `bucket`, and then its bundle."""
    order, starts = group_rows(buckets, bucket_count)
    used = np.flatnonzero(np.diff(starts))
    starts = np.append(starts[used], len(order))
    arrays = []
    for column in batch.columns:
        if pa.types.is_primitive(column.type):
            arrays.append((starts, to_numpy(column).take(order)))
        else:
            offsets, elements = _take_elements(column, order)
            arrays += [(starts, np.diff(offsets.astype(np.int32))), (offsets[starts], elements)]
    fields = {
        str(index): from_bytes(array.itemsize * offsets, array.view(np.uint8))
        for index, (offsets, array) in enumerate(arrays)
    }
    return batch_of(bucket=used.astype(np.int32), **fields)


def from_bundles(records: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Return the rows of some records that `to_bundles` made from batches with this schema."""
    arrays: Iterator[NDArray[Any]] = (
        data[offsets[0] : offsets[-1]] for offsets, data in map(to_bytes, records.columns[1:])
    )
    columns = []
    for kind in schema.types:
        if pa.types.is_primitive(kind):
            columns.append(from_numpy(next(arrays).view(numpy_type(kind))))
        else:
            offsets = offsets_of(next(arrays).view(np.int32))
            element_type = numpy_type(kind.value_type) if pa.types.is_list(kind) else "u1"
            columns.append(_from_elements(offsets, next(arrays).view(element_type)))
    return pa.RecordBatch.from_arrays(columns, names=schema.names)


def _take_elements(column: Array, rows: Longs) -> tuple[Longs, NDArray[Any]]:
    offsets, elements = _to_elements(column)
    if offsets[-1] - offsets[0] == len(column) and np.diff(offsets).all():
        # Each row has one element, as the items of scattered lines have.
        return np.arange(len(rows) + 1), elements[offsets[0] :].take(rows)
    new_offsets = np.empty(len(rows) + 1, np.int64)
    out = np.empty(offsets[-1] - offsets[0] + BLOCK, elements.dtype)
    data = elements.view(np.uint8)
    size = copy_rows(offsets, data, elements.itemsize, rows, new_offsets, out.view(np.uint8))
    return new_offsets, out[:size]


def _to_elements(column: Array) -> tuple[Longs, NDArray[Any]]:
    """Return the offsets and elements of a column of lists, or else the offsets and bytes."""
    if pa.types.is_list(column.type):
        offsets, elements = to_lists(column)
        return offsets.astype(np.int64), elements
    return to_bytes(column)


def _from_elements(offsets: Longs, elements: NDArray[Any]) -> Array:
    if elements.dtype == np.uint8:
        return from_bytes(offsets, elements, text=True)
    return from_lists(offsets.astype(np.int32), elements)
