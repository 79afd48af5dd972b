"""Making a dataset from another, a batch of baskets at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset, LinePart, count_lengths, total_lengths
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_lists, to_numpy
from mrtool.engine.parts import pieces
from mrtool.jit import Longs


class Rewrite(Protocol):
    def __call__(self, baskets: pa.RecordBatch, first: int, task: Task) -> pa.RecordBatch:
        """New baskets, each a set, from those at the positions from `first` on."""


def rewritten(
    dataset: Dataset, names: Names, rewrite: Rewrite, name: str, runner: Runner
) -> Dataset:
    """Run the job `name`, whose baskets have ids in `names`."""
    firsts = offsets_of([part.lines.records for part in dataset.parts])
    result = runner.run(_RewriteJob(name, rewrite, firsts, len(names)), dataset.parts)
    counts = np.zeros(len(names), np.int64)
    for batch in result.batches("counts"):
        counts[to_numpy(batch["item"])] += to_numpy(batch["count"])
    lengths = total_lengths(result.batches("lengths"))
    return Dataset(list(map(LinePart, result.parts())), names, counts, lengths)


@dataclass
class _RewriteJob(Job):
    title: str
    rewrite: Rewrite
    firsts: Longs
    items: int

    @property
    def name(self) -> str:
        return self.title

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        first, counts = int(self.firsts[task.index]), np.zeros(self.items, np.int64)
        for batch in (one for whole in batches for one in pieces(whole, task.memory_bytes // 64)):
            baskets = self.rewrite(batch, first, task)
            first += batch.num_rows
            offsets, items = to_lists(baskets["items"])
            np.add.at(counts, items[offsets[0] : offsets[-1]], 1)
            task.write("lengths", count_lengths(baskets))
            yield baskets
        present = np.flatnonzero(counts)
        task.write("counts", batch_of(item=present, count=counts[present]))
