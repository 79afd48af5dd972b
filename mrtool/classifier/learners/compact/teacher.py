"""The teacher: boosted rules that claim no more than they can show on rows that they did not see.

An ensemble is fitted to each half of the rows, and scores the other half. That settles how many
steps to take, and how far to scale the scores, for one more ensemble on all of the rows. If no
choice clearly beats the base rate on the other halves, there is no teacher.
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

STEPS = 700
HALF_STEPS = 300
"""The most steps on all of the rows, and on half of them. A share of each is taken."""
MAX_LENGTH = 8
STEP_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
SCALES = (0.25, 0.5, 0.7, 0.85, 1.0, 1.25, 1.6, 2.0)
MIN_EVIDENCE = 4.0
"""The log likelihood that the held-out rows must gain over the base rate."""
_MAX_CALIBRATION_CELLS = 200_000
_MIN_SCORE = -30.0  # so that no probability is 0


class Teacher(NamedTuple):
    """A row's probabilities are the softmax of `scale` times its scores, plus `intercepts`."""

    ensemble: BoostedEnsemble
    scale: float
    intercepts: Floats
    held_out: Floats
    """The probabilities of each training row, from the ensemble that did not see it."""

    def probabilities(self, block: Block, memory_bytes: int) -> Floats:
        """Return a matrix of rows by classes."""
        scores = _scores(self.ensemble, 1, block, memory_bytes)
        return _softmax(self.scale * scores + self.intercepts)


def fit_teacher(sample: EncodedRows, seed: int) -> Teacher | None:
    """Return a teacher for rows that fit in memory, or None if they show no pattern."""
    if sample.size < 2:
        return None
    block, memory_bytes = sample.load(), sample.memory_bytes
    shuffled = np.lexsort((np.random.default_rng(seed).random(block.size), block.labels))
    halves = [np.sort(shuffled[start::2]) for start in (0, 1)]
    parts = (InMemoryRows(block.take(half), memory_bytes) for half in halves)
    ensembles = [
        fit_ensemble(EncodedRows(part, sample.schema), HALF_STEPS, MAX_LENGTH, seed)
        for part in parts
    ]

    def held_out_scores(step_share: float, stride: int) -> Floats:
        scores = np.empty((block.size, sample.classes))
        for ensemble, half in zip(ensembles, reversed(halves), strict=True):
            rows = half[half % stride == 0]
            if len(rows):
                scores[rows] = _scores(ensemble, step_share, block.take(rows), memory_bytes)
        return scores[::stride]

    prior = base_rates(sample.class_counts)
    stride = 1 + block.size * sample.classes // _MAX_CALIBRATION_CELLS
    labels = block.labels[::stride]
    fits = {share: _calibrate(held_out_scores(share, stride), labels, prior) for share in STEP_SHARES}
    step_share = max(fits, key=lambda share: fits[share].evidence)
    evidence, scale, intercepts = fits[step_share]
    if evidence < MIN_EVIDENCE:
        return None
    held_out = _softmax(scale * held_out_scores(step_share, 1) + intercepts)
    ensemble = fit_ensemble(sample, round(step_share * STEPS), MAX_LENGTH, seed)
    return Teacher(ensemble, scale, intercepts, held_out)


class _Calibration(NamedTuple):
    evidence: float
    """The log likelihood that it gains over the base rate."""
    scale: float
    intercepts: Floats


def _calibrate(scores: Floats, labels: Ints, prior: Floats) -> _Calibration:
    """Return the scale of some rows' scores under which their labels are most likely."""
    fits = []
    for scale in SCALES:
        intercepts = _intercepts(scale * scores, prior)
        of_labels = _softmax(scale * scores + intercepts)[np.arange(len(labels)), labels]
        fits.append(_Calibration(np.log(of_labels / prior[labels]).sum(), scale, intercepts))
    return max(fits, key=lambda fit: fit.evidence)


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
