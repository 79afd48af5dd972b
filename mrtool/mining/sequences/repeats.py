"""Repeat rates: the rule "tea, then tea" for each item, whose confidence is its rate."""

from collections.abc import Sequence

import numpy as np

from mrtool.engine import BatchSplit, Listener, Runner, Split
from mrtool.engine.arrays import batch_of, from_lists
from mrtool.mining.findings.leads import are_confident
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.mining.results.filters import ResultFilter, filter_batch
from mrtool.mining.results.job import Encoder, ResultJob, in_small_batches
from mrtool.mining.sequences.input import PairedInput
from mrtool.options.query import QueryOptions


class RepeatsPipeline:
    """The repeats were counted with the pairs, so its one job only filters and encodes them."""

    valuer = None

    def __init__(self, pairs: PairedInput, query: QueryOptions, runner: Runner) -> None:
        self._input = pairs
        self._query = query
        self.min_count = max(1, query.count_needed(pairs.dataset.baskets))
        self.items = FrequentItems.from_dataset(pairs.dataset, self.min_count)
        constraints = pairs.constraints
        item_data = runner.share(item_masks=constraints.item_masks[self.items.ids])
        self._filter = ResultFilter(query, pairs.totals, item_data, constraints.bits)

    def prepare_last_job(
        self, encode: Encoder, listener: Listener
    ) -> tuple[ResultJob, Sequence[Split]]:
        """Return the job that gives the results, with its splits."""
        pairs, items = self._input, self.items
        first = np.flatnonzero(pairs.repeats >= self.min_count)
        second = first + pairs.n_items
        offsets = np.arange(len(first) + 1, dtype=np.int32)
        counts = pairs.dataset.counts
        rules = batch_of(
            antecedent=from_lists(offsets, items.name_indices[items.ranks[first]]),
            consequent=from_lists(offsets, items.name_indices[items.ranks[second]]),
            count=pairs.repeats[first],
            antecedent_count=counts[first],
            consequent_count=counts[second],
        )
        is_kept = are_confident(pairs.repeats[first], counts[first], self._query.confidence)
        limit = ResultLimit.from_query(self._query)
        job = ResultJob("rules", in_small_batches, limit, encode, self._filter)
        return job, [BatchSplit(filter_batch(rules, is_kept))]
