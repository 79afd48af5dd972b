"""Turning a table into baskets, in which each filled cell is an item `column=value`.

The row (age 35, town Ely) becomes the basket {age=(30,41], town=Ely}.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_ids, basket_weights
from mrtool.dataset.builder import BasketDeduplicator, dataset_from_job
from mrtool.dataset.discretize import equal_frequency_intervals, intervals_from_items
from mrtool.dataset.items import Names
from mrtool.dataset.parts import with_weights
from mrtool.dataset.table import Attributes, Table
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Ints, Longs


def table_to_baskets(
    table: Table, bins: int, runner: Runner, known: list[str] | None = None
) -> Dataset:
    """Return a dataset with a basket for each row of a table.

    Numeric columns are discretized by equal frequency, or else into the intervals that the `known`
    items name, such as those of saved rules.
    """
    attributes = table.attributes
    if known is None:
        intervals = equal_frequency_intervals(table, bins, runner)
    else:
        intervals = [intervals_from_items(column.name, known) for column in attributes.numeric]

    remaining_intervals = iter(intervals)
    values_by_column: list[tuple[str, ...]] = []
    for column in attributes.columns:
        if column.values is None:
            values_by_column.append(tuple(next(remaining_intervals).names))
        else:
            values_by_column.append(column.values)
    names = Names.from_iterable(
        f"{column.name}={value}".encode()
        for column, values in zip(attributes.columns, values_by_column, strict=True)
        for value in values
    )
    job = _ItemizeJob(
        attributes=attributes,
        cut_points=[of_column.cut_points for of_column in intervals],
        item_offsets=offsets_of([len(values) for values in values_by_column]),
    )
    dataset = dataset_from_job(runner.run(job, with_weights(table.parts)), names, runner)
    return replace(dataset, plan=replace(table.plan, bins=bins), table=table)


@dataclass
class _ItemizeJob(Job):
    """This map-only job writes the basket of each row."""

    attributes: Attributes
    cut_points: list[Floats]
    """There is an array for each numeric column."""
    item_offsets: Longs
    """Column c has the item ids from `item_offsets[c]` up to `item_offsets[c + 1]`."""
    name = "itemize"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        deduplicator = BasketDeduplicator(task)
        item_count = int(self.item_offsets[-1])
        first_items = self.item_offsets[:-1].astype(np.int32)
        is_numeric = np.array([column.is_numeric for column in self.attributes.columns])
        for batch in batches:
            codes = self._encode_cells(batch, is_numeric)
            # A missing cell stays negative, and so the deduplicator drops it.
            items = np.where(codes < 0, codes, codes + first_items)
            offsets = np.arange(0, items.size + 1, len(is_numeric), dtype=np.int32)
            ids, weights = basket_ids(batch), basket_weights(batch)
            yield deduplicator.deduplicate(offsets, items.ravel(), item_count, ids, weights=weights)
        deduplicator.write_counts()

    def _encode_cells(self, batch: pa.RecordBatch, is_numeric: np.ndarray) -> Ints:
        """Return each cell's position among its column's values or intervals, or -1 if missing."""
        cells = self.attributes.cells(batch)
        codes = np.empty((batch.num_rows, len(is_numeric)), np.int32)
        codes[:, ~is_numeric] = cells.codes
        numeric_columns = zip(
            np.flatnonzero(is_numeric), self.cut_points, cells.numbers.T, strict=True
        )
        for position, cut_points, numbers in numeric_columns:
            intervals = np.searchsorted(cut_points, numbers)
            codes[:, position] = np.where(np.isnan(numbers), -1, intervals)
        return codes
