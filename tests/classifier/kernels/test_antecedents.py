from itertools import combinations

import numpy as np
import pytest

from mrtool.classifier.kernels.antecedents import (
    BINS,
    Antecedent,
    Buffers,
    Goal,
    Rivals,
    improve_antecedent,
    sum_by_owner,
)
from tests.support.guides import random_guide

pytestmark = pytest.mark.oracle


def test_sums_by_owner():
    guide, random = random_guide(0), np.random.default_rng(0)
    size, real = len(guide.weights), len(guide.labels)
    rows, owners = np.arange(0, size, 3), random.integers(4, size=size, dtype=np.int32)
    targets, counts = np.zeros((4, 3)), np.zeros((4, 3), np.int64)
    sum_by_owner(guide, rows, owners, targets, counts)
    for owner in range(4):
        own = rows[owners[rows] == owner]
        assert targets[owner] == pytest.approx(guide.targets[own].sum(axis=0))
        assert counts[owner].tolist() == [
            (guide.labels[own[own < real]] == n).sum() for n in range(3)
        ]


def improved(guide, goal, rivals, conditions):
    features = len(guide.last_bins)
    antecedent = Antecedent(np.zeros(features, np.uint8), np.zeros((features, BINS), np.uint8))
    for feature, bins in conditions.items():
        antecedent.is_tested[feature] = antecedent.allowed[feature, bins] = 1
    improve_antecedent(guide, goal, rivals, antecedent, Buffers.for_features(features), 100)
    tested = np.flatnonzero(antecedent.is_tested).tolist()
    return {at: np.flatnonzero(antecedent.allowed[at]).tolist() for at in tested}


def plain_score(guide, goal, rivals, conditions):
    def log_likelihood(rows):
        weight, target = guide.weights[rows].sum(), guide.targets[rows, goal.label].sum()
        real = (rows < len(guide.labels)).sum()
        hits = real * target / weight if len(rows) else 0
        share = (hits + goal.prior_rows * goal.prior_share) / (real + goal.prior_rows)
        return target * np.log(share) + (weight - target) * np.log(1 - share)

    def mean(rows):
        return guide.targets[rows, goal.label].sum() / guide.weights[rows].sum()

    rows, cost = rivals.rows, 0
    for at, bins in conditions.items():
        rows = rows[np.isin(guide.bins[rows, at], bins)]
        has_two_ends = bins[0] > 1 and bins[-1] < guide.last_bins[at]
        members = len(bins) - 1 if guide.max_members[at] else has_two_ends
        cost += goal.condition_cost + goal.member_cost * members
    if (rows < len(guide.labels)).sum() < goal.min_rows:
        return -np.inf
    offset = (guide.targets[rows] * rivals.offsets[rivals.owners[rows]]).sum()
    if not goal.is_split:
        return log_likelihood(rows) + offset - cost
    if mean(rows) < mean(rivals.rows):
        return -np.inf
    rest = np.setdiff1d(rivals.rows, rows)
    return log_likelihood(rows) + log_likelihood(rest) + max(offset, 0) - cost


def neighbours(guide, conditions, max_length):
    """What one change can reach: a condition less, one value, or a range that keeps an end."""
    if len(conditions) > 1:
        for kept in combinations(conditions.items(), len(conditions) - 1):
            yield dict(kept)
    for at, last in enumerate(guide.last_bins.tolist()):
        if at not in conditions and len(conditions) == max_length:
            continue
        present = conditions[at] if conditions.get(at, [0]) != [0] else [1, last]
        if guide.max_members[at]:
            options = [[value] for value in range(last + 1)]
        else:
            ends = [(present[0], end) for end in range(present[0], last + 1)]
            ends += [(start, present[-1]) for start in range(1, present[-1] + 1)]
            options = [
                [0],
                *([*range(low, high + 1)] for low, high in ends if high - low < last - 1),
            ]
        yield from (conditions | {at: bins} for bins in options)


@pytest.mark.parametrize("is_split", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_no_single_change_improves_the_result(seed, is_split):
    guide, random = random_guide(seed), np.random.default_rng(seed)
    size = len(guide.weights)
    goal = Goal(seed % 3, 1.0, 0.3, 5, 2, 0.1, 0.03, is_split)
    offsets = random.normal(0, 0.05, (2, 3)) + (0 if is_split else 0.6)
    owners = random.integers(2, size=size, dtype=np.int32)
    rivals = Rivals(np.flatnonzero(random.random(size) < 0.9), owners, offsets)
    too_long = {0: [1, 2, 3, 4], 1: [2, 3, 4, 5], 2: [1, 2]}
    found = improved(guide, goal, rivals, {} if is_split else too_long)
    score = plain_score(guide, goal, rivals, found)
    assert 1 <= len(found) <= 2
    assert score > -np.inf
    assert all(len(found.get(at, [])) <= guide.max_members[at] for at in (2, 3))
    for other in neighbours(guide, found, 2):
        assert plain_score(guide, goal, rivals, other) <= score + 1e-5


def test_a_split_finds_a_planted_set_and_range():
    guide = random_guide(0)
    is_hit = np.isin(guide.bins[:, 3], [1, 4]) & np.isin(guide.bins[:, 0], [2, 3, 4])
    shares = np.where(is_hit[:, None], [0.9, 0.05, 0.05], [0.1, 0.45, 0.45])
    guide = guide._replace(targets=shares * guide.weights[:, None])
    rivals = Rivals(np.arange(len(is_hit)), np.zeros(len(is_hit), np.int32), np.zeros((1, 3)))
    goal = Goal(0, 1.0, 0.3, 1, 4, 0.1, 0.03, is_split=True)
    assert improved(guide, goal, rivals, {}) == {0: [2, 3, 4], 3: [1, 4]}
