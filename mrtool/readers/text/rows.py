"""Parsing text whose columns mean something, a batch of rows at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.items import Names, NameTable, joined
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import offsets_of
from mrtool.jit import BLOCK, Bytes, Ints, Longs
from mrtool.readers import item_names
from mrtool.readers.kernels import baskets
from mrtool.readers.kernels.baskets import FAULT, ROWS
from mrtool.readers.kernels.rows import (
    REPEATED_HEADERS,
    ParsedRows,
    RowBuffers,
    RowShape,
    parse_rows,
)
from mrtool.readers.sources import TextSource
from mrtool.readers.text.splits import LONG_CELL, NO_ID, ChunkParser, Written, parse_all
from mrtool.sizes import MIB

_LONGEST_CELL_BYTES = 4 * MIB
HEADERS, WITHOUT_ID, TOTALS = "repeated headers", "rows with no id", "rows of totals"
"""In the tally: rows that were left out."""


@dataclass(frozen=True)
class RowFormat:
    """How to parse one source. The first two members are those of the kernel's `RowShape`."""

    roles: tuple[int, ...]
    least_cells: int
    source: TextSource
    header: bytes
    missing_id: str = "keep"
    """What to do with a row that has no id: stop, skip, above or keep."""
    merges: bool = False
    are_order_lines: bool = False
    has_codes: bool = False
    """Whether the ids are codes, so that words in their place are a remark."""
    id_prefix: str = ""

    @property
    def key_cells(self) -> int:
        return max(0, max(self.roles) + 1)


class RowBatch(NamedTuple):
    """Row r has the key `keys[r]`, and the names numbered `cells[offsets[r]:offsets[r + 1]]`."""

    starts: Longs
    """Where each row is in the file."""
    keys: Names
    offsets: Ints
    cells: Ints

    def only(self, is_kept: NDArray[np.bool_]) -> "RowBatch":
        sizes, kept = np.diff(self.offsets), np.flatnonzero(is_kept)
        offsets, cells = offsets_of(sizes[kept]), self.cells[np.repeat(is_kept, sizes)]
        return RowBatch(self.starts[kept], self.keys.take(kept), offsets.astype(np.int32), cells)


class RowParser(ChunkParser[RowBatch]):
    """`names` numbers the cells, and has the empty name first."""

    def __init__(self, task: Task, format: RowFormat) -> None:
        super().__init__(task)
        self.format = format
        self.names = cell_table()
        self._last_key = Names.of([b""])
        self._form = RowShape(
            np.array(format.roles, np.int32),
            format.least_cells,
            format.merges,
            format.missing_id != "keep",
            np.frombuffer(format.header, np.uint8),
        )
        self._cell = np.empty(_LONGEST_CELL_BYTES + BLOCK, np.uint8)

    def take_names(self) -> Names:
        """The cells so far as clean text. The next batch numbers its own."""
        names, self.names = self.names.names(), cell_table()
        return self._decoded(names)

    def parse(self, text: Bytes, size: int) -> RowBatch:
        most_rows = size // 2 + 2
        spans = np.zeros(2 * self.format.key_cells, np.int32)
        room = RowBuffers(self._cell, np.empty(size + BLOCK, np.uint8), spans)
        starts, offsets = np.empty((2, most_rows), np.int32)
        key_offsets, keys = np.empty(most_rows, np.int64), np.empty(2 * size + BLOCK, np.uint8)
        out = ParsedRows(
            starts, offsets, np.empty(size + 1, np.int32), key_offsets, keys, self.state
        )
        offsets[0] = key_offsets[0] = 0
        delimiter = ord(self.format.source.delimiter)
        while True:
            status = parse_rows(text, size, delimiter, self.names.table, self._form, room, out)
            if status != baskets.TABLE_FULL:
                break
            self.names.grow()
        self.status = LONG_CELL if status == baskets.LONG_NAME else status
        self.tally[HEADERS] = int(self.state[REPEATED_HEADERS])
        rows = self.state[ROWS]
        batch = RowBatch(
            starts[:rows].astype(np.int64) + self.position,
            self._decoded(Names(key_offsets[: rows + 1], keys[: key_offsets[rows]])),
            offsets[: rows + 1],
            out.cells[: offsets[rows]],
        )
        return batch if self.format.missing_id == "keep" or not rows else self._with_ids(batch)

    def _decoded(self, names: Names) -> Names:
        return item_names.decode(names, self.format.source, self.task.files)[0]

    def _with_ids(self, batch: RowBatch) -> RowBatch:
        """Deal with the rows whose key is empty."""
        starts, keys, offsets, cells = batch
        has_id = keys.offsets[1:] > keys.offsets[:-1]
        if self.format.missing_id == "above":
            latest = np.maximum.accumulate(np.where(has_id, np.arange(1, len(keys) + 1), 0))
            keys = joined([self._last_key, keys]).take(latest)
            self._last_key = keys.take(np.array([len(keys) - 1]))
            has_id = keys.offsets[1:] > keys.offsets[:-1]
        if has_id.all():
            return RowBatch(starts, keys, offsets, cells)
        if self.format.missing_id != "skip":
            self.status, self.state[FAULT] = NO_ID, starts[has_id.argmin()] - self.position
            return batch
        self.tally[WITHOUT_ID] += int((~has_id).sum())
        return batch.only(has_id)


def parse_formats(job: Job, formats: list[RowFormat], runner: Runner) -> Written:
    """Run a job whose tasks each use a `RowParser`."""
    # A row that takes its id from above has to be in the same split.
    cut = all(format.missing_id != "above" for format in formats)
    return parse_all(job, [format.source for format in formats], runner, cut)


def cell_table() -> NameTable:
    """A table that numbers the empty name 0."""
    table = NameTable()
    table.add(Names.of([b""]))
    return table
