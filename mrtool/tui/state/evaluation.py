"""The progress of an evaluation: its finished folds, and the best setting so far."""

from mrtool.engine import Event
from mrtool.evaluation.events import EvaluationFinished, EvaluationStarted, FoldFinished
from mrtool.evaluation.grid import GridLayout


class EvaluationProgress:
    """Once a fold has ended, `error_rates` has a rate for each setting, and `best` indexes it.

    `result` is known only when the evaluation has finished.
    """

    def __init__(self, time: float, start: EvaluationStarted) -> None:
        self.start = start
        self.layout = GridLayout.from_settings(start.settings)
        self.finished_folds: list[FoldFinished] = []
        self.error_rates: list[float] = []
        self.confusion: list[list[int]] = []
        self.best = 0
        self.result: EvaluationFinished | None = None
        self._errors = [0] * len(start.settings)
        self._rows = 0
        self._started_at = time
        self._last_fold_at = time

    def update(self, time: float, event: Event) -> None:
        """Take account of the run's next event."""
        if isinstance(event, FoldFinished):
            self._add_fold(time, event)
        elif isinstance(event, EvaluationFinished):
            self.error_rates = event.error_rates
            self.confusion = event.confusion
            self.best = event.best
            self.result = event

    def seconds_left(self, now: float) -> float | None:
        """Return the time that the other folds need, at the pace of those that have finished."""
        if not self.finished_folds:
            return None
        seconds_per_fold = (self._last_fold_at - self._started_at) / len(self.finished_folds)
        return max(0, self._started_at + seconds_per_fold * self.start.folds - now)

    def _add_fold(self, time: float, fold: FoldFinished) -> None:
        self.finished_folds.append(fold)
        self._last_fold_at = time
        self._rows += fold.rows
        self._errors = [old + new for old, new in zip(self._errors, fold.errors, strict=True)]
        self.error_rates = [errors / max(1, self._rows) for errors in self._errors]
        self.best = self._errors.index(min(self._errors))
        self.confusion = fold.confusion
