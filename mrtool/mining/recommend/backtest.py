"""Backtests: hiding one item of each basket, and seeing whether it is suggested for the rest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import BASKET_ID_COLUMN, TIME_COLUMN
from mrtool.dataset.plan import Kind
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import value_text
from mrtool.engine import Groups, Job, Runner, Task
from mrtool.engine.arrays import (
    batch_of,
    from_lists,
    from_numpy,
    offsets_of,
    pack,
    to_lists,
    to_numpy,
    unpack,
)
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints
from mrtool.mining.events import HistoryDivided, SuggestionsMade
from mrtool.mining.kernels.baskets import shuffle_positions
from mrtool.mining.measures import WEIGHT
from mrtool.mining.query.map_baskets import BasketMapper, map_baskets
from mrtool.mining.recommend.recommender import Recommender
from mrtool.mining.saved.load import SavedResults

LATER_SHARE = 0.2
"""With no baskets of its own, a backtest keeps about this share of the history for the test."""
_SECONDS_PER_HOUR = 3600
_SHUFFLED_POSITIONS = 1 << 40  # more than there are baskets, so that a position's draw is its own


class HitRates(NamedTuple):
    """How one way of suggesting did."""

    hits: int
    """The baskets whose hidden item was suggested."""
    hit_rate: float
    served: float
    """The share of the baskets that got any suggestion."""
    coverage: float
    """The share of the baskets' distinct items that was suggested at least once."""


@dataclass(frozen=True)
class Backtest:
    """What `recommend` returns for `backtest`: the rules' `HitRates`, and the best-sellers'."""

    baskets: int
    """Those that were tried, which are the ones of two items or more."""
    top: int
    hits: int
    hit_rate: float
    served: float
    coverage: float
    best_sellers: HitRates

    @property
    def rules(self) -> HitRates:
        return HitRates(self.hits, self.hit_rate, self.served, self.coverage)


def divide_history(history: Dataset, runner: Runner) -> tuple[Dataset, Dataset]:
    """Return the earlier baskets and the later, by their times, or else by their order."""
    cut = None
    if TIME_COLUMN in history.detail_names:
        timed = history.with_details(TIME_COLUMN)
        cut = _first_later_time(timed, runner)
    source = history if cut is None else timed
    bound = math.floor((1 - LATER_SHARE) * history.baskets) if cut is None else cut
    earlier, later = (
        _map(source, _KeepPeriod(bound, is_later), "period", runner) for is_later in (False, True)
    )
    first_time = None if cut is None else value_text(cut, Kind.TIME)
    runner.emit(HistoryDivided(earlier.baskets, later.baskets, first_time))
    return earlier, later


def hide_items(baskets: Dataset, source: str, runner: Runner) -> Dataset:
    """Return the baskets of two items or more, each without one item, whose id is the basket's."""
    if max(baskets.lengths, default=0) < 2:
        raise InputError(
            f"no basket to test in {source} has two items, so none can be hidden; give more orders"
        )
    return _map(baskets, _hide_one, "hide", runner)


def best_seller_rules(rules: SavedResults, baskets: Dataset) -> SavedResults:
    """Return rules that suggest just the best-sellers: the history's if known, or the baskets'."""
    is_base = np.diff(to_lists(rules.sides["antecedent"])[0]) == 0
    if is_base.any():
        base = rules.take(np.flatnonzero(is_base))
        return replace(base, measures=base.measures | {WEIGHT: base.measures["confidence"]})
    items = np.arange(len(baskets.names) + 1, dtype=np.int32)
    sides = {
        "antecedent": from_lists(np.zeros_like(items), items[:0]),
        "consequent": from_lists(items, items[:-1]),
    }
    measures = dict.fromkeys(("confidence", WEIGHT), baskets.counts / baskets.baskets)
    names = [name.decode() for name in baskets.names]
    return SavedResults("the best-sellers", "rules", names, sides, measures)


def count_hits(
    recommender: Recommender, baskets: Dataset, tested: int, top: int, runner: Runner
) -> HitRates:
    """Suggest for the `tested` results of `hide_items`. `baskets` are as they were before that."""
    hits = served = 0
    is_suggested = np.zeros(len(recommender.names) + 1, np.bool_)
    with runner.secondary_input("the backtest", SuggestionsMade):
        encode = _CountHits(recommender.index_by_item_id)
        for record in recommender.suggestions(top, encode, runner.stream):
            arrays = unpack(record)
            hits, served = hits + int(arrays["hits"][0]), served + int(arrays["served"][0])
            is_suggested[arrays["items"]] = True
    sold = recommender.index_by_item_id[np.flatnonzero(baskets.counts)]
    return HitRates(hits, hits / tested, served / tested, float(is_suggested[sold].mean()))


def _map(dataset: Dataset, mapper: BasketMapper, job_name: str, runner: Runner) -> Dataset:
    """Map the baskets, and keep what is known of their items."""
    mapped = map_baskets(dataset, dataset.names, mapper, job_name, runner)
    return replace(dataset, parts=mapped.parts, counts=mapped.counts, lengths=mapped.lengths)


def _first_later_time(history: Dataset, runner: Runner) -> float | None:
    """Return the whole hour that comes nearest to LATER_SHARE, or None if none divides them."""
    batches = list(runner.run(_CountHours(), history.parts).batches())
    if not batches:
        return None
    totals = pa.concat_batches(batches)
    hours, counts = to_numpy(totals["hour"]), to_numpy(totals["count"])
    from_each = counts[::-1].cumsum()[::-1] / history.baskets
    nearest = int(np.abs(from_each - LATER_SHARE).argmin())
    is_near = LATER_SHARE / 2 <= from_each[nearest] <= 2 * LATER_SHARE
    return float(hours[nearest] * _SECONDS_PER_HOUR) if is_near else None


class _CountHours(Job):
    name = "hours"
    key = ("hour",)
    reducers = 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            times = _times(batch)
            hours = (times[~np.isnan(times)] // _SECONDS_PER_HOUR).astype(np.int64)
            distinct, counts = np.unique(hours, return_counts=True)
            yield batch_of(hour=distinct, count=counts)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        return (batch_of(hour=one.first("hour"), count=one.sum("count")) for one in groups)


@dataclass(frozen=True)
class _KeepPeriod:
    """A basket is later if its time, or with no times its position, is at least `bound`."""

    bound: float
    is_later: bool

    def __call__(self, baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
        has_times = TIME_COLUMN in baskets.schema.names
        places = _times(baskets) if has_times else first_position + np.arange(len(baskets))
        kept = np.flatnonzero((places >= self.bound) == self.is_later)
        return baskets.select(["items"]).take(from_numpy(kept))


def _times(baskets: pa.RecordBatch) -> Floats:
    return to_numpy(baskets[TIME_COLUMN])


def _hide_one(baskets: pa.RecordBatch, first_position: int, task: Task) -> pa.RecordBatch:
    draws = np.arange(first_position, first_position + len(baskets))
    shuffle_positions(0, _SHUFFLED_POSITIONS, draws)
    kept = np.flatnonzero(np.diff(to_lists(baskets["items"])[0]) > 1)
    offsets, items = to_lists(baskets["items"].take(from_numpy(kept)))
    lengths = np.diff(offsets)
    hidden = offsets[:-1] + draws[kept] % lengths
    rest = from_lists(offsets_of(lengths - 1).astype(np.int32), np.delete(items, hidden))
    return batch_of(items=rest, **{BASKET_ID_COLUMN: items[hidden]})


@dataclass(frozen=True)
class _CountHits:
    index_by_item_id: Ints

    def __call__(self, suggestions: pa.RecordBatch) -> pa.RecordBatch:
        items = to_numpy(suggestions["item"])
        is_hit = self.index_by_item_id[to_numpy(suggestions["basket"])] == items
        is_first = to_numpy(suggestions["rank"]) == 1
        return pack(
            hits=np.array([is_hit.sum()]), served=np.array([is_first.sum()]), items=np.unique(items)
        )
