"""The second pass over a table's rows, which gives its values, or baskets if it is one-hot."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import WEIGHT_COLUMN, basket_batch
from mrtool.dataset.builder import BasketDeduplicator, dataset_from_job
from mrtool.dataset.item_budget import check_vocabulary
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.recode import number_pairs
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ColumnType, Kind, words_column
from mrtool.dataset.table import MASK_OUTPUT, TAG_BYTES, Column, Table, row_masks, unify_value_ids
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, offsets_of, to_numpy
from mrtool.jit import Floats, Ints, Longs
from mrtool.readers.cells.kinds import Trait, has_trait
from mrtool.readers.details import detail_columns, read_details
from mrtool.readers.ids import read_ids
from mrtool.readers.rows import Projection, Rows, RowSource
from mrtool.readers.scan import ScanJob, TaskScan
from mrtool.readers.selection import Selection
from mrtool.readers.sniff.sample import ColumnSample
from mrtool.readers.tables.groups import CellGroup, cell_groups


def read_onehot(
    sources: list[RowSource], selection: Selection, runner: Runner
) -> tuple[Dataset, Counter[str]]:
    """Return the baskets of a one-hot table, and how many rows were left out."""
    result = selection.run(_ParseOneHot(selection), sources, runner)
    names = Names.from_iterable(name.encode() for name in selection.plan.item_columns)
    return dataset_from_job(result.job, names, runner), result.left_out


@dataclass
class _ParseOneHot(ScanJob[RowSource]):
    selection: Selection
    name = "parse"

    def scan(self, scan: TaskScan[RowSource]) -> Iterator[pa.RecordBatch]:
        selection = self.selection
        plan = selection.plan
        sets = BasketDeduplicator(scan.task)
        projection = Projection(plan.id_columns + detail_columns(selection), plan.item_columns)
        for rows in selection.read(scan, projection):
            rows, ids = read_ids(rows, selection, scan)
            is_true = np.empty((len(rows), len(plan.item_columns)), bool)
            for group in cell_groups(rows, plan.item_columns):
                is_value_true = has_trait(group.traits(selection.missing), Trait.TRUE)
                is_true[:, group.columns] = is_value_true[group.codes]
            offsets = offsets_of(is_true.sum(axis=1)).astype(np.int32)
            items = is_true.nonzero()[1].astype(np.int32)
            weights = selection.weights(rows)
            columns = read_details(rows, selection)
            details = batch_of(**columns) if columns else None
            yield sets.deduplicate(
                offsets, items, is_true.shape[1], ids, weights=weights, details=details
            )
        sets.write_counts()


def read_table(
    sources: list[RowSource], selection: Selection, sample: ColumnSample, runner: Runner
) -> Table:
    """Return all sources as one table, with the types of the selection's plan."""
    job = _ParseTable(selection)
    result = selection.run(job, sources, runner).job
    check_vocabulary(result.parts("names"), runner)
    filled = sum(to_numpy(batch["cells"]) for batch in result.batches("filled"))
    numeric, nominal = job.stored_columns()
    filled_by_name = dict(zip(numeric + nominal, np.asarray(filled).tolist(), strict=True))
    columns = []
    for name in selection.plan.item_columns:
        column_type = selection.plan.type_of(name)
        values = sample.nominal_values.get(name, ()) if column_type.kind == Kind.TEXT else None
        columns.append(Column(name, values, filled_by_name[name]))
        if column_type.has_words:
            columns.append(Column(words_column(name), (), filled_by_name[words_column(name)]))

    def parts_with_values() -> Iterator[tuple[list[BasketPart], Names]]:
        for outputs in result.outputs:
            if "part" in outputs:
                (values,) = outputs["names"].batches(runner.files)
                yield (
                    [BasketPart.from_outputs(outputs, runner.files)],
                    Names.from_arrow(values["name"]),
                )

    attributes, parts = unify_value_ids(columns, parts_with_values, runner)
    return Table(attributes, parts, selection.plan, row_masks(result))


@dataclass
class _ParseTable(ScanJob[RowSource]):
    """Writes each row as a list of numbers, and a list of the task's own ids of nominal values."""

    selection: Selection
    name = "parse"

    def __post_init__(self) -> None:
        plan = self.selection.plan
        self._types = [plan.type_of(name) for name in plan.item_columns]
        self._is_numeric = np.array([one.kind != Kind.TEXT for one in self._types])
        self._is_nominal = ~self._is_numeric | [one.has_words for one in self._types]
        self._columns_by_type = {
            one: np.array([other == one for other in self._types]) for one in set(self._types)
        }
        # These give each column's position among the numeric ones, and among the nominal ones.
        self._numeric_places = np.cumsum(self._is_numeric) - 1
        self._nominal_places = np.cumsum(self._is_nominal) - 1

    def stored_columns(self) -> tuple[list[str], list[str]]:
        """Return the names of the table's numeric columns, and those of its nominal ones."""
        typed = list(zip(self.selection.plan.item_columns, self._types, strict=True))
        numeric = [name for name, one in typed if one.kind != Kind.TEXT]
        nominal = [
            words_column(name) if one.has_words else name
            for name, one in typed
            if one.kind == Kind.TEXT or one.has_words
        ]
        return numeric, nominal

    def scan(self, scan: TaskScan[RowSource]) -> Iterator[pa.RecordBatch]:
        plan = self.selection.plan
        values = NameTable()
        filled = np.zeros(self._is_numeric.sum() + self._is_nominal.sum(), np.int64)
        projection = Projection(plan.id_columns, plan.item_columns)
        for rows in self.selection.read(scan, projection, MASK_OUTPUT):
            rows, ids = read_ids(rows, self.selection, scan)
            numbers, value_ids = self._read_cells(rows, values)
            has_value = np.diff(values.names().offsets) > TAG_BYTES
            is_filled = np.hstack([~np.isnan(numbers), has_value[value_ids]])
            batch = basket_batch(_row_offsets(value_ids), value_ids.ravel(), ids)
            batch = batch.append_column(
                "numbers", from_lists(_row_offsets(numbers), numbers.ravel())
            )
            weights = self.selection.weights(rows)
            if weights is None:
                filled += np.count_nonzero(is_filled, axis=0)
            else:
                filled += weights @ is_filled
                batch = batch.append_column(WEIGHT_COLUMN, from_numpy(weights))
            yield batch
        scan.task.write("names", batch_of(name=values.names().to_arrow(text=False)))
        scan.task.write("filled", batch_of(cells=filled))

    def _read_cells(self, rows: Rows, values: NameTable) -> tuple[Floats, Ints]:
        """Return a matrix of the numeric cells, and one of the nominal cells' ids in `values`."""
        missing = self.selection.missing
        numbers = np.empty((len(rows), self._is_numeric.sum()))
        value_ids = np.empty((len(rows), self._is_nominal.sum()), np.int32)
        for whole_group in cell_groups(rows, self.selection.plan.item_columns):
            for column_type, has_type in self._columns_by_type.items():
                group = whole_group.select(has_type)
                if not len(group.columns):
                    continue
                if column_type.kind != Kind.TEXT:
                    cells = group.numbers(column_type, missing)[group.codes]
                    cells[np.isinf(cells)] = np.nan
                    numbers[:, self._numeric_places[group.columns]] = cells
                if column_type.kind == Kind.TEXT or column_type.has_words:
                    places = self._nominal_places[group.columns]
                    names, codes = self._nominal_cells(group, column_type)
                    value_ids[:, places] = _number_values(codes, names, places, values)
        return numbers, value_ids

    def _nominal_cells(self, group: CellGroup, column_type: ColumnType) -> tuple[Names, Ints]:
        """Return the group's names and codes, where a missing cell or a number has no name."""
        missing = self.selection.missing
        names, codes = group.names()
        if not column_type.has_words:
            return missing.blank(names, column_type.keeps_na), codes
        as_text = CellGroup(group.columns, names.to_arrow(), codes)
        is_word = has_trait(as_text.traits(missing), Trait.PRESENT)
        return names.blanked(~is_word | ~np.isnan(as_text.numbers(column_type, missing))), codes


def _row_offsets(matrix: np.ndarray) -> Ints:
    return np.arange(len(matrix) + 1, dtype=np.int32) * int(matrix.shape[1])


def _number_values(codes: Ints, names: Names, tags: Longs, values: NameTable) -> Ints:
    """Return each cell's id in `values`, in which a value is tagged with its column's position.

    The distinct pairs of a cell and a column are found first, so that only those are looked up.
    """
    pair_ids, pair_cells, pair_columns = np.empty((3, codes.size), np.int32)
    seen = np.full(len(names), -1, np.int32)
    pairs = number_pairs(codes.ravel(), codes.shape[1], seen, pair_ids, pair_cells, pair_columns)
    prefixes = tags[pair_columns[:pairs]].astype("<i4").view(np.uint8).reshape(pairs, TAG_BYTES)
    value_ids = values.add(names.take(pair_cells[:pairs]).with_prefixes(prefixes))
    return value_ids[pair_ids].reshape(codes.shape)
