"""One step of boosting: grow a rule on a random part of the rows, then weigh it on all of them."""

import math
from typing import NamedTuple

from mrtool.classifier.kernels.bitsets import Items
from mrtool.jit import Floats, Ints, helper, kernel, scramble

_LEAST_GROWTH = 1.0001  # so that rounding never adds an item that changes nothing


class BoostingData(NamedTuple):
    """`codes` has one column after another. Column c has the items from `first_items[c]`."""

    codes: Ints
    labels: Ints
    items: Items
    first_items: Ints


class Fit(NamedTuple):
    """Each row's probability of each class, and each class's total of absolute errors."""

    probabilities: Floats
    errors: Floats


class Knobs(NamedTuple):
    rate: float
    penalty: float
    row_share: float
    column_share: float
    item_share: float


class BoostingBuffers(NamedTuple):
    rows: Ints
    slopes: Floats
    """For each of `rows`, the gradient and the curvature."""
    sums: Floats
    """The same, totalled for each code of a column."""


@helper
def _uniform(seed: int, draw: int) -> float:
    return (scramble(seed + draw) & 0xFFFFFFFF) / 2**32


@helper
def _draw_class(fit: Fit, seed: int) -> int:
    """A class, the likelier the more wrongly it is predicted."""
    total = 0.0
    for label in range(len(fit.errors)):
        total += fit.errors[label]
    total *= _uniform(seed, -1)
    for label in range(len(fit.errors)):
        total -= fit.errors[label]
        if total <= 0:
            return label
    return 0


@helper
def _column(sample: BoostingData, column: int) -> Ints:
    return sample.codes[column * len(sample.labels) : (column + 1) * len(sample.labels)]


@helper
def _best_item(
    sample: BoostingData, column: int, size: int, knobs: Knobs, room: BoostingBuffers, seed: int
) -> tuple[float, int]:
    """The gain and the number of the item of a column that best narrows the first `size` rows."""
    first, past = sample.first_items[column], sample.first_items[column + 1]
    codes, sums, highest = _column(sample, column), room.sums, 0
    for item in range(first, past):
        highest = max(highest, sample.items.highs[item])
    for at in range(2 * highest + 4):
        sums[at] = 0
    for at in range(size):
        slot = 2 * min(codes[room.rows[at]], highest + 1) + 2
        sums[slot] += room.slopes[2 * at]
        sums[slot + 1] += room.slopes[2 * at + 1]
    for at in range(2, 2 * highest + 4):
        sums[at] += sums[at - 2]
    best, chosen = 0.0, -1
    for item in range(first, past):
        low, high = 2 * sample.items.lows[item], 2 * sample.items.highs[item] + 2
        gradient = sums[high] - sums[low]
        gain = gradient * gradient / (sums[high + 1] - sums[low + 1] + knobs.penalty)
        if gain > best and _uniform(seed, item) < knobs.item_share:
            best, chosen = gain, item
    return best, chosen


@helper
def _keep_rows(sample: BoostingData, item: int, size: int, room: BoostingBuffers) -> int:
    codes, kept = _column(sample, sample.items.columns[item]), 0
    low, high = sample.items.lows[item], sample.items.highs[item]
    for at in range(size):
        row = room.rows[at]
        room.rows[kept] = row
        room.slopes[2 * kept] = room.slopes[2 * at]
        room.slopes[2 * kept + 1] = room.slopes[2 * at + 1]
        kept += (low <= codes[row]) & (codes[row] <= high)
    return kept


@helper
def _grow(
    sample: BoostingData, fit: Fit, knobs: Knobs, room: BoostingBuffers, seed: int, body: Ints
) -> int:
    """Add items to `body` while they raise the gain for one class. Return how many."""
    label, classes, size = _draw_class(fit, seed), len(fit.errors), 0
    for row in range(len(sample.labels)):
        chance = fit.probabilities[row * classes + label]
        room.rows[size] = row
        room.slopes[2 * size] = (sample.labels[row] == label) - chance
        room.slopes[2 * size + 1] = chance * (1 - chance)
        size += _uniform(seed, row) < knobs.row_share
    best, columns = 0.0, len(sample.first_items) - 1
    for length in range(len(body)):
        seed, chosen = scramble(seed + 1), -1
        best *= _LEAST_GROWTH
        for column in range(columns):
            if _uniform(seed, -1 - column) < knobs.column_share:
                gain, item = _best_item(sample, column, size, knobs, room, seed)
                if gain > best:
                    best, chosen = gain, item
        if chosen < 0:
            return length
        body[length] = chosen
        size = _keep_rows(sample, chosen, size, room)
    return len(body)


@helper
def _weigh(
    sample: BoostingData, fit: Fit, knobs: Knobs, rows: Ints, sums: Floats, out: Floats
) -> None:
    """A Newton step for each class."""
    classes = len(out)
    for label in range(classes):
        out[label] = sums[label] = 0
    for at in range(len(rows)):
        chances = fit.probabilities[rows[at] * classes :]
        out[sample.labels[rows[at]]] += 1
        for label in range(classes):
            out[label] -= chances[label]
            sums[label] += chances[label] * (1 - chances[label])
    for label in range(classes):
        out[label] *= knobs.rate / (sums[label] + knobs.penalty)


@helper
def _apply(sample: BoostingData, fit: Fit, rows: Ints, weights: Floats, factors: Floats) -> None:
    classes = len(weights)
    for label in range(classes):
        factors[label] = math.exp(weights[label])
    for at in range(len(rows)):
        chances, own = fit.probabilities[rows[at] * classes :], sample.labels[rows[at]]
        total = 0.0
        for label in range(classes):
            total += chances[label] * factors[label]
        scale = 1 / total
        for label in range(classes):
            new = max(chances[label] * factors[label] * scale, 1e-100)
            fit.errors[label] += chances[label] - new if label == own else new - chances[label]
            chances[label] = new


@kernel
def boost(
    sample: BoostingData,
    fit: Fit,
    knobs: Knobs,
    room: BoostingBuffers,
    seed: int,
    bodies: Ints,
    weights: Floats,
) -> int:
    """Take a step for each row of the matrices `bodies`, which is all -1, and `weights`."""
    classes = len(fit.errors)
    steps = len(weights) // classes
    longest = len(bodies) // steps
    for step in range(steps):
        body = bodies[step * longest : (step + 1) * longest]
        length, size = _grow(sample, fit, knobs, room, scramble(seed + step), body), 0
        for row in range(len(sample.labels)):
            room.rows[size] = row
            size += 1
        for at in range(length):
            size = _keep_rows(sample, body[at], size, room)
        own = weights[step * classes : (step + 1) * classes]
        _weigh(sample, fit, knobs, room.rows[:size], room.sums, own)
        _apply(sample, fit, room.rows[:size], own, room.sums)
    return 0
