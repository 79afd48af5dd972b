"""Schedulers say which job gets a free slot. Any object with `order` is one."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from mrtool_sim.hadoop.jobs import JobState, Kind


class Scheduler(Protocol):
    def order(self, jobs: Sequence[JobState], kind: Kind) -> Iterable[JobState]:
        """The jobs to offer a slot to, in turn. They are given in the order of submission."""


class Fifo:
    def order(self, jobs: Sequence[JobState], kind: Kind) -> Iterable[JobState]:
        return jobs


class Fair:
    """The job that is furthest below its share comes first. No task is preempted."""

    def order(self, jobs: Sequence[JobState], kind: Kind) -> Iterable[JobState]:
        return sorted(jobs, key=lambda job: job.running(kind) / job.spec.weight)


SCHEDULERS: dict[str, Scheduler] = {"fifo": Fifo(), "fair": Fair()}
