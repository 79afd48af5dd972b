"""The inner loop of Fayyad-Irani discretization: the cut point of least class entropy.

The input is a stream of entries (value, label, count), which may come in any number of chunks. An
interval is a range of positions in that stream, within which the values ascend. One pass finds the
best cut point of every interval at once.

A cut's score is the sum, over its two sides, of rows times class entropy. For a side with n rows,
of which n_c have class c, that is n ln n - sum(n_c ln n_c). Passing an entry changes the term of
only one class, so the others are kept.
"""

import math
from typing import NamedTuple

from mrtool.jit import Floats, Ints, Longs, helper, kernel

# Scores that differ by less than this share of n ln n are a tie, which the leftmost cut wins.
_TIE_TOLERANCE = 1e-12


class ValueCounts(NamedTuple):
    """A chunk of entries: `counts[i]` rows have `values[i]` and `labels[i]`."""

    position: int
    """Where the chunk starts in the stream."""
    values: Floats
    labels: Ints
    counts: Longs


class IntervalScans(NamedTuple):
    """The intervals to be cut, and how far the scan of each has come."""

    starts: Longs
    ends: Longs
    totals: Longs
    """A matrix of each interval's rows in each class."""
    passed: Longs
    """The same for the entries that have been scanned. It starts as zeros."""
    last_values: Floats
    """The value of the latest entry that has been scanned."""


class BestCuts(NamedTuple):
    """Each interval's best cut so far, which lies between the values `below` and `above`."""

    scores: Floats
    """In nats. They start as infinity, and stay so in an interval that has only one value."""
    positions: Longs
    """The position in the stream of the first entry above the cut."""
    below: Floats
    above: Floats
    left_counts: Longs
    """A matrix of the rows of each class that are below the cut."""


class SlackScans(NamedTuple):
    """Cuts at `positions`, each of which may move within the entries from its start to its end."""

    starts: Longs
    positions: Longs
    ends: Longs
    """Once a cut's slack is known, its scan sets this to 0."""
    gains: Longs
    """A matrix of what each cut gains by having a row of each class below it, and not above."""
    losses: Longs
    """What is lost by moving the cut to where the scan is. At first that is its start."""
    last_values: Floats
    """The value of the latest entry that has been scanned. They start as minus infinity."""
    low: Floats
    high: Floats
    """The result: the cut may be from `low` up to, but not including, `high`."""


@helper
def _n_log_n(count: int) -> float:
    return count * math.log(count) if count > 1 else 0.0


@kernel
def scan_cuts(entries: ValueCounts, scans: IntervalScans, best: BestCuts, terms: Floats) -> int:
    """Carry the scan of every interval on through a chunk, and update its best cut.

    `terms` is working memory, with one entry for each class.
    """
    classes = len(terms)
    for interval in range(len(scans.starts)):
        totals = scans.totals[interval * classes : (interval + 1) * classes]
        passed = scans.passed[interval * classes : (interval + 1) * classes]
        left_rows = rows = 0
        for label in range(classes):
            terms[label] = _n_log_n(passed[label]) + _n_log_n(totals[label] - passed[label])
            left_rows += passed[label]
            rows += totals[label]
        margin = _TIE_TOLERANCE * _n_log_n(rows)
        start = max(scans.starts[interval] - entries.position, 0)
        stop = min(scans.ends[interval] - entries.position, len(entries.values))
        for at in range(start, stop):
            value = entries.values[at]
            if left_rows > 0 and value > scans.last_values[interval]:
                score = _n_log_n(left_rows) + _n_log_n(rows - left_rows)
                for label in range(classes):
                    score -= terms[label]
                if score < best.scores[interval] - margin:
                    best.scores[interval] = score
                    best.positions[interval] = entries.position + at
                    best.below[interval] = scans.last_values[interval]
                    best.above[interval] = value
                    for label in range(classes):
                        best.left_counts[interval * classes + label] = passed[label]
            label = entries.labels[at]
            passed[label] += entries.counts[at]
            left_rows += entries.counts[at]
            terms[label] = _n_log_n(passed[label]) + _n_log_n(totals[label] - passed[label])
            scans.last_values[interval] = value
    return 0


@kernel
def scan_slack(entries: ValueCounts, scans: SlackScans, classes: int, max_loss: int) -> int:
    """Carry on finding how far each cut can move either way before it loses over `max_loss`."""
    for cut in range(len(scans.starts)):
        start = max(scans.starts[cut] - entries.position, 0)
        stop = min(scans.ends[cut] - entries.position, len(entries.values))
        for at in range(start, stop):
            value = entries.values[at]
            position = entries.position + at
            is_barrier = value > scans.last_values[cut] and scans.losses[cut] > max_loss
            if position == scans.starts[cut] or (is_barrier and position < scans.positions[cut]):
                scans.low[cut] = value
            elif is_barrier:
                scans.ends[cut] = 0
                break
            scans.high[cut] = value
            scans.last_values[cut] = value
            scans.losses[cut] -= (
                entries.counts[at] * scans.gains[cut * classes + entries.labels[at]]
            )
    return 0
