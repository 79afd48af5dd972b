"""Growing the antecedent of one boosted rule, from histograms of a sample's derivatives.

For some rows whose gradients sum to G and whose hessians sum to H, the gain is
G * G / (H + penalty). The condition that raises the gain most is added, again and again. The
antecedent is then cut back to the length at which its gain is furthest above its conditions' cost.

A row's gradient and hessian are whole numbers of a small unit, packed in the two halves of one
word. So one addition sums both, and sums are exact.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, scramble

MAX_BINS = 256
HISTOGRAMS = 4
"""One pass over a sample fills this many, which shares its reads and overlaps its writes."""
MAX_MEMBERS = 8
"""The most values in a set."""
FEATURE, LOW, HIGH, OTHER_MEMBERS = range(4)
CONDITION_WIDTH = OTHER_MEMBERS + MAX_MEMBERS - 1
"""A condition is this many integers. A row meets it if its bin for the FEATURE is from LOW to HIGH,
or is among the rest. Those are the other members of a set, padded with UNUSED."""
UNUSED = -1
MIN_GAIN_RATIO = 1.05
"""A condition must multiply the gain by this, so that none is added that changes little."""
LOOKAHEAD = 2
"""A condition that does not pay may lead to one that does, so this many are tried."""
_WORK_PER_FEATURE = 100
_WORK_PER_BIN = 6
_WORK_PER_MEMBER = 4  # for each bin
_WORK_PER_FILTERED_ROW = 3


class BoostingRows(NamedTuple):
    """Rows whose cells are bins. Bin 0 is a missing cell, and no condition has the last bin."""

    bins: Bytes
    """A matrix of features by rows, and then 64 bytes of any value."""
    labels: Ints
    training_rows: int
    """The rows after these are held out: they are predicted, but nothing is learnt from them."""
    bin_counts: Ints
    """For each feature, the number of bins that conditions may have."""
    max_members: Ints
    """For each feature, the most values in a set, or 0 if it is numeric."""


class Hyperparameters(NamedTuple):
    """How rules are grown and weighted. Costs are in units of the gain that chance would give."""

    learning_rate: float
    l2_penalty: float
    l1_penalty: float
    """How many standard errors are taken off a rule's gradient."""
    condition_cost: float
    member_cost: float
    """The cost of each value in a set after the first."""
    feature_share: float
    condition_share: float
    """The chances that the search for a condition looks at a feature, and at one of its choices."""


class Sample(NamedTuple):
    """The first `size` of `rows`, with their packed derivatives for one class."""

    rows: Ints
    derivatives: Longs
    size: int
    l2_penalty: float
    chance_gain: float
    """The mean gain of a rule that matches rows at random. Like the penalty, it is in units."""


class SearchBuffers(NamedTuple):
    """Working memory, whose content does not matter between calls."""

    features: Ints
    """Room for every feature, and for HISTOGRAMS more."""
    histograms: Longs
    """A matrix of HISTOGRAMS by MAX_BINS packed sums of derivatives."""
    is_met: Bytes
    """Whether each of MAX_BINS bins meets a condition."""
    candidate: Ints
    """One condition."""


@helper
def uniform(seed: int, draw: int) -> float:
    """Return a number in [0, 1) that looks random, and is fixed by the seed and the draw."""
    return (scramble(seed + draw) & 0xFFFFFFFF) / 2**32


@helper
def pack_derivatives(gradient: float, hessian: float) -> int:
    """Return one word for both. Summed over a sample, the size of each must be under 2 ** 31."""
    return (int(gradient) << 32) + int(hessian)


@helper
def feature_bins(data: BoostingRows, feature: int) -> Bytes:
    """Return a view that starts with the bins of one feature."""
    return data.bins[feature * len(data.labels) :]


@helper
def _gain(packed: int, sample: Sample) -> float:
    gradient = float(packed >> 32)
    return gradient * gradient / ((packed & 0xFFFFFFFF) + sample.l2_penalty)


@helper
def _gains_over(packed: int, sample: Sample, to_beat: float) -> bool:
    """Tell whether the gain is over `to_beat`. Few are, and the rest need no division."""
    gradient, hessian = float(packed >> 32), (packed & 0xFFFFFFFF) + sample.l2_penalty
    return gradient * gradient > to_beat * hessian and _gain(packed, sample) > to_beat


@helper
def _set_range(condition: Ints, low: int, high: int) -> None:
    condition[LOW] = low
    condition[HIGH] = high
    for at in range(OTHER_MEMBERS, CONDITION_WIDTH):
        condition[at] = UNUSED


@helper
def _best_range(
    histogram: Longs, sample: Sample, share: float, seed: int, to_beat: float, condition: Ints
) -> float:
    """Find a numeric feature's best condition, if any gains over `to_beat`. Return the best gain.

    The choices are a random share of: being missing, and either side of each cut.
    """
    last = len(histogram) - 1
    if _gains_over(histogram[0], sample, to_beat) and uniform(seed, 0) < share:
        to_beat = _gain(histogram[0], sample)
        _set_range(condition, 0, 0)
    total = 0
    for at in range(1, last + 1):
        total += histogram[at]
    below = 0
    for cut in range(1, last):
        below += histogram[cut]
        if _gains_over(below, sample, to_beat) and uniform(seed, cut) < share:
            to_beat = _gain(below, sample)
            _set_range(condition, 1, cut)
        if _gains_over(total - below, sample, to_beat) and uniform(seed, -cut) < share:
            to_beat = _gain(total - below, sample)
            _set_range(condition, cut + 1, last)
    return to_beat


@helper
def _best_set(
    histogram: Longs, sample: Sample, sign: int, max_members: int, cost: float, condition: Ints
) -> float:
    """Gather values whose gradients have one sign, while each gains more than its cost.

    Return the gain less the costs. The chosen values are emptied in the histogram.
    """
    total = 0
    gain = 0.0
    size = 0
    while size < max_members:
        to_beat = gain + cost if size else 0.0
        best = UNUSED
        for value in range(len(histogram)):
            joined = total + histogram[value]
            if _gains_over(joined, sample, to_beat) and (histogram[value] >> 32) * sign > 0:
                to_beat, best = _gain(joined, sample), value
        if best == UNUSED:
            break
        if size == 0:
            _set_range(condition, best, best)
        else:
            condition[OTHER_MEMBERS + size - 1] = best
        gain = to_beat
        total += histogram[best]
        histogram[best] = 0
        size += 1
    return gain - cost * max(size - 1, 0)


@helper
def _best_of_feature(
    histogram: Longs,
    max_members: int,
    sample: Sample,
    parameters: Hyperparameters,
    candidate: Ints,
    seed: int,
    to_beat: float,
    condition: Ints,
) -> float:
    """Replace `condition` if one on this feature gains over `to_beat`. Return the best gain."""
    share = parameters.condition_share
    if max_members == 0:
        return _best_range(histogram, sample, share, seed, to_beat, condition)
    cost = parameters.member_cost * sample.chance_gain
    for sign in range(-1, 2, 2):
        if uniform(seed, sign) < share:
            gain = _best_set(histogram, sample, sign, max_members, cost, candidate)
            if gain > to_beat:
                to_beat = gain
                for at in range(LOW, CONDITION_WIDTH):
                    condition[at] = candidate[at]
    return to_beat


@helper
def _draw_features(data: BoostingRows, share: float, seed: int, features: Ints) -> int:
    """Write a random share of the features, and return how many.

    They start from a random one, which is always among them. It also pads the end.
    """
    total = len(data.bin_counts)
    first = int(total * uniform(seed, -1))
    count = 0
    for offset in range(total):
        feature = first + offset if first + offset < total else first + offset - total
        features[count] = feature
        count += 1 if offset == 0 or uniform(seed, feature) < share else 0
    for at in range(count, count + HISTOGRAMS):
        features[at] = first
    return count


@helper
def _fill_histograms(
    data: BoostingRows, features: Ints, sample: Sample, size: int, histograms: Longs
) -> None:
    """Sum the derivatives of the first `size` rows by bin, for the first HISTOGRAMS features."""
    for number in range(HISTOGRAMS):
        for at in range(data.bin_counts[features[number]] + 1):
            histograms[number * MAX_BINS + at] = 0
    first, second = feature_bins(data, features[0]), feature_bins(data, features[1])
    third, fourth = feature_bins(data, features[2]), feature_bins(data, features[3])
    for at in range(size):
        row, derivatives = sample.rows[at], sample.derivatives[at]
        histograms[first[row]] += derivatives
        histograms[MAX_BINS + second[row]] += derivatives
        histograms[2 * MAX_BINS + third[row]] += derivatives
        histograms[3 * MAX_BINS + fourth[row]] += derivatives


@helper
def _best_condition(
    data: BoostingRows,
    sample: Sample,
    size: int,
    parameters: Hyperparameters,
    buffers: SearchBuffers,
    seed: int,
    to_beat: float,
    condition: Ints,
) -> tuple[float, int]:
    """Write the best condition for the first `size` rows, and return its gain and the work done.

    If none gains over `to_beat`, its FEATURE is UNUSED.
    """
    condition[FEATURE] = UNUSED
    work = 0
    for at in range(_draw_features(data, parameters.feature_share, seed, buffers.features)):
        if at % HISTOGRAMS == 0:
            _fill_histograms(data, buffers.features[at:], sample, size, buffers.histograms)
            work += HISTOGRAMS * size
        feature = buffers.features[at]
        start, bins = at % HISTOGRAMS * MAX_BINS, data.bin_counts[feature]
        max_members = data.max_members[feature]
        gain = _best_of_feature(
            buffers.histograms[start : start + bins],
            max_members,
            sample,
            parameters,
            buffers.candidate,
            scramble(seed + feature),
            to_beat,
            condition,
        )
        work += _WORK_PER_FEATURE + bins * (_WORK_PER_BIN + _WORK_PER_MEMBER * max_members)
        if gain > to_beat:
            to_beat = gain
            condition[FEATURE] = feature
    return to_beat, work


@helper
def _filter_sample(
    data: BoostingRows, condition: Ints, sample: Sample, size: int, is_met: Bytes
) -> tuple[int, int]:
    """Move those of the first `size` rows that meet a condition to the front.

    Return how many they are, and the sum of their derivatives.
    """
    low, high = condition[LOW], condition[HIGH]
    for at in range(data.bin_counts[condition[FEATURE]] + 1):
        is_met[at] = 1 if low <= at <= high else 0
    for at in range(OTHER_MEMBERS, CONDITION_WIDTH):
        if condition[at] != UNUSED:
            is_met[condition[at]] = 1
    bins = feature_bins(data, condition[FEATURE])
    kept = 0
    for at in range(size):
        # A branch here would be unpredictable. So every row is copied, and the next one overwrites
        # it unless it meets the condition.
        row = sample.rows[at]
        sample.rows[kept] = row
        sample.derivatives[kept] = sample.derivatives[at]
        kept += is_met[bins[row]]
    total = 0
    for at in range(kept):
        total += sample.derivatives[at]
    return kept, total


@helper
def grow_antecedent(
    data: BoostingRows,
    sample: Sample,
    parameters: Hyperparameters,
    buffers: SearchBuffers,
    seed: int,
    antecedent: Ints,
) -> tuple[int, int]:
    """Write conditions to `antecedent`. Return how many of them to keep, and the work done."""
    size = sample.size
    gain = costs = best_net_gain = 0.0
    best_length = work = 0
    for length in range(len(antecedent) // CONDITION_WIDTH):
        if length >= best_length + LOOKAHEAD:
            break
        condition = antecedent[length * CONDITION_WIDTH :]
        seed = scramble(seed + 1)
        best_gain, search_work = _best_condition(
            data, sample, size, parameters, buffers, seed, gain * MIN_GAIN_RATIO, condition
        )
        work += search_work
        if condition[FEATURE] == UNUSED:
            break
        work += _WORK_PER_FILTERED_ROW * size
        size, total = _filter_sample(data, condition, sample, size, buffers.is_met)
        gain = _gain(total, sample)
        costs += gain - best_gain  # which is what the members of a set cost
        if gain - costs > best_net_gain:
            best_net_gain, best_length = gain - costs, length + 1
        costs += parameters.condition_cost * sample.chance_gain
    return best_length, work
