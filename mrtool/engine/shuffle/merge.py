"""The reduce side of the shuffle: an external k-way merge of sorted runs.

At most `sort_factor` runs are open at once. If there are more, intermediate merges first join
neighbouring runs into files. With a sort factor of 3, the runs `a b c d e f` become `abc d e f`
and then `abc de f`, which the final merge streams to the reducer.

The merge is stable. Records with equal keys come out in the order of their runs, however many
passes it takes, so a reducer's input never depends on the budget.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from mrtool.engine.batches import slice_batch
from mrtool.engine.events import Merged
from mrtool.engine.job import Job
from mrtool.engine.keys import key_reader, sort_batch
from mrtool.engine.parts import Part, PartWriter
from mrtool.engine.shuffle.spill import SortedRun, apply_combiner, run_batch_bytes
from mrtool.engine.task import Task


def merge_runs(job: Job, task: Task, runs: Sequence[SortedRun]) -> Iterator[pa.RecordBatch]:
    """Yield the records of all runs in order. The given runs are left as they are."""
    final_runs, intermediate_files = _merge_down_to_sort_factor(job, task, runs)
    total_records = sum(run.records for run in final_runs)
    merged_records = 0
    for batch in _merge(job, task, final_runs):
        yield batch
        merged_records += batch.num_rows
        task.progress(merged_records / total_records)
    for part in intermediate_files:
        task.files.delete(part.path)


def _merge_down_to_sort_factor(
    job: Job, task: Task, runs: Sequence[SortedRun]
) -> tuple[list[SortedRun], set[Part]]:
    """Return few enough runs for the final merge, and those of them that were written here."""
    runs = list(runs)
    intermediate_files: set[Part] = set()
    position = 0
    while len(runs) > task.sort_factor:
        # Merge neighbours from left to right, and no more of them than the final merge needs.
        if position + 1 >= len(runs):
            position = 0
        count = min(task.sort_factor, len(runs) - task.sort_factor + 1)
        inputs = runs[position : position + count]
        merged: SortedRun
        if written := _merge_to_file(job, task, inputs):
            intermediate_files.add(written)
            merged = written
        else:
            merged = inputs[0]  # a combiner has emptied them all, so any can stand for the rest
        for part in intermediate_files.intersection(inputs) - {merged}:
            intermediate_files.remove(part)
            task.files.delete(part.path)
        runs[position : position + count] = [merged]
        position += 1
    return runs, intermediate_files


def _merge_to_file(job: Job, task: Task, runs: list[SortedRun]) -> Part | None:
    """Merge and combine runs into a new one. Return None if they had no records."""
    task.counters["INTERMEDIATE_MERGES"] += 1
    path = task.temporary_path("merge")
    batch_bytes = run_batch_bytes(task)
    writer = None
    for batch in _merge(job, task, runs):
        if writer is None:
            writer = PartWriter(task.files, path, batch.schema)
        for piece in slice_batch(apply_combiner(job, task, batch), batch_bytes):
            writer.write(piece)
        task.progress()
    merged = None if writer is None else writer.commit()
    records = 0 if merged is None else merged.records
    task.counters["SPILLED_RECORDS"] += records
    task.emit(Merged, runs=len(runs), records=records)
    return merged


def _merge(job: Job, task: Task, runs: list[SortedRun]) -> Iterator[pa.RecordBatch]:
    """Merge runs a batch at a time.

    Each run has some records in memory. No record that is still unread can come before the lowest
    of their last keys, so all records up to that bound are safe to sort and yield.
    """
    columns = job.key + job.order
    cursors = [_RunCursor(run.batches(task.files), columns) for run in runs]
    while True:
        for cursor in cursors:
            cursor.refill()
        cursors = [cursor for cursor in cursors if cursor.has_records()]
        if not cursors:
            return
        bound, bounding_run = min((cursor.last_key, run) for run, cursor in enumerate(cursors))
        ready = []
        for run, cursor in enumerate(cursors):
            # The bounding run may have more of this key to come, so later runs' ties must wait.
            count = cursor.count_below(bound, with_ties=run <= bounding_run)
            if count > 0:
                ready.append(cursor.take(count))
        if len(ready) == 1:
            yield ready[0]
        else:
            yield sort_batch(pa.concat_batches(ready), columns)


class _RunCursor:
    """The records of one run that are in memory and not yet merged: `_records[_start:_stop]`."""

    last_key: tuple[Any, ...]
    _records: pa.RecordBatch

    def __init__(self, batches: Iterator[pa.RecordBatch], columns: tuple[str, ...]) -> None:
        self._batches = batches
        self._columns = columns
        self._start = 0
        self._stop = 0
        self._refill_at = 0

    def has_records(self) -> bool:
        return self._start < self._stop

    def refill(self) -> None:
        """Read the next batch once half of the last one has been taken.

        It does not wait until all is taken, since one nearly empty cursor would make every step of
        the merge short.
        """
        if self._start < self._refill_at:
            return
        batch = next(self._batches, None)
        if batch is None:
            return
        remaining = self._stop - self._start
        if remaining > 0:
            self._records = pa.concat_batches([self.take(remaining), batch])
        else:
            self._records = batch
        self._start = 0
        self._stop = remaining + batch.num_rows
        self._refill_at = remaining + (batch.num_rows + 1) // 2
        self._key_at = key_reader(self._records, self._columns)
        self._first_key = self._key_at(0)
        self.last_key = self._key_at(self._stop - 1)

    def count_below(self, bound: tuple[Any, ...], *, with_ties: bool) -> int:
        """Return how many records in memory are below `bound`, or `with_ties` not above it."""
        if self._first_key > bound or (self._first_key == bound and not with_ties):
            return 0  # as for most runs, if many records share a key
        bisect = bisect_right if with_ties else bisect_left
        return bisect(range(self._stop), bound, self._start, key=self._key_at) - self._start

    def take(self, count: int) -> pa.RecordBatch:
        """Remove and return the first records."""
        taken = self._records.slice(self._start, count)
        self._start += count
        if self.has_records():
            self._first_key = self._key_at(self._start)
        return taken
