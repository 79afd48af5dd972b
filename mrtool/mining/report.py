"""The last job of a run: find the results, put them in order if asked, and encode them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from mrtool.engine import Groups, Job, Task
from mrtool.mining.ordering import KEY, Ordering
from mrtool.mining.query import Query

Producer: TypeAlias = Callable[[Iterator[pa.RecordBatch], Task], Iterator[pa.RecordBatch]]
Encoder: TypeAlias = Callable[[pa.RecordBatch], pa.RecordBatch]
_HELD_RESULT_BYTES = 2048  # of a task's memory, for each of the best that it keeps


def unchanged(results: pa.RecordBatch) -> pa.RecordBatch:
    return results


@dataclass
class Report(Job):
    """Map-only, so each worker encodes its own results. It counts them as ITEMSETS or RULES."""

    kind: str
    produce: Producer
    query: Query
    encode: Encoder = unchanged
    also_check: Callable[[int], None] | None = None
    total: int = 0

    @property
    def name(self) -> str:
        return self.kind

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        return map(self.encode, self._found(batches, task))

    def check(self, counters: Mapping[str, int]) -> None:
        self.total = counters.get(self.kind.upper(), 0)
        if self.total > (
            self.query.max_results if self.kind == "rules" else self.query.max_itemsets
        ):
            raise self.query.too_many(self.kind)
        if self.also_check:
            self.also_check(self.total)

    def _found(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for results in self.produce(batches, task):
            task.counters[self.kind.upper()] += results.num_rows
            task.progress()
            yield results


@dataclass(kw_only=True)
class SortedReport(Report):
    """Shuffles the results to one reducer, which gives them best first."""

    ordering: Ordering
    key = (KEY,)
    reducers = 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        top = self.query.top
        if top and top * _HELD_RESULT_BYTES <= task.memory_bytes:
            return self.ordering.contenders(self._found(batches, task), top)
        return map(self.ordering.keyed, self._found(batches, task))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        wanted = self.query.top or self.query.max_results
        for some in groups:
            results = some.records.drop_columns([KEY]).slice(0, min(wanted, len(some)))
            yield self.encode(results)
            wanted -= results.num_rows
            if not wanted:
                return
