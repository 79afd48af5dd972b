"""From a table to baskets of `column=value`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.builder import SetMaker, counted
from mrtool.dataset.discretize import equal_frequency, named_intervals
from mrtool.dataset.items import Names
from mrtool.dataset.table import Attributes, Table
from mrtool.dataset.transactions import Dataset, ids_of
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Longs


def to_items(table: Table, bins: int, runner: Runner, known: list[str] | None = None) -> Dataset:
    """A basket for each row. Numbers are cut at equal frequencies, or as `known` items cut them."""
    if known is None:
        intervals = equal_frequency(table, bins, runner)
    else:
        intervals = [named_intervals(one.name, known) for one in table.attributes.numeric]
    columns, unused = table.attributes.columns, iter(intervals)
    labels = [next(unused).labels if one.values is None else one.values for one in columns]
    names = Names.of(
        f"{column.name}={label}".encode()
        for column, own in zip(columns, labels, strict=True)
        for label in own
    )
    job = _ToItems(
        table.attributes, [one.cuts for one in intervals], offsets_of(list(map(len, labels)))
    )
    dataset = counted(runner.run(job, table.parts), names, runner)
    return replace(dataset, origin=table.origin._replace(bins=bins), table=table)


@dataclass
class _ToItems(Job):
    attributes: Attributes
    cuts: list[Floats]
    first_items: Longs
    """Of each column, and last the number of items."""
    name = "itemize"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        sets, known = SetMaker(task), int(self.first_items[-1])
        is_numeric = np.array([column.values is None for column in self.attributes.columns])
        for batch in batches:
            numbers, codes = self.attributes.cells(batch)
            items = np.empty((batch.num_rows, len(is_numeric)), np.int32)
            items[:, ~is_numeric] = codes
            for at, cuts, values in zip(
                np.flatnonzero(is_numeric), self.cuts, numbers.T, strict=True
            ):
                items[:, at] = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
            items = np.where(items < 0, items, items + self.first_items[:-1].astype(np.int32))
            offsets = np.arange(0, items.size + 1, len(is_numeric), dtype=np.int32)
            yield sets.make(offsets, items.ravel(), known, ids_of(batch))
        sets.write_counts()
