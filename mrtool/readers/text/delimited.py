"""Delimited text with columns, as a source of rows."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mrtool.dataset.items import Names, NameTable
from mrtool.engine import Task
from mrtool.engine.storage.files import FileSystem
from mrtool.jit import BLOCK, Bytes
from mrtool.readers.kernels.cells import LONG_NAME, ROWS, TABLE_FULL
from mrtool.readers.kernels.rows import (
    ID,
    NOT_ALLOWED,
    REPEATED_HEADERS,
    UNUSED,
    USED,
    ParsedRows,
    RowShape,
    parse_rows,
)
from mrtool.readers.omissions import Omission
from mrtool.readers.rows import Projection, Rows, RowSource, Span
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.single_file import SniffedFile
from mrtool.readers.sources import InputFile
from mrtool.readers.text.chunks import LONG_CELL, ChunkParser, TextSource, read_preamble
from mrtool.readers.text.columns import CellLayout
from mrtool.readers.text.decoding import NameDecoder
from mrtool.sizes import KIB, MIB

_MAX_CELL_BYTES = 4 * MIB
_TAIL_BYTES = 64 * KIB


@dataclass(frozen=True, kw_only=True)
class DelimitedFile(TextSource, RowSource):
    """It can be sampled as soon as it is sniffed, and read once it is `ready`."""

    first_rows: list[list[str]] = field(repr=False)
    has_header: bool
    subheader_lines: int
    header_lines: tuple[bytes, ...] = ()
    """The header and any subheaders are skipped wherever they come again."""

    @classmethod
    def from_sniffed(cls, sniffed: SniffedFile, notes: list[str]) -> "DelimitedFile":
        """Return the source for a sniffed file that has names for its columns."""
        names = list(sniffed.names or ())
        if sniffed.has_header and len(sniffed.rows) > 1:
            # Cells that every row has beyond the end of the header are columns with no name.
            names += [""] * (min(map(grid.width, sniffed.rows)) - len(names))
        return cls(
            name=sniffed.source.name,
            columns=tuple(names),
            notes=tuple(notes),
            delimiter=sniffed.source.delimiter,
            file=sniffed.source,
            first_rows=sniffed.rows,
            has_header=sniffed.has_header,
            subheader_lines=sniffed.subheader_lines,
        )

    def sample(self, files: FileSystem) -> list[list[str]]:
        return self.first_rows

    def ready(self, unpacked: InputFile, files: FileSystem) -> "DelimitedFile":
        """Return the source for the file's unpacked copy, knowing its header and its last row."""
        header_bytes, lines = read_preamble(unpacked, files)
        headers = lines[-1 - self.subheader_lines :] if self.has_header else []
        return replace(
            self,
            file=unpacked,
            header_bytes=header_bytes,
            header_lines=tuple(line.rstrip(b"\r\n") for line in headers),
            footer_bytes=_measure_total_row(unpacked, self.first_rows, files),
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"first_rows": []}  # tasks have no use for the sample

    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        parser = _RowParser(self, projection, task.files)
        yield from parser.read(self.file.path, span, task)
        left_out[Omission.REPEATED_HEADER] += int(parser.state[REPEATED_HEADERS])
        if self.footer_bytes and span.stop + self.footer_bytes == task.files.size(self.file.path):
            left_out[Omission.TOTAL] += 1


def describe_sources(sources: list[RowSource], has_accents: bool, files: FileSystem) -> list[str]:
    """Return the sources' notes. If no sample had the accents that were read, look for those."""
    texts = [one.file for one in sources if isinstance(one, DelimitedFile)]
    notes = [note for source in sources for note in source.notes]
    if not has_accents or any(file.encoding or file.detected_encoding for file in texts):
        return notes
    found = (NameDecoder(file, files).find_encoding() for file in texts)
    encoding = next((one for one in found if one != "utf-8"), "utf-8")
    return [encoding if note == "utf-8" else note for note in notes]


class _RowParser(ChunkParser[Rows]):
    """Each batch has one dictionary for the cells of all its columns."""

    def __init__(self, source: DelimitedFile, projection: Projection, files: FileSystem) -> None:
        super().__init__()
        self._file = source.file
        self._decoder = NameDecoder(source.file, files)
        self._is_ragged = projection.is_ragged
        wanted = {*projection.columns, *projection.block}
        used = [name for name in source.columns if name in wanted]
        self._layout = CellLayout(used, projection)
        role_of = dict.fromkeys(used, USED) | dict.fromkeys(projection.ids, ID)
        roles = [role_of.get(name, UNUSED) for name in source.columns]
        min_cells = max(self._layout.single_places.values(), default=-1) + 1
        headers = Names.from_iterable(source.header_lines)
        self._shape = RowShape(
            roles=np.array([*roles, USED if self._is_ragged else NOT_ALLOWED], np.int32),
            min_columns=0 if self._is_ragged else len(roles),
            min_cells=min_cells if self._is_ragged else len(used),
            header_offsets=headers.offsets,
            headers=headers.data,
        )
        self._buffer = np.empty(_MAX_CELL_BYTES + BLOCK, np.uint8)
        self._table = NameTable()

    def parse(self, text: Bytes, size: int) -> Iterator[Rows]:
        max_rows = size // 2 + 2  # a row has at least one byte and a line end
        padding = max_rows * self._shape.min_cells if self._is_ragged else 0
        starts, offsets = np.empty((2, max_rows), np.int32)
        cells = np.empty(size + padding + 1, np.int32)
        offsets[0] = 0
        out = ParsedRows(starts, offsets, cells, self.state)
        table = self._table = self._table.empty_like()
        table.add(Names.from_iterable([b""]))
        delimiter = ord(self._file.delimiter)
        while True:
            status = parse_rows(text, size, delimiter, table.table, self._shape, self._buffer, out)
            if status != TABLE_FULL:
                break
            table.grow()
        self.status = LONG_CELL if status == LONG_NAME else status

        offsets = offsets[: self.state[ROWS] + 1]
        names = self._decoder.decode(table.names())
        batch = self._layout.to_batch(names, offsets, cells[: offsets[-1]])
        yield Rows(batch, starts[: len(offsets) - 1].astype(np.int64) + self.file_offset)


def _measure_total_row(file: InputFile, first_rows: list[list[str]], files: FileSystem) -> int:
    """Return the size of the last row and the blanks after it, if it is a total, or else 0."""
    with files.open(file.path) as stream:
        stream.seek(max(0, stream.size() - _TAIL_BYTES))
        tail = stream.read().removeprefix(codecs.BOM_UTF8)
    content = tail.rstrip(b'\r\n\t "' + file.delimiter.encode())
    footer = tail[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :]
    rows = grid.read_rows(footer.decode(errors="replace").replace("\r", "\n"), file.delimiter)
    if not rows:
        return 0
    last_row = rows[0].cells
    above = [row for row in first_rows if row != last_row]
    return len(footer) if above and grid.is_total_row(last_row, above) else 0
