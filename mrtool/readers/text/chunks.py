"""Feeding a span of text to a parser in chunks, and wording the parsers' faults."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Generic, TypeVar

import numpy as np

from mrtool.engine import LineSplit, Task
from mrtool.engine.splits import cut_at_lines
from mrtool.engine.storage.files import FileSystem
from mrtool.jit import BLOCK, Bytes
from mrtool.readers.kernels.cells import (
    BROKEN_QUOTE,
    DONE,
    FAULT,
    LONG_NAME,
    NUL_BYTE,
    OPEN_QUOTE,
    POSITION,
    ROWS,
    STATE_FIELDS,
)
from mrtool.readers.kernels.rows import LONG_ROW, SHORT_ROW
from mrtool.readers.rows import OpenQuoteError, RowError, Source, Span
from mrtool.readers.sources import MAX_LINE_BYTES, InputFile

LONG_CELL = -100  # a status that no kernel has

_QUOTE_ADVICE = 'close it, or write a quote inside a quoted name as ""'
_FAULT_MESSAGES = {
    OPEN_QUOTE: f"the file ends inside a quote, so it may be cut short; {_QUOTE_ADVICE}",
    BROKEN_QUOTE: f"a quoted name does not end at a separator; {_QUOTE_ADVICE}",
    NUL_BYTE: "a NUL byte, so this is not text or is damaged; check the file",
    LONG_NAME: "a name is longer than 64 KiB; check the file, or give --delimiter",
    SHORT_ROW: "the row has fewer cells than there are columns; complete it or remove it",
    LONG_ROW: "the row has more cells than there are columns; "
    "put quotes around any cell that holds the delimiter",
    LONG_CELL: "a cell is longer than 4 MiB; check the file, or give --delimiter",
}
_LONG_LINE_MESSAGE = "the line is longer than 64 MiB; put each basket on a line of its own"

Parsed = TypeVar("Parsed")


@dataclass(frozen=True, kw_only=True)
class TextSource(Source):
    """An unpacked file of lines. Its spans and positions are byte offsets."""

    file: InputFile
    header_bytes: int = 0
    """The bytes at the start that are not data. By default they are the file's preamble."""
    footer_bytes: int = 0
    """The bytes at the end that are a row of totals."""

    def cut(self, split_bytes: int, files: FileSystem) -> list[Span]:
        start = self.header_bytes or read_preamble(self.file, files)[0]
        splits = cut_at_lines(self.file.path, start, split_bytes, files)
        end = splits[-1].end - self.footer_bytes if splits else 0
        return [
            Span(split.start, min(split.end, end), split.size_bytes)
            for split in splits
            if split.start < end
        ]

    def locate(self, position: int, files: FileSystem) -> str:
        return self.file.describe_offset(position, files)


class ChunkParser(ABC, Generic[Parsed]):
    """Parses a span from chunks that are cut anywhere, holding a row back until it is complete."""

    def __init__(self) -> None:
        self.status = DONE
        self.state = np.zeros(STATE_FIELDS, np.int64)
        self.file_offset = 0
        """Where in the file the text that is being parsed starts."""

    @abstractmethod
    def parse(self, text: Bytes, size: int) -> Iterator[Parsed]:
        """Parse `text[:size]`, and set `status` and `state` as the kernels do."""

    def read(self, path: str, span: Span, task: Task) -> Iterator[Parsed]:
        """Yield what a span holds up to its first fault, and then raise that."""
        pending = bytearray()
        self.file_offset = fault_offset = span.start
        for chunk in chain(LineSplit(path, span.start, span.stop).chunks(task), [b"\n"]):
            chunk_start = len(pending)
            pending += chunk
            long_line = _find_long_line(pending, chunk_start)
            if long_line is not None:
                raise RowError(self.file_offset + long_line, _LONG_LINE_MESSAGE)
            # A CR's LF may be in the next chunk. Inside quotes the row is then parsed again.
            size = max(pending.rfind(b"\n", chunk_start), pending.rfind(b"\r", chunk_start)) + 1
            if not size or pending == b"\n":
                continue
            self.state[POSITION] = self.state[ROWS] = 0
            yield from self.parse(pad(pending), size)
            fault_offset = self.file_offset + int(self.state[FAULT])
            if self.status not in (DONE, OPEN_QUOTE):
                raise RowError(fault_offset, _FAULT_MESSAGES[self.status])
            consumed = int(self.state[POSITION])
            self.file_offset += consumed
            del pending[:consumed]
        if self.status == OPEN_QUOTE:
            raise OpenQuoteError(fault_offset, _FAULT_MESSAGES[OPEN_QUOTE])


def pad(text: bytes | bytearray) -> Bytes:
    """Return text as an array, with the slack at its end that the kernels need."""
    return np.frombuffer(text + bytes(2 * BLOCK), np.uint8)


def _find_long_line(pending: bytearray, chunk_start: int) -> int | None:
    """Return the start of the line that the new chunk continues, if that line is too long.

    No other line can be, since a chunk is far shorter than the limit.
    """
    if len(pending) <= MAX_LINE_BYTES:
        return None
    start = max(pending.rfind(line_end, 0, chunk_start) for line_end in b"\r\n") + 1
    stop = start + MAX_LINE_BYTES + 1
    ends_in_time = any(pending.find(line_end, chunk_start, stop) >= 0 for line_end in b"\r\n")
    return None if ends_in_time or len(pending) < stop else start


def read_preamble(file: InputFile, files: FileSystem) -> tuple[int, list[bytes]]:
    """Return the size of any byte order mark and of the lines to skip, and those lines."""
    first, *others = list(islice(file.lines(files), max(1, file.skipped_lines))) or [b""]
    mark_bytes = len(codecs.BOM_UTF8) if first.startswith(codecs.BOM_UTF8) else 0
    lines = [first[mark_bytes:], *others][: file.skipped_lines]
    return mark_bytes + sum(map(len, lines)), lines
