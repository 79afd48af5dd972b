"""Estimating, from a sample of the baskets, how many results each of a series of supports gives.

A sample overstates the results at a low threshold, where many itemsets pass it by luck. So half of
the sample is mined too, and an estimate on which the two disagree is marked as rough.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.mining.events import SampleDrawn
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import value_conditions
from mrtool.mining.query.sample import sample_baskets
from mrtool.mining.trial import run_trial
from mrtool.options.query import QueryOptions

MAX_ESTIMATED_ITEMSETS = 2_000_000
MAX_ESTIMATED_RULES = 20_000_000

_MIN_SAMPLE_BASKETS = 1000
_MAX_SAMPLE_BASKETS = 400_000
_MAX_SAMPLE_PAIRS = 100_000_000  # Long baskets cost more, so a sample has fewer of them.

# These two are thresholds, as numbers of baskets in the sample.
_MIN_COUNT_TO_TRY = 5
_MIN_COUNT_TO_TRUST = 20
_MIN_RESULTS_TO_COMPARE = 10  # Fewer results than this may be there or not by luck.
_MAX_DISAGREEMENT = 1.4  # This is a ratio, between the sample and its half.

# The supports fall from 100% to 15%, and then go 10%, 5%, 2%, 1%, 0.5% and so on.
_SUPPORTS = [
    *(Fraction(percent, 100) for percent in (100, 95, 90, 80, 70, 60, 50, 40, 30, 20, 15)),
    *(Fraction(step, 10**power) for power in range(2, 11) for step in (10, 5, 2)),
]


@dataclass(frozen=True)
class SupportEstimate:
    """The numbers of itemsets and of results at one support. None means too many to count.

    `quality` is "exact" if every basket was used, "good" if the numbers should be within a factor
    of 2, and otherwise "rough".
    """

    support: float
    min_count: int
    itemsets: int | None
    results: int | None
    quality: str


class _Counts(NamedTuple):
    itemsets: int | None
    results: int | None


def estimate_counts(
    mining_input: MiningInput, query: QueryOptions, runner: Runner
) -> list[SupportEstimate]:
    """Return estimates for falling supports, from the highest that any item reaches.

    They end with the first that gives too many results, or when too few baskets would meet one.
    """
    if query.significant or query.holdout or query.support_at:
        raise UsageError(
            "--estimate cannot allow for --significant, --holdout or --support-at; leave that out"
        )
    if value_conditions(query):
        raise UsageError("--estimate cannot allow for a condition on value; leave that out")
    dataset = mining_input.dataset
    size = _sample_size(dataset)
    sample = mining_input
    half_sample = None
    if size < dataset.baskets:
        drawn = sample_baskets(dataset, range(size), query.seed, runner)
        half = sample_baskets(drawn, range(size // 2), query.seed, runner)
        sample = replace(mining_input, dataset=drawn)
        half_sample = replace(mining_input, dataset=half)
    runner.emit(SampleDrawn(size, dataset.baskets))

    estimates = []
    for support in _supports_to_try(sample.dataset, dataset.baskets):
        at_support = replace(query, support=support, min_count=None)
        counts = _count(sample, at_support, runner)
        if half_sample is None:
            quality = "exact"
        else:
            quality = _quality(counts, _count(half_sample, at_support, runner), support * size)
        min_count = math.ceil(support * dataset.baskets)
        estimates.append(
            SupportEstimate(float(support), min_count, counts.itemsets, counts.results, quality)
        )
        if counts.results is None:
            break
    return estimates


def _sample_size(dataset: Dataset) -> int:
    pairs = sum(baskets * length**2 for length, baskets in dataset.lengths.items())
    affordable = dataset.baskets * _MAX_SAMPLE_PAIRS // max(1, pairs)
    size = max(_MIN_SAMPLE_BASKETS, min(_MAX_SAMPLE_BASKETS, affordable))
    return min(size, dataset.baskets)


def _supports_to_try(sample: Dataset, baskets: int) -> Iterator[Fraction]:
    """Yield the supports that some item reaches, one for each minimum count among all `baskets`.

    The first is yielded however few baskets it stands for.
    """
    is_exact = sample.baskets == baskets
    max_item_count = sample.counts.max(initial=0)
    previous_count = 0
    for support in _SUPPORTS:
        min_count = math.ceil(support * baskets)
        count_in_sample = support * sample.baskets
        if min_count == previous_count or count_in_sample > max_item_count:
            continue
        is_too_low = min_count < 2 if is_exact else count_in_sample < _MIN_COUNT_TO_TRY
        if is_too_low and previous_count > 0:
            return
        previous_count = min_count
        yield support


def _count(mining_input: MiningInput, query: QueryOptions, runner: Runner) -> _Counts:
    """Count a query's results, and the frequent itemsets at its support."""
    max_results = MAX_ESTIMATED_RULES if query.kind == "rules" else MAX_ESTIMATED_ITEMSETS
    trial = run_trial(
        mining_input, query, runner, max_results=max_results, max_itemsets=MAX_ESTIMATED_ITEMSETS
    )
    if query.target == "rules":
        itemsets = trial.itemsets
    elif query.target == "itemsets":
        itemsets = trial.results
    else:
        itemsets = _count(mining_input, replace(query, target="itemsets"), runner).itemsets
    return _Counts(itemsets, trial.results)


def _quality(in_sample: _Counts, in_half: _Counts, count_in_sample: Fraction) -> str:
    is_good = (
        count_in_sample >= _MIN_COUNT_TO_TRUST
        and _agree(in_sample.itemsets, in_half.itemsets)
        and _agree(in_sample.results, in_half.results)
    )
    return "good" if is_good else "rough"


def _agree(first: int | None, second: int | None) -> bool:
    if first is None or second is None:
        return first == second
    low, high = sorted([first, second])
    if high == 0:
        return True
    return low >= _MIN_RESULTS_TO_COMPARE and high <= _MAX_DISAGREEMENT * low
