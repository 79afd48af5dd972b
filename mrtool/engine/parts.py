"""Parts: the Arrow IPC files that hold tasks' output and spills."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from mrtool.engine.files import FileSystem

if TYPE_CHECKING:
    from mrtool.engine.job import Task


@dataclass(frozen=True)
class Part:
    """A run of batches in a file. It is a split, so one job's output is the next one's input."""

    path: str
    batch_range: range
    records: int
    size_bytes: int

    def batches(self, files: FileSystem) -> Iterator[pa.RecordBatch]:
        """The batches in order, one in memory at a time."""
        with files.open(self.path) as source:
            yield from map(pa.ipc.open_file(source).get_batch, self.batch_range)

    def load(self, files: FileSystem) -> list[pa.RecordBatch]:
        """All batches at once."""
        with files.load(self.path) as source:
            return list(map(pa.ipc.open_file(source).get_batch, self.batch_range))

    def read(self, task: "Task") -> Iterator[pa.RecordBatch]:
        for done, batch in enumerate(self.batches(task.files), 1):
            yield batch
            task.progress(done / len(self.batch_range))

    def __str__(self) -> str:
        return os.path.basename(self.path)


class PartWriter:
    """Writes batches of one schema to a file, which takes its name only when it is whole."""

    def __init__(self, files: FileSystem, path: str, schema: pa.Schema) -> None:
        self._files = files
        self._partial = f"{path}.{os.urandom(4).hex()}.partial"
        self._sink = files.create(self._partial)
        self._writer = pa.ipc.new_file(self._sink, schema)
        self._written = self._marked = Part(path, range(0), 0, 0)

    def write(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)
        self._written = replace(
            self._written,
            batch_range=range(len(self._written.batch_range) + 1),
            records=self._written.records + batch.num_rows,
            size_bytes=self._sink.tell(),
        )

    def mark(self) -> Part:
        """What has been written since the last mark."""
        before, now = self._marked, self._written
        self._marked = now
        return Part(
            now.path,
            range(len(before.batch_range), len(now.batch_range)),
            now.records - before.records,
            now.size_bytes - before.size_bytes,
        )

    def publish(self) -> Part:
        """Finish the file, and return all of it."""
        self._writer.close()
        self._sink.close()
        self._files.rename(self._partial, self._written.path)
        return self._written


def write_part(files: FileSystem, path: str, batch: pa.RecordBatch) -> Part:
    """Write a file of one batch."""
    writer = PartWriter(files, path, batch.schema)
    writer.write(batch)
    return writer.publish()


def pieces(batch: pa.RecordBatch, limit_bytes: int) -> Iterator[pa.RecordBatch]:
    """Cut a batch into slices that are within a size, or are single records."""
    count = min(-(-batch.nbytes // limit_bytes), batch.num_rows)
    if count > 1:
        step = -(-batch.num_rows // count)
        for start in range(0, batch.num_rows, step):
            yield from pieces(batch.slice(start, step), limit_bytes)
    elif batch.num_rows:
        yield batch
