"""Where the search gets its projections: cut from chunks in memory, or read from a file.

The file is filled through the shuffle. Each chunk gives a record for each item, with that item's
share of the projection, and sorting by item puts the shares together.

A projection is rows in the format of `mrtool.mining.kernels.rows`, and its size is in entries.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import Groups, Job, Task
from mrtool.engine.arrays import batch_of, from_bytes, offsets_of, to_bytes, to_numpy
from mrtool.engine.heap import return_freed_memory
from mrtool.jit import BLOCK, Ints, Longs
from mrtool.mining.chunks import BasketChunk, piece_bytes
from mrtool.mining.kernels.rows import IndexedRows, project_items
from mrtool.mining.ranges import ranges_within
from mrtool.sizes import MIB


class ProjectionSource(Protocol):
    """The projections on a prefix's items, any of which can be read any number of times."""

    @property
    def sizes(self) -> Longs:
        """The size of each item's projection."""

    def gather(self, items: range, out: Ints) -> Longs:
        """Copy the projections on some items to `out`, and return where each begins.

        `out` must have BLOCK elements to spare for each of them.
        """

    def pieces(self, item: int) -> Iterator[Ints]:
        """Yield one projection of any size, as arrays of whole rows that the caller may change."""


@dataclass(frozen=True)
class IndexedProjections:
    """A `ProjectionSource` that cuts each projection out of chunks in memory when it is needed."""

    chunks: list[IndexedRows]
    sizes: Longs
    keep_rarer_items: bool

    def gather(self, items: range, out: Ints) -> Longs:
        begins = offsets_of(self.sizes[items.start : items.stop] + BLOCK)[:-1]
        ends = begins.copy()
        for chunk in self.chunks:
            project_items(chunk, items.start, self.keep_rarer_items, ends, out)
        return begins

    def pieces(self, item: int) -> Iterator[Ints]:
        for chunk in self.chunks:
            out = np.empty(len(chunk.rows), np.int32)
            ends = np.zeros(1, np.int64)
            project_items(chunk, item, self.keep_rarer_items, ends, out)
            yield out[: ends[0]]


class ShuffleProjections(Job):
    """A job whose records are shares of projections, keyed by item.

    An entry takes two bytes and not four if that holds every item, and `heaviest`, which no given
    row's weight is over. The chunks must be built with this job's `max_weight`, so that the weights
    of merged rows fit too.
    """

    key = ("item",)
    streams_groups = True

    def __init__(self, n_items: int, heaviest: int, *, keep_rarer_items: bool) -> None:
        self.n_items = n_items
        self._keep_rarer_items = keep_rarer_items
        self._entry_type = np.dtype(np.int16 if max(n_items, heaviest) < 2**15 else np.int32)
        self.max_weight = 2 ** (8 * self._entry_type.itemsize - 1) - 1

    def records(
        self, chunks: Iterable[BasketChunk], items: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield each chunk's shares of the projections on some items, in small batches."""
        max_batch_size = min(MIB, task.memory_bytes // 128)
        for chunk in chunks:
            for batch_items in ranges_within(chunk.projection_sizes, items, max_batch_size):
                yield self._project(chunk, batch_items)

    def _project(self, chunk: BasketChunk, items: range) -> pa.RecordBatch:
        """Return a record for each of some items whose projection in a chunk is not empty."""
        offsets = offsets_of(chunk.projection_sizes[items.start : items.stop])
        entries = np.empty(offsets[-1] + BLOCK, np.int32)
        ends = offsets[:-1].copy()
        project_items(chunk.indexed, items.start, self._keep_rarer_items, ends, entries)
        nonempty = np.flatnonzero(np.diff(offsets))
        byte_offsets = np.append(offsets[nonempty], offsets[-1]) * self._entry_type.itemsize
        data = entries.astype(self._entry_type, copy=False).view(np.uint8)
        keys = (items.start + nonempty).astype(self._entry_type)
        return batch_of(item=keys, rows=from_bytes(byte_offsets, data))

    def store(self, groups: Iterable[Groups], task: Task) -> "StoredProjections":
        """Write sorted records to a file, so that the merge's memory is free for the search."""
        path = task.temporary_path("projections")
        sizes = np.zeros(self.n_items, np.int64)
        with task.files.create(path) as file:
            for batch in groups:
                offsets, data = to_bytes(batch.records["rows"])
                file.write(data[offsets[0] : offsets[-1]].data)
                items = to_numpy(batch.records["item"])[batch.starts[:-1]]
                sizes[items] += np.diff(offsets[batch.starts]) // self._entry_type.itemsize
        return StoredProjections(task, path, self._entry_type, sizes)


class StoredProjections:
    """A `ProjectionSource` that reads projections from a file, where they lie end to end.

    Use it in a `with` block, at the end of which the file is deleted.
    """

    def __init__(self, task: Task, path: str, entry_type: np.dtype[Any], sizes: Longs) -> None:
        self.sizes = sizes
        self._files = task.files
        self._path = path
        self._entry_type = entry_type
        self._offsets = offsets_of(sizes)
        # One read is longer than any row, which has at most a weight and every item.
        self._read_size = max(piece_bytes(task.memory_bytes) // 4, len(sizes) + 2)

    def __enter__(self) -> "StoredProjections":
        return_freed_memory()
        self._file = self._files.open(self._path)
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()
        self._files.delete(self._path)

    def gather(self, items: range, out: Ints) -> Longs:
        start = self._offsets[items.start]
        stop = self._offsets[items.stop]
        for at in range(start, stop, self._read_size):
            entries = self._read(at, stop)
            out[at - start :][: len(entries)] = entries
        begins: Longs = self._offsets[items.start : items.stop] - start
        return begins

    def pieces(self, item: int) -> Iterator[Ints]:
        at = self._offsets[item]
        stop = self._offsets[item + 1]
        while at < stop:
            rows = self._read(at, stop).astype(np.int32)
            if at + len(rows) < stop:
                # The last row may be cut short, so it is left for the next read.
                last_row_start = len(rows) - 1 - np.argmax(rows[::-1] < 0)
                rows = rows[:last_row_start]
            at += len(rows)
            yield rows

    def _read(self, start: int, stop: int) -> NDArray[Any]:
        """Return the entries from `start` to `stop`, or as many of them as one read takes."""
        entry_bytes = self._entry_type.itemsize
        size = min(self._read_size, stop - start)
        data = self._file.read_at(size * entry_bytes, start * entry_bytes)
        return np.frombuffer(data, self._entry_type)
