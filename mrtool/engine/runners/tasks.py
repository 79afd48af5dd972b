"""Running one task. This is the same code in the driver, in a worker and on a Spark executor."""

import errno
import os
import pickle
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import pyarrow as pa

from mrtool.engine.events import Phase, TaskEvent
from mrtool.engine.groups import Groups
from mrtool.engine.heap import memory_growth_bytes, return_freed_memory, set_memory_baseline
from mrtool.engine.job import Job
from mrtool.engine.parts import Part
from mrtool.engine.shuffle.reduce_input import merge_into_groups
from mrtool.engine.shuffle.spill import SortedRun, Spill, SpillBuffer, runs_for
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.task import MAIN_OUTPUT, Split, Task
from mrtool.errors import MrtoolError, RunError


@dataclass(frozen=True)
class JobSpec:
    """All that a worker needs to know of a job."""

    pickled_job: bytes
    files: FileSystem
    output_folder: str
    """The driver and all workers can reach it."""
    temporary_folder: str
    """It holds spills, and the files that a task reads back by itself."""
    reducers: int
    """It is 0 for a map-only job."""
    task_bytes: int
    sort_factor: int


@dataclass(frozen=True)
class TaskSpec:
    """The input of one task. A map task has a split, and a reduce task has none.

    On one machine a reduce task has all `spills`, and picks its own runs from them. On Spark it has
    the runs that were fetched for it.
    """

    index: int
    split: Split | None = None
    spills: tuple[Spill, ...] = ()
    fetched_runs: tuple[SortedRun, ...] = ()

    @property
    def runs(self) -> list[SortedRun]:
        return [*runs_for(self.index, self.spills), *self.fetched_runs]

    @property
    def phase(self) -> Phase:
        return "reduce" if self.split is None else "map"

    @property
    def size_bytes(self) -> int:
        if self.split is None:
            return sum(run.size_bytes for run in self.runs)
        return self.split.size_bytes

    def __str__(self) -> str:
        return f"partition {self.index}" if self.split is None else str(self.split)


@dataclass(frozen=True)
class TaskResult:
    """What a finished task left: its outputs by name, and its spills."""

    seconds: float
    counters: dict[str, int]
    outputs: dict[str, Part]
    spills: list[Spill] = field(default_factory=list)
    memory_bytes: int = 0


@dataclass(frozen=True)
class TaskFailure:
    """Why an attempt failed."""

    cause: str
    trace: str = ""
    permanent_error: MrtoolError | None = None
    """The error to raise at once, if another attempt would fail in the same way."""


TaskMessage: TypeAlias = TaskEvent | TaskResult | TaskFailure
"""What a worker tells the driver. An attempt sends any number of events, and then its outcome."""


def full_disk_error(error: OSError, folder: str) -> RunError | None:
    """Return the error to report if a write to scratch ran out of space, and otherwise None."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return None
    return RunError(
        f"cannot write scratch files in {folder}: {os.strerror(error.errno)}; "
        "free some space, or give --scratch on a larger disk"
    )


class TaskRunner:
    """Runs the tasks of one job, one after another, on its own copy of the job."""

    def __init__(self, spec: JobSpec, worker: int, send_event: Callable[[TaskEvent], None]) -> None:
        self._spec = spec
        self._worker = worker
        self._send_event = send_event
        self._job: Job | None = None
        self._part_cache: dict[Part, list[pa.RecordBatch]] = {}
        set_memory_baseline()  # what a new worker holds now is the program

    def attempt(self, task_spec: TaskSpec) -> TaskResult | TaskFailure:
        """Run a task, and turn any exception into a value that can be sent to the driver."""
        try:
            return self._run(task_spec)
        except MrtoolError as error:
            return TaskFailure(str(error), traceback.format_exc(), permanent_error=error)
        except Exception as error:
            permanent_error = None
            if isinstance(error, OSError):
                run_folder = os.path.dirname(self._spec.output_folder)
                permanent_error = full_disk_error(error, os.path.dirname(run_folder))
            cause = f"{type(error).__name__}: {error}"
            return TaskFailure(cause, traceback.format_exc(), permanent_error)

    def release(self) -> None:
        """Free whatever the job kept from one task to the next."""
        self._job = None
        self._part_cache.clear()
        return_freed_memory()

    def _run(self, task_spec: TaskSpec) -> TaskResult:
        started_at = time.perf_counter()
        if self._job is None:
            self._job = pickle.loads(self._spec.pickled_job)
        job = self._job
        task = self._new_task(job, task_spec)
        spills = []
        if task_spec.split is None:
            _write_main_output(_run_reduce(job, task, task_spec.runs), task)
        elif self._spec.reducers == 0:
            _write_main_output(_run_map(job, task, task_spec.split), task)
        else:
            buffer = SpillBuffer(job, task, self._spec.reducers)
            for batch in _run_map(job, task, task_spec.split):
                buffer.add(batch)
            spills = buffer.finish()
        outputs = task.commit()
        return TaskResult(
            seconds=time.perf_counter() - started_at,
            counters=task.counter_totals(),
            outputs=outputs,
            spills=spills,
            memory_bytes=memory_growth_bytes(),
        )

    def _new_task(self, job: Job, task_spec: TaskSpec) -> Task:
        return Task(
            job_name=job.name,
            index=task_spec.index,
            worker=self._worker,
            split=task_spec.split,
            files=self._spec.files,
            output_folder=self._spec.output_folder,
            temporary_folder=self._spec.temporary_folder,
            memory_bytes=self._spec.task_bytes,
            sort_factor=self._spec.sort_factor,
            send_event=self._send_event,
            part_cache=self._part_cache,
        )


def _run_map(job: Job, task: Task, split: Split) -> Iterator[pa.RecordBatch]:
    batches = _count_batches(split.read(task), task, "MAP_INPUT")
    return _count_batches(job.map(batches, task), task, "MAP_OUTPUT")


def _run_reduce(job: Job, task: Task, runs: list[SortedRun]) -> Iterator[pa.RecordBatch]:
    groups = _read_groups(job, task, runs)
    return _count_batches(job.reduce(groups, task), task, "REDUCE_OUTPUT")


def _write_main_output(batches: Iterable[pa.RecordBatch], task: Task) -> None:
    for batch in batches:
        task.write(MAIN_OUTPUT, batch)


def _read_groups(job: Job, task: Task, runs: list[SortedRun]) -> Iterator[Groups]:
    task.counters["REDUCE_SHUFFLE_BYTES"] += sum(run.size_bytes for run in runs)
    for groups in merge_into_groups(job, task, runs):
        # A group that comes in pieces is counted with its last piece.
        ended_groups = len(groups) - 1 if groups.continues else len(groups)
        task.counters["REDUCE_INPUT_GROUPS"] += ended_groups
        task.counters["REDUCE_INPUT_RECORDS"] += groups.records.num_rows
        yield groups


def _count_batches(
    batches: Iterable[pa.RecordBatch], task: Task, counter_prefix: str
) -> Iterator[pa.RecordBatch]:
    """Yield the batches that are not empty, and add their records and bytes to two counters."""
    for batch in batches:
        if not isinstance(batch, pa.RecordBatch):
            raise TypeError(f"{task.phase} must yield pyarrow.RecordBatch, not {type(batch)}")
        task.counters[f"{counter_prefix}_RECORDS"] += batch.num_rows
        task.counters[f"{counter_prefix}_BYTES"] += batch.nbytes
        if batch.num_rows > 0:
            yield batch
