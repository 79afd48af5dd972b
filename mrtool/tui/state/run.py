"""All that a run's events have told so far."""

from collections.abc import Iterable

from mrtool.engine.events import RunFinished, TaskEvent
from mrtool.escape import visible
from mrtool.evaluation.events import EvaluationStarted
from mrtool.mining.levels import LevelFinished
from mrtool.output.messages import notes_of
from mrtool.output.simulation_events import (
    SimulationFinished,
    SimulationProgressed,
    SimulationStarted,
)
from mrtool.tui.state.cluster import SimulatedCluster
from mrtool.tui.state.folds import Folds
from mrtool.tui.state.log import Timed
from mrtool.tui.state.stages import StageProgress
from mrtool.tui.state.workers import Workers
from mrtool.tui.watch import ResultsSaved


class RunState:
    """`now` is the moment that it is shown at, which stops when the run does."""

    def __init__(self) -> None:
        self.started = self.now = 0.0
        self.heard, self.has_ended = 0, False
        self.error: str | None = None
        self.results: ResultsSaved | None = None
        self.notes: list[str] = []
        self.stages, self.workers = StageProgress(), Workers()
        self.folds: Folds | None = None
        self.runs = 0
        """That are to be simulated."""
        self.simulated = SimulationProgressed(0, 0)
        self.clusters: list[SimulatedCluster] = []

    def advance(self, events: Iterable[Timed], now: float) -> None:
        for timed in events:
            self._hear(timed)
        if self.heard and not self.has_ended:
            self.now = max(self.now, now)

    def _hear(self, timed: Timed) -> None:
        time, event = timed
        self.started = self.started if self.heard else time
        self.heard, self.now = self.heard + 1, max(self.now, time)
        for part in filter(None, (self.stages, self.workers, self.folds)):
            part.hear(time, event)  # type: ignore[attr-defined]
        match event:
            case TaskEvent() | LevelFinished():
                pass
            case RunFinished():
                self.has_ended, self.now = True, time
                self.error = event.error and visible(event.error)
            case ResultsSaved():
                self.results = event if self.stages.found != 0 else None
            case EvaluationStarted():
                self.folds = Folds(time, event)
            case SimulationStarted():
                self.runs = event.runs
            case SimulationProgressed():
                self.simulated = event
            case SimulationFinished():
                self.clusters.append(SimulatedCluster(event))
                self.simulated = SimulationProgressed(0, 0)
            case _:
                self.notes += notes_of(event)
