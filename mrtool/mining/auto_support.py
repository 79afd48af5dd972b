"""Trial runs, which only count results: to choose a support, or to say what would give some."""

import math
import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
import pyarrow as pa

from mrtool.engine import Event, Runner
from mrtool.engine.arrays import pack, to_numpy, unpack
from mrtool.mining.measures import HOLDOUT
from mrtool.mining.miner import Miner
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.spec import TooManyResultsError, TooMuchWorkError
from mrtool.mining.results.filters import has_filters
from mrtool.options.query import QueryOptions

WANTED_RESULTS = 1000
LIGHT_ITEMSETS, HEAVY_ITEMSETS = 300_000, 10_000_000
_FIRST_ITEMS = 8
_ADVICE_SECONDS = 5


@dataclass(frozen=True)
class SupportChosen(Event):
    """The highest count that gives `wanted` results, unless `stopped_by` says otherwise.

    That is "floor" if even the lowest count gives fewer, and "work" if lower counts have too many
    itemsets to look through.
    """

    min_count: int
    baskets: int
    target: str
    wanted: int
    stopped_by: str | None


@dataclass(frozen=True)
class ThresholdsAdvised(Event):
    """After an empty result: each of these alone, with all else as it was, would give some."""

    min_count: int | None
    baskets: int
    confidence: float | None


@dataclass(frozen=True)
class Trial:
    """`results` is None if the trial gave up: for too many of them, or else for too much work."""

    results: int | None
    has_too_many: bool = False
    itemsets: int | None = None
    last_count: int | None = None
    """That of the last of the `wanted` commonest results, if there are so many."""
    best_confidence: float = 0.0


def run_trial(
    ground: MiningInput,
    query: QueryOptions,
    wanted: int,
    most_results: int,
    most_itemsets: int,
    runner: Runner,
) -> Trial:
    """Only one ceiling applies in each job, so that the outcome never depends on timing."""
    if not any(condition.measure.startswith(HOLDOUT) for condition in query.where):
        ground = replace(ground, held_out=None)
    most_results = 2**62 if has_filters(query) else most_results
    query = replace(query, algorithm="hybrid", top=None, sort=None, trace=False)
    counts, confidence = np.empty(0, np.int64), 0.0
    with runner.temporary():
        miner = Miner(ground, replace(query, max_results=most_results), runner, most_itemsets)
        try:
            with closing(miner.results(_Digest(wanted), runner.stream)) as digests:
                for digest in map(unpack, digests):
                    counts = _largest(np.append(counts, digest["counts"]), wanted)
                    confidence = max(confidence, *digest["confidence"])
        except (TooManyResultsError, TooMuchWorkError) as error:
            return Trial(None, isinstance(error, TooManyResultsError), miner.itemsets)
    last_count = int(counts.min()) if len(counts) == wanted else None
    return Trial(miner.summary.found, False, miner.itemsets, last_count, float(confidence))


def choose_support(ground: MiningInput, query: QueryOptions, runner: Runner) -> QueryOptions:
    """The query with the highest count, of at least 2, that gives enough results."""
    wanted, counts = max(WANTED_RESULTS, query.top or 0), np.sort(ground.dataset.counts)
    search = _CountSearch(ground, query, wanted, runner, floor=2, high=counts.max(initial=1) + 1)
    start = int(counts[-_FIRST_ITEMS:].min(initial=search.high - 1))
    count, stopped_by = search.run(start, LIGHT_ITEMSETS + 2 * wanted)
    if stopped_by == "work":
        count, stopped_by = search.run(count, HEAVY_ITEMSETS + 20 * wanted)
    if stopped_by == "work" and search.results_at_high:
        count = search.high
    runner.emit(SupportChosen(count, ground.dataset.baskets, query.target, wanted, stopped_by))
    return replace(query, min_count=count)


def advise(ground: MiningInput, query: QueryOptions, seconds: float, runner: Runner) -> None:
    """Say which threshold would give something, as far as light trials can tell.

    Advice must not take much longer than the `seconds` that the run did.
    """
    clock = _Clock(time.monotonic() + max(_ADVICE_SECONDS, seconds))
    baskets, confidence, count = ground.dataset.baskets, None, None
    if query.kind == "rules" and query.confidence:
        # Moving an item to the right never raises confidence.
        narrow = query.max_consequent if has_filters(query) else 1
        loose = replace(query, confidence=Fraction(0), max_consequent=narrow)
        trial = run_trial(ground, loose, 1, 2**62, LIGHT_ITEMSETS, runner)
        confidence = trial.best_confidence if trial.results else None
    high = min(query.lowest_count(baskets), ground.dataset.counts.max(initial=0) + 1)
    if high > 1 and not query.support_at:
        search = _CountSearch(ground, replace(query, support=None), 1, runner, floor=1, high=high)
        found, stopped_by = search.run(high // 2, LIGHT_ITEMSETS, clock)
        count = None if stopped_by else found
    runner.emit(ThresholdsAdvised(count, baskets, confidence))


@dataclass
class _Clock:
    deadline: float
    began: float = field(default_factory=time.monotonic)
    """The last trial."""

    def allows_trial(self) -> bool:
        """A trial cannot be cut short, and at a lower count it may take three times the last."""
        last, self.began = self.began, time.monotonic()
        return self.began + 3 * (self.began - last) < self.deadline


@dataclass
class _CountSearch:
    """Steps down to a count with enough results, and then bisects. `high` has too few."""

    ground: MiningInput
    query: QueryOptions
    wanted: int
    runner: Runner
    floor: int
    high: int
    results_at_high: int = 0

    def run(
        self, count: int, most_itemsets: int, clock: _Clock | None = None
    ) -> tuple[int, str | None]:
        # Otherwise the results at a count are those of any lower count that reach it.
        is_erratic = self.query.target == "maximal" or self.query.significant is not None
        low, is_enough, count = 0, False, max(self.floor, count)
        while True:
            if clock and not clock.allows_trial():
                return low, None if is_enough else "work"
            query, most = replace(self.query, min_count=count), LIGHT_ITEMSETS + 4 * self.wanted
            trial = run_trial(self.ground, query, self.wanted, most, most_itemsets, self.runner)
            if trial.last_count and not is_erratic:
                return trial.last_count, None
            if trial.results is None or trial.last_count:
                low, is_enough = count, trial.has_too_many or bool(trial.last_count)
            else:
                self.high, self.results_at_high = count, trial.results
            if self.high <= self.floor and not low:
                return self.floor, "floor"
            if low and self.high - low <= (1 if is_enough else max(1, low // 200)):
                return low, None if is_enough else "work"
            count = max(low + 1, math.isqrt(low * int(self.high))) if low else self._step_down()

    def _step_down(self) -> int:
        """Results mostly grow as the threshold to a power of -2 or -3."""
        factor = (self.results_at_high / (3 * self.wanted)) ** 0.4
        return max(self.floor, int(self.high * min(0.85, max(0.3, factor))))


@dataclass(frozen=True)
class _Digest:
    """All that a trial keeps of a batch."""

    wanted: int

    def __call__(self, results: pa.RecordBatch) -> pa.RecordBatch:
        counts = to_numpy(results["count"])
        is_rules = "antecedent_count" in results.schema.names
        best = (counts / to_numpy(results["antecedent_count"])).max() if is_rules else 0.0
        return pack(counts=_largest(counts, self.wanted), confidence=np.array([best]))


def _largest(values: np.ndarray, most: int) -> np.ndarray:
    return np.partition(values, -most)[-most:] if len(values) > most else values
