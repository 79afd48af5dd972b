"""Handing a job's tasks out, in order, and trying failed ones again."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from mrtool.engine.events import DRIVER, TaskEvent
from mrtool.engine.job import Split
from mrtool.engine.runners.checkpoint import Checkpoint
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.pool import Pool
from mrtool.engine.runners.tasks import (
    JobSpec,
    Message,
    TaskFailure,
    TaskResult,
    TaskRunner,
    TaskSpec,
)
from mrtool.sizes import MIB

ATTEMPTS = 3
_SMALL_TASK_BYTES = 4 * MIB


class Restored(NamedTuple):
    """The results of the tasks that need not run again, by their numbers."""

    maps: dict[int, TaskResult]
    reduces: dict[int, TaskResult]


class Schedule:
    """The state of one job. Nothing moves unless `advance` is called.

    With no slots, every task runs in the driver. Otherwise small tasks do, until they have used
    `inline_seconds`, so that a quick job never pays for starting workers.
    """

    def __init__(
        self,
        spec: JobSpec,
        splits: Sequence[Split],
        restored: Restored,
        ledger: JobProgress,
        pool: Pool,
        slots: int,
        inline_seconds: float,
        checkpoint: Checkpoint | None,
    ) -> None:
        tasks = len(splits) + spec.reducers
        self.really_runs = not restored.maps or sum(map(len, restored)) < tasks
        self._spec, self._splits, self._restored = spec, splits, restored
        self._ledger, self._pool, self._slots = ledger, pool, slots
        self._inline_seconds, self._checkpoint = inline_seconds, checkpoint
        self._inline = TaskRunner(spec, DRIVER, ledger.noted)
        self._waiting: deque[TaskSpec] = deque()
        self._running: dict[int, TaskSpec] = {}
        self._finished: dict[int, TaskResult] = {}

    def results(self) -> Iterator[TaskResult]:
        maps = self._phase([TaskSpec(*one) for one in enumerate(self._splits)], self._restored.maps)
        if not self._spec.reducers:
            yield from maps
            return
        spills = tuple(spill for result in maps for spill in result.spills)
        reduces = [TaskSpec(n, spills=spills) for n in range(self._spec.reducers)]
        yield from self._phase(reduces, self._restored.reduces)
        for spill in spills:
            with suppress(FileNotFoundError):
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
        self._inline.release()

    def _phase(
        self, tasks: Sequence[TaskSpec], restored: dict[int, TaskResult]
    ) -> Iterator[TaskResult]:
        self._waiting.extend(task for task in tasks if task.index not in restored)
        self._finished.update(restored)
        for index, result in restored.items():
            self._ledger.count((tasks[index].phase, index), result)
        self._ledger.check()
        return map(self._result, range(len(tasks)))

    def _result(self, index: int) -> TaskResult:
        """Keep the job going until a task of this phase has finished."""
        while index not in self._finished:
            if self._runs_inline():
                task = self._begin(DRIVER)
                started = time.perf_counter()
                self._handle(DRIVER, self._inline.attempt(task))
                self._inline_seconds -= time.perf_counter() - started
            else:
                self.advance(timeout_seconds=None)
        return self._finished.pop(index)

    def _runs_inline(self) -> bool:
        if not self._waiting or self._running:
            return False
        is_small = len(self._waiting) == 1 or self._waiting[0].size_bytes <= _SMALL_TASK_BYTES
        return not self._slots or (self._inline_seconds > 0 and not self._pool and is_small)

    def _dispatch(self) -> None:
        for worker in range(1, self._slots + 1):
            if self._waiting and worker not in self._running and not self._runs_inline():
                self._pool.submit(worker, self._spec, self._begin(worker))

    def _begin(self, worker: int) -> TaskSpec:
        task = self._running[worker] = self._waiting.popleft()
        self._ledger.started(task, worker)
        return task

    def _handle(self, worker: int, message: Message) -> None:
        if isinstance(message, TaskEvent):
            self._ledger.noted(message)
            return
        task = self._running.pop(worker)
        if isinstance(message, TaskFailure):
            self._ledger.failed(task, worker, message)
            if message.error or self._ledger.attempts(task) >= ATTEMPTS:
                raise self._ledger.error(task, message)
            self._waiting.appendleft(task)
            return
        if self._checkpoint:
            self._checkpoint.save(self._spec.folder, task.phase, task.index, message)
        self._finished[task.index] = message
        self._ledger.finished(task, worker, message)
