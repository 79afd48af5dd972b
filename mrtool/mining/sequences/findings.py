"""Findings about what comes next: one item and then another, more often than chance explains.

The job `pairs` counts every rule with the search that findings use, and screens it against plain
independence. The candidates that are left go through the `comparisons`.

Those rule out one explanation at a time. Two at once, such as customers who like a season's goods,
can pass them all, and so can a Y that sells with an X which is bought again. But then Y is as
common just before X as just after it. So a rule must also have a direction: clearly more customers
must buy in its order than in the other. Each customer has one vote, so no habit of a few will do.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pyarrow as pa

from mrtool.dataset.parts import with_weights
from mrtool.engine import BatchSplit, Job, JobResult, Listener, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, to_numpy
from mrtool.mining.findings.events import FindingsCapped
from mrtool.mining.findings.leads import Leads
from mrtool.mining.findings.pairs import PairSearch, plan_pairs
from mrtool.mining.findings.pipeline import MAX_FINDINGS, FindingsPipeline
from mrtool.mining.findings.ties import as_pairs
from mrtool.mining.query.taxonomy import Ancestors
from mrtool.mining.recode import RankJob
from mrtool.mining.results.filters import ResultFilter, are_unrelated, filter_batch
from mrtool.mining.results.job import Producer, ResultPlan, in_small_batches
from mrtool.mining.sequences.comparisons import binomial_surprises, compare_with_chance
from mrtool.mining.sequences.events import SequencesTested
from mrtool.mining.sequences.families import find_families, sequences_batch
from mrtool.mining.sequences.input import PairedInput
from mrtool.mining.significance import CriticalValues
from mrtool.options.query import QueryOptions

_LEADS_PER_FINDING = 5


class SequencePipeline(FindingsPipeline):
    """Plans the findings of `--target next`."""

    def __init__(self, pairs: PairedInput, query: QueryOptions, runner: Runner) -> None:
        query = replace(query, max_length=2)
        # These ancestors are not in the baskets, as those of findings are.
        super().__init__(replace(pairs, ancestors=Ancestors.empty()), query, runner)
        self._pairs = pairs
        self._level = self._scope.standard.level
        tested = replace(
            query, support=None, min_count=self.min_count, significant=Fraction(self._level)
        )
        layers = CriticalValues.from_query(tested, pairs.dataset, pairs.constraints)
        self._tests = layers.tests.get(2, 0)
        self._min_surprise = math.log(max(1, self._tests) / self._level)

    def _tested_event(self) -> SequencesTested:
        return SequencesTested(self._tests, self._level)

    def _plan(self, listener: Listener) -> ResultPlan:
        screened = self._screen()
        if not screened.parts():
            return ResultPlan(in_small_batches, [])
        min_ratio = self._scope.standard.min_pair_ratio
        compared = compare_with_chance(
            screened.parts(), self._pairs, min_ratio, self._min_surprise, self._runner
        )
        max_findings = max(MAX_FINDINGS, self._query.top or 0)
        max_leads = _LEADS_PER_FINDING * max_findings
        leads = self._best_leads(compared, max_leads)
        if len(leads.counts) == 0:
            return ResultPlan(in_small_batches, [])
        families = find_families(leads, screened.batches("companions"), self._scope)
        if len(families) >= max_findings or len(leads.counts) == max_leads:
            families = families[:max_findings]
            listener(FindingsCapped(len(families)))
        batch = sequences_batch(families, leads, self._scope)
        chosen = leads.select(np.array([family[0] for family in families]))
        return ResultPlan(in_small_batches, [BatchSplit(self._with_holdout_counts(batch, chosen))])

    def _screen(self) -> JobResult:
        scope, runner = self._scope, self._runner
        ranked = runner.run(RankJob(self._recoder), with_weights(scope.dataset.parts))
        search = PairSearch.from_scope(scope, np.ones_like(scope.model.pair_factors), runner)
        plan = plan_pairs(scope, self._recoder, ranked, search, runner)
        job = _ScreenJob(
            plan.produce,
            runner.share(name_indices=self.items.name_indices, ids=self.items.ids),
            self._pairs.ancestors.restricted_to(self.items.ids).share(runner),
            replace(self._filter, query=replace(self._query, where=())),
            self._pairs.n_items,
            self._min_surprise,
        )
        return runner.run(job, plan.splits)

    def _best_leads(self, compared: JobResult, max_leads: int) -> Leads:
        """Return the most surprising of the rules that have a direction and satisfy the query."""
        min_surprise = math.log(
            max(1, sum(part.records for part in compared.parts())) / self._level
        )
        items, counts = self.items, self._scope.all_counts
        name_indices = items.name_indices[items.ranks]  # by id
        no_items = np.empty((0, 1), np.int32)
        best = Leads(no_items, no_items, *np.empty((3, 0), np.int64), *np.empty((2, 0)))
        for batch in compared.batches():
            x, y, count, expected, surprise, forward, backward = map(to_numpy, batch.columns)
            x, y = name_indices[x], name_indices[y + self._pairs.n_items]
            leads = Leads(x[:, None], y[:, None], count, counts[x], counts[y], expected, surprise)
            votes = forward + backward
            has_direction = binomial_surprises(forward, votes, votes / 2) >= min_surprise
            leads = Leads.concatenate([best, leads.select(has_direction & self._is_allowed(leads))])
            order = np.lexsort((leads.consequent[:, 0], leads.antecedent[:, 0], -leads.surprises))
            best = leads.select(order[:max_leads])
        return best


@dataclass
class _ScreenJob(Job):
    """Gives the candidates for `compare_with_chance`.

    It also writes the `companions`, which are items that sell together in one basket, by their
    name indexes and with their count.
    """

    produce: Producer
    """It gives the batches of a `PairSearch`."""
    side_data: SideData
    ancestors: SideData
    select: ResultFilter
    n_items: int
    min_surprise: float
    name = "pairs"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        ids, n_items = arrays["ids"], self.n_items
        for batch in self.produce(batches, task):
            pairs = as_pairs(batch)
            one, other = (arrays["name_indices"][ranks] for ranks in (pairs.rarer, pairs.commoner))
            is_first, is_other_first = ids[one] < n_items, ids[other] < n_items
            companions = batch_of(one=one, other=other, count=pairs.counts)
            task.write("companions", filter_batch(companions, is_first == is_other_first))

            x, y = np.where(is_first, one, other), np.where(is_first, other, one)
            offsets = np.arange(len(x) + 1, dtype=np.int32)
            rules = batch_of(
                antecedent=from_lists(offsets, x),
                consequent=from_lists(offsets, y),
                x=ids[x].astype(np.int32),
                y=(ids[y] - n_items).astype(np.int32),
                count=pairs.counts,
            )
            is_candidate = is_first != is_other_first
            is_candidate &= pairs.surprises >= self.min_surprise
            both = from_lists(2 * offsets, np.column_stack([x, y]).ravel())
            is_candidate &= are_unrelated(both, Ancestors.load(self.ancestors, task))
            if is_candidate.any():
                rules = self.select(filter_batch(rules, is_candidate), task)
                yield rules.select(["x", "y", "count"])
