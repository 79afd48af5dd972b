"""One attempt at a task, as a series of stages. Chance may slow it down, or end it early."""

from collections.abc import Generator
from typing import Any, TypeAlias

from simpy import Environment, Event, Process

from mrtool_sim.hadoop.jobs import JobState, TaskInProgress
from mrtool_sim.hardware.resources import Demands, Stage
from mrtool_sim.hardware.topology import Host, cpu_drag

Steps: TypeAlias = Generator[Event, Any, None]
START_UP = "start-up"


class AttemptFailedError(Exception):
    """Ends the steps of an attempt."""


class TaskAttempt:
    def __init__(self, env: Environment, job: JobState, task: TaskInProgress, host: Host) -> None:
        self.env, self.job, self.task, self.host = env, job, task, host
        self.number, self.started = task.tries, env.now
        self.shuffled: float | None = None
        self.sorted: float | None = None
        self.ended: float | None = None
        self.outcome, self.locality, self.is_speculative = "running", "", bool(task.running)
        self.slowness, self.fails_at = 1.0, 2.0
        self.process: Process | None = None
        self._stage: Stage | None = None
        self._mark: float | None = None
        self._done = self._until = 0.0

    def progress(self) -> float:
        return self._done + (self._until - self._done) * (
            self._stage.progress() if self._stage else 0
        )

    def compute(self, demands: Demands, work: float) -> None:
        """Costs that were measured on busy cores already hold the slowdown that is simulated."""
        drag = cpu_drag(self.host.machine.cpu, self.job.spec.measured_tasks_at_once)
        self.host.compute(demands, work * self.task.split.weight / (1 + drag))

    def work(
        self, until: float, demands: Demands, delay: float = 0, cause: str = START_UP
    ) -> Steps:
        """A stage that takes the attempt's progress to `until`."""
        fails = self.fails_at < until
        share = (self.fails_at - self._done) / (until - self._done) if fails else 1
        self._until = until
        self.begin_waiting()
        self._stage = Stage(self.env, demands, delay, cause, share * self.slowness)
        cause = yield self._stage.done
        self.end_waiting(cause)
        self._stage, self._done = None, until
        if fails:
            raise AttemptFailedError

    def begin_waiting(self) -> None:
        self._mark = self.job.waits.begin()

    def end_waiting(self, cause: str | None) -> None:
        if self._mark is not None:
            self.job.waits.end(self._mark, cause)
            self._mark = None

    def stop(self, outcome: str) -> None:
        """Give up its resources, if it has not ended by itself."""
        self.end_waiting(None)
        if self.ended is None:
            self.ended = self.env.now
            if self._stage:
                self._stage.cancel()
            if (
                self.process
                and self.process.is_alive
                and self.process is not self.env.active_process
            ):
                self.process.interrupt()
        self.outcome = outcome
