"""Local search for a decision list of least loss.

The list grows as a tree does, best first: a new rule starts as a part of the rows of an old one.
It then has its conditions refined, and moves to the position where it does most good. From time to
time every rule is revised in that way, or removed. A list at its limit is grown past it and cut
back, for as long as that helps. Every change that is kept lowers the loss.
"""

from typing import NamedTuple

from mrtool.classifier.learners.compact.antecedents import AntecedentSearch
from mrtool.classifier.learners.compact.rule_list import Candidate, Problem, RuleList

REVISION_GROWTH = 1.5
"""All rules are revised whenever the list has grown by this factor."""
STALE_SHARE = 0.2
"""A rule's splits are sought again when its weight has changed by this share."""
SPLIT_DISCOUNT = 0.5
"""A split is judged without this share of its cost, as refining will drop some conditions."""
MAX_EXCHANGE_RULES = 30
MAX_EXCHANGES = 3
EXTRA_RULES = 4
"""A full list of up to MAX_EXCHANGE_RULES is grown by this many and cut back, a few times over."""
_MIN_GAIN = 1e-6


class _Splits(NamedTuple):
    """The untried splits of a rule, the best last, and the weight of its rows at the time."""

    weight: float
    gains: list[float]
    candidates: list[Candidate]


class ListSearch:
    """It remembers each rule's splits, as most are untouched by a change elsewhere."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._antecedents = AntecedentSearch(problem)
        self._splits: dict[Candidate | None, _Splits] = {}

    def run(self, max_rules: int) -> RuleList:
        """Return a list of at most so many rules."""
        rules = self._grow(self.draft(max_rules), max_rules)
        if len(rules) == max_rules <= MAX_EXCHANGE_RULES:
            for _ in range(MAX_EXCHANGES):
                other = self._revise_all(self._grow(rules, max_rules + EXTRA_RULES))
                while len(other) > max_rules:
                    other = min(map(other.without, range(len(other))), key=_loss)
                other = self._revise_all(other)
                if other.loss >= rules.loss - _MIN_GAIN:
                    break
                rules = other
        return self._revise_all(rules)

    def draft(self, max_rules: int) -> RuleList:
        """Return a list of at most so many rules, in less time, from growing and revising alone."""
        rules = RuleList.empty(self._problem)
        size = 1
        while True:
            size = min(max_rules, max(size + 1, int(REVISION_GROWTH * size)))
            grown = self._grow(rules, size)
            rules = self._revise_all(grown)
            if len(grown) < size or size == max_rules:
                return rules

    def _grow(self, rules: RuleList, size: int) -> RuleList:
        """Add rules until there are so many, or no split is left to try."""
        while len(rules) < size:
            splits = self._current_splits(rules)
            open_positions = [at for at, one in enumerate(splits) if one.gains]
            if not open_positions:
                break
            position = max(open_positions, key=lambda at: splits[at].gains[-1])
            splits[position].gains.pop()
            longer = rules.with_rule(splits[position].candidates.pop(), position)
            longer = self._revise(longer, position)
            if longer.loss < rules.loss - _MIN_GAIN:
                rules = longer
        return rules

    def _current_splits(self, rules: RuleList) -> list[_Splits]:
        """Return the splits of each rule, and of the default rule, whose key is None."""
        keys = [*rules.rules, None]
        splits = []
        for position, weight in enumerate(rules.targets.sum(axis=1).tolist()):
            known = self._splits.get(keys[position])
            if known is None or abs(weight - known.weight) > STALE_SHARE * known.weight + _MIN_GAIN:
                known = self._find_splits(rules, position, weight)
            splits.append(known)
        self._splits = dict(zip(keys, splits, strict=True))
        return splits

    def _find_splits(self, rules: RuleList, position: int, weight: float) -> _Splits:
        gains = {
            one: rules.loss - rules.with_rule(one, position).loss + SPLIT_DISCOUNT * one.cost
            for one in self._antecedents.splits(rules, position)
        }
        candidates = sorted((one for one in gains if gains[one] > 0), key=gains.__getitem__)
        return _Splits(weight, [gains[one] for one in candidates], candidates)

    def _revise_all(self, rules: RuleList) -> RuleList:
        for rule in rules.rules:
            if rule in rules.rules:  # the revision of another may have removed it
                rules = self._revise(rules, rules.rules.index(rule))
        return rules

    def _revise(self, rules: RuleList, position: int) -> RuleList:
        """Return the best of removing a rule, keeping it, moving it and refining it."""
        rule = rules.rules[position]
        refined = self._antecedents.refined(rules, position)
        shorter = rules.without(position)
        options = [shorter.without_starved(), shorter.with_rule(refined)]
        if not self._antecedents.is_too_long(rule):
            options.append(rules.without_starved())
        return min(options, key=_loss)


def _loss(rules: RuleList) -> float:
    return rules.loss
