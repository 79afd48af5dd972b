"""The figures of the thesis's Figure 6-3, as Weka defines them. An undefined one is None."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mrtool.classifier.data.rows import Arrays
from mrtool.evaluation.tallies import SCORE_BITS
from mrtool.jit import Floats
from mrtool.options.training import TrainingOptions

CLASS_FIGURES = ("tp_rate", "fp_rate", "precision", "recall", "f_measure", "roc_area")
_CURVE_STEPS = 200


class Curve(NamedTuple):
    """The points of a ROC curve, from (0, 0) to (1, 1)."""

    false_rates: list[float]
    true_rates: list[float]


@dataclass(frozen=True)
class Metrics:
    """Of one setting, pooled over its folds. Rates are from 0 to 1."""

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
    """A row for each true class, and a column for each predicted one."""
    by_class: dict[str, dict[str, float | None]]
    weighted_average: dict[str, float | None]


@dataclass(frozen=True)
class Evaluation(Metrics):
    """The figures of the best setting, which has the lowest cost or else the fewest errors."""

    method: str
    label: str
    notes: list[str]
    """What training chose or limited, in the first fold."""
    optimistic: bool
    """Whether the best was picked from several, by the same rows that score it."""
    grid: list[Metrics]

    @classmethod
    def of(cls, grid: list[Metrics], method: str, label: str, notes: list[str]) -> "Evaluation":
        best = min(grid, key=lambda one: (one.mean_cost or 0, one.error_rate, one.mean_rules))
        return cls(
            **vars(best),
            method=method,
            label=label,
            notes=notes,
            optimistic=len(grid) > 1,
            grid=grid,
        )

    def is_best(self, cell: Metrics) -> bool:
        return (cell.learner, cell.settings) == (self.learner, self.settings)


def figures_of(
    tally: Arrays, classes: tuple[str, ...], costs: Floats | None, training: TrainingOptions
) -> Metrics:
    confusion = tally["confusion"].reshape(len(classes), -1)
    rows, correct = int(confusion.sum()), int(confusion.trace())
    actual, predicted = confusion.sum(1), confusion.sum(0)
    chance = float((actual / rows) @ (predicted / rows))
    (absolute, prior_absolute), (squared, prior_squared) = (
        tally[name].tolist() for name in ("absolute", "squared")
    )
    table = _class_figures(confusion, _roc_areas(tally, len(classes)))
    weights = np.where(np.isnan(table), 0, actual)
    with np.errstate(invalid="ignore"):
        averages = (np.nan_to_num(table) * weights).sum(1) / weights.sum(1)
    return Metrics(
        training.learner,
        training.to_json(),
        rows,
        correct,
        accuracy=correct / rows,
        error_rate=(rows - correct) / rows,
        kappa=(correct / rows - chance) / (1 - chance) if chance < 1 else 1.0,
        mean_absolute_error=absolute / (rows * len(classes)),
        root_mean_squared_error=math.sqrt(squared / (rows * len(classes))),
        relative_absolute_error=absolute / prior_absolute if prior_absolute else None,
        root_relative_squared_error=math.sqrt(squared / prior_squared) if prior_squared else None,
        mean_cost=None if costs is None else float((confusion * costs).sum() / rows),
        mean_rules=float(tally["rules"][0] / tally["rules"][1]),
        classes=list(classes),
        confusion=confusion.tolist(),
        by_class=dict(zip(classes, map(_named, table.T), strict=True)),
        weighted_average=_named(averages),
    )


def _named(values: Floats) -> dict[str, float | None]:
    return {
        name: None if math.isnan(x) else x
        for name, x in zip(CLASS_FIGURES, values.tolist(), strict=True)
    }


def _class_figures(confusion: np.ndarray, roc_areas: Floats) -> Floats:
    """A row for each figure. A rate of no rows is 0, as in the thesis."""
    hits, actual, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    recall = hits / np.maximum(actual, 1)
    false_rate = (predicted - hits) / np.maximum(actual.sum() - actual, 1)
    precision, f_measure = (
        hits / np.maximum(predicted, 1),
        2 * hits / np.maximum(actual + predicted, 1),
    )
    return np.array([recall, false_rate, precision, recall, f_measure, roc_areas])


def _roc_areas(tally: Arrays, classes: int) -> Floats:
    """The chance that a row of a class scores above a row of another, with ties worth half."""
    areas = np.full(classes, np.nan)
    for label, (own, others) in enumerate(_by_class(tally, classes)):
        if pairs := own.sum() * others.sum():
            areas[label] = (own * (others.cumsum() - others / 2)).sum() / pairs
    return areas


def roc_curves(tally: Arrays, classes: int) -> list[Curve | None]:
    """A class has none unless it has some of the rows, and not all."""
    return [
        _curve(own, others) if own.any() and others.any() else None
        for own, others in _by_class(tally, classes)
    ]


def _curve(own: Floats, others: Floats) -> Curve:
    """It keeps the points on both sides of even steps along it, so a long jump keeps its ends."""
    x, y = (np.append(0, rows[::-1].cumsum()) / rows.sum() for rows in (others, own))
    after = np.searchsorted(x + y, np.linspace(0, 2, _CURVE_STEPS + 1))
    kept = np.unique(np.clip([after - 1, after], 0, len(x) - 1))
    return Curve(x[kept].round(4).tolist(), y[kept].round(4).tolist())


def _by_class(tally: Arrays, classes: int) -> Iterator[tuple[Floats, Floats]]:
    """For each class, its own rows and the others at each of its scores, from the lowest."""
    bounds = np.searchsorted(tally["scores"], np.arange(classes + 1) << SCORE_BITS + 1)
    for start, stop in pairwise(bounds):
        yield tally["positives"][start:stop], tally["negatives"][start:stop]
