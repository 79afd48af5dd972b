"""All that is measured of a setting: the main figures, and Weka's, as in the thesis's Figure 6-3.

A metric that is undefined is None. The fields of `Metrics` and `Evaluation` are the members of the
JSON that `mrtool evaluate` writes, in that order.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mrtool.classifier.data.rows import NamedArrays
from mrtool.evaluation.baseline import (
    NO,
    YES,
    Verdicts,
    agreement_verdict,
    baseline_warnings,
    verdict,
)
from mrtool.evaluation.figures import (
    FIGURES,
    Calibration,
    Figures,
    Spread,
    baseline_figures,
    calibration,
    class_rates,
    model_figures,
    roc_area,
)
from mrtool.evaluation.pooling import Pool
from mrtool.evaluation.tallies import (
    ScoringSpec,
    comparison,
    confusion_matrix,
    real_sum,
    score_histograms,
)
from mrtool.jit import Floats, Longs
from mrtool.options.learners import TrainingOptions

CLASS_METRICS = ("tp_rate", "fp_rate", "precision", "recall", "f_measure", "roc_area")
_CURVE_STEPS = 200


class RocCurve(NamedTuple):
    """The points of one class's ROC curve against all the others, from (0, 0) to (1, 1)."""

    false_positive_rates: list[float]
    true_positive_rates: list[float]


@dataclass(frozen=True)
class Metrics:
    """The metrics of one setting, pooled over its folds. Rates are from 0 to 1."""

    learner: str
    settings: dict[str, Any]
    predictions: int
    correct: int
    accuracy: float
    error_rate: float
    positive: str | None
    """The class that the next figures are of. With none, they are means over the classes."""
    auc: float | None
    average_precision: float | None
    recall: float | None
    precision: float | None
    f_measure: float | None
    fp_rate: float | None
    log_loss: float
    calibration_error: float
    baseline: Figures
    beats_baseline: dict[str, str]
    """The `Verdicts` on its `labels` and its `probabilities`."""
    warnings: list[str]
    """The same in words, for any that is not a yes."""
    spread: Spread
    calibration: Calibration
    kappa: float
    mean_absolute_error: float
    root_mean_squared_error: float
    relative_absolute_error: float | None
    root_relative_squared_error: float | None
    mean_cost: float | None
    mean_rules: float
    classes: list[str]
    confusion: list[list[int]]
    """It has a row for each true class, and a column for each predicted one."""
    by_class: dict[str, dict[str, float | None]]
    """The CLASS_METRICS of each class."""
    weighted_average: dict[str, float | None]
    """Their means over the classes, each weighted by its number of rows."""
    notes: list[str]
    """What its training chose or limited."""

    @property
    def figures(self) -> Figures:
        return {name: getattr(self, name) for name in FIGURES}


@dataclass(frozen=True)
class Evaluation(Metrics):
    """The result of an evaluation. Its own metrics are those of the best setting in `grid`."""

    method: str
    label: str
    optimistic: bool
    """Whether the best was picked from several, by the same rows that score it."""
    chosen_by: str
    """The metric in which the best is lowest."""
    grid: list[Metrics]

    @classmethod
    def from_grid(
        cls, grid: list[Metrics], method: str, label: str, scoring: ScoringSpec
    ) -> "Evaluation":
        """Pick the best setting. Ties go to the lower log loss, and then to the fewer rules."""
        chosen_by = _metric_to_choose_by(grid, scoring)
        best = min(grid, key=lambda one: (getattr(one, chosen_by), one.log_loss, one.mean_rules))
        return cls(
            **vars(best),  # every field of Metrics
            method=method,
            label=label,
            optimistic=len(grid) > 1,
            chosen_by=chosen_by,
            grid=grid,
        )

    def is_best(self, metrics: Metrics) -> bool:
        """Tell whether some metrics of `grid` are those of the best setting."""
        return (metrics.learner, metrics.settings) == (self.learner, self.settings)


def _metric_to_choose_by(grid: list[Metrics], scoring: ScoringSpec) -> str:
    """Errors do not choose where the setting with the fewest could be one that does nothing."""
    if scoring.costs is not None:
        return "mean_cost"
    has_useful_labels = any(one.beats_baseline["labels"] == YES for one in grid)
    return "error_rate" if has_useful_labels and not scoring.favours_rare else "log_loss"


def compute_metrics(
    pool: Pool, classes: tuple[str, ...], training: TrainingOptions, repeats: int
) -> Metrics:
    """Return the metrics of one setting, from all of its folds."""
    tally, scoring = pool.tally, pool.scoring
    confusion = confusion_matrix(tally)
    rows = int(confusion.sum())
    correct = int(confusion.trace())
    absolute, prior_absolute, squared, prior_squared = (
        real_sum(tally, name) for name in ("absolute", "prior_absolute", "squared", "prior_squared")
    )
    roc_areas = list(map(roc_area, score_histograms(tally, len(classes))))
    class_metrics = np.array([*class_rates(confusion).values(), roc_areas])
    verdicts = Verdicts(
        labels=verdict(comparison(tally, "label"), rows, repeats),
        probabilities=verdict(comparison(tally, "risk"), rows, repeats),
    )
    if scoring.favours_rare:
        verdicts = verdicts._replace(labels=agreement_verdict(confusion, repeats))
    if not tally["rules"][0]:  # Smoothing may gain much where training lacked a class.
        verdicts = Verdicts(NO, NO)
    figures: dict[str, Any] = model_figures(tally, scoring)
    return Metrics(
        learner=training.learner,
        settings=training.to_json(),
        predictions=rows,
        correct=correct,
        error_rate=(rows - correct) / rows,
        positive=None if scoring.positive is None else classes[scoring.positive],
        **figures,
        baseline=baseline_figures(tally, scoring),
        beats_baseline=verdicts._asdict(),
        warnings=_warnings(verdicts, pool, classes),
        spread=pool.spread.result(),
        calibration=calibration(tally, scoring),
        kappa=_cohens_kappa(confusion),
        mean_absolute_error=absolute / (rows * len(classes)),
        root_mean_squared_error=math.sqrt(squared / (rows * len(classes))),
        relative_absolute_error=absolute / prior_absolute if prior_absolute else None,
        root_relative_squared_error=math.sqrt(squared / prior_squared) if prior_squared else None,
        mean_rules=float(tally["rules"][0] / tally["models"][0]),
        classes=list(classes),
        confusion=confusion.tolist(),
        by_class=dict(zip(classes, map(_by_metric_name, class_metrics.T), strict=True)),
        weighted_average=_by_metric_name(_weighted_averages(class_metrics, confusion.sum(axis=1))),
        notes=pool.notes,
    )


def _warnings(verdicts: Verdicts, pool: Pool, classes: tuple[str, ...]) -> list[str]:
    positive = pool.scoring.positive
    answers = np.flatnonzero(confusion_matrix(pool.tally, "baseline_confusion").any(axis=0))
    answer = classes[answers[0]] if len(answers) == 1 else "alike within a fold"
    has_default_labels = pool.scoring.costs is None and not pool.scoring.favours_rare
    missed = None
    if has_default_labels and positive is not None and positive not in answers:
        missed = classes[positive]
    return baseline_warnings(verdicts, answer, missed)


def roc_curves(tally: NamedArrays, classes: int) -> list[RocCurve | None]:
    """Return each class's ROC curve, or None for a class that has all of the rows or none."""
    return [
        _roc_curve(positives, negatives) if positives.any() and negatives.any() else None
        for _, positives, negatives in score_histograms(tally, classes)
    ]


def _cohens_kappa(confusion: Longs) -> float:
    """Return how far the accuracy is above that of chance, as a share of how far it could be."""
    rows = int(confusion.sum())
    accuracy = int(confusion.trace()) / rows
    chance = float((confusion.sum(axis=1) / rows) @ (confusion.sum(axis=0) / rows))
    return (accuracy - chance) / (1 - chance) if chance < 1 else 1.0


def _weighted_averages(class_metrics: Floats, class_sizes: Longs) -> Floats:
    """Return each metric's mean over the classes that define it, or NaN if none does."""
    weights = np.where(np.isnan(class_metrics), 0, class_sizes)
    with np.errstate(invalid="ignore"):
        return np.asarray(
            (np.nan_to_num(class_metrics) * weights).sum(axis=1) / weights.sum(axis=1)
        )


def _by_metric_name(values: Floats) -> dict[str, float | None]:
    return {
        name: None if math.isnan(value) else value
        for name, value in zip(CLASS_METRICS, values.tolist(), strict=True)
    }


def _roc_curve(positives: Floats, negatives: Floats) -> RocCurve:
    """Return a curve of a few hundred points at most.

    It keeps the points on both sides of even steps along the curve, so a long jump keeps its ends.
    """
    x = np.append(0, negatives[::-1].cumsum()) / negatives.sum()
    y = np.append(0, positives[::-1].cumsum()) / positives.sum()
    after_steps = np.searchsorted(x + y, np.linspace(0, 2, _CURVE_STEPS + 1))
    kept = np.unique(np.clip([after_steps - 1, after_steps], 0, len(x) - 1))
    return RocCurve(x[kept].round(4).tolist(), y[kept].round(4).tolist())
