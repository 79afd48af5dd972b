"""The reduce side of the shuffle: an external merge of sorted runs.

The merge is stable. Records with equal keys come out in the order of their runs, however many
passes it takes, so a reducer's input never depends on the budget.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from mrtool.engine.arrays import from_numpy
from mrtool.engine.events import Merged
from mrtool.engine.job import Job, Task
from mrtool.engine.keys import key_at, sorted_order
from mrtool.engine.parts import Part, PartWriter, pieces
from mrtool.engine.spill import combine, run_batch_bytes


def merge_runs(job: Job, task: Task, runs: Sequence[Part]) -> Iterator[pa.RecordBatch]:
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
        path = task.new_path("merge")
        writer = None
        for batch in _merge([run.batches(task.files) for run in some], columns, batch_bytes):
            writer = writer or PartWriter(task.files, path, batch.schema)
            for piece in pieces(combine(job, task, batch), batch_bytes):
                writer.write(piece)
        merged = writer.publish() if writer else some[0]
        for used in own.intersection(some) - {merged}:
            task.files.delete(used.path)
        own.add(merged)
        runs[position : position + len(some)] = [merged]
        position += 1
        task.counters["SPILLED_RECORDS"] += merged.records
        task.emit(Merged, runs=len(some), records=merged.records)
    total, done = sum(run.records for run in runs), 0
    for batch in _merge([run.batches(task.files) for run in runs], columns, batch_bytes):
        yield batch
        done += batch.num_rows
        task.progress(done / total)
    for used in own.intersection(runs):
        task.files.delete(used.path)


def _merge(
    sources: list[Iterator[pa.RecordBatch]], columns: tuple[str, ...], batch_bytes: int
) -> Iterator[pa.RecordBatch]:
    """Merge a batch at a time: all that is held up to the lowest last key is safe to give."""
    heads: list[pa.RecordBatch | None] = [None] * len(sources)
    while True:
        heads = [_top_up(*pair, batch_bytes) for pair in zip(heads, sources, strict=True)]
        live = {run: head for run, head in enumerate(heads) if head is not None}
        if not live:
            return
        bound, lowest_run = min((key_at(head, columns, -1), run) for run, head in live.items())
        ready = []
        for run, head in live.items():
            # The lowest run may have more of this key to come, so later runs' ties must wait.
            find = bisect_right if run <= lowest_run else bisect_left
            count = find(range(head.num_rows), bound, key=partial(key_at, head, columns))
            if count:
                ready.append(head.slice(0, count))
                heads[run] = head.slice(count) if count < head.num_rows else None
        if len(ready) == 1:
            yield ready[0]
        else:
            records = pa.concat_batches(ready)
            yield records.take(from_numpy(sorted_order(records, columns)))


def _top_up(
    head: pa.RecordBatch | None, source: Iterator[pa.RecordBatch], batch_bytes: int
) -> pa.RecordBatch | None:
    """Refill a head before it is empty, since one short head would make every step short."""
    if head is None:
        return next(source, None)
    if head.nbytes < batch_bytes // 2 and (more := next(source, None)) is not None:
        return pa.concat_batches([head, more])
    return head
