"""Choosing a support when the user gives none, and advising on thresholds after an empty result.

Both look for the highest minimum count that gives enough results, by trial runs at falling counts.
Usually the first trial that has enough settles it: if 1,000 rules are wanted, and the 1,000th most
frequent rule of that trial is in 57 baskets, the answer is 57. If a trial gives up instead, the
search bisects between its count and the last one that gave too few.
"""

import math
import time
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from mrtool.engine import Runner
from mrtool.mining.events import SupportChosen, ThresholdsAdvised
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.spec import has_filters
from mrtool.mining.trial import NO_RESULT_LIMIT, TrialResult, run_trial
from mrtool.options.query import QueryOptions

WANTED_RESULTS = 1000
LIGHT_ITEMSETS = 300_000
"""A quick trial may look through this many itemsets."""
HEAVY_ITEMSETS = 10_000_000
"""If quick trials are not enough to choose a support, a trial may look through this many."""

_FIRST_TRIAL_ITEMS = 8  # The first trial is at the highest count that so many items reach.
_MIN_ADVICE_SECONDS = 5
_MAX_TRIAL_SLOWDOWN = 3  # A trial at a lower count may take so many times as long as the last.


def choose_support(mining_input: MiningInput, query: QueryOptions, runner: Runner) -> QueryOptions:
    """Return the query with the highest minimum count, of at least 2, that gives enough results.

    Enough is `WANTED_RESULTS`, or `--top` if that is more. The event `SupportChosen` tells if no
    such count was found.
    """
    dataset = mining_input.dataset
    wanted = max(WANTED_RESULTS, query.top or 0)
    top_counts = np.sort(dataset.counts)[-_FIRST_TRIAL_ITEMS:]
    max_count = int(top_counts.max(initial=1))
    first_count = int(top_counts.min(initial=max_count))

    search = _MinCountSearch(mining_input, query, runner, wanted, floor=2, high=max_count + 1)
    count, stopped_by = search.run(first_count, max_itemsets=LIGHT_ITEMSETS + 2 * wanted)
    if stopped_by == "work":
        count, stopped_by = search.run(count, max_itemsets=HEAVY_ITEMSETS + 20 * wanted)
    if stopped_by == "work" and search.results_at_high > 0:
        count = search.high  # A few results are better than a run that may not end.
    runner.emit(SupportChosen(count, dataset.baskets, query.target, wanted, stopped_by))
    return replace(query, min_count=count)


def advise(mining_input: MiningInput, query: QueryOptions, seconds: float, runner: Runner) -> None:
    """Emit the thresholds at which a query with no results would have some, by quick trials.

    The advice takes a few seconds, or about as long as the `seconds` that the run itself took.
    """
    deadline = _Deadline(max(_MIN_ADVICE_SECONDS, seconds))
    confidence = _highest_confidence(mining_input, query, runner)
    min_count = _highest_count_with_a_result(mining_input, query, runner, deadline)
    runner.emit(ThresholdsAdvised(min_count, mining_input.dataset.baskets, confidence))


class _Deadline:
    """Decides whether there is time for another trial, which cannot be cut short once begun."""

    def __init__(self, seconds: float) -> None:
        self._trial_began = time.monotonic()
        self._end = self._trial_began + seconds

    def begin_trial(self) -> bool:
        """Note that a trial begins now, and return whether it is likely to end in time."""
        now = time.monotonic()
        last_trial_seconds = now - self._trial_began
        self._trial_began = now
        return now + _MAX_TRIAL_SLOWDOWN * last_trial_seconds < self._end


def _highest_confidence(
    mining_input: MiningInput, query: QueryOptions, runner: Runner
) -> float | None:
    """Return the highest confidence of a rule that meets the rest of the query, if one is found."""
    if query.kind != "rules" or query.confidence == 0:
        return None
    query = replace(query, confidence=Fraction(0))
    if not has_filters(query):
        # Moving an item to the consequent never raises confidence, so the best rule has only one.
        query = replace(query, max_consequent=1)
    trial = run_trial(
        mining_input, query, runner, max_results=NO_RESULT_LIMIT, max_itemsets=LIGHT_ITEMSETS
    )
    return trial.best_confidence if trial.results else None


def _highest_count_with_a_result(
    mining_input: MiningInput, query: QueryOptions, runner: Runner, deadline: _Deadline
) -> int | None:
    dataset = mining_input.dataset
    high = min(query.lowest_count(dataset.baskets), int(dataset.counts.max(initial=0)) + 1)
    if high <= 1 or query.support_at:
        return None
    query = replace(query, support=None)
    search = _MinCountSearch(mining_input, query, runner, wanted=1, floor=1, high=high)
    count, stopped_by = search.run(high // 2, max_itemsets=LIGHT_ITEMSETS, deadline=deadline)
    return count if stopped_by is None else None


class _Outcome(NamedTuple):
    """A minimum count, and why it may not give enough results, as in `SupportChosen`."""

    min_count: int
    stopped_by: Literal["floor", "work"] | None


@dataclass
class _MinCountSearch:
    """A search for the highest minimum count that gives `wanted` results."""

    mining_input: MiningInput
    query: QueryOptions
    runner: Runner
    wanted: int
    floor: int
    """The lowest count that may be tried."""
    high: int
    """The lowest count that is known to give too few results. It carries over between runs."""
    results_at_high: int = 0

    def run(
        self, first_count: int, *, max_itemsets: int, deadline: _Deadline | None = None
    ) -> _Outcome:
        """Step down until a count gives enough results or too much work, and then bisect."""
        low: _Outcome | None = None  # The highest count that did so.
        count = max(self.floor, first_count)
        while deadline is None or deadline.begin_trial():
            trial = self._run_trial(count, max_itemsets)
            if trial.cutoff_count is not None and self._results_are_nested:
                return _Outcome(trial.cutoff_count, None)
            if trial.cutoff_count is not None or trial.has_too_many_results:
                low = _Outcome(count, None)
            elif trial.results is None:
                low = _Outcome(count, "work")
            else:
                self.high = count
                self.results_at_high = trial.results

            if low is None:
                if self.high <= self.floor:
                    return _Outcome(self.floor, "floor")
                count = self._step_down()
            elif self._is_settled(low):
                return low
            else:
                geometric_mean = math.isqrt(low.min_count * self.high)
                count = max(low.min_count + 1, geometric_mean)
        return _Outcome(0, "work") if low is None else low

    @property
    def _results_are_nested(self) -> bool:
        """Whether the results at a count are just those of any lower count that reach it."""
        return self.query.target != "maximal" and self.query.significant is None

    def _run_trial(self, min_count: int, max_itemsets: int) -> TrialResult:
        return run_trial(
            self.mining_input,
            replace(self.query, min_count=min_count),
            self.runner,
            max_results=LIGHT_ITEMSETS + 4 * self.wanted,
            max_itemsets=max_itemsets,
            wanted=self.wanted,
        )

    def _is_settled(self, low: _Outcome) -> bool:
        """Return whether bisection is done. Where work grows too much is found only to 0.5%."""
        tolerance = max(1, low.min_count // 200) if low.stopped_by == "work" else 1
        return self.high - low.min_count <= tolerance

    def _step_down(self) -> int:
        """Return a count, from 30% to 85% of `high`, that may give three times the results wanted.

        The number of results mostly varies as the count to a power between -2 and -3.
        """
        factor = (self.results_at_high / (3 * self.wanted)) ** 0.4
        factor = min(0.85, max(0.3, factor))
        return max(self.floor, int(self.high * factor))
