"""Allowing for customers who buy the same things again and again.

A household that buys one cat food every week makes that food look typical of its store. So the
variance of each difference is measured by leaving out one customer at a time (a jackknife). Its
surprise is divided by the *design effect*: that variance over the one that separate baskets would
have. The effect is never taken as less than 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.comparison.candidates import CandidateRules
from mrtool.comparison.kernels.counting import (
    VARIANCE_UNIT,
    Contrasts,
    CustomerTally,
    close_last_customer,
    tally_customers,
)
from mrtool.comparison.screening import Differences
from mrtool.comparison.segments import (
    SEGMENT_COLUMN,
    LargeItem,
    Segments,
    has_customer,
    weights_or_ones,
)
from mrtool.comparison.tallies import index_arrays, load_index
from mrtool.dataset.baskets import CUSTOMER_COLUMN
from mrtool.engine import Groups, Job, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_numpy, pack, to_numpy, unpack
from mrtool.engine.keys import stable_hashes
from mrtool.jit import Floats

_MAX_CUSTOMER_SHARE = 0.9
"""An id that has more of all baskets stands for guests, or the data is one customer's history."""


def design_effects(
    found: Differences, all_rules: CandidateRules, segments: Segments, runner: Runner
) -> Floats:
    """Return the design effect of each difference."""
    if not segments.has_customers or not found.size:
        return np.ones(found.size)
    rules = all_rules.select(found.rule)
    hits, baskets = found.counts[:, ::2], found.counts[:, 1::2]
    confidences = (hits + 0.5) / (baskets + 1)
    errors = np.sqrt((confidences * (1 - confidences) / (baskets + 1)).sum(axis=1))
    whole, antecedent, _ = rules.itemsets()
    itemsets = np.stack([whole, antecedent], axis=1).reshape(2 * rules.size, -1)
    side_data = runner.share(
        **index_arrays(itemsets, segments),
        segments=found.segment.astype(np.int32),
        has_antecedent=rules.has_antecedent.view(np.uint8),
        counts=np.hstack([hits, baskets]).ravel(),
        errors=errors,
    )
    max_baskets = int(_MAX_CUSTOMER_SHARE * segments.dataset.baskets)
    job = _CustomerJob(
        side_data, segments.large_item, len(segments.names), segments.baseline, max_baskets
    )
    result = runner.run(job, segments.dataset.with_details(SEGMENT_COLUMN, CUSTOMER_COLUMN).parts)
    variances = sum(unpack(record)["variances"] for record in result.batches())
    # A basket with no customer is separate evidence.
    anonymous = result.counters.get("baskets_without_customers", 0) / segments.dataset.baskets
    effects: Floats = np.maximum(1, variances / VARIANCE_UNIT + anonymous)
    return effects


@dataclass
class _CustomerJob(Job):
    """Brings each customer's baskets together. Each reducer gives its part of every variance."""

    side_data: SideData
    large_item: LargeItem
    n_segments: int
    baseline: int
    max_baskets: int
    key = ("customer_hash",)
    streams_groups = True
    name = "customers"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            weights = weights_or_ones(batch)
            is_known = has_customer(batch)
            task.counters["baskets_without_customers"] += int(weights[~is_known].sum())
            yield batch_of(
                customer_hash=stable_hashes(batch, [CUSTOMER_COLUMN]).astype(np.int64),
                weight=weights,
                **{name: batch[name] for name in (SEGMENT_COLUMN, "items")},
            ).take(from_numpy(np.flatnonzero(is_known)))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        index = load_index(arrays)
        contrasts = Contrasts(
            arrays["segments"],
            self.baseline,
            arrays["has_antecedent"],
            arrays["counts"],
            arrays["errors"],
            self.max_baskets,
        )
        tally = CustomerTally(
            customer=np.zeros(1, np.int64),
            itemsets=np.zeros(2 * len(index.found), np.int64),
            baskets=np.zeros(self.n_segments, np.int64),
        )
        variances = np.zeros(len(contrasts.segments), np.int64)
        for grouped in groups:
            batch = self.large_item.add_to(grouped.records)
            customers = to_numpy(grouped.records["customer_hash"])
            tally_customers(index, batch, customers, contrasts, tally, variances)
            task.progress()
        close_last_customer(contrasts, tally, variances)
        yield pack(variances=variances)
