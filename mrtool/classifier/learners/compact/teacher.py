"""The teacher: the mean of a few boosted ensembles, which claims no more than it can show.

Each ensemble is fitted without one fold of the rows. The rows that they did not see then settle how
many of their steps to keep, and how far to scale their scores. If no choice clearly beats the base
rate on those rows, there is no teacher.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block, InMemoryRows
from mrtool.classifier.data.vertical import vertical_pieces
from mrtool.classifier.kernels.bitsets import Antecedents
from mrtool.classifier.learners.boosted import BoostedEnsemble, fit_ensemble
from mrtool.classifier.risk import base_rates
from mrtool.jit import Floats, Ints

FOLDS = 3
STEPS = 400
MAX_LENGTH = 8
STEP_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
SCALES = (0.25, 0.5, 0.7, 0.85, 1.0, 1.25, 1.6, 2.0)
MIN_EVIDENCE = 4.0
"""The log likelihood that the held-out rows must gain over the base rate."""
_MAX_CALIBRATION_CELLS = 200_000
_MIN_SCORE = -30.0  # so that no probability is 0


class Teacher(NamedTuple):
    """A row's probabilities are the softmax of `scale` times its mean score, plus `intercepts`."""

    ensembles: list[BoostedEnsemble]
    step_share: float
    scale: float
    intercepts: Floats

    def probabilities(self, block: Block, memory_bytes: int) -> Floats:
        """Return a matrix of rows by classes."""
        scores = sum(_scores(one, self.step_share, block, memory_bytes) for one in self.ensembles)
        return _softmax(self.scale / len(self.ensembles) * scores + self.intercepts)


def fit_teacher(sample: EncodedRows, seed: int) -> Teacher | None:
    """Return a teacher for rows that fit in memory, or None if they show no pattern."""
    if sample.size < FOLDS:
        return None
    block = sample.load()
    shuffled = np.lexsort((np.random.default_rng(seed).random(block.size), block.labels))
    ensembles, held_out = [], []
    for fold in range(FOLDS):
        held = shuffled[fold::FOLDS]
        seen = InMemoryRows(block.take(np.setdiff1d(shuffled, held)), sample.memory_bytes)
        rows = EncodedRows(seen, sample.schema)
        ensembles.append(fit_ensemble(rows, STEPS, MAX_LENGTH, FOLDS * seed + fold))
        stride = 1 + block.size * sample.classes // _MAX_CALIBRATION_CELLS
        held_out.append(block.take(held[::stride]))
    return _calibrate(ensembles, held_out, base_rates(sample.class_counts), sample.memory_bytes)


def _calibrate(
    ensembles: list[BoostedEnsemble], held_out: list[Block], prior: Floats, memory_bytes: int
) -> Teacher | None:
    """Return the teacher under which each ensemble's held-out rows are most likely."""
    labels = np.concatenate([block.labels for block in held_out])
    best = None
    best_likelihood = np.log(prior[labels]).sum() + MIN_EVIDENCE
    for step_share in STEP_SHARES:
        pairs = zip(ensembles, held_out, strict=True)
        scores = np.vstack([_scores(one, step_share, block, memory_bytes) for one, block in pairs])
        for scale in SCALES:
            intercepts = _intercepts(scale * scores, prior)
            likelihood = _log_likelihood(_softmax(scale * scores + intercepts), labels)
            if likelihood > best_likelihood:
                best, best_likelihood = (
                    Teacher(ensembles, step_share, scale, intercepts),
                    likelihood,
                )
    return best


def _scores(
    ensemble: BoostedEnsemble, step_share: float, block: Block, memory_bytes: int
) -> Floats:
    """Return the summed weights of an ensemble's first rules, without its intercepts."""
    steps = round(step_share * (len(ensemble.weights) - 1))
    offsets, conditions = ensemble.antecedents
    first, weights = Antecedents(offsets[: steps + 1], conditions), ensemble.weights[:steps]
    pieces = vertical_pieces(block, ensemble.conditions, 1, memory_bytes)
    return np.vstack([vertical.sum_weights(first, weights) for _, vertical in pieces])


def _intercepts(scores: Floats, prior: Floats) -> Floats:
    """Return intercepts that bring the mean probabilities near the prior, by iterative scaling."""
    intercepts = np.log(prior)
    for _ in range(2):
        intercepts += np.log(prior / _softmax(scores + intercepts).mean(axis=0))
    return intercepts


def _softmax(scores: Floats) -> Floats:
    by_class = np.ascontiguousarray(scores.T)  # NumPy is slow to reduce along a short last axis
    powers = np.exp(np.maximum(by_class - by_class.max(axis=0), _MIN_SCORE))
    return np.asarray(powers / powers.sum(axis=0)).T


def _log_likelihood(probabilities: Floats, labels: Ints) -> float:
    return float(np.log(probabilities[np.arange(len(labels)), labels]).sum())
