"""Apriori by count distribution, as Oruganti, Ding and Tabrizi run it on Hadoop.

Level 1 was counted when the input was read, and each later level k is one job, `count_k`:

1. apriori-gen joins level k - 1 with itself, and prunes the candidates with an infrequent subset.
2. Every map task counts the candidates in its own share of the rows.
3. The reducers add up those local counts, and keep the itemsets that are frequent.

Candidates that do not fit in a task go in slices, and each slice is counted in all of the rows.
Three slices and two shares of the rows thus make six map tasks.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_numpy
from mrtool.engine.parts import write_part
from mrtool.mining.apriori.candidates import (
    CandidateSlice,
    StoredCandidates,
    generate_candidates,
    slice_pairs,
)
from mrtool.mining.events import LevelFinished
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.levels import ItemsetKeys, LevelJob, Levels
from mrtool.mining.query.spec import SearchSpec
from mrtool.mining.ranges import balanced_bounds
from mrtool.mining.recode import RankJob, Recoder, unpack_chunk
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.results.job import ResultPlan

_ROW_BYTES_PER_COUNT = 32  # a map task reads at least this much for each count that it sends
_SHUFFLED_BYTES_PER_COUNT = 16
_MIN_SLICE_SIZE = 1 << 18  # unless a task's memory holds fewer candidates


def plan_apriori(
    dataset: Dataset, items: FrequentItems, spec: SearchSpec, runner: Runner
) -> ResultPlan:
    """Find and store every level, and return the plan that reads them as results."""
    started = time.perf_counter()
    levels = Levels(items, ItemsetKeys(len(items)), dataset.baskets, spec, runner)
    levels.add([_write_first_level(items, levels.keys, runner)])
    rows = []
    if levels.can_grow():
        job = RankJob(Recoder.for_search(items, spec, runner))
        rows = runner.run(job, with_weights(dataset.parts)).parts()
    candidate_count = len(dataset.names)
    while candidate_count:
        finished = time.perf_counter()
        runner.emit(
            LevelFinished(
                level=len(levels),
                lines=dataset.baskets,
                candidates=candidate_count,
                items=len(levels.last),
                seconds=finished - started,
            )
        )
        started = finished
        if not rows or not levels.can_grow():
            break
        candidate_count = _add_level(levels, rows, runner)
    runner.discard(rows)
    return levels.result_plan()


def _write_first_level(items: FrequentItems, keys: ItemsetKeys, runner: Runner) -> Part:
    single_items = keys.encode(np.arange(len(items))[:, None])
    level = batch_of(itemset=single_items, count=items.counts.astype(np.int64))
    return write_part(runner.files, runner.new_path("level.arrow"), level)


def _add_level(levels: Levels, rows: list[Part], runner: Runner) -> int:
    """Count the next level, and return its number of candidates. With none, no level is added."""
    part_bytes = np.array([part.size_bytes for part in rows])
    max_counts = int(part_bytes.sum()) // _ROW_BYTES_PER_COUNT
    slices = _slice_candidates(levels, max(_MIN_SLICE_SIZE, max_counts), runner)
    candidate_count = sum(map(len, slices))
    if candidate_count:
        # Each share of the rows may send a count for every candidate.
        max_shares = max(1, min(len(rows), max_counts // candidate_count))
        shares = [
            rows[start:stop] for start, stop in pairwise(balanced_bounds(part_bytes, max_shares))
        ]
        level = levels.plan_next(_SHUFFLED_BYTES_PER_COUNT * candidate_count * len(shares))
        job = _CountCandidates(level, sees_all_rows=len(shares) == 1)
        splits = [_CandidateSplit(candidates, share) for candidates in slices for share in shares]
        levels.add(runner.run(job, splits).parts())
    runner.discard(one.side_data.part for one in slices if isinstance(one, StoredCandidates))
    return candidate_count


def _slice_candidates(levels: Levels, max_size: int, runner: Runner) -> list[CandidateSlice]:
    last = levels.last
    if last.length == 1:
        return slice_pairs(len(last), max_size, runner.settings.task_bytes)
    return runner.submit(partial(generate_candidates, last, max_size), last.parts)


@dataclass(frozen=True)
class _CandidateSplit:
    """The work of one map task: a slice of the candidates, and a share of the rows."""

    candidates: CandidateSlice
    rows: list[Part]

    @property
    def size_bytes(self) -> int:
        return sum(part.size_bytes for part in self.rows)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        for parts_read, part in enumerate(self.rows, 1):
            yield from part.batches(task.files)
            task.progress(parts_read / len(self.rows))

    def __str__(self) -> str:
        return f"{len(self.candidates):,} candidates in the rows from {self.rows[0]}"


@dataclass
class _CountCandidates(LevelJob):
    """Sends each split's local counts, and writes the itemsets whose total count is enough."""

    sees_all_rows: bool
    """If so, a map task's counts are final, and it need not send those that fall short."""

    @property
    def name(self) -> str:
        return f"count_{self.level.length}"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, _CandidateSplit)
        candidates = task.split.candidates
        counts = candidates.count(map(unpack_chunk, batches), task)
        min_sent = self.level.min_count if self.sees_all_rows else 1
        step = 4 * batch_capacity(task.memory_bytes)
        for start in range(0, len(counts), step):
            positions = start + np.flatnonzero(counts[start : start + step] >= min_sent)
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
