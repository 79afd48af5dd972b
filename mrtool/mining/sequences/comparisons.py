"""What chance is for a rule "X, then Y": three comparisons, each with one dull explanation.

| The pairs with X first are compared with | That rules out |
| the other steps of the same customer | customers who just like both |
| the pairs of about the same time | seasons and promotions |
| the pairs of about the same sizes | large baskets |

All three leave out the pairs whose first basket has Y already, so buying Y again is no evidence.
The last two also leave out the pairs that are really two receipts of one visit.
A rule must pass each at the full standard. So if any one of the explanations is the whole truth,
the chance that some rule passes is at most the level.

In a stratum (see `kernels.strata`) chance gives a hypergeometric count. That holds for a customer's
baskets in a random order too, given the number of runs of baskets with Y: each run is as likely to
follow any other basket, or to come first. Such a count is a sum of independent trials, and so is
the total of all strata, whose tail a binomial one therefore bounds.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import CUSTOMER_COLUMN, TIME_COLUMN, list_lengths
from mrtool.engine import Groups, Job, JobResult, Part, Runner, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_lists, to_numpy
from mrtool.engine.batches import coalesce_batches
from mrtool.engine.keys import stable_hashes
from mrtool.jit import Floats, Longs
from mrtool.mining.kernels.strata import (
    EXPECTED_UNIT,
    STRATUM_FIELDS,
    CandidateSequences,
    Stratum,
    StratumTallies,
    tally_strata,
)
from mrtool.mining.results.filters import filter_batch
from mrtool.mining.sequences.histories import list_totals
from mrtool.mining.sequences.input import PairedInput

_VISIT_SECONDS = 3600
_VISIT_SHARE_OF_MEAN_WAIT = 0.01
"""A wait under both of these is within one visit. Where all waits are short, few of them are."""
_SLICES_PER_TASK_MEMORY = 64  # A candidate's tallies and their copies are ten times its size.


def compare_with_chance(
    candidates: list[Part],
    pairs: PairedInput,
    min_ratio: float,
    min_surprise: float,
    runner: Runner,
) -> JobResult:
    """Return the candidates that pass every comparison. Each has its `x`, `y` and `count`.

    The result also has `expected` and `surprise`, from the comparisons that explain most, and then
    `forward` and `backward`, as in `StratumTallies`.
    """
    min_wait = min(_VISIT_SECONDS, _VISIT_SHARE_OF_MEAN_WAIT * pairs.mean_wait_seconds)
    by_time, by_sizes = (
        runner.run(_SortPairs(pairs.n_items, min_wait, by_size), pairs.dataset.parts).parts()
        for by_size in (False, True)
    )
    histories = [part.data for part in pairs.histories.parts]
    job = _CompareJob(histories, by_time, by_sizes, pairs.n_items, min_ratio, min_surprise)
    job.reducers = runner.settings.width
    return runner.run(job, candidates)


@dataclass
class _CompareJob(Job):
    """A reducer takes as many candidates at a time as it can, and reads every row for them."""

    histories: list[Part]
    by_time: list[Part]
    by_sizes: list[Part]
    n_items: int
    min_ratio: float
    min_surprise: float
    name = "sequences"
    key = ("x",)
    streams_groups = True

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        slice_bytes = task.memory_bytes // _SLICES_PER_TASK_MEMORY
        for candidates in coalesce_batches((grouped.records for grouped in groups), slice_bytes):
            size = candidates.num_rows
            columns = {name: candidates[name] for name in ("x", "y", "count")}
            rules = batch_of(**columns, expected=np.zeros(size), surprise=np.full(size, np.inf))
            for rows in (self.histories, self.by_time, self.by_sizes):
                if rules.num_rows > 0:
                    rules = self._compare(rules, rows, task)
            if rules.num_rows > 0:
                yield rules

    def _compare(self, rules: pa.RecordBatch, rows: list[Part], task: Task) -> pa.RecordBatch:
        columns = {name: to_numpy(rules[name]) for name in rules.schema.names}
        starts = offsets_of(np.bincount(columns["x"], minlength=self.n_items))
        tallies = self._tally(CandidateSequences(starts, columns["y"]), rows, task)
        if rows is self.histories:
            columns |= {"forward": tallies.forward, "backward": tallies.backward}
        expected = tallies.expected / EXPECTED_UNIT
        surprises = binomial_surprises(tallies.counts, tallies.trials, expected)
        # The pairs that were not compared are taken as explained.
        all_expected = expected + (columns["count"] - tallies.counts)
        columns["expected"] = np.maximum(columns["expected"], all_expected)
        columns["surprise"] = np.minimum(columns["surprise"], surprises)
        is_large = tallies.counts >= self.min_ratio * expected
        return filter_batch(batch_of(**columns), is_large & (surprises >= self.min_surprise))

    def _tally(
        self, candidates: CandidateSequences, rows: list[Part], task: Task
    ) -> StratumTallies:
        is_history = rows is self.histories
        tallies = StratumTallies(
            *np.zeros((len(StratumTallies._fields), len(candidates.consequents)), np.int64)
        )
        stratum = Stratum(
            rows_by_id=np.zeros(2 * self.n_items, np.int64),
            items=np.zeros(self.n_items, np.int32),
            state=np.zeros(STRATUM_FIELDS, np.int64),
        )
        for batch in (batch for part in rows for batch in part.batches(task.files)):
            task.progress()
            offsets, ids = to_lists(batch["items"])
            groups = to_numpy(batch[CUSTOMER_COLUMN if is_history else "group"])
            if batch.num_rows > 0:
                tally_strata(offsets, ids, groups, stratum, candidates, is_history, tallies)
        no_ids = np.empty(0, np.int32)
        tally_strata(
            no_ids, no_ids, np.empty(0, np.int64), stratum, candidates, is_history, tallies
        )
        return tallies


def binomial_surprises(counts: Longs, trials: Longs, expected: Floats) -> Floats:
    """Return s, where so many successes of independent trials have a chance of exp(-s) or less.

    The trials' chances add up to `expected`. If they differ, a count over `expected + 1` is rarer
    than if they are equal (Hoeffding, 1956). Ten heads in ten tosses have a chance of 1 in 1,024,
    and nine or more have 1 in 93:

    >>> surprises = binomial_surprises(np.array([10, 9, 5]), np.full(3, 10), np.full(3, 5.0))
    >>> np.exp(surprises).round().tolist()
    [1024.0, 85.0, 1.0]
    """
    surprises = np.zeros(len(counts))
    is_high = counts >= expected + 1
    hits, tries, mean = (
        column[is_high].astype(np.float64) for column in (counts, trials, expected)
    )
    misses = tries - hits
    chernoff = hits * np.log(hits / mean) + misses * np.log(misses.clip(min=1) / (tries - mean))
    # Stirling's formula bounds the tail's first term, and each later one is at most `fall` times
    # the one before it.
    fall = misses * mean / ((hits + 1) * (tries - mean))
    factors = np.sqrt(2 * np.pi * hits * misses / tries) * (1 - fall)
    surprises[is_high] = chernoff + np.log(factors.clip(min=1))
    return surprises


@dataclass
class _SortPairs(Job):
    """Sorts the pairs by the time of their second basket, or else by their sizes.

    Then a `group` has the pairs whose first baskets are within a factor of two in size, in the
    order of the second's size. Ties are shuffled, since the ids of customers may mean something.
    """

    n_items: int
    min_wait_seconds: float
    by_size: bool
    name = "neighbours"
    key = ("group",)
    order = ("place", "tie_break")
    reducers = 1
    streams_groups = True

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        is_first = np.arange(2 * self.n_items) < self.n_items
        for batch in batches:
            pairs = filter_batch(batch, to_numpy(batch["wait"]) >= self.min_wait_seconds)
            groups, places = np.zeros(pairs.num_rows, np.int64), to_numpy(pairs[TIME_COLUMN])
            if self.by_size:
                first_sizes = list_totals(pairs["items"], is_first)
                groups = np.frexp(first_sizes)[1].astype(np.int64)
                places = list_lengths(pairs["items"]) - first_sizes
            tie_breaks = stable_hashes(pairs, [CUSTOMER_COLUMN, TIME_COLUMN])
            yield batch_of(items=pairs["items"], group=groups, place=places, tie_break=tie_breaks)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        return (grouped.records.select(["items", "group"]) for grouped in groups)
