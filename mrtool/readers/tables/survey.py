"""Counting what the cells of some columns can be read as, in a sample or in all rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine import Runner
from mrtool.engine.arrays import pack, unpack
from mrtool.jit import Ints, Longs
from mrtool.readers.ambiguity import Choices
from mrtool.readers.cells.kinds import Trait, classify_text, has_trait
from mrtool.readers.cells.missing import MissingWords
from mrtool.readers.rows import Projection, RowSource
from mrtool.readers.scan import ScanJob, TaskScan
from mrtool.readers.selection import Selection
from mrtool.readers.sniff.sample import ColumnSample
from mrtool.readers.tables.groups import cell_groups

_CHARACTERS_IN_MESSAGE = 40


def count_in_sample(
    sample: ColumnSample, columns: Sequence[str], missing: MissingWords
) -> dict[str, Longs]:
    """Return for each column how many of its sampled cells have each `Trait`."""
    cells = (cell.encode() for row in sample.select(columns) for cell in row)
    bits = classify_text(Names.from_iterable(cells), missing)
    codes = np.arange(len(bits), dtype=np.int32).reshape(-1, len(columns))
    return dict(zip(columns, _count_traits(bits, codes), strict=True))


class Survey:
    """What all rows that count show about some columns. Creating it runs the job `survey`."""

    def __init__(
        self,
        sources: list[RowSource],
        selection: Selection,
        columns: tuple[str, ...],
        runner: Runner,
    ) -> None:
        self.source_name = sources[0].name
        self.columns = columns
        self.rows = 0
        self.counts = np.zeros((len(columns), len(Trait)), np.int64)
        """`counts[column, trait]` is the number of the column's cells that have that trait."""
        self._sources = sources
        self._selection = selection
        self._runner = runner

        result = selection.run(_CountTraits(selection, columns), sources, runner)
        self.left_out: Counter[str] = result.left_out
        for found in map(unpack, result.job.batches()):
            self.rows += int(found["rows"][0])
            self.counts += found["counts"].reshape(self.counts.shape)

    def reject_first(
        self,
        column: str,
        message: str,
        lacking: list[Trait],
        having: Trait = Trait.PRESENT,
        choices: Choices | None = None,
    ) -> NoReturn:
        """Raise an error for a column's first cell that has one trait, and none of some others.

        The message follows the cell's text. Finding the cell takes another pass.
        """
        job = _RejectFirst(self._selection, column, message, lacking, having, choices)
        self._selection.run(job, self._sources, self._runner)
        raise AssertionError("the survey has counted such a cell")


@dataclass
class _CountTraits(ScanJob[RowSource]):
    selection: Selection
    columns: tuple[str, ...]
    name = "survey"

    def scan(self, scan: TaskScan[RowSource]) -> Iterator[pa.RecordBatch]:
        counts = np.zeros((len(self.columns), len(Trait)), np.int64)
        total = 0
        for rows in self.selection.read(scan, Projection((), self.columns)):
            total += len(rows)
            for group in cell_groups(rows, self.columns):
                bits = group.traits(self.selection.missing)
                counts[group.columns] += _count_traits(bits, group.codes)
        yield pack(counts=counts.ravel(), rows=np.array([total]))


def _count_traits(bits: Ints, codes: Ints) -> Longs:
    """Return, for each column of a matrix of positions in `bits`, how many cells have each trait.

    One pass counts the few different sets of bits, and a small product does the rest.
    """
    is_used = np.zeros(1 << len(Trait), bool)
    is_used[bits] = True
    used = np.flatnonzero(is_used)
    columns = codes.shape[1]
    slots = np.searchsorted(used, bits).take(codes)
    slots += len(used) * np.arange(columns)
    by_column = np.bincount(slots.ravel(), minlength=columns * len(used))
    traits = (used[:, np.newaxis] >> np.arange(len(Trait))) & 1
    counts: Longs = by_column.reshape(columns, len(used)) @ traits
    return counts


@dataclass
class _RejectFirst(ScanJob[RowSource]):
    selection: Selection
    column: str
    message: str
    lacking: list[Trait]
    having: Trait
    choices: Choices | None
    name = "locate"

    def scan(self, scan: TaskScan[RowSource]) -> Iterator[pa.RecordBatch]:
        for rows in self.selection.read(scan, Projection((), (self.column,))):
            (group,) = cell_groups(rows, [self.column])
            bits = group.traits(self.selection.missing)[group.codes[:, 0]]
            is_fault = has_trait(bits, self.having)
            for trait in self.lacking:
                is_fault &= ~has_trait(bits, trait)
            if is_fault.any():
                row = int(is_fault.argmax())
                names, codes = group.names()
                cell = names[codes[row, 0]][:_CHARACTERS_IN_MESSAGE]
                cause = f"{cell!r} in the column {self.column} {self.message}"
                raise rows.error(row, cause, self.choices)
        return iter(())
