"""The search for the highest minimum count that gives enough results, by trials at falling counts.

Usually the first trial that has enough settles it: if 1,000 rules are wanted, and the 1,000th most
frequent rule of that trial is in 57 baskets, the answer is 57. If a trial gives up instead, the
search bisects between its count and the last one that gave too few.
"""

import math
import time
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from mrtool.engine import Runner
from mrtool.mining.query.input import MiningInput
from mrtool.mining.trial import TrialResult, run_trial
from mrtool.options.query import QueryOptions

_MAX_TRIAL_SLOWDOWN = 3  # A trial at a lower count may take so many times as long as the last.


class Deadline:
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


class Outcome(NamedTuple):
    """A minimum count, and why it may not give enough results, as in `SupportChosen`."""

    min_count: int
    stopped_by: Literal["floor", "work", "tie", "value"] | None
    results: int | None = None
    """The number of results at that count, or None if its trial gave up."""


@dataclass
class MinCountSearch:
    """A search for the highest minimum count that gives `wanted` results."""

    mining_input: MiningInput
    query: QueryOptions
    runner: Runner
    wanted: int
    max_results: int
    """A trial may give up when it has more results than this."""
    floor: int
    """The lowest count that may be tried."""
    high: int
    """The lowest count that is known to give too few results. It carries over between runs."""
    results_at_high: int = 0
    itemsets_at_high: int = 0
    tolerance: float = 0.0
    """Bisection may end when its two counts differ by this share."""

    def run(
        self, first_count: int, *, max_itemsets: int, deadline: Deadline | None = None
    ) -> Outcome:
        """Step down until a count gives enough results or too much work, and then bisect."""
        low: Outcome | None = None  # The highest count that did so.
        count = max(self.floor, first_count)
        while deadline is None or deadline.begin_trial():
            trial = self._run_trial(count, max_itemsets)
            # Lowering the count only adds results, except that it can replace maximal itemsets.
            if trial.cutoff is not None and self.query.target != "maximal":
                self.high = trial.cutoff.min_count + 1
                self.results_at_high = trial.cutoff.results_above
                return Outcome(trial.cutoff.min_count, None, trial.cutoff.results)
            if trial.cutoff is not None or trial.has_too_many_results:
                low = Outcome(count, None, trial.results)
            elif trial.results is None:
                low = Outcome(count, "work")
            else:
                self.high = count
                self.results_at_high = trial.results
                self.itemsets_at_high = trial.itemsets or 0

            if low is None:
                if self.high <= self.floor:
                    return Outcome(self.floor, "floor", self.results_at_high)
                count = self._step_down()
            elif self._is_settled(low):
                return low
            else:
                geometric_mean = math.isqrt(low.min_count * self.high)
                count = max(low.min_count + 1, geometric_mean)
        return Outcome(0, "work") if low is None else low

    def _run_trial(self, min_count: int, max_itemsets: int) -> TrialResult:
        return run_trial(
            self.mining_input,
            replace(self.query, min_count=min_count),
            self.runner,
            max_results=self.max_results,
            max_itemsets=max_itemsets,
            wanted=self.wanted,
        )

    def _is_settled(self, low: Outcome) -> bool:
        """Return whether bisection is done. Where work grows too much is found only to 0.5%."""
        tolerance = max(1, low.min_count // 200) if low.stopped_by == "work" else 1
        return self.high - low.min_count <= max(tolerance, self.tolerance * low.min_count)

    def _step_down(self) -> int:
        """Return a count, from 30% to 85% of `high`, that may give three times the results wanted.

        The number of results mostly varies as the count to a power between -2 and -3.
        """
        factor = (self.results_at_high / (3 * self.wanted)) ** 0.4
        factor = min(0.85, max(0.3, factor))
        return max(self.floor, int(self.high * factor))
