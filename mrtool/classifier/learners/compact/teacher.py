"""The teacher: boosted rules that claim no more than they can show on rows that they did not see.

An ensemble is fitted for each of a few folds, on the rows of the others. The held-out rows settle
how many of its steps to keep, and how far to scale its scores. The teacher is the mean of these
ensembles. An ensemble half remembers the labels of its own rows, and a list that learnt from that
would be too sure of itself. So the teacher also gives each row's held-out probabilities.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block, InMemoryRows
from mrtool.classifier.data.vertical import vertical_pieces
from mrtool.classifier.kernels.bitsets import Antecedents
from mrtool.classifier.learners.boosted import BoostedEnsemble, fit_ensemble
from mrtool.classifier.risk import base_rates
from mrtool.jit import Floats, Ints, Longs

FOLDS = 3
SMALL_FOLDS = 6
MAX_SMALL_CELLS = 50_000
"""A small table has more folds. They cost little, and it can least spare the rows."""
STEPS = 400
MAX_LENGTH = 8
"""Each fold's ensemble has that many rules, of up to this many conditions."""
STEP_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
SCALES = (0.25, 0.5, 0.7, 0.85, 1.0, 1.25, 1.6, 2.0)
"""The choices: what share of the steps to keep, and what to multiply the scores by."""
MIN_EVIDENCE = 6.0
"""The log likelihood that the held-out rows must gain over the base rate. Noise seldom gives it."""
_MAX_CALIBRATION_CELLS = 100_000
_MIN_SCORE = -30.0  # so that no probability is 0


class Calibration(NamedTuple):
    """Probabilities are the softmax of `scale` times the first rules' scores, plus `intercepts`."""

    step_share: float
    scale: float
    intercepts: Floats
    evidence: float
    """The log likelihood that held-out rows gain over the base rate."""

    def probabilities(self, scores: Floats) -> Floats:
        """Return a matrix of rows by classes."""
        return _softmax(self.scale * scores + self.intercepts)


class Teacher(NamedTuple):
    """The ensemble of each fold, and how to read their scores."""

    ensembles: list[BoostedEnsemble]
    calibration: Calibration
    held_out: Floats
    """The probabilities of each training row, from the ensemble that did not see it."""

    def probabilities(self, block: Block, memory_bytes: int) -> Floats:
        """Return a matrix of rows by classes."""
        share = self.calibration.step_share
        scores = sum(_scores(one, share, block, memory_bytes) for one in self.ensembles)
        return self.calibration.probabilities(np.asarray(scores) / len(self.ensembles))


def fit_teacher(sample: EncodedRows, examples: Longs, seed: int) -> Teacher:
    """Return a teacher for rows that fit in memory. If it finds no pattern, it gives base rates.

    `examples` numbers the rows from 0, with one number for the copies of a weighted row. There must
    be at least two.
    """
    block, memory_bytes = sample.load(), sample.memory_bytes
    is_small = block.size * (len(block.codes) + sample.classes) <= MAX_SMALL_CELLS
    folds = _stratified_folds(block.labels, examples, SMALL_FOLDS if is_small else FOLDS, seed)
    ensembles = []
    for fold in range(int(folds.max()) + 1):
        seen = InMemoryRows(block.take(np.flatnonzero(folds != fold)), memory_bytes)
        rows = EncodedRows(seen, sample.schema)
        ensembles.append(fit_ensemble(rows, STEPS, MAX_LENGTH, seed + fold))

    def held_out_scores(step_share: float, rows: Longs) -> Floats:
        scores = np.empty((len(rows), sample.classes))
        for fold, ensemble in enumerate(ensembles):
            if len(own := np.flatnonzero(folds[rows] == fold)):
                scores[own] = _scores(ensemble, step_share, block.take(rows[own]), memory_bytes)
        return scores

    prior = base_rates(sample.class_counts)
    some = np.arange(0, block.size, 1 + block.size * sample.classes // _MAX_CALIBRATION_CELLS)
    fits = (
        _calibrate(share, held_out_scores(share, some), block.labels[some], prior)
        for share in STEP_SHARES
    )
    best = max(fits, key=lambda fit: fit.evidence)
    if best.evidence < MIN_EVIDENCE * block.size / (examples[-1] + 1):
        best = Calibration(step_share=0.0, scale=0.0, intercepts=np.log(prior), evidence=0.0)
    scores = held_out_scores(best.step_share, np.arange(block.size))
    return Teacher(ensembles, best, best.probabilities(scores))


def _stratified_folds(labels: Ints, examples: Longs, count: int, seed: int) -> Longs:
    """Return the fold of each row, in which the copies of a row stay together."""
    own_labels = labels[np.diff(examples, prepend=-1) > 0]
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(own_labels)), own_labels))
    folds = np.empty(len(shuffled), np.int64)
    folds[shuffled] = np.arange(len(shuffled)) % count
    return folds[examples]


def _calibrate(step_share: float, scores: Floats, labels: Ints, prior: Floats) -> Calibration:
    """Return the scale of some rows' scores under which their labels are most likely."""
    fits = []
    for scale in SCALES:
        intercepts = _intercepts(scale * scores, prior)
        of_labels = _softmax(scale * scores + intercepts)[np.arange(len(labels)), labels]
        evidence = float(np.log(of_labels / prior[labels]).sum())
        fits.append(Calibration(step_share, scale, intercepts, evidence))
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
