"""The hybrid miner: MapReduce until a piece fits in memory, then a depth-first search.

Every frequent itemset has one rarest item, and is found in that item's projection: the commoner
items of the baskets that hold it. So the items can be shared out among tasks with no overlap.
With the baskets {a, b, c}, {a, c} and {a, b}, the projection on c is {a, b} and {a}, and gives
{c}, {a, c}, {b, c} and {a, b, c}.

If the rows fit in half of the budget, the job `rank` indexes them, and each task of the search
cuts its items' projections out of the one shared copy. Otherwise the job `project` sends the
projections through the shuffle, and its reducers search them. The output is the same.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Part, RangeSplit, Runner, SideData, Task
from mrtool.engine.arrays import to_numpy, unpack
from mrtool.jit import Longs
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.hybrid.out_of_core import OutOfCoreSearch
from mrtool.mining.hybrid.projections import IndexedProjections, ShuffleProjections
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.ranges import even_cuts, reducers_for, run_of
from mrtool.mining.recode import Ranking, RankJob, indexed_rows
from mrtool.mining.results.job import ResultPlan, stored_plan
from mrtool.sizes import GIB

_TASKS_PER_REDUCER = 8
_SPARSE_TASK_ENTRIES = 1 << 17
_LONG_BASKET = 12
_WIDE_MARGIN = 4
_SCRATCH_PER_ROW_BYTE = 4


def plan_hybrid(
    dataset: Dataset, items: FrequentItems, goal: SearchSpec, runner: Runner
) -> ResultPlan:
    """Do the work that comes before the itemsets can stream."""
    ranking = Ranking.of(items, goal, runner)
    entries = int(items.counts.sum())
    row_bytes = 8 * entries + 4 * len(items) * len(dataset.parts)
    needs_rows = ranking.limits.max_length > 1 or ranking.whole
    if needs_rows and row_bytes > runner.settings.memory_bytes // 2:
        return _shuffle(dataset, items, ranking, row_bytes, runner)
    ranked = runner.run(RankJob(ranking), dataset.parts if needs_rows else [])
    sizes = np.zeros(len(items), np.int64)
    for record in ranked.batches("sizes"):
        sizes += unpack(record)["sizes"]
    first, sizes_of_roots = items.roots.start, sizes[items.roots.start : items.roots.stop]
    # In dense data even a small projection can take long.
    is_dense = entries >= _LONG_BASKET * dataset.baskets
    most = _TASKS_PER_REDUCER * runner.settings.width
    tasks = most if is_dense else min(most, 1 + sizes.sum() // _SPARSE_TASK_ENTRIES)
    width = runner.settings.width
    is_wide = not ranking.whole and _is_wide(items, dataset.baskets, sizes_of_roots, width)
    tasks = width if is_wide else tasks
    splits = [
        RangeSplit(start, stop, 4 * int(sizes[start:stop].sum()))
        for start, stop in pairwise((first + even_cuts(sizes_of_roots, tasks)).tolist())
    ]
    shared_bytes = sum(part.size_bytes for part in ranked.parts())
    share = max(0.25, 1 - shared_bytes / runner.settings.memory_bytes)
    side, baskets = runner.share(sizes=sizes), dataset.baskets if is_wide else None
    return ResultPlan(_Search(ranking, ranked.parts(), side, share, baskets), splits)


def _is_wide(items: FrequentItems, baskets: int, sizes: Longs, tasks: int) -> bool:
    """Whether rows are so long that pairing bitsets is far quicker than projecting.

    These are nanoseconds for the first level. Projections pay off below it, hence the margin.
    """
    pairs = (items.roots.stop**2 - items.roots.start**2) / 2
    with_bitsets = pairs * (2 + baskets / 640) + 2 * tasks * float(items.counts.sum())
    return _WIDE_MARGIN * with_bitsets < 2.5 * float(sizes.sum())


def _shuffle(
    dataset: Dataset, items: FrequentItems, ranking: Ranking, row_bytes: int, runner: Runner
) -> ResultPlan:
    """Projections grow with the square of a basket's length, so long ones go in several waves."""
    first = items.roots.start
    sizes = (
        4 * items.projection_sizes(dataset.baskets, whole=ranking.whole)[first : items.roots.stop]
    )
    waves = 1 + int(sizes.sum() // max(GIB, _SCRATCH_PER_ROW_BYTE * row_bytes))
    parts: list[Part] = []
    for start, stop in pairwise(even_cuts(sizes, waves)):
        reducers = reducers_for(sizes[start:stop].sum(), runner.settings)
        cuts = first + start + even_cuts(sizes[start:stop], reducers)
        job = _Project(ranking, cuts, earlier=sum(part.records for part in parts))
        parts += runner.run(job, dataset.parts).parts()
    return stored_plan(parts)


@dataclass
class _Search:
    """The map function of the search. A worker keeps its arrays from one task to the next."""

    ranking: Ranking
    parts: list[Part]
    sizes: SideData
    share: float
    """Of a task's memory, what the shared rows leave."""
    wide_baskets: int | None
    """Their number, if the search is to start from bitsets."""
    _kept: tuple[OutOfCoreSearch, IndexedProjections] | None = None

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        ranking = self.ranking
        if self._kept is None:
            chunks = [indexed_rows(one) for part in self.parts for one in task.load(part)]
            memory_bytes = int(self.share * task.memory_bytes)
            self._kept = (
                OutOfCoreSearch(ranking, task, memory_bytes),
                IndexedProjections(chunks, self.sizes.load(task)["sizes"], ranking.whole),
            )
        descent, projections = self._kept
        wanted = RangeSplit.bounds(batches)
        if self.wide_baskets:
            return descent.itemsets_of_wide_rows(self.wide_baskets, projections, wanted, task)
        return descent.itemsets(descent.top, projections, wanted, task)


class _Project(ShuffleProjections):
    """Reducer r searches under the items from `cuts[r]` to `cuts[r + 1]`."""

    name = "project"

    def __init__(self, ranking: Ranking, cuts: Longs, earlier: int) -> None:
        super().__init__(ranking.items, whole=ranking.whole)
        self._ranking, self._cuts, self._earlier = ranking, cuts, earlier
        self.reducers = len(cuts) - 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        chunks = self._ranking.chunks(batches, task, self.heaviest)
        return self.records(chunks, range(self._cuts[0], self._cuts[-1]), task)

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return run_of(self._cuts, to_numpy(batch["item"]))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        ranking, wanted = self._ranking, range(*self._cuts[task.index : task.index + 2])
        with self.store(groups, task) as projections:
            # The allocator keeps some of what the merge has freed.
            memory_bytes = task.memory_bytes * 3 // 4
            descent = OutOfCoreSearch(ranking, task, memory_bytes)
            for found in descent.itemsets(descent.top, projections, wanted, task):
                task.counters["ITEMSETS"] += found.num_rows
                task.progress()
                yield found

    def check(self, counters: Mapping[str, int]) -> None:
        if goal := self._ranking.goal:
            goal.ceiling.check(self._earlier + counters.get("ITEMSETS", 0))
