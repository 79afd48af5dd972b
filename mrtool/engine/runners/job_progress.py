"""What the driver knows of a running job: its attempts and counters, as events."""

from collections import Counter
from typing import TypeAlias

from mrtool.engine.events import (
    Listener,
    TaskEvent,
    TaskFailed,
    TaskFinished,
    TaskProgressed,
    TaskStarted,
)
from mrtool.engine.job import Job
from mrtool.engine.runners.tasks import TaskFailure, TaskResult, TaskSpec
from mrtool.errors import MrtoolError, RunError

COUNTERS = (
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
_Key: TypeAlias = tuple[str, int]


class JobProgress:
    """A task's counters count once, however often it runs."""

    def __init__(self, job: Job, emit: Listener) -> None:
        self.counters: Counter[str] = Counter(dict.fromkeys(COUNTERS, 0))
        self._job, self._emit = job, emit
        self._attempts: Counter[_Key] = Counter()
        self._running: dict[_Key, dict[str, int]] = {}
        self._counted: set[_Key] = set()

    def attempts(self, task: TaskSpec) -> int:
        return self._attempts[task.phase, task.index]

    def started(self, task: TaskSpec, worker: int) -> None:
        self._attempts[task.phase, task.index] += 1
        self.counters[f"TOTAL_LAUNCHED_{task.phase.upper()}S"] += 1
        self._emit(TaskStarted(self._job.name, task.phase, task.index, worker, self.attempts(task)))

    def noted(self, event: TaskEvent) -> None:
        self._emit(event)
        if isinstance(event, TaskProgressed) and (event.phase, event.task) not in self._counted:
            self._running[event.phase, event.task] = event.counters
            self.check()

    def finished(self, task: TaskSpec, worker: int, result: TaskResult) -> None:
        self.count((task.phase, task.index), result)
        identity = (self._job.name, task.phase, task.index, worker)
        self._emit(TaskFinished(*identity, result.seconds, result.counters, result.memory_bytes))
        self.check()

    def count(self, key: _Key, result: TaskResult) -> None:
        self._running.pop(key, None)
        if key not in self._counted:
            self._counted.add(key)
            self.counters.update(result.counters)

    def failed(self, task: TaskSpec, worker: int, failure: TaskFailure) -> None:
        self._running.pop((task.phase, task.index), None)
        self.counters[f"NUM_FAILED_{task.phase.upper()}S"] += 1
        identity = (self._job.name, task.phase, task.index, worker)
        self._emit(TaskFailed(*identity, self.attempts(task), failure.cause))

    def error(self, task: TaskSpec, failure: TaskFailure) -> MrtoolError:
        """What to raise if a task is not to be tried again."""
        attempts = self.attempts(task)
        error = failure.error or RunError(
            f"{task.phase} task {task.index} of job {self._job.name} "
            f"failed{f' {attempts} times' * (attempts > 1)}, on {task}: {failure.cause}"
        )
        error.__cause__ = RuntimeError(f"in the task:\n{failure.trace}") if failure.trace else None
        return error

    def check(self) -> None:
        totals = self.counters.copy()
        for counters in self._running.values():
            totals.update(counters)
        self._job.check(totals)
