"""Handing a job's tasks out, in order, and trying failed ones again."""

import time
from collections import Counter, deque
from collections.abc import Sequence

from mrtool.engine.checkpoint import Checkpoint
from mrtool.engine.events import (
    Listener,
    TaskEvent,
    TaskFailed,
    TaskFinished,
    TaskProgressed,
    TaskStarted,
)
from mrtool.engine.job import Job
from mrtool.engine.runners.pool import Message, Pool
from mrtool.engine.settings import MIB
from mrtool.engine.tasks import JobSpec, TaskFailure, TaskResult, TaskRunner, TaskSpec
from mrtool.errors import RunError

ATTEMPTS = 3
_DRIVER = 0
_SMALL_TASK_BYTES = 4 * MIB


class Schedule:
    """The state of one job. Nothing moves unless `advance` is called.

    With no slots, every task runs in the driver. Otherwise small tasks do, until they have used
    `inline_seconds`, so that a quick job never pays for starting workers.
    """

    def __init__(
        self,
        job: Job,
        spec: JobSpec,
        pool: Pool,
        slots: int,
        inline_seconds: float,
        emit: Listener,
        checkpoint: Checkpoint | None,
    ) -> None:
        self.counters: Counter[str] = Counter()
        self._job, self._spec, self._pool, self._slots = job, spec, pool, slots
        self._inline_seconds = inline_seconds
        self._emit, self._checkpoint = emit, checkpoint
        self._inline = TaskRunner(spec, _DRIVER, lambda event: self._handle(_DRIVER, event))
        self._waiting: deque[TaskSpec] = deque()
        self._running: dict[int, TaskSpec] = {}
        self._running_counters: dict[int, dict[str, int]] = {}
        self._attempts: Counter[tuple[str, int]] = Counter()
        self._finished: dict[int, TaskResult] = {}

    def start_phase(self, tasks: Sequence[TaskSpec], restored: dict[int, TaskResult]) -> None:
        """Queue the tasks that have no result yet."""
        self._waiting.extend(task for task in tasks if task.index not in restored)
        self._finished.update(restored)
        for result in restored.values():
            self.counters.update(result.counters)
        self._check()

    def result(self, index: int) -> TaskResult:
        """Keep the job going until a task of this phase has finished."""
        while index not in self._finished:
            if self._runs_inline():
                task = self._begin(_DRIVER)
                started = time.perf_counter()
                self._handle(_DRIVER, self._inline.attempt(task))
                self._inline_seconds -= time.perf_counter() - started
            else:
                self.advance(timeout_seconds=None)
        return self._finished.pop(index)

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
        self._attempts[task.phase, task.index] += 1
        self.counters[f"TOTAL_LAUNCHED_{task.phase.upper()}S"] += 1
        attempt = self._attempts[task.phase, task.index]
        self._emit(TaskStarted(self._job.name, task.phase, task.index, worker, attempt))
        return task

    def _handle(self, worker: int, message: Message) -> None:
        if isinstance(message, TaskEvent):
            self._emit(message)
            if isinstance(message, TaskProgressed):
                self._running_counters[worker] = message.counters
                self._check()
            return
        task = self._running.pop(worker)
        self._running_counters.pop(worker, None)
        if isinstance(message, TaskFailure):
            self._retry(worker, task, message)
            return
        if self._checkpoint:
            self._checkpoint.save(self._spec.folder, task.phase, task.index, message)
        self._finished[task.index] = message
        self.counters.update(message.counters)
        identity = (self._job.name, task.phase, task.index, worker)
        self._emit(TaskFinished(*identity, message.seconds, message.counters))
        self._check()

    def _check(self) -> None:
        totals = self.counters.copy()
        for counters in self._running_counters.values():
            totals.update(counters)
        self._job.check(totals)

    def _retry(self, worker: int, task: TaskSpec, failure: TaskFailure) -> None:
        attempt, name = self._attempts[task.phase, task.index], self._job.name
        self.counters[f"NUM_FAILED_{task.phase.upper()}S"] += 1
        self._emit(TaskFailed(name, task.phase, task.index, worker, attempt, failure.cause))
        if failure.error is None and attempt < ATTEMPTS:
            self._waiting.appendleft(task)
            return
        error = failure.error or RunError(
            f"{task.phase} task {task.index} of job {name} failed {attempt} times, "
            f"on {task}: {failure.cause}"
        )
        raise error from (RuntimeError(f"in the task:\n{failure.trace}") if failure.trace else None)
