"""Chunks: as many rows as a task may hold, with equal ones merged, and indexed by item.

Rows arrive in *pieces*, which are small arrays of whole rows. `kernels.rows` gives their format.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mrtool.jit import BLOCK, Ints, Longs
from mrtool.mining.kernels.rows import IndexedRows, index_rows, merge_rows, merge_table_size
from mrtool.sizes import MIB

NO_MERGING = 0
"""As a `max_weight`, it leaves equal rows apart, which is quicker if they are read only once."""
_MAX_CHUNK_BYTES = 16 * MIB


class BasketChunk(NamedTuple):
    """Indexed rows, with the size of each item's projection in them."""

    indexed: IndexedRows
    projection_sizes: Longs


def piece_bytes(task_bytes: int) -> int:
    """Return a good size for the pieces that chunks are made of."""
    return _chunk_bytes(task_bytes) // 8


def build_chunks(
    pieces: Iterable[Ints],
    n_items: int,
    task_bytes: int,
    max_weight: int,
    *,
    keep_rarer_items: bool,
) -> Iterator[BasketChunk]:
    """Gather pieces into chunks. If merging frees half of a full chunk, it goes on filling.

    >>> pieces = [np.array([-1, 0, 2, -1, 1, 2]), np.array([-1, 0, 2])]
    >>> [chunk] = build_chunks(pieces, 3, MIB, max_weight=100, keep_rarer_items=False)
    >>> chunk.indexed.rows[:-BLOCK].tolist(), chunk.projection_sizes.tolist()
    ([-2, 0, 2, -1, 1, 2], [0, 0, 4])
    """
    rows = np.empty(_chunk_bytes(task_bytes) // 4, np.int32)
    size = 0
    for piece in pieces:
        max_size_before_piece = len(rows) - len(piece) - BLOCK
        if size > max_size_before_piece:
            size = _merge(rows, size, max_weight)
            if size > max_size_before_piece // 2:
                if size > 0:
                    yield _index(rows, size, n_items, keep_rarer_items)
                rows = np.empty(max(len(rows), len(piece) + BLOCK), np.int32)
                size = 0
        rows[size : size + len(piece)] = piece
        size += len(piece)
    if size > 0:
        size = _merge(rows, size, max_weight)
        yield _index(rows, size, n_items, keep_rarer_items)


def _chunk_bytes(task_bytes: int) -> int:
    return min(_MAX_CHUNK_BYTES, task_bytes // 8)


def _merge(rows: Ints, size: int, max_weight: int) -> int:
    """Merge the equal rows among the first `size` entries, and return the new size."""
    if size == 0 or max_weight == NO_MERGING:
        return size
    n_rows = int(np.count_nonzero(rows[:size] < 0))
    table = np.empty(merge_table_size(n_rows), np.int64)
    return merge_rows(rows, size, table, max_weight)


def _index(rows: Ints, size: int, n_items: int, keep_rarer_items: bool) -> BasketChunk:
    """Make a chunk of the first `size` entries, and of BLOCK more as slack, which are all -1."""
    rows[size : size + BLOCK] = -1
    indexed = IndexedRows(
        rows=rows[: size + BLOCK],
        starts=np.empty(n_items + 1, np.int32),
        occurrences=np.empty(size, np.int32),
    )
    projection_sizes = np.empty(n_items, np.int64)
    n_occurrences = index_rows(indexed, size, keep_rarer_items, projection_sizes)
    indexed = indexed._replace(occurrences=indexed.occurrences[:n_occurrences])
    return BasketChunk(indexed, projection_sizes)
