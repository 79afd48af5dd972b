"""Covering by likelihood: a decision list from the ruleitems that a guided search has mined.

At each step the ruleitems are counted in the open rows, which no rule has yet covered, and the one
of most merit becomes the next rule. `kernels.merit` defines that. The ruleitem was mined on all
rows, so it is first refined for the open ones: a condition is dropped, swapped or added, or a value
becomes a set of values, for as long as the merit rises. The list ends when no ruleitem pays its
price.
"""

import math
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.vertical import NO_CONDITION, VerticalBlock, pack_antecedents
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.kernels.merit import (
    MAX_SET_SIZE,
    MERIT_TOLERANCE,
    NO_MERIT,
    Addition,
    ConditionPrices,
    Scoring,
    find_best_addition,
    score_antecedents,
)
from mrtool.classifier.learners.mrmcar.ruleitems import rank_order
from mrtool.classifier.model import FeatureCondition
from mrtool.jit import Ints, Longs

LENT_ROWS = 300
MAX_COVERED_WEIGHT = 0.3
MAX_LENDING_ROWS = 3000
"""A small table soon runs out of open rows. So up to this size its covered rows still count as
evidence, at a weight that makes the whole table LENT_ROWS, and is at most MAX_COVERED_WEIGHT."""
MAX_REFINEMENTS = 3
_EVERY_ROW = pack_antecedents([[]])


class Term(NamedTuple):
    """A condition of a rule, as the id of one mined condition, or those of a set of values."""

    members: tuple[int, ...]
    price: float


class Limits(NamedTuple):
    """What a list and its rules must keep to. `Scoring` explains the last four."""

    rank: tuple[str, ...]
    max_rules: int
    max_length: int
    closes: bool
    """Whether a last rule may take all the open rows, and leave none to the default rule."""
    breadth: float
    min_rows: int
    min_support: int
    min_confidence: float


class PricedRule(NamedTuple):
    """An antecedent with one condition for each `Term`, and the sum of their prices."""

    conditions: tuple[FeatureCondition, ...]
    price: float


class Coverer:
    """Rows in memory, and the mined antecedents from which lists for them are made."""

    def __init__(self, rows: EncodedRows, conditions: ConditionTable, antecedents: Ints, prices: ConditionPrices) -> None:
        self._conditions = conditions
        self._vertical = VerticalBlock(rows.load(), conditions, rows.classes)
        self._prices = prices
        self._antecedents = antecedents
        self._packed = pack_antecedents(antecedents)
        is_condition = antecedents != NO_CONDITION
        self._lengths = is_condition.sum(axis=1)
        self._antecedent_prices = (self._prices.prices[antecedents] * is_condition).sum(axis=1)
        self._antecedent_counts = self._vertical.count(self._packed)
        self._class_counts = rows.class_counts.astype(np.int32)
        self._covered_weight = 0.0
        if rows.size <= MAX_LENDING_ROWS:
            self._covered_weight = min(MAX_COVERED_WEIGHT, LENT_ROWS / rows.size)
        counts_shape = (len(conditions.features) + 1, rows.classes)
        self._addition = Addition(
            members=np.empty(MAX_SET_SIZE, np.int32),
            merit=np.empty(1),
            price=np.empty(1),
            open_counts=np.zeros(counts_shape, np.int32),
            all_counts=np.zeros(counts_shape, np.int32),
            trial_members=np.empty(MAX_SET_SIZE, np.int32),
        )

    def cover(self, limits: Limits, *, spreads_rules: bool = False) -> list[PricedRule]:
        """Return the rules of a list, without its default rule.

        With `spreads_rules`, each is drawn towards an equal share of the rows that are still open.
        """
        rules: list[PricedRule] = []
        open_rows = self._vertical.all_rows
        while len(rules) < limits.max_rules:
            scoring = self._scoring(open_rows, limits)
            if spreads_rules:
                equal_share = scoring.open_rows / (limits.max_rules - len(rules))
                scoring = scoring._replace(breadth=max(limits.breadth, SPREAD * equal_share))
            terms = self._next_rule(open_rows, scoring, limits)
            if not terms:
                break
            rules.append(PricedRule(tuple(map(self._condition, terms)), _price(terms)))
            open_rows = open_rows & ~self._matched_rows(terms)
        if limits.closes and 0 < len(rules) < limits.max_rules:
            rules += self._closing_rule(rules, open_rows)
        return rules

    def _closing_rule(self, rules: list[PricedRule], open_rows: Longs) -> list[PricedRule]:
        """Return the narrowest rule of one condition that matches all open rows, if there is one.

        After `IF age <= 60`, the open rows may all have `age > 60`. Their risk is then no guide
        to a row whose age is missing. With this rule, such a row gets the base rate instead.
        """
        singles = pack_antecedents(np.arange(len(self._conditions.features), dtype=np.int32)[:, None])
        sizes = self._vertical.count(singles).sum(axis=1)
        open_sizes = self._vertical.count(singles, open_rows).sum(axis=1)
        open_size = self._vertical.count(_EVERY_ROW, open_rows).sum()
        choices = [[one] for one in np.flatnonzero(open_sizes == open_size).tolist()]
        for start, stop in zip(self._prices.value_starts, self._prices.value_stops, strict=True):
            values = start + np.flatnonzero(open_sizes[start:stop])
            if 1 < len(values) <= MAX_SET_SIZE and open_sizes[values].sum() == open_size:
                choices.append(values.tolist())
        tested = {condition.feature for rule in rules for condition in rule.conditions}
        choices = [ids for ids in choices if self._conditions.features[ids[0]] in tested and sizes[ids].sum() < self._vertical.size]
        if not choices:
            return []
        narrowest = min(choices, key=lambda ids: sizes[ids].sum())
        return [PricedRule((self._condition(Term(tuple(narrowest), 0.0)),), 0.0)]

    def _scoring(self, open_rows: Longs, limits: Limits) -> Scoring:
        open_counts = self._vertical.count(_EVERY_ROW, open_rows)[0]
        return Scoring(
            open_counts=open_counts,
            all_counts=self._class_counts,
            open_rows=int(open_counts.sum()),
            all_rows=self._vertical.size,
            covered_weight=self._covered_weight,
            breadth=limits.breadth,
            min_rows=limits.min_rows,
            min_support=limits.min_support,
            min_confidence=limits.min_confidence,
        )

    def _next_rule(self, open_rows: Longs, scoring: Scoring, limits: Limits) -> list[Term]:
        """Return the terms of the best-ranked ruleitem that pays its price, or none."""
        counts = self._vertical.count(self._packed, open_rows)
        merits, labels = np.empty(len(counts)), np.empty(len(counts), np.int32)
        prices = self._antecedent_prices
        score_antecedents(scoring, counts, self._antecedent_counts, prices, merits, labels)
        paying = np.flatnonzero(merits > NO_MERIT)
        if not len(paying):
            return []
        supports = counts[paying, labels[paying]]
        best = paying[rank_order(limits.rank, merits[paying], supports, self._lengths[paying])[0]]
        ids = self._antecedents[best, : self._lengths[best]].tolist()
        terms = [Term((one,), self._prices.prices[one]) for one in ids]
        if limits.rank[0] != "conf":  # refining for merit would undo such a rank
            return terms
        merit, label = float(merits[best]), int(labels[best])
        for _ in range(MAX_REFINEMENTS):
            bases = [terms[:at] + terms[at + 1 :] for at in range(len(terms))]
            if len(terms) < limits.max_length:
                bases.append(terms)
            unrefined = terms
            for base in bases:
                new_merit, new_terms = self._best_extension(base, label, open_rows, scoring)
                if new_merit > merit + MERIT_TOLERANCE:
                    merit, terms = new_merit, new_terms
            if terms is unrefined:
                break
        return terms

    def _best_extension(
        self, terms: list[Term], label: int, open_rows: Longs, scoring: Scoring
    ) -> tuple[float, list[Term]]:
        """Return the merit and the terms of the best rule with these terms and at most one more."""
        matched, best = self._matched_rows(terms), self._addition
        size = find_best_addition(
            self._vertical.bitsets,
            matched,
            matched & open_rows,
            scoring,
            self._prices,
            label,
            _price(terms),
            best,
        )
        added = [Term(tuple(best.members[:size].tolist()), best.price[0])] if size else []
        return best.merit[0], terms + added

    def _matched_rows(self, terms: list[Term]) -> Longs:
        bits = self._vertical.bitsets.bits
        matched = self._vertical.all_rows
        for first, *others in (term.members for term in terms):
            meeting = bits[first]
            for other in others:
                meeting = meeting | bits[other]
            matched = matched & meeting
        return matched

    def _condition(self, term: Term) -> FeatureCondition:
        feature, low, high = (int(values[term.members[0]]) for values in self._conditions[:3])
        if len(term.members) == 1:
            return FeatureCondition(feature, low, high)
        return FeatureCondition.one_of(feature, self._conditions.lows[[*term.members]].tolist())


SPREAD = 1.0
def _price(terms: list[Term]) -> float:
    return math.fsum(term.price for term in terms)
