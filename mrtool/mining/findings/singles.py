"""Setting aside the baskets of one item, which say nothing of what goes together.

In a shop where most orders have one item, a phone's buyers take its cable hardly more often than
all customers do, though nearly every phone that is sold with anything is sold with that cable. And
an item that is mostly bought alone, such as fuel, seems to avoid all others. So chance is judged
among the baskets of two items or more. Only the totals change, as no job counts a pair in the rest.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_weights
from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, to_lists, to_numpy
from mrtool.jit import Longs
from mrtool.mining.query.taxonomy import Ancestors

_MIN_SHARE = 0.05
"""If fewer of the baskets have one item, they change too little to be worth a job."""


def count_singles(dataset: Dataset, runner: Runner) -> Longs | None:
    """Return how many baskets hold each item alone, or None if few baskets have one item."""
    if dataset.lengths[1] < max(1, _MIN_SHARE * dataset.baskets):
        return None
    singles = np.zeros(len(dataset.names), np.int64)
    for batch in runner.stream(_SinglesJob(), with_weights(dataset.parts)):
        singles[to_numpy(batch["item"])] += to_numpy(batch["count"])
    return singles


def without_singles(dataset: Dataset, singles: Longs, ancestors: Ancestors) -> Dataset:
    """Return the dataset with the totals of its other baskets. A single's ancestors go with it."""
    removed = np.zeros(len(dataset.names), np.int64)
    removed[: len(singles)] = singles
    added = np.diff(ancestors.starts) if ancestors else np.zeros(len(removed), np.int32)
    by_length = np.bincount(1 + added, removed).astype(np.int64)
    np.add.at(removed, ancestors.items, np.repeat(removed, added))
    lengths = dataset.lengths - Counter(dict(enumerate(by_length.tolist())))
    del lengths[0]
    return replace(dataset, counts=dataset.counts - removed, lengths=lengths)


class _SinglesJob(Job):
    name = "singles"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            offsets, items = to_lists(batch["items"])
            rows = np.flatnonzero(np.diff(offsets) == 1)
            weights = basket_weights(batch)
            distinct, positions = np.unique(items[offsets[rows]], return_inverse=True)
            counts = np.bincount(positions, None if weights is None else weights[rows])
            yield batch_of(item=distinct, count=counts.astype(np.int64))
