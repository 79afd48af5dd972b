"""Parts: the Arrow IPC streams that hold tasks' output and spills.

Arrow's other IPC format has an index, but reading it starts threads, and so rules out forking.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from mrtool.engine.storage.files import FileSystem

if TYPE_CHECKING:
    from mrtool.engine.job import Task


@dataclass(frozen=True, slots=True)
class Part:
    """A run of batches in a file. It is a split, so one job's output is the next one's input."""

    path: str
    bounds: tuple[int, ...]
    """Byte offsets between batches, from its start to its end. It can be cut at any of them."""
    records: int

    @property
    def size_bytes(self) -> int:
        return self.bounds[-1] - self.bounds[0]

    def batches(self, files: FileSystem) -> Iterator[pa.RecordBatch]:
        """The batches in order, one in memory at a time."""
        with files.open(self.path) as file:
            yield from self._stream(file)

    def load(self, files: FileSystem) -> list[pa.RecordBatch]:
        """All batches at once."""
        with files.load(self.path) as file:
            return list(self._stream(file))

    def read(self, task: "Task") -> Iterator[pa.RecordBatch]:
        with task.files.open(self.path) as file:
            for batch in self._stream(file):
                yield batch
                task.progress((file.tell() - self.bounds[0]) / self.size_bytes)

    def cut(self, size_bytes: int) -> Iterator["Part"]:
        """Smaller splits of about a size, whose numbers of records are estimates."""
        first = 0
        for last, bound in enumerate(self.bounds[1:], 1):
            if bound - self.bounds[first] >= size_bytes or bound == self.bounds[-1]:
                records = self.records * (bound - self.bounds[first]) // self.size_bytes
                yield Part(self.path, self.bounds[first : last + 1], records)
                first = last

    def _stream(self, file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
        reader = pa.ipc.open_stream(file)  # it reads the schema, and never reads ahead
        if self.bounds[0]:
            if any(_has_dictionary(field.type) for field in reader.schema):
                while file.tell() < self.bounds[0]:  # any earlier batch may have replaced one
                    reader.read_next_batch()
            file.seek(self.bounds[0])
        while file.tell() < self.bounds[-1]:
            try:
                batch = reader.read_next_batch()
            except StopIteration:
                raise EOFError(f"{self.path} ends before its last batch") from None
            yield batch

    def __str__(self) -> str:
        return os.path.basename(self.path)


def _has_dictionary(kind: pa.DataType) -> bool:
    inner = (kind.field(position).type for position in range(kind.num_fields))
    return pa.types.is_dictionary(kind) or any(map(_has_dictionary, inner))


class PartWriter:
    """Writes batches of one schema to a file, which takes its name only when it is whole."""

    def __init__(self, files: FileSystem, path: str, schema: pa.Schema) -> None:
        self._path, self._draft = path, files.draft(path)
        self._sink = self._draft.file
        self._writer = pa.ipc.new_stream(self._sink, schema)
        self._bounds = [0]
        self._records = 0

    def write(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)
        self._bounds.append(self._sink.tell())
        self._records += batch.num_rows

    @property
    def position(self) -> int:
        """Where the next batch will start."""
        return self._bounds[-1]

    def publish(self) -> Part:
        """Finish the file, and return all of it."""
        self._writer.close()
        self._draft.publish()
        return Part(self._path, tuple(self._bounds), self._records)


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


def gathered(
    batches: Iterable[pa.RecordBatch], limit_bytes: int, limit_records: int = 2**31
) -> Iterator[pa.RecordBatch]:
    """Join batches into ones that come close to the limits."""
    held: list[pa.RecordBatch] = []
    size_bytes = records = 0
    for whole in batches:
        for batch in pieces(whole, min(limit_bytes // 4, limit_records)):
            size_bytes, records = size_bytes + batch.nbytes, records + batch.num_rows
            if held and (size_bytes > limit_bytes or records > limit_records):
                yield pa.concat_batches(held)
                held, size_bytes, records = [], batch.nbytes, batch.num_rows
            held.append(batch)
    if held:
        yield pa.concat_batches(held)
