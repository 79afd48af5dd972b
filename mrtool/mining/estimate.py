"""About how many results each of a ladder of supports would give, from a sample of the baskets.

A sample overstates the results near a low threshold, where many itemsets pass it by luck. So half
of the sample is mined too, and a rung on which the two disagree is marked as rough.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from mrtool.engine import Event, Runner
from mrtool.errors import UsageError
from mrtool.mining.auto_support import run_trial
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.sample import sample
from mrtool.options.query import QueryOptions

MOST_ITEMSETS, MOST_RULES = 2_000_000, 20_000_000
_MOST_BASKETS, _MOST_PAIRS = 400_000, 100_000_000
_FEWEST_IN_SAMPLE, _FEWEST_TO_TRUST = 5, 20
_AGREEMENT = 1.4
_LADDER = [Fraction(n, 100) for n in (100, 95, 90, 80, 70, 60, 50, 40, 30, 20, 15)] + [
    Fraction(n, 10**power) for power in range(2, 11) for n in (10, 5, 2)
]


@dataclass(frozen=True)
class SampleDrawn(Event):
    size: int
    baskets: int


@dataclass(frozen=True)
class SupportEstimate:
    """The results at one support. None means more than an estimate counts.

    `quality` is "exact" if every basket was used, "good" if it should be within a factor of 2, and
    otherwise "rough".
    """

    support: float
    min_count: int
    itemsets: int | None
    results: int | None
    quality: str


def estimate_counts(
    ground: MiningInput, query: QueryOptions, runner: Runner
) -> list[SupportEstimate]:
    """From the highest support that gives anything, down to one that gives too much."""
    if query.significant or query.holdout or query.support_at:
        raise UsageError(
            "--estimate cannot allow for --significant, --holdout or --support-at; leave that out"
        )
    dataset = ground.dataset
    pairs = sum(count * length**2 for length, count in dataset.lengths.items())
    size = min(dataset.baskets, _MOST_BASKETS, dataset.baskets * _MOST_PAIRS // max(1, pairs))
    size = min(dataset.baskets, max(size, 1000))
    grounds = [ground]
    if size < dataset.baskets:
        drawn = sample(dataset, range(size), query.seed, runner)
        half = sample(drawn, range(size // 2), query.seed, runner)
        grounds = [replace(ground, dataset=drawn), replace(ground, dataset=half)]
    runner.emit(SampleDrawn(size, dataset.baskets))
    return list(_rungs(grounds, dataset.baskets, query, runner))


def _rungs(
    grounds: list[MiningInput], baskets: int, query: QueryOptions, runner: Runner
) -> Iterator[SupportEstimate]:
    drawn, is_exact, last_count = grounds[0].dataset, len(grounds) == 1, 0
    for support in _LADDER:
        in_sample, min_count = support * drawn.baskets, math.ceil(support * baskets)
        if min_count == last_count or in_sample > drawn.counts.max(initial=0):
            continue
        if last_count and (min_count < 2 if is_exact else in_sample < _FEWEST_IN_SAMPLE):
            return
        asked, last_count = replace(query, support=support, min_count=None), min_count
        first, *others = (_count(ground, asked, runner) for ground in grounds)
        quality = "exact"
        if others:
            agrees = all(map(_agree, first, others[0])) and in_sample >= _FEWEST_TO_TRUST
            quality = "good" if agrees else "rough"
        yield SupportEstimate(float(support), min_count, *first, quality)
        if first[1] is None:
            return


def _count(
    ground: MiningInput, query: QueryOptions, runner: Runner
) -> tuple[int | None, int | None]:
    most = MOST_RULES if query.kind == "rules" else MOST_ITEMSETS
    trial = run_trial(ground, query, 1, most, MOST_ITEMSETS, runner)
    if query.target in ("rules", "itemsets"):
        return trial.itemsets if query.kind == "rules" else trial.results, trial.results
    return _count(ground, replace(query, target="itemsets"), runner)[0], trial.results


def _agree(first: int | None, second: int | None) -> bool:
    """A handful of results may be there or not by luck."""
    if first is None or second is None:
        return first == second
    low, high = sorted([first, second])
    return high == 0 or (low >= 10 and high <= _AGREEMENT * low)
