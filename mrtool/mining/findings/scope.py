"""The scope of a search for findings: its items, what chance expects of them, and its standard."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.jit import Ints, Longs
from mrtool.mining.findings.chance import ChanceModel
from mrtool.mining.findings.singles import count_singles, without_singles
from mrtool.mining.findings.standard import (
    DEFAULT_LEVEL,
    DEFAULT_MIN_COUNT,
    MIN_ASKED_RATIO,
    MIN_RATIO,
    Standard,
    highest_surprises,
)
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.spec import DROPPED, ORDINARY
from mrtool.mining.query.taxonomy import Ancestors
from mrtool.options.query import QueryOptions


@dataclass(frozen=True)
class Scope:
    """What all steps of a search share. Its arrays are by name index."""

    dataset: Dataset
    """Its totals are those of the baskets among which chance is judged: see `singles`."""
    all_baskets: int
    all_counts: Longs
    """These two are the totals of all baskets, which results show."""
    items: FrequentItems
    standard: Standard
    model: ChanceModel
    counts: Longs
    classes: Ints
    """Each item's class in the model."""
    item_masks: Longs
    """Each item's bit mask of `ItemConstraints`."""
    requirements: list[NDArray[np.bool_]]
    """For each pattern that a result must match, whether each item does."""

    @classmethod
    def from_query(cls, query: QueryOptions, mining_input: MiningInput, runner: Runner) -> "Scope":
        """Choose the items that could be in a result, and fit the model."""
        dataset, without_ancestors = _judged_baskets(mining_input, runner)
        constraints = mining_input.constraints
        min_count = query.count_needed(mining_input.dataset.baskets) or DEFAULT_MIN_COUNT
        is_allowed = ~constraints.items_matching(constraints.bits.exclude)
        is_allowed &= dataset.counts >= min_count
        requirements = [constraints.items_matching(bit) for bit in constraints.requirement_bits()]
        standard = Standard(
            level=float(query.significant or DEFAULT_LEVEL),
            min_count=min_count,
            items=int(is_allowed.sum()),
            required_items=min(
                int((one & is_allowed).sum()) for one in [is_allowed, *requirements]
            ),
            has_only_pairs=query.target == "negative" or query.lengths[-1] == 2,
            min_pair_ratio=MIN_ASKED_RATIO if requirements else MIN_RATIO,
        )
        is_allowed &= highest_surprises(dataset.counts, dataset.baskets) >= standard.min_surprise(2)
        roles = np.where(is_allowed, ORDINARY, DROPPED).astype(np.uint8)
        items = FrequentItems.from_dataset(dataset, min_count, roles, mining_input.ancestors)

        model = ChanceModel.fit(without_ancestors.counts, without_ancestors.lengths)
        counts = dataset.counts[items.ids]
        return cls(
            dataset=dataset,
            all_baskets=mining_input.dataset.baskets,
            all_counts=mining_input.dataset.counts[items.ids],
            items=items,
            standard=standard,
            model=model,
            counts=counts,
            classes=model.classes_of(counts / max(1, dataset.baskets)),
            item_masks=constraints.item_masks[items.ids],
            requirements=[one[items.ids] for one in requirements],
        )

    @property
    def baskets(self) -> int:
        return self.dataset.baskets

    @property
    def is_required(self) -> NDArray[np.bool_]:
        """Return whether each item is one that the query asks about."""
        return reduce(np.logical_or, self.requirements, np.zeros(len(self.items), np.bool_))

    @property
    def ranks(self) -> Ints:
        """Return each item's rank."""
        return self.items.ranks[self.items.ids]


def _judged_baskets(mining_input: MiningInput, runner: Runner) -> tuple[Dataset, Dataset]:
    """Return the baskets among which chance is judged, with a taxonomy's ancestors and without.

    Ancestors take no place in a basket, so the model is fitted without them.
    """
    dataset, ancestors = mining_input.dataset, mining_input.ancestors
    plain = mining_input.as_read if ancestors else dataset
    # With both a taxonomy and a holdout, the plain baskets are not just the mined ones.
    singles = count_singles(plain, runner) if plain.baskets == dataset.baskets else None
    if singles is None:
        return dataset, plain
    return (
        without_singles(dataset, singles, ancestors),
        without_singles(plain, singles, Ancestors.empty()),
    )
