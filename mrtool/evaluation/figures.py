"""The main figures, which are given for the model, for the baseline, and across the folds.

AUC, average precision and rates such as recall are those of the positive class. If there is none,
they are plain means over the classes that have rows, so that a rare class counts as much as a
common one. Each is defined as in scikit-learn, and is None where it is undefined.
"""

import math
from typing import TypeAlias

import numpy as np

from mrtool.classifier.data.rows import NamedArrays
from mrtool.evaluation.tallies import (
    Histogram,
    ScoringSpec,
    comparison,
    confusion_matrix,
    score_histograms,
)
from mrtool.jit import Floats, Longs

FIGURES = (
    "auc",
    "average_precision",
    "log_loss",
    "calibration_error",
    "recall",
    "precision",
    "f_measure",
    "fp_rate",
    "accuracy",
    "mean_cost",
)
SPREAD_STATISTICS = ("mean", "sd", "min", "max")
CALIBRATION_BANDS = 10
_CHANCE_AUC = 0.5

Figures: TypeAlias = dict[str, float | None]
"""A value for each of the FIGURES."""
Spread: TypeAlias = dict[str, dict[str, float]]
"""The SPREAD_STATISTICS of each figure that at least two folds define."""
Calibration: TypeAlias = list[dict[str, float]]
"""For each band: its `rows`, their mean `predicted` probability, and the share `observed`."""


def model_figures(tally: NamedArrays, scoring: ScoringSpec) -> Figures:
    """Return the figures of the model's predictions."""
    confusion = confusion_matrix(tally)
    rows = int(confusion.sum())
    labels = _classes_that_count(confusion, scoring)
    histograms = list(score_histograms(tally, scoring.classes))
    bands = calibration(tally, scoring)
    gaps = sum(band["rows"] * abs(band["predicted"] - band["observed"]) for band in bands)
    return {
        "auc": _mean([roc_area(histograms[label]) for label in labels]),
        "average_precision": _mean([_average_precision(histograms[label]) for label in labels]),
        "log_loss": comparison(tally, "risk").loss / rows,
        "calibration_error": gaps / rows,
        **_label_figures(confusion, scoring),
    }


def baseline_figures(tally: NamedArrays, scoring: ScoringSpec) -> Figures:
    """Return those of the baseline. As it ranks all rows alike, its areas are those of chance."""
    confusion = confusion_matrix(tally, "baseline_confusion")
    rows = int(confusion.sum())
    shares = (confusion.sum(axis=1) / rows)[_classes_that_count(confusion, scoring)].tolist()
    return {
        "auc": _mean([_CHANCE_AUC for share in shares if share < 1]),
        "average_precision": _mean(shares),
        "log_loss": comparison(tally, "risk").baseline / rows,
        "calibration_error": None,
        **_label_figures(confusion, scoring),
    }


def calibration(tally: NamedArrays, scoring: ScoringSpec) -> Calibration:
    """Return bands of about as many rows each, from the lowest probability to the highest.

    The probability is that of the positive class, or else of each row's likeliest class. Rows that
    share a probability share a band, so a short list of rules has few bands.
    """
    label = scoring.classes if scoring.positive is None else scoring.positive
    *_, (probabilities, positives, negatives) = score_histograms(tally, label + 1)
    rows = positives + negatives
    middle_ranks = rows.cumsum() - rows / 2
    bands = (middle_ranks * CALIBRATION_BANDS // rows.sum()).astype(np.int64)
    sums = (np.bincount(bands, one).tolist() for one in (rows, rows * probabilities, positives))
    return [
        {"rows": int(size), "predicted": expected / size, "observed": found / size}
        for size, expected, found in zip(*sums, strict=True)
        if size
    ]


def roc_area(histogram: Histogram) -> float:
    """Return a class's area under the ROC curve, or NaN if it has all of the rows or none.

    That is the chance that a row of the class scores above a row of another, with ties worth half.
    """
    _, positives, negatives = histogram
    pairs = positives.sum() * negatives.sum()
    negatives_beaten = negatives.cumsum() - negatives / 2
    return float((positives * negatives_beaten).sum() / pairs) if pairs else math.nan


def class_rates(confusion: Longs) -> dict[str, Floats]:
    """Return the rates of each class. A rate of no rows is 0, as in the thesis."""
    true_positives = confusion.diagonal()
    actual = confusion.sum(axis=1)
    predicted = confusion.sum(axis=0)
    recall = true_positives / np.maximum(actual, 1)
    return {
        "tp_rate": recall,
        "fp_rate": (predicted - true_positives) / np.maximum(actual.sum() - actual, 1),
        "precision": true_positives / np.maximum(predicted, 1),
        "recall": recall,
        "f_measure": 2 * true_positives / np.maximum(actual + predicted, 1),
    }


class RunningSpread:
    """The spread of each figure between folds, by Welford's method, which keeps no fold."""

    def __init__(self) -> None:
        self._folds = np.zeros(len(FIGURES))
        self._mean = np.zeros(len(FIGURES))
        self._squared_deviations = np.zeros(len(FIGURES))
        self._lowest = np.full(len(FIGURES), np.nan)
        self._highest = np.full(len(FIGURES), np.nan)

    def add(self, figures: Figures) -> None:
        """Take account of one more fold."""
        values = np.array([figures[name] for name in FIGURES], float)  # None becomes NaN
        self._folds += ~np.isnan(values)
        deviations = np.nan_to_num(values - self._mean)
        self._mean += deviations / np.maximum(self._folds, 1)
        self._squared_deviations += deviations * np.nan_to_num(values - self._mean)
        self._lowest = np.fmin(self._lowest, values)
        self._highest = np.fmax(self._highest, values)

    def result(self) -> Spread:
        """Return the statistics so far. The standard deviation is that of a sample."""
        deviation = np.sqrt(self._squared_deviations / np.maximum(self._folds - 1, 1))
        table = np.column_stack([self._mean, deviation, self._lowest, self._highest]).tolist()
        return {
            name: dict(zip(SPREAD_STATISTICS, statistics, strict=True))
            for name, statistics, folds in zip(FIGURES, table, self._folds, strict=True)
            if folds > 1
        }


def _label_figures(confusion: Longs, scoring: ScoringSpec) -> Figures:
    rows = int(confusion.sum())
    costs = scoring.costs
    labels = _classes_that_count(confusion, scoring)
    rates = class_rates(confusion)
    return {
        **{name: _mean(rates[name][labels].tolist()) for name in FIGURES if name in rates},
        "accuracy": int(confusion.trace()) / rows,
        "mean_cost": None if costs is None else float((confusion * costs).sum() / rows),
    }


def _classes_that_count(confusion: Longs, scoring: ScoringSpec) -> list[int]:
    with_rows = np.flatnonzero(confusion.any(axis=1)).tolist()
    return [label for label in with_rows if scoring.positive in (None, label)]


def _average_precision(histogram: Histogram) -> float:
    """Return the mean, over the rows of a class, of the precision at each one's probability."""
    positives, negatives = histogram.positives[::-1], histogram.negatives[::-1]
    precisions = positives.cumsum() / (positives + negatives).cumsum()
    return float((positives * precisions).sum() / positives.sum())


def _mean(values: list[float]) -> float | None:
    defined = [value for value in values if not math.isnan(value)]
    return math.fsum(defined) / len(defined) if defined else None
