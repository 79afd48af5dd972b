"""Covering by likelihood: a decision list from the antecedents that a guided search has mined.

At each step the antecedents are counted in the open rows, which no rule has yet covered. Of those
that pay their price, the best-ranked is refined and becomes the next rule. In the rank, the merit
of `kernels.merit` takes the place of confidence. The list ends when no antecedent pays.
"""

import numpy as np

from mrtool.classifier.kernels.merit import NO_MERIT, Scoring
from mrtool.classifier.learners.mrmcar.candidates import Candidates
from mrtool.classifier.learners.mrmcar.limits import Limits
from mrtool.classifier.learners.mrmcar.open_rows import OpenRows, PricedRows, Terms
from mrtool.classifier.learners.mrmcar.refine import refine, simplify
from mrtool.classifier.learners.mrmcar.ruleitems import rank_order
from mrtool.jit import Longs


def cover(candidates: Candidates, first_rules: list[Terms], limits: Limits) -> list[Terms]:
    """Return a list that goes on from some first rules. It has no default rule."""
    rows, rules = candidates.rows, list(first_rules)
    bitset = rows.unmatched(rules)
    while len(rules) < limits.max_rules:
        scoring = _scoring(rows, bitset, limits, limits.max_rules - len(rules))
        terms = _next_rule(candidates, OpenRows(rows, bitset, scoring), limits)
        if not terms:
            break
        rules.append(terms)
        bitset = bitset & ~rows.matched(terms)
    return rules


def _scoring(rows: PricedRows, bitset: Longs, limits: Limits, rules_left: int) -> Scoring:
    open_counts = rows.class_counts_of(bitset)
    open_size = int(open_counts.sum())
    return Scoring(
        open_counts=open_counts,
        all_counts=rows.class_counts,
        open_rows=open_size,
        all_rows=rows.vertical.size,
        price_scale=limits.leniency.entry_scale,
        covered_weight=limits.leniency.covered_weight,
        # Each rule is drawn towards an equal share of the open rows, so that few rules will do.
        breadth=max(limits.breadth, open_size / rules_left),
        **limits.thresholds._asdict(),
    )


def _next_rule(candidates: Candidates, open_rows: OpenRows, limits: Limits) -> Terms:
    """Return the terms of the best-ranked ruleitem that pays its price, or none."""
    counts = candidates.count(open_rows.bitset)
    merits, labels = open_rows.score(counts, candidates.counts, candidates.prices)
    paying = np.flatnonzero(merits > NO_MERIT)
    if not len(paying):
        return []
    supports = counts[paying, labels[paying]]
    best = paying[rank_order(limits.rank, merits[paying], supports, candidates.lengths[paying])[0]]
    terms, label = candidates.terms(best), int(labels[best])
    if limits.ranks_by_merit:
        terms = refine(open_rows, terms, label, merits[best], limits.max_length)
    return simplify(open_rows, terms, label)
