"""A node's slots, and its heartbeat, which is simulated only when it could change something."""

import math
from collections.abc import Callable

from simpy import Environment, Event

from mrtool_sim.hadoop.attempts import TaskAttempt
from mrtool_sim.hadoop.jobs import Kind
from mrtool_sim.hardware.topology import Host

_INSTANT = 1e-12  # seconds; the beats of a shorter period could be too many to count


class TaskTracker:
    def __init__(
        self,
        env: Environment,
        host: Host,
        period: float,
        phase: float,
        beat: Callable[["TaskTracker"], None],
    ) -> None:
        self.host, self._env, self._period, self._beat = host, env, period, beat
        self.slots: dict[Kind, int] = {
            "map": host.machine.max_mapper,
            "reduce": host.machine.max_reducer,
        }
        self.used: dict[Kind, int] = {"map": 0, "reduce": 0}
        self.attempts: dict[TaskAttempt, None] = {}
        self.to_report: list[TaskAttempt] = []
        self._last, self._is_due = (phase - 1) * period, False

    def wake(self) -> None:
        """Have its next heartbeat happen."""
        if not self._is_due and self.host.is_alive:
            now, period, self._is_due = self._env.now, self._period, True
            beats = max(1, math.ceil((now - self._last) / period)) if period > _INSTANT else 0
            self._last = max(now, self._last + beats * period)
            self._env.timeout(self._last - now).callbacks.append(self._on_time)

    def _on_time(self, timer: Event) -> None:
        self._is_due = False
        if self.host.is_alive:
            self._beat(self)
