"""The built-in kinds of input split: lines of text, a range of numbers, and a batch in memory."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import batch_of, from_bytes
from mrtool.engine.kernels.records import split_lines
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem, describe_os_error
from mrtool.engine.storage.locations import absolute
from mrtool.engine.task import Task
from mrtool.errors import InputError
from mrtool.sizes import KIB, MIB

_LINE_END = re.compile(rb"\r\n?|\n")
_SEARCH_WINDOW_BYTES = 8 * KIB
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


@dataclass(frozen=True)
class LineSplit:
    """Whole lines of UTF-8 text, which are read as batches with the one column `line`.

    `start` and `end` are byte offsets. A compressed file cannot be entered at an offset, so its
    split covers all of it.
    """

    path: str
    start: int
    end: int
    compression: str | None = None

    @property
    def size_bytes(self) -> int:
        return self.end - self.start

    def chunks(self, task: Task) -> Iterator[bytes]:
        """Yield the split's bytes, decompressed, in pieces that may end anywhere."""
        chunk_bytes = max(4 * KIB, min(MIB, task.memory_bytes // 64))
        with task.files.open(self.path) as file:
            file.seek(self.start)
            source = pa.input_stream(file, compression=self.compression)
            while True:
                if self.compression:
                    chunk = source.read(chunk_bytes)
                else:
                    chunk = source.read(min(chunk_bytes, self.end - file.tell()))
                if not chunk:
                    return
                yield chunk
                task.progress((file.tell() - self.start) / self.size_bytes)

    def blocks(self, task: Task) -> Iterator[bytes]:
        """Yield the split's bytes, decompressed, in pieces that are whole lines."""
        unfinished: list[bytes] = []
        for chunk in self.chunks(task):
            # A CR that ends the chunk waits, in case its LF opens the next chunk.
            cut = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1
            if cut > 0:
                yield b"".join([*unfinished, chunk[:cut]])
                unfinished = []
            unfinished.append(chunk[cut:])
        if any(unfinished):
            yield b"".join(unfinished)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        """Yield the lines, without their line ends."""
        return map(self._parse_lines, self.blocks(task))

    def _parse_lines(self, block: bytes) -> pa.RecordBatch:
        text = np.frombuffer(block, np.uint8)
        max_lines = np.count_nonzero(text <= ord("\r")) + 1  # one test that covers LF and CR
        offsets = np.empty(max_lines + 1, np.int64)
        data = np.empty(len(text), np.uint8)
        count = split_lines(text, data, offsets)
        lines = from_bytes(offsets[: count + 1], data, text=True)
        try:
            lines.validate(full=True)
        except pa.ArrowInvalid as error:
            raise InputError(f"{self} is not UTF-8 text; convert it with iconv") from error
        return batch_of(line=lines)

    def __str__(self) -> str:
        return f"{self.path} (bytes {self.start:,} to {self.end:,})"


@dataclass(frozen=True)
class RangeSplit:
    """A range of numbers, for jobs whose tasks make or fetch their own data."""

    start: int
    stop: int
    size_bytes: int = 0

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        """Yield one record, with the columns `start` and `stop`."""
        yield batch_of(start=np.array([self.start]), stop=np.array([self.stop]))

    @staticmethod
    def read_range(batches: Iterator[pa.RecordBatch]) -> range:
        """Return the range, given the batches that `map` receives from such a split."""
        (record,) = next(batches).to_pylist()
        return range(record["start"], record["stop"])

    def __str__(self) -> str:
        return f"the range {self.start:,} to {self.stop:,}"


@dataclass(frozen=True)
class BatchSplit:
    """Records that are already in the driver's memory."""

    batch: pa.RecordBatch

    @property
    def size_bytes(self) -> int:
        return int(self.batch.nbytes)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        """Yield the batch."""
        yield self.batch

    def __str__(self) -> str:
        return f"a batch of {self.batch.num_rows:,} records"


def text_splits(
    *paths: str | os.PathLike[str],
    split_bytes: int = Settings.split_bytes,
    files: FileSystem | None = None,
) -> list[LineSplit]:
    """Return splits for text files. A file named .gz, .bz2, .zst or .lz4 is one split."""
    files = files or FileSystem()
    splits = []
    for given in paths:
        name = os.fspath(given)
        path = absolute(name)
        compression = _COMPRESSIONS.get(os.path.splitext(name)[1].lower())
        try:
            if compression:
                splits.append(LineSplit(path, 0, files.size(path), compression))
            else:
                splits += cut_at_lines(path, 0, split_bytes, files)
        except OSError as error:
            cause = describe_os_error(error)
            raise InputError(f"cannot read {path}: {cause}; check the path") from error
    return splits


def cut_at_lines(path: str, start: int, split_bytes: int, files: FileSystem) -> list[LineSplit]:
    """Cut an uncompressed file from `start` on, at the first line end after every `split_bytes`."""
    cuts = [start]
    with files.open(path) as file:
        size = file.size()
        while cuts[-1] < size:
            cuts.append(_next_line_start(file, min(size, cuts[-1] + split_bytes - 1)))
    return [LineSplit(path, first, end) for first, end in pairwise(cuts)]


def _next_line_start(file: pa.NativeFile, position: int) -> int:
    """Return the offset just past the first line end from `position` on, or else the file's end."""
    file.seek(position)
    while window := file.read(_SEARCH_WINDOW_BYTES):
        line_end = _LINE_END.search(window)
        if line_end is None:
            position += len(window)
            continue
        may_be_half_of_crlf = line_end[0] == b"\r" and line_end.end() == len(window)
        if may_be_half_of_crlf and file.read(1) == b"\n":
            position += 1
        return position + line_end.end()
    return position
