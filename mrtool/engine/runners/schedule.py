"""The local runner's scheduler, which hands out a job's tasks in order and retries failed ones.

There is no scheduling thread. A job moves only while its consumer waits in `results` or calls
`advance`. A task is in turn waiting, running and finished, and a failed attempt puts it back at the
front of the queue. All map tasks finish before the first reduce task starts.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from mrtool.engine.events import DRIVER, Phase, TaskEvent
from mrtool.engine.runners.checkpoint import Checkpoint, RestoredTasks
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.pool import WorkerPool
from mrtool.engine.runners.tasks import (
    JobSpec,
    TaskFailure,
    TaskMessage,
    TaskResult,
    TaskRunner,
    TaskSpec,
)
from mrtool.engine.task import Split
from mrtool.sizes import MIB

MAX_ATTEMPTS = 3
_SMALL_TASK_BYTES = 4 * MIB


class LocalExecution:
    """One job on the local runner.

    With a `worker_count` of 0, every task runs inline, that is, in the driver. Otherwise small
    tasks do, until they have used `inline_seconds`, so that a quick job never pays for starting
    workers.
    """

    def __init__(
        self,
        spec: JobSpec,
        splits: Sequence[Split],
        progress: JobProgress,
        *,
        pool: WorkerPool,
        worker_count: int,
        inline_seconds: float,
        checkpoint: Checkpoint | None,
        restored: RestoredTasks,
    ) -> None:
        self._spec = spec
        self._splits = splits
        self._progress = progress
        self._pool = pool
        self._worker_count = worker_count
        self._inline_seconds_left = inline_seconds
        self._checkpoint = checkpoint
        self._restored = restored
        self._inline_runner = TaskRunner(spec, DRIVER, progress.record_event)
        self._waiting: deque[TaskSpec] = deque()
        self._running: dict[int, TaskSpec] = {}  # by worker
        self._finished: dict[int, TaskResult] = {}  # by index, until the result is yielded

    @property
    def is_fully_restored(self) -> bool:
        task_count = len(self._splits) + self._spec.reducers
        return bool(self._restored.maps) and self._restored.total >= task_count

    def results(self) -> Iterator[TaskResult]:
        maps = [TaskSpec(index, split) for index, split in enumerate(self._splits)]
        map_results = self._run_phase("map", maps, self._restored.maps)
        if self._spec.reducers == 0:
            yield from map_results
            return
        spills = tuple(spill for result in map_results for spill in result.spills)
        reduces = [TaskSpec(index, spills=spills) for index in range(self._spec.reducers)]
        yield from self._run_phase("reduce", reduces, self._restored.reduces)
        for spill in spills:
            with suppress(FileNotFoundError):  # a restored job may have deleted it before
                self._spec.files.delete(spill.path)

    def advance(self, timeout_seconds: float | None = 0) -> None:
        """Take the workers' messages, and give the idle ones more to do."""
        self._dispatch()
        if self._running:
            for worker, message in self._pool.receive(list(self._running), timeout_seconds):
                self._handle(worker, message)
            self._dispatch()

    def close(self) -> None:
        """Stop whatever is still running, and free the job's memory for the next."""
        self._pool.stop(list(self._running))
        self._pool.release()
        self._inline_runner.release()

    def _run_phase(
        self, phase: Phase, tasks: list[TaskSpec], restored: dict[int, TaskResult]
    ) -> Iterator[TaskResult]:
        """Yield the results of a phase's tasks in order, running those that were not restored."""
        self._waiting.extend(task for task in tasks if task.index not in restored)
        self._finished.update(restored)
        self._progress.record_restored(phase, restored)
        for task in tasks:
            while task.index not in self._finished:
                if self._next_runs_inline():
                    self._run_next_inline()
                else:
                    self.advance(timeout_seconds=None)
            yield self._finished.pop(task.index)

    def _next_runs_inline(self) -> bool:
        if not self._waiting or self._running:
            return False
        if self._worker_count == 0:
            return True
        if self._pool.has_workers or self._inline_seconds_left <= 0:
            return False
        return len(self._waiting) == 1 or self._waiting[0].size_bytes <= _SMALL_TASK_BYTES

    def _run_next_inline(self) -> None:
        task = self._assign_next(DRIVER)
        started_at = time.perf_counter()
        self._handle(DRIVER, self._inline_runner.attempt(task))
        self._inline_seconds_left -= time.perf_counter() - started_at

    def _dispatch(self) -> None:
        """Give a waiting task to each idle worker."""
        for worker in range(1, self._worker_count + 1):
            if self._waiting and worker not in self._running and not self._next_runs_inline():
                self._pool.submit(worker, self._spec, self._assign_next(worker))

    def _assign_next(self, worker: int) -> TaskSpec:
        task = self._waiting.popleft()
        self._running[worker] = task
        self._progress.record_start(task, worker)
        return task

    def _handle(self, worker: int, message: TaskMessage) -> None:
        if isinstance(message, TaskEvent):
            self._progress.record_event(message)
        elif isinstance(message, TaskFailure):
            self._handle_failure(worker, message)
        else:
            self._handle_result(worker, message)

    def _handle_failure(self, worker: int, failure: TaskFailure) -> None:
        task = self._running.pop(worker)
        self._progress.record_failure(task, worker, failure)
        if failure.permanent_error is not None or self._progress.attempts(task) >= MAX_ATTEMPTS:
            raise self._progress.final_error(task, failure)
        self._waiting.appendleft(task)

    def _handle_result(self, worker: int, result: TaskResult) -> None:
        task = self._running.pop(worker)
        if self._checkpoint is not None:
            self._checkpoint.save(self._spec, task.phase, task.index, result)
        self._finished[task.index] = result
        self._progress.record_result(task, worker, result)
