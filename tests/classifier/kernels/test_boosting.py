"""The boosting kernel, against the same steps in NumPy with explicit scores and masks."""

import numpy as np
import pytest

from mrtool.classifier.data.vertical import condition_table
from mrtool.classifier.kernels.boosting import (
    BoostingBuffers,
    BoostingData,
    BoostingState,
    Hyperparameters,
    boost,
)
from mrtool.jit import scramble

pytestmark = pytest.mark.oracle
ROWS, FEATURES, STEPS, MAX_LENGTH = 200, 4, 12, 3
PARAMETERS = Hyperparameters(0.5, 2.0, row_share=0.7, feature_share=0.8, condition_share=0.6)
# Code 4 is in no range, like a value that is too rare to get a condition.
RANGES = [(0, 0), (1, 1), (2, 3), (1, 2), (3, 3)]
CONDITIONS = [(feature, *codes) for feature in range(FEATURES) for codes in RANGES]


def mixed(word):
    """Call `scramble` as plain Python, with the 64-bit overflow that compiled code has."""
    return scramble(word % 2**64) % 2**64


def uniform(seed, draw):
    return mixed(seed + draw) % 2**32 / 2**32


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


def grow(meets, gradients, hessians, seed):
    rows = np.array([uniform(seed, row) < PARAMETERS.row_share for row in range(ROWS)])
    antecedent, gain = [], 0.0
    while len(antecedent) < MAX_LENGTH:
        seed = mixed(seed + 1)
        gains = np.zeros(len(CONDITIONS))
        for number, (feature, _, _) in enumerate(CONDITIONS):
            is_drawn = uniform(seed, -1 - feature) < PARAMETERS.feature_share
            if is_drawn and uniform(seed, number) < PARAMETERS.condition_share:
                kept = rows & meets[number]
                hessian = hessians[kept].sum() + PARAMETERS.l2_penalty
                gains[number] = gradients[kept].sum() ** 2 / hessian
        if gains.max() <= gain * 1.0001:
            break
        gain = gains.max()
        antecedent.append(int(gains.argmax()))
        rows &= meets[antecedent[-1]]
    return antecedent


def plain_boost(codes, targets, scores, seed):
    """Return the antecedents, the weights and the final probabilities."""
    meets = np.array([(low <= codes[f]) & (codes[f] <= high) for f, low, high in CONDITIONS])
    antecedents, weights = [], []
    for step in range(STEPS):
        step_seed = mixed(seed + step)
        probabilities = softmax(scores)
        gradients = targets - probabilities
        hessians = probabilities * (1 - probabilities)
        errors = np.abs(gradients).sum(axis=0)
        label = np.searchsorted(errors.cumsum(), errors.sum() * uniform(step_seed, -1))
        antecedent = grow(meets, gradients[:, label], hessians[:, label], step_seed)
        rows = meets[antecedent].all(axis=0)
        newton = gradients[rows].sum(axis=0) / (hessians[rows].sum(axis=0) + PARAMETERS.l2_penalty)
        weights.append(PARAMETERS.learning_rate * newton)
        antecedents.append(antecedent + [-1] * (MAX_LENGTH - len(antecedent)))
        scores = scores + np.outer(rows, weights[-1])
    return antecedents, np.array(weights), softmax(scores)


@pytest.mark.parametrize("steps_per_call", [STEPS, 5])
@pytest.mark.parametrize("seed", range(6))
def test_it_takes_the_same_steps_as_plain_newton_boosting(seed, steps_per_call):
    random = np.random.default_rng(seed)
    classes = 2 + seed % 3
    codes = random.integers(5, size=(FEATURES, ROWS), dtype=np.int32)
    labels = (codes[0] // 2 * (codes[1] // 2) % classes).astype(np.int32)
    targets = np.eye(classes)[labels]
    scores = random.normal(scale=0.3, size=(ROWS, classes))  # so that no two gains tie

    offsets = np.arange(FEATURES + 1, dtype=np.int32) * len(RANGES)
    data = BoostingData(codes, labels, condition_table(CONDITIONS), offsets)
    state = BoostingState(softmax(scores), np.abs(targets - softmax(scores)).sum(axis=0))
    buffers = BoostingBuffers(np.empty(ROWS, np.int32), np.empty(2 * ROWS), np.empty(2 * 3 + 6))
    antecedents = np.full((STEPS, MAX_LENGTH), -1, np.int32)
    weights = np.empty((STEPS, classes))
    for start in range(0, STEPS, steps_per_call):
        some = slice(start, start + steps_per_call)
        boost(data, state, PARAMETERS, buffers, seed + start, antecedents[some], weights[some])

    expected_antecedents, expected_weights, probabilities = plain_boost(
        codes, targets, scores, seed
    )
    assert antecedents.tolist() == expected_antecedents
    assert (antecedents[:, 1] >= 0).any()
    assert weights == pytest.approx(expected_weights)
    assert state.probabilities == pytest.approx(probabilities)
    assert state.errors == pytest.approx(np.abs(targets - probabilities).sum(axis=0))
