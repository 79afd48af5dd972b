"""The kernels of boosting, against the same steps in NumPy with explicit scores and masks."""

from typing import NamedTuple

import numpy as np
import pytest

from mrtool.classifier.kernels import boosting, rule_growing
from mrtool.classifier.kernels.bitsets import CODE_PADDING
from mrtool.classifier.kernels.boosting import MAX_CHANCE, BoostingState, Steps, boost
from mrtool.classifier.kernels.rule_growing import (
    CONDITION_WIDTH,
    UNUSED,
    BoostingRows,
    Hyperparameters,
)
from mrtool.classifier.learners.boosted.booster import make_buffers
from mrtool.jit import scramble

pytestmark = pytest.mark.oracle
ROWS, TRAINING_ROWS, STEPS, MAX_LENGTH, MIN_ROWS = 900, 700, 12, 3, 25
BINS = 6  # and one more that no condition may have
MAX_MEMBERS = [0, 3, 0, 2, 0, 1, 0]
STYLE = Hyperparameters(
    learning_rate=0.5,
    l2_penalty=2.0,
    l1_penalty=0.4,
    condition_cost=1.5,
    member_cost=1.0,
    feature_share=0.8,
    condition_share=0.7,
)


def mixed(word):
    """Call `scramble` as plain Python, with the 64-bit overflow that compiled code has."""
    return scramble(word % 2**64) % 2**64


def uniform(seed, draw):
    return mixed(seed + draw) % 2**32 / 2**32


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


class PlainSample(NamedTuple):
    """Derivatives in whole units, which are 0 for a row that was not drawn."""

    gradients: np.ndarray
    hessians: np.ndarray
    penalty: float
    chance_gain: float

    def gain(self, rows):
        return self.gradients[rows].sum() ** 2 / (self.hessians[rows].sum() + self.penalty)


def plain_sample(gradients, old_error, seed):
    misses = np.abs(gradients)
    rate = max(boosting.CHANCE_PER_GRADIENT, boosting.MIN_SAMPLE_ROWS / old_error)
    chances = np.minimum(MAX_CHANCE, misses * rate)
    first, stride = mixed(seed - 2), mixed(seed - 3)
    draws = np.array([(first + (row + 1) * stride) % 2**32 for row in range(len(misses))])
    is_drawn = draws / 2**32 < chances
    units = 2**30 / (is_drawn.sum() / rate + misses.sum() / MAX_CHANCE)
    weights = units * is_drawn / chances
    gradients, hessians = weights * gradients, weights * misses * (1 - misses)
    penalty = units * STYLE.l2_penalty
    chance_gain = (gradients**2).sum() / (hessians.sum() + penalty)
    return PlainSample(np.trunc(gradients), np.trunc(hessians), penalty, chance_gain)


def plain_choices(column, max_members, rows, sample, seed):
    """Yield the gain, the cost and the bins of each condition that is drawn on one feature."""

    def gain(bins):
        return sample.gain(rows & np.isin(column, bins))

    if not max_members:
        ranges = {0: [0]}
        for cut in range(1, BINS - 1):
            ranges |= {cut: range(1, cut + 1), -cut: range(cut + 1, BINS)}
        for draw, bins in ranges.items():
            if uniform(seed, draw) < STYLE.condition_share:
                yield gain(bins), 0, list(bins)
        return
    cost = STYLE.member_cost * sample.chance_gain
    for sign in (-1, 1):
        left = [n for n in range(BINS) if sign * sample.gradients[rows & (column == n)].sum() > 0]
        bins = []
        while left and len(bins) < max_members:
            best = max(left, key=lambda value, bins=bins: gain([*bins, value]))
            if bins and gain([*bins, best]) <= gain(bins) + cost:
                break
            bins.append(best)
            left.remove(best)
        if bins and uniform(seed, sign) < STYLE.condition_share:
            yield gain(bins), cost * (len(bins) - 1), sorted(bins)


def plain_antecedent(columns, sample, seed):
    rows = np.ones(TRAINING_ROWS, bool)
    antecedent, net_gains = [], [0.0]
    gain = costs = 0.0
    while len(antecedent) < min(MAX_LENGTH, np.argmax(net_gains) + rule_growing.LOOKAHEAD):
        seed = mixed(seed + 1)
        order = np.roll(range(len(columns)), -int(len(columns) * uniform(seed, -1))).tolist()
        drawn = [f for f in order if f == order[0] or uniform(seed, f) < STYLE.feature_share]
        choices = [
            (*choice, f)
            for f in drawn
            for choice in plain_choices(columns[f], MAX_MEMBERS[f], rows, sample, mixed(seed + f))
        ]
        new_gain, cost, bins, feature = max(choices, key=lambda choice: choice[0] - choice[1])
        if new_gain - cost <= gain * rule_growing.MIN_GAIN_RATIO:
            break
        gain, costs = new_gain, costs + cost
        net_gains.append(gain - costs - len(antecedent) * STYLE.condition_cost * sample.chance_gain)
        antecedent.append((feature, bins))
        rows &= np.isin(columns[feature], bins)
    return antecedent[: np.argmax(net_gains)]


def matches(columns, antecedent):
    meets = [np.isin(columns[feature], bins) for feature, bins in antecedent]
    return np.all([np.ones(ROWS, bool), *meets], axis=0)


def plain_weights(gradients):
    squares = (gradients**2).sum(axis=0)
    sums, hessians = gradients.sum(axis=0), np.abs(gradients).sum(axis=0) - squares
    excess = np.maximum(np.abs(sums) - STYLE.l1_penalty * np.sqrt(squares), 0)
    sizes = STYLE.learning_rate * excess / (hessians + STYLE.l2_penalty)
    weights = np.sign(sums) * np.minimum(sizes, boosting.MAX_WEIGHT)
    return weights * [1, 0] if len(weights) == 2 else weights


def plain_boost(columns, targets, scores, errors, seed):
    """Return the antecedents, the weights and the final probabilities."""
    antecedents, weights = [], []
    for step in range(STEPS):
        step_seed = mixed(seed + step)
        gradients = (targets - softmax(scores))[:TRAINING_ROWS]
        label = np.searchsorted(errors.cumsum(), errors.sum() * uniform(step_seed, -1))
        label = label if len(errors) > 2 else 0
        sample = plain_sample(gradients[:, label], errors[label], step_seed)
        errors[label] = np.abs(gradients[:, label]).sum()
        antecedent = plain_antecedent(columns[:, :TRAINING_ROWS], sample, step_seed)
        while matches(columns, antecedent)[:TRAINING_ROWS].sum() < MIN_ROWS:
            antecedent.pop()
        rows = matches(columns, antecedent)
        antecedents.append(antecedent)
        weights.append(plain_weights(gradients[rows[:TRAINING_ROWS]]))
        scores = scores + np.outer(rows, weights[-1])
    return antecedents, np.array(weights), softmax(scores)


def as_bins(record):
    feature, low, high, *others = record
    return feature, sorted({*range(low, high + 1), *others} - {UNUSED})


@pytest.mark.parametrize("steps_per_call", [STEPS, 5])
@pytest.mark.parametrize("seed", range(6))
def test_it_takes_the_same_steps_as_plain_newton_boosting(seed, steps_per_call):
    random = np.random.default_rng(seed)
    classes = 2 + seed % 3
    columns = random.integers(BINS + 1, size=(len(MAX_MEMBERS), ROWS), dtype=np.uint8)
    labels = ((columns[0] // 3 * (columns[1] % 3) + (columns[3] == 2)) % classes).astype(np.int32)
    targets = np.eye(classes)[labels]
    scores = random.normal(scale=0.3, size=(ROWS, classes))
    errors = np.abs(targets - softmax(scores))[:TRAINING_ROWS].sum(axis=0)

    bins = np.append(columns, np.zeros(CODE_PADDING, np.uint8))
    bin_counts = np.full(len(columns), BINS, np.int32)
    data = BoostingRows(bins, labels, TRAINING_ROWS, bin_counts, np.int32(MAX_MEMBERS))
    state, buffers = BoostingState(softmax(scores), errors.copy()), make_buffers(data, classes)
    records = np.empty((STEPS, MAX_LENGTH, CONDITION_WIDTH), np.int32)
    steps = Steps(records, np.empty(STEPS, np.int32), np.empty((STEPS, classes)))
    for start in range(0, STEPS, steps_per_call):
        some = Steps(*(array[start : start + steps_per_call] for array in steps))
        assert boost(data, state, STYLE, MIN_ROWS, buffers, seed + start, some) > 0

    antecedents, weights, probabilities = plain_boost(columns, targets, scores, errors, seed)
    found = zip(records.tolist(), steps.lengths, strict=True)
    assert [list(map(as_bins, own[:length])) for own, length in found] == antecedents
    assert steps.lengths.max() > 1
    assert any(MAX_MEMBERS[f] and len(bins) > 1 for own in antecedents for f, bins in own)
    assert steps.weights == pytest.approx(weights)
    assert state.probabilities == pytest.approx(probabilities)
    assert state.errors == pytest.approx(errors)
