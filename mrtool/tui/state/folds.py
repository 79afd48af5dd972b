"""An evaluation so far."""

from mrtool.engine import Event
from mrtool.evaluation.events import EvaluationFinished, EvaluationStarted, FoldFinished
from mrtool.evaluation.grid import Layout


class Folds:
    """`error_rates` has one for each setting, once a fold has ended."""

    def __init__(self, time: float, start: EvaluationStarted) -> None:
        self.start, self.layout = start, Layout.of(start.settings)
        self.finished: list[FoldFinished] = []
        self.error_rates: list[float] = []
        self.confusion: list[list[int]] = []
        self.best = 0
        self.kappa: float | None = None
        self._errors, self._rows = [0] * len(start.settings), 0
        self._started = self._last = time

    def hear(self, time: float, event: Event) -> None:
        if isinstance(event, FoldFinished):
            self.finished.append(event)
            self._errors = list(map(sum, zip(self._errors, event.errors, strict=True)))
            self._rows, self._last = self._rows + event.rows, time
            self.error_rates = [errors / max(1, self._rows) for errors in self._errors]
            self.best, self.confusion = self._errors.index(min(self._errors)), event.confusion
        elif isinstance(event, EvaluationFinished):
            self.error_rates, self.confusion = event.error_rates, event.confusion
            self.best, self.kappa = event.best, event.kappa

    def seconds_left(self, now: float) -> float | None:
        if not self.finished:
            return None
        each = (self._last - self._started) / len(self.finished)
        return max(0, self._started + each * self.start.folds - now)
