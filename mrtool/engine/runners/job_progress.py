"""The driver's record of a running job: its attempts and counters, and the events about them."""

from collections import Counter
from typing import TypeAlias

from mrtool.engine.events import (
    Listener,
    Phase,
    TaskEvent,
    TaskFailed,
    TaskFinished,
    TaskProgressed,
    TaskStarted,
)
from mrtool.engine.job import Job
from mrtool.engine.runners.tasks import TaskFailure, TaskResult, TaskSpec
from mrtool.errors import MrtoolError, RunError

STANDARD_COUNTERS = (
    "MAP_INPUT_RECORDS",
    "MAP_OUTPUT_RECORDS",
    "MAP_OUTPUT_BYTES",
    "MAP_OUTPUT_MATERIALIZED_BYTES",
    "COMBINE_INPUT_RECORDS",
    "COMBINE_OUTPUT_RECORDS",
    "SPILLED_RECORDS",
    "INTERMEDIATE_MERGES",
    "REDUCE_SHUFFLE_BYTES",
    "REDUCE_INPUT_GROUPS",
    "REDUCE_INPUT_RECORDS",
    "REDUCE_OUTPUT_RECORDS",
    "TOTAL_LAUNCHED_MAPS",
    "TOTAL_LAUNCHED_REDUCES",
    "NUM_FAILED_MAPS",
    "NUM_FAILED_REDUCES",
)
"""Every job reports these, even if they are 0. Most have Hadoop's names."""

_LAUNCHED_COUNTERS = {"map": "TOTAL_LAUNCHED_MAPS", "reduce": "TOTAL_LAUNCHED_REDUCES"}
_FAILED_COUNTERS = {"map": "NUM_FAILED_MAPS", "reduce": "NUM_FAILED_REDUCES"}
_TaskId: TypeAlias = tuple[Phase, int]


class JobProgress:
    """Totals a job's counters, and emits an event for all that a runner reports to it.

    A task's counters count once, however often it runs. The methods that change the totals call
    `Job.check`, and so may raise.
    """

    def __init__(self, job: Job, emit: Listener) -> None:
        self.counters: Counter[str] = Counter(dict.fromkeys(STANDARD_COUNTERS, 0))
        self._job = job
        self._emit = emit
        self._attempts: Counter[_TaskId] = Counter()
        self._running_counters: dict[_TaskId, dict[str, int]] = {}
        self._counted_tasks: set[_TaskId] = set()

    def attempts(self, task: TaskSpec) -> int:
        """Return how many times a task has been started."""
        return self._attempts[task.phase, task.index]

    def record_start(self, task: TaskSpec, worker: int) -> None:
        """Record that a worker has begun an attempt."""
        self._attempts[task.phase, task.index] += 1
        self.counters[_LAUNCHED_COUNTERS[task.phase]] += 1
        attempt = self.attempts(task)
        self._emit(TaskStarted(self._job.name, task.phase, task.index, worker, attempt=attempt))

    def record_event(self, event: TaskEvent) -> None:
        """Pass on an event that a running task sent."""
        self._emit(event)
        task_id = (event.phase, event.task)
        if isinstance(event, TaskProgressed) and task_id not in self._counted_tasks:
            self._running_counters[task_id] = event.counters
            self._check_totals()

    def record_result(self, task: TaskSpec, worker: int, result: TaskResult) -> None:
        """Record that an attempt has succeeded."""
        self._add_counters((task.phase, task.index), result)
        finished = TaskFinished(
            job=self._job.name,
            phase=task.phase,
            task=task.index,
            worker=worker,
            seconds=result.seconds,
            counters=result.counters,
            memory_bytes=result.memory_bytes,
        )
        self._emit(finished)
        self._check_totals()

    def record_restored(self, phase: Phase, results: dict[int, TaskResult]) -> None:
        """Count the tasks that a checkpoint held, without events."""
        for index, result in results.items():
            self._add_counters((phase, index), result)
        self._check_totals()

    def record_failure(self, task: TaskSpec, worker: int, failure: TaskFailure) -> None:
        """Record that an attempt has failed, and forget its counters."""
        self._running_counters.pop((task.phase, task.index), None)
        self.counters[_FAILED_COUNTERS[task.phase]] += 1
        failed = TaskFailed(
            job=self._job.name,
            phase=task.phase,
            task=task.index,
            worker=worker,
            attempt=self.attempts(task),
            cause=failure.cause,
        )
        self._emit(failed)

    def final_error(self, task: TaskSpec, failure: TaskFailure) -> MrtoolError:
        """Return the error to raise for a task that will not be tried again."""
        error = failure.permanent_error
        if error is None:
            attempts = self.attempts(task)
            failed = f"failed {attempts} times" if attempts > 1 else "failed"
            error = RunError(
                f"{task.phase} task {task.index} of job {self._job.name} {failed}, "
                f"on {task}: {failure.cause}"
            )
        error.__cause__ = RuntimeError(f"in the task:\n{failure.trace}") if failure.trace else None
        return error

    def _add_counters(self, task_id: _TaskId, result: TaskResult) -> None:
        self._running_counters.pop(task_id, None)
        if task_id not in self._counted_tasks:
            self._counted_tasks.add(task_id)
            self.counters.update(result.counters)

    def _check_totals(self) -> None:
        totals = self.counters.copy()
        for counters in self._running_counters.values():
            totals.update(counters)
        self._job.check(totals)
