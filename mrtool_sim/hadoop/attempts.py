"""One attempt at a task, which runs as a series of stages, and may be slow, fail or be killed."""

import math
from collections.abc import Generator
from typing import Any, Literal, TypeAlias

from simpy import Environment, Event, Process

from mrtool_sim.hadoop.wait_times import START_UP, WaitTimes
from mrtool_sim.hardware.resources import Demands, Stage
from mrtool_sim.hardware.topology import Host

Steps: TypeAlias = Generator[Event, Any, None]
"""The body of a SimPy process yields each event that it waits for."""
TaskType: TypeAlias = Literal["map", "reduce"]
TASK_TYPES: tuple[TaskType, TaskType] = ("map", "reduce")


class AttemptFailedError(Exception):
    """An attempt's steps raise this to end it as failed."""


class TaskAttempt:
    """This is one run of a task on one host.

    As in Hadoop, it is identified by its job, its task's type and index, and its own number.
    """

    def __init__(
        self,
        env: Environment,
        job_name: str,
        kind: TaskType,
        task_index: int,
        number: int,
        host: Host,
        wait_times: WaitTimes,
        is_speculative: bool,
    ) -> None:
        self.env = env
        self.job_name = job_name
        self.kind = kind
        self.task_index = task_index
        self.number = number
        self.host = host
        self.is_speculative = is_speculative
        self.locality = ""
        """A map has "node", "rack" or "off-rack"."""
        self.slowdown_factor = 1.0
        self.fails_at_progress = math.inf

        self.started = env.now
        self.shuffled: float | None = None
        self.sorted: float | None = None
        self.ended: float | None = None
        self.outcome = "running"
        self.process: Process | None = None

        self._wait_times = wait_times
        self._wait_mark: float | None = None
        self._stage: Stage | None = None
        self._progress_before_stage = 0.0
        self._progress_after_stage = 0.0

    def progress(self) -> float:
        """Return how far it has come, from 0 to 1."""
        if self._stage is None:
            return self._progress_before_stage
        span = self._progress_after_stage - self._progress_before_stage
        return self._progress_before_stage + span * self._stage.progress()

    def run_stage(
        self, progress: float, demands: Demands, delay: float = 0, delay_cause: str = START_UP
    ) -> Steps:
        """Run a stage that takes the attempt to `progress`, unless it fails on the way."""
        fails = self.fails_at_progress < progress
        share_run = 1.0
        if fails:
            before = self._progress_before_stage
            share_run = (self.fails_at_progress - before) / (progress - before)
        self._progress_after_stage = progress
        self.begin_wait()
        self._stage = Stage(self.env, demands, delay, delay_cause, share_run * self.slowdown_factor)
        cause = yield self._stage.done
        self.end_wait(cause)
        self._stage = None
        self._progress_before_stage = progress
        if fails:
            raise AttemptFailedError

    def begin_wait(self) -> None:
        """Start taking a share of the job's time."""
        self._wait_mark = self._wait_times.begin()

    def end_wait(self, cause: str | None) -> None:
        """Charge the current wait, if there is one, to a cause. With None it is not charged."""
        if self._wait_mark is not None:
            self._wait_times.end(self._wait_mark, cause)
            self._wait_mark = None

    def stop(self, outcome: str) -> None:
        """Set the outcome. If it is still running, end it now and give up its resources."""
        self.end_wait(None)
        self.outcome = outcome
        if self.ended is not None:
            return
        self.ended = self.env.now
        if self._stage is not None:
            self._stage.cancel()
        process = self.process
        if process is not None and process.is_alive and process is not self.env.active_process:
            process.interrupt()
