"""Delimited text with columns, as a source of rows."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, NameTable
from mrtool.engine import Task
from mrtool.engine.arrays import from_lists, offsets_of
from mrtool.engine.storage.files import FileSystem
from mrtool.jit import BLOCK, Bytes, Ints
from mrtool.readers.cells.names import Coded
from mrtool.readers.kernels.cells import LONG_NAME, ROWS, TABLE_FULL
from mrtool.readers.kernels.rows import (
    NOT_ALLOWED,
    REPEATED_HEADERS,
    UNUSED,
    USED,
    ParsedRows,
    RowShape,
    parse_rows,
)
from mrtool.readers.omissions import Omission
from mrtool.readers.rows import TEXT_BLOCK, Projection, Rows, RowSource, Span
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.single_file import SniffedFile
from mrtool.readers.sources import InputFile
from mrtool.readers.text.chunks import LONG_CELL, ChunkParser, TextSource, read_preamble
from mrtool.readers.text.decoding import decode_names
from mrtool.sizes import KIB, MIB

_MAX_CELL_BYTES = 4 * MIB
_TAIL_BYTES = 64 * KIB


@dataclass(frozen=True, kw_only=True)
class DelimitedText(TextSource, RowSource):
    """It can be sampled as soon as it is sniffed, and read once it is `ready`."""

    first_rows: list[list[str]] = field(repr=False)
    has_header: bool
    header_line: bytes = b""
    """This line is skipped wherever it comes again."""

    @classmethod
    def from_sniffed(cls, sniffed: SniffedFile, notes: list[str]) -> "DelimitedText":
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
        )

    def sample(self, files: FileSystem) -> list[list[str]]:
        return self.first_rows

    def ready(self, unpacked: InputFile, files: FileSystem) -> "DelimitedText":
        """Return the source for the file's unpacked copy, knowing its header and its last row."""
        return replace(
            self,
            file=unpacked,
            header_line=read_preamble(unpacked, files).last_line if self.has_header else b"",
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


class _RowParser(ChunkParser[Rows]):
    """Each batch has one dictionary for the cells of all its columns."""

    def __init__(self, source: DelimitedText, projection: Projection, files: FileSystem) -> None:
        super().__init__()
        self._file = source.file
        self._files = files
        self._is_ragged = projection.is_ragged
        self._has_block = bool(projection.block)
        wanted = {*projection.columns, *projection.block}
        used = [name for name in source.columns if name in wanted]
        places = {name: place for place, name in enumerate(used)}
        # These say where each wanted column is among the cells that the kernel gives for a row.
        self._single_places = {name: places[name] for name in projection.columns if name in places}
        self._block_places = [
            places[name]
            for name in projection.block
            if name in places and (self._is_ragged or name not in self._single_places)
        ]

        roles = [USED if name in wanted else UNUSED for name in source.columns]
        min_cells = max(self._single_places.values(), default=-1) + 1
        self._shape = RowShape(
            roles=np.array([*roles, USED if self._is_ragged else NOT_ALLOWED], np.int32),
            min_columns=0 if self._is_ragged else len(roles),
            min_cells=min_cells if self._is_ragged else len(used),
            header=np.frombuffer(source.header_line, np.uint8),
        )
        self._buffer = np.empty(_MAX_CELL_BYTES + BLOCK, np.uint8)
        self._capacity = NameTable().capacity

    def parse(self, text: Bytes, size: int) -> Rows:
        max_rows = size // 2 + 2  # a row has at least one byte and a line end
        padding = max_rows * self._shape.min_cells if self._is_ragged else 0
        starts, offsets = np.empty((2, max_rows), np.int32)
        cells = np.empty(size + padding + 1, np.int32)
        offsets[0] = 0
        out = ParsedRows(starts, offsets, cells, self.state)
        table = NameTable(self._capacity)
        table.add(Names.from_iterable([b""]))
        delimiter = ord(self._file.delimiter)
        while True:
            status = parse_rows(text, size, delimiter, table.table, self._shape, self._buffer, out)
            if status != TABLE_FULL:
                break
            table.grow()
        self._capacity = table.capacity  # the next batch will need about as much
        self.status = LONG_CELL if status == LONG_NAME else status

        offsets = offsets[: self.state[ROWS] + 1]
        names, _ = decode_names(table.names(), self._file, self._files)
        batch = self._to_batch(names, offsets, cells[: offsets[-1]])
        return Rows(batch, starts[: len(offsets) - 1].astype(np.int64) + self.file_offset)

    def _to_batch(self, names: Names, offsets: Ints, cells: Ints) -> pa.RecordBatch:
        firsts = offsets[:-1]
        columns = {
            name: Coded(names, cells[firsts + place]).to_arrow()
            for name, place in self._single_places.items()
        }
        if self._is_ragged:
            others = set(self._single_places.values()).difference(self._block_places)
            is_in_block = np.ones(len(cells), bool)
            for place in others:
                is_in_block[firsts + place] = False
            block = cells[is_in_block]
            sizes = np.diff(offsets) - len(others)
        else:
            matrix = cells.reshape(len(firsts), self._shape.min_cells)
            block = matrix.take(self._block_places, axis=1).ravel()
            sizes = np.full(len(firsts), len(self._block_places))
        if self._has_block:
            block_offsets = offsets_of(sizes).astype(np.int32)
            columns[TEXT_BLOCK] = from_lists(block_offsets, Coded(names, block).to_arrow())
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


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
