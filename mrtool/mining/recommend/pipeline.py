"""The steps from baskets to weighted rules. The package's docstring has the map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.parts import with_weights
from mrtool.engine import Job, JobResult, Listener, Runner, Split, Task
from mrtool.engine.arrays import offsets_of, to_lists, to_numpy
from mrtool.errors import LimitError
from mrtool.jit import Floats
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.hybrid.each_item import plan_each_item
from mrtool.mining.kernels.regression import TieLists
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.mining.query.spec import DROPPED, ORDINARY
from mrtool.mining.recode import Recoder
from mrtool.mining.recommend.margins import Margins, RankAndWeighJob, row_weights
from mrtool.mining.recommend.merge import MergeJob
from mrtool.mining.recommend.regression import NeighbourSearch
from mrtool.mining.results.job import Encoder, Producer, ResultJob, ResultPlan, stored_plan
from mrtool.options.query import QueryOptions
from mrtool.sizes import format_size

DEFAULT_MIN_COUNT = 2
"""A rule with a positive weight rests on at least this many baskets."""
_ENTRIES_PER_REGRESSION = 10_000  # Solving for an item takes as long as tallying this many entries.
_TIE_PENALTY = 30.0  # It keeps the chance meetings of rare items off the lists of ties.
_BYTES_PER_TIE = 12


class RecommendationPipeline:
    """Learns the weighted rules of `--target recommendations`."""

    valuer = None

    def __init__(self, mining_input: MiningInput, query: QueryOptions, runner: Runner) -> None:
        self._dataset = mining_input.dataset
        self._query = query
        self._runner = runner
        constraints = mining_input.constraints
        is_excluded = constraints.items_matching(constraints.bits.exclude)
        roles = np.where(is_excluded, DROPPED, ORDINARY).astype(np.uint8)
        self.items = FrequentItems.from_dataset(self._dataset, 1, roles)
        self.min_count = query.count_needed(self._dataset.baskets) or DEFAULT_MIN_COUNT
        self._recoder = replace(Recoder.for_counting(self.items, runner), keeps_whole_rows=True)
        self._result_plan: ResultPlan | None = None

    def prepare_last_job(
        self, encode: Encoder, listener: Listener
    ) -> tuple[ResultJob, Sequence[Split]]:
        """Run every job but the last, unless that has been done, and return it with its splits."""
        if self._result_plan is None:
            self._result_plan = self._plan() if len(self.items) else stored_plan([])
        plan = self._result_plan
        limit = ResultLimit.from_query(self._query)
        return ResultJob("rules", plan.produce, limit, encode), plan.splits

    def _plan(self) -> ResultPlan:
        runner, dataset, items = self._runner, self._dataset, self.items
        weights = row_weights(max(dataset.lengths))
        ranked = runner.run(RankAndWeighJob(self._recoder, weights), with_weights(dataset.parts))
        margins = Margins.from_job(ranked, weights)

        def plan_search(penalty: float, ties: TieLists | None) -> ResultPlan:
            known = margins.for_kernel(penalty, self.min_count)
            search = NeighbourSearch.share(known, ties, runner)
            return plan_each_item(
                dataset, items, self._recoder, ranked, search, runner, _ENTRIES_PER_REGRESSION
            )

        listing = plan_search(max(margins.base_penalty, _TIE_PENALTY), None)
        ties, squares = self._gather_ties(runner.run(_TiesJob(listing.produce), listing.splits))
        penalty = margins.penalty_for(squares)
        solving = plan_search(penalty, ties)
        ranks = items.ranks[items.ids]
        side_data = runner.share(
            name_indices=items.name_indices,
            counts=dataset.counts[items.ids],
            shares=margins.shares[ranks],
            variances=margins.variances(penalty)[ranks],
        )
        merge = MergeJob(solving.produce, side_data, dataset.baskets, self.min_count)
        return stored_plan(runner.run(merge, solving.splits).parts())

    def _gather_ties(self, listed: JobResult) -> tuple[TieLists, Floats]:
        """Return all items' lists, and their sums of squared excesses."""
        lengths, squares = np.zeros(len(self.items), np.int64), np.zeros(len(self.items))
        for batch in listed.batches():
            lengths[to_numpy(batch["item"])] = np.diff(to_lists(batch["items"])[0])
            squares[to_numpy(batch["item"])] = to_numpy(batch["square"])
        starts = offsets_of(lengths)
        needed_bytes = 2 * _BYTES_PER_TIE * int(starts[-1])
        if needed_bytes > self._runner.settings.memory_bytes:
            raise LimitError(
                f"the ties among {len(self.items):,} items must fit in memory; "
                f"give at least --memory {format_size(needed_bytes + 1)}"
            )
        ties = TieLists(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]))
        for batch in listed.batches():
            start = starts[batch["item"][0].as_py()]
            for name, column in (("items", ties.items), ("values", ties.excesses)):
                offsets, values = to_lists(batch[name])
                column[start:][: offsets[-1] - offsets[0]] = values[offsets[0] : offsets[-1]]
        self._runner.discard(listed.parts())
        return ties, squares


@dataclass
class _TiesJob(Job):
    produce: Producer
    name = "ties"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return (batch.drop_columns("counts") for batch in self.produce(batches, task))
