"""The last job of a run: find the results, put them in order if asked, and encode them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from mrtool.engine import Groups, Job, Part, Split, Task
from mrtool.mining.query.spec import ResultLimit
from mrtool.mining.results.buffers import batch_capacity
from mrtool.mining.results.order import KEY, Ordering

Producer: TypeAlias = Callable[[Iterator[pa.RecordBatch], Task], Iterator[pa.RecordBatch]]
Encoder: TypeAlias = Callable[[pa.RecordBatch], pa.RecordBatch]
_SPLIT_BYTES, _MOST_SPLITS = 1 << 19, 1024
_HELD_RESULT_BYTES = 2048  # of a task's memory, for each of the best that it keeps


@dataclass(frozen=True)
class ResultPlan:
    """A map function and its splits, which give results in their final order."""

    produce: Producer
    splits: Sequence[Split]


def stored_plan(parts: list[Part]) -> ResultPlan:
    """The plan that reads results which earlier jobs wrote."""
    size_bytes = max(_SPLIT_BYTES, sum(part.size_bytes for part in parts) // _MOST_SPLITS)
    return ResultPlan(in_small_batches, [split for part in parts for split in part.cut(size_bytes)])


def in_small_batches(batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
    step = batch_capacity(task.memory_bytes)
    return (batch.slice(at, step) for batch in batches for at in range(0, batch.num_rows, step))


def unchanged(results: pa.RecordBatch) -> pa.RecordBatch:
    return results


@dataclass
class ResultJob(Job):
    """Map-only, so each worker encodes its own results. It counts them as ITEMSETS or RULES."""

    kind: str
    produce: Producer
    ceiling: ResultLimit
    encode: Encoder = unchanged
    select: Callable[[pa.RecordBatch, Task], pa.RecordBatch] | None = None
    tried: ResultLimit | None = None
    """On what `select` is given."""
    total: int = 0

    @property
    def name(self) -> str:
        return self.kind

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        return map(self.encode, self._found(batches, task))

    def check(self, counters: Mapping[str, int]) -> None:
        self.total = counters.get(self.kind.upper(), 0)
        self.ceiling.check(self.total)
        if self.tried:
            self.tried.check(counters.get("TRIED", 0))

    def _found(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for results in self.produce(batches, task):
            if self.select:
                task.counters["TRIED"] += results.num_rows
                results = self.select(results, task)
            task.counters[self.kind.upper()] += results.num_rows
            task.progress()
            if results.num_rows:
                yield results


@dataclass(kw_only=True)
class SortedResultJob(ResultJob):
    """Shuffles the results to one reducer, which gives them best first."""

    ordering: Ordering
    top: int | None
    key = (KEY,)
    reducers = 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        top = self.top
        if top and top * _HELD_RESULT_BYTES <= task.memory_bytes:
            return self.ordering.contenders(self._found(batches, task), top)
        return map(self.ordering.keyed, self._found(batches, task))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        wanted = self.top or self.ceiling.most
        for some in groups:
            results = some.records.drop_columns([KEY]).slice(0, min(wanted, len(some)))
            yield self.encode(results)
            wanted -= results.num_rows
            if not wanted:
                return
