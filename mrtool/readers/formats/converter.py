"""What the converter of each format is given, and what it returns.

A converter takes a `ConversionInput` and an open file. It writes its span of the input to that
file as delimited text, and returns a `ConvertedText`. Each line or row of the input should become
one line, so that later errors can name it.
"""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mrtool.dataset.items import Names
from mrtool.engine import LineSplit, Task
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import LimitError
from mrtool.options.read import ReadOptions
from mrtool.readers.item_names import decode_names
from mrtool.readers.sources import DeclaredSchema, TextSource
from mrtool.sizes import MIB, format_size

# The memory that a file needs if it is read whole.
_MEMORY_PER_FILE_BYTE = 16
_MEMORY_PER_UNZIPPED_BYTE = 4
_UNBUDGETED_BYTES = 32 * MIB  # so that a small file can be read under any budget


class ConversionInput(NamedTuple):
    """An unpacked file, and the bytes of it that one task is to convert."""

    source: TextSource
    span: range
    columns: list[str]
    """All the columns that the file has, if a first conversion has found them."""
    options: ReadOptions
    task: Task
    memory_bytes: int

    @property
    def files(self) -> FileSystem:
        return self.task.files

    def read_blocks(self, span: range) -> Iterator[tuple[int, bytes]]:
        """Yield the offset and the bytes of blocks of whole lines, without a byte order mark."""
        if not span:
            return
        offset = span.start
        for block in LineSplit(self.source.path, span.start, span.stop).blocks(self.task):
            text = block.removeprefix(codecs.BOM_UTF8) if offset == 0 else block
            offset += len(block)
            yield offset - len(text), text

    def first_line_number(self) -> int:
        """Return the number of the span's first line. This is slow, so it is only for errors."""
        return self.source.line_at(self.span.start, self.files)

    def read_all(self, remedy: str, unzipped_bytes: int = 0) -> bytes:
        """Return the bytes of a file that cannot be streamed, if the budget can hold it parsed."""
        with self.files.open(self.source.path) as file:
            parsed_bytes = max(
                file.size() * _MEMORY_PER_FILE_BYTE, unzipped_bytes * _MEMORY_PER_UNZIPPED_BYTE
            )
            needed_bytes = parsed_bytes - _UNBUDGETED_BYTES
            if needed_bytes > self.memory_bytes:
                raise LimitError(
                    f"{self.source.name} must be read whole, which --memory "
                    f"{format_size(self.memory_bytes)} is too small for; "
                    f"give at least {format_size(needed_bytes)}, or {remedy}"
                )
            return bytes(file.read())

    def decode(self, texts: Iterable[bytes]) -> list[str]:
        """Return clean names for some pieces of the file, which are in its own encoding."""
        names, _ = decode_names(
            Names.from_iterable(map(bytes.strip, texts)), self.source, self.files
        )
        return [name.decode() for name in names]


@dataclass(frozen=True)
class ConvertedText:
    """A description of the text that was written. All fields but the last go to its source."""

    format: str
    schema: DeclaredSchema | None = None
    delimiter: str = ","
    item_names: dict[str, str] = field(default_factory=dict)
    has_late_columns: bool = False
    """Whether some columns were found only after rows had been written without them."""
