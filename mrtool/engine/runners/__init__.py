"""Runners decide where a job's tasks run. Algorithms see only the base class."""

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
from mrtool.engine.heap import held_bytes
from mrtool.engine.job import MAIN_OUTPUT, Job, Split
from mrtool.engine.parts import Part
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.tasks import JobSpec, TaskResult
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.workspace import Answer, RemoteCall, Workspace
from mrtool.errors import MrtoolError, UsageError
from mrtool.jit import compile_missing

Flow: TypeAlias = Callable[[Job, Sequence[Split]], Iterable[Answer]]
"""Runs a command's last job, and gives its output in order: as batches, or as parts."""


@dataclass(frozen=True)
class JobResult:
    """A finished job. Its files last until the runner closes, or until it discards them."""

    files: FileSystem
    counters: dict[str, int]
    outputs: list[dict[str, Part]]
    """For each task of the last phase, in order, the outputs that it wrote, by name."""

    def parts(self, output: str = MAIN_OUTPUT) -> list[Part]:
        """The files of one output, which can be another job's splits."""
        return [written[output] for written in self.outputs if output in written]

    def batches(self, output: str = MAIN_OUTPUT) -> Iterator[pa.RecordBatch]:
        """Stream one output."""
        for part in self.parts(output):
            yield from part.batches(self.files)

    def table(self, output: str = MAIN_OUTPUT) -> pa.Table:
        """All of one output, in memory. With no records, it has no columns."""
        batches = list(self.batches(output))
        return pa.Table.from_batches(batches, None if batches else pa.schema([]))


class Execution(Protocol):
    """One job on one runner."""

    @property
    def really_runs(self) -> bool:
        """False if all of its results were at hand."""

    def results(self) -> Iterator[TaskResult]:
        """Those of the last phase, in task order."""

    def advance(self) -> None:
        """Keep the job going, without waiting."""

    def close(self) -> None:
        """Stop whatever is still running."""


def compile_kernels(listeners: list[Listener]) -> None:
    """Those that the cache lacks, before any task can want them."""
    compile_missing(lambda: [listener(CompileStarted()) for listener in listeners])


class Runner(Workspace, ABC):
    """Runs one job at a time, and owns the scratch files and the stream of events."""

    name: str

    def __init__(
        self, settings: Settings, files: FileSystem, folder: str, listeners: Iterable[Listener]
    ) -> None:
        super().__init__(settings, files, folder)
        self._listeners = list(listeners)
        self._subject = ""
        self._muted: tuple[type[Event], ...] = ()
        self._is_busy = False
        held_bytes()  # what the driver holds now is not the run's

    @property
    def workers(self) -> int:
        """The tasks that can run at once."""
        return self.settings.slots

    def run(self, job: Job, splits: Sequence[Split]) -> JobResult:
        """Run a job to its end."""
        with self._running(job, splits) as (execution, ledger):
            outputs = [result.outputs for result in execution.results()]
        return JobResult(self.files, dict(ledger.counters), outputs)

    def stream(self, job: Job, splits: Sequence[Split]) -> Generator[pa.RecordBatch]:
        """Run a job, and give its output in order as tasks end. Closing it stops the job."""
        with self._running(job, splits) as (execution, _):
            for result in execution.results():
                if part := result.outputs.get(MAIN_OUTPUT):
                    for batch in part.batches(self.files):
                        yield batch
                        execution.advance()
                    self.discard([part])

    def submit(self, errand: RemoteCall[Answer], parts: Iterable[Split]) -> Answer:
        """Do an errand that reads some parts, in a place that is near them."""
        return self.submit_all([errand], sum(part.size_bytes for part in parts))[0]

    def submit_all(self, errands: Sequence[RemoteCall[Answer]], size_bytes: int) -> list[Answer]:
        """Do errands in any order. Together they read about `size_bytes`."""
        return [errand(self) for errand in errands]

    def reaches(self, path: str) -> bool:
        """Whether tasks can read and write at a path that the user gave."""
        return True

    def discard(self, parts: Iterable[Part]) -> None:
        """Free the disk that some outputs take, unless a checkpoint needs them."""
        for path in set() if self.settings.checkpoint else {part.path for part in parts}:
            self.files.delete(path)

    @contextmanager
    def temporary(self) -> Iterator[None]:
        """A block whose files in scratch are discarded at its end."""
        first = len(self._paths)
        yield
        for path in [] if self.settings.checkpoint else self._paths[first:]:
            self.files.delete_all(path)

    @contextmanager
    def secondary_input(self, subject: str, *muted: type[Event]) -> Iterator[None]:
        """A block of work on a second input. Its pins name the subject, and it may mute events."""
        self._subject, self._muted = f", for {subject},", muted
        try:
            yield
        finally:
            self._subject, self._muted = "", ()

    def pin(self, what: str, value: Callable[[], object]) -> None:
        """Name something that the results depend on. A checkpoint is refused if it changes."""

    def emit(self, event: Event) -> None:
        """Give an event to the listeners."""
        for listener in [] if isinstance(event, self._muted) else self._listeners:
            listener(event)

    @abstractmethod
    def _execution(
        self, job: Job, spec: JobSpec, splits: Sequence[Split], ledger: JobProgress
    ) -> Execution:
        """A job that is ready to start."""

    @contextmanager
    def _running(
        self, job: Job, splits: Sequence[Split]
    ) -> Iterator[tuple[Execution, JobProgress]]:
        if self._is_busy:
            raise UsageError("this runner is still streaming a job; finish or close that first")
        if isinstance(job.key, str) or isinstance(job.order, str):
            raise UsageError(f"key and order of job {job.name} must be tuples, such as ('word',)")
        started, settings, folder = time.perf_counter(), self.settings, self.new_path("job")
        reducers = job.reducers or settings.reducers or max(1, min(len(splits), settings.width))
        spec = JobSpec(
            cloudpickle.dumps(job),
            self.files,
            folder,
            folder,
            reducers if job.key else 0,
            settings.task_bytes,
            settings.sort_factor,
        )
        ledger = JobProgress(job, self.emit)
        execution = self._execution(job, spec, splits, ledger)
        if execution.really_runs:
            self.emit(JobStarted(job.name, self.name, len(splits), spec.reducers, held_bytes()))
        self._is_busy = True
        try:
            yield execution, ledger
        except MrtoolError:
            self.emit(JobStopped(job.name))
            raise
        finally:
            self._is_busy = False
            execution.close()
        if execution.really_runs:
            seconds = time.perf_counter() - started
            self.emit(JobFinished(job.name, self.name, seconds, dict(ledger.counters)))
