"""Weighing the baskets, and choosing how hard the regression's weights are pulled towards 0.

A basket of one item says nothing of what to add to another, so it has no weight. A long basket has
many pairs, and would drown the rest, so a basket's weight falls with its length.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from mrtool.engine import JobResult, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.jit import BLOCK, Floats, Longs
from mrtool.mining.kernels.regression import COMMON_ITEMS, ItemMargins
from mrtool.mining.recode import RankJob, unpack_chunk

LENGTH_EXPONENT = 0.75
PENALTY_PER_ITEM = 0.5
MAX_BASE_PENALTY = 40.0
"""The noise in a score grows with the basket. So the penalty starts from the mean length."""
PENALTY_PER_BASKET = 0.15
"""An item's penalty grows with its weight, as it would if items were dropped out at random."""
_MIN_SIGNAL = 1e-3
_WEIGHT_STEPS = 2**14


def row_weights(max_length: int) -> Longs:
    """Return the weight of a basket of each length, as whole numbers, so that sums are exact."""
    lengths = np.maximum(np.arange(max_length + 1), 1)
    return np.ceil(_WEIGHT_STEPS * lengths**-LENGTH_EXPONENT).astype(np.int64)


@dataclass
class RankAndWeighJob(RankJob):
    """It also writes, as `margins`, its rows' lengths and the totals of each item."""

    row_weights: Longs

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        weights, pair_weights = np.zeros((2, self.recoder.n_items), np.int64)
        by_length = np.zeros(len(self.row_weights), np.int64)
        for record in super().map(batches, task):
            rows = unpack_chunk(record).rows[:-BLOCK]
            starts = np.flatnonzero(rows < 0)
            lengths = np.diff(starts, append=len(rows)) - 1
            counts, items = -rows[starts].astype(np.int64), rows[rows >= 0]
            own = counts * self.row_weights[lengths]
            np.add.at(by_length, lengths, counts)
            np.add.at(weights, items, own.repeat(lengths))
            np.add.at(pair_weights, items, (own * (lengths - 1)).repeat(lengths))
            yield record
        task.write("margins", pack(by_length=by_length, weights=weights, pair_weights=pair_weights))


@dataclass(frozen=True)
class Margins:
    """The totals of the weighted baskets. Weights are scaled so that they vary as counts would."""

    row_weights: Longs
    unit: float
    """What one step of `row_weights` is worth."""
    total: float
    weights: Floats
    """By rank, the weight of the baskets that hold the item."""
    reach: Floats
    """By rank. The product for two items is the weight that chance would give them together."""
    pair_variance: float
    """The variance of such a weight, for each unit of it."""
    mean_length: float

    @classmethod
    def from_job(cls, ranked: JobResult, row_weights: Longs) -> Self:
        """Add up what the tasks of a `RankAndWeighJob` wrote."""
        records = [unpack(record) for record in ranked.batches("margins")]
        by_length, weights, pair_weights = (
            sum(record[name] for record in records).astype(np.float64)  # type: ignore[union-attr]
            for name in ("by_length", "weights", "pair_weights")
        )
        if not by_length.any():
            return cls(row_weights, 1.0, 1.0, weights, pair_weights, 1.0, 1.0)
        lengths, steps = np.arange(len(by_length)), row_weights.astype(np.float64)
        cells, pairs = by_length * lengths, by_length * lengths * (lengths - 1)
        unit = float((cells * steps).sum() / (cells * steps**2).sum())
        pair_weights *= unit
        # No item is paired with itself, so those pairs are left out of the total.
        spread = pair_weights.sum() - (pair_weights**2).sum() / pair_weights.sum()
        return cls(
            row_weights,
            unit,
            total=unit * float((by_length * steps).sum()),
            weights=unit * weights,
            reach=pair_weights / np.sqrt(spread),
            pair_variance=unit * float((pairs * steps**2).sum() / (pairs * steps).sum()),
            mean_length=float(cells.sum() / by_length.sum()),
        )

    @property
    def shares(self) -> Floats:
        """By rank, the weighted share of the baskets that hold the item."""
        return self.weights / self.total

    @property
    def base_penalty(self) -> float:
        """The least penalty of the ridge, in baskets."""
        return min(PENALTY_PER_ITEM * self.mean_length, MAX_BASE_PENALTY)

    def penalty_for(self, squared_excesses: Floats) -> float:
        """Return a penalty, from how much more the commonest items' pairs vary than by chance.

        This is the estimate of empirical Bayes. If they vary no more, it is so high that the base
        rates decide, and the suggestions are the best-sellers.
        """
        by_chance = (self.reach * (1 - self.shares))[:COMMON_ITEMS]
        noise = self.pair_variance * (by_chance.sum() ** 2 - (by_chance**2).sum())
        if noise <= 0:
            return self.base_penalty
        signal = squared_excesses[:COMMON_ITEMS].sum() / noise - 1
        typical_weight = (self.weights**2).sum() / self.weights.sum()
        return float(self.base_penalty + typical_weight / max(signal, _MIN_SIGNAL))

    def variances(self, penalty: float) -> Floats:
        """Return each item's variance, as a sum over the baskets, with its penalty."""
        return self.weights * (1 - self.shares + PENALTY_PER_BASKET) + penalty

    def for_kernel(self, penalty: float, min_count: int) -> ItemMargins:
        variances = self.variances(penalty)
        return ItemMargins(
            row_weights=self.row_weights,
            reach=self.reach,
            level=self.weights / np.sqrt(self.total),
            variances=variances,
            inverse_deviations=1 / np.sqrt(variances),
            unit=self.unit,
            min_pivot=penalty / 2,
            min_count=min_count,
        )
