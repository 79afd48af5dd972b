"""The runner for this machine."""

import multiprocessing
import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from mrtool.engine.events import JobRestored, Listener
from mrtool.engine.job import Job, Split
from mrtool.engine.runners import Runner, compile_kernels
from mrtool.engine.runners.checkpoint import Checkpoint, is_intact
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.pool import Pool, can_fork
from mrtool.engine.runners.schedule import Restored, Schedule
from mrtool.engine.runners.tasks import JobSpec, disk_error
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote, local_path
from mrtool.engine.storage.scratch import Scratch
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.sizes import format_size
from mrtool.version import __version__


class LocalRunner(Runner):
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
        settings, listeners = settings or Settings(), list(listeners)
        for option, folder in (("scratch", settings.scratch), ("checkpoint", settings.checkpoint)):
            if is_remote(folder or ""):
                raise UsageError(f"--{option} {folder} is not on this machine; give it a folder")
        compile_kernels(listeners)
        keeps = settings.checkpoint
        self._checkpoint = None if keeps is None else Checkpoint(local_path(keeps))
        store = self._checkpoint or Scratch(local_path(settings.scratch or ""))
        super().__init__(settings, FileSystem(), store.folder, listeners)
        self._inline_small_jobs = inline_small_jobs
        self._pool = Pool(None if self._checkpoint else store.folder)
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
        parent = os.path.dirname(self._folder)
        if isinstance(error, OSError) and (clearer := disk_error(error, parent)):
            raise clearer from error

    def pin(self, what: str, value: Callable[[], object]) -> None:
        if self._checkpoint:
            self._checkpoint.pin(what + self._subject, str(value()))

    def _execution(
        self, job: Job, spec: JobSpec, splits: Sequence[Split], ledger: JobProgress
    ) -> Schedule:
        self._pin_plan(job, spec, splits)
        os.makedirs(spec.folder, exist_ok=True)
        # A daemonic process, such as a member of the caller's own pool, may have no children.
        is_alone = self.settings.slots == 1 or multiprocessing.current_process().daemon
        inline_seconds = (0.03 if can_fork() else 0.2) if self._inline_small_jobs else 0
        slots = 0 if is_alone else self.settings.slots
        restored = self._restore(spec, len(splits))
        if any(restored):
            self.emit(JobRestored(job.name, sum(map(len, restored))))
        return Schedule(
            spec, splits, restored, ledger, self._pool, slots, inline_seconds, self._checkpoint
        )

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

    def _restore(self, spec: JobSpec, splits: int) -> Restored:
        """The results of the map and reduce tasks that need not run again."""
        checkpoint = self._checkpoint
        if checkpoint is None:
            return Restored({}, {})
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
        return Restored(maps, reduces)


def _clean_up(owner: int, pool: Pool, store: Checkpoint | Scratch, keep: list[bool]) -> None:
    if os.getpid() == owner:  # a forked child inherits the finalizer
        try:
            pool.stop()
        finally:
            store.close(keep=keep[0])
