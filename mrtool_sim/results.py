"""What a simulation gives. Times are seconds from its start."""

from dataclasses import dataclass, field
from typing import NamedTuple


class AttemptRecord(NamedTuple):
    """A line of the timeline. `shuffled` and `sorted` end those phases of a reduce."""

    job: str
    kind: str
    task: int
    attempt: int
    host: str
    rack: str
    started: float
    shuffled: float | None
    sorted: float | None
    ended: float
    outcome: str
    locality: str
    speculative: bool


class HostRecord(NamedTuple):
    """`slots` are those for maps and for reduces together."""

    name: str
    rack: str
    slots: int


@dataclass(frozen=True)
class JobRun:
    name: str
    submitted: float
    finished: float
    seconds: float
    failure: str | None
    measured_seconds: float | None
    """What the real job took, if its file says."""
    phases: dict[str, tuple[float, float]]
    """When the first task began each phase, and when the last ended it."""
    locality: dict[str, float]
    """The shares of the maps that ran on their input's node, in its rack, and elsewhere."""
    counters: dict[str, int]
    map_counters: dict[str, int]

    @property
    def error(self) -> float | None:
        return self.seconds / self.measured_seconds - 1 if self.measured_seconds else None


@dataclass(frozen=True)
class Usage:
    """How busy the resources of one kind were, from 0 to 1."""

    mean: float
    busiest: float
    curve: list[float] = field(repr=False)
    """Their mean in each of some equal steps of the run."""


@dataclass(frozen=True)
class Run:
    seconds: float
    nodes: int
    racks: int
    cost: float | None
    bottleneck: str
    waits: dict[str, float]
    """The shares of the jobs' time, by what their tasks were waiting for."""
    usage: dict[str, Usage]
    jobs: list[JobRun]
    warnings: list[str]
    timeline: list[AttemptRecord] = field(repr=False)
    hosts: list[HostRecord] = field(repr=False)

    @property
    def failure(self) -> str | None:
        return next((f"{job.name} failed: {job.failure}" for job in self.jobs if job.failure), None)
