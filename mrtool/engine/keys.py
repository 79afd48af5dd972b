"""Hashing, sorting and comparing records by their key columns.

`pyarrow.compute` is imported where it is used: it is slow to load, and map-only jobs never sort.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import offsets_of, to_bytes, to_numpy
from mrtool.engine.kernels.records import hash_values, mark_changes
from mrtool.errors import UsageError
from mrtool.native import Longs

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


def sorted_order(batch: pa.RecordBatch, columns: Sequence[str]) -> Longs:
    """The positions of the records in key order. Equal keys keep their order."""
    import pyarrow.compute as pc

    order = pc.sort_indices(batch, sort_keys=[(name, "ascending") for name in columns])
    return to_numpy(order).view(np.int64)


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


def key_at(batch: pa.RecordBatch, columns: Sequence[str], position: int) -> tuple[Any, ...]:
    """One record's key, as a tuple that compares the way that `sorted_order` sorts."""
    return tuple(batch.column(name)[position].as_py() for name in columns)
