"""The second pass over a table's text, which gives typed columns, or baskets if it is one-hot."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_batch
from mrtool.dataset.builder import BasketDeduplicator, dataset_from_job
from mrtool.dataset.item_budget import check_vocabulary
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.recode import number_pairs
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.table import TAG_BYTES, Column, Table, unify_value_ids
from mrtool.dataset.transactions import Dataset
from mrtool.engine import JobResult, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, offsets_of
from mrtool.jit import Floats, Ints, Longs
from mrtool.readers.text.cell_types import CellKind, classify_cells, parse_numbers
from mrtool.readers.text.rows import run_row_job
from mrtool.readers.text.table_scan import TableScan, TableTextJob


def read_onehot_text(scan: TableScan, runner: Runner) -> list[Dataset]:
    """Return a dataset for each source, in which a row's items are its columns that are true."""
    outputs = run_row_job(_ParseOneHot(scan.formats, scan.column_orders), scan.formats, runner)
    names = Names.from_iterable(name.encode() for name in scan.names)
    results = (JobResult(runner.files, {}, tasks) for tasks in outputs.by_source)
    return [dataset_from_job(result, names, runner) for result in results]


def read_typed_columns(
    scan: TableScan, marks: list[CellKind | None], layout: ReadPlan, runner: Runner
) -> Table:
    """Return all sources as one table. `marks` has each column's decimal mark, if it is numeric."""
    job = _ParseTable(scan.formats, scan.column_orders, marks)
    outputs = run_row_job(job, scan.formats, runner)
    check_vocabulary(outputs.parts("names"), runner)

    # A word such as NA is missing among numbers, but is a value among names.
    filled, present = scan.counts[[CellKind.FILLED, CellKind.PRESENT]].tolist()
    columns = []
    for position, name in enumerate(scan.names):
        if marks[position] is None:
            declared = tuple(scan.declared_values.get(name, ()))
            columns.append(Column(name, declared, filled[position]))
        else:
            columns.append(Column(name, None, present[position]))

    def parts_with_values() -> Iterator[tuple[list[BasketPart], Names]]:
        for tasks in outputs.by_source:
            for task in tasks:
                if "part" in task:
                    (values,) = task["names"].batches(runner.files)
                    yield [BasketPart(task["part"])], Names.from_arrow(values["name"])

    attributes, parts = unify_value_ids(columns, parts_with_values, runner)
    return Table(attributes, parts, layout)


class _ParseOneHot(TableTextJob):
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        sets = BasketDeduplicator(task)
        for batch, cells, matrix in self.read_matrices(batches, task):
            is_true = classify_cells(cells)[CellKind.TRUE][matrix]
            offsets = offsets_of(is_true.sum(axis=1)).astype(np.int32)
            items = is_true.nonzero()[1].astype(np.int32)
            yield sets.deduplicate(offsets, items, matrix.shape[1], self.row_ids(batch))
        sets.write_counts()


@dataclass
class _ParseTable(TableTextJob):
    """Writes each row as a list of numbers, and a list of the task's own ids of nominal values."""

    marks: list[CellKind | None]
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        values = NameTable()
        is_numeric = np.array([mark is not None for mark in self.marks])
        marks = np.array([mark for mark in self.marks if mark is not None])
        for batch, cells, matrix in self.read_matrices(batches, task):
            numbers = _parse_numeric_columns(matrix[:, is_numeric], cells, marks)
            value_ids = _number_nominal_values(matrix[:, ~is_numeric], cells, values)
            rows = basket_batch(_row_offsets(value_ids), value_ids.ravel(), self.row_ids(batch))
            yield rows.append_column("numbers", from_lists(_row_offsets(numbers), numbers.ravel()))
        task.write("names", batch_of(name=values.names().to_arrow(text=False)))


def _row_offsets(matrix: np.ndarray) -> Ints:
    return np.arange(len(matrix) + 1, dtype=np.int32) * int(matrix.shape[1])


def _parse_numeric_columns(matrix: Ints, cells: Names, marks: Longs) -> Floats:
    """Return the value of each cell, under the decimal mark of its column."""
    numbers = np.empty(matrix.shape)
    for mark in set(marks.tolist()):
        has_mark = marks == mark
        numbers[:, has_mark] = parse_numbers(cells, CellKind(mark))[matrix[:, has_mark]]
    return numbers


def _number_nominal_values(matrix: Ints, cells: Names, values: NameTable) -> Ints:
    """Return each cell's id in `values`, in which a value is tagged with its column's position.

    The distinct pairs of a cell and a column are found first, so that only those are looked up.
    """
    pair_ids, pair_cells, pair_columns = np.empty((3, matrix.size), np.int32)
    seen = np.full(len(cells), -1, np.int32)
    pairs = number_pairs(matrix.ravel(), matrix.shape[1], seen, pair_ids, pair_cells, pair_columns)
    tags = pair_columns[:pairs].astype("<i4").view(np.uint8).reshape(pairs, TAG_BYTES)
    value_ids = values.add(cells.take(pair_cells[:pairs]).with_prefixes(tags))
    return value_ids[pair_ids].reshape(matrix.shape)
