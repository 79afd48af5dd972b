"""Chunks: as many rows as a task may hold, with equal ones merged, and indexed by item."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mrtool.jit import BLOCK, Ints, Longs
from mrtool.mining.kernels.rows import IndexedRows, index_rows, merge_rows, merge_slots
from mrtool.sizes import MIB

_LARGEST_CHUNK_BYTES = 16 * MIB


class BasketChunk(NamedTuple):
    indexed: IndexedRows
    sizes: Longs
    """Of each item's projection."""


def piece_bytes(task_bytes: int) -> int:
    """A good size for the pieces that chunks are made of."""
    return _chunk_bytes(task_bytes) // 8


def chunked(
    pieces: Iterable[Ints], items: int, task_bytes: int, heaviest: int, *, whole: bool
) -> Iterator[BasketChunk]:
    """Gather pieces of rows. Where merging frees half of a chunk, it goes on filling."""
    rows, size = np.empty(_chunk_bytes(task_bytes) // 4, np.int32), 0
    for piece in pieces:
        room = len(rows) - len(piece) - BLOCK
        if size > room:
            size = _merge(rows, size, heaviest) if size else 0
            if size > room // 2:
                if size:
                    yield _index(rows, size, items, whole)
                rows, size = np.empty(max(len(rows), len(piece) + BLOCK), np.int32), 0
        rows[size : size + len(piece)] = piece
        size += len(piece)
    if size:
        yield _index(rows, _merge(rows, size, heaviest), items, whole)


def _chunk_bytes(task_bytes: int) -> int:
    return min(_LARGEST_CHUNK_BYTES, task_bytes // 8)


def _merge(rows: Ints, size: int, heaviest: int) -> int:
    slots = np.empty(merge_slots(int(np.count_nonzero(rows[:size] < 0))), np.int64)
    return merge_rows(rows, size, slots, heaviest)


def _index(rows: Ints, size: int, items: int, whole: bool) -> BasketChunk:
    rows[size : size + BLOCK] = -1
    starts, sizes = np.empty(items + 1, np.int32), np.empty(items, np.int64)
    indexed = IndexedRows(rows[: size + BLOCK], starts, np.empty(size, np.int32))
    count = index_rows(indexed, size, whole, sizes)
    return BasketChunk(indexed._replace(occurrences=indexed.occurrences[:count]), sizes)
