"""A node's slots, and its heartbeat, which is simulated only when it could change something."""

import math
from collections.abc import Callable

from simpy import Environment, Event

from mrtool_sim.hadoop.attempts import TaskAttempt, TaskType
from mrtool_sim.hardware.topology import Host

# A shorter interval counts as none, since its heartbeats could be too many to count.
_MIN_INTERVAL_SECONDS = 1e-12


class TaskTracker:
    """A TaskTracker's heartbeats fall every `interval_seconds`, but only requested ones happen.

    `phase`, from 0 to 1, says how far into the first interval the first one falls.
    """

    def __init__(
        self,
        env: Environment,
        host: Host,
        interval_seconds: float,
        phase: float,
        on_heartbeat: Callable[["TaskTracker"], None],
    ) -> None:
        self.host = host
        self.slots: dict[TaskType, int] = {
            "map": host.machine.max_mapper,
            "reduce": host.machine.max_reducer,
        }
        self.used_slots: dict[TaskType, int] = {"map": 0, "reduce": 0}
        self.attempts: dict[TaskAttempt, None] = {}
        """These hold a slot. The dict is used as a set that keeps its order."""
        self.unreported: list[TaskAttempt] = []
        """These have ended since the last heartbeat."""
        self._env = env
        self._interval_seconds = interval_seconds
        self._on_heartbeat = on_heartbeat
        self._heartbeat_time = (phase - 1) * interval_seconds  # This is the last or the next one.
        self._is_heartbeat_scheduled = False

    def has_free_slot(self, kind: TaskType) -> bool:
        return self.used_slots[kind] < self.slots[kind]

    def request_heartbeat(self) -> None:
        """Have the next heartbeat happen, unless the host is dead."""
        if self._is_heartbeat_scheduled or not self.host.is_alive:
            return
        self._is_heartbeat_scheduled = True
        now = self._env.now
        intervals = 0
        if self._interval_seconds > _MIN_INTERVAL_SECONDS:
            intervals = max(1, math.ceil((now - self._heartbeat_time) / self._interval_seconds))
        self._heartbeat_time = max(now, self._heartbeat_time + intervals * self._interval_seconds)
        self._env.timeout(self._heartbeat_time - now).callbacks.append(self._send_heartbeat)

    def _send_heartbeat(self, timer: Event) -> None:
        self._is_heartbeat_scheduled = False
        if self.host.is_alive:
            self._on_heartbeat(self)
