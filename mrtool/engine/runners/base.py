"""The base class of runners, and the result of a job."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import cloudpickle
import pyarrow as pa

from mrtool.engine.events import (
    CompileStarted,
    Event,
    JobFinished,
    JobStarted,
    JobStopped,
    Listener,
)
from mrtool.engine.heap import memory_growth_bytes, set_memory_baseline
from mrtool.engine.job import Job
from mrtool.engine.parts import Part
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.tasks import JobSpec, TaskResult
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.task import MAIN_OUTPUT, Split
from mrtool.engine.workspace import Answer, RemoteCall, Workspace
from mrtool.errors import MrtoolError, UsageError
from mrtool.jit import compile_missing

FinalJobRunner: TypeAlias = Callable[[Job, Sequence[Split]], Iterable[Answer]]
"""A function that runs a command's last job and returns its output in order.

The caller chooses the form: `Runner.stream` gives batches, and another function may give parts.
"""


@dataclass(frozen=True)
class JobResult:
    """A finished job. Its files last until the runner closes, or until it discards them."""

    files: FileSystem
    counters: dict[str, int]
    outputs: list[dict[str, Part]]
    """The outputs that each task of the last phase wrote, by name, in the order of the tasks."""

    def parts(self, output: str = MAIN_OUTPUT) -> list[Part]:
        """Return the files of one output, which can be another job's splits."""
        return [written[output] for written in self.outputs if output in written]

    def batches(self, output: str = MAIN_OUTPUT) -> Iterator[pa.RecordBatch]:
        """Yield the batches of one output, with one in memory at a time."""
        for part in self.parts(output):
            yield from part.batches(self.files)

    def table(self, output: str = MAIN_OUTPUT) -> pa.Table:
        """Return all of one output in memory. If it has no records, it has no columns."""
        batches = list(self.batches(output))
        if not batches:
            return pa.Table.from_batches([], pa.schema([]))
        return pa.Table.from_batches(batches)


class Execution(Protocol):
    """One job's progress on one runner. Each kind of runner has its own class for it."""

    @property
    def is_fully_restored(self) -> bool:
        """Whether a checkpoint had every task's result, so that nothing runs."""

    def results(self) -> Iterator[TaskResult]:
        """Run the job, and yield the results of its last phase in task order."""

    def advance(self) -> None:
        """Keep the job going, without waiting."""

    def close(self) -> None:
        """Stop whatever is still running."""


class Runner(Workspace, ABC):
    """Runs one job at a time, and owns the scratch files and the stream of events.

    A subclass starts in two steps. It calls `__init__` first, which compiles any missing kernels
    before a task can want them. It calls `_open_workspace` once it has settings and scratch.
    """

    name: str

    def __init__(self, listeners: Iterable[Listener]) -> None:
        self._listeners = list(listeners)
        self._secondary_input_name: str | None = None
        self._muted_events: tuple[type[Event], ...] = ()
        self._is_busy = False
        self.copied_inputs: dict[str, str] = {}
        """The copy in scratch of each input that has one, so that a pipe can be looked at again."""
        compile_missing(announce=lambda: self.emit(CompileStarted()))

    def _open_workspace(self, settings: Settings, files: FileSystem, folder: str) -> None:
        super().__init__(settings, files, folder)
        set_memory_baseline()  # what the driver holds now is not the run's

    @property
    def workers(self) -> int:
        """The number of tasks that can run at once."""
        return self.settings.slots

    def run(self, job: Job, splits: Sequence[Split]) -> JobResult:
        """Run a job to its end."""
        with self._executing(job, splits) as (execution, progress):
            outputs = [result.outputs for result in execution.results()]
        return JobResult(self.files, dict(progress.counters), outputs)

    def stream(self, job: Job, splits: Sequence[Split]) -> Generator[pa.RecordBatch]:
        """Run a job, and yield its output in order as tasks end. Closing this stops the job."""
        with self._executing(job, splits) as (execution, _):
            for result in execution.results():
                if part := result.outputs.get(MAIN_OUTPUT):
                    for batch in part.batches(self.files):
                        yield batch
                        execution.advance()
                    self.discard([part])

    def submit(self, call: RemoteCall[Answer], parts: Iterable[Split]) -> Answer:
        """Run a remote call near the parts that it reads, and return its answer."""
        (answer,) = self.submit_all([call], sum(part.size_bytes for part in parts))
        return answer

    def submit_all(self, calls: Sequence[RemoteCall[Answer]], size_bytes: int) -> list[Answer]:
        """Run remote calls in any order, and return their answers in the order given.

        Together they read about `size_bytes`. If that is little, they run in the driver.
        """
        return [call(self) for call in calls]

    def tasks_can_reach(self, path: str) -> bool:
        """Tell whether tasks can read and write at a path that the user gave."""
        return True

    def discard(self, parts: Iterable[Part]) -> None:
        """Delete the files of some outputs, unless a checkpoint needs them."""
        if self.settings.checkpoint:
            return
        for path in {part.path for part in parts}:
            self.files.delete(path)

    @contextmanager
    def temporary_files(self) -> Iterator[None]:
        """At the end of the block, delete its files in scratch, unless a checkpoint needs them."""
        first = len(self._paths)
        yield
        if not self.settings.checkpoint:
            for path in self._paths[first:]:
                self.files.delete_all(path)

    @contextmanager
    def secondary_input(self, name: str, *muted: type[Event]) -> Iterator[None]:
        """Mark a block as work on a second input, such as "the taxonomy".

        Its pins carry the name, so they do not clash with those of the main input. Events of the
        `muted` classes are dropped.
        """
        self._secondary_input_name = name
        self._muted_events = muted
        try:
            yield
        finally:
            self._secondary_input_name = None
            self._muted_events = ()

    def pin(self, what: str, value: Callable[[], object]) -> None:
        """Name something that the results depend on. A checkpoint is refused if it has changed.

        `value` is called only if the run has a checkpoint, so it may be slow.
        """

    def emit(self, event: Event) -> None:
        """Give an event to the listeners."""
        if isinstance(event, self._muted_events):
            return
        for listener in self._listeners:
            listener(event)

    @abstractmethod
    def _new_execution(
        self, job: Job, spec: JobSpec, splits: Sequence[Split], progress: JobProgress
    ) -> Execution:
        """Return an execution of a job, which has not yet started any task."""

    @contextmanager
    def _executing(
        self, job: Job, splits: Sequence[Split]
    ) -> Iterator[tuple[Execution, JobProgress]]:
        """Prepare a job, emit the events of its start and end, and stop it after the block."""
        if self._is_busy:
            raise UsageError("this runner is still streaming a job; finish or close that first")
        if isinstance(job.key, str) or isinstance(job.order, str):
            raise UsageError(f"key and order of job {job.name} must be tuples, such as ('word',)")
        started_at = time.perf_counter()
        spec = self._job_spec(job, len(splits))
        progress = JobProgress(job, self.emit)
        execution = self._new_execution(job, spec, splits, progress)
        if not execution.is_fully_restored:
            started = JobStarted(
                name=job.name,
                runner=self.name,
                maps=len(splits),
                reduces=spec.reducers,
                memory_bytes=memory_growth_bytes(),
            )
            self.emit(started)
        self._is_busy = True
        try:
            yield execution, progress
        except MrtoolError:
            self.emit(JobStopped(job.name))
            raise
        finally:
            self._is_busy = False
            execution.close()
        if not execution.is_fully_restored:
            seconds = time.perf_counter() - started_at
            self.emit(JobFinished(job.name, self.name, seconds, dict(progress.counters)))

    def _job_spec(self, job: Job, split_count: int) -> JobSpec:
        settings = self.settings
        reducers = 0
        if job.key:
            default_reducers = max(1, min(split_count, settings.width))
            reducers = job.reducers or settings.reducers or default_reducers
        folder = self.new_path("job")
        return JobSpec(
            pickled_job=cloudpickle.dumps(job),
            files=self.files,
            output_folder=folder,
            temporary_folder=folder,
            reducers=reducers,
            task_bytes=settings.task_bytes,
            sort_factor=settings.sort_factor,
        )
