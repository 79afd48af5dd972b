"""A short description of a dataset."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from mrtool.dataset.transactions import Dataset

_COMMONEST_ITEMS = 10


@dataclass(frozen=True)
class DatasetSummary:
    """`commonest` has names with the number of baskets that hold them, most first."""

    baskets: int
    items: int
    min_length: int
    median_length: int
    mean_length: float
    max_length: int
    commonest: list[tuple[str, int]]

    @classmethod
    def of(cls, dataset: Dataset) -> "DatasetSummary":
        lengths = sorted(dataset.lengths)
        running = zip(lengths, accumulate(map(dataset.lengths.__getitem__, lengths)), strict=True)
        leaders = np.argsort(-dataset.counts, kind="stable")[:_COMMONEST_ITEMS].tolist()
        return cls(
            dataset.baskets,
            len(dataset.names),
            lengths[0],
            next(length for length, baskets in running if 2 * baskets >= dataset.baskets),
            int(dataset.counts.sum()) / dataset.baskets,
            lengths[-1],
            [(dataset.names[item], int(dataset.counts[item])) for item in leaders],
        )
