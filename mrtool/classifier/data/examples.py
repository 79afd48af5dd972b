"""A prepared table as a source of blocks, whose features and codes are those of a schema.

The table has its own order of columns and its own numbering of values, which for new rows differ
from the model's. A `TableConverter` bridges the two.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, StoredRows, read_blocks
from mrtool.classifier.data.schema import MISSING_CODE, Feature, FeatureSchema
from mrtool.dataset.table import Attributes, Cells, Table
from mrtool.engine import Job, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_numpy
from mrtool.engine.batches import coalesce_batches
from mrtool.jit import Floats, Ints, Longs
from mrtool.sizes import MIB

NO_LABEL = -1
_MAX_BLOCK_BYTES = 16 * MIB


class FeatureConverter(NamedTuple):
    """How one of a table's columns becomes the numbers or the codes of a feature."""

    position: int
    """Its place among the table's columns of its own kind."""
    is_numeric: bool
    """Whether the table holds it as numbers, whatever the feature is."""
    lookup: NDArray[Any] | None = None
    """What a missing cell becomes, and then what each value becomes. None leaves numbers alone."""
    distinct_numbers: Floats | None = None
    """For a numeric column that is read as nominal, its values in ascending order."""

    def convert(self, cells: Cells) -> NDArray[Any]:
        matrix = cells.numbers if self.is_numeric else cells.codes
        column: NDArray[Any] = matrix[:, self.position]
        if self.distinct_numbers is not None:
            column = np.where(np.isnan(column), -1, np.searchsorted(self.distinct_numbers, column))
        return column if self.lookup is None else self.lookup[column + 1]


@dataclass(frozen=True)
class TableConverter:
    """A converter for each numeric and each nominal feature of a schema, and for the label.

    A feature that has none is missing in every row.
    """

    attributes: Attributes
    numeric: list[FeatureConverter | None]
    nominal: list[FeatureConverter | None]
    label: FeatureConverter | None

    def to_block(self, batch: pa.RecordBatch) -> Block:
        """Return all rows of one of the table's batches. Those with no label get NO_LABEL."""
        cells = self.attributes.cells(batch)
        rows = batch.num_rows
        numbers = np.empty((len(self.numeric), rows))
        for position, converter in enumerate(self.numeric):
            numbers[position] = converter.convert(cells) if converter else np.nan
        codes = np.empty((len(self.nominal), rows), np.int32)
        for position, converter in enumerate(self.nominal):
            codes[position] = converter.convert(cells) if converter else MISSING_CODE
        if self.label is None:
            return Block(numbers, codes, np.full(rows, NO_LABEL, np.int32))
        # Codes count from 1 and labels from 0, so the missing code becomes NO_LABEL.
        return Block(numbers, codes, self.label.convert(cells) - 1)


def block_sized(batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
    """Gather a table's batches into ones that make a block each, within the task's memory."""
    return coalesce_batches(batches, min(_MAX_BLOCK_BYTES, task.memory_bytes // 24))


class FoldFilter(NamedTuple):
    """It selects the rows of one fold if `is_test`, and otherwise all the other rows."""

    side_data: SideData
    """Its array `folds` has the fold of every row of the table."""
    fold: int
    is_test: bool

    def selects(self, start: int, stop: int, task: Task) -> NDArray[np.bool_]:
        """Tell for each of a range of the table's rows whether it is selected."""
        is_in_fold = np.asarray(self.side_data.load(task)["folds"][start:stop] == self.fold)
        return is_in_fold if self.is_test else ~is_in_fold


@dataclass(frozen=True)
class Examples:
    """A table together with the schema under which it is read. `source` names it in messages."""

    source: str
    table: Table
    schema: FeatureSchema
    converter: TableConverter
    runner: Runner

    @property
    def part_offsets(self) -> Longs:
        """The number of rows before each of the table's parts."""
        return offsets_of([part.rows for part in self.table.parts])

    def select(self, names: Iterable[str]) -> "Examples":
        """Return the same rows with only some of the features."""
        wanted = set(names)

        def selected(
            features: list[Feature], converters: list[FeatureConverter | None]
        ) -> list[FeatureConverter | None]:
            pairs = zip(features, converters, strict=True)
            return [converter for feature, converter in pairs if feature.name in wanted]

        converter = replace(
            self.converter,
            numeric=selected(self.schema.numeric, self.converter.numeric),
            nominal=selected(self.schema.nominal, self.converter.nominal),
        )
        return replace(self, schema=self.schema.select(wanted), converter=converter)

    def rows(self, fold_filter: FoldFilter | None = None) -> StoredRows:
        """Return the rows that have a label, and that the filter selects if there is one."""
        reader = _LabelledRowReader(self.converter, self.part_offsets, fold_filter)
        return StoredRows(self.table.parts, self.runner, reader)

    def labels(self) -> Ints:
        """Return the label of every row, with NO_LABEL for those that have none."""
        job = _LabelsJob(replace(self.converter, numeric=[], nominal=[]))
        batches = self.runner.stream(job, self.table.parts)
        return np.concatenate([to_numpy(batch["label"]) for batch in batches])

    def load(self) -> Block:
        """Return every row, labelled or not, as one block in memory."""
        records = self.runner.stream(_LoadJob(self.converter), self.table.parts)
        return Block.concatenate(read_blocks(records))


@dataclass(frozen=True)
class _LabelledRowReader:
    """The `BlockReader` behind `Examples.rows`."""

    converter: TableConverter
    part_offsets: Longs
    fold_filter: FoldFilter | None

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[Block]:
        start = self.part_offsets[task.index]
        for block in map(self.converter.to_block, block_sized(batches, task)):
            is_kept = block.labels != NO_LABEL
            if self.fold_filter:
                is_kept &= self.fold_filter.selects(start, start + block.size, task)
            start += block.size
            if is_kept.any():
                yield block if is_kept.all() else block.take(np.flatnonzero(is_kept))


@dataclass
class _LabelsJob(Job):
    converter: TableConverter
    name = "labels"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield batch_of(label=self.converter.to_block(batch).labels.astype(np.int16))


@dataclass
class _LoadJob(Job):
    converter: TableConverter
    name = "load"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in block_sized(batches, task):
            yield self.converter.to_block(batch).to_record()
