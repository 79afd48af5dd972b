"""Adding up the folds. Predictions are pooled before any metric is computed, as in Weka."""

from typing import NamedTuple

from mrtool.classifier.data.rows import NamedArrays
from mrtool.classifier.model import Model
from mrtool.evaluation.events import FoldFinished
from mrtool.evaluation.figures import RunningSpread, model_figures
from mrtool.evaluation.tallies import ScoringSpec, add_tallies, confusion_matrix


class Scored(NamedTuple):
    """How one setting did in one fold. Its model is there only if that was asked for."""

    tally: NamedArrays
    notes: list[str]
    model: Model | None = None


class Pool:
    """What one setting has gathered in the folds so far."""

    def __init__(self, scoring: ScoringSpec) -> None:
        self.scoring = scoring
        self.tally: NamedArrays = {}
        self.spread = RunningSpread()
        self.models: list[Model] = []
        self._is_in_every_fold: dict[str, bool] = {}

    def add(self, fold: Scored) -> None:
        """Take account of the next fold."""
        notes = self._is_in_every_fold if self.tally else dict.fromkeys(fold.notes, True)
        self._is_in_every_fold = {note: was and note in fold.notes for note, was in notes.items()}
        self.tally = add_tallies(self.tally, fold.tally)
        self.spread.add(model_figures(fold.tally, self.scoring))
        if fold.model:
            self.models.append(fold.model)

    @property
    def notes(self) -> list[str]:
        """The notes of the first fold's model. Any that another fold lacks say so."""
        return [
            note if is_in_every_fold else f"In the first fold: {note}"
            for note, is_in_every_fold in self._is_in_every_fold.items()
        ]


def fold_finished(repeat: int, fold: int, results: list[Scored], pools: list[Pool]) -> FoldFinished:
    """Return the event of a fold whose results have been added. Both numbers count from 0."""
    rows = int(confusion_matrix(results[0].tally).sum())
    errors = [rows - int(confusion_matrix(result.tally).trace()) for result in results]
    totals = (confusion_matrix(pool.tally) for pool in pools)
    best_so_far = max(totals, key=lambda matrix: matrix.trace())
    return FoldFinished(repeat + 1, fold + 1, rows, errors, confusion=best_so_far.tolist())
