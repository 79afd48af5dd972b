"""Parsing text with columns into batches of rows, each with a key and numbered cells."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.items import Names, NameTable, concatenate_names
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import offsets_of
from mrtool.jit import BLOCK, Bytes, Ints, Longs
from mrtool.readers.item_names import decode_names
from mrtool.readers.kernels.cells import FAULT, LONG_NAME, ROWS, TABLE_FULL
from mrtool.readers.kernels.rows import (
    REPEATED_HEADERS,
    ParsedRows,
    RowBuffers,
    RowShape,
    parse_rows,
)
from mrtool.readers.sources import TextSource
from mrtool.readers.text.splits import LONG_CELL, NO_ID, ChunkParser, ParseOutputs, run_parse_job
from mrtool.sizes import MIB

_MAX_CELL_BYTES = 4 * MIB

# The kinds of rows that are left out, as the user is told of them.
HEADER_ROWS = "repeated headers"
ROWS_WITHOUT_ID = "rows with no id"
TOTAL_ROWS = "rows of totals"
SINGULARS = {
    HEADER_ROWS: "repeated header",
    ROWS_WITHOUT_ID: "row with no id",
    TOTAL_ROWS: "row of totals",
}


@dataclass(frozen=True)
class RowFormat:
    """How to parse the rows of one source."""

    roles: tuple[int, ...]
    """The role of each column, as in `kernels.rows`, and last that of any further columns."""
    min_cells: int
    source: TextSource
    header: bytes
    """A line that is skipped wherever it comes again."""
    missing_id: str = "keep"
    """What to do with a row that has no id: stop, skip, above or keep."""
    merges_rows: bool = False
    """Whether neighbouring rows with the same id become one, which leaves less to shuffle."""
    are_order_lines: bool = False
    ids_are_codes: bool = False
    """Whether the ids are such as A-17, so that words in their place are a remark."""
    id_prefix: str = ""
    """It keeps this source's ids apart from those of other sources."""

    @property
    def id_column_count(self) -> int:
        return max(0, max(self.roles) + 1)


class RowBatch(NamedTuple):
    """Row r has the key `keys[r]`, and the names numbered `cells[offsets[r]:offsets[r + 1]]`."""

    starts: Longs
    """Where each row is in the file."""
    keys: Names
    offsets: Ints
    cells: Ints

    def filter(self, is_kept: NDArray[np.bool_]) -> "RowBatch":
        """Return the rows for which a mask is true."""
        sizes = np.diff(self.offsets)
        rows = np.flatnonzero(is_kept)
        return RowBatch(
            starts=self.starts[rows],
            keys=self.keys.take(rows),
            offsets=offsets_of(sizes[rows]).astype(np.int32),
            cells=self.cells[np.repeat(is_kept, sizes)],
        )


class RowParser(ChunkParser[RowBatch]):
    """Parses a split into `RowBatch`es. `names` numbers the cells, with 0 for an empty one."""

    def __init__(self, task: Task, format: RowFormat) -> None:
        super().__init__(task)
        self.format = format
        self.names = new_cell_table()
        self._id_column_count = format.id_column_count
        self._last_key = Names.from_iterable([b""])
        self._shape = RowShape(
            roles=np.array(format.roles, np.int32),
            min_cells=format.min_cells,
            merges_rows=format.merges_rows,
            blanks_missing_keys=format.missing_id != "keep",
            header=np.frombuffer(format.header, np.uint8),
        )
        self._quoted_cell = np.empty(_MAX_CELL_BYTES + BLOCK, np.uint8)

    def take_names(self) -> Names:
        """Return the distinct cells so far as clean text, and number the next batch's afresh."""
        names = self.names.names()
        self.names = new_cell_table()
        return self._decode(names)

    def parse(self, text: Bytes, size: int) -> RowBatch:
        buffers, out = self._allocate(size)
        delimiter = ord(self.format.source.delimiter)
        while True:
            status = parse_rows(text, size, delimiter, self.names.table, self._shape, buffers, out)
            if status != TABLE_FULL:
                break
            self.names.grow()
        self.status = LONG_CELL if status == LONG_NAME else status
        self.skipped_rows[HEADER_ROWS] = int(self.state[REPEATED_HEADERS])
        rows = self.state[ROWS]
        keys = Names(out.key_offsets[: rows + 1], out.keys[: out.key_offsets[rows]])
        batch = RowBatch(
            starts=out.starts[:rows].astype(np.int64) + self.file_offset,
            keys=self._decode(keys),
            offsets=out.offsets[: rows + 1],
            cells=out.cells[: out.offsets[rows]],
        )
        if self.format.missing_id == "keep" or not rows:
            return batch
        return self._handle_missing_ids(batch)

    def _allocate(self, size: int) -> tuple[RowBuffers, ParsedRows]:
        """Return arrays that are large enough for any text of a size."""
        buffers = RowBuffers(
            quoted_cell=self._quoted_cell,
            key_parts=np.empty(size + BLOCK, np.uint8),
            key_spans=np.zeros(2 * self._id_column_count, np.int32),
        )
        max_rows = size // 2 + 2  # a row has at least one byte and a line end
        starts, offsets = np.empty((2, max_rows), np.int32)
        out = ParsedRows(
            starts=starts,
            offsets=offsets,
            cells=np.empty(size + 1, np.int32),
            key_offsets=np.empty(max_rows, np.int64),
            keys=np.empty(2 * size + BLOCK, np.uint8),  # every byte may need an escape
            state=self.state,
        )
        out.offsets[0] = out.key_offsets[0] = 0
        return buffers, out

    def _decode(self, names: Names) -> Names:
        return decode_names(names, self.format.source, self.task.files)[0]

    def _handle_missing_ids(self, batch: RowBatch) -> RowBatch:
        """Fill in, skip or report the rows whose key is empty, as `missing_id` says."""
        if self.format.missing_id == "above":
            batch = batch._replace(keys=self._fill_down(batch.keys))
        has_id = _is_filled(batch.keys)
        if has_id.all():
            return batch
        if self.format.missing_id == "skip":
            self.skipped_rows[ROWS_WITHOUT_ID] += int((~has_id).sum())
            return batch.filter(has_id)
        self.status = NO_ID
        self.state[FAULT] = batch.starts[has_id.argmin()] - self.file_offset
        return batch

    def _fill_down(self, keys: Names) -> Names:
        """Replace each empty key by the nearest one above it, which may be in an earlier batch."""
        candidates = concatenate_names([self._last_key, keys])
        own_positions = np.where(_is_filled(keys), np.arange(1, len(keys) + 1), 0)
        filled = candidates.take(np.maximum.accumulate(own_positions))
        self._last_key = filled.take(np.array([len(filled) - 1]))
        return filled


def _is_filled(names: Names) -> NDArray[np.bool_]:
    return names.offsets[1:] > names.offsets[:-1]


def run_row_job(job: Job, formats: list[RowFormat], runner: Runner) -> ParseOutputs:
    """Run a job whose tasks each use a `RowParser`, or raise the first fault in the text."""
    # A row that takes its id from the row above has to be in the same split.
    fills_down = any(format.missing_id == "above" for format in formats)
    sources = [format.source for format in formats]
    return run_parse_job(job, sources, runner, one_split_per_source=fills_down)


def new_cell_table() -> NameTable:
    """Return a table of names in which the empty name has the number 0."""
    table = NameTable()
    table.add(Names.from_iterable([b""]))
    return table
