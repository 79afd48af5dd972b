"""What `simulate` tells its listeners. The simulator itself knows nothing of events."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mrtool.engine import Event, Listener
from mrtool.output.spans import Spans

if TYPE_CHECKING:
    from mrtool_sim import Run

_PROGRESS_SECONDS = 0.2


@dataclass(frozen=True)
class SimulationStarted(Event):
    runs: int


@dataclass(frozen=True)
class SimulationProgressed(Event):
    """`seconds` have been simulated, which reaches about a `fraction` of this run's tasks."""

    seconds: float
    fraction: float


@dataclass(frozen=True)
class SimulationFinished(Event):
    """One run. `hosts`, `racks` and `slots` have a value for each node."""

    settings: dict[str, Any]
    seconds: float
    bottleneck: str
    failure: str | None
    hosts: list[str]
    racks: list[str]
    slots: list[int]
    usage: dict[str, list[float]]
    spans: Spans


class Herald:
    """Turns the simulator's calls into events."""

    def __init__(self, listeners: Sequence[Listener], runs: int) -> None:
        self._listeners, self._reported_at = listeners, time.monotonic()
        self._emit(SimulationStarted(runs))

    def progress(self, seconds: float, fraction: float) -> None:
        if time.monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            self._reported_at = time.monotonic()
            self._emit(SimulationProgressed(seconds, fraction))

    def finished(self, settings: dict[str, Any], run: "Run") -> None:
        hosts, racks, slots = map(list, zip(*run.hosts, strict=True))
        usage = {kind: one.curve for kind, one in run.usage.items()}
        outcome = run.seconds, run.bottleneck, run.failure
        self._emit(
            SimulationFinished(settings, *outcome, hosts, racks, slots, usage, Spans.of(run))
        )

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
