"""The mining input: the baskets of a query, and what is known of their items.

It does not depend on any threshold, so it is prepared once, and trial runs share it.
"""

from dataclasses import dataclass
from fractions import Fraction

from mrtool.dataset.baskets import VALUES_COLUMN
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.mining.events import BasketsHeldOut
from mrtool.mining.measures import BasketTotals
from mrtool.mining.query.constraints import ItemConstraints
from mrtool.mining.query.measure_names import shown_values
from mrtool.mining.query.sample import sample_baskets
from mrtool.mining.query.taxonomy import Ancestors, apply_taxonomy
from mrtool.mining.query.values import ValuedBaskets, choose_decimals
from mrtool.options.query import QueryOptions


@dataclass(frozen=True)
class MiningInput:
    """The baskets to mine, with any holdout, taxonomy and constraints. All use one set of ids."""

    dataset: Dataset
    held_out: Dataset | None
    ancestors: Ancestors
    constraints: ItemConstraints
    as_read: Dataset
    """The dataset before a taxonomy or a holdout changed it. Its items have the same ids."""
    tested_query: QueryOptions | None = None
    """If limits are chosen by their results, `--significant` counts the tests of this query."""
    has_lost_constant_items: bool = False
    """Whether `constraints` also ban the items that are in every basket."""
    valued: ValuedBaskets | None = None
    """This is set if the query names the measure `value`."""

    @classmethod
    def from_dataset(
        cls, dataset: Dataset, query: QueryOptions, runner: Runner, *, ignore_case: bool
    ) -> "MiningInput":
        """Apply a query's taxonomy, item patterns and holdout to a dataset.

        `ignore_case` says how the dataset was read, so that the taxonomy is read in the same way.
        """
        as_read = dataset
        if shown_values(query):
            dataset = dataset.with_details(VALUES_COLUMN)
        ancestors = Ancestors.empty()
        if query.taxonomy is not None:
            dataset, ancestors = apply_taxonomy(dataset, query.taxonomy, ignore_case, runner)
        constraints = ItemConstraints.from_query(query, dataset, runner.emit)
        held_out = None
        if query.holdout:
            dataset, held_out = _split_holdout(dataset, query.holdout, query.seed, runner)
        valued = None
        if shown_values(query):
            decimals = choose_decimals(as_read, 1 + ancestors.most_per_item, runner)
            valued = ValuedBaskets(dataset.parts, held_out.parts if held_out else [], decimals)
            dataset = dataset.with_details()  # so that the search does not read them
        return cls(dataset, held_out, ancestors, constraints, as_read, valued=valued)

    @property
    def totals(self) -> BasketTotals:
        """These are the numbers of baskets that measures are relative to."""
        return BasketTotals(self.dataset.baskets, self.held_out.baskets if self.held_out else 0)


def _split_holdout(
    dataset: Dataset, share: Fraction, seed: int, runner: Runner
) -> tuple[Dataset, Dataset]:
    """Return the baskets to mine, and the random share of them that is held out."""
    total = dataset.baskets
    holdout_size = round(share * total)
    if holdout_size in (0, total):
        raise UsageError(
            f"--holdout would leave one side with none of the {total:,} baskets; "
            "give a share nearer to 50%, or more baskets"
        )
    held_out = sample_baskets(dataset, range(holdout_size), seed, runner)
    mined = sample_baskets(dataset, range(holdout_size, total), seed, runner)
    runner.emit(BasketsHeldOut(mined.baskets, holdout_size, seed))
    return mined, held_out
