"""Ties: the pairs that are together more often than chance explains, and the graph that they make.

Weak ties, which fall short of the standard, are among them. A large shop has millions, so only the
most surprising are kept: some for each item, and some in all. Those of an item that the query asks
about come before any others.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import Job, JobResult, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_numpy
from mrtool.jit import Floats, Ints
from mrtool.mining.findings.pairs import PairSearch, plan_pairs
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.standard import STRONG_RATIO
from mrtool.mining.hybrid.projections import ProjectionSource
from mrtool.mining.kernels.pairs import Pairs
from mrtool.mining.recode import Recoder
from mrtool.mining.results.job import Producer

TIES_PER_ITEM = 64
"""An item keeps this many of its ties to commoner items."""


def find_ties(
    scope: Scope, recoder: Recoder, ranked: JobResult, max_ties: int, runner: Runner
) -> Pairs:
    """Run the job `pairs`, and return the best ties in order. Their items are name indexes."""
    is_required = scope.is_required[scope.items.name_indices]
    search = _BestOfEachItem(
        PairSearch.from_scope(scope, scope.model.pair_factors, runner),
        runner.share(is_required=is_required.view(np.uint8)),
    )
    plan = plan_pairs(scope, recoder, ranked, search, runner)
    kept = [Pairs(*(np.empty(0, kind) for kind in ("i4", "i4", "i8", "f8", "f8")))]
    size = 0
    for batch in runner.stream(_PairJob(plan.produce), plan.splits):
        kept.append(as_pairs(batch))
        size += batch.num_rows
        if size > 2 * max_ties:
            kept = [_best(kept, is_required, max_ties)]
            size = max_ties
    ties = _best(kept, is_required, max_ties)
    name_indices = scope.items.name_indices
    return ties._replace(rarer=name_indices[ties.rarer], commoner=name_indices[ties.commoner])


def as_pairs(batch: pa.RecordBatch) -> Pairs:
    """Return a view of a batch that a `PairSearch` gave."""
    return Pairs(*map(to_numpy, batch.columns))


def select_pairs(pairs: Pairs, selection: NDArray[Any]) -> Pairs:
    """Return the pairs at some positions, or those for which a mask is true."""
    return Pairs(*(column[selection] for column in pairs))


class TieGraph:
    """Each item's partners, strongest first. A tie's strength is its count less the expected."""

    def __init__(self, ties: Pairs, n_items: int, min_surprise: float) -> None:
        self.ties = ties
        self._is_significant: NDArray[np.bool_] = np.append(ties.surprises >= min_surprise, False)
        owners = np.concatenate([ties.rarer, ties.commoner])
        self._excesses: Floats = np.append(ties.counts - ties.expected, 0)  # the last is no tie's
        excesses = np.tile(self._excesses[:-1], 2)
        by_strength = np.argsort(-excesses, kind="stable")
        order = by_strength[np.argsort(owners[by_strength], kind="stable")]
        self._starts = offsets_of(np.bincount(owners, minlength=n_items))
        self._partners = np.concatenate([ties.commoner, ties.rarer])[order]
        self._negated_excesses = -excesses[order]
        self._has_significant_tie = np.tile(self._is_significant[:-1], 2)[order]
        is_strong = np.tile(ties.counts >= STRONG_RATIO * ties.expected, 2)[order]
        self._has_strong_tie = self._has_significant_tie & is_strong

        self._n_items = n_items
        keys = self._keys(ties.rarer, ties.commoner)
        self._by_key = np.argsort(keys)
        self._sorted_keys = keys[self._by_key]

    def partners(self, item: int, min_excess: float) -> list[int]:
        """Return the items to which an item has a tie of at least some strength."""
        start, stop = self._starts[item], self._starts[item + 1]
        stop = start + self._negated_excesses[start:stop].searchsorted(-min_excess, "right")
        partners: list[int] = self._partners[start:stop].tolist()
        return partners

    def significant_partners(self, item: int) -> list[int]:
        """Return the items to which an item has a tie that is not weak."""
        return self._partners_where(item, self._has_significant_tie)

    def strong_partners(self, item: int) -> list[int]:
        """Return those of them with which it is `STRONG_RATIO` times as often as expected."""
        return self._partners_where(item, self._has_strong_tie)

    def _partners_where(self, item: int, mask: NDArray[np.bool_]) -> list[int]:
        span = slice(self._starts[item], self._starts[item + 1])
        partners: list[int] = self._partners[span][mask[span]].tolist()
        return partners

    def best_partners(self, items: Ints, number: int) -> tuple[Ints, Floats]:
        """Return a row of partners for each item, and their excesses. Places left over have -1."""
        places = self._starts[items, None] + np.arange(number)
        is_filled = places < self._starts[items + 1, None]
        partners = np.full(places.shape, -1, np.int32)
        excesses = np.full(places.shape, -1.0)
        partners[is_filled] = self._partners[places[is_filled]]
        excesses[is_filled] = -self._negated_excesses[places[is_filled]]
        return partners, excesses

    def find(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        """Return the position among the ties of each of some pairs, or -1 if it is no tie."""
        if len(self._sorted_keys) == 0:
            return np.full(len(first), -1)
        keys = self._keys(first, second)
        places = self._sorted_keys.searchsorted(keys).clip(max=len(self._sorted_keys) - 1)
        return np.where(self._sorted_keys[places] == keys, self._by_key[places], -1)

    def are_significant(self, positions: NDArray[Any]) -> NDArray[np.bool_]:
        """Return whether each result of `find` is a tie that is not weak."""
        return np.take(self._is_significant, positions)

    def excesses(self, first: NDArray[Any], second: NDArray[Any]) -> Floats:
        """Return the strength of each of some pairs, which is 0 if it is no tie."""
        return np.take(self._excesses, self.find(first, second))

    def _keys(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        low: NDArray[Any] = np.minimum(first, second).astype(np.int64)
        keys: NDArray[Any] = low * self._n_items + np.maximum(first, second)
        return keys


def _best(pieces: Iterable[Pairs], is_required: NDArray[np.bool_], number: int) -> Pairs:
    pairs = Pairs(*map(np.concatenate, zip(*pieces, strict=True)))
    return select_pairs(pairs, _best_first(pairs, is_required)[:number])


def _best_first(pairs: Pairs, is_required: NDArray[np.bool_]) -> NDArray[Any]:
    """Return the order of some pairs of ranks, which does not depend on the order given."""
    is_unasked = ~(is_required[pairs.rarer] | is_required[pairs.commoner])
    items = (pairs.rarer.astype(np.int64) << 32) + pairs.commoner
    return np.lexsort((items, -pairs.surprises, is_unasked))


@dataclass(frozen=True)
class _BestOfEachItem:
    """A `ProjectionSearch` that gives only the best `TIES_PER_ITEM` pairs of each rarer item."""

    search: PairSearch
    side_data: SideData

    def __call__(
        self, projections: ProjectionSource, ranks: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        is_required = self.side_data.load(task)["is_required"].view(np.bool_)
        for batch in self.search(projections, ranks, task):
            pairs = as_pairs(batch)
            if np.bincount(pairs.rarer - pairs.rarer[0]).max() > TIES_PER_ITEM:
                order = _best_first(pairs, is_required)
                order = order[np.argsort(pairs.rarer[order], kind="stable")]
                # The kernels write the rarer items in rising order, so each keeps its places.
                places = np.arange(len(order)) - pairs.rarer.searchsorted(pairs.rarer)
                is_kept = (places < TIES_PER_ITEM) | is_required[pairs.rarer]
                batch = batch_of(**select_pairs(pairs, order[is_kept])._asdict())
            yield batch


@dataclass
class _PairJob(Job):
    produce: Producer
    name = "pairs"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return self.produce(batches, task)
