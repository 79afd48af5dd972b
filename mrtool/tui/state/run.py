"""All that a run's events have told so far."""

from collections.abc import Iterable

from mrtool.engine.events import Event, RunFinished, TaskEvent
from mrtool.escape import visible
from mrtool.evaluation.events import EvaluationStarted
from mrtool.mining.events import LevelFinished
from mrtool.output.messages import notes_of
from mrtool.output.simulation_events import (
    SimulationFinished,
    SimulationProgressed,
    SimulationStarted,
)
from mrtool.tui.state.cluster import SimulatedCluster
from mrtool.tui.state.evaluation import EvaluationProgress
from mrtool.tui.state.log import TimedEvent
from mrtool.tui.state.stages import StageProgress
from mrtool.tui.state.workers import WorkerActivity
from mrtool.tui.watch import ResultsSaved

_NO_PROGRESS = SimulationProgressed(seconds=0, fraction=0)


class RunState:
    """The state of a run at the moment `now`, which stops advancing when the run ends."""

    def __init__(self) -> None:
        self.started_at = 0.0
        self.now = 0.0
        self.event_count = 0
        self.has_ended = False
        self.error: str | None = None
        self.results: ResultsSaved | None = None
        self.notes: list[str] = []
        self.stages = StageProgress()
        self.workers = WorkerActivity()
        self.evaluation: EvaluationProgress | None = None
        self.simulation_runs = 0
        """How many runs are to be simulated. `clusters` has one for each that has finished."""
        self.simulation_progress = _NO_PROGRESS
        self.clusters: list[SimulatedCluster] = []

    def advance(self, events: Iterable[TimedEvent], now: float) -> None:
        """Take account of the next events, and move on to the moment `now`."""
        for time, event in events:
            self._update(time, event)
        if self.event_count and not self.has_ended:
            self.now = max(self.now, now)

    def _update(self, time: float, event: Event) -> None:
        if not self.event_count:
            self.started_at = time
        self.event_count += 1
        self.now = max(self.now, time)
        self.stages.update(time, event)
        self.workers.update(time, event)
        if self.evaluation:
            self.evaluation.update(time, event)
        match event:
            case TaskEvent() | LevelFinished():
                pass  # the stages and the workers show these, so they need no note
            case RunFinished():
                self.has_ended = True
                self.now = time
                self.error = None if event.error is None else visible(event.error)
            case ResultsSaved():
                self.results = None if self.stages.found == 0 else event
            case EvaluationStarted():
                self.evaluation = EvaluationProgress(time, event)
            case SimulationStarted():
                self.simulation_runs = event.runs
            case SimulationProgressed():
                self.simulation_progress = event
            case SimulationFinished():
                self.clusters.append(SimulatedCluster(event))
                self.simulation_progress = _NO_PROGRESS
            case _:
                self.notes += notes_of(event)
