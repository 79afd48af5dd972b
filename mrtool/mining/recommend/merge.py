"""Turning every item's regression into weighted rules.

The weight of a in the regression of b, over b's residual variance, is minus their cell in the
inverse of the covariance matrix. That is symmetric, so the regression of a gives the weight of
`a => b` too. This is how a rare item gets a rule for a common one, which has no room for it among
its own neighbours. Where both regressions have the pair, their mean is used.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, offsets_of, to_lists, to_numpy
from mrtool.mining.results.job import Producer

MIN_WEIGHT = 0.002
"""A rule that moves a score by less, either way, is left out."""
DECIMALS = 6
_NO_ANTECEDENT = -1


@dataclass
class MergeJob(Job):
    """Gives each consequent's base rate, and then its rules from the highest weight down."""

    produce: Producer
    """It yields the records of a `NeighbourSearch` for weights."""
    side_data: SideData
    """It has `name_indices` by rank, and `counts`, `shares` and `variances` by name index."""
    baskets: int
    min_count: int
    name = "weights"
    key = ("consequent",)
    reducers = 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        """Yield each weight as a `tie` both ways, and each residual as a tie with no antecedent."""
        arrays = self.side_data.load(task)
        for batch in self.produce(batches, task):
            targets = arrays["name_indices"][to_numpy(batch["item"])]
            residuals = to_numpy(batch["square"])
            starts, ranks = to_lists(batch["items"])
            owners, neighbours = targets.repeat(np.diff(starts)), arrays["name_indices"][ranks]
            ties = to_lists(batch["values"])[1] / residuals.repeat(np.diff(starts))
            counts = to_lists(batch["counts"])[1]
            is_allowed = (ties < 0) | (counts >= self.min_count)
            for left, right in ((neighbours, owners), (owners, neighbours)):
                # A residual is at most the variance, so this drops only weights that are too small.
                is_kept = is_allowed & (np.abs(ties) * arrays["variances"][right] >= MIN_WEIGHT)
                yield batch_of(
                    consequent=right[is_kept],
                    antecedent=left[is_kept],
                    tie=ties[is_kept],
                    count=counts[is_kept],
                )
            yield batch_of(
                consequent=targets,
                antecedent=np.full_like(targets, _NO_ANTECEDENT),
                tie=residuals,
                count=arrays["counts"][targets],
            )

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        shares, item_counts = arrays["shares"], arrays["counts"]
        for batch in groups:
            rights, lefts, ties, counts = _mean_ties(batch.records)
            is_base = lefts == _NO_ANTECEDENT
            weights = (ties * ties[is_base][np.cumsum(is_base) - 1]).round(DECIMALS)
            weights[is_base | (np.abs(weights) < MIN_WEIGHT)] = 0
            # The base rate makes an item's mean score equal to its share of the baskets.
            from_rules = np.add.reduceat(weights * shares[lefts], np.flatnonzero(is_base))
            weights[is_base] = (shares[rights[is_base]] - from_rules).round(DECIMALS)
            order = np.lexsort((-weights, ~is_base, rights))
            order = order[(is_base | (weights != 0))[order]]
            has_left, lefts, rights = ~is_base[order], lefts[order], rights[order]
            yield batch_of(
                antecedent=from_lists(offsets_of(has_left).astype(np.int32), lefts[has_left]),
                consequent=from_lists(np.arange(len(order) + 1, dtype=np.int32), rights),
                count=counts[order],
                antecedent_count=np.where(has_left, item_counts[lefts], self.baskets),
                consequent_count=item_counts[rights],
                weight=weights[order],
            )


def _mean_ties(records: pa.RecordBatch) -> tuple[np.ndarray, ...]:
    """Return the consequents, antecedents, ties and counts, in that order, with each pair once."""
    rights, lefts, ties, counts = map(to_numpy, records.columns)
    keys = (rights.astype(np.int64) << 32) + lefts
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=_NO_ANTECEDENT - 1))
    means = np.add.reduceat(ties[order], starts) / np.diff(starts, append=len(order))
    firsts = order[starts]
    return rights[firsts], lefts[firsts], means, counts[firsts]
