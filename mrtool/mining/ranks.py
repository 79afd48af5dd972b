"""The frequent items of one run, in the two orders that it needs."""

from dataclasses import dataclass

import numpy as np

from mrtool.data.dataset import Dataset
from mrtool.data.names import Names
from mrtool.native import Floats, Ints


@dataclass(frozen=True)
class FrequentItems:
    """The search knows an item by its rank, commonest first, and results know it by its label.

    A label is a position in `names`, which has whole numbers first, by value, and then all other
    names by code point. Equal counts are ranked by label, so the order of baskets never matters.
    """

    names: Names
    ranks: Ints
    """By the dataset's item id, and -1 for an item that is not frequent."""
    labels: Ints
    """By rank."""
    counts: Ints
    """By rank."""

    @classmethod
    def of(cls, dataset: Dataset, min_count: int) -> "FrequentItems":
        ids = np.flatnonzero(dataset.counts >= min_count)
        keys = [
            b"0%8d%b" % (len(name), name) if name.isdigit() else b"1" + name
            for name in dataset.names.take(ids)
        ]
        ids = ids[sorted(range(len(keys)), key=keys.__getitem__)]
        labels = np.argsort(-dataset.counts[ids], kind="stable").astype(np.int32)
        ranks = np.full(len(dataset.names), -1, np.int32)
        ranks[ids[labels]] = np.arange(len(ids))
        counts = dataset.counts[ids[labels]].astype(np.int32)
        return cls(dataset.names.take(ids), ranks, labels, counts)

    def projection_sizes(self, baskets: int) -> Floats:
        """By rank, how many entries each projection would have if items were independent."""
        counts = self.counts.astype(np.float64)
        return counts * (1 + (np.cumsum(counts) - counts) / baskets)

    def __len__(self) -> int:
        return len(self.labels)
