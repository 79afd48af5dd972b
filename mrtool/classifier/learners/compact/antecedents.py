"""The best conditions for one rule of a list: to split another's rows, or to do its own job."""

from typing import NamedTuple

import numpy as np

from mrtool.classifier import risk
from mrtool.classifier.kernels.antecedents import (
    BINS,
    MISSING_BIN,
    Antecedent,
    Buffers,
    Goal,
    Rivals,
    improve_antecedent,
)
from mrtool.classifier.learners.compact.rule_list import Candidate, Conditions, Problem, RuleList
from mrtool.jit import Bytes, Ints, Longs

SPLIT_CLASSES = 2
"""A split is sought for this many classes, those whose targets vary most."""
EXTRA_CHANGES = 12
"""One search makes at most this many changes, and two more for each condition that is allowed."""
_SPREAD_DECIMALS = 6  # two classes always tie, and rounding should not order them


class RuleSplit(NamedTuple):
    """The conditions of a new rule, and how far it would lower the loss.

    Its cost is left out, as refining will drop some of the conditions that it has from its parent.
    """

    gain: float
    conditions: Conditions


def matching_rows(bins: Bytes, conditions: Conditions, among: Longs | None = None) -> Longs:
    """Return the rows of a matrix of rows by features that meet one or more conditions."""
    for feature, allowed in conditions.items():
        cells = bins[:, feature] if among is None else bins[among, feature]
        met = np.flatnonzero(allowed.view(bool).take(cells))
        among = met if among is None else among[met]
    assert among is not None
    return among


class AntecedentSearch:
    """It holds the limits and the working memory for `kernels.antecedents`."""

    def __init__(self, problem: Problem) -> None:
        guide = self._guide = problem.guide
        features = len(guide.last_bins)
        self._costs = problem.costs
        self._prior = risk.base_rates(problem.class_counts)
        self._goal = Goal(
            label=0,
            prior_rows=risk.PRIOR_ROWS,
            prior_share=0.0,
            min_rows=problem.min_rows,
            max_length=problem.max_length,
            condition_cost=problem.costs.condition,
            member_cost=problem.costs.member,
            is_split=False,
        )
        self._antecedent = Antecedent(
            np.zeros(features, np.uint8), np.zeros((features, BINS), np.uint8)
        )
        self._buffers = Buffers.for_features(features)

    def splits(self, rules: RuleList, position: int) -> list[RuleSplit]:
        """Return some ways to give a part of the rows that a rule decides to a new rule."""
        rows = rules.rows_of(position)
        if rules.sizes[position] < self._goal.min_rows:
            return []
        # Rules of a single row would fit the targets exactly, and gain this much for each class.
        targets, weights = self._guide.targets[rows], self._guide.weights[rows]
        spreads = np.einsum("i,ij,ij->j", 1 / weights, targets, targets)
        spreads -= rules.targets[position] ** 2 / weights.sum()
        own_label = rules.prices[position].argmin()
        own = rules.rules[position].conditions if position < len(rules) else {}
        found = []
        for label in np.argsort(-spreads.round(_SPREAD_DECIMALS), kind="stable")[:SPLIT_CLASSES]:
            offsets = np.zeros(rules.targets.shape)
            offsets[position, label] += self._costs.error
            offsets[position, own_label] -= self._costs.error
            goal = self._goal_for(int(label), is_split=True)
            if added := self._improve({}, goal, Rivals(rows, rules.owners, offsets)):
                shared = {at: own[at] & added[at] for at in own.keys() & added.keys()}
                gain = rules.split_gain(position, matching_rows(self._guide.bins, added, rows))
                found.append(RuleSplit(gain, own | added | shared))
        return found

    def refined(self, rules: RuleList, position: int, owners: Ints) -> Candidate:
        """Return a rule with the conditions that suit its place: the very rule if it has them.

        `owners` has the position of the rule that would decide each row, but for this one.
        """
        rule, probabilities = rules.rules[position], rules.probabilities(position)
        # The kernel varies the share of the likeliest class. The others keep their proportions.
        label = int(probabilities.argmax())
        other_prices = rules.prices[position] + np.log1p(-probabilities[label])
        other_prices[label] = 0
        rivals = Rivals(np.flatnonzero(owners > position), owners, rules.prices - other_prices)
        conditions = self._improve(rule.conditions, self._goal_for(label, is_split=False), rivals)
        return rule if conditions is rule.conditions else self.candidate(conditions)

    def tightened(self, rules: RuleList, position: int) -> Candidate:
        """Return a rule whose bounds and sets leave out what only earlier rules' rows have."""
        rows, conditions = rules.rows_of(position), {}
        for at, allowed in rules.rules[position].conditions.items():
            present = np.flatnonzero(np.bincount(self._guide.bins[rows, at]))
            conditions[at] = tight = np.zeros_like(allowed)
            if self._guide.max_members[at] or allowed[MISSING_BIN]:
                tight[present] = 1
            else:  # an open end stays open
                last_bin = self._guide.last_bins[at]
                low = 1 if allowed[1] else present[0]
                tight[low : (last_bin if allowed[last_bin] else present[-1]) + 1] = 1
        return self.candidate(conditions)

    def candidate(self, conditions: Conditions) -> Candidate:
        """Return some conditions with their rows and their cost."""
        matches = np.zeros(len(self._guide.weights), bool)
        matches[matching_rows(self._guide.bins, conditions)] = True
        return Candidate(conditions, np.packbits(matches), self._cost(conditions))

    def _goal_for(self, label: int, *, is_split: bool) -> Goal:
        share = float(self._prior[label])
        return self._goal._replace(label=label, prior_share=share, is_split=is_split)

    def _improve(self, conditions: Conditions, goal: Goal, rivals: Rivals) -> Conditions:
        is_tested, allowed = self._antecedent
        is_tested[:] = 0
        for at, bins in conditions.items():
            is_tested[at], allowed[at] = 1, bins
        max_changes = 2 * goal.max_length + EXTRA_CHANGES
        if not improve_antecedent(
            self._guide, goal, rivals, self._antecedent, self._buffers, max_changes
        ):
            return conditions
        return {at: allowed[at].copy() for at in np.flatnonzero(is_tested).tolist()}

    def _cost(self, conditions: Conditions) -> float:
        costs = self._costs
        members = sum(self._extra_members(at, bins) for at, bins in conditions.items())
        return costs.rule + costs.condition * len(conditions) + costs.member * members

    def _extra_members(self, feature: int, bins: Bytes) -> int:
        if not self._guide.max_members[feature]:
            return int(not (bins[0] or bins[1] or bins[self._guide.last_bins[feature]]))
        return int(np.count_nonzero(bins)) - 1
