"""Covering by likelihood: a decision list from the antecedents that a guided search has mined.

At each step the antecedents are counted in the open rows, which no rule has yet covered. Of those
that pay their price, the best-ranked is refined and becomes the next rule. In the rank, the merit
of `kernels.merit` takes the place of confidence. The list ends when no antecedent pays.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.vertical import NO_CONDITION, pack_antecedents
from mrtool.classifier.kernels.merit import MAX_SET_SIZE, NO_MERIT, Scoring
from mrtool.classifier.learners.mrmcar.open_rows import OpenRows, PricedRows, Term, total_price
from mrtool.classifier.learners.mrmcar.prices import Leniency
from mrtool.classifier.learners.mrmcar.refine import refine, simplify
from mrtool.classifier.learners.mrmcar.ruleitems import rank_order
from mrtool.classifier.model import FeatureCondition
from mrtool.jit import Ints, Longs


class Limits(NamedTuple):
    """What a list and its rules must keep to. `Scoring` explains the last four."""

    rank: tuple[str, ...]
    max_rules: int
    max_length: int
    leniency: Leniency
    spreads: bool
    """Whether each rule is drawn towards an equal share of the open rows, so that few will do."""
    closes: bool
    """Whether a last rule may take all the open rows, and leave none to the default rule."""
    breadth: float
    min_rows: int
    min_support: int
    min_confidence: float


class PricedRule(NamedTuple):
    """The conditions of a rule, and the sum of their full prices."""

    conditions: tuple[FeatureCondition, ...]
    price: float


class Coverer:
    """Rows in memory, and a padded matrix of the antecedents from which lists are made."""

    def __init__(self, rows: PricedRows, antecedents: Ints) -> None:
        self._rows = rows
        self._antecedents = antecedents
        self._packed = pack_antecedents(antecedents)
        is_condition = antecedents != NO_CONDITION
        self._lengths = is_condition.sum(axis=1)
        self._prices = (rows.prices.prices[antecedents] * is_condition).sum(axis=1)
        self._counts = rows.vertical.count(self._packed)

    def cover(self, limits: Limits) -> list[PricedRule]:
        """Return the rules of a list, without its default rule."""
        rules: list[list[Term]] = []
        bitset = self._rows.vertical.all_rows
        while len(rules) < limits.max_rules:
            scoring = self._scoring(bitset, limits, limits.max_rules - len(rules))
            open_rows = OpenRows(self._rows, bitset, scoring)
            terms = self._next_rule(open_rows, limits)
            if not terms:
                if limits.closes and (closing := _closing_term(open_rows, rules)):
                    rules.append([closing])
                break
            rules.append(terms)
            bitset = bitset & ~self._rows.matched(terms)
        return [
            PricedRule(tuple(map(self._rows.to_condition, terms)), total_price(terms))
            for terms in rules
        ]

    def _scoring(self, bitset: Longs, limits: Limits, rules_left: int) -> Scoring:
        open_counts = self._rows.count(bitset[None], bitset)[0]
        open_size = int(open_counts.sum())
        return Scoring(
            open_counts=open_counts,
            all_counts=self._rows.class_counts,
            open_rows=open_size,
            all_rows=self._rows.vertical.size,
            price_scale=limits.leniency.price_scale,
            covered_weight=limits.leniency.covered_weight,
            breadth=max(limits.breadth, open_size / rules_left if limits.spreads else 0.0),
            min_rows=limits.min_rows,
            min_support=limits.min_support,
            min_confidence=limits.min_confidence,
        )

    def _next_rule(self, open_rows: OpenRows, limits: Limits) -> list[Term]:
        """Return the terms of the best-ranked ruleitem that pays its price, or none."""
        counts = self._rows.vertical.count(self._packed, open_rows.bitset)
        merits, labels = open_rows.score(counts, self._counts, self._prices)
        paying = np.flatnonzero(merits > NO_MERIT)
        if not len(paying):
            return []
        supports = counts[paying, labels[paying]]
        best = paying[rank_order(limits.rank, merits[paying], supports, self._lengths[paying])[0]]
        ids = self._antecedents[best, : self._lengths[best]].tolist()
        terms = [Term((one,), self._rows.prices.prices[one]) for one in ids]
        label = int(labels[best])
        if limits.rank[0] == "conf":  # refining for merit would undo any other rank
            terms = refine(open_rows, terms, label, merits[best], limits.max_length)
        return simplify(open_rows, terms, label)


def _closing_term(open_rows: OpenRows, rules: list[list[Term]]) -> Term | None:
    """Return the narrowest term that all open rows meet, on a feature that some rule tests.

    After `IF age <= 60`, the open rows may all have `age > 60`. Their risk is then no guide to a
    row whose age is missing. With a rule of their own, they leave such a row to the base rate.
    """
    rows, open_size = open_rows.rows, open_rows.scoring.open_rows
    bitsets = rows.vertical.bitsets.bits
    sizes = rows.count(bitsets, rows.vertical.all_rows).sum(axis=1)
    open_sizes = rows.count(bitsets, open_rows.bitset).sum(axis=1)
    choices = []
    for feature in sorted({rows.feature_of(term) for terms in rules for term in terms}):
        met = [one for one in rows.condition_ids(feature) if open_sizes[one]]
        if not rows.is_nominal[feature]:
            choices += [[one] for one in met if open_sizes[one] == open_size]
        elif len(met) <= MAX_SET_SIZE and open_sizes[met].sum() == open_size:
            choices.append(met)
    narrowest = min(choices, key=lambda ids: sizes[ids].sum(), default=None)
    if narrowest is None or sizes[narrowest].sum() == rows.vertical.size:
        return None
    return Term(tuple(narrowest), 0.0)
