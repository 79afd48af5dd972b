"""The frequent items of one run, in the two orders that it needs."""

from dataclasses import dataclass

import numpy as np

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset
from mrtool.jit import Bytes, Floats, Ints, Longs
from mrtool.mining.query.taxonomy import Ancestors

# What the search does with an item. If any is REQUIRED, only itemsets with one of those are found.
USUAL, REQUIRED, BARRED, DROPPED = range(4)


def name_order(names: Names) -> Longs:
    """Whole numbers first, by value, and then all other names by code point."""
    keys = [b"0%8d%b" % (len(name), name) if name.isdigit() else b"1" + name for name in names]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


@dataclass(frozen=True)
class FrequentItems:
    """The search knows an item by its rank, and results know it by its label.

    A label is a position in `names`, which are in `name_order`. Ranks go by role, and then
    commonest first. Equal counts are ranked ancestors first and then by label, so the order of
    baskets never matters.
    """

    names: Names
    ids: Longs
    """By label, the dataset's item id."""
    ranks: Ints
    """By item id, and -1 for an item that is not frequent."""
    labels: Ints
    """By rank."""
    counts: Ints
    """By rank."""
    roots: range
    """The ranks that an itemset's last item may have."""
    ancestors: Ancestors
    """By label."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        min_count: int,
        roles: Bytes | None = None,
        ancestors: Ancestors | None = None,
    ) -> "FrequentItems":
        roles = np.zeros(len(dataset.names), np.uint8) if roles is None else roles
        ids = np.flatnonzero((dataset.counts >= min_count) & (roles != DROPPED))
        ids = ids[name_order(dataset.names.take(ids))]
        ancestors = ancestors.among(ids) if ancestors else Ancestors.none()
        depths = np.diff(ancestors.starts) if ancestors else np.zeros(len(ids))
        labels = np.lexsort((depths, -dataset.counts[ids], roles[ids])).astype(np.int32)
        ranks = np.full(len(dataset.names), -1, np.int32)
        ranks[ids[labels]] = np.arange(len(ids))
        counts = dataset.counts[ids[labels]].astype(np.int32)
        first, stop = np.searchsorted(roles[ids[labels]], [REQUIRED, BARRED]).tolist()
        roots = range(first if (roles == REQUIRED).any() else 0, stop)
        return cls(dataset.names.take(ids), ids, ranks, labels, counts, roots, ancestors)

    def projection_sizes(self, baskets: int, *, whole: bool = False) -> Floats:
        """By rank, how many entries each projection would have if items were independent."""
        counts = self.counts.astype(np.float64)
        others = counts.sum() if whole else np.cumsum(counts) - counts
        return counts * (1 + others / baskets)

    def __len__(self) -> int:
        return len(self.labels)
