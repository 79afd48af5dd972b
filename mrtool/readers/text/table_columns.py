"""The second pass over a table's text: to typed columns, or if it is one-hot to baskets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.builder import SetMaker, counted
from mrtool.dataset.item_budget import check_vocabulary
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.recode import number_pairs
from mrtool.dataset.table import TAG_BYTES, Column, Table, number_values
from mrtool.dataset.transactions import Dataset, InputLayout, LinePart, lines_of
from mrtool.engine import JobResult, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, offsets_of
from mrtool.jit import Ints
from mrtool.readers.text import cell_types
from mrtool.readers.text.cell_types import Kind
from mrtool.readers.text.rows import parse_formats
from mrtool.readers.text.type_inference import MatrixJob, TypeInference


def read_onehot(survey: TypeInference, runner: Runner) -> list[Dataset]:
    """For each source, baskets of the columns that are true."""
    written = parse_formats(_ParseOneHot(survey.formats, survey.orders), survey.formats, runner)
    names = Names.of(name.encode() for name in survey.names)
    return [counted(JobResult(runner.files, {}, tasks), names, runner) for tasks in written.outputs]


def read_columns(survey: TypeInference, origin: InputLayout, runner: Runner) -> Table:
    marks = survey.decimal_marks()
    job = _ParseTable(survey.formats, survey.orders, marks)
    written = parse_formats(job, survey.formats, runner)
    check_vocabulary(written.parts("names"), runner)
    filled, present = survey.counts[[Kind.FILLED, Kind.PRESENT]].tolist()
    columns = [
        Column(name, None, present[at])
        if marks[at]
        else Column(name, tuple(survey.declared.get(name, ())), filled[at])
        for at, name in enumerate(survey.names)
    ]

    def pieces() -> Iterator[tuple[list[LinePart], Names]]:
        for task in (task for tasks in written.outputs for task in tasks if "part" in task):
            (names,) = task["names"].batches(runner.files)
            yield [LinePart(task["part"])], Names.from_arrow(names["name"])

    return Table(*number_values(columns, pieces, runner), origin)


class _ParseOneHot(MatrixJob):
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        sets = SetMaker(task)
        for batch, names, matrix in self.matrices(batches, task):
            is_true = cell_types.kinds(names)[Kind.TRUE][matrix]
            offsets, items = offsets_of(is_true.sum(1)), is_true.nonzero()[1].astype(np.int32)
            yield sets.make(offsets.astype(np.int32), items, matrix.shape[1], self.ids(batch))
        sets.write_counts()


@dataclass
class _ParseTable(MatrixJob):
    marks: list[Kind | None]
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        values = NameTable()
        is_numeric = np.array([mark is not None for mark in self.marks])
        marks = np.array([mark for mark in self.marks if mark is not None])
        for batch, names, matrix in self.matrices(batches, task):
            texts = matrix[:, is_numeric]
            numbers = np.empty(texts.shape)
            for mark in set(marks.tolist()):
                numbers[:, marks == mark] = cell_types.numbers(names, Kind(mark))[
                    texts[:, marks == mark]
                ]
            codes = _numbered(matrix[:, ~is_numeric], names, values)
            lines = lines_of(_row_offsets(codes), codes.ravel(), self.ids(batch))
            yield lines.append_column("numbers", from_lists(_row_offsets(numbers), numbers.ravel()))
        task.write("names", batch_of(name=values.names().to_arrow(text=False)))


def _row_offsets(matrix: np.ndarray) -> Ints:
    return np.arange(len(matrix) + 1, dtype=np.int32) * int(matrix.shape[1])


def _numbered(matrix: Ints, names: Names, values: NameTable) -> Ints:
    """Each cell's number among tagged values."""
    places, own, columns = np.empty((3, matrix.size), np.int32)
    seen = np.full(len(names), -1, np.int32)
    count = number_pairs(matrix.ravel(), matrix.shape[1], seen, places, own, columns)
    tags = columns[:count].astype("<i4").view(np.uint8).reshape(count, TAG_BYTES)
    return values.add(names.take(own[:count]).prefixed(tags))[places].reshape(matrix.shape)
