"""Steps of stochastic gradient boosting of the softmax loss, with one rule as each base learner.

A row's probability of a class is p, and y is 1 if that is its class and else 0. Its gradient is
y - p (the negative gradient of the loss, to be exact), and its hessian is p(1 - p). For some rows
with sums G and H, the Newton step is G / (H + penalty) and the gain is G * G / (H + penalty).

A step has three parts:

1. Draw a class, and grow an antecedent for it greedily by gain, on a random subsample of the rows.
2. Give the rule a Newton step for every class, from all of the rows that it matches.
3. Update the probabilities of those rows.

Random numbers are hashes of a seed and a counter, so the steps do not depend on how many of them
are taken in one call.
"""

import math
from typing import NamedTuple

from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.jit import Floats, Ints, helper, kernel, scramble

_MIN_GAIN_RATIO = 1.0001  # so that rounding never adds a condition that changes nothing
_MIN_PROBABILITY = 1e-100


class BoostingData(NamedTuple):
    """The training rows, and the conditions to choose from, which are sorted by feature."""

    codes: Ints
    """A matrix of features by rows."""
    labels: Ints
    conditions: ConditionTable
    condition_offsets: Ints
    """Feature f has the conditions from `condition_offsets[f]` up to `condition_offsets[f + 1]`."""


class BoostingState(NamedTuple):
    """What the rules so far predict for the training rows."""

    probabilities: Floats
    """A matrix of rows by classes."""
    errors: Floats
    """For each class, the sum of |y - p| over the rows."""


class Hyperparameters(NamedTuple):
    """The shrinkage and the L2 penalty of a weight, and the shares that growing a rule looks at."""

    learning_rate: float
    l2_penalty: float
    row_share: float
    feature_share: float
    condition_share: float


class BoostingBuffers(NamedTuple):
    """Working memory, whose content does not matter between calls."""

    rows: Ints
    """It starts with the rows that the growing antecedent still matches."""
    derivatives: Floats
    """The gradient and the hessian of each of `rows`, in turn."""
    histogram: Floats
    """Their sums for each code of one feature. It also serves for a number for each class, and so
    needs at least `2 * highest code + 6` entries and at least one for each class."""


@helper
def _uniform(seed: int, draw: int) -> float:
    """Return a number in [0, 1) that looks random, and is fixed by the seed and the draw."""
    return (scramble(seed + draw) & 0xFFFFFFFF) / 2**32


@helper
def _draw_class(state: BoostingState, seed: int) -> int:
    """Return a random class, with chances in proportion to the classes' errors."""
    total = 0.0
    for label in range(len(state.errors)):
        total += state.errors[label]
    remaining = total * _uniform(seed, -1)
    for label in range(len(state.errors)):
        remaining -= state.errors[label]
        if remaining <= 0:
            return label
    return 0


@helper
def _feature_codes(data: BoostingData, feature: int) -> Ints:
    return data.codes[feature * len(data.labels) : (feature + 1) * len(data.labels)]


@helper
def _fill_histogram(codes: Ints, highest: int, size: int, buffers: BoostingBuffers) -> None:
    """Sum the derivatives of the first `size` rows by code, cumulatively.

    Entries 2c and 2c + 1 get the gradient and the hessian of the rows whose code is under c, for c
    up to `highest + 1`. Codes over `highest` go to one more pair, which is never read.
    """
    histogram = buffers.histogram
    for at in range(2 * highest + 4):
        histogram[at] = 0
    for at in range(size):
        slot = 2 * min(codes[buffers.rows[at]], highest + 1) + 2
        histogram[slot] += buffers.derivatives[2 * at]
        histogram[slot + 1] += buffers.derivatives[2 * at + 1]
    for at in range(2, 2 * highest + 4):
        histogram[at] += histogram[at - 2]


@helper
def _best_condition(
    data: BoostingData,
    feature: int,
    size: int,
    parameters: Hyperparameters,
    buffers: BoostingBuffers,
    seed: int,
) -> tuple[float, int]:
    """Return the gain and the id of a feature's best condition on the first `size` rows.

    Only a random share of its conditions is considered. The id is -1 if none of those gains.
    """
    start, stop = data.condition_offsets[feature], data.condition_offsets[feature + 1]
    highest = 0
    for condition in range(start, stop):
        highest = max(highest, data.conditions.highs[condition])
    _fill_histogram(_feature_codes(data, feature), highest, size, buffers)
    histogram = buffers.histogram
    best_gain, best = 0.0, -1
    for condition in range(start, stop):
        low = 2 * data.conditions.lows[condition]
        high = 2 * data.conditions.highs[condition] + 2
        gradient = histogram[high] - histogram[low]
        hessian = histogram[high + 1] - histogram[low + 1]
        gain = gradient * gradient / (hessian + parameters.l2_penalty)
        if gain > best_gain and _uniform(seed, condition) < parameters.condition_share:
            best_gain, best = gain, condition
    return best_gain, best


@helper
def _filter_rows(data: BoostingData, condition: int, size: int, buffers: BoostingBuffers) -> int:
    """Move those of the first `size` rows that meet a condition to the front. Return how many."""
    codes = _feature_codes(data, data.conditions.features[condition])
    low, high = data.conditions.lows[condition], data.conditions.highs[condition]
    kept = 0
    for at in range(size):
        # A branch here would be unpredictable. So every row is copied, and the next one overwrites
        # it unless it meets the condition.
        row = buffers.rows[at]
        buffers.rows[kept] = row
        buffers.derivatives[2 * kept] = buffers.derivatives[2 * at]
        buffers.derivatives[2 * kept + 1] = buffers.derivatives[2 * at + 1]
        is_met = (low <= codes[row]) & (codes[row] <= high)
        kept += 1 if is_met else 0
    return kept


@helper
def _subsample_rows(
    data: BoostingData,
    state: BoostingState,
    label: int,
    share: float,
    buffers: BoostingBuffers,
    seed: int,
) -> int:
    """Put random rows in the buffers, with their derivatives for a class. Return how many."""
    classes = len(state.errors)
    size = 0
    for row in range(len(data.labels)):  # without a branch, as in _filter_rows
        probability = state.probabilities[row * classes + label]
        target = 1 if data.labels[row] == label else 0
        buffers.rows[size] = row
        buffers.derivatives[2 * size] = target - probability
        buffers.derivatives[2 * size + 1] = probability * (1 - probability)
        size += 1 if _uniform(seed, row) < share else 0
    return size


@helper
def _grow_antecedent(
    data: BoostingData,
    state: BoostingState,
    parameters: Hyperparameters,
    buffers: BoostingBuffers,
    seed: int,
    antecedent: Ints,
) -> int:
    """Add conditions to `antecedent` while they raise the gain for one class. Return how many."""
    label = _draw_class(state, seed)
    size = _subsample_rows(data, state, label, parameters.row_share, buffers, seed)
    best_gain = 0.0
    for length in range(len(antecedent)):
        seed = scramble(seed + 1)
        best_gain *= _MIN_GAIN_RATIO
        best = -1
        for feature in range(len(data.condition_offsets) - 1):
            if _uniform(seed, -1 - feature) < parameters.feature_share:
                gain, condition = _best_condition(data, feature, size, parameters, buffers, seed)
                if gain > best_gain:
                    best_gain, best = gain, condition
        if best < 0:
            return length
        antecedent[length] = best
        size = _filter_rows(data, best, size, buffers)
    return len(antecedent)


@helper
def _matching_rows(data: BoostingData, antecedent: Ints, buffers: BoostingBuffers) -> Ints:
    """Return all of the rows that an antecedent matches, as a view of `buffers.rows`."""
    size = len(data.labels)
    for row in range(size):
        buffers.rows[row] = row
    for at in range(len(antecedent)):
        size = _filter_rows(data, antecedent[at], size, buffers)
    return buffers.rows[:size]


@helper
def _newton_step(
    data: BoostingData,
    state: BoostingState,
    parameters: Hyperparameters,
    rows: Ints,
    hessians: Floats,
    weights: Floats,
) -> None:
    """Fill `weights` with a shrunken Newton step for each class. `hessians` is working memory."""
    classes = len(weights)
    gradients = weights  # they are summed in place, and then scaled
    for label in range(classes):
        gradients[label] = 0
        hessians[label] = 0
    for at in range(len(rows)):
        probabilities = state.probabilities[rows[at] * classes :]
        gradients[data.labels[rows[at]]] += 1
        for label in range(classes):
            gradients[label] -= probabilities[label]
            hessians[label] += probabilities[label] * (1 - probabilities[label])
    for label in range(classes):
        weights[label] *= parameters.learning_rate / (hessians[label] + parameters.l2_penalty)


@helper
def _update_state(
    data: BoostingData, state: BoostingState, rows: Ints, weights: Floats, factors: Floats
) -> None:
    """Add a rule's weights to the scores of some rows. `factors` is working memory.

    Scores are not stored: adding w to a score multiplies its probability by exp(w), before the
    row's probabilities are scaled to sum to 1 again.
    """
    classes = len(weights)
    for label in range(classes):
        factors[label] = math.exp(weights[label])
    for at in range(len(rows)):
        probabilities = state.probabilities[rows[at] * classes :]
        true_label = data.labels[rows[at]]
        total = 0.0
        for label in range(classes):
            total += probabilities[label] * factors[label]
        scale = 1 / total
        for label in range(classes):
            old = probabilities[label]
            new = max(old * factors[label] * scale, _MIN_PROBABILITY)
            state.errors[label] += (old - new) if label == true_label else (new - old)
            probabilities[label] = new


@kernel
def boost(
    data: BoostingData,
    state: BoostingState,
    parameters: Hyperparameters,
    buffers: BoostingBuffers,
    seed: int,
    antecedents: Ints,
    weights: Floats,
) -> int:
    """Take a step for each row of two matrices, and write its rule there.

    `antecedents` must be all -1, and its width limits a rule's length. `weights` has a column for
    each class. Step s uses the seed `seed + s`.
    """
    classes = len(state.errors)
    steps = len(weights) // classes
    max_length = len(antecedents) // steps
    for step in range(steps):
        antecedent = antecedents[step * max_length : (step + 1) * max_length]
        rule_weights = weights[step * classes : (step + 1) * classes]
        step_seed = scramble(seed + step)
        length = _grow_antecedent(data, state, parameters, buffers, step_seed, antecedent)
        rows = _matching_rows(data, antecedent[:length], buffers)
        _newton_step(data, state, parameters, rows, buffers.histogram, rule_weights)
        _update_state(data, state, rows, rule_weights, buffers.histogram)
    return 0
