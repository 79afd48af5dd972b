"""The cut of least entropy in each of some intervals, from a stream of sorted entries."""

import math
from typing import NamedTuple

from mrtool.jit import Floats, Ints, Longs, helper, kernel

_ROUNDING = 1e-12  # scores this close, as a share, are a tie, which the leftmost cut wins


class ValueCounts(NamedTuple):
    """`counts` rows have a value and a label. The first has the position `first` in the stream."""

    first: int
    values: Floats
    labels: Ints
    counts: Longs


class Scan(NamedTuple):
    """For each interval of the stream. The class counts are matrices, with a row for each."""

    starts: Longs
    ends: Longs
    totals: Longs
    passed: Longs
    previous: Floats


class Best(NamedTuple):
    """Each interval's best cut so far. A score is the rows times their mean entropy, in nats."""

    scores: Floats
    positions: Longs
    below: Floats
    above: Floats
    left: Longs


@helper
def _spread(count: int) -> float:
    return count * math.log(count) if count > 1 else 0.0


@kernel
def scan_cuts(entries: ValueCounts, scan: Scan, best: Best, terms: Floats) -> int:
    """Carry every interval's scan on through some entries. `terms` has room for each class."""
    classes = len(terms)
    for interval in range(len(scan.starts)):
        totals = scan.totals[interval * classes : (interval + 1) * classes]
        passed = scan.passed[interval * classes : (interval + 1) * classes]
        left = rows = 0
        for label in range(classes):
            terms[label] = _spread(passed[label]) + _spread(totals[label] - passed[label])
            left += passed[label]
            rows += totals[label]
        margin = _ROUNDING * _spread(rows)
        stop = min(scan.ends[interval] - entries.first, len(entries.values))
        for at in range(max(scan.starts[interval] - entries.first, 0), stop):
            value = entries.values[at]
            if left > 0 and value > scan.previous[interval]:
                score = _spread(left) + _spread(rows - left)
                for label in range(classes):
                    score -= terms[label]
                if score < best.scores[interval] - margin:
                    best.scores[interval], best.positions[interval] = score, entries.first + at
                    best.below[interval], best.above[interval] = scan.previous[interval], value
                    for label in range(classes):
                        best.left[interval * classes + label] = passed[label]
            label = entries.labels[at]
            passed[label] += entries.counts[at]
            left += entries.counts[at]
            terms[label] = _spread(passed[label]) + _spread(totals[label] - passed[label])
            scan.previous[interval] = value
    return 0
