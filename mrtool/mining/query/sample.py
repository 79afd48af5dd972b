"""Sampling an exact number of baskets at random, without replacement.

A sample is a slice of a seeded shuffle of the baskets. Each task works out where the shuffle would
put its own baskets, so none has to move. The sample depends only on the seed and on the order of
the baskets, and slices that do not overlap give samples that do not.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner, Task
from mrtool.engine.arrays import from_numpy
from mrtool.mining.kernels.baskets import shuffle_positions
from mrtool.mining.query.map_baskets import map_baskets


def sample_baskets(dataset: Dataset, positions: range, seed: int, runner: Runner) -> Dataset:
    """Return the baskets that a seeded shuffle would put at `positions`, in their first order."""
    mapper = _KeepSample(positions, dataset.baskets, seed % 2**63)  # Kernels take 64-bit integers.
    return map_baskets(dataset, dataset.names, mapper, "sample", runner)


@dataclass(frozen=True)
class _KeepSample:
    positions: range
    total_baskets: int
    seed: int

    def __call__(self, baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
        shuffled = np.arange(first_position, first_position + baskets.num_rows)
        shuffle_positions(self.seed, self.total_baskets, shuffled)
        is_chosen = (shuffled >= self.positions.start) & (shuffled < self.positions.stop)
        return baskets.take(from_numpy(np.flatnonzero(is_chosen)))
