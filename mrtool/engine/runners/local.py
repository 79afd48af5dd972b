"""The runner for this machine."""

import multiprocessing
import os
import shutil
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import cloudpickle
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine.arrays import pack
from mrtool.engine.checkpoint import Checkpoint, is_intact
from mrtool.engine.events import (
    CompileStarted,
    Event,
    JobFinished,
    JobRestored,
    JobStarted,
    JobStopped,
    Listener,
)
from mrtool.engine.files import FileSystem, LocalFiles
from mrtool.engine.job import MAIN_OUTPUT, Job, Split
from mrtool.engine.parts import Part, write_part
from mrtool.engine.runners import COUNTERS, JobResult
from mrtool.engine.runners.pool import Pool, can_fork
from mrtool.engine.runners.schedule import Schedule
from mrtool.engine.scratch import Scratch
from mrtool.engine.settings import MOST_DEFAULT_REDUCERS, Settings, format_size
from mrtool.engine.side import SideData
from mrtool.engine.tasks import JobSpec, TaskResult, TaskSpec, disk_error
from mrtool.errors import InputError, LimitError, MrtoolError, UsageError
from mrtool.native import compile_missing
from mrtool.version import __version__

_Results = dict[int, TaskResult]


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
        self._paths: list[str] = []
        self._subject = ""
        self._muted: tuple[type[Event], ...] = ()
        self._is_busy = False
        compile_missing(lambda: self.emit(CompileStarted()))
        keeps = self.settings.checkpoint
        self._checkpoint = None if keeps is None else Checkpoint(keeps)
        store = self._checkpoint or Scratch(self.settings.scratch)
        self._scratch = store.folder
        self._pool = Pool(None if self._checkpoint else self._scratch)
        self._keep = [True]
        self._close = weakref.finalize(self, _clean_up, os.getpid(), self._pool, store, self._keep)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # These errors would come again, so a checkpoint of nothing but this run is of no use.
        is_hopeless = isinstance(error, InputError | UsageError | LimitError)
        is_new = self._checkpoint is not None and self._checkpoint.is_new
        self._keep[0] = error is not None and not (is_hopeless and is_new)
        self._close()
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
                    self.discard([part])

    def share(self, **arrays: NDArray[Any]) -> SideData:
        return SideData(write_part(self.files, self.new_path("side.arrow"), pack(**arrays)))

    def discard(self, parts: Iterable[Part]) -> None:
        for path in set() if self._checkpoint else {part.path for part in parts}:
            self.files.delete(path)

    def pin(self, what: str, value: Callable[[], object]) -> None:
        if self._checkpoint:
            self._checkpoint.pin(what + self._subject, str(value()))

    def new_path(self, name: str) -> str:
        self._paths.append(os.path.join(self._scratch, f"{len(self._paths)}-{name}"))
        return self._paths[-1]

    @contextmanager
    def temporary(self) -> Iterator[None]:
        first = len(self._paths)
        yield
        for path in [] if self._checkpoint else filter(os.path.exists, self._paths[first:]):
            shutil.rmtree(path) if os.path.isdir(path) else os.remove(path)

    @contextmanager
    def aside(self, subject: str, *muted: type[Event]) -> Iterator[None]:
        self._subject, self._muted = f", for {subject},", muted
        try:
            yield
        finally:
            self._subject, self._muted = "", ()

    def emit(self, event: Event) -> None:
        for listener in [] if isinstance(event, self._muted) else self._listeners:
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
        usual_reducers = max(1, min(len(splits), MOST_DEFAULT_REDUCERS))
        reducers = job.reducers or settings.reducers or usual_reducers
        spec = JobSpec(
            cloudpickle.dumps(job),
            self.files,
            self.new_path("job"),
            reducers if job.key else 0,
            settings.task_bytes,
            settings.sort_factor,
        )
        self._pin_plan(job, spec, splits)
        os.makedirs(spec.folder, exist_ok=True)
        # A daemonic process, such as a member of the caller's own pool, may have no children.
        is_alone = settings.slots == 1 or multiprocessing.current_process().daemon
        inline_seconds = (0.03 if can_fork() else 0.2) if self._inline_small_jobs else 0
        slots = 0 if is_alone else settings.slots
        schedule = Schedule(
            job, spec, self._pool, slots, inline_seconds, self.emit, self._checkpoint
        )
        schedule.counters.update(dict.fromkeys(COUNTERS, 0))
        maps, reduces = self._restore(spec, len(splits))
        if maps or reduces:
            self.emit(JobRestored(job.name, len(maps) + len(reduces)))
        really_runs = not maps or len(maps) + len(reduces) < len(splits) + spec.reducers
        if really_runs:
            self.emit(JobStarted(job.name, self.name, len(splits), spec.reducers))
        self._is_busy = True
        try:
            yield schedule, self._results(schedule, splits, spec.reducers, maps, reduces)
        except MrtoolError:
            self.emit(JobStopped(job.name))
            raise
        finally:
            self._is_busy = False
            schedule.close()
        if really_runs:
            seconds = time.perf_counter() - started
            self.emit(JobFinished(job.name, self.name, seconds, dict(schedule.counters)))

    def _pin_plan(self, job: Job, spec: JobSpec, splits: Sequence[Split]) -> None:
        """The settings shape the tasks, so a checkpoint holds only under the same ones."""
        settings = self.settings
        self.pin("the version of mrtool", lambda: __version__)
        self.pin("--memory", lambda: format_size(settings.memory_bytes))
        self.pin("--workers", lambda: settings.slots)
        self.pin("--split-size", lambda: format_size(settings.split_bytes))
        self.pin("--reducers", lambda: settings.reducers or "the default")
        self.pin(
            f"the input of {os.path.basename(spec.folder)}",
            lambda: (job.name, spec.reducers, [split.size_bytes for split in splits]),
        )

    def _restore(self, spec: JobSpec, splits: int) -> tuple[_Results, _Results]:
        """The results of the map and reduce tasks that need not run again."""
        checkpoint = self._checkpoint
        if checkpoint is None:
            return {}, {}
        maps, reduces = (
            {
                n: result
                for n in range(count)
                if (result := checkpoint.restore(spec.folder, phase, n))
            }
            for phase, count in (("map", splits), ("reduce", spec.reducers))
        )
        reduces = {index: result for index, result in reduces.items() if is_intact(result)}
        if not spec.reducers or len(reduces) < spec.reducers:  # else the spills were deleted
            maps = {index: result for index, result in maps.items() if is_intact(result)}
        return maps, reduces

    def _results(
        self,
        schedule: Schedule,
        splits: Sequence[Split],
        reducers: int,
        restored_maps: _Results,
        restored_reduces: _Results,
    ) -> Iterator[TaskResult]:
        schedule.start_phase([TaskSpec(*numbered) for numbered in enumerate(splits)], restored_maps)
        if not reducers:
            yield from map(schedule.result, range(len(splits)))
            return
        spills = tuple(one for index in range(len(splits)) for one in schedule.result(index).spills)
        schedule.start_phase(
            [TaskSpec(n, spills=spills) for n in range(reducers)], restored_reduces
        )
        yield from map(schedule.result, range(reducers))
        for spill in spills:
            with suppress(FileNotFoundError):
                self.files.delete(spill.path)


def _clean_up(owner: int, pool: Pool, store: Checkpoint | Scratch, keep: list[bool]) -> None:
    if os.getpid() == owner:  # a forked child inherits the finalizer
        try:
            pool.stop()
        finally:
            store.close(keep=keep[0])
