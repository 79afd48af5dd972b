"""The hybrid miner: MapReduce until a piece fits in memory, then a depth-first search.

Every frequent itemset has one rarest item, and is found in that item's projection: the commoner
items of the baskets that hold it. So the items can be shared out among tasks with no overlap, as in
Parallel FP-Growth. With the baskets {a, b, c}, {a, c} and {a, b}, the projection on c is {a, b} and
{a}, and gives {c}, {a, c}, {b, c} and {a, b, c}.

If the rows fit in half of the budget, the job `rank` indexes them, and each task of the search
cuts its items' projections out of the one shared copy. Otherwise `shuffled` sends the projections
through the shuffle, and its reducers search them. The output is the same.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa

from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Part, RangeSplit, Runner, SideData, Split, Task
from mrtool.jit import Longs
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.hybrid.out_of_core import OutOfCoreSearch
from mrtool.mining.hybrid.projections import IndexedProjections, ProjectionSource
from mrtool.mining.hybrid.shuffled import ENTRY_BYTES, rows_fit_in_memory, search_through_shuffle
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.ranges import balanced_bounds
from mrtool.mining.recode import RankJob, Recoder, total_projection_sizes, unpack_chunk
from mrtool.mining.results.job import ResultPlan, stored_plan

_MAX_TASKS_PER_REDUCER = 8  # that is, times `Settings.width`
_ENTRIES_PER_SPARSE_TASK = 1 << 17
_MIN_DENSE_BASKET_LENGTH = 12  # data is dense if the mean basket has this many frequent items
_WIDE_MARGIN = 4  # how many times quicker the first level must be, for bitsets to be used on it
_MIN_SEARCH_MEMORY_SHARE = 0.25


def plan_hybrid(
    dataset: Dataset, items: FrequentItems, spec: SearchSpec, runner: Runner
) -> ResultPlan:
    """Run the jobs that come before the itemsets can stream, and return how to stream them."""
    recoder = Recoder.for_search(items, spec, runner)
    if recoder.limits.max_length <= 1 and not recoder.keep_rarer_items:
        # The counts of single items are already known, so no basket need be read.
        return _plan_with_shared_rows(dataset, [], items, recoder, runner)
    if not rows_fit_in_memory(dataset, items, runner):
        search = _SearchShuffled(recoder)
        return stored_plan(search_through_shuffle(dataset, items, recoder, search, runner))
    return _plan_with_shared_rows(dataset, with_weights(dataset.parts), items, recoder, runner)


def _plan_with_shared_rows(
    dataset: Dataset, parts: Sequence[Split], items: FrequentItems, recoder: Recoder, runner: Runner
) -> ResultPlan:
    """Run the job `rank` on some of a dataset's parts, and plan map tasks that search its rows."""
    ranked = runner.run(RankJob(recoder), parts)
    sizes = total_projection_sizes(ranked, len(items))
    root_sizes = sizes[items.roots.start : items.roots.stop]

    width = runner.settings.width
    is_wide = not recoder.keep_rarer_items and _is_wide(items, dataset.baskets, root_sizes, width)
    # Every task that starts from bitsets must build them all, so there are few such tasks.
    n_tasks = width if is_wide else _choose_tasks(items, dataset.baskets, sizes, width)
    bounds = items.roots.start + balanced_bounds(root_sizes, n_tasks)
    splits = [
        RangeSplit(start, stop, ENTRY_BYTES * int(sizes[start:stop].sum()))
        for start, stop in pairwise(bounds.tolist())
    ]

    shared_bytes = sum(part.size_bytes for part in ranked.parts())
    memory_share = 1 - shared_bytes / runner.settings.memory_bytes
    search = _SearchSharedRows(
        recoder=recoder,
        parts=ranked.parts(),
        projection_sizes=runner.share(sizes=sizes),
        memory_share=max(_MIN_SEARCH_MEMORY_SHARE, memory_share),
        n_baskets=dataset.baskets,
        starts_from_bitsets=is_wide,
    )
    return ResultPlan(search, splits)


def _choose_tasks(items: FrequentItems, n_baskets: int, sizes: Longs, width: int) -> int:
    """Return how many tasks should share the search of projections that have these sizes."""
    max_tasks = _MAX_TASKS_PER_REDUCER * width
    if int(items.counts.sum()) >= _MIN_DENSE_BASKET_LENGTH * n_baskets:
        return max_tasks  # in dense data even a small projection can take long
    return min(max_tasks, 1 + int(sizes.sum()) // _ENTRIES_PER_SPARSE_TASK)


def _is_wide(items: FrequentItems, n_baskets: int, root_sizes: Longs, n_tasks: int) -> bool:
    """Return whether rows are so long that intersecting bitsets is far quicker than projecting.

    The estimates are nanoseconds for the first level. Projections pay off below it, hence the
    margin.
    """
    n_intersections = (items.roots.stop**2 - items.roots.start**2) / 2
    to_build_bitsets = 2 * n_tasks * float(items.counts.sum())
    with_bitsets = n_intersections * (2 + n_baskets / 640) + to_build_bitsets
    with_rows = 2.5 * float(root_sizes.sum())
    return _WIDE_MARGIN * with_bitsets < with_rows


@dataclass
class _SearchSharedRows:
    """The map function that searches under a range of ranks, in the rows of the job `rank`."""

    recoder: Recoder
    parts: list[Part]
    projection_sizes: SideData
    memory_share: float
    """The share of a task's memory that the shared rows leave for the search."""
    n_baskets: int
    starts_from_bitsets: bool
    _loaded: tuple[OutOfCoreSearch, IndexedProjections] | None = None
    """A worker keeps these from one task to the next."""

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        if self._loaded is None:
            self._loaded = self._load(task)
        search, projections = self._loaded
        ranks = RangeSplit.read_range(batches)
        if self.starts_from_bitsets:
            return search.itemsets_from_bitsets(self.n_baskets, projections, ranks, task)
        return search.itemsets(projections, ranks, task)

    def _load(self, task: Task) -> tuple[OutOfCoreSearch, IndexedProjections]:
        chunks = [unpack_chunk(record) for part in self.parts for record in task.load(part)]
        search = OutOfCoreSearch(self.recoder, task, int(self.memory_share * task.memory_bytes))
        sizes = self.projection_sizes.load(task)["sizes"]
        return search, IndexedProjections(chunks, sizes, self.recoder.keep_rarer_items)


@dataclass(frozen=True)
class _SearchShuffled:
    """The `ProjectionSearch` for the itemsets under a reducer's ranks."""

    recoder: Recoder

    def __call__(
        self, projections: ProjectionSource, ranks: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        # The allocator keeps some of what the merge has freed.
        search = OutOfCoreSearch(self.recoder, task, task.memory_bytes * 3 // 4)
        for itemsets in search.itemsets(projections, ranks, task):
            task.counters["ITEMSETS"] += itemsets.num_rows
            task.progress()
            yield itemsets
