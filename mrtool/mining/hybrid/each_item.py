"""Running a search on the projection of every item, for work that looks no deeper than that.

The projections are cut from one shared copy of the rows if that fits in memory, and otherwise come
through the shuffle.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import JobResult, Part, RangeSplit, Runner, SideData, Task
from mrtool.jit import BLOCK
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.hybrid.projections import IndexedProjections
from mrtool.mining.hybrid.shuffled import (
    ENTRY_BYTES,
    ProjectionSearch,
    rows_fit_in_memory,
    search_through_shuffle,
)
from mrtool.mining.ranges import balanced_bounds
from mrtool.mining.recode import Recoder, total_projection_sizes, unpack_chunk
from mrtool.mining.results.job import ResultPlan, stored_plan

_ENTRIES_PER_TASK = 1 << 22


def plan_each_item(
    dataset: Dataset,
    items: FrequentItems,
    recoder: Recoder,
    ranked: JobResult,
    search: ProjectionSearch,
    runner: Runner,
    item_cost: int = BLOCK,
) -> ResultPlan:
    """Plan a search, given the result of a `RankJob`. Its output is in the order of the ranks.

    `item_cost` is the work that an item takes besides its projection, in entries.
    """
    if not rows_fit_in_memory(dataset, items, runner):
        return stored_plan(search_through_shuffle(dataset, items, recoder, search, runner))
    sizes = total_projection_sizes(ranked, len(items))
    costs = sizes + item_cost
    n_tasks = min(runner.settings.width, 1 + int(costs.sum()) // _ENTRIES_PER_TASK)
    splits = [
        RangeSplit(start, stop, ENTRY_BYTES * int(sizes[start:stop].sum()))
        for start, stop in pairwise(balanced_bounds(costs, n_tasks).tolist())
    ]
    shared_sizes = runner.share(sizes=sizes)
    produce = _InSharedRows(search, ranked.parts(), shared_sizes, recoder.keep_rarer_items)
    return ResultPlan(produce, splits)


@dataclass(frozen=True)
class _InSharedRows:
    """The map function that runs a search on a range of ranks, in the rows of the job `rank`."""

    search: ProjectionSearch
    parts: list[Part]
    projection_sizes: SideData
    keep_rarer_items: bool

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        chunks = [unpack_chunk(record) for part in self.parts for record in task.load(part)]
        sizes = self.projection_sizes.load(task)["sizes"]
        projections = IndexedProjections(chunks, sizes, self.keep_rarer_items)
        return self.search(projections, RangeSplit.read_range(batches), task)
