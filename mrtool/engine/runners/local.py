"""The runner for this machine."""

import itertools
import multiprocessing
import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import cloudpickle
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine.arrays import pack
from mrtool.engine.events import CompileStarted, Event, JobFinished, JobStarted, Listener
from mrtool.engine.files import FileSystem, LocalFiles
from mrtool.engine.job import MAIN_OUTPUT, Job, Split
from mrtool.engine.parts import write_part
from mrtool.engine.runners import COUNTERS, JobResult
from mrtool.engine.runners.pool import Pool, can_fork
from mrtool.engine.runners.schedule import Schedule
from mrtool.engine.settings import Settings
from mrtool.engine.side import SideData
from mrtool.engine.tasks import JobSpec, TaskResult, TaskSpec, disk_error
from mrtool.errors import UsageError
from mrtool.native import compile_missing

_DEFAULT_REDUCERS = 16  # never the number of workers, which must not change the output


class LocalRunner:
    """Runs one job at a time on worker processes. Use it in a `with` block.

    With one worker, tasks run in the calling process. With `inline_small_jobs` so do those of
    any job that ends sooner than workers would start.
    """

    name = "local"

    def __init__(
        self,
        settings: Settings | None = None,
        listeners: Iterable[Listener] = (),
        *,
        inline_small_jobs: bool = False,
    ) -> None:
        self.settings = settings or Settings()
        self.files: FileSystem = LocalFiles()
        self._listeners = list(listeners)
        self._inline_small_jobs = inline_small_jobs
        self._numbers = itertools.count()
        self._is_busy = False
        compile_missing(lambda: self.emit(CompileStarted()))
        parent = os.path.abspath(self.settings.scratch or tempfile.gettempdir())
        try:
            os.makedirs(parent, exist_ok=True)
            self._scratch = tempfile.mkdtemp(prefix="mrtool-", dir=parent)
        except OSError as error:
            raise UsageError(
                f"cannot use {parent} for scratch files: {error.strerror}; "
                "give --scratch a folder that you can write to"
            ) from error
        self._pool = Pool(self._scratch)
        self.close = weakref.finalize(self, _clean_up, os.getpid(), self._pool, self._scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close()
        parent = os.path.dirname(self._scratch)
        if isinstance(error, OSError) and (clearer := disk_error(error, parent)):
            raise clearer from error

    def run(self, job: Job, splits: Sequence[Split]) -> JobResult:
        with self._running(job, splits) as (schedule, results):
            outputs = [result.outputs for result in results]
        return JobResult(self.files, dict(schedule.counters), outputs)

    def stream(self, job: Job, splits: Sequence[Split]) -> Generator[pa.RecordBatch]:
        with self._running(job, splits) as (schedule, results):
            for result in results:
                if part := result.outputs.get(MAIN_OUTPUT):
                    for batch in part.batches(self.files):
                        yield batch
                        schedule.advance()
                    self.files.delete(part.path)

    def share(self, **arrays: NDArray[Any]) -> SideData:
        return SideData(write_part(self.files, self.new_path("side.arrow"), pack(**arrays)))

    def new_path(self, name: str) -> str:
        return os.path.join(self._scratch, f"{next(self._numbers)}-{name}")

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    @contextmanager
    def _running(
        self, job: Job, splits: Sequence[Split]
    ) -> Iterator[tuple[Schedule, Iterator[TaskResult]]]:
        """A job in progress, with the results of its last phase in task order."""
        if self._is_busy:
            raise UsageError("this runner is still streaming a job; finish or close that first")
        if isinstance(job.key, str) or isinstance(job.order, str):
            raise UsageError(f"key and order of job {job.name} must be tuples, such as ('word',)")
        started, settings = time.perf_counter(), self.settings
        reducers = job.reducers or settings.reducers or max(1, min(len(splits), _DEFAULT_REDUCERS))
        spec = JobSpec(
            cloudpickle.dumps(job),
            self.files,
            self.new_path("job"),
            reducers if job.key else 0,
            settings.task_bytes,
            settings.sort_factor,
        )
        os.mkdir(spec.folder)
        # A daemonic process, such as a member of the caller's own pool, may have no children.
        is_alone = settings.slots == 1 or multiprocessing.current_process().daemon
        inline_seconds = (0.03 if can_fork() else 0.2) if self._inline_small_jobs else 0
        slots = 0 if is_alone else settings.slots
        schedule = Schedule(job, spec, self._pool, slots, inline_seconds, self.emit)
        schedule.counters.update(dict.fromkeys(COUNTERS, 0))
        self.emit(JobStarted(job.name, self.name, len(splits), spec.reducers))
        self._is_busy = True
        try:
            yield schedule, self._results(schedule, splits, spec.reducers)
        finally:
            self._is_busy = False
            schedule.abandon()
        seconds = time.perf_counter() - started
        self.emit(JobFinished(job.name, self.name, seconds, dict(schedule.counters)))

    def _results(
        self, schedule: Schedule, splits: Sequence[Split], reducers: int
    ) -> Iterator[TaskResult]:
        schedule.start_phase([TaskSpec(index, split) for index, split in enumerate(splits)])
        if not reducers:
            yield from map(schedule.result, range(len(splits)))
            return
        maps = [schedule.result(index) for index in range(len(splits))]
        tasks = [
            TaskSpec(index, runs=tuple(run for mapped in maps for run in mapped.runs[index]))
            for index in range(reducers)
        ]
        schedule.start_phase(tasks)
        yield from map(schedule.result, range(reducers))
        for path in {run.path for task in tasks for run in task.runs}:
            self.files.delete(path)


def _clean_up(owner: int, pool: Pool, scratch: str) -> None:
    if os.getpid() == owner:  # a forked child inherits the finalizer
        try:
            pool.stop()
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
