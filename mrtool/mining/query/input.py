"""What a query is asked of, at any threshold: the baskets, and what is known of their items."""

from dataclasses import dataclass

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Event, Runner
from mrtool.errors import UsageError
from mrtool.mining.measures import Totals
from mrtool.mining.query.constraints import ItemConstraints
from mrtool.mining.query.sample import sample
from mrtool.mining.query.taxonomy import Ancestors, extend
from mrtool.options.query import QueryOptions


@dataclass(frozen=True)
class BasketsHeldOut(Event):
    mined: int
    held_out: int
    seed: int


@dataclass(frozen=True)
class MiningInput:
    """`dataset` and `held_out` have the same item ids, by which the others go."""

    dataset: Dataset
    held_out: Dataset | None
    ancestors: Ancestors
    marks: ItemConstraints

    @classmethod
    def of(
        cls, dataset: Dataset, query: QueryOptions, runner: Runner, *, ignore_case: bool
    ) -> "MiningInput":
        ancestors, held_out = Ancestors.none(), None
        if query.taxonomy is not None:
            dataset, ancestors = extend(dataset, query.taxonomy, ignore_case, runner)
        marks = ItemConstraints.of(dataset.names, query, runner.emit)
        if query.holdout:
            total, held = dataset.baskets, round(query.holdout * dataset.baskets)
            if held in (0, total):
                raise UsageError(
                    f"--holdout would leave one side with none of the {total:,} baskets; "
                    "give a share nearer to 50%, or more baskets"
                )
            held_out = sample(dataset, range(held), query.seed, runner)
            dataset = sample(dataset, range(held, total), query.seed, runner)
            runner.emit(BasketsHeldOut(dataset.baskets, held, query.seed))
        return cls(dataset, held_out, ancestors, marks)

    @property
    def totals(self) -> Totals:
        return Totals(self.dataset.baskets, self.held_out.baskets if self.held_out else 0)
