"""The map side of the shuffle: buffer, sort, combine, partition and spill."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import from_numpy, offsets_of
from mrtool.engine.batches import slice_batch
from mrtool.engine.events import Spilled
from mrtool.engine.groups import Groups
from mrtool.engine.job import Job
from mrtool.engine.keys import check_keys, sort_batch
from mrtool.engine.parts import Part, PartWriter
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.task import Task
from mrtool.errors import UsageError
from mrtool.sizes import MIB

_SORT_BYTES_PER_RECORD = 40  # two indices, two words, an offset and a copy of a numeric key
_MAX_BUFFER_BYTES = 64 * MIB  # a larger sort is no faster than merging smaller ones


class SortedRun(Protocol):
    """Records for one reducer, sorted by the job's `key` and `order`. No batch is empty."""

    @property
    def records(self) -> int: ...

    @property
    def size_bytes(self) -> int: ...

    def batches(self, files: FileSystem) -> Iterator[pa.RecordBatch]: ...


@dataclass(frozen=True, slots=True)
class Spill:
    """A file with a sorted run for each reducer. The driver holds many, so it is kept small."""

    path: str
    bounds: "array[int]"
    """Reducer r's run lies between the byte offsets `bounds[r]` and `bounds[r + 1]`."""
    records: "array[int]"
    """The number of records in each reducer's run."""

    def run(self, reducer: int) -> Part:
        """Return one reducer's run."""
        return Part(self.path, tuple(self.bounds[reducer : reducer + 2]), self.records[reducer])


def runs_for(reducer: int, spills: Iterable[Spill]) -> list[Part]:
    """Return a reducer's runs in the order of the spills, leaving out those that are empty."""
    return [spill.run(reducer) for spill in spills if spill.records[reducer] > 0]


def spill_threshold_bytes(task_bytes: int) -> int:
    """Return how much map output is buffered before it is spilled.

    It is a fifth of the task's memory, as sorting takes two more copies and `map` needs the rest.
    """
    return min(task_bytes // 5, _MAX_BUFFER_BYTES)


def run_batch_bytes(task: Task) -> int:
    """Return the size of the batches in sorted runs.

    A merge holds about four copies of one batch from each run, and may use half of the memory.
    """
    return max(1, min(MIB, task.memory_bytes // (8 * task.sort_factor)))


def apply_combiner(job: Job, task: Task, records: pa.RecordBatch) -> pa.RecordBatch:
    """Put sorted records through the job's combiner, if it has one."""
    if type(job).combine is Job.combine:
        return records
    combined = job.combine(Groups.from_sorted(records, job.key))
    if not combined.schema.equals(records.schema):
        combined = combined.select(records.schema.names).cast(records.schema)
    task.counters["COMBINE_INPUT_RECORDS"] += records.num_rows
    task.counters["COMBINE_OUTPUT_RECORDS"] += combined.num_rows
    return combined


class SpillBuffer:
    """Holds a map task's output, and spills it whenever it would pass `spill_threshold_bytes`."""

    def __init__(self, job: Job, task: Task, reducers: int) -> None:
        self._job = job
        self._task = task
        self._reducers = reducers
        self._threshold_bytes = spill_threshold_bytes(task.memory_bytes)
        self._buffered: list[pa.RecordBatch] = []
        self._buffered_bytes = 0
        self._spills: list[Spill] = []

    def add(self, batch: pa.RecordBatch) -> None:
        """Take a batch of any size, spilling as often as that needs."""
        check_keys(batch, self._job.key, self._job.order)
        for piece in slice_batch(batch, self._threshold_bytes // 4):
            size_bytes = piece.nbytes + _SORT_BYTES_PER_RECORD * piece.num_rows
            if self._buffered and self._buffered_bytes + size_bytes > self._threshold_bytes:
                self._spill()
            self._buffered.append(piece)
            self._buffered_bytes += size_bytes

    def finish(self) -> list[Spill]:
        """Spill what is left, and return all spills in the order of writing."""
        if self._buffered:
            self._spill()
        return self._spills

    def _spill(self) -> None:
        # Each step replaces `records`, so that the copy before it is freed.
        records = pa.concat_batches(self._buffered)
        self._buffered = []
        self._buffered_bytes = 0
        records = sort_batch(records, self._job.key + self._job.order)
        records = apply_combiner(self._job, self._task, records)
        self._write_spill(self._partition(records))

    def _partition(self, records: pa.RecordBatch) -> list[pa.RecordBatch]:
        """Return each reducer's records, in the order that they had."""
        reducers = self._reducers
        if reducers == 1 or records.num_rows == 0:
            return [records] * reducers
        targets = np.asarray(self._job.partition(records, reducers))
        if len(targets) != records.num_rows or targets.min() < 0 or targets.max() >= reducers:
            raise UsageError(f"partition must give each record a number from 0 to {reducers - 1}")
        if (targets[1:] < targets[:-1]).any():
            # NumPy's stable sort is a radix sort for narrow types.
            order = np.argsort(targets.astype(np.min_scalar_type(reducers)), kind="stable")
            records = records.take(from_numpy(order))
        offsets = offsets_of(np.bincount(targets, minlength=reducers)).tolist()
        return [records.slice(start, stop - start) for start, stop in pairwise(offsets)]

    def _write_spill(self, partitions: list[pa.RecordBatch]) -> None:
        task = self._task
        batch_bytes = run_batch_bytes(task)
        writer = PartWriter(task.files, task.temporary_path("spill"), partitions[0].schema)
        bounds = array("q", [0])
        record_counts = array("q")
        for partition in partitions:
            for piece in slice_batch(partition, batch_bytes):
                writer.write(piece)
            bounds.append(writer.position)
            record_counts.append(partition.num_rows)
        written = writer.commit()
        self._spills.append(Spill(written.path, bounds, record_counts))
        task.counters["SPILLED_RECORDS"] += written.records
        task.counters["MAP_OUTPUT_MATERIALIZED_BYTES"] += written.size_bytes
        task.emit(Spilled, records=written.records, size_bytes=written.size_bytes)
