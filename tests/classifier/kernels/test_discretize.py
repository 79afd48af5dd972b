"""The scan for cut points, against trying every cut."""

import math
from collections import Counter

import numpy as np
import pytest

from mrtool.classifier.kernels.discretize import BestCuts, IntervalScans, ValueCounts, scan_cuts
from tests.support.classifier_oracle import entropy

pytestmark = pytest.mark.oracle
CLASSES = 3


def scan(intervals, chunk_size):
    """Return the best cuts of some lists of (value, label), and the values of the whole stream."""
    entries, bounds = [], [0]
    for rows in intervals:
        entries += [(*pair, count) for pair, count in sorted(Counter(rows).items())]
        bounds.append(len(entries))
    values, labels, counts = zip(*entries, strict=True)
    values, labels, counts = np.float64(values), np.int32(labels), np.int64(counts)
    totals = np.array([np.bincount([y for _, y in rows], minlength=CLASSES) for rows in intervals])
    size = len(intervals)
    scans = IntervalScans(
        np.int64(bounds[:-1]), np.int64(bounds[1:]), totals, np.zeros_like(totals), np.zeros(size)
    )
    best = BestCuts(
        scores=np.full(size, np.inf),
        positions=np.zeros(size, np.int64),
        below=np.zeros(size),
        above=np.zeros(size),
        left_counts=np.zeros_like(totals),
    )
    for start in range(0, len(entries), chunk_size):
        some = slice(start, start + chunk_size)
        chunk = ValueCounts(start, values[some], labels[some], counts[some])
        scan_cuts(chunk, scans, best, np.empty(CLASSES))
    return best, values


def score_of(rows, cut):
    sides = [y for x, y in rows if x <= cut], [y for x, y in rows if x > cut]
    return sum(len(side) * entropy(side) for side in sides) * math.log(2)


@pytest.mark.parametrize("chunk_size", [1, 7, 1000])
@pytest.mark.parametrize("seed", range(6))
def test_it_finds_the_cut_of_least_entropy_in_each_interval(seed, chunk_size):
    random = np.random.default_rng(seed)
    intervals = []
    for size in (5, 60, 12):
        labels = random.integers(CLASSES, size=size)
        values = (labels + random.normal(size=size)).round(1)
        intervals.append(list(zip(values.tolist(), labels.tolist(), strict=True)))
    best, stream = scan(intervals, chunk_size)
    for at, rows in enumerate(intervals):
        distinct = sorted({x for x, _ in rows})
        below = min(distinct[:-1], key=lambda cut, rows=rows: round(score_of(rows, cut), 9))
        above = distinct[distinct.index(below) + 1]
        assert (best.below[at], best.above[at]) == (below, above)
        assert stream[best.positions[at] - 1 :][:2].tolist() == [below, above]
        assert best.scores[at] == pytest.approx(score_of(rows, below), abs=1e-9)
        left = [y for x, y in rows if x <= below]
        assert best.left_counts[at].tolist() == np.bincount(left, minlength=CLASSES).tolist()


def test_the_leftmost_cut_wins_a_tie_and_one_value_has_no_cut():
    best, _ = scan([[(1, 0), (2, 1), (3, 1), (4, 0)], [(5, 0), (5, 1)]], chunk_size=3)
    assert (best.below[0], best.above[0]) == (1, 2)
    assert best.scores[1] == math.inf
