"""The first pass over a table's text, which counts the kinds of cells in every column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.jit import Ints, Longs
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.plan import SniffedFile
from mrtool.readers.text.cell_types import CellKind, classify_cells
from mrtool.readers.text.rows import RowBatch, RowFormat, RowParser, run_row_job
from mrtool.readers.text.splits import text_split_of
from mrtool.sizes import MIB

_NO_MISMATCH = np.iinfo(np.int64).max
_BYTES_READ_FOR_A_ROW = MIB
_CHARACTERS_IN_MESSAGE = 40


@dataclass
class TableTextJob(Job):
    """The base of the jobs that read a table's text as matrices of cells."""

    formats: list[RowFormat]
    column_orders: list[Longs]
    """For each source, the permutation that brings its columns into the table's order."""

    def read_matrices(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[RowBatch, Names, Ints]]:
        """Yield each batch of rows, its distinct cells, and a matrix of positions among those."""
        index = text_split_of(task).source_index
        parser = RowParser(task, self.formats[index])
        order = self.column_orders[index]
        for batch in parser.read(batches):
            if len(batch.starts):
                yield batch, parser.take_names(), batch.cells.reshape(-1, len(order))[:, order]

    def row_ids(self, batch: RowBatch) -> Names | None:
        """Return the ids of a batch's rows, or None if the table has no id column."""
        return batch.keys if self.formats[0].id_column_count else None


class CellMismatch(NamedTuple):
    """A cell that is present but is not of some kind, as a message quotes it."""

    location: str
    cell: str


class TableScan:
    """What every row of a table shows about its columns. Creating it runs the job `survey`."""

    def __init__(
        self,
        files: list[SniffedFile],
        formats: list[RowFormat],
        names: tuple[str, ...],
        runner: Runner,
    ) -> None:
        self.files = files
        self.formats = formats
        self.names = names
        """The names of the table's columns, without any ids."""
        self.column_orders = [_column_order(file, names) for file in files]
        self.rows = 0
        self.counts = np.zeros((len(CellKind), len(names)), np.int64)
        """`counts[kind, column]` is the number of the column's cells that are of that kind."""
        self._mismatch_offsets = np.full_like(self.counts, _NO_MISMATCH)
        self._mismatch_sources = np.zeros_like(self.counts)
        self._file_system = runner.files

        outputs = run_row_job(_CountKinds(formats, self.column_orders), formats, runner)
        self.skipped_rows = outputs.skipped_rows
        for source_index, tasks in enumerate(outputs.by_source):
            for task in tasks:
                self._add_task(next(task["part"].batches(runner.files)), source_index)

        schemas = [format.source.schema for format in formats if format.source.schema]
        self.declared_numeric = {name for schema in schemas for name in schema.numeric}
        self.declared_values: dict[str, list[str]] = {}
        """The values of each nominal column, from the first ARFF file that declares it."""
        for schema in reversed(schemas):
            self.declared_values.update(schema.nominal)

    def _add_task(self, batch: pa.RecordBatch, source_index: int) -> None:
        found = unpack(batch)
        self.rows += int(found["rows"][0])
        self.counts += found["counts"].reshape(self.counts.shape)
        is_unset = self._mismatch_offsets == _NO_MISMATCH
        self._mismatch_offsets[is_unset] = found["mismatches"].reshape(is_unset.shape)[is_unset]
        self._mismatch_sources[is_unset] = source_index

    @property
    def source_name(self) -> str:
        """What messages call the table."""
        return self.formats[0].source.name

    def sample_cells(self, column: int) -> list[str]:
        """Return a column's cells in the sample of the first file."""
        file = self.files[0]
        return grid.column(file.rows, (file.names or []).index(self.names[column]))

    def first_mismatch(self, kind: CellKind, column: int) -> CellMismatch:
        """Read from the file a column's first cell that is present but is not of a kind."""
        index = int(self._mismatch_sources[kind, column])
        offset = int(self._mismatch_offsets[kind, column])
        source = self.formats[index].source
        with self._file_system.open(source.path) as stream:
            stream.seek(offset)
            text = stream.read(_BYTES_READ_FOR_A_ROW).decode(errors="replace").replace("\r", "\n")
        first_row = [row.cells for row in grid.read_rows(text, source.delimiter)[:1]]
        cells = grid.column(first_row, (self.files[index].names or []).index(self.names[column]))
        cell = cells[0][:_CHARACTERS_IN_MESSAGE] if cells else ""
        return CellMismatch(source.describe_offset(offset, self._file_system), cell)


def _column_order(file: SniffedFile, names: tuple[str, ...]) -> Longs:
    """Return where each of the table's columns is among the cells that the parser keeps."""
    wanted = set(names)
    parsed_names = [name for name in file.names or () if name in wanted]
    positions = {name: position for position, name in enumerate(parsed_names)}
    return np.array([positions[name] for name in names])


class _CountKinds(TableTextJob):
    """Counts each column's cells of each kind, and notes where the first of another kind is."""

    name = "survey"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        columns = len(self.column_orders[0])
        counts = np.zeros((len(CellKind), columns), np.int64)
        mismatches = np.full_like(counts, _NO_MISMATCH)
        rows = 0
        for batch, cells, matrix in self.read_matrices(batches, task):
            rows += len(matrix)
            kinds = classify_cells(cells)
            # A cell's kinds, as the bits of a byte, are its signature. There are few signatures,
            # so one pass over the matrix counts them, and small products give the kinds.
            signatures, signature_of_cell = np.unique(
                np.packbits(kinds, axis=0)[0], return_inverse=True
            )
            signature_counts = _count_by_column(signature_of_cell[matrix], len(signatures))
            has_kind = np.unpackbits(signatures[None], axis=0)
            counts += has_kind @ signature_counts

            is_present_without_kind = has_kind[CellKind.PRESENT] > has_kind
            has_mismatch = (is_present_without_kind @ signature_counts) > 0
            for kind, is_first in enumerate(has_mismatch & (mismatches == _NO_MISMATCH)):
                is_mismatch = (kinds[CellKind.PRESENT] & ~kinds[kind])[matrix[:, is_first]]
                mismatches[kind, is_first] = batch.starts[is_mismatch.argmax(axis=0)]
        yield pack(counts=counts.ravel(), mismatches=mismatches.ravel(), rows=np.array([rows]))


def _count_by_column(matrix: Longs, values: int) -> Longs:
    """Return how often each number below `values` is in each column, with a row for each number."""
    columns = matrix.shape[1]
    slots = matrix + values * np.arange(columns)
    return np.bincount(slots.ravel(), minlength=values * columns).reshape(columns, values).T
