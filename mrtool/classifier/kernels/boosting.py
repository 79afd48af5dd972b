"""Steps of stochastic gradient boosting of the softmax loss, with one rule as each base learner.

A row's probability of a class is p, and y is 1 if that is its class and else 0. Its gradient is
y - p (the negative gradient of the loss, to be exact), and its hessian is p(1 - p). For some rows
with sums G and H, the Newton step is G / (H + penalty).

A step has four parts:

1. Draw a class, and an importance sample of the rows, which favours those with large gradients.
2. Grow an antecedent for that class on the sample. See `rule_growing`.
3. Give the rule a Newton step for every class, from all of the training rows that it matches.
4. Update the probabilities of the rows that it matches.

Random numbers are hashes of a seed and a counter, so the steps do not depend on how many of them
are taken in one call. *Work* is a count of operations, in which adding a row to a histogram is 1.
It stands in for time, which would not repeat.
"""

import math
from typing import NamedTuple

from mrtool.classifier.kernels.bitsets import in_range
from mrtool.classifier.kernels.rule_growing import (
    CONDITION_WIDTH,
    FEATURE,
    HIGH,
    LOW,
    OTHER_MEMBERS,
    UNUSED,
    BoostingRows,
    Hyperparameters,
    Sample,
    SearchBuffers,
    feature_bins,
    grow_antecedent,
    pack_derivatives,
    uniform,
)
from mrtool.jit import Floats, Ints, Longs, helper, kernel, scramble, trailing_zeros

MAX_CHANCE = 0.9
"""No row is sure to be in a sample, so that no outlier steers every rule."""
CHANCE_PER_GRADIENT = 5.0
MIN_SAMPLE_ROWS = 500
MAX_SAMPLE_ROWS = 30_000
"""A row's chance is its gradient's size times CHANCE_PER_GRADIENT, scaled to stay within these."""
MAX_WEIGHT = 1.5
"""Where hessians are tiny a Newton step overshoots, so no one step adds more to a score."""
_UNITS_PER_SAMPLE = 2.0**30
_MIN_PROBABILITY = 1e-100
_MIN_ERROR = 1e-9
# The work for each row that a step scans, samples or matches, as measured.
_WORK_PER_SCAN = 3
_WORK_PER_SAMPLED_ROW = 5
_WORK_PER_TWO_CLASS_MATCH = 6
_WORK_PER_MATCH = 20
_WORK_PER_CLASS = 2
_CACHED_CELLS = 1 << 20  # with more probabilities than this, a scan waits for memory
_CLASSES_PER_CACHE_LINE = 8


class BoostingState(NamedTuple):
    """What the rules so far predict."""

    probabilities: Floats
    """A matrix of rows by classes."""
    errors: Floats
    """For each class, the sum of |y - p| over the training rows when it was last drawn."""


class BoostingBuffers(NamedTuple):
    """Working memory, whose content does not matter between calls."""

    rows: Ints
    derivatives: Longs
    """Both have an entry for each row."""
    hessians: Floats
    variances: Floats
    """Both have an entry for each class."""
    search: SearchBuffers


class Steps(NamedTuple):
    """Room for the rules of some steps."""

    antecedents: Ints
    """An array of steps by conditions by CONDITION_WIDTH. Its shape limits a rule's length."""
    lengths: Ints
    weights: Floats
    """A matrix of steps by classes."""


@helper
def _draw_class(errors: Floats, seed: int) -> int:
    """Return a random class, with chances in proportion to the classes' errors."""
    total = 0.0
    for label in range(len(errors)):
        total += errors[label]
    remaining = total * uniform(seed, -1)
    for label in range(len(errors)):
        remaining -= errors[label]
        if remaining <= 0:
            return label
    return 0


@helper
def _gradient(data: BoostingRows, state: BoostingState, row: int, label: int) -> float:
    target = 1.0 if data.labels[row] == label else 0.0
    return float(target - state.probabilities[row * len(state.errors) + label])


@helper
def _draw_sample(
    data: BoostingRows,
    state: BoostingState,
    parameters: Hyperparameters,
    buffers: BoostingBuffers,
    seed: int,
) -> Sample:
    """Draw a class and some rows. Each row's derivatives are divided by its chance."""
    label = _draw_class(state.errors, seed) if len(state.errors) > 2 else 0
    old_error = state.errors[label]
    rate = min(max(CHANCE_PER_GRADIENT, MIN_SAMPLE_ROWS / old_error), MAX_SAMPLE_ROWS / old_error)
    # Multiples of a random stride are independent in pairs, and far cheaper than hashes.
    draw, stride = scramble(seed - 2), scramble(seed - 3)
    size = 0
    error = _MIN_ERROR
    for row in range(data.training_rows):  # without a branch, which would be unpredictable
        miss = abs(_gradient(data, state, row, label))
        error += miss
        draw += stride
        buffers.rows[size] = row
        size += 1 if (draw & 0xFFFFFFFF) / 2**32 < min(MAX_CHANCE, miss * rate) else 0
    state.errors[label] = error

    # Divided by its chance, no gradient is larger than this, and no hessian is either.
    units = _UNITS_PER_SAMPLE / (size / rate + error / MAX_CHANCE)
    squares = hessians = 0.0
    for at in range(size):
        gradient = _gradient(data, state, buffers.rows[at], label)
        miss = abs(gradient)
        weighted = units * max(miss / MAX_CHANCE, 1 / rate)
        hessian = weighted * (1 - miss)
        buffers.derivatives[at] = pack_derivatives(math.copysign(weighted, gradient), hessian)
        squares += weighted * weighted
        hessians += hessian
    penalty = units * parameters.l2_penalty
    return Sample(buffers.rows, buffers.derivatives, size, penalty, squares / (hessians + penalty))


@helper
def _matching_rows(data: BoostingRows, antecedent: Ints, rows: Ints) -> tuple[int, int]:
    """Write the rows that an antecedent matches. Return the number of training rows, and of all."""
    size = 0
    for start in range(0, len(data.labels), 64):
        rows_left = len(data.labels) - start
        bits = -1 if rows_left >= 64 else (1 << rows_left) - 1
        for offset in range(0, len(antecedent), CONDITION_WIDTH):
            condition = antecedent[offset:]
            bins = feature_bins(data, condition[FEATURE])
            meets = in_range(bins, start, condition[LOW], condition[HIGH])
            for at in range(OTHER_MEMBERS, CONDITION_WIDTH):
                if condition[at] == UNUSED:
                    break
                meets |= in_range(bins, start, condition[at], condition[at])
            bits &= meets
        while bits:
            rows[size] = start + trailing_zeros(bits)
            size += 1
            bits &= bits - 1
    training_size = size
    while training_size > 0 and rows[training_size - 1] >= data.training_rows:
        training_size -= 1
    return training_size, size


@helper
def _shrunken_step(
    gradient: float, hessian: float, variance: float, parameters: Hyperparameters
) -> float:
    excess = max(abs(gradient) - parameters.l1_penalty * math.sqrt(max(variance, 0.0)), 0.0)
    step = parameters.learning_rate * excess / (hessian + parameters.l2_penalty)
    return math.copysign(min(step, MAX_WEIGHT), gradient)


@helper
def _step_two_classes(
    data: BoostingRows,
    state: BoostingState,
    parameters: Hyperparameters,
    rows: Ints,
    training_size: int,
    weights: Floats,
) -> None:
    """Do as `_step_many_classes`, several times faster, where only class 0 needs a weight."""
    gradients = hessians = variance = 0.0
    for at in range(training_size):
        gradient = _gradient(data, state, rows[at], 0)
        gradients += gradient
        hessians += abs(gradient) - gradient * gradient
        variance += gradient * gradient
    weights[0] = _shrunken_step(gradients, hessians, variance, parameters)
    weights[1] = 0
    if weights[0] == 0:
        return
    factor = math.exp(weights[0])
    for at in range(len(rows)):
        probabilities = state.probabilities[2 * rows[at] :]
        first, second = probabilities[0] * factor, probabilities[1]
        scale = 1 / (first + second)
        probabilities[0] = max(first * scale, _MIN_PROBABILITY)
        probabilities[1] = max(second * scale, _MIN_PROBABILITY)


@helper
def _step_many_classes(
    data: BoostingRows,
    state: BoostingState,
    parameters: Hyperparameters,
    buffers: BoostingBuffers,
    rows: Ints,
    training_size: int,
    weights: Floats,
) -> None:
    """Find a rule's weights from the first `training_size` of its rows, and apply them to all.

    Scores are not stored: adding w to a score multiplies its probability by exp(w), before the
    row's probabilities are scaled to sum to 1 again.
    """
    classes = len(weights)
    gradients, hessians, variances = weights, buffers.hessians, buffers.variances
    for label in range(classes):
        gradients[label] = hessians[label] = variances[label] = 0
    for at in range(training_size):
        row = rows[at]
        for label in range(classes):
            gradient = _gradient(data, state, row, label)
            gradients[label] += gradient
            hessians[label] += abs(gradient)
            variances[label] += gradient * gradient
    factors = hessians  # each is written once its hessian has been read
    for label in range(classes):
        variance = variances[label]
        weights[label] = _shrunken_step(
            gradients[label], hessians[label] - variance, variance, parameters
        )
        factors[label] = math.exp(weights[label])
    for at in range(len(rows)):
        probabilities = state.probabilities[rows[at] * classes :]
        total = 0.0
        for label in range(classes):
            total += probabilities[label] * factors[label]
        scale = 1 / total
        for label in range(classes):
            probabilities[label] = max(
                probabilities[label] * factors[label] * scale, _MIN_PROBABILITY
            )


@kernel
def boost(
    data: BoostingRows,
    state: BoostingState,
    parameters: Hyperparameters,
    min_rows: int,
    buffers: BoostingBuffers,
    seed: int,
    steps: Steps,
) -> int:
    """Fill `steps` with rules, and return the work done. Step s uses the seed `seed + s`.

    A rule loses its last conditions until it matches `min_rows` training rows. If it has none, its
    weights add to the intercepts.
    """
    classes = len(state.errors)
    width = len(steps.antecedents) // len(steps.lengths)
    scan_work = _WORK_PER_SCAN
    if classes > 2 and len(state.probabilities) > _CACHED_CELLS:
        scan_work += _WORK_PER_CLASS * min(classes, _CLASSES_PER_CACHE_LINE)
    work = 0
    for step in range(len(steps.lengths)):
        antecedent = steps.antecedents[step * width : (step + 1) * width]
        step_seed = scramble(seed + step)
        length = 0
        if width > 0:
            sample = _draw_sample(data, state, parameters, buffers, step_seed)
            length, search_work = grow_antecedent(
                data, sample, parameters, buffers.search, step_seed, antecedent
            )
            work += (
                search_work + scan_work * data.training_rows + _WORK_PER_SAMPLED_ROW * sample.size
            )
        while True:
            conditions = antecedent[: length * CONDITION_WIDTH]
            training_size, size = _matching_rows(data, conditions, buffers.rows)
            if training_size >= min_rows or length == 0:
                break
            length -= 1
        steps.lengths[step] = length
        rows, weights = buffers.rows[:size], steps.weights[step * classes : (step + 1) * classes]
        if classes == 2:
            _step_two_classes(data, state, parameters, rows, training_size, weights)
            work += _WORK_PER_TWO_CLASS_MATCH * size
        else:
            _step_many_classes(data, state, parameters, buffers, rows, training_size, weights)
            work += (_WORK_PER_MATCH + _WORK_PER_CLASS * classes) * size
    return work
