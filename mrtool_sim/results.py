"""What a simulation returns. Times are seconds from its start.

The names and the order of the fields are those of the output's JSON members and CSV columns.
"""

from dataclasses import dataclass, field
from typing import NamedTuple


class AttemptRecord(NamedTuple):
    """This is one row of the timeline. A reduce ends those phases at `shuffled` and `sorted`."""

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
    """This describes one node. `slots` counts those for maps and for reduces together."""

    name: str
    rack: str
    slots: int


@dataclass(frozen=True)
class JobRun:
    """This is the outcome of one job."""

    name: str
    submitted: float
    finished: float
    seconds: float
    failure: str | None
    """This says why the job failed, if it did."""
    measured_seconds: float | None
    """The real job took this long, if its file says so."""
    phases: dict[str, tuple[float, float]]
    """Each phase lasts from when the first task began it until the last task ended it."""
    locality: dict[str, float]
    """These shares of the maps ran on their input's node, in its rack, and elsewhere."""
    counters: dict[str, int]
    map_counters: dict[str, int]
    """This is the part of the counters that the maps account for."""

    @property
    def error(self) -> float | None:
        """Return the relative error of the simulated time, if the real time is known."""
        if not self.measured_seconds:
            return None
        return self.seconds / self.measured_seconds - 1


@dataclass(frozen=True)
class Usage:
    """This says how busy the resources of one kind were, from 0 to 1."""

    mean: float
    busiest: float
    curve: list[float] = field(repr=False)
    """This is their mean in each of 100 equal steps of the run."""


@dataclass(frozen=True)
class Run:
    """This is the outcome of one simulation, of all of its jobs."""

    seconds: float
    nodes: int
    racks: int
    cost: float | None
    bottleneck: str
    """This is the largest of the `waits`."""
    waits: dict[str, float]
    """These are the shares of the jobs' time, by what their tasks were waiting for."""
    usage: dict[str, Usage]
    jobs: list[JobRun]
    warnings: list[str]
    timeline: list[AttemptRecord] = field(repr=False)
    hosts: list[HostRecord] = field(repr=False)

    @property
    def failure(self) -> str | None:
        """Return the name and the cause of the first job that failed, or None if none did."""
        for job in self.jobs:
            if job.failure:
                return f"{job.name} failed: {job.failure}"
        return None
