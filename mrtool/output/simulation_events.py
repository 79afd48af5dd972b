"""The events that `simulate` gives its listeners. The simulator itself knows nothing of events."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mrtool.engine import Event, Listener
from mrtool.output.spans import PhaseSpans

if TYPE_CHECKING:
    from mrtool_sim import Run

_PROGRESS_INTERVAL_SECONDS = 0.2


@dataclass(frozen=True)
class SimulationStarted(Event):
    """A simulation has begun. It has several `runs` if it sweeps over settings."""

    runs: int


@dataclass(frozen=True)
class SimulationProgressed(Event):
    """`seconds` have been simulated, which reaches about a `fraction` of this run's tasks."""

    seconds: float
    fraction: float


@dataclass(frozen=True)
class SimulationFinished(Event):
    """One run has been simulated. `hosts`, `racks` and `slots` have a value for each node."""

    settings: dict[str, Any]
    seconds: float
    bottleneck: str
    failure: str | None
    hosts: list[str]
    racks: list[str]
    slots: list[int]
    usage: dict[str, list[float]]
    spans: PhaseSpans


class SimulationEmitter:
    """Its methods are the simulator's callbacks, and turn each call into an event."""

    def __init__(self, listeners: Sequence[Listener], runs: int) -> None:
        self._listeners = listeners
        self._reported_at = time.monotonic()
        self._emit(SimulationStarted(runs))

    def progress(self, seconds: float, fraction: float) -> None:
        """Emit the progress of a run, unless that was done a moment ago."""
        if time.monotonic() - self._reported_at >= _PROGRESS_INTERVAL_SECONDS:
            self._reported_at = time.monotonic()
            self._emit(SimulationProgressed(seconds, fraction))

    def finished(self, settings: dict[str, Any], run: "Run") -> None:
        """Emit all that is needed to play a finished run back."""
        event = SimulationFinished(
            settings=settings,
            seconds=run.seconds,
            bottleneck=run.bottleneck,
            failure=run.failure,
            hosts=[host.name for host in run.hosts],
            racks=[host.rack for host in run.hosts],
            slots=[host.slots for host in run.hosts],
            usage={resource: usage.curve for resource, usage in run.usage.items()},
            spans=PhaseSpans.from_run(run),
        )
        self._emit(event)

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)
