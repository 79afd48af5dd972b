"""The runner for this machine."""

import multiprocessing
import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from mrtool.engine.events import JobRestored, Listener
from mrtool.engine.job import Job
from mrtool.engine.runners.base import Runner
from mrtool.engine.runners.checkpoint import Checkpoint, RestoredTasks
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.pool import WorkerPool, can_fork
from mrtool.engine.runners.schedule import LocalExecution
from mrtool.engine.runners.tasks import JobSpec, full_disk_error
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote, local_path, without_password
from mrtool.engine.storage.scratch import ScratchFolder
from mrtool.engine.task import Split
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.sizes import format_size
from mrtool.version import __version__

# About how long it takes to start workers.
_FORK_SECONDS = 0.03
_SPAWN_SECONDS = 0.2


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
        settings = settings or Settings()
        _refuse_remote_folder("--scratch", settings.scratch)
        _refuse_remote_folder("--checkpoint", settings.checkpoint)
        super().__init__(listeners)
        self._inline_small_jobs = inline_small_jobs
        self._resources = _RunResources(settings)
        self._checkpoint = self._resources.checkpoint
        self._open_workspace(settings, FileSystem(), self._resources.folder)
        # This also runs if the runner is collected, or Python exits, outside a `with` block.
        self._close = weakref.finalize(self, self._resources.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._resources.keep_checkpoint = self._is_worth_resuming(error)
        self._close()
        if isinstance(error, OSError):
            clearer = full_disk_error(error, os.path.dirname(self._folder))
            if clearer is not None:
                raise clearer from error

    def pin(self, what: str, value: Callable[[], object]) -> None:
        if self._checkpoint is None:
            return
        if self._secondary_input_name is not None:
            what = f"{what}, for {self._secondary_input_name},"
        self._checkpoint.pin(what, without_password(str(value())))

    def _is_worth_resuming(self, error: BaseException | None) -> bool:
        if self._checkpoint is None or error is None:
            return False
        # These errors would come again, so a checkpoint of nothing but this run is of no use.
        would_recur = isinstance(error, InputError | UsageError | LimitError)
        return not (would_recur and self._checkpoint.is_new)

    def _new_execution(
        self, job: Job, spec: JobSpec, splits: Sequence[Split], progress: JobProgress
    ) -> LocalExecution:
        self._pin_task_layout(job, spec, splits)
        os.makedirs(spec.output_folder, exist_ok=True)
        restored = RestoredTasks(maps={}, reduces={})
        if self._checkpoint is not None:
            restored = self._checkpoint.restore(spec, len(splits))
        if restored.total > 0:
            self.emit(JobRestored(job.name, restored.total))
        return LocalExecution(
            spec,
            splits,
            progress,
            pool=self._resources.pool,
            worker_count=self._worker_process_count(),
            inline_seconds=self._inline_seconds(),
            checkpoint=self._checkpoint,
            restored=restored,
        )

    def _worker_process_count(self) -> int:
        # A daemonic process, such as a member of the caller's own pool, may have no children.
        if self.settings.slots == 1 or multiprocessing.current_process().daemon:
            return 0
        return self.settings.slots

    def _inline_seconds(self) -> float:
        if not self._inline_small_jobs:
            return 0
        return _FORK_SECONDS if can_fork() else _SPAWN_SECONDS

    def _pin_task_layout(self, job: Job, spec: JobSpec, splits: Sequence[Split]) -> None:
        """Pin all that decides how a job is cut into tasks, as their records depend on it."""
        settings = self.settings
        self.pin("the version of mrtool", lambda: __version__)
        self.pin("--memory", lambda: format_size(settings.memory_bytes))
        self.pin("--workers", lambda: settings.slots)
        self.pin("--split-size", lambda: format_size(settings.split_bytes))
        self.pin("--reducers", lambda: settings.reducers or "the default")
        self.pin(
            f"the input of {os.path.basename(spec.output_folder)}",
            lambda: (job.name, spec.reducers, [split.size_bytes for split in splits]),
        )


class _RunResources:
    """A runner's folder and workers, kept apart since a finalizer may not refer to the runner."""

    def __init__(self, settings: Settings) -> None:
        self.keep_checkpoint = True
        self.checkpoint: Checkpoint | None = None
        self._scratch: ScratchFolder | None = None
        self._owner_pid = os.getpid()
        if settings.checkpoint is not None:
            self.checkpoint = Checkpoint(local_path(settings.checkpoint))
            self.folder = self.checkpoint.folder
            self.pool = WorkerPool(scratch=None)
        else:
            self._scratch = ScratchFolder(local_path(settings.scratch or ""))
            self.folder = self._scratch.folder
            self.pool = WorkerPool(scratch=self.folder)

    def close(self) -> None:
        if os.getpid() != self._owner_pid:  # a forked child inherits the finalizer
            return
        try:
            self.pool.stop()
        finally:
            if self.checkpoint is not None:
                self.checkpoint.close(keep=self.keep_checkpoint)
            if self._scratch is not None:
                self._scratch.close()


def _refuse_remote_folder(option: str, folder: str | None) -> None:
    if folder is not None and is_remote(folder):
        raise UsageError(f"{option} {folder} is not on this machine; give it a folder")
