"""What each worker has done, and how much memory all of them hold."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

from mrtool.engine.events import (
    DRIVER,
    Event,
    JobFinished,
    JobStarted,
    JobStopped,
    Merged,
    RunStarted,
    Spilled,
    TaskFailed,
    TaskFinished,
    TaskProgressed,
    TaskStarted,
)


@dataclass
class WorkerLane:
    """One worker's tasks over time.

    The lists have the tasks that have ended, in order, each of the kind `map`, `reduce` or
    `failed`. `task` is the one that is running, of which `fraction` is done.
    """

    starts: list[float] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    task: TaskStarted | None = None
    task_started_at: float = 0
    fraction: float = 0

    def kind_between(self, start: float, end: float) -> str | None:
        """Return the kind of a task that ran between two times, or None if the worker was idle."""
        if self.task and self.task_started_at < end:
            return self.task.phase
        index = bisect_right(self.ends, start)
        if index < len(self.ends) and self.starts[index] < end:
            return self.kinds[index]
        return None

    def start_task(self, time: float, task: TaskStarted) -> None:
        self.task = task
        self.task_started_at = time
        self.fraction = 0

    def end_task(self, time: float, kind: str, seconds: float = 0) -> None:
        """End the running task.

        From a cluster, a short task's start and end arrive together, so its own `seconds` may put
        its start earlier. It never overlaps the task before.
        """
        previous_end = self.ends[-1] if self.ends else -math.inf
        self.starts.append(max(previous_end, min(self.task_started_at, time - seconds)))
        self.ends.append(max(previous_end, time))
        self.kinds.append(kind)
        self.task = None


class WorkerActivity:
    """`lanes` has one for each worker's number, and the counts are totals over the run."""

    def __init__(self) -> None:
        self.lanes: dict[int, WorkerLane] = defaultdict(WorkerLane)
        self.budget_bytes = 0
        self.peak_bytes = 0
        self.spills = 0
        self.spilled_bytes = 0
        self.merges = 0
        self.failures = 0
        self._bytes_by_worker: dict[int, int] = {}

    @property
    def held_bytes(self) -> int:
        """The memory that all workers hold, as of their last events."""
        return sum(self._bytes_by_worker.values())

    def update(self, time: float, event: Event) -> None:
        """Take account of the run's next event."""
        match event:
            case RunStarted():
                self.budget_bytes = event.memory_bytes
            case JobStarted():
                self._bytes_by_worker = {}  # workers free what they kept for the last job
                self._set_memory(DRIVER, event.memory_bytes)
            case TaskStarted():
                self.lanes[event.worker].start_task(time, event)
            case TaskProgressed():
                self.lanes[event.worker].fraction = event.fraction
                self._set_memory(event.worker, event.memory_bytes)
            case TaskFinished():
                self.lanes[event.worker].end_task(time, event.phase, event.seconds)
                self._set_memory(event.worker, event.memory_bytes)
            case TaskFailed():
                self.lanes[event.worker].end_task(time, "failed")
                self.failures += 1
            case Spilled():
                self.spills += 1
                self.spilled_bytes += event.size_bytes
            case Merged():
                self.merges += 1
            case JobStopped() | JobFinished():
                for lane in self.lanes.values():
                    if lane.task:
                        lane.end_task(time, lane.task.phase)

    def _set_memory(self, worker: int, size_bytes: int) -> None:
        self._bytes_by_worker[worker] = size_bytes
        self.peak_bytes = max(self.peak_bytes, self.held_bytes)
