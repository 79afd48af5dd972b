"""The frequent items of one run, and the three numbers by which an item is known.

- Its *item id* is its number in the dataset.
- Its *name index* is its position among the frequent items' sorted names. Results use it, so
  that sorting a list of items also sorts their names.
- Its *rank* is its position in search order. The mining algorithms use it.

If the dataset has tea (in 5 baskets), salt (in 1) and jam (in 3), and the minimum count is 2:

    name   item id   name index   rank
    tea    0         1            0
    salt   1         none         -1
    jam    2         0            1
"""

from dataclasses import dataclass

import numpy as np

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset
from mrtool.jit import Bytes, Floats, Ints, Longs
from mrtool.mining.query.spec import BARRED, DROPPED, ORDINARY, REQUIRED
from mrtool.mining.query.taxonomy import Ancestors


def name_order(names: Names) -> Longs:
    """Return the positions that sort names: whole numbers first, by value, then by code point."""
    # Of two whole numbers the shorter is the smaller, so a number's key begins with its length.
    keys = [b"0%8d%b" % (len(name), name) if name.isdigit() else b"1" + name for name in names]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


@dataclass(frozen=True)
class FrequentItems:
    """The items that meet the minimum count, with the maps between their three numbers.

    Items are ranked by role (see `query.spec.item_roles`), and within a role by falling count.
    Among equal counts, ancestors come first and then the name index decides, so the ranks do not
    depend on the order of the baskets.
    """

    names: Names
    """The name at each name index."""
    ids: Longs
    """The item id of each name index."""
    ranks: Ints
    """The rank of each item id, or -1 for an item that is infrequent or dropped."""
    name_indices: Ints
    """The name index of each rank."""
    counts: Ints
    """The count of each rank."""
    roots: range
    """The ranks that an itemset's last item may have. It starts after any items not required."""
    ancestors: Ancestors
    """The taxonomy among these items, by name index."""

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset,
        min_count: int,
        roles: Bytes | None = None,
        ancestors: Ancestors | None = None,
    ) -> "FrequentItems":
        """Select and rank the frequent items. `roles` and `ancestors` are by item id."""
        if roles is None:
            roles = np.full(len(dataset.names), ORDINARY, np.uint8)
        ids = np.flatnonzero((dataset.counts >= min_count) & (roles != DROPPED))
        ids = ids[name_order(dataset.names.take(ids))]

        if ancestors:
            ancestors = ancestors.restricted_to(ids)
            depths = np.diff(ancestors.starts)  # An item has more ancestors than its ancestors do.
        else:
            ancestors = Ancestors.empty()
            depths = np.zeros(len(ids), np.int32)

        # `lexsort` is stable, and sorts by its last key first.
        name_indices = np.lexsort((depths, -dataset.counts[ids], roles[ids])).astype(np.int32)
        ids_by_rank = ids[name_indices]
        ranks = np.full(len(dataset.names), -1, np.int32)
        ranks[ids_by_rank] = np.arange(len(ids))

        required_at, barred_at = np.searchsorted(roles[ids_by_rank], [REQUIRED, BARRED]).tolist()
        # If items are required but none of them is frequent, there are no roots.
        first_root = required_at if (roles == REQUIRED).any() else 0
        return cls(
            names=dataset.names.take(ids),
            ids=ids,
            ranks=ranks,
            name_indices=name_indices,
            counts=dataset.counts[ids_by_rank].astype(np.int32),
            roots=range(first_root, barred_at),
            ancestors=ancestors,
        )

    def projection_sizes(self, baskets: int, *, keep_rarer_items: bool = False) -> Floats:
        """Estimate the entries in each rank's projection, as if items were independent.

        A projection keeps only the items of lower rank, unless it must `keep_rarer_items`.
        """
        counts = self.counts.astype(np.float64)
        counts_of_others = counts.sum() if keep_rarer_items else np.cumsum(counts) - counts
        return counts * (1 + counts_of_others / baskets)

    def __len__(self) -> int:
        return len(self.name_indices)
