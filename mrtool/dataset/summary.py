"""The short description of a dataset that `mrtool init` gives."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mrtool.dataset.transactions import Dataset

_COMMONEST_ITEMS = 10


@dataclass(frozen=True)
class DatasetSummary:
    """A summary has the numbers of baskets and of distinct items, and the baskets' lengths."""

    baskets: int
    items: int
    min_length: int
    median_length: int
    mean_length: float
    max_length: int
    commonest: list[tuple[str, int]]
    """These are the ten most frequent items, each with its count, the most frequent first."""

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "DatasetSummary":
        """Summarize a dataset from its totals, without reading its baskets."""
        commonest = np.argsort(-dataset.counts, kind="stable")[:_COMMONEST_ITEMS].tolist()
        return cls(
            baskets=dataset.baskets,
            items=len(dataset.names),
            min_length=min(dataset.lengths),
            median_length=_median_length(dataset.lengths),
            mean_length=int(dataset.counts.sum()) / dataset.baskets,
            max_length=max(dataset.lengths),
            commonest=[(dataset.names[item], int(dataset.counts[item])) for item in commonest],
        )


def _median_length(lengths: Counter[int]) -> int:
    """Return the length of the middle basket, or the shorter of the two middle ones."""
    ascending = sorted(lengths)
    baskets_so_far = np.cumsum([lengths[length] for length in ascending])
    return ascending[np.searchsorted(2 * baskets_so_far, lengths.total())]
