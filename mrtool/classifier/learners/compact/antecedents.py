"""The best conditions for one rule of a list: to split the rows of another, or to do its own job."""

import numpy as np

from mrtool.classifier import risk
from mrtool.classifier.kernels.antecedents import (
    BINS,
    SUMS,
    Antecedent,
    Buffers,
    Goal,
    Rivals,
    improve_antecedent,
    match_rows,
)
from mrtool.classifier.learners.compact.rule_list import Candidate, Problem, RuleList
from mrtool.jit import Bytes

CONDITION_COST = 0.02
CONDITION_COST_PER_ROW = 3e-5
"""A condition must lower the loss by the first of these, and by the second for each real row."""
MEMBER_COST_SHARE = 0.3
"""The cost of another value in a set, or of a range's second end, as a share of a condition's."""
RULE_COST_SHARE = 1.0
SPLIT_CLASSES = 3
"""A split is sought for this many classes, those whose targets vary most."""
MAX_CHANGES = 12


class AntecedentSearch:
    """It holds the limits and the working memory for `kernels.antecedents`."""

    def __init__(self, problem: Problem, max_length: int) -> None:
        guide = self._guide = problem.guide
        features = len(guide.last_bins)
        cost = CONDITION_COST + CONDITION_COST_PER_ROW * len(guide.labels)
        self._prior = risk.base_rates(problem.class_counts)
        self._goal = Goal(
            label=0,
            prior_rows=risk.PRIOR_ROWS,
            prior_share=0.0,
            min_rows=problem.min_rows,
            max_length=max_length,
            condition_cost=cost,
            member_cost=MEMBER_COST_SHARE * cost,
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
            offsets[position, label] += rules.problem.error_cost
            offsets[position, own_label] -= rules.problem.error_cost
            rivals = Rivals(rows, rules.owners, offsets)
            if added := self._improve({}, self._goal_for(label, is_split=True), rivals):
                shared = {at: own[at] & added[at] for at in own.keys() & added.keys()}
                found.append(self._candidate(own | added | shared))
        return found

    def refined(self, rules: RuleList, position: int) -> Candidate:
        """Return a rule with the conditions that suit its place, or the very rule if it has them."""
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
        self._load(conditions)
        matches = np.empty(len(self._guide.weights), np.uint8)
        match_rows(self._guide, self._antecedent, self._buffers.tested, matches)
        extras = sum(self._extra_members(at, bins) for at, bins in conditions.items())
        cost = self._goal.condition_cost * (RULE_COST_SHARE + len(conditions))
        return Candidate(conditions, np.packbits(matches), cost + self._goal.member_cost * extras)

    def _extra_members(self, feature: int, bins: Bytes) -> int:
        if self._guide.is_numeric[feature]:
            return int(not (bins[0] or bins[1] or bins[self._guide.last_bins[feature]]))
        return int(np.count_nonzero(bins)) - 1
