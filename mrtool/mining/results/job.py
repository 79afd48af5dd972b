"""The last job of a run, which produces the results, filters them, sorts them and encodes them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from mrtool.engine import Groups, Job, Part, Split, Task
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.results.order import SORT_KEY_COLUMN, ResultOrder

Producer: TypeAlias = Callable[[Iterator[pa.RecordBatch], Task], Iterator[pa.RecordBatch]]
"""A map function that turns the batches of a split into batches of itemsets or rules."""
Encoder: TypeAlias = Callable[[pa.RecordBatch], pa.RecordBatch]
"""A function that a worker applies to each batch of results, such as one that writes it as text."""

_MIN_SPLIT_BYTES = 1 << 19
_MAX_SPLITS = 1024
_TASK_BYTES_PER_TOP_RESULT = 2048  # A map task needs this for each of the best that it holds.
_CANDIDATES_COUNTER = "TRIED"


@dataclass(frozen=True)
class ResultPlan:
    """Results that are yet to be produced: a map function, and the splits to run it on.

    The output of the splits, one after another, is the results in their default order.
    """

    produce: Producer
    splits: Sequence[Split]


def stored_plan(parts: list[Part]) -> ResultPlan:
    """Return the plan that reads results which earlier jobs wrote."""
    split_bytes = max(_MIN_SPLIT_BYTES, sum(part.size_bytes for part in parts) // _MAX_SPLITS)
    splits = [split for part in parts for split in part.cut(split_bytes)]
    return ResultPlan(in_small_batches, splits)


def in_small_batches(batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
    """Yield the same results, in batches that the task has the memory to encode."""
    capacity = batch_capacity(task.memory_bytes)
    for batch in batches:
        for start in range(0, batch.num_rows, capacity):
            yield batch.slice(start, capacity)


def identity_encoder(results: pa.RecordBatch) -> pa.RecordBatch:
    """Return a batch unchanged, for a caller that wants the results as Arrow."""
    return results


@dataclass
class ResultJob(Job):
    """A map-only job, in which each worker filters and encodes the results that it produces.

    It counts the results as ITEMSETS or RULES, and as TRIED the candidates that it filters.
    """

    kind: str
    """Either "rules" or "itemsets", which is also the job's name."""
    produce: Producer
    result_limit: ResultLimit
    encode: Encoder = identity_encoder
    select: Callable[[pa.RecordBatch, Task], pa.RecordBatch] | None = None
    """The filter, which returns the results among a batch of candidates."""
    candidate_limit: ResultLimit | None = None
    total: int = 0
    """The number of results so far, which only the driver's copy of the job keeps up to date."""
    candidates: int = 0
    """The number that have reached the filter so far, likewise."""

    @property
    def name(self) -> str:
        return self.kind

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        return map(self.encode, self._results(batches, task))

    def check(self, counters: Mapping[str, int]) -> None:
        self.total = counters.get(self.kind.upper(), 0)
        self.candidates = counters.get(_CANDIDATES_COUNTER, 0)
        self.result_limit.check(self.total)
        if self.candidate_limit is not None:
            self.candidate_limit.check(self.candidates)

    def _results(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        """Produce, filter and count a task's results. No batch that is yielded is empty."""
        for results in self.produce(batches, task):
            if self.select is not None:
                task.counters[_CANDIDATES_COUNTER] += results.num_rows
                results = self.select(results, task)
            task.counters[self.kind.upper()] += results.num_rows
            task.progress()
            if results.num_rows > 0:
                yield results


@dataclass(kw_only=True)
class SortedResultJob(ResultJob):
    """A job that shuffles the results to one reducer, which encodes them best first."""

    result_order: ResultOrder
    top: int | None
    """How many of the best results to give, or None for all."""
    key = (SORT_KEY_COLUMN,)
    reducers = 1

    @classmethod
    def from_job(cls, job: ResultJob, order: ResultOrder, top: int | None) -> "SortedResultJob":
        """Return a job that gives the results of another in order."""
        return cls(
            kind=job.kind,
            produce=job.produce,
            result_limit=job.result_limit,
            encode=job.encode,
            select=job.select,
            candidate_limit=job.candidate_limit,
            result_order=order,
            top=top,
        )

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        results = self._results(batches, task)
        if self.top and self.top * _TASK_BYTES_PER_TOP_RESULT <= task.memory_bytes:
            return self.result_order.top_candidates(results, self.top)
        return map(self.result_order.with_sort_key, results)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        remaining = self.top or self.result_limit.maximum
        for batch in groups:
            # No two results have the same key, so each group is one result.
            results = batch.records.drop_columns([SORT_KEY_COLUMN])
            results = results.slice(0, min(remaining, len(batch)))
            yield self.encode(results)
            remaining -= results.num_rows
            if remaining == 0:
                return
