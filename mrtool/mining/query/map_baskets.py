"""Making one dataset from another, by passing each batch of baskets through a function."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_weights, count_baskets, count_lengths, total_lengths
from mrtool.dataset.builder import add_counts, parts_from_job
from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_lists
from mrtool.engine.batches import slice_batch
from mrtool.jit import Longs

_BATCHES_PER_TASK_MEMORY = 64  # Batches are small, because a mapper may make baskets much longer.


class BasketMapper(Protocol):
    """A picklable function that changes baskets, or leaves some out."""

    def __call__(self, baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
        """Return new baskets, none of which has an item twice.

        `first_position` is the position in the whole dataset of the batch's first basket.
        """


def map_baskets(
    dataset: Dataset, names: Names, mapper: BasketMapper, job_name: str, runner: Runner
) -> Dataset:
    """Return the dataset of the mapper's baskets, whose item ids are positions in `names`.

    A mapper that passes weights on may be given a dataset whose parts are `with_weights`.
    """
    first_positions = offsets_of([part.rows for part in dataset.parts])
    job = _MapBasketsJob(job_name, mapper, first_positions, len(names))
    result = runner.run(job, dataset.parts)
    counts = np.zeros(len(names), np.int64)
    add_counts(result, counts)
    lengths = total_lengths(result.batches("lengths"))
    return Dataset(parts_from_job(result), names, counts, lengths)


@dataclass
class _MapBasketsJob(Job):
    """Gives the new baskets, and also writes their items' `counts` and their `lengths`."""

    job_name: str
    mapper: BasketMapper
    first_positions: Longs
    """The position in the dataset of each split's first basket."""
    num_items: int

    @property
    def name(self) -> str:
        return self.job_name

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        position = int(self.first_positions[task.index])
        counts = np.zeros(self.num_items, np.int64)
        for large_batch in batches:
            for batch in slice_batch(large_batch, task.memory_bytes // _BATCHES_PER_TASK_MEMORY):
                baskets = self.mapper(batch, position, task)
                position += count_baskets(batch)
                offsets, items = to_lists(baskets["items"])
                weights = basket_weights(baskets)
                amounts = 1 if weights is None else weights.repeat(np.diff(offsets))
                np.add.at(counts, items[offsets[0] : offsets[-1]], amounts)
                task.write("lengths", count_lengths(baskets))
                yield baskets
        present = np.flatnonzero(counts)
        task.write("counts", batch_of(item=present, count=counts[present]))
