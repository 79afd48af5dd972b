"""Choosing baskets at random, exactly so many, and the same ones for the same seed."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner, Task
from mrtool.engine.arrays import from_numpy
from mrtool.mining.kernels.baskets import shuffle_positions
from mrtool.mining.query.map_baskets import rewritten


def sample(dataset: Dataset, places: range, seed: int, runner: Runner) -> Dataset:
    """The baskets that a seeded shuffle of all would put in some places, in their own order."""
    choice = _Choice(places, dataset.baskets, seed % 2**63)
    return rewritten(dataset, dataset.names, choice, "sample", runner)


@dataclass(frozen=True)
class _Choice:
    places: range
    baskets: int
    seed: int

    def __call__(self, baskets: pa.RecordBatch, first: int, task: Task) -> pa.RecordBatch:
        places = np.arange(first, first + baskets.num_rows)
        shuffle_positions(self.seed, self.baskets, places)
        is_chosen = (places >= self.places.start) & (places < self.places.stop)
        return baskets.take(from_numpy(np.flatnonzero(is_chosen)))
