"""From a prepared table to blocks of rows under a heading, with columns matched by name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, StoredRows, unpacked
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.dataset.table import Attributes, Cells, Table
from mrtool.engine import Job, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_numpy
from mrtool.engine.parts import gathered
from mrtool.jit import Floats, Ints, Longs
from mrtool.sizes import MIB

_BLOCK_BYTES = 16 * MIB


class Source(NamedTuple):
    """Where a column is in the table's `Cells`, and what its values become."""

    position: int
    is_numeric: bool
    lookup: NDArray[Any] | None = None
    """For a missing cell, and then for each value."""
    numbers: Floats | None = None
    """The distinct values of a numeric column that is to be taken as names."""

    def read(self, cells: Cells) -> NDArray[Any]:
        column: NDArray[Any] = (cells.numbers if self.is_numeric else cells.codes)[:, self.position]
        if self.numbers is not None:
            column = np.where(np.isnan(column), -1, np.searchsorted(self.numbers, column))
        return column if self.lookup is None else self.lookup[column + 1]


@dataclass(frozen=True)
class Binding:
    attributes: Attributes
    numeric: list[Source]
    nominal: list[Source]
    label: Source | None

    def block(self, batch: pa.RecordBatch) -> Block:
        """All rows. The label of one that has none is -1."""
        cells, rows = self.attributes.cells(batch), batch.num_rows
        numbers, codes = (
            np.empty((len(self.numeric), rows)),
            np.empty((len(self.nominal), rows), np.int32),
        )
        for matrix, sources in ((numbers, self.numeric), (codes, self.nominal)):
            for out, source in zip(matrix, sources, strict=True):
                out[:] = source.read(cells)
        labels = self.label.read(cells) - 1 if self.label else np.full(rows, -1, np.int32)
        return Block(numbers, codes, labels)


def in_blocks(batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
    return gathered(batches, min(_BLOCK_BYTES, task.memory_bytes // 24))


class Fold(NamedTuple):
    """The rows whose number among the side data's `folds` is, or is not, this one."""

    side: SideData
    number: int
    is_inside: bool


@dataclass(frozen=True)
class _Labelled:
    binding: Binding
    firsts: Longs
    fold: Fold | None

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[Block]:
        first = self.firsts[task.index]
        for block in map(self.binding.block, in_blocks(batches, task)):
            is_kept = block.labels >= 0
            if self.fold:
                folds = self.fold.side.load(task)["folds"][first : first + len(is_kept)]
                is_kept &= (folds == self.fold.number) == self.fold.is_inside
            first += len(is_kept)
            if is_kept.any():
                yield block if is_kept.all() else block.take(np.flatnonzero(is_kept))


@dataclass(frozen=True)
class Examples:
    source: str
    table: Table
    heading: FeatureSchema
    binding: Binding
    runner: Runner

    @property
    def firsts(self) -> Longs:
        """The number of rows before each part."""
        return offsets_of([part.lines.records for part in self.table.parts])

    def rows(self, fold: Fold | None = None) -> StoredRows:
        """Those that have a label."""
        return StoredRows(self.table.parts, self.runner, _Labelled(self.binding, self.firsts, fold))

    def labels(self) -> Ints:
        """Of every row."""
        job = _Labels(replace(self.binding, numeric=[], nominal=[]))
        return np.concatenate(
            [to_numpy(one[0]) for one in self.runner.stream(job, self.table.parts)]
        )

    def held(self) -> Block:
        """Every row, in memory."""
        return Block.joined(unpacked(self.runner.stream(_Load(self.binding), self.table.parts)))


@dataclass
class _Labels(Job):
    binding: Binding
    name = "labels"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return (batch_of(label=self.binding.block(one).labels.astype(np.int16)) for one in batches)


@dataclass
class _Load(Job):
    binding: Binding
    name = "load"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return (self.binding.block(batch).packed() for batch in in_blocks(batches, task))
