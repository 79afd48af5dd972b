"""Running one task. This is the same code in the driver and in a worker."""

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
from mrtool.engine.heap import held_bytes, return_freed_memory
from mrtool.engine.job import MAIN_OUTPUT, Job, Split, Task
from mrtool.engine.parts import Part
from mrtool.engine.shuffle.reduce_input import merged_groups
from mrtool.engine.shuffle.spill import SortedRun, Spill, SpillBuffer, runs_for
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import MrtoolError, RunError


@dataclass(frozen=True)
class JobSpec:
    """All that a worker needs to know of a job."""

    pickled_job: bytes
    files: FileSystem
    folder: str
    """For outputs."""
    temporary_folder: str
    """For spills, and for what a task reads back by itself."""
    reducers: int
    task_bytes: int
    sort_factor: int


@dataclass(frozen=True)
class TaskSpec:
    """A map task's split. A reduce task has the spills that hold its runs, or the runs."""

    index: int
    split: Split | None = None
    spills: tuple[Spill, ...] = ()
    fetched: tuple[SortedRun, ...] = ()

    @property
    def runs(self) -> list[SortedRun]:
        return [*runs_for(self.index, self.spills), *self.fetched]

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
    """Why an attempt failed. With an `error`, another attempt would fail the same way."""

    cause: str
    trace: str = ""
    error: MrtoolError | None = None


Message: TypeAlias = TaskEvent | TaskResult | TaskFailure
"""What a worker tells the driver."""


def disk_error(error: OSError, folder: str) -> RunError | None:
    """The error to report if a write to scratch found no room."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return None
    return RunError(
        f"cannot write scratch files in {folder}: {os.strerror(error.errno)}; "
        "free some space, or give --scratch on a larger disk"
    )


class TaskRunner:
    """Runs the tasks of one job, one after another, on its own copy of the job."""

    def __init__(self, spec: JobSpec, worker: int, send: Callable[[TaskEvent], None]) -> None:
        self._spec, self._worker, self._send = spec, worker, send
        self._job: Job | None = None
        self._loaded: dict[Part, list[pa.RecordBatch]] = {}
        held_bytes()  # what a new worker holds now is the program

    def attempt(self, work: TaskSpec) -> TaskResult | TaskFailure:
        """Run a task, and turn any exception into a value that can cross to the driver."""
        try:
            return self._run(work)
        except MrtoolError as error:
            return TaskFailure(str(error), traceback.format_exc(), error)
        except Exception as error:
            scratch = os.path.dirname(os.path.dirname(self._spec.folder))
            final = disk_error(error, scratch) if isinstance(error, OSError) else None
            return TaskFailure(f"{type(error).__name__}: {error}", traceback.format_exc(), final)

    def release(self) -> None:
        """Free whatever the job kept from one task to the next."""
        self._job = None
        self._loaded.clear()
        return_freed_memory()

    def _run(self, work: TaskSpec) -> TaskResult:
        started, spec = time.perf_counter(), self._spec
        job = self._job = self._job or pickle.loads(spec.pickled_job)
        identity = TaskEvent(job.name, work.phase, work.index, self._worker)
        task = Task(
            identity,
            work.split,
            spec.files,
            spec.folder,
            spec.temporary_folder,
            spec.task_bytes,
            spec.sort_factor,
            self._send,
            self._loaded,
        )
        if work.split is None:
            produced = job.reduce(self._groups(job, task, work.runs), task)
        else:
            produced = job.map(_counted(work.split.read(task), task, "MAP_INPUT"), task)
        produced = _counted(produced, task, f"{work.phase.upper()}_OUTPUT")
        spills = []
        if work.split is not None and spec.reducers:
            buffer = SpillBuffer(job, task, spec.reducers)
            for batch in produced:
                buffer.add(batch)
            spills = buffer.finish()
        else:
            for batch in produced:
                task.write(MAIN_OUTPUT, batch)
        outputs = task.publish()
        return TaskResult(
            time.perf_counter() - started, task.totals(), outputs, spills, held_bytes()
        )

    def _groups(self, job: Job, task: Task, runs: list[SortedRun]) -> Iterator[Groups]:
        task.counters["REDUCE_SHUFFLE_BYTES"] += sum(run.size_bytes for run in runs)
        for groups in merged_groups(job, task, runs):
            task.counters["REDUCE_INPUT_GROUPS"] += len(groups) - groups.continues
            task.counters["REDUCE_INPUT_RECORDS"] += groups.records.num_rows
            yield groups


def _counted(batches: Iterable[pa.RecordBatch], task: Task, name: str) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        if not isinstance(batch, pa.RecordBatch):
            raise TypeError(f"{task.phase} must yield pyarrow.RecordBatch, not {type(batch)}")
        task.counters[f"{name}_RECORDS"] += batch.num_rows
        task.counters[f"{name}_BYTES"] += batch.nbytes
        if batch.num_rows:
            yield batch
