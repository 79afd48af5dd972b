"""Tallies: sums over predictions, which add up across blocks and folds, and give every metric.

A tally is a dict of flat arrays:

| Name | Content |
|---|---|
| `confusion`, `baseline_confusion` | The confusion matrices, with a row for each true class |
| `sums` | The totals that `_SUM_NAMES` lists, in fixed point |
| `scores` | Distinct keys in ascending order, each a class and a rounded probability of it |
| `positives`, `negatives` | For each key, its rows that are, and are not, of its class |
| `rules`, `models` | The total size of the models, and their number. `ScoringSpec` adds these. |

Real numbers are summed in fixed point, so that no figure depends on how the rows were split.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, NamedArrays, TrainingRows
from mrtool.classifier.model import Model, best_classes, tie_break_order
from mrtool.classifier.predict import Predictor
from mrtool.jit import Floats, Ints, Longs

MIN_PROBABILITY = 1e-6
"""Log loss holds a probability above this, so that one confident mistake is not infinite."""
_MAX_PROBABILITY_BITS = 40
_CLASS_SHIFT = _MAX_PROBABILITY_BITS + 1  # a key has its class above the bits that hold 1.0
_MAX_KEYS = 1 << 20
_HISTOGRAM_NAMES = ("scores", "positives", "negatives")
_SUM_NAMES = (
    *("absolute", "squared", "prior_absolute", "prior_squared"),  # errors of the probabilities
    *("risk_loss", "risk_baseline", "risk_gain_squared"),  # a `Comparison` of log losses
    *("label_loss", "label_baseline", "label_gain_squared"),  # one of errors, or of costs
)
# A fixed-point sum is two integers, which count units and fractions of a unit. Each has room for
# 2**35 rows.
_UNITS_IN_ONE = 2**20
_FRACTIONS_IN_UNIT = 2**28


class Histogram(NamedTuple):
    """The distinct probabilities of a class, rising, and the rows that are and are not of it."""

    probabilities: Floats
    positives: Floats
    negatives: Floats


class Comparison(NamedTuple):
    """Sums over the rows of the model's loss, the baseline's, and the square of their gap."""

    loss: float
    baseline: float
    gain_squared: float


class ScoringSpec(NamedTuple):
    """How predictions are tallied. It is the same for all folds, so that their tallies add up."""

    classes: int
    """The number of classes in the test rows' schema, which may be more than a model knows."""
    positive: int | None
    costs: Floats | None
    favours_rare: bool
    """Whether a threshold or class weights give up accuracy on purpose, to find a rare class."""
    bits: int
    """How finely probabilities are told apart, from `probability_bits`."""

    def score(self, model: Model, rows: TrainingRows) -> NamedArrays:
        """Return the tally of a model's predictions for some labelled rows."""
        tally = rows.aggregate("score", _BlockScorer(model, self), add_tallies)
        return tally | {"rules": np.array([model.size]), "models": np.array([1])}


def probability_bits(predictions: int, classes: int) -> int:
    """Return how many bits of a probability the ROC curves keep, so that memory stays bounded."""
    if predictions * classes <= _MAX_KEYS:
        return _MAX_PROBABILITY_BITS
    return min(16, (_MAX_KEYS // classes).bit_length())


class _Cases(NamedTuple):
    """Predictions, in which `rows` rows share each true class, label and row of probabilities."""

    rows: Longs
    actual: Longs
    predicted: Ints
    probabilities: Floats


@dataclass(frozen=True)
class _BlockScorer:
    """A `BlockFunction` that predicts labelled rows, and returns their tally.

    The rows may have classes beyond the model's, to which it gives a probability of 0.
    """

    model: Model
    spec: ScoringSpec

    def __call__(self, block: Block, memory_bytes: int) -> NamedArrays:
        classes = self.spec.classes
        predictor = Predictor(self.model, explains=False)
        total: NamedArrays = {}
        for piece, predictions in predictor.predict(block, memory_bytes // 8):
            pairs = predictions.outcomes.astype(np.int64) * classes + piece.labels
            distinct, rows = np.unique(pairs, return_counts=True)
            outcomes, actual = np.divmod(distinct, classes)
            probabilities = pad_classes(predictions.probabilities[outcomes], classes)
            cases = _Cases(rows, actual, predictions.labels[outcomes], probabilities)
            total = add_tallies(total, self._tally(cases))
        return total

    def _tally(self, cases: _Cases) -> NamedArrays:
        classes = self.spec.classes
        baseline = self._baseline_label()

        def confusion(labels: Ints | int) -> Longs:
            cells = cases.actual * classes + labels
            return np.bincount(cells, cases.rows, classes**2).astype(np.int64)

        losses = self._label_losses()
        own, baselines = losses[cases.actual, cases.predicted], losses[cases.actual, baseline]
        terms = np.array([*self._risk_terms(cases), *_comparison_terms(own, baselines)])
        return {
            "confusion": confusion(cases.predicted),
            "baseline_confusion": confusion(baseline),
            "sums": _fixed_point_sums(terms, cases.rows),
            **self._histograms(cases),
        }

    def _baseline_label(self) -> int:
        """Return the one answer that is best for all of the training rows."""
        counts = np.array(self.model.class_counts)
        costs = self.spec.costs
        scores = counts if costs is None else -counts @ costs[: len(counts), : len(counts)]
        return int(best_classes(scores[None], tie_break_order(self.model.schema, counts))[0])

    def _label_losses(self) -> Floats:
        """Return the loss of each label for each true class, scaled so that none is over 1."""
        losses = 1 - np.eye(self.spec.classes) if self.spec.costs is None else self.spec.costs
        return np.asarray(losses / (np.abs(losses).max() or 1))

    def _risk_terms(self, cases: _Cases) -> list[Floats]:
        """Return what each case adds to the first of the sums, which judge probabilities."""
        counts = pad_classes(np.array(self.model.class_counts), self.spec.classes)
        is_true_class = cases.actual[:, None] == np.arange(len(counts))
        # Relative errors compare with predicting the training prior, with Laplace's correction.
        prior = (counts + 1) / (counts.sum() + len(counts))
        terms = []
        for probabilities in (cases.probabilities, prior):
            errors = np.abs(probabilities - is_true_class)
            terms += [errors.sum(axis=1), (errors**2).sum(axis=1)]
        own = _log_losses(cases.probabilities[is_true_class])
        baselines = _log_losses(counts / counts.sum())[cases.actual]
        return terms + _comparison_terms(own, baselines)

    def _histograms(self, cases: _Cases) -> NamedArrays:
        """With no positive class, one more histogram follows: that of each row's likeliest."""
        probabilities = cases.probabilities
        is_true_class = cases.actual[:, None] == np.arange(self.spec.classes)
        if self.spec.positive is None:
            is_likeliest = probabilities.argmax(axis=1) == cases.actual
            is_true_class = np.column_stack([is_true_class, is_likeliest])
            probabilities = np.column_stack([probabilities, probabilities.max(axis=1)])
        rounded = np.rint(probabilities * 2**self.spec.bits).astype(np.int64)
        keys = rounded << (_MAX_PROBABILITY_BITS - self.spec.bits)
        keys |= np.arange(keys.shape[1]) << _CLASS_SHIFT
        positives = is_true_class * cases.rows[:, None]
        negatives = cases.rows[:, None] - positives
        return _sum_by_key(keys.ravel(), positives.ravel(), negatives.ravel())


def pad_classes(values: NDArray[Any], classes: int) -> NDArray[Any]:
    """Extend the last axis with 0 for each class that a model does not know."""
    unknown = np.zeros((*values.shape[:-1], classes - values.shape[-1]), values.dtype)
    return np.concatenate([values, unknown], axis=-1)


def add_tallies(first: NamedArrays, second: NamedArrays) -> NamedArrays:
    """Return the tally of the predictions of both. `first` may be empty, to start a sum."""
    if not first:
        return second
    sums = {name: first[name] + second[name] for name in first if name not in _HISTOGRAM_NAMES}
    keys, positives, negatives = (np.append(first[name], second[name]) for name in _HISTOGRAM_NAMES)
    return sums | _sum_by_key(keys, positives, negatives)


def confusion_matrix(tally: NamedArrays, name: str = "confusion") -> Longs:
    """Return a matrix with a row for each true class, and a column for each predicted one."""
    cells = tally[name]
    return cells.reshape(math.isqrt(len(cells)), -1)


def real_sum(tally: NamedArrays, name: str) -> float:
    """Return one of the sums of real numbers."""
    units, fractions = tally["sums"].reshape(2, -1)[:, _SUM_NAMES.index(name)].tolist()
    return float((units + fractions / _FRACTIONS_IN_UNIT) / _UNITS_IN_ONE)


def comparison(tally: NamedArrays, aspect: str) -> Comparison:
    """Return how the model and the baseline did on `label`, or on `risk`, which is log loss."""
    return Comparison(*(real_sum(tally, f"{aspect}_{name}") for name in Comparison._fields))


def score_histograms(tally: NamedArrays, classes: int) -> Iterator[Histogram]:
    """Yield the histogram of each of the first `classes` classes."""
    bounds = np.searchsorted(tally["scores"], np.arange(classes + 1) << _CLASS_SHIFT)
    for start, stop in pairwise(bounds):
        keys, positives, negatives = (tally[name][start:stop] for name in _HISTOGRAM_NAMES)
        probabilities = (keys & ((1 << _CLASS_SHIFT) - 1)) / 2**_MAX_PROBABILITY_BITS
        yield Histogram(probabilities, positives, negatives)


def _log_losses(probabilities: Floats) -> Floats:
    return -np.log(np.maximum(probabilities, MIN_PROBABILITY))


def _comparison_terms(own: Floats, baselines: Floats) -> list[Floats]:
    return [own, baselines, (baselines - own) ** 2]


def _fixed_point_sums(terms: Floats, rows: Longs) -> Longs:
    """Return the units of each sum, and then its fractions, given a matrix of sums by cases."""
    scaled = terms * _UNITS_IN_ONE
    units = np.floor(scaled)
    fractions = np.rint((scaled - units) * _FRACTIONS_IN_UNIT)
    return np.concatenate([units.astype(np.int64) @ rows, fractions.astype(np.int64) @ rows])


def _sum_by_key(keys: Longs, positives: NDArray[Any], negatives: NDArray[Any]) -> NamedArrays:
    distinct, inverse = np.unique(keys, return_inverse=True)
    return {
        "scores": distinct,
        "positives": np.bincount(inverse, weights=positives, minlength=len(distinct)),
        "negatives": np.bincount(inverse, weights=negatives, minlength=len(distinct)),
    }
