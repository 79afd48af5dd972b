"""`--rows` on a prepared dataset, by the columns that it has kept for each basket or row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import (
    BASKET_ID_COLUMN,
    CUSTOMER_COLUMN,
    KEPT_COLUMN_PREFIX,
    TIME_COLUMN,
    basket_ids,
    basket_weights,
)
from mrtool.dataset.builder import BasketDeduplicator, dataset_from_job, parts_from_job
from mrtool.dataset.items import Names
from mrtool.dataset.parts import with_weights
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.table import MASK_OUTPUT, Attributes, Table, row_masks
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import SECONDS_PER_DAY
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import Array, batch_of, from_numpy, to_lists, to_numpy
from mrtool.readers.cells.convert import to_typed
from mrtool.readers.cells.missing import MissingWords
from mrtool.readers.cells.names import Coded
from mrtool.readers.row_filter import RowFilter
from mrtool.readers.rows import Rows
from mrtool.readers.selection import Selection


def filter_baskets(path: str, dataset: Dataset, condition: str, runner: Runner) -> Dataset:
    """Return the baskets that meet a condition on their id, time, customer and kept columns."""
    plan = dataset.plan
    details = {name: KEPT_COLUMN_PREFIX + name for name in plan.kept_columns}
    details |= dict.fromkeys(plan.time_columns, TIME_COLUMN)
    if plan.customer_column:
        details[plan.customer_column] = CUSTOMER_COLUMN
    selection = _select(path, plan, list(details), condition)
    job = _FilterBaskets(selection, details, dataset.detail_names, len(dataset.names))
    parts = with_weights(dataset.with_details(*dataset.detail_names).parts)
    kept = dataset_from_job(runner.run(job, parts), dataset.names, runner)
    return replace(kept, plan=plan, descriptions=dataset.descriptions)


def filter_table(path: str, table: Table, condition: str, runner: Runner) -> Table:
    """Return the rows of a table that meet a condition."""
    stored = table.attributes.stored
    selection = _select(path, table.plan, [column.name for column in stored], condition)
    job = _FilterTable(selection, Attributes(stored))
    result = runner.run(job, with_weights(table.parts))
    filled = sum(to_numpy(batch["cells"]) for batch in result.batches("filled"))
    in_order = (column.name for column in job.attributes.numeric + job.attributes.nominal)
    counts = dict(zip(in_order, np.asarray(filled).tolist(), strict=True))
    columns = tuple(column._replace(filled=counts[column.name]) for column in stored)
    attributes = replace(table.attributes, stored=columns)
    return Table(attributes, parts_from_job(result), table.plan, row_masks(result))


def _select(path: str, plan: ReadPlan, columns: list[str], condition: str) -> Selection:
    if len(plan.id_columns) == 1:
        columns = [*columns, *plan.id_columns]
    kinds = {name: plan.type_of(name).kind for name in columns}
    row_filter = RowFilter.parse(condition, f"the dataset {path}", kinds)
    return Selection(replace(plan, options={"decimal": "point"}), MissingWords(), row_filter)


def _find_matches(selection: Selection, batch: pa.RecordBatch, columns: dict[str, Array]) -> Array:
    """Return the positions of the rows that meet the condition."""
    if BASKET_ID_COLUMN in batch.schema.names:
        columns[selection.plan.id_columns[0]] = batch[BASKET_ID_COLUMN]
    rows = Rows(batch_of(**columns), np.arange(batch.num_rows))
    return from_numpy(np.flatnonzero(selection.matches(rows)))


@dataclass
class _FilterBaskets(Job):
    selection: Selection
    details: dict[str, str]
    """The detail that holds each of the input's columns."""
    detail_names: list[str]
    item_count: int
    name = "filter"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        sets = BasketDeduplicator(task)
        for batch in batches:
            columns = {name: self._column(name, batch[self.details[name]]) for name in self.details}
            batch = batch.take(_find_matches(self.selection, batch, columns))
            details = batch.select(self.detail_names)
            yield sets.deduplicate(
                *to_lists(batch["items"]),
                self.item_count,
                basket_ids(batch),
                weights=basket_weights(batch),
                details=details if details.num_columns else None,
            )
        sets.write_counts()

    def _column(self, name: str, detail: Array) -> Array:
        """Return a detail as the input had it, which may have had the date and the time apart."""
        plan = self.selection.plan
        if not pa.types.is_floating(detail.type):
            return detail
        values = to_numpy(detail)
        if len(plan.time_columns) > 1 and name in plan.time_columns:
            clock = values % SECONDS_PER_DAY
            values = values - clock if name == plan.time_columns[0] else clock
        return to_typed(values, plan.type_of(name).kind)


@dataclass
class _FilterTable(Job):
    selection: Selection
    attributes: Attributes
    name = "filter"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert self.selection.row_filter
        needed = self.selection.row_filter.columns
        numeric = dict(enumerate(self.attributes.numeric))
        values = {
            position: (column.name, Names.from_iterable(map(str.encode, ("", *column.values))))
            for position, column in enumerate(self.attributes.nominal)
            if column.name in needed and column.values is not None
        }
        for batch in batches:
            numbers, codes = self.attributes.cells(batch)
            columns = {
                column.name: to_typed(numbers[:, at], self.selection.plan.type_of(column.name).kind)
                for at, column in numeric.items()
                if column.name in needed
            }
            for position, (name, names) in values.items():
                columns[name] = Coded(names, codes[:, position] + 1).to_arrow()
            kept = _find_matches(self.selection, batch, columns)
            is_kept = np.bincount(to_numpy(kept), minlength=batch.num_rows).astype(np.uint8)
            task.write(MASK_OUTPUT, batch_of(is_kept=is_kept))
            is_filled = np.hstack([~np.isnan(numbers), codes >= 0])[to_numpy(kept)]
            batch = batch.take(kept)
            weights = basket_weights(batch)
            weights = np.ones(len(kept), np.int64) if weights is None else weights
            task.write("filled", batch_of(cells=weights @ is_filled))
            if batch.num_rows:
                yield batch
