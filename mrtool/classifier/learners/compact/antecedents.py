"""The best conditions for one rule of a list: to split another's rows, or to do its own job."""

import numpy as np

from mrtool.classifier import risk
from mrtool.classifier.kernels.antecedents import (
    BINS,
    SUMS,
    Antecedent,
    BinnedRows,
    Buffers,
    Goal,
    Rivals,
    improve_antecedent,
    match_rows,
)
from mrtool.classifier.learners.compact.rule_list import Candidate, Problem, RuleList
from mrtool.jit import Bytes

SPLIT_CLASSES = 3
"""A split is sought for this many classes, those whose targets vary most."""
MAX_CHANGES = 12
"""One search makes at most this many changes, and two more for each condition that is allowed."""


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
        self._buffers = Buffers(
            histograms=np.empty(features * BINS * SUMS),
            totals=np.zeros(SUMS),
            sums=np.empty(2 * SUMS),
            tested=np.empty(features, np.int32),
            trial=np.empty(BINS, np.uint8),
            best=np.zeros(BINS, np.uint8),
        )

    def splits(self, rules: RuleList, position: int) -> list[Candidate]:
        """Return antecedents that each take a distinct part of the rows that a rule decides."""
        rows = rules.rows_of(position)
        if rules.counts[position].sum() < self._goal.min_rows:
            return []
        targets, weights = self._guide.targets[rows], self._guide.weights[rows]
        spreads = (1 / weights) @ targets**2 - rules.targets[position] ** 2 / weights.sum()
        own_label = rules.probabilities[position].argmax()
        own = rules.rules[position].conditions if position < len(rules) else {}
        found = []
        for label in np.argsort(-spreads, kind="stable")[:SPLIT_CLASSES].tolist():
            offsets = np.zeros_like(rules.targets)
            offsets[position, label] += self._costs.error
            offsets[position, own_label] -= self._costs.error
            rivals = Rivals(rows, rules.owners, offsets)
            if added := self._improve({}, self._goal_for(label, is_split=True), rivals):
                shared = {at: own[at] & added[at] for at in own.keys() & added.keys()}
                found.append(self._candidate(own | added | shared))
        return found

    def refined(self, rules: RuleList, position: int) -> Candidate:
        """Return a rule with the conditions that suit its place: the very rule if it has them."""
        rule = rules.rules[position]
        own_rows = rules.rows_of(position)
        owners = rules.owners.copy()
        owners[own_rows] = rules.next_owners(position, own_rows)
        # The kernel varies the share of the likeliest class. The others keep their proportions.
        label = int(rules.probabilities[position].argmax())
        other_prices = rules.prices[position] + np.log1p(-rules.probabilities[position, label])
        other_prices[label] = 0
        offsets = rules.prices - other_prices
        rivals = Rivals(np.flatnonzero(owners > position), owners, offsets)
        conditions = self._improve(rule.conditions, self._goal_for(label, is_split=False), rivals)
        return rule if conditions is rule.conditions else self._candidate(conditions)

    def matches(self, conditions: dict[int, Bytes], rows: BinnedRows) -> Bytes:
        """Return 1 for each of some rows that meets all of the conditions, and 0 for the others."""
        self._load(conditions)
        matches = np.empty(len(rows.weights), np.uint8)
        match_rows(rows, self._antecedent, self._buffers.tested, matches)
        return matches

    def is_too_long(self, rule: Candidate) -> bool:
        """Tell whether a rule has more conditions than are allowed, as a split may."""
        return len(rule.conditions) > self._goal.max_length

    def _goal_for(self, label: int, *, is_split: bool) -> Goal:
        share = float(self._prior[label])
        return self._goal._replace(label=label, prior_share=share, is_split=is_split)

    def _improve(
        self, conditions: dict[int, Bytes], goal: Goal, rivals: Rivals
    ) -> dict[int, Bytes]:
        self._load(conditions)
        changes = 0
        while changes < 2 * goal.max_length + MAX_CHANGES and improve_antecedent(
            self._guide, goal, rivals, self._antecedent, self._buffers
        ):
            changes += 1
        if not changes:
            return conditions
        is_tested, allowed = self._antecedent
        return {at: allowed[at].copy() for at in np.flatnonzero(is_tested).tolist()}

    def _load(self, conditions: dict[int, Bytes]) -> None:
        is_tested, allowed = self._antecedent
        is_tested[:] = 0
        for at, bins in conditions.items():
            is_tested[at], allowed[at] = 1, bins

    def _candidate(self, conditions: dict[int, Bytes]) -> Candidate:
        matches = self.matches(conditions, self._guide)
        extras = sum(self._extra_members(at, bins) for at, bins in conditions.items())
        cost = self._costs.rule + self._costs.condition * len(conditions)
        return Candidate(conditions, np.packbits(matches), cost + self._costs.member * extras)

    def _extra_members(self, feature: int, bins: Bytes) -> int:
        if not self._guide.max_members[feature]:
            return int(not (bins[0] or bins[1] or bins[self._guide.last_bins[feature]]))
        return int(np.count_nonzero(bins)) - 1
