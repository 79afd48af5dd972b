"""Tallies: sums over predictions, which add up across blocks and folds, and give every metric.

A tally is a dict of flat arrays:

| Name | Content |
|---|---|
| `confusion` | The confusion matrix, with a row for each true class |
| `absolute`, `squared` | The summed errors of the probabilities: the model's, then the prior's |
| `scores` | Distinct keys in ascending order, each a class and a rounded probability of it |
| `positives`, `negatives` | For each key, its rows that are, and are not, of its class |
| `rules`, `models` | The total size of the models, and their number. `ScoringSpec` adds these. |
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, NamedArrays
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.jit import Floats, Ints, Longs

_MAX_PROBABILITY_BITS = 40
_CLASS_SHIFT = _MAX_PROBABILITY_BITS + 1  # a key has its class above the bits that hold 1.0
_MAX_KEYS = 1 << 20
_HISTOGRAM_NAMES = ("scores", "positives", "negatives")


def probability_bits(predictions: int, classes: int) -> int:
    """Return how many bits of a probability the ROC curves keep, so that memory stays bounded."""
    if predictions * classes <= _MAX_KEYS:
        return _MAX_PROBABILITY_BITS
    return min(16, (_MAX_KEYS // classes).bit_length())


@dataclass(frozen=True)
class BlockScorer:
    """A `BlockFunction` that predicts labelled rows, and returns their tally.

    The rows may have `classes` beyond the model's, to which it gives a probability of 0.
    """

    model: Model
    classes: int
    costs: Floats | None
    bits: int

    def __call__(self, block: Block, memory_bytes: int) -> NamedArrays:
        known = len(self.model.class_counts)
        costs = None if self.costs is None else self.costs[:known, :known]
        predictor = Predictor(self.model, costs, explains=False)
        total: NamedArrays = {}
        for piece, predictions in predictor.predict(block, memory_bytes // 4):
            probabilities = np.pad(predictions.probabilities, [(0, 0), (0, self.classes - known)])
            outcomes = predictions.outcomes
            tally = self._tally(piece.labels, predictions.labels[outcomes], probabilities[outcomes])
            total = add_tallies(total, tally)
        return total

    def _tally(self, actual: Ints, predicted: Ints, probabilities: Floats) -> NamedArrays:
        classes = self.classes
        is_true_class = actual[:, None] == np.arange(classes)
        # Relative errors compare with predicting the training prior, with Laplace's correction.
        counts = np.pad(self.model.class_counts, (0, classes - len(self.model.class_counts)))
        prior = (counts + 1) / (counts.sum() + classes)
        errors = np.abs([probabilities - is_true_class, prior - is_true_class])
        rounded = np.rint(probabilities * 2**self.bits).astype(np.int64)
        keys = (np.arange(classes) << _CLASS_SHIFT) | rounded
        return {
            "confusion": np.bincount(actual * classes + predicted, minlength=classes**2),
            "absolute": errors.sum(axis=(1, 2)),
            "squared": (errors**2).sum(axis=(1, 2)),
            **_sum_by_key(keys.ravel(), is_true_class.ravel(), ~is_true_class.ravel()),
        }


def add_tallies(first: NamedArrays, second: NamedArrays) -> NamedArrays:
    """Return the tally of the predictions of both. `first` may be empty, to start a sum."""
    if not first:
        return second
    sums = {name: first[name] + second[name] for name in first if name not in _HISTOGRAM_NAMES}
    keys, positives, negatives = (np.append(first[name], second[name]) for name in _HISTOGRAM_NAMES)
    return sums | _sum_by_key(keys, positives, negatives)


def confusion_matrix(tally: NamedArrays) -> Longs:
    """Return a matrix with a row for each true class, and a column for each predicted one."""
    cells = tally["confusion"]
    return cells.reshape(math.isqrt(len(cells)), -1)


def score_histograms(tally: NamedArrays, classes: int) -> Iterator[tuple[Floats, Floats]]:
    """Yield for each class its positives and its negatives at each probability, from the lowest."""
    bounds = np.searchsorted(tally["scores"], np.arange(classes + 1) << _CLASS_SHIFT)
    for start, stop in pairwise(bounds):
        yield tally["positives"][start:stop], tally["negatives"][start:stop]


def _sum_by_key(keys: Longs, positives: NDArray[Any], negatives: NDArray[Any]) -> NamedArrays:
    distinct, inverse = np.unique(keys, return_inverse=True)
    return {
        "scores": distinct,
        "positives": np.bincount(inverse, weights=positives, minlength=len(distinct)),
        "negatives": np.bincount(inverse, weights=negatives, minlength=len(distinct)),
    }
