"""Cutting and joining record batches, to keep each within a size."""

import math
from collections.abc import Iterable, Iterator

import pyarrow as pa


def slice_batch(batch: pa.RecordBatch, limit_bytes: int) -> Iterator[pa.RecordBatch]:
    """Cut a batch into slices that are within a size, or are single records. None is empty.

    >>> batch = pa.record_batch({"n": range(10)})  # of 80 bytes
    >>> [piece.num_rows for piece in slice_batch(batch, 32)]
    [4, 4, 2]
    """
    slice_count = min(math.ceil(batch.nbytes / limit_bytes), batch.num_rows)
    if slice_count > 1:
        step = math.ceil(batch.num_rows / slice_count)
        for start in range(0, batch.num_rows, step):
            # Records vary in size, so a slice may still be too large.
            yield from slice_batch(batch.slice(start, step), limit_bytes)
    elif batch.num_rows > 0:
        yield batch


def coalesce_batches(
    batches: Iterable[pa.RecordBatch], limit_bytes: int, limit_records: int = 2**31
) -> Iterator[pa.RecordBatch]:
    """Yield the same records in batches that come close to the limits.

    >>> batches = [pa.record_batch({"n": [n]}) for n in range(10)]
    >>> [batch.num_rows for batch in coalesce_batches(batches, 32)]
    [4, 4, 2]
    """
    # A record takes at least a byte, so a slice of `limit_records` bytes has few enough of them.
    slice_bytes = min(limit_bytes // 4, limit_records)
    pending: list[pa.RecordBatch] = []
    pending_bytes = 0
    pending_records = 0
    for batch in batches:
        for piece in slice_batch(batch, slice_bytes):
            piece_bytes = piece.nbytes
            is_full = (
                pending_bytes + piece_bytes > limit_bytes
                or pending_records + piece.num_rows > limit_records
            )
            if pending and is_full:
                yield pa.concat_batches(pending)
                pending = []
                pending_bytes = 0
                pending_records = 0
            pending.append(piece)
            pending_bytes += piece_bytes
            pending_records += piece.num_rows
    if pending:
        yield pa.concat_batches(pending)
