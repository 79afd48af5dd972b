"""From sorted runs to the groups that `reduce` sees, and the same service inside one task."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from mrtool.engine.groups import Groups, whole_groups
from mrtool.engine.job import Job, Task
from mrtool.engine.keys import key_at
from mrtool.engine.parts import Part, PartWriter
from mrtool.engine.shuffle.merge import merge_runs
from mrtool.engine.shuffle.spill import SortedRun, SpillBuffer, combine, runs_for
from mrtool.errors import LimitError
from mrtool.sizes import MIB, format_size

_LARGEST_PIECE_BYTES = 16 * MIB


def merged_groups(job: Job, task: Task, runs: Sequence[SortedRun]) -> Iterator[Groups]:
    """The groups of some runs, in key order."""
    room_bytes = task.memory_bytes // 4

    def shrink(group: pa.RecordBatch) -> pa.RecordBatch:
        group = combine(job, task, group)
        if group.nbytes > room_bytes // 2 and group.num_rows > 1:
            raise LimitError(
                f"the key {key_at(group, job.key, 0)} of job {job.name} has over "
                f"{format_size(room_bytes // 2)} of records, too much for one task; "
                "raise the memory, or give the job a combiner or streams_groups"
            )
        return group

    merged = merge_runs(job, task, runs)
    if job.streams_groups:
        return whole_groups(merged, job.key, min(room_bytes // 4, _LARGEST_PIECE_BYTES), None)
    return whole_groups(merged, job.key, room_bytes, shrink)


def sort_within_task(job: Job, task: Task, batches: Iterable[pa.RecordBatch]) -> Iterator[Groups]:
    """Group any number of records by a job's key, without leaving the task."""
    buffer = SpillBuffer(job, task, reducers=1)
    for batch in batches:
        buffer.add(batch)
    spills = buffer.finish()
    yield from merged_groups(job, task, runs_for(0, spills))
    for spill in spills:
        task.files.delete(spill.path)


def rereadable(groups: Iterable[Groups], task: Task) -> Iterator[Groups | Part]:
    """Whole groups as they are, and each group that comes in pieces as a file of its own."""
    writer = None
    for some in groups:
        if some.continues:
            writer = writer or PartWriter(
                task.files, task.temporary_path("group"), some.records.schema
            )
            writer.write(some.records)
            continue
        if writer:
            end = int(some.starts[1])
            writer.write(some.records.slice(0, end))
            group, writer = writer.publish(), None
            yield group
            task.files.delete(group.path)
            some = Groups(some.records.slice(end), some.starts[1:] - end)
        if len(some):
            yield some
