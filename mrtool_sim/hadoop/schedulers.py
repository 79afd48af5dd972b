"""Schedulers, which say what job gets a free slot. Any object with an `order` method is one."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from mrtool_sim.hadoop.attempts import TaskType
from mrtool_sim.hadoop.jobs import JobInProgress


class Scheduler(Protocol):
    """A scheduler may look at a job's `name`, `spec`, `submitted` and `running(kind)`."""

    def order(self, jobs: Sequence[JobInProgress], kind: TaskType) -> Iterable[JobInProgress]:
        """Return the jobs in the order in which to offer them a "map" or a "reduce" slot.

        They are given in the order of their submission.
        """


class Fifo:
    """The job that was submitted first gets every slot that it can use."""

    def order(self, jobs: Sequence[JobInProgress], kind: TaskType) -> Iterable[JobInProgress]:
        return jobs


class Fair:
    """The job that is furthest below its weighted share comes first. No task is preempted."""

    def order(self, jobs: Sequence[JobInProgress], kind: TaskType) -> Iterable[JobInProgress]:
        return sorted(jobs, key=lambda job: job.running(kind) / job.spec.weight)


SCHEDULERS: dict[str, Scheduler] = {"fifo": Fifo(), "fair": Fair()}
