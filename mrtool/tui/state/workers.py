"""What each worker has done, and what all of them hold."""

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
class Lane:
    """Tasks that have ended, in order, each as `map`, `reduce` or `failed`; and the one in hand."""

    starts: list[float] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    task: TaskStarted | None = None
    since: float = 0
    fraction: float = 0

    def kind_within(self, start: float, end: float) -> str | None:
        if self.task and self.since < end:
            return self.task.phase
        at = bisect_right(self.ends, start)
        return self.kinds[at] if at < len(self.ends) and self.starts[at] < end else None

    def end(self, time: float, kind: str, seconds: float = 0) -> None:
        """From a cluster, a short task's start and end arrive together."""
        last = self.ends[-1] if self.ends else float("-inf")
        self.starts.append(max(last, min(self.since, time - seconds)))
        self.ends.append(max(last, time))
        self.kinds.append(kind)
        self.task = None


class Workers:
    def __init__(self) -> None:
        self.lanes: dict[int, Lane] = defaultdict(Lane)
        self.run: RunStarted | None = None
        self.peak_bytes = self.spills = self.spilled_bytes = self.merges = self.failures = 0
        self._held: dict[int, int] = {}

    @property
    def held_bytes(self) -> int:
        return sum(self._held.values())

    def hear(self, time: float, event: Event) -> None:
        match event:
            case RunStarted():
                self.run = event
            case JobStarted():
                self._held = {}  # workers free what they kept for the last job
                self._hold(DRIVER, event.memory_bytes)
            case TaskStarted():
                lane = self.lanes[event.worker]
                lane.task, lane.since, lane.fraction = event, time, 0
            case TaskProgressed():
                self.lanes[event.worker].fraction = event.fraction
                self._hold(event.worker, event.memory_bytes)
            case TaskFinished():
                self.lanes[event.worker].end(time, event.phase, event.seconds)
                self._hold(event.worker, event.memory_bytes)
            case TaskFailed():
                self.lanes[event.worker].end(time, "failed")
                self.failures += 1
            case Spilled():
                self.spills += 1
                self.spilled_bytes += event.size_bytes
            case Merged():
                self.merges += 1
            case JobStopped() | JobFinished():
                for lane in self.lanes.values():
                    if lane.task:
                        lane.end(time, lane.task.phase)

    def _hold(self, worker: int, size_bytes: int) -> None:
        self._held[worker] = size_bytes
        self.peak_bytes = max(self.peak_bytes, self.held_bytes)
