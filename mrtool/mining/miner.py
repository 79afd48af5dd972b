"""A run from line space to results: rank the items, search, and extract rules."""

from collections.abc import Generator
from dataclasses import dataclass

import pyarrow as pa

from mrtool.data.dataset import Dataset
from mrtool.data.names import Names
from mrtool.engine import Event, Runner
from mrtool.mining.apriori import plan_apriori
from mrtool.mining.hybrid import plan_hybrid
from mrtool.mining.measures import BEST_BY
from mrtool.mining.mrapriori import plan_mrapriori
from mrtool.mining.ordering import Ordering
from mrtool.mining.query import Query
from mrtool.mining.ranks import FrequentItems
from mrtool.mining.report import Encoder, Report, SortedReport, stored_plan
from mrtool.mining.rules import plan_rules

_PLANNERS = {"hybrid": plan_hybrid, "mrapriori": plan_mrapriori, "apriori": plan_apriori}


@dataclass(frozen=True)
class Legend:
    """What it takes to read a batch of results."""

    target: str
    names: Names
    baskets: int


@dataclass(frozen=True)
class MiningFinished(Event):
    """`found` results met the thresholds, of which `reported` were asked for."""

    target: str
    found: int
    reported: int
    baskets: int
    min_count: int
    confidence: float | None


class Miner:
    """`legend` is ready at once, and `summary` when the results have been streamed."""

    summary: MiningFinished

    def __init__(self, dataset: Dataset, query: Query, runner: Runner) -> None:
        self._dataset, self._query, self._runner = dataset, query, runner
        self._min_count = query.count_needed(dataset.baskets)
        self._items = FrequentItems.of(dataset, self._min_count)
        self.legend = Legend(query.target, self._items.names, dataset.baskets)

    def results(self, encode: Encoder) -> Generator[pa.RecordBatch]:
        """Stream the results, after the workers have put them through `encode`."""
        query, runner, baskets = self._query, self._runner, self._dataset.baskets
        plan = stored_plan([])
        if len(self._items) or query.trace:
            plan = _PLANNERS[query.algorithm](self._dataset, self._items, query, runner)
        if query.target == "rules":
            itemsets = runner.run(Report("itemsets", plan.produce, query), plan.splits).parts()
            plan = plan_rules(itemsets, len(self._items), query, baskets, runner)
        job = Report(query.target, plan.produce, query, encode)
        if query.top or query.sort:
            by = query.sort or BEST_BY[query.target]
            ordering = Ordering(query.target, by, baskets, len(self._items))
            job = SortedReport(query.target, plan.produce, query, encode, ordering=ordering)
        yield from runner.stream(job, plan.splits)
        confidence = float(query.confidence) if query.target == "rules" else None
        reported = min(job.total, query.top or job.total)
        self.summary = MiningFinished(
            query.target, job.total, reported, baskets, self._min_count, confidence
        )
