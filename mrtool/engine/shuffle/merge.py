"""The reduce side of the shuffle: an external merge of sorted runs.

The merge is stable. Records with equal keys come out in the order of their runs, however many
passes it takes, so a reducer's input never depends on the budget.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from mrtool.engine.events import Merged
from mrtool.engine.job import Job, Task
from mrtool.engine.keys import in_order, key_reader
from mrtool.engine.parts import Part, PartWriter, pieces
from mrtool.engine.shuffle.spill import SortedRun, combine, run_batch_bytes


def merge_runs(job: Job, task: Task, runs: Sequence[SortedRun]) -> Iterator[pa.RecordBatch]:
    """Stream the records of all runs in order, with at most the sort factor open at once."""
    columns = job.key + job.order
    batch_bytes, sort_factor = run_batch_bytes(task), task.sort_factor
    runs = list(runs)
    own: set[Part] = set()
    position = 0
    while len(runs) > sort_factor:
        # Merge neighbours from left to right, and no more of them than the final merge needs.
        if position + 1 >= len(runs):
            position = 0
        some = runs[position:][: min(sort_factor, len(runs) - sort_factor + 1)]
        task.counters["INTERMEDIATE_MERGES"] += 1
        path = task.temporary_path("merge")
        writer = None
        for batch in _merge([run.batches(task.files) for run in some], columns):
            writer = writer or PartWriter(task.files, path, batch.schema)
            for piece in pieces(combine(job, task, batch), batch_bytes):
                writer.write(piece)
            task.progress()
        merged = writer.publish() if writer else some[0]
        for used in own.intersection(some) - {merged}:
            task.files.delete(used.path)
        if isinstance(merged, Part) and writer:
            own.add(merged)
        runs[position : position + len(some)] = [merged]
        position += 1
        task.counters["SPILLED_RECORDS"] += merged.records
        task.emit(Merged, runs=len(some), records=merged.records)
    total, done = sum(run.records for run in runs), 0
    for batch in _merge([run.batches(task.files) for run in runs], columns):
        yield batch
        done += batch.num_rows
        task.progress(done / total)
    for used in own.intersection(runs):
        task.files.delete(used.path)


class _Head:
    """What is held of one run: `records` from `start` on."""

    def __init__(self, source: Iterator[pa.RecordBatch], columns: tuple[str, ...]) -> None:
        self._source, self._columns = source, columns
        self._start = self._stop = self._refill_at = 0

    def top_up(self) -> bool:
        """Refill before it is empty, since one short head would make every step short."""
        if self._start >= self._refill_at and (more := next(self._source, None)) is not None:
            rest = self._stop - self._start
            self._records = pa.concat_batches([self.take(self._stop), more]) if rest else more
            self._start, self._stop = 0, rest + more.num_rows
            self._refill_at = rest + (more.num_rows + 1) // 2
            self._key_at = key_reader(self._records, self._columns)
            self.last_key = self._key_at(self._stop - 1)
        return self._start < self._stop

    def end_of(self, bound: tuple[Any, ...], *, with_ties: bool) -> int:
        """Where the records below a key end, or 0 if none is held."""
        find = bisect_right if with_ties else bisect_left
        end = find(range(self._stop), bound, self._start, key=self._key_at)
        return end if end > self._start else 0

    def take(self, end: int) -> pa.RecordBatch:
        start, self._start = self._start, end
        return self._records.slice(start, end - start)


def _merge(
    sources: list[Iterator[pa.RecordBatch]], columns: tuple[str, ...]
) -> Iterator[pa.RecordBatch]:
    """Merge a batch at a time: all that is held up to the lowest last key is safe to give."""
    heads = [_Head(source, columns) for source in sources]
    while heads := [head for head in heads if head.top_up()]:
        bound, lowest = min((head.last_key, run) for run, head in enumerate(heads))
        # The lowest run may have more of this key to come, so later runs' ties must wait.
        ready = [
            head.take(end)
            for run, head in enumerate(heads)
            if (end := head.end_of(bound, with_ties=run <= lowest))
        ]
        yield ready[0] if len(ready) == 1 else in_order(pa.concat_batches(ready), columns)
