"""Where the search gets projections: cut from chunks in memory, or read from a file.

The file is filled through the shuffle. Each chunk gives a record for each item, with that item's
share of the projection, and sorting by item puts the shares together.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, Task
from mrtool.engine.arrays import batch_of, from_bytes, offsets_of, to_bytes, to_numpy
from mrtool.engine.heap import return_freed_memory
from mrtool.jit import BLOCK, Ints, Longs
from mrtool.mining.chunks import BasketChunk, piece_bytes
from mrtool.mining.kernels.rows import IndexedRows, project
from mrtool.mining.ranges import runs_within
from mrtool.sizes import MIB


class Projections(Protocol):
    @property
    def sizes(self) -> Longs:
        """By item."""

    def gather(self, wanted: range, out: Ints) -> Longs:
        """Copy some projections, and return where each begins. `out` has BLOCK spare for each."""

    def pieces(self, item: int) -> Iterator[Ints]:
        """One projection of any size, as arrays of whole rows that the caller may change."""


@dataclass(frozen=True)
class IndexedProjections:
    chunks: list[IndexedRows]
    sizes: Longs
    whole: bool

    def gather(self, wanted: range, out: Ints) -> Longs:
        begins = offsets_of(self.sizes[wanted.start : wanted.stop] + BLOCK)[:-1]
        cursors = begins.copy()
        for chunk in self.chunks:
            project(chunk, wanted.start, self.whole, cursors, out)
        return begins

    def pieces(self, item: int) -> Iterator[Ints]:
        for chunk in self.chunks:
            out, cursor = np.empty(len(chunk.rows), np.int32), np.zeros(1, np.int64)
            project(chunk, item, self.whole, cursor, out)
            yield out[: cursor[0]]


class ShuffleProjections(Job):
    """The records of projections. With few items an entry takes two bytes, and not four."""

    key = ("item",)
    streams_groups = True

    def __init__(self, items: int, *, whole: bool) -> None:
        self.items, self.whole = items, whole
        self.entry = np.dtype(np.int16 if items < 2**15 else np.int32)
        self.heaviest = 2 ** (8 * self.entry.itemsize - 1) - 1

    def records(
        self, chunks: Iterable[BasketChunk], wanted: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        most = min(MIB, task.memory_bytes // 128)
        for indexed, sizes in chunks:
            for run in runs_within(sizes, wanted, most):
                offsets = offsets_of(sizes[run.start : run.stop])
                out = np.empty(offsets[-1] + BLOCK, np.int32)
                project(indexed, run.start, self.whole, offsets[:-1].copy(), out)
                present = np.flatnonzero(np.diff(offsets))
                rows = from_bytes(
                    np.append(offsets[present], offsets[-1]) * self.entry.itemsize,
                    out.astype(self.entry, copy=False).view(np.uint8),
                )
                yield batch_of(item=(run.start + present).astype(self.entry), rows=rows)

    def store(self, groups: Iterable[Groups], task: Task) -> "StoredProjections":
        """Write sorted records to a file, so that the merge's memory is free for the search."""
        path, sizes = task.temporary_path("projections"), np.zeros(self.items, np.int64)
        with task.files.create(path) as file:
            for some in groups:
                offsets, data = to_bytes(some.records["rows"])
                file.write(data[offsets[0] : offsets[-1]].data)
                items = to_numpy(some.records["item"])[some.starts[:-1]]
                sizes[items] += np.diff(offsets[some.starts]) // self.entry.itemsize
        return StoredProjections(task, path, self.entry, sizes)


class StoredProjections:
    """Projections end to end in a file, which is deleted at the end of a `with` block."""

    def __init__(self, task: Task, path: str, entry: np.dtype[Any], sizes: Longs) -> None:
        self.sizes = sizes
        self._files, self._path, self._entry = task.files, path, entry
        self._offsets = offsets_of(sizes)
        self._step = max(piece_bytes(task.memory_bytes) // 4, len(sizes) + 2)  # over any one row

    def __enter__(self) -> "StoredProjections":
        return_freed_memory()
        self._file = self._files.open(self._path)
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()
        self._files.delete(self._path)

    def gather(self, wanted: range, out: Ints) -> Longs:
        start, stop = self._offsets[[wanted.start, wanted.stop]]
        for at in range(start, stop, self._step):
            entries = self._read(at, stop)
            out[at - start :][: len(entries)] = entries
        begins: Longs = self._offsets[wanted.start : wanted.stop] - start
        return begins

    def pieces(self, item: int) -> Iterator[Ints]:
        at, stop = self._offsets[item : item + 2]
        while at < stop:
            rows = self._read(at, stop).astype(np.int32)
            if at + len(rows) < stop:
                rows = rows[: len(rows) - 1 - np.argmax(rows[::-1] < 0)]
            at += len(rows)
            yield rows

    def _read(self, start: int, stop: int) -> Any:
        size = self._entry.itemsize
        data = self._file.read_at(min(self._step, stop - start) * size, start * size)
        return np.frombuffer(data, self._entry)
