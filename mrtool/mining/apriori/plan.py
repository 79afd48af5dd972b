"""Count-distribution Apriori, as Oruganti, Ding and Tabrizi run it on Hadoop.

Each level is one job. The driver joins the last level into candidates, every map task counts
them in its own rows, and the reducers add the counts up and keep the frequent ones. Level 1 was
counted when the input was read.

Candidates that do not fit in a task go in slices, each of them to all of the rows.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_numpy
from mrtool.engine.parts import write_part
from mrtool.mining.apriori.candidates import Candidates, Listed, joined_slices, pair_slices
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.levels import ItemsetKeys, LevelFinished, LevelJob, Levels
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.ranges import even_cuts
from mrtool.mining.recode import Ranking, RankJob, indexed_rows
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.results.job import ResultPlan

_ROW_BYTES_PER_COUNT = 32  # a map task reads at least this much for each count that it sends
_RECORD_BYTES = 16
_FEWEST_IN_SLICE = 1 << 18


def plan_apriori(
    dataset: Dataset, items: FrequentItems, goal: SearchSpec, runner: Runner
) -> ResultPlan:
    """Find every level."""
    started = time.perf_counter()
    levels = Levels(items, ItemsetKeys(len(items)), dataset.baskets, goal, runner)
    singles = levels.keys.encode(np.arange(len(items))[:, None])
    level = batch_of(itemset=singles, count=items.counts.astype(np.int64))
    levels.add([write_part(runner.files, runner.new_path("level.arrow"), level)])
    rows = []
    if levels.can_grow():
        rows = runner.run(RankJob(Ranking.of(items, goal, runner)), dataset.parts).parts()
    candidates = len(dataset.names)
    while candidates:
        seconds, started = time.perf_counter() - started, time.perf_counter()
        size = len(levels.last)
        runner.emit(LevelFinished(len(levels), dataset.baskets, candidates, size, seconds))
        candidates = _add_level(levels, rows, runner) if rows and levels.can_grow() else 0
    runner.discard(rows)
    return levels.plan()


def _add_level(levels: Levels, rows: list[Part], runner: Runner) -> int:
    """Return the number of candidates. With none, no level is added."""
    sizes = np.array([part.size_bytes for part in rows])
    most_counts = int(sizes.sum()) // _ROW_BYTES_PER_COUNT
    in_slice = max(_FEWEST_IN_SLICE, most_counts)
    if len(levels) == 1:
        slices = pair_slices(len(levels.last), in_slice, runner.settings.task_bytes)
    else:
        slices = runner.submit(partial(joined_slices, levels.last, in_slice), levels.last.parts)
    if candidates := sum(map(len, slices)):
        cuts = even_cuts(sizes, max(1, min(len(rows), most_counts // candidates)))
        shares = [rows[start:stop] for start, stop in pairwise(cuts)]
        job = _Count(levels.next(_RECORD_BYTES * candidates * len(shares)), len(shares) == 1)
        splits = [_Split(some, share) for some in slices for share in shares]
        levels.add(runner.run(job, splits).parts())
    runner.discard(some.side.part for some in slices if isinstance(some, Listed))
    return candidates


@dataclass(frozen=True)
class _Split:
    candidates: Candidates
    rows: list[Part]

    @property
    def size_bytes(self) -> int:
        return sum(part.size_bytes for part in self.rows)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        for done, part in enumerate(self.rows):
            yield from part.batches(task.files)
            task.progress((done + 1) / len(self.rows))

    def __str__(self) -> str:
        return f"{len(self.candidates):,} candidates in the rows from {self.rows[0]}"


@dataclass
class _Count(LevelJob):
    sees_all_rows: bool
    """Then a map task's counts are final, and it need not send those that fall short."""

    @property
    def name(self) -> str:
        return f"count_{self.level.length}"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, _Split)
        candidates, step = task.split.candidates, 4 * batch_capacity(task.memory_bytes)
        counts = candidates.count(map(indexed_rows, batches), task)
        least = self.level.min_count if self.sees_all_rows else 1
        for start in range(0, len(counts), step):
            positions = start + np.flatnonzero(counts[start : start + step] >= least)
            if len(positions):
                itemsets = self.level.keys.encode(candidates.take(positions, task))
                yield batch_of(itemset=itemsets, count=counts[positions].astype(np.int64))

    def combine(self, groups: Groups) -> pa.RecordBatch:
        return batch_of(itemset=groups.first("itemset"), count=groups.sum("count"))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for totals in map(self.combine, groups):
            frequent = np.flatnonzero(to_numpy(totals["count"]) >= self.level.min_count)
            task.counters["ITEMSETS"] += len(frequent)
            yield totals.take(from_numpy(frequent))
