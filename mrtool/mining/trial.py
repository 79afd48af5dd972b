"""Trial runs, which count the results of a query without keeping them.

`auto_support` and `estimate` learn from trials what a threshold would give. A trial has tight
limits, and passing one is an outcome, not an error.
"""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.engine import Runner
from mrtool.engine.arrays import pack, to_numpy, unpack
from mrtool.jit import Longs
from mrtool.mining.measures import HOLDOUT_PREFIX
from mrtool.mining.pipeline import CANDIDATE_RULES_PER_ITEMSET, MiningPipeline
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.result_limit import NO_RESULT_LIMIT, TooManyResultsError, TooMuchWorkError
from mrtool.mining.query.spec import SearchSpec, has_filters
from mrtool.options.query import QueryOptions


class Cutoff(NamedTuple):
    """The lowest count among the most frequent results, with how many reach it and pass it."""

    min_count: int
    results: int
    results_above: int


@dataclass(frozen=True, kw_only=True)
class TrialResult:
    """What a trial learnt."""

    results: int | None
    """The number of results, or None if the trial gave up."""
    has_too_many_results: bool = False
    """Whether it gave up because of the results, and not of what they are chosen from."""
    itemsets: int | None = None
    """The number of itemsets that results were made or chosen from, if the trial got so far."""
    cutoff: Cutoff | None = None
    """That of the `wanted` most frequent results, or None if there are fewer."""
    best_confidence: float = 0.0


def run_trial(
    mining_input: MiningInput,
    query: QueryOptions,
    runner: Runner,
    *,
    max_results: int,
    max_itemsets: int,
    wanted: int = 1,
) -> TrialResult:
    """Count a query's results with the hybrid algorithm, and leave no files behind.

    The trial gives up if there are over `max_results` results, or if they would be chosen from
    over `max_itemsets` itemsets. `max_results` does not apply to a query with filters.
    """
    if not any(condition.measure.startswith(HOLDOUT_PREFIX) for condition in query.where):
        mining_input = replace(mining_input, held_out=None)  # Its counts would change nothing.

    # Each job gets only one limit. With two, timing could decide which is passed first, and so
    # the outcome. A job that filters has the limit on its candidates, and the search has the
    # limit on itemsets.
    if has_filters(query):
        max_results = NO_RESULT_LIMIT
    query = replace(
        query,
        algorithm="hybrid",
        top=None,
        sort=None,
        measures=(),
        trace=False,
        max_results=max_results,
    )
    spec = replace(SearchSpec.from_query(query, mining_input, max_itemsets), rule_limit=None)
    max_rules = CANDIDATE_RULES_PER_ITEMSET * max_itemsets

    with runner.temporary_files():
        pipeline = MiningPipeline(mining_input, query, spec, runner, max_candidate_rules=max_rules)
        try:
            return _count_results(pipeline, wanted, runner)
        except (TooManyResultsError, TooMuchWorkError) as error:
            return TrialResult(
                results=None,
                has_too_many_results=isinstance(error, TooManyResultsError),
                itemsets=pipeline.itemsets_found,
            )


def _count_results(pipeline: MiningPipeline, wanted: int, runner: Runner) -> TrialResult:
    job, splits = pipeline.prepare_last_job(_SummarizeBatch(wanted))
    if pipeline.valuer:
        job, splits = pipeline.valuer.add_to_job(job, splits)
    results_by_count = Counter[int]()
    best_confidence = 0.0
    with closing(runner.stream(job, splits)) as records:
        for record in records:
            summary = unpack(record)
            counts, results = summary["counts"].tolist(), summary["results"].tolist()
            results_by_count.update(dict(zip(counts, results, strict=True)))
            best_confidence = max(best_confidence, float(summary["confidence"][0]))
    return TrialResult(
        results=job.total,
        itemsets=pipeline.itemsets_found or max(job.candidates, job.total),
        cutoff=_cutoff(results_by_count, wanted),
        best_confidence=best_confidence,
    )


def _cutoff(results_by_count: Counter[int], wanted: int) -> Cutoff | None:
    above = 0
    for count, results in sorted(results_by_count.items(), reverse=True):
        if above + results >= wanted:
            return Cutoff(count, above + results, above)
        above += results
    return None


@dataclass(frozen=True)
class _SummarizeBatch:
    """An encoder that tallies a batch's `wanted` highest counts, and keeps its best confidence."""

    wanted: int

    def __call__(self, results: pa.RecordBatch) -> pa.RecordBatch:
        counts = to_numpy(results["count"])
        best_confidence = 0.0
        if "antecedent_count" in results.schema.names:
            best_confidence = (counts / to_numpy(results["antecedent_count"])).max()
        distinct, tallies = np.unique(_largest(counts, self.wanted), return_counts=True)
        return pack(counts=distinct, results=tallies, confidence=np.array([best_confidence]))


def _largest(values: Longs, number: int) -> Longs:
    """Return up to `number` of the largest values, and all that tie with them, in any order."""
    if len(values) <= number:
        return values
    largest: Longs = values[values >= np.partition(values, -number)[-number]]
    return largest
