"""The built-in kinds of input split."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import batch_of, from_bytes
from mrtool.engine.job import Task
from mrtool.engine.kernels.records import split_lines
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem, cause_of
from mrtool.engine.storage.locations import absolute
from mrtool.errors import InputError
from mrtool.sizes import KIB, MIB

_LINE_END = re.compile(rb"\r\n?|\n")
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


@dataclass(frozen=True)
class LineSplit:
    """Whole lines of UTF-8 text, as batches with the one column `line`.

    A compressed file cannot be entered at an offset, so its split covers all of it.
    """

    path: str
    start: int
    end: int
    compression: str | None = None

    @property
    def size_bytes(self) -> int:
        return self.end - self.start

    def chunks(self, task: Task) -> Iterator[bytes]:
        """The split's bytes, cut anywhere."""
        chunk_bytes = max(4 * KIB, min(MIB, task.memory_bytes // 64))
        with task.files.open(self.path) as file:
            file.seek(self.start)
            source = pa.input_stream(file, compression=self.compression)
            while chunk := source.read(
                chunk_bytes if self.compression else min(chunk_bytes, self.end - file.tell())
            ):
                yield chunk
                task.progress((file.tell() - self.start) / self.size_bytes)

    def blocks(self, task: Task) -> Iterator[bytes]:
        """The split's bytes, cut at line ends."""
        held: list[bytes] = []
        for chunk in self.chunks(task):
            # A last CR waits, in case its LF opens the next chunk.
            cut = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1
            if cut:
                yield b"".join([*held, chunk[:cut]])
                held = []
            held.append(chunk[cut:])
        if any(held):
            yield b"".join(held)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        return map(self._lines, self.blocks(task))

    def _lines(self, text: bytes) -> pa.RecordBatch:
        codes, data = np.frombuffer(text, np.uint8), np.empty(len(text), np.uint8)
        offsets = np.empty(np.count_nonzero(codes <= ord("\r")) + 2, np.int64)
        count = split_lines(codes, data, offsets)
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
    """One record with `start` and `stop`, for jobs whose tasks make or fetch their own data."""

    start: int
    stop: int
    size_bytes: int = 0

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        yield batch_of(start=np.array([self.start]), stop=np.array([self.stop]))

    @staticmethod
    def bounds(batches: Iterator[pa.RecordBatch]) -> range:
        """The range, as a map function receives it."""
        (record,) = next(batches).to_pylist()
        return range(record["start"], record["stop"])

    def __str__(self) -> str:
        return f"the range {self.start:,} to {self.stop:,}"


@dataclass(frozen=True)
class BatchSplit:
    """Records that are already in memory."""

    batch: pa.RecordBatch

    @property
    def size_bytes(self) -> int:
        return int(self.batch.nbytes)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        yield self.batch

    def __str__(self) -> str:
        return f"a batch of {self.batch.num_rows:,} records"


def text_splits(
    *paths: str | os.PathLike[str],
    split_bytes: int = Settings.split_bytes,
    files: FileSystem | None = None,
) -> list[LineSplit]:
    """Splits for text files. A name that ends in .gz, .bz2, .zst or .lz4 means compression."""
    splits, files = [], files or FileSystem()
    for name in (os.fspath(one) for one in paths):
        path = absolute(name)
        try:
            if compression := _COMPRESSIONS.get(os.path.splitext(name)[1].lower()):
                splits.append(LineSplit(path, 0, files.size(path), compression))
            else:
                splits += cut_at_lines(path, 0, split_bytes, files)
        except OSError as error:
            raise InputError(f"cannot read {path}: {cause_of(error)}; check the path") from error
    return splits


def cut_at_lines(path: str, start: int, split_bytes: int, files: FileSystem) -> list[LineSplit]:
    """Cut a plain file, from `start` on, at the first line end after every `split_bytes`."""
    cuts = [start]
    with files.open(path) as file:
        size = file.size()
        while cuts[-1] < size:
            position = file.seek(min(size, cuts[-1] + split_bytes - 1))
            while (window := file.read(8 * KIB)) and not (match := _LINE_END.search(window)):
                position += len(window)
            if window and match:
                position += match.end()
                position += match.end() == len(window) and match[0] + file.read(1) == b"\r\n"
            cuts.append(position)
    return [LineSplit(path, *bounds) for bounds in pairwise(cuts)]
