"""Reading the rows that count: those that pass `--rows`, with their ids and their weights.

Every job over rows starts here, so that all of them see the same rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.items import Names, concatenate_names
from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.transactions import MAX_BASKETS
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, batch_of, from_numpy, with_nulls
from mrtool.jit import Floats, Longs
from mrtool.readers.cells.convert import to_values
from mrtool.readers.cells.missing import MissingWords
from mrtool.readers.cells.names import Coded, encode_names, to_names
from mrtool.readers.omissions import Omission
from mrtool.readers.rows import TEXT_BLOCK, Projection, Rows, RowSource
from mrtool.readers.scan import ScanJob, ScanResult, TaskScan, run_scan

if TYPE_CHECKING:
    from mrtool.readers.row_filter import RowFilter


@dataclass(frozen=True)
class Selection:
    """Which rows of the sources a job is to get, and how their cells are to be understood."""

    plan: ReadPlan
    missing: MissingWords
    row_filter: "RowFilter | None" = None
    joins_rows: bool = False
    """Whether rows that share an id will be joined, so that every row needs a sound id."""
    keeps_details: bool = False

    @property
    def fills_ids(self) -> bool:
        """Whether a row with no id takes the id above it, as merged cells need."""
        return self.joins_rows and self.plan.options.get("missing_id") == "above"

    def id_prefix(self, source: RowSource) -> str:
        """Return what keeps a source's ids apart from those of the others, if they must be."""
        return f"{source.name}: " if self.plan.options.get("ids_per_file") else ""

    def run(self, job: ScanJob[RowSource], sources: list[RowSource], runner: Runner) -> ScanResult:
        """Run a job whose tasks call `read`."""
        return run_scan(job, sources, runner, cuts_sources=not self.fills_ids)

    def read(
        self, scan: TaskScan[RowSource], projection: Projection, mask_output: str | None = None
    ) -> Iterator[Rows]:
        """Yield a task's rows that count, in batches that are not empty.

        Any `mask_output` of the task is told which rows count, if there is a filter or weights.
        """
        needed = [*projection.columns, *(self.row_filter.columns if self.row_filter else ())]
        needed += filter(None, [self.plan.weight_column])
        needed += self.plan.id_columns if self.fills_ids else ()
        projection = projection._replace(columns=tuple(dict.fromkeys(needed)))
        for source, _, span in scan.spans():
            id_above = Names.from_iterable([b""])
            for rows in source.read(span, projection, scan.task, scan.left_out):
                scan.task.counters["MAP_INPUT_RECORDS"] += len(rows)
                rows = _add_absent_columns(rows, source, projection)
                if self.fills_ids and len(rows):
                    rows, id_above = self._fill_ids(rows, id_above)
                is_kept = self.matches(rows) if self.row_filter else np.ones(len(rows), bool)
                if self.row_filter:
                    scan.left_out[Omission.FILTERED] += len(rows) - int(is_kept.sum())
                    rows = rows.filter(is_kept)
                if (weights := self.weights(rows)) is not None:
                    scan.left_out[Omission.WEIGHTLESS] += int((weights == 0).sum())
                    rows = rows.filter(weights > 0)
                    is_kept = is_kept.copy()  # the filter's mask may be read-only
                    is_kept[np.flatnonzero(is_kept)] = weights > 0
                if mask_output and (self.row_filter or weights is not None):
                    scan.task.write(mask_output, batch_of(is_kept=is_kept.view(np.uint8)))
                if len(rows):
                    yield rows

    def matches(self, rows: Rows) -> NDArray[np.bool_]:
        """Tell for each row whether it passes the filter."""
        assert self.row_filter
        return self.row_filter.matches(_FilterCells(self, rows), len(rows))

    def values(
        self, rows: Rows, column: str, kind: Kind = Kind.NUMBER, is_strict: bool = True
    ) -> Floats:
        """Return a column as numbers or times, with NaN for a cell that is not one."""
        is_settled = kind == Kind.NUMBER and "decimal" in self.plan.options
        spelling = self.plan.type_of(column)
        return to_values(rows, column, kind, spelling, self.missing, is_strict and not is_settled)

    def texts(self, rows: Rows, column: str) -> Coded:
        """Return a column as names, with the empty name for a missing cell."""
        names, codes = encode_names(rows[column])
        return Coded(self.missing.blank(names, self.plan.type_of(column).keeps_na), codes)

    def weights(self, rows: Rows) -> Longs | None:
        """Return how many times each row counts, or None if every row counts once."""
        column = self.plan.weight_column
        if column is None:
            return None
        weights = self.values(rows, column)
        is_count = (weights >= 0) & (weights <= MAX_BASKETS) & (weights == np.floor(weights))
        if not is_count.all():
            row = int(is_count.argmin())
            raise rows.error(
                row,
                f"the weight {to_names(rows[column].slice(row, 1))[0]!r} in the column {column} is "
                f"not a whole number from 0 to {MAX_BASKETS:,}; correct it, or round the weights",
            )
        return weights.astype(np.int64)

    def _fill_ids(self, rows: Rows, id_above: Names) -> tuple[Rows, Names]:
        """Replace each missing id by the nearest one above it. Also return the last row's id."""
        (column,) = self.plan.id_columns
        ids = encode_names(rows[column])
        has_id = ~self.missing.for_ids().find(ids.names)[ids.codes]
        nearest = np.maximum.accumulate(np.where(has_id, np.arange(1, len(rows) + 1), 0))
        codes = np.append(np.int32(0), ids.codes + 1)[nearest]
        names = concatenate_names([id_above, ids.names])
        return rows.with_column(column, Coded(names, codes).to_arrow()), names.take(codes[-1:])


def _add_absent_columns(rows: Rows, source: RowSource, projection: Projection) -> Rows:
    """Add the columns that a source's folders give, and empty ones for those that it lacks."""
    block = source.constants.keys() & projection.block if rows.has(TEXT_BLOCK) else projection.block
    wanted = {*projection.columns, *block}
    for column in sorted(wanted.difference(rows.batch.schema.names)):
        value = Names.from_iterable([source.constants.get(column, "").encode(errors="replace")])
        rows = rows.with_column(column, Coded(value, np.zeros(len(rows), np.int32)).to_arrow())
    return rows


@dataclass(frozen=True)
class _FilterCells:
    """Gives a `RowFilter` the columns of some rows, with nulls for missing cells."""

    selection: Selection
    rows: Rows

    def read(self, column: str, kind: Kind) -> Array:
        if kind != Kind.TEXT:
            values = self.selection.values(self.rows, column, kind)
            return with_nulls(from_numpy(values), np.isnan(values))
        cells = self.selection.texts(self.rows, column)
        is_missing = np.diff(cells.names.offsets) == 0
        codes = with_nulls(from_numpy(cells.codes), is_missing[cells.codes])
        return pa.DictionaryArray.from_arrays(codes, cells.names.to_arrow())
