"""Improving one rule of a decision list by coordinate ascent, a feature at a time.

An antecedent is a matrix of features by bins, which says what bins each feature allows. The rule is
judged on one class against the rest. Its score is the log likelihood of the targets of the rows
that it matches, under their own mean, which is smoothed as if it came from just the real ones.

Changing the condition on a feature can only matter to rows that meet all the other conditions. So
one pass, over the rows that fail at most one condition, gives every feature the histogram from
which its best condition is read. The best of those changes is made, and the pass is repeated.
"""

import math
from typing import NamedTuple

import numpy as np

from mrtool.jit import Bytes, Floats, Ints, Longs, helper, kernel

BINS = 256
MISSING_BIN = 0
SUMS = 4
"""A histogram has this many sums for each bin."""
_WEIGHT, _TARGET, _OFFSET, _REAL = range(SUMS)
_MIN_IMPROVEMENT = 1e-6  # so that rounding never passes for a gain
_MIN_WEIGHT = 1e-12
_WORST = -1e300


class BinnedRows(NamedTuple):
    """Rows with a target for each class. The real ones come first, and only they have labels."""

    bins: Bytes
    """A matrix of rows by features."""
    targets: Floats
    """A matrix of rows by classes, whose rows add up to `weights`."""
    weights: Floats
    labels: Ints
    max_members: Ints
    """For each feature, the most values in a set, or 0 if it is numeric."""
    last_bins: Ints
    """For each feature, the highest bin that a condition may name. The next is for other values."""


class Goal(NamedTuple):
    """What a rule is scored by."""

    label: int
    prior_rows: float
    prior_share: float
    min_rows: int
    max_length: int
    condition_cost: float
    member_cost: float
    """The cost of each value of a set after the first, and of the second end of a range."""
    is_split: bool
    """Whether the rows that the rule leaves count too, under a share of their own. The rule must
    then have the greater share of `label`."""


class Rivals(NamedTuple):
    """The rows that a rule may take, and from which other rule it would take each."""

    rows: Longs
    owners: Ints
    """The other rule of every row."""
    offsets: Floats
    """A matrix of rules by classes: what a unit of target adds to the score when it is taken."""


class Antecedent(NamedTuple):
    """The conditions of one rule."""

    is_tested: Bytes
    """For each feature, whether it has a condition."""
    allowed: Bytes
    """A matrix of features by BINS. The row of a feature with no condition means nothing."""


class Buffers(NamedTuple):
    """Working memory, whose content does not matter between calls."""

    histograms: Floats
    """SUMS numbers for each of BINS bins of each feature."""
    totals: Floats
    """SUMS numbers, for all of the rows that the rule may take."""
    sums: Floats
    """Twice SUMS numbers."""
    tested: Ints
    """An entry for each feature."""
    trial: Bytes
    best: Bytes
    """Like `trial`, it has BINS entries, and holds one condition."""

    @classmethod
    def for_features(cls, features: int) -> "Buffers":
        """Return enough for rows of so many features."""
        return cls(
            histograms=np.empty(features * BINS * SUMS),
            totals=np.zeros(SUMS),
            sums=np.empty(2 * SUMS),
            tested=np.empty(features, np.int32),
            trial=np.empty(BINS, np.uint8),
            best=np.zeros(BINS, np.uint8),
        )


@helper
def _list_tested(antecedent: Antecedent, tested: Ints) -> int:
    """Write the features that have a condition to `tested`, and return how many."""
    length = 0
    for feature in range(len(antecedent.is_tested)):
        if antecedent.is_tested[feature]:
            tested[length] = feature
            length += 1
    return length


@helper
def _failures(bins: Bytes, allowed: Bytes, tested: Ints) -> tuple[int, int]:
    """Return how many conditions a row fails, and the feature if that is just one."""
    count, failed = 0, 0
    for at in range(len(tested)):
        feature = tested[at]
        fails = 1 - allowed[feature * BINS + bins[feature]]
        count += fails
        failed += fails * feature
    return count, failed


@kernel
def sum_by_owner(
    data: BinnedRows, rows: Longs, owners: Ints, targets: Floats, counts: Longs
) -> int:
    """Add some rows' targets and labels to two matrices of rules by classes."""
    classes = len(data.targets) // len(data.weights)
    for at in range(len(rows)):
        row = rows[at]
        for label in range(classes):
            targets[owners[row] * classes + label] += data.targets[row * classes + label]
        if row < len(data.labels):
            counts[owners[row] * classes + data.labels[row]] += 1
    return 0


@helper
def _fill_histograms(
    data: BinnedRows, goal: Goal, rivals: Rivals, allowed: Bytes, tested: Ints, histograms: Floats
) -> None:
    """Sum by bin, for each feature, the rows that meet the conditions on all other features."""
    features = len(data.last_bins)
    classes = len(data.targets) // len(data.weights)
    for feature in range(features):
        for at in range(SUMS * (data.last_bins[feature] + 2)):
            histograms[feature * BINS * SUMS + at] = 0
    for at in range(len(rivals.rows)):
        row = rivals.rows[at]
        bins = data.bins[row * features :]
        failures, failed = _failures(bins, allowed, tested)
        if failures > 1:
            continue
        targets = data.targets[row * classes :]
        offset = 0.0
        for label in range(classes):
            offset += targets[label] * rivals.offsets[rivals.owners[row] * classes + label]
        weight, target = data.weights[row], targets[goal.label]
        real = 1.0 if row < len(data.labels) else 0.0
        for feature in range(failed, failed + 1 if failures else features):
            slot = (feature * BINS + bins[feature]) * SUMS
            histograms[slot + _WEIGHT] += weight
            histograms[slot + _TARGET] += target
            histograms[slot + _OFFSET] += offset
            histograms[slot + _REAL] += real


@helper
def _add(first: Floats, second: Floats, factor: float, out: Floats) -> None:
    for at in range(SUMS):
        out[at] = first[at] + factor * second[at]


@helper
def _sum_bins(histogram: Floats, start: int, stop: int, out: Floats) -> None:
    for at in range(SUMS):
        out[at] = 0
    for number in range(start, stop):
        _add(out, histogram[number * SUMS :], 1.0, out)


@helper
def _log_likelihood(goal: Goal, weight: float, target: float, real: float) -> float:
    hits = real * min(1.0, max(0.0, target / max(weight, _MIN_WEIGHT)))
    share = (hits + goal.prior_rows * goal.prior_share) / (real + goal.prior_rows)
    return target * math.log(share) + (weight - target) * math.log(1 - share)


@helper
def _score(goal: Goal, sums: Floats, totals: Floats) -> float:
    """Return the score of a rule that matches rows with the given sums."""
    weight, target, real = sums[_WEIGHT], sums[_TARGET], sums[_REAL]
    if real < goal.min_rows:
        return _WORST
    own = _log_likelihood(goal, weight, target, real)
    offset: float = sums[_OFFSET]
    if not goal.is_split:
        return own + offset
    if target * totals[_WEIGHT] < totals[_TARGET] * weight - _MIN_IMPROVEMENT:
        return _WORST
    rest = _log_likelihood(
        goal, totals[_WEIGHT] - weight, totals[_TARGET] - target, totals[_REAL] - real
    )
    return own + rest + max(offset, 0.0)  # a split need not change the label


@helper
def _allow_range(low: int, high: int, allowed: Bytes) -> None:
    for number in range(BINS):
        allowed[number] = 1 if low <= number <= high else 0


@helper
def _range_of(allowed: Bytes, last_bin: int) -> tuple[int, int]:
    low, high = last_bin, MISSING_BIN
    for number in range(last_bin + 1):
        if allowed[number]:
            low, high = min(low, number), number
    return low, high


@helper
def _range_cost(goal: Goal, low: int, high: int, last_bin: int) -> float:
    return goal.condition_cost + (goal.member_cost if low > 1 and high < last_bin else 0.0)


@helper
def _best_range(
    goal: Goal, histogram: Floats, last_bin: int, low: int, high: int, buffers: Buffers
) -> float:
    """Put in `trial` the best range that keeps `low` or `high`, or else the missing bin alone.

    Return its score, less its cost.
    """
    sums = buffers.sums
    best = _score(goal, histogram, buffers.totals) - goal.condition_cost
    best_low, best_high = MISSING_BIN, MISSING_BIN
    for step in range(-1, 2, 2):
        _sum_bins(histogram, 0, 0, sums)
        for moved in range(low if step > 0 else high, last_bin + 1 if step > 0 else 0, step):
            _add(sums, histogram[moved * SUMS :], 1.0, sums)
            start, end = (low, moved) if step > 0 else (moved, high)
            if start > 1 or end < last_bin:  # a model's file has no way to say "any number"
                score = _score(goal, sums, buffers.totals) - _range_cost(goal, start, end, last_bin)
                if score > best + _MIN_IMPROVEMENT:
                    best, best_low, best_high = score, start, end
    _allow_range(best_low, best_high, buffers.trial)
    return best


@helper
def _best_set(
    goal: Goal, histogram: Floats, last_bin: int, max_members: int, buffers: Buffers
) -> float:
    """Put in `trial` the best of the sets on a greedy path. Return its score, less its cost.

    The path goes on past a value that does not pay, as a set may gain most from its last value.
    """
    sums, with_value = buffers.sums, buffers.sums[SUMS:]
    _sum_bins(histogram, 0, 0, sums)
    sizes = buffers.trial  # until the end, the size of the set when each value joined it, or 0
    _allow_range(1, 0, sizes)
    best, best_size = _WORST, 0
    for size in range(1, max_members + 1):
        chosen, chosen_score = -1, -math.inf
        for number in range(last_bin + 1):
            if histogram[number * SUMS + _REAL] > 0 and not sizes[number]:
                _add(sums, histogram[number * SUMS :], 1.0, with_value)
                score = _score(goal, with_value, buffers.totals)
                if score > chosen_score + _MIN_IMPROVEMENT:
                    chosen, chosen_score = number, score
        if chosen < 0:
            break
        sizes[chosen] = size
        _add(sums, histogram[chosen * SUMS :], 1.0, sums)
        score = chosen_score - goal.condition_cost - (size - 1) * goal.member_cost
        if score > best + _MIN_IMPROVEMENT:
            best, best_size = score, size
    for number in range(last_bin + 1):
        buffers.trial[number] = 1 if 0 < sizes[number] <= best_size else 0
    return best


@helper
def _present_score(
    data: BinnedRows, goal: Goal, feature: int, allowed: Bytes, buffers: Buffers
) -> float:
    """Return the score with a feature's present condition, less the cost of that condition."""
    last_bin = data.last_bins[feature]
    sums = buffers.sums
    _sum_bins(buffers.histograms, 0, 0, sums)
    size = 0
    for number in range(last_bin + 1):
        if allowed[number]:
            _add(sums, buffers.histograms[(feature * BINS + number) * SUMS :], 1.0, sums)
            size += 1
    cost = goal.condition_cost + (size - 1) * goal.member_cost
    if data.max_members[feature] == 0:
        low, high = _range_of(allowed, last_bin)
        cost = _range_cost(goal, low, high, last_bin)
    return _score(goal, sums, buffers.totals) - cost


@helper
def _best_condition(
    data: BinnedRows, goal: Goal, feature: int, antecedent: Antecedent, buffers: Buffers
) -> float:
    """Put a feature's best condition in `trial`, and return its score less its cost."""
    last_bin = data.last_bins[feature]
    histogram = buffers.histograms[feature * BINS * SUMS :]
    if data.max_members[feature]:
        return _best_set(goal, histogram, last_bin, data.max_members[feature], buffers)
    low, high = 1, last_bin
    if antecedent.is_tested[feature] and not antecedent.allowed[feature * BINS + MISSING_BIN]:
        low, high = _range_of(antecedent.allowed[feature * BINS :], last_bin)
    return _best_range(goal, histogram, last_bin, low, high, buffers)


@helper
def _make_best_change(
    data: BinnedRows, goal: Goal, rivals: Rivals, antecedent: Antecedent, buffers: Buffers
) -> int:
    """Add, change or drop the one condition that raises a rule's score most. Return 0 if none does.

    A rule that is too long always loses a condition. A call with no conditions fills in the totals.
    """
    length = _list_tested(antecedent, buffers.tested)
    tested = buffers.tested[:length]
    _fill_histograms(data, goal, rivals, antecedent.allowed, tested, buffers.histograms)
    if length == 0:
        _sum_bins(buffers.histograms, 0, data.last_bins[0] + 2, buffers.totals)
    is_too_long = length > goal.max_length
    best_gain = -math.inf if is_too_long else _MIN_IMPROVEMENT
    best_feature, drops = -1, False
    for feature in range(len(data.last_bins)):
        histogram = buffers.histograms[feature * BINS * SUMS :]
        _sum_bins(histogram, 0, data.last_bins[feature] + 2, buffers.sums)
        present = without = _score(goal, buffers.sums, buffers.totals)
        if antecedent.is_tested[feature]:
            present = _present_score(
                data, goal, feature, antecedent.allowed[feature * BINS :], buffers
            )
            if length > 1 and without - present > best_gain:
                best_gain, best_feature, drops = without - present, feature, True
        if length - antecedent.is_tested[feature] < goal.max_length:
            gain = _best_condition(data, goal, feature, antecedent, buffers) - present
            if gain > best_gain + _MIN_IMPROVEMENT:
                best_gain, best_feature, drops = gain, feature, False
                for number in range(BINS):
                    buffers.best[number] = buffers.trial[number]
    if best_feature < 0:
        return 0
    antecedent.is_tested[best_feature] = 0 if drops else 1
    for number in range(BINS):
        antecedent.allowed[best_feature * BINS + number] = buffers.best[number]
    return 1


@kernel
def improve_antecedent(
    data: BinnedRows,
    goal: Goal,
    rivals: Rivals,
    antecedent: Antecedent,
    buffers: Buffers,
    max_changes: int,
) -> int:
    """Change an antecedent until no change of one condition helps, and return how many were made.

    For a split, it must start with no conditions.
    """
    changes = 0
    while changes < max_changes and _make_best_change(data, goal, rivals, antecedent, buffers):
        changes += 1
    return changes
