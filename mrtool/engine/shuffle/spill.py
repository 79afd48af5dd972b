"""The map side of the shuffle: buffer, partition, sort, combine and spill."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import from_numpy
from mrtool.engine.events import Spilled
from mrtool.engine.groups import Groups
from mrtool.engine.job import Job, Task
from mrtool.engine.keys import check_keys, in_order
from mrtool.engine.parts import Part, PartWriter, pieces
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import UsageError
from mrtool.sizes import MIB

_SORT_BYTES_PER_RECORD = 40  # two indices, two words, an offset and a copy of a numeric key
_LARGEST_BUFFER_BYTES = 64 * MIB  # a larger sort is no faster than merging smaller ones


class SortedRun(Protocol):
    """Sorted records for one reducer."""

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
    records: "array[int]"

    def run(self, reducer: int) -> Part:
        return Part(self.path, tuple(self.bounds[reducer : reducer + 2]), self.records[reducer])


def runs_for(reducer: int, spills: Iterable[Spill]) -> list[Part]:
    return [spill.run(reducer) for spill in spills if spill.records[reducer]]


def spill_bytes(task_bytes: int) -> int:
    """A fifth of a task's memory. Sorting takes two more copies, and the rest is the map's."""
    return min(task_bytes // 5, _LARGEST_BUFFER_BYTES)


def run_batch_bytes(task: Task) -> int:
    """The batch size of sorted runs: a merge holds about four copies of one from each."""
    return max(1, min(MIB, task.memory_bytes // (8 * task.sort_factor)))


def combine(job: Job, task: Task, records: pa.RecordBatch) -> pa.RecordBatch:
    """Put sorted records through the job's combiner, if it has one."""
    if type(job).combine is Job.combine:
        return records
    combined = job.combine(Groups.of(records, job.key))
    if not combined.schema.equals(records.schema):
        combined = combined.select(records.schema.names).cast(records.schema)
    task.counters["COMBINE_INPUT_RECORDS"] += records.num_rows
    task.counters["COMBINE_OUTPUT_RECORDS"] += combined.num_rows
    return combined


class SpillBuffer:
    """Holds map output until its counted size reaches `spill_bytes`."""

    def __init__(self, job: Job, task: Task, reducers: int) -> None:
        self._job, self._task, self._reducers = job, task, reducers
        self._limit_bytes = spill_bytes(task.memory_bytes)
        self._batch_bytes = run_batch_bytes(task)
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = 0
        self._spills: list[Spill] = []

    def add(self, batch: pa.RecordBatch) -> None:
        check_keys(batch, self._job.key, self._job.order)
        for piece in pieces(batch, self._limit_bytes // 4):
            size_bytes = piece.nbytes + _SORT_BYTES_PER_RECORD * piece.num_rows
            if self._held and self._held_bytes + size_bytes > self._limit_bytes:
                self._spill()
            self._held.append(piece)
            self._held_bytes += size_bytes

    def finish(self) -> list[Spill]:
        """Spill what is left, and return all spills in the order of writing."""
        if self._held:
            self._spill()
        return self._spills

    def _spill(self) -> None:
        job, task = self._job, self._task
        records = pa.concat_batches(self._held)
        self._held, self._held_bytes = [], 0
        records = in_order(records, job.key + job.order)
        records = combine(job, task, records)
        writer = PartWriter(task.files, task.temporary_path("spill"), records.schema)
        bounds, sizes = array("q", [0]), array("q")
        for share in self._partitions(records):
            for piece in pieces(share, self._batch_bytes):
                writer.write(piece)
            bounds.append(writer.position)
            sizes.append(share.num_rows)
        spill = writer.publish()
        self._spills.append(Spill(spill.path, bounds, sizes))
        task.counters["SPILLED_RECORDS"] += spill.records
        task.counters["MAP_OUTPUT_MATERIALIZED_BYTES"] += spill.size_bytes
        task.emit(Spilled, records=spill.records, size_bytes=spill.size_bytes)

    def _partitions(self, records: pa.RecordBatch) -> list[pa.RecordBatch]:
        reducers = self._reducers
        if reducers == 1 or not records.num_rows:
            return [records] * reducers
        targets = np.asarray(self._job.partition(records, reducers))
        if len(targets) != records.num_rows or targets.min() < 0 or targets.max() >= reducers:
            raise UsageError(f"partition must give each record a number from 0 to {reducers - 1}")
        if (targets[1:] < targets[:-1]).any():
            # NumPy's stable sort is a radix sort for narrow types.
            order = np.argsort(targets.astype(np.min_scalar_type(reducers)), kind="stable")
            records = records.take(from_numpy(order))
        sizes = np.bincount(targets, minlength=reducers)
        return [
            records.slice(end - size, size) for size, end in zip(sizes, sizes.cumsum(), strict=True)
        ]
