"""Negative pairs: items that are together less often than chance would have it, or never.

They meet the same standard as findings. There may be millions, so they stream like itemsets.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.parts import with_weights
from mrtool.engine import Listener, Task
from mrtool.engine.arrays import batch_of, from_lists
from mrtool.jit import Floats, Ints
from mrtool.mining.findings.pairs import PairSearch, plan_pairs
from mrtool.mining.findings.pipeline import MAX_FINDINGS, TestedPipeline
from mrtool.mining.findings.redundancy import Redundancy
from mrtool.mining.findings.ties import as_pairs, select_pairs
from mrtool.mining.recode import RankJob
from mrtool.mining.results.job import Producer, ResultPlan, in_small_batches

_MIN_COPY_SHARE = 0.98  # of the rows of the commoner of two values


class NegativePipeline(TestedPipeline):
    """Plans the pairs that avoid each other."""

    def _plan(self, listener: Listener) -> ResultPlan:
        scope = self._scope
        runner = self._runner
        ranked = runner.run(RankJob(self._recoder), with_weights(scope.dataset.parts))
        size_factors = scope.model.pair_factors
        redundancy = None
        is_listed = np.ones(len(self.items), np.bool_)
        if self._input.as_read.table is not None:
            # A row has a place for each column, so values of two columns do not compete for room.
            size_factors = np.ones_like(size_factors)
            ties, redundancy = self._find_ties(ranked, MAX_FINDINGS)
            is_copy = ties.counts >= _MIN_COPY_SHARE * scope.counts[ties.commoner]
            is_listed[ties.rarer[is_copy]] = False
        search = PairSearch.from_scope(scope, size_factors, runner, is_negative=True)
        plan = plan_pairs(scope, self._recoder, ranked, search, runner)
        shares = scope.all_counts / scope.all_baskets
        produce = _AsItemsets(
            plan.produce,
            self.items.name_indices,
            shares,
            scope.all_baskets,
            is_listed | scope.is_required,
            redundancy,
        )
        return ResultPlan(produce, plan.splits)


@dataclass(frozen=True)
class _AsItemsets:
    """A `Producer` of another's pairs as itemsets.

    It leaves out those that a table's shape keeps apart, and any whose lift is not under 1.
    """

    produce: Producer
    name_indices: Ints
    shares: Floats
    """The share of all baskets that hold each name index."""
    baskets: int
    is_listed: NDArray[np.bool_]
    """It is false for a table's value that is in the same rows as another, which stands for it."""
    redundancy: Redundancy | None

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return in_small_batches(map(self._convert, self.produce(batches, task)), task)

    def _convert(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        pairs = as_pairs(batch)
        items = np.sort(self.name_indices[np.column_stack([pairs.rarer, pairs.commoner])], axis=1)
        is_kept = pairs.counts < self.baskets * self.shares[items].prod(axis=1)
        is_kept &= self.is_listed[items].all(axis=1)
        if self.redundancy is not None:
            is_kept &= ~self.redundancy.clash(items[:, 0], items[:, 1])
        pairs, items = select_pairs(pairs, is_kept), items[is_kept]
        return batch_of(
            items=from_lists(np.arange(0, items.size + 1, 2, dtype=np.int32), items.ravel()),
            count=pairs.counts,
            expected=pairs.expected,
            surprise=pairs.surprises,
        )
