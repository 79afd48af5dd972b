"""A run at one threshold: search, condense or extract rules, and report."""

import math
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.engine import Event, Part, Runner
from mrtool.engine.arrays import to_lists
from mrtool.engine.runners import Flow
from mrtool.engine.workspace import Answer, Workspace
from mrtool.errors import LimitError
from mrtool.mining.apriori.plan import plan_apriori
from mrtool.mining.closed_maximal import condense
from mrtool.mining.count_joins import Joins
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.hybrid.plan import plan_hybrid
from mrtool.mining.measures import BEST_BY, Totals
from mrtool.mining.mrapriori.plan import plan_mrapriori
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import shown_measures
from mrtool.mining.query.narrowing import Narrowing
from mrtool.mining.query.spec import ResultLimit
from mrtool.mining.recount import SplitCounts, counts_without_roots, with_holdout
from mrtool.mining.results.filters import Selection, Unrelated, has_filters
from mrtool.mining.results.job import Encoder, ResultJob, ResultPlan, SortedResultJob, stored_plan
from mrtool.mining.results.order import Ordering
from mrtool.mining.rules.count_table import budget_for_table, share_table
from mrtool.mining.rules.extract import ExtractRules, rule_limits
from mrtool.mining.rules.jobs import plan_rule_jobs
from mrtool.options.conditions import Condition
from mrtool.options.query import DEFAULT_MAX_RESULTS, QueryOptions
from mrtool.sizes import format_size

_PLANNERS = {"hybrid": plan_hybrid, "mrapriori": plan_mrapriori, "apriori": plan_apriori}
_RULES_PER_ITEMSET = 20  # that may be tried, for each itemset that may be found


@dataclass(frozen=True)
class ResultSchema:
    """What it takes to read a batch of results. `measures` are the columns after `count`."""

    kind: str
    names: Names
    totals: Totals
    measures: tuple[str, ...]


@dataclass(frozen=True)
class MiningStarted(Event):
    """The threshold is settled, and `frequent` of the items meet it."""

    baskets: int
    items: int
    frequent: int


@dataclass(frozen=True)
class MiningFinished(Event):
    """`found` results met the thresholds, of which `reported` were asked for."""

    target: str
    found: int
    reported: int
    baskets: int
    min_count: int
    confidence: float | None


@dataclass(frozen=True)
class SignificanceSet(Event):
    """A rule is significant if its p is at most `level` over `tests`."""

    level: float
    tests: int


class Miner:
    """`legend` is ready at once, and `summary` when the results have been streamed.

    `max_itemsets` is for a trial run, and bounds what the results may be chosen from.
    """

    summary: MiningFinished
    itemsets: int | None = None
    """How many the rules were made from."""

    def __init__(
        self,
        ground: MiningInput,
        query: QueryOptions,
        runner: Runner,
        max_itemsets: int | None = None,
    ) -> None:
        self._ground, self._query, self._runner = ground, query, runner
        self._narrowing = narrowing = Narrowing(ground, query, max_itemsets)
        self._goal = narrowing.goal()
        self._items = items = FrequentItems.of(
            ground.dataset, self._goal.min_count, narrowing.roles(), ground.ancestors
        )
        self._marks = ground.marks.by_item[items.ids]
        side = runner.share(marks=self._marks, may_follow=narrowing.may_follow()[items.ids])
        self._selection = Selection(query, ground.totals, side, ground.marks.bits)
        self._is_trial = max_itemsets is not None
        if not self._is_trial:
            dataset = ground.dataset
            runner.emit(MiningStarted(dataset.baskets, len(dataset.names), len(items)))
        self.legend = ResultSchema(query.kind, items.names, ground.totals, shown_measures(query))

    def results(self, encode: Encoder, flow: Flow[Answer]) -> Generator[Answer]:
        """Stream the results, after the workers have put them through `encode`."""
        query, totals = self._query, self._ground.totals
        plan = self._rules() if query.kind == "rules" else self._itemsets()
        produce = SplitCounts(plan.produce) if self._ground.held_out else plan.produce
        job = ResultJob(query.kind, produce, self._narrowing.ceiling(), encode)
        if has_filters(query) or self._narrowing.overshoots:
            job = replace(job, select=self._selection, tried=self._tried())
        if query.top or query.sort:
            by = query.sort or BEST_BY[query.kind]
            ordering = Ordering(query.kind, by, totals, len(self._items))
            job = SortedResultJob(**vars(job), ordering=ordering, top=query.top)
        yield from flow(job, plan.splits)
        confidence = float(query.confidence) if query.kind == "rules" else None
        reported = min(job.total, query.top or job.total)
        self.summary = MiningFinished(
            query.target, job.total, reported, totals.baskets, self._goal.min_count, confidence
        )

    def _search(self) -> ResultPlan:
        items, goal, runner = self._items, self._goal, self._runner
        if not items.roots and not goal.trace:
            return stored_plan([])
        plan = _PLANNERS[self._query.algorithm](self._ground.dataset, items, goal, runner)
        if not items.ancestors:
            return plan
        return ResultPlan(
            Unrelated(plan.produce, runner.share(**vars(items.ancestors))), plan.splits
        )

    def _stored(self, plan: ResultPlan) -> list[Part]:
        job = ResultJob("itemsets", plan.produce, self._goal.ceiling)
        return self._runner.run(job, plan.splits).parts()

    def _with_subsets(self) -> tuple[list[Part], list[Part]]:
        """The itemsets, and those of their subsets that a narrowed search passed over."""
        found, subsets = self._stored(self._search()), []
        if self._items.roots.start:
            subsets = counts_without_roots(found, self._ground.dataset, self._items, self._runner)
        return found, subsets

    def _itemsets(self) -> ResultPlan:
        items, ground, runner = self._items, self._ground, self._runner
        if self._query.target == "itemsets" or self._goal.is_condensed:
            plan = self._search()
        else:
            found, subsets = self._with_subsets()
            baskets = ground.dataset.baskets
            plan = condense(self._query.target, found, subsets, len(items), baskets, runner)
        if not ground.held_out:
            return plan
        return stored_plan(with_holdout([self._stored(plan)], ground.held_out, items, runner)[0])

    def _rules(self) -> ResultPlan:
        query, ground, items, runner = self._query, self._ground, self._items, self._runner
        found, subsets = self._with_subsets()
        self.itemsets = sum(part.records for part in found)
        significance = self._significance(found)
        if ground.held_out:
            found, subsets = with_holdout([found, subsets], ground.held_out, items, runner)
        is_thesis, table = query.algorithm == "mrapriori", None
        if query.non_redundant or not is_thesis:
            table = share_table(found + subsets, len(items), runner)
        if query.non_redundant and not table:
            raise LimitError(
                "--non-redundant needs the counts of all itemsets in memory; give at least "
                f"--memory {format_size(budget_for_table(found + subsets))}, or raise --support"
            )
        self._selection = replace(self._selection, significance=significance, table=table)
        limits = rule_limits(query, ground.dataset.baskets)
        if table and not is_thesis:
            return ResultPlan(
                ExtractRules(table, limits, self._selection.side), stored_plan(found).splits
            )
        ceiling = self._tried() if has_filters(query) else self._narrowing.ceiling()
        joins = Joins(found, subsets, len(items), runner)
        return plan_rule_jobs(joins, limits, ceiling, runner, in_rounds=not is_thesis)

    def _tried(self) -> ResultLimit:
        """On what the selection is to look at."""
        if self._query.kind != "rules":
            return self._goal.ceiling
        itemsets = self._goal.ceiling.most if self._is_trial else DEFAULT_MAX_RESULTS
        most = max(_RULES_PER_ITEMSET * itemsets, 0 if self._is_trial else self._query.max_results)
        return ResultLimit("rules", most, is_final=False)

    def _significance(self, itemsets: list[Part]) -> tuple[Condition, ...]:
        """Bonferroni's correction, for every rule that the itemsets make, confident or not."""
        query = self._query
        if query.significant is None:
            return ()
        tally = partial(_count_sizes, itemsets, self._selection, self._marks)
        sizes = self._runner.submit(tally, itemsets)
        tests = sum(
            count * math.comb(size, right)
            for size, count in sizes.items()
            for right in range(query.min_consequent, min(query.max_consequent, size) + 1)
            if query.min_antecedent <= size - right <= query.max_antecedent
        )
        if not self._is_trial:
            self._runner.emit(SignificanceSet(float(query.significant), tests))
        return (Condition("fisher_p", "<=", float(query.significant / max(1, tests))),)


def _count_sizes(
    itemsets: list[Part], selection: Selection, marks: NDArray[Any], workspace: Workspace
) -> Counter[int]:
    sizes = Counter[int]()
    for batch in (batch for part in itemsets for batch in part.batches(workspace.files)):
        lengths = np.diff(to_lists(batch["items"])[0])[selection.allows(batch, marks)]
        sizes.update(dict(enumerate(np.bincount(lengths).tolist())))
    return sizes
