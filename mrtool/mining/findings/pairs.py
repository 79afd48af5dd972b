"""Counting every pair of items, and keeping those that meet the standard.

As in the hybrid miner, a pair is counted in the projection on its rarer item.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine import JobResult, Runner, SideData, Task
from mrtool.engine.arrays import batch_of
from mrtool.jit import BLOCK, Floats
from mrtool.mining.findings.scope import Scope
from mrtool.mining.hybrid.each_item import plan_each_item
from mrtool.mining.hybrid.projections import ProjectionSource
from mrtool.mining.hybrid.shuffled import (
    ProjectionSearch,
)
from mrtool.mining.kernels.pairs import Pairs, PairTest, find_pairs, find_pairs_in_tallies
from mrtool.mining.kernels.rows import tally_rows
from mrtool.mining.ranges import ranges_within
from mrtool.mining.recode import Recoder
from mrtool.mining.results.job import ResultPlan

_MAX_GATHERED_ENTRIES = 1 << 20  # so that projections are still in a cache when they are tallied
_SPARE_PAIRS = 1 << 13


@dataclass(frozen=True)
class PairSearch:
    """A `ProjectionSearch` that yields batches with the columns of `Pairs`. Its items are ranks.

    All pairs of one rarer item are in the same batch.
    """

    side_data: SideData
    n_classes: int
    baskets: int
    min_count: int
    min_ratio: float
    min_surprise: float
    is_negative: bool

    @classmethod
    def from_scope(
        cls, scope: Scope, size_factors: Floats, runner: Runner, *, is_negative: bool = False
    ) -> "PairSearch":
        """Return a search in which `size_factors` is the table for each pair of classes."""
        side_data = runner.share(
            counts=scope.items.counts.astype(np.float64),
            classes=scope.classes[scope.items.name_indices],
            size_factors=size_factors.ravel(),
        )
        standard = scope.standard
        return cls(
            side_data,
            n_classes=len(size_factors),
            baskets=scope.baskets,
            min_count=standard.min_count,
            min_ratio=standard.min_pair_ratio,
            min_surprise=standard.min_surprise(2) if is_negative else standard.min_weak_surprise,
            is_negative=is_negative,
        )

    def __call__(
        self, projections: ProjectionSource, ranks: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        test = PairTest(
            **self.side_data.load(task),
            n_classes=self.n_classes,
            baskets=float(self.baskets),
            min_count=self.min_count,
            min_ratio=self.min_ratio,
            min_surprise=self.min_surprise,
            is_negative=self.is_negative,
        )
        tallies = np.zeros(ranks.stop + 1, np.int32)
        found = _empty_pairs(ranks.stop + _SPARE_PAIRS)
        buffer = np.empty(min(_MAX_GATHERED_ENTRIES, task.memory_bytes // 32), np.int32)
        padded_sizes = projections.sizes + BLOCK
        for group in ranges_within(padded_sizes, ranks, len(buffer)):
            task.progress((group.start - ranks.start) / len(ranks))
            if padded_sizes[group.start] > len(buffer):
                for rows in projections.pieces(group.start):
                    tally_rows(rows, tallies)
                yield from _copy_of(found, find_pairs_in_tallies(test, group.start, tallies, found))
                continue
            begins = projections.gather(group, buffer)
            sizes = projections.sizes[group.start : group.stop]
            cursor = np.zeros(1, np.int64)
            while cursor[0] < len(group):
                size = find_pairs(test, group.start, buffer, begins, sizes, tallies, cursor, found)
                yield from _copy_of(found, size)


def plan_pairs(
    scope: Scope, recoder: Recoder, ranked: JobResult, search: ProjectionSearch, runner: Runner
) -> ResultPlan:
    """Plan a search of every item's projection. `ranked` is the result of a `RankJob`."""
    return plan_each_item(scope.dataset, scope.items, recoder, ranked, search, runner)


def _empty_pairs(capacity: int) -> Pairs:
    return Pairs(
        rarer=np.empty(capacity, np.int32),
        commoner=np.empty(capacity, np.int32),
        counts=np.empty(capacity, np.int64),
        expected=np.empty(capacity),
        surprises=np.empty(capacity),
    )


def _copy_of(found: Pairs, size: int) -> Iterator[pa.RecordBatch]:
    """Yield the first `size` pairs as a batch, unless there are none."""
    if size > 0:
        yield batch_of(**{name: column[:size].copy() for name, column in found._asdict().items()})
