"""Turning sorted runs into the groups that `reduce` receives."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from mrtool.engine.groups import Groups, regroup_batches
from mrtool.engine.job import Job
from mrtool.engine.keys import key_at
from mrtool.engine.parts import Part, PartWriter
from mrtool.engine.shuffle.merge import merge_runs
from mrtool.engine.shuffle.spill import SortedRun, SpillBuffer, apply_combiner, runs_for
from mrtool.engine.task import Task
from mrtool.errors import LimitError
from mrtool.sizes import MIB, format_size

_MAX_PIECE_BYTES = 16 * MIB  # of a group that is streamed


def merge_into_groups(job: Job, task: Task, runs: Sequence[SortedRun]) -> Iterator[Groups]:
    """Yield the groups of some runs, in key order.

    A group may take a quarter of the task's memory. A larger one comes in pieces if the job
    `streams_groups`. Otherwise the combiner must halve it, or LimitError is raised.
    """
    max_group_bytes = task.memory_bytes // 4
    max_combined_bytes = max_group_bytes // 2

    def shrink(group: pa.RecordBatch) -> pa.RecordBatch:
        group = apply_combiner(job, task, group)
        if group.nbytes > max_combined_bytes and group.num_rows > 1:
            raise LimitError(
                f"the key {key_at(group, job.key, 0)} of job {job.name} has over "
                f"{format_size(max_combined_bytes)} of records, too much for one task; "
                "raise the memory, or give the job a combiner or streams_groups"
            )
        return group

    merged = merge_runs(job, task, runs)
    if job.streams_groups:
        piece_bytes = min(max_group_bytes // 4, _MAX_PIECE_BYTES)
        return regroup_batches(merged, job.key, piece_bytes, shrink=None)
    return regroup_batches(merged, job.key, max_group_bytes, shrink)


def sort_within_task(job: Job, task: Task, batches: Iterable[pa.RecordBatch]) -> Iterator[Groups]:
    """Group any number of records by a job's key, in a whole shuffle that stays in one task."""
    buffer = SpillBuffer(job, task, reducers=1)
    for batch in batches:
        buffer.add(batch)
    spills = buffer.finish()
    yield from merge_into_groups(job, task, runs_for(0, spills))
    for spill in spills:
        task.files.delete(spill.path)


def spool_large_groups(groups: Iterable[Groups], task: Task) -> Iterator[Groups | Part]:
    """Yield whole groups as they are, and each group that comes in pieces as a file of its own.

    This is for a reducer that must read a group more than once. The file is deleted when the next
    value is asked for.
    """
    writer = None
    for batch in groups:
        if batch.continues:
            if writer is None:
                writer = PartWriter(task.files, task.temporary_path("group"), batch.records.schema)
            writer.write(batch.records)
            continue
        if writer is not None:
            # The first group of this batch is the last piece of the large one.
            end = int(batch.starts[1])
            writer.write(batch.records.slice(0, end))
            large_group = writer.commit()
            writer = None
            yield large_group
            task.files.delete(large_group.path)
            batch = Groups(batch.records.slice(end), batch.starts[1:] - end)
        if len(batch) > 0:
            yield batch
