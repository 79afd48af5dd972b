"""Classification metrics as Weka defines them, which are those of the thesis's Figure 6-3.

A metric that is undefined is None. The fields of `Metrics` and `Evaluation` are the members of the
JSON that `mrtool evaluate` writes, in that order.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mrtool.classifier.data.rows import NamedArrays
from mrtool.evaluation.tallies import confusion_matrix, score_histograms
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


@dataclass(frozen=True)
class Evaluation(Metrics):
    """The result of an evaluation. Its own metrics are those of the best setting in `grid`."""

    method: str
    label: str
    notes: list[str]
    """What training chose or limited, in the first fold."""
    optimistic: bool
    """Whether the best was picked from several, by the same rows that score it."""
    grid: list[Metrics]

    @classmethod
    def from_grid(
        cls, grid: list[Metrics], method: str, label: str, notes: list[str]
    ) -> "Evaluation":
        """Pick the setting with the lowest cost, then the fewest errors, then the fewest rules."""
        best = min(grid, key=lambda one: (one.mean_cost or 0, one.error_rate, one.mean_rules))
        return cls(
            **vars(best),  # every field of Metrics
            method=method,
            label=label,
            notes=notes,
            optimistic=len(grid) > 1,
            grid=grid,
        )

    def is_best(self, metrics: Metrics) -> bool:
        """Tell whether some metrics of `grid` are those of the best setting."""
        return (metrics.learner, metrics.settings) == (self.learner, self.settings)


def compute_metrics(
    tally: NamedArrays, classes: tuple[str, ...], costs: Floats | None, training: TrainingOptions
) -> Metrics:
    """Return the metrics of one setting, from the tally of all of its predictions."""
    confusion = confusion_matrix(tally)
    rows = int(confusion.sum())
    correct = int(confusion.trace())
    absolute, prior_absolute = tally["absolute"].tolist()
    squared, prior_squared = tally["squared"].tolist()
    class_metrics = _class_metrics(confusion, _roc_areas(tally, len(classes)))
    return Metrics(
        learner=training.learner,
        settings=training.to_json(),
        predictions=rows,
        correct=correct,
        accuracy=correct / rows,
        error_rate=(rows - correct) / rows,
        kappa=_cohens_kappa(confusion),
        mean_absolute_error=absolute / (rows * len(classes)),
        root_mean_squared_error=math.sqrt(squared / (rows * len(classes))),
        relative_absolute_error=absolute / prior_absolute if prior_absolute else None,
        root_relative_squared_error=math.sqrt(squared / prior_squared) if prior_squared else None,
        mean_cost=None if costs is None else float((confusion * costs).sum() / rows),
        mean_rules=float(tally["rules"][0] / tally["models"][0]),
        classes=list(classes),
        confusion=confusion.tolist(),
        by_class=dict(zip(classes, map(_by_metric_name, class_metrics.T), strict=True)),
        weighted_average=_by_metric_name(_weighted_averages(class_metrics, confusion.sum(axis=1))),
    )


def roc_curves(tally: NamedArrays, classes: int) -> list[RocCurve | None]:
    """Return each class's ROC curve, or None for a class that has all of the rows or none."""
    return [
        _roc_curve(positives, negatives) if positives.any() and negatives.any() else None
        for positives, negatives in score_histograms(tally, classes)
    ]


def _cohens_kappa(confusion: Longs) -> float:
    """Return how far the accuracy is above that of chance, as a share of how far it could be."""
    rows = int(confusion.sum())
    accuracy = int(confusion.trace()) / rows
    chance = float((confusion.sum(axis=1) / rows) @ (confusion.sum(axis=0) / rows))
    return (accuracy - chance) / (1 - chance) if chance < 1 else 1.0


def _class_metrics(confusion: Longs, roc_areas: Floats) -> Floats:
    """Return a matrix of CLASS_METRICS by classes. A rate of no rows is 0, as in the thesis."""
    true_positives = confusion.diagonal()
    actual = confusion.sum(axis=1)
    predicted = confusion.sum(axis=0)
    recall = true_positives / np.maximum(actual, 1)
    false_positive_rate = (predicted - true_positives) / np.maximum(actual.sum() - actual, 1)
    precision = true_positives / np.maximum(predicted, 1)
    f_measure = 2 * true_positives / np.maximum(actual + predicted, 1)
    return np.array([recall, false_positive_rate, precision, recall, f_measure, roc_areas])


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


def _roc_areas(tally: NamedArrays, classes: int) -> Floats:
    """Return each class's area under the ROC curve, or NaN if it has all of the rows or none.

    That is the chance that a row of the class scores above a row of another, with ties worth half.
    """
    areas = np.full(classes, np.nan)
    for label, (positives, negatives) in enumerate(score_histograms(tally, classes)):
        pairs = positives.sum() * negatives.sum()
        if pairs:
            negatives_beaten = negatives.cumsum() - negatives / 2
            areas[label] = (positives * negatives_beaten).sum() / pairs
    return areas


def _roc_curve(positives: Floats, negatives: Floats) -> RocCurve:
    """Return a curve of a few hundred points at most.

    It keeps the points on both sides of even steps along the curve, so a long jump keeps its ends.
    """
    x = np.append(0, negatives[::-1].cumsum()) / negatives.sum()
    y = np.append(0, positives[::-1].cumsum()) / positives.sum()
    after_steps = np.searchsorted(x + y, np.linspace(0, 2, _CURVE_STEPS + 1))
    kept = np.unique(np.clip([after_steps - 1, after_steps], 0, len(x) - 1))
    return RocCurve(x[kept].round(4).tolist(), y[kept].round(4).tolist())
