"""Local search for a decision list of least loss.

The list grows as a tree does, best first: a new rule starts as a part of the rows of an old one.
It then has its conditions refined, and moves to the position where it does most good. From time to
time every rule is revised in that way, or removed. A short list at its limit is also grown past it
and cut back. Last, each rule is tightened to the rows that it decides.
"""

from typing import NamedTuple

from mrtool.classifier.learners.compact.antecedents import AntecedentSearch, RuleSplit
from mrtool.classifier.learners.compact.rule_list import TOLERANCE, Candidate, Problem, RuleList

REVISION_GROWTH = 2.0
MAX_REVISED_RULES = 120
"""All rules are revised whenever the list has grown by that factor, until it is this long."""
STALE_SHARE = 0.2
"""A rule's splits are sought again when its weight has changed by this share."""
MAX_EXCHANGE_RULES = 30
EXTRA_RULES = 4
"""A full list of up to MAX_EXCHANGE_RULES is grown by this many, and then cut back."""


class _KnownSplits(NamedTuple):
    """The untried splits of a rule, the best last, and the weight of its rows at the time."""

    weight: float
    splits: list[RuleSplit]


class ListSearch:
    """It remembers each rule's splits, as most are untouched by a change elsewhere."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._antecedents = AntecedentSearch(problem)
        self._known: dict[Candidate | None, _KnownSplits] = {}

    def run(self, max_rules: int) -> RuleList:
        """Return a list of at most so many rules."""
        rules = self._grow(self.draft(min(max_rules, MAX_REVISED_RULES)), max_rules)
        if len(rules) == max_rules <= MAX_EXCHANGE_RULES:
            other = self._revise_all(self._grow(rules, max_rules + EXTRA_RULES))
            while len(other) > max_rules:
                other = min(map(other.without, range(len(other))), key=_loss)
            rules = min(rules, self._revise_all(other), key=_loss)
        if len(rules) <= MAX_REVISED_RULES:
            rules = self._revise_all(self._hoist_all(rules))
            rules = self._grow(rules, max_rules)  # revising may have made room
        return rules

    def draft(self, max_rules: int) -> RuleList:
        """Return a list of at most so many rules, in less time, from growing and revising alone."""
        rules = RuleList.empty(self._problem)
        size = 1
        while True:
            size = min(max_rules, int(REVISION_GROWTH * size))
            grown = self._grow(rules, size)
            rules = self._revise_all(grown)
            if len(grown) < size or size == max_rules:
                return rules

    def _grow(self, rules: RuleList, size: int) -> RuleList:
        """Add rules until there are so many, or no split is left to try."""
        while len(rules) < size:
            splits = self._current_splits(rules)
            open_positions = [at for at, own in enumerate(splits) if own]
            if not open_positions:
                break
            position = max(open_positions, key=lambda at: splits[at][-1].gain)
            new = self._antecedents.candidate(splits[position].pop().conditions)
            longer = self._revise(rules.with_rule(new, position), position)
            if longer.loss < rules.loss - TOLERANCE:
                rules = longer
        return rules

    def _current_splits(self, rules: RuleList) -> list[list[RuleSplit]]:
        """Return the untried splits of each rule, and of the default rule, whose key is None."""
        earlier, self._known = self._known, {}
        weights = rules.targets.sum(axis=1).tolist()
        for position, (rule, weight) in enumerate(zip([*rules.rules, None], weights, strict=True)):
            known = earlier.get(rule)
            if known is None or abs(weight - known.weight) > STALE_SHARE * known.weight + TOLERANCE:
                splits = (one for one in self._antecedents.splits(rules, position) if one.gain > 0)
                known = _KnownSplits(weight, sorted(splits, key=lambda one: one.gain))
            self._known[rule] = known
        return [known.splits for known in self._known.values()]

    def _hoist_all(self, rules: RuleList) -> RuleList:
        """Tighten each rule and move it up, as far as it still decides the same rows.

        It then reads truly on its own, and the rules that it passes may need fewer conditions.
        """
        for position in range(len(rules)):
            tight = self._antecedents.tightened(rules, position)
            rules = rules.without(position).with_rule(tight, rules.earliest_place(tight))
        return rules

    def _revise_all(self, rules: RuleList) -> RuleList:
        for rule in rules.rules:
            if rule in rules.rules:  # the revision of another may have removed it
                rules = self._revise(rules, rules.rules.index(rule))
        return rules

    def _revise(self, rules: RuleList, position: int) -> RuleList:
        """Return the best of removing a rule, refining and moving it, and keeping it."""
        owners = rules.owners_without(position)
        refined = self._antecedents.refined(rules, position, owners)
        shorter = rules.without(position, owners)
        changed = min(shorter.without_starved(), shorter.with_rule(refined), key=_loss)
        # A split has the conditions of its parent too, which may be more than are allowed.
        if len(rules.rules[position].conditions) > self._problem.max_length:
            return changed
        kept = rules.without_starved()
        return changed if changed.loss < kept.loss - TOLERANCE else kept


def _loss(rules: RuleList) -> float:
    return rules.loss
