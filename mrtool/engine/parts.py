"""Parts, the files that hold tasks' output and spills.

A part is stored in Arrow's IPC stream format. Arrow's IPC file format has an index, but reading it
starts threads, and so rules out forking. A `Part` carries the offsets of its batches instead.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from mrtool.engine.storage.files import FileSystem


class _ReadingTask(Protocol):
    """What a part needs of the `Task` that reads it as a split."""

    files: FileSystem

    def progress(self, fraction: float | None = None) -> None: ...


@dataclass(frozen=True, slots=True)
class Part:
    """Consecutive batches in a file. It is a split, so one job's output can be another's input."""

    path: str
    bounds: tuple[int, ...]
    """Byte offsets between batches, from its start to its end. It can be cut at any of them."""
    records: int

    @property
    def size_bytes(self) -> int:
        return self.bounds[-1] - self.bounds[0]

    def batches(self, files: FileSystem) -> Iterator[pa.RecordBatch]:
        """Yield the batches in order, with one in memory at a time."""
        with files.open(self.path) as file:
            yield from self._read_batches(file)

    def load(self, files: FileSystem) -> list[pa.RecordBatch]:
        """Return all batches at once, as views of the mapped file."""
        with files.load(self.path) as file:
            return list(self._read_batches(file))

    def read(self, task: _ReadingTask) -> Iterator[pa.RecordBatch]:
        """Yield the batches in order, and report the task's progress."""
        with task.files.open(self.path) as file:
            for batch in self._read_batches(file):
                yield batch
                task.progress((file.tell() - self.bounds[0]) / self.size_bytes)

    def cut(self, size_bytes: int) -> Iterator["Part"]:
        """Yield smaller splits of about a size. Their numbers of records are estimates.

        >>> part = Part("counts", bounds=(0, 40, 100, 130), records=13)
        >>> [(piece.bounds, piece.records) for piece in part.cut(50)]
        [((0, 40, 100), 10), ((100, 130), 3)]
        """
        first = 0
        for last in range(1, len(self.bounds)):
            piece_bytes = self.bounds[last] - self.bounds[first]
            if piece_bytes >= size_bytes or self.bounds[last] == self.bounds[-1]:
                records = self.records * piece_bytes // self.size_bytes
                yield Part(self.path, self.bounds[first : last + 1], records)
                first = last

    def _read_batches(self, file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
        start = self.bounds[0]
        reader = pa.ipc.open_stream(file)  # it reads the schema, and never reads ahead
        if start > 0:
            if any(_has_dictionary(field.type) for field in reader.schema):
                while file.tell() < start:  # any earlier batch may have replaced a dictionary
                    reader.read_next_batch()
            file.seek(start)
        while file.tell() < self.bounds[-1]:
            try:
                batch = reader.read_next_batch()
            except StopIteration:
                raise EOFError(f"{self.path} ends before its last batch") from None
            yield batch

    def __str__(self) -> str:
        return os.path.basename(self.path)


def _has_dictionary(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return True
    return any(_has_dictionary(kind.field(position).type) for position in range(kind.num_fields))


class PartWriter:
    """Writes batches of one schema to a file, which appears at `path` only when it is committed."""

    def __init__(self, files: FileSystem, path: str, schema: pa.Schema) -> None:
        self._path = path
        self._staged = files.stage(path)
        self._writer = pa.ipc.new_stream(self._staged.file, schema)
        self._bounds = [0]
        self._records = 0

    def write(self, batch: pa.RecordBatch) -> None:
        """Append a batch. The part can later be cut after it."""
        self._writer.write_batch(batch)
        self._bounds.append(self._staged.file.tell())
        self._records += batch.num_rows

    @property
    def position(self) -> int:
        """The byte offset at which the next batch will start."""
        return self._bounds[-1]

    def commit(self) -> Part:
        """Finish the file, and return the part that covers all of it."""
        self._writer.close()
        self._staged.commit()
        return Part(self._path, tuple(self._bounds), self._records)


def write_part(files: FileSystem, path: str, batch: pa.RecordBatch) -> Part:
    """Write a file of one batch."""
    writer = PartWriter(files, path, batch.schema)
    writer.write(batch)
    return writer.commit()
