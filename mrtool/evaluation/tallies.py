"""Sums over predictions, which can be added across blocks and folds, and give every figure."""

from dataclasses import dataclass

import numpy as np

from mrtool.classifier.data.rows import Arrays, Block
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.jit import Floats, Longs

SCORE_BITS = 40
_MOST_SCORES = 1 << 20
_ROC = ("scores", "positives", "negatives")


def score_bits(predictions: int, classes: int) -> int:
    """How finely to tell probabilities apart for the ROC area, so that memory stays bounded."""
    is_small = predictions * classes <= _MOST_SCORES
    return SCORE_BITS if is_small else min(16, (_MOST_SCORES // classes).bit_length())


@dataclass(frozen=True)
class Scorer:
    """The work of tallying a block. The rows may have classes beyond the model's."""

    model: Model
    classes: int
    costs: Floats | None
    bits: int

    def __call__(self, block: Block, memory_bytes: int) -> Arrays:
        known = len(self.model.class_counts)
        costs = None if self.costs is None else self.costs[:known, :known]
        total: Arrays = {}
        for piece, found in Predictor(self.model, costs, explains=False).predict(
            block, memory_bytes // 4
        ):
            chances = np.pad(found.probabilities, [(0, 0), (0, self.classes - known)])
            tally = self._tally(piece.labels, found.labels[found.outcomes], chances[found.outcomes])
            total = add_tallies(total, tally)
        return total

    def _tally(self, actual: np.ndarray, predicted: np.ndarray, chances: Floats) -> Arrays:
        classes = self.classes
        truth = actual[:, None] == np.arange(classes)
        counts = np.pad(self.model.class_counts, (0, classes - len(self.model.class_counts)))
        errors = np.abs([chances - truth, (counts + 1) / (counts.sum() + classes) - truth])
        levels = np.rint(chances * 2**self.bits).astype(np.int64)
        return {
            "confusion": np.bincount(actual * classes + predicted, minlength=classes**2),
            "absolute": errors.sum((1, 2)),
            "squared": (errors**2).sum((1, 2)),
        } | _by_score(
            (np.arange(classes) << SCORE_BITS + 1 | levels).ravel(), truth.ravel(), ~truth.ravel()
        )


def add_tallies(first: Arrays, second: Arrays) -> Arrays:
    if not first:
        return second
    sums = {name: values + second[name] for name, values in first.items() if name not in _ROC}
    return sums | _by_score(*(np.append(first[name], second[name]) for name in _ROC))


def _by_score(scores: Longs, positives: np.ndarray, negatives: np.ndarray) -> Arrays:
    """A score is a class above a level of its probability."""
    distinct, places = np.unique(scores, return_inverse=True)
    totals = (np.bincount(places, one, len(distinct)) for one in (positives, negatives))
    return dict(zip(_ROC, (distinct, *totals), strict=True))
