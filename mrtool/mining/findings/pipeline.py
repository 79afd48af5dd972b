"""The steps from baskets to findings. The package's docstring has the map."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from mrtool.dataset.parts import with_weights
from mrtool.engine import BatchSplit, Event, JobResult, Listener, Runner, Split
from mrtool.engine.arrays import from_numpy, offsets_of, to_numpy
from mrtool.jit import Ints, Longs
from mrtool.mining.chunks import NO_MERGING
from mrtool.mining.findings.counting import NO_ITEM, count_in_rows
from mrtool.mining.findings.events import FindingsCapped, PatternsTested
from mrtool.mining.findings.families import FamilyFinder
from mrtool.mining.findings.leads import Leads, are_confident, stack_padded
from mrtool.mining.findings.longer import LongerLeads
from mrtool.mining.findings.redundancy import Redundancy
from mrtool.mining.findings.results import findings_batch
from mrtool.mining.findings.sample import RankAndSampleJob, gather_sample
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.ties import TIES_PER_ITEM, TieGraph, find_ties, select_pairs
from mrtool.mining.findings.triples import screen_common_triples
from mrtool.mining.kernels.pairs import Pairs
from mrtool.mining.measures import HOLDOUT_PREFIX
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import value_conditions
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.mining.recode import RankJob, Recoder
from mrtool.mining.results.filters import ResultFilter
from mrtool.mining.results.job import Encoder, ResultJob, ResultPlan, in_small_batches
from mrtool.mining.value import valuer_for
from mrtool.options.query import QueryOptions

MAX_FINDINGS = 1000
"""The search stops at this many findings, unless `--top` asks for more."""


class TestedPipeline:
    """The base of the pipelines whose results are tested against chance, and need no support."""

    def __init__(self, mining_input: MiningInput, query: QueryOptions, runner: Runner) -> None:
        self._input = mining_input
        self._query = query
        self._runner = runner
        self._scope = Scope.from_query(query, mining_input, runner)
        self.items = self._scope.items
        self.min_count = self._scope.standard.min_count
        self._result_plan: ResultPlan | None = None
        self._recoder = Recoder.for_counting(self.items, runner)
        item_data = runner.share(item_masks=self._scope.item_masks)
        self._filter = ResultFilter(
            query, mining_input.totals, item_data, mining_input.constraints.bits
        )
        self.valuer = valuer_for(query, mining_input, self.items, runner)

    def prepare_last_job(
        self, encode: Encoder, listener: Listener
    ) -> tuple[ResultJob, Sequence[Split]]:
        """Run every job but the last, unless that has been done, and return it with its splits."""
        query = self._query
        plan = self._result_plan
        if plan is None:
            listener(self._tested_event())
            plan = self._plan(listener) if len(self.items) > 1 else ResultPlan(in_small_batches, [])
            self._result_plan = plan
        limit = ResultLimit.from_query(query)
        return ResultJob(query.kind, plan.produce, limit, encode, self._filter), plan.splits

    def _tested_event(self) -> Event:
        standard = self._scope.standard
        return PatternsTested(self._query.target, standard.items, standard.tests(2), standard.level)

    def _plan(self, listener: Listener) -> ResultPlan:
        raise NotImplementedError

    def _find_ties(self, ranked: JobResult, max_findings: int) -> tuple[Pairs, Redundancy]:
        max_ties = TIES_PER_ITEM * max_findings
        ties = find_ties(self._scope, self._recoder, ranked, max_ties, self._runner)
        return ties, Redundancy(self._scope, self._input.as_read.table, ties)


class FindingsPipeline(TestedPipeline):
    """The jobs count, and the driver then makes the findings from what is left, which is little."""

    def _plan(self, listener: Listener) -> ResultPlan:
        scope = self._scope
        max_findings = max(MAX_FINDINGS, self._query.top or 0)
        first_positions = offsets_of([part.rows for part in scope.dataset.parts])
        job = RankAndSampleJob(self._recoder, first_positions, max_weight=NO_MERGING)
        ranked = self._runner.run(job, with_weights(scope.dataset.parts))

        ties, redundancy = self._find_ties(ranked, max_findings)
        ties = select_pairs(ties, ~redundancy.is_lineage(ties.rarer, ties.commoner))
        is_restatement = redundancy.is_restatement(ties.rarer, ties.commoner)
        min_surprise = scope.standard.min_surprise(2)
        graph = TieGraph(select_pairs(ties, ~is_restatement), len(self.items), min_surprise)
        significant = select_pairs(ties, ties.surprises >= min_surprise)
        pieces = [*self._pair_leads(significant), *self._longer_leads(ranked, graph, redundancy)]
        leads = Leads.concatenate(pieces).best_first()

        families = list(
            islice(FamilyFinder(scope, graph, redundancy).families(leads), max_findings)
        )
        if not families:
            return ResultPlan(in_small_batches, [])
        if len(families) == max_findings:
            listener(FindingsCapped(max_findings))
        layout = self._input.as_read.plan.layout
        batch = findings_batch(families, leads, scope, graph, redundancy.column_names, layout)
        chosen = leads.select(np.array([family.lead for family in families]))
        return ResultPlan(in_small_batches, [BatchSplit(self._with_holdout_counts(batch, chosen))])

    def _pair_leads(self, ties: Pairs) -> list[Leads]:
        """Return each tie as the more confident of its rules that the query allows."""
        forward = Leads.from_ties(ties, self._scope.all_counts)
        is_allowed = self._is_allowed(forward)
        rest = select_pairs(ties, ~is_allowed)
        backward = Leads.from_ties(rest, self._scope.all_counts, is_reversed=True)
        return [forward.select(is_allowed), backward.select(self._is_allowed(backward))]

    def _longer_leads(
        self, ranked: JobResult, graph: TieGraph, redundancy: Redundancy
    ) -> list[Leads]:
        scope = self._scope
        if scope.standard.has_only_pairs:
            return []
        triples = screen_common_triples(
            scope, gather_sample(ranked, len(self.items), scope.all_baskets)
        )

        def count(itemsets: Ints) -> Longs:
            return self._count(itemsets, scope.dataset.counts, ranked)

        pieces = LongerLeads(scope, self._query, graph, redundancy, count).find(triples)
        return [leads.select(self._is_allowed(leads)) for leads in pieces]

    def _count(self, itemsets: Ints, counts_by_id: Longs, ranked: JobResult) -> Longs:
        ranks = np.append(self._scope.ranks, np.int32(NO_ITEM))[itemsets]
        counts_by_rank = counts_by_id[self.items.ids[self.items.name_indices]]
        return count_in_rows(ranks, counts_by_rank, ranked.parts(), self._runner)

    def _is_allowed(self, leads: Leads) -> np.ndarray:
        """Return whether each lead satisfies the query. A holdout is measured only at the end."""
        query = self._query
        where = tuple(one for one in query.where if not one.measure.startswith(HOLDOUT_PREFIX))
        result_filter = replace(self._filter, query=replace(query, where=where))
        confidence = query.confidence
        is_allowed = np.zeros(len(leads.counts), np.bool_)
        if len(is_allowed) > 0:
            batch = leads.to_batch().append_column(
                "position", from_numpy(np.arange(len(is_allowed)))
            )
            batch = result_filter.select(batch, self._scope.item_masks)
            conditions = value_conditions(result_filter.query)
            pieces = (
                self.valuer.select(batch, conditions) if self.valuer and conditions else [batch]
            )
            for piece in pieces:
                is_allowed[to_numpy(piece["position"])] = True
        if confidence:
            is_allowed &= are_confident(leads.counts, leads.antecedent_counts, confidence)
        return is_allowed

    def _with_holdout_counts(self, findings: pa.RecordBatch, leads: Leads) -> pa.RecordBatch:
        held_out = self._input.held_out
        if held_out is None:
            return findings
        ranked = self._runner.run(RankJob(self._recoder), with_weights(held_out.parts))
        itemsets = stack_padded((leads.items, leads.antecedent, leads.consequent))
        counts = self._count(itemsets, held_out.counts, ranked).reshape(3, -1)
        for name, column in zip(
            ("count", "antecedent_count", "consequent_count"), counts, strict=True
        ):
            findings = findings.append_column(HOLDOUT_PREFIX + name, from_numpy(column))
        return findings
