"""Mining at one threshold for a user, who gets events, results in order, and a summary."""

from collections.abc import Generator
from typing import TYPE_CHECKING

import numpy as np

from mrtool.dataset.items import NameTable
from mrtool.engine import Runner
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.mining.events import MiningFinished, MiningStarted
from mrtool.mining.measures import CONSEQUENT_GROUPS
from mrtool.mining.pipeline import CANDIDATE_RULES_PER_ITEMSET, MiningPipeline
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import shown_measures, sort_measure
from mrtool.mining.query.spec import SearchSpec, has_filters
from mrtool.mining.results.groups import WithGroupCounts
from mrtool.mining.results.job import Encoder, SortedResultJob
from mrtool.mining.results.order import ResultOrder
from mrtool.mining.results.schema import ResultSchema
from mrtool.mining.sequences.names import WithMergedNames
from mrtool.options.query import DEFAULT_MAX_RESULTS, TARGETS_WITHOUT_SUPPORT, QueryOptions

if TYPE_CHECKING:
    from mrtool.mining.findings.pipeline import TestedPipeline
    from mrtool.mining.recommend.pipeline import RecommendationPipeline
    from mrtool.mining.sequences.repeats import RepeatsPipeline


class Miner:
    """Mines a query whose thresholds are settled. No job runs until `results` is read."""

    schema: ResultSchema
    """This is ready at once, so that a writer can be made before there are results."""
    summary: MiningFinished
    """This is set when `results` has been read to its end."""

    def __init__(self, mining_input: MiningInput, query: QueryOptions, runner: Runner) -> None:
        self._query = query
        self._runner = runner
        # --max-results bounds the answer. It can raise the limits on what the answer is chosen
        # from, but it never lowers them.
        max_itemsets = max(query.max_results, DEFAULT_MAX_RESULTS)
        max_rules = max(query.max_results, CANDIDATE_RULES_PER_ITEMSET * DEFAULT_MAX_RESULTS)
        self._pipeline: MiningPipeline | TestedPipeline | RepeatsPipeline | RecommendationPipeline
        if query.target in TARGETS_WITHOUT_SUPPORT:
            self._pipeline = _pipeline_without_support(mining_input, query, runner)
            self._min_count = self._pipeline.min_count
        else:
            spec = SearchSpec.from_query(query, mining_input, max_itemsets)
            self._pipeline = MiningPipeline(
                mining_input, query, spec, runner, max_candidate_rules=max_rules
            )
            self._min_count = spec.min_count
        dataset = mining_input.dataset
        frequent = self._pipeline.items
        names, n_items = frequent.names, len(dataset.names)
        if query.has_pairs:  # An item then has an id for each basket of a pair.
            distinct = NameTable()
            self._merged_indices = distinct.add(names)
            names, n_items = distinct.names(), n_items // 2
        runner.emit(MiningStarted(dataset.baskets, n_items, len(names)))
        self._is_group = np.isin(frequent.ids, mining_input.ancestors.items)
        self.schema = ResultSchema(
            query.kind,
            names,
            mining_input.totals,
            shown_measures(query),
            has_groups=query.target == "findings",
            is_next=query.has_pairs,
        )

    def results(self, encode: Encoder, flow: FinalJobRunner[Answer]) -> Generator[Answer]:
        """Stream the results, after the workers have put each batch through `encode`.

        `flow` runs the last job and delivers its output. `Runner.stream` is one.
        """
        query = self._query
        if query.has_pairs:
            encode = WithMergedNames(self._merged_indices, encode)
        if CONSEQUENT_GROUPS in self.schema.measures:
            encode = WithGroupCounts(self._is_group, encode)
        job, splits = self._pipeline.prepare_last_job(encode, listener=self._runner.emit)
        valuer = self._pipeline.valuer
        if valuer and not valuer.can_wait:
            job, splits = valuer.add_to_job(job, splits)
        if query.top or query.sort:
            job = SortedResultJob.from_job(job, self._order(), query.top)
        last_job = job
        if valuer and valuer.can_wait:
            last_job, splits = valuer.add_after_job(job, splits)
        yield from flow(last_job, splits)
        self.summary = self._summarize(job.total)

    def _order(self) -> ResultOrder:
        schema = self.schema
        measure = sort_measure(self._query)
        return ResultOrder(schema.kind, measure, schema.totals, len(self._pipeline.items))

    def _summarize(self, found: int) -> MiningFinished:
        query = self._query
        return MiningFinished(
            target=query.target,
            found=found,
            reported=min(found, query.top) if query.top else found,
            baskets=self.schema.totals.baskets,
            min_count=self._min_count,
            confidence=float(query.confidence) if query.kind == "rules" else None,
            is_narrowed=has_filters(query),
            is_next=query.has_pairs,
        )


def _pipeline_without_support(
    mining_input: MiningInput, query: QueryOptions, runner: Runner
) -> "TestedPipeline | RepeatsPipeline | RecommendationPipeline":
    """Return the pipeline of a target that needs no support, which other runs need not import."""
    if query.target == "recommendations":
        from mrtool.mining.recommend.pipeline import RecommendationPipeline

        return RecommendationPipeline(mining_input, query, runner)
    from mrtool.mining.findings.negative import NegativePipeline
    from mrtool.mining.findings.pipeline import FindingsPipeline

    if query.has_pairs:
        from mrtool.mining.sequences.findings import SequencePipeline
        from mrtool.mining.sequences.input import PairedInput
        from mrtool.mining.sequences.repeats import RepeatsPipeline

        assert isinstance(mining_input, PairedInput)
        return (SequencePipeline if query.is_next else RepeatsPipeline)(mining_input, query, runner)
    pipeline = FindingsPipeline if query.target == "findings" else NegativePipeline
    return pipeline(mining_input, query, runner)
