"""Covering by likelihood: a decision list from the antecedents that a guided search has mined.

At each step the antecedents are counted in the open rows, which no rule has yet covered. Of those
that pay their price, the best-ranked is refined and becomes the next rule. In the rank, the merit
of `kernels.merit` takes the place of confidence. The list ends when no antecedent pays.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.kernels.merit import NO_MERIT, Scoring
from mrtool.classifier.learners.mrmcar.candidates import Candidates
from mrtool.classifier.learners.mrmcar.limits import Limits
from mrtool.classifier.learners.mrmcar.open_rows import OpenRows, PricedRows, Terms
from mrtool.classifier.learners.mrmcar.refine import refine, simplify
from mrtool.classifier.learners.mrmcar.ruleitems import rank_order
from mrtool.jit import Floats, Ints, Longs

CLASSES_PER_RULE = 10
"""Rules for different classes hardly affect each other. So with many classes, a scan of all the
candidates gives a rule for every so many classes, out of each class's best candidate."""


class _Paying(NamedTuple):
    """The candidates that pay their price in the open rows, best-ranked first."""

    numbers: Longs
    merits: Floats
    labels: Ints


def cover(candidates: Candidates, first_rules: list[Terms], limits: Limits) -> list[Terms]:
    """Return a list that goes on from some first rules. It has no default rule."""
    rows, rules = candidates.rows, list(first_rules)
    bitset = rows.unmatched(rules)
    rules_per_scan = max(1, int(np.count_nonzero(rows.class_counts)) // CLASSES_PER_RULE)
    scanned, last_scan = candidates, len(rules)
    while len(rules) < limits.max_rules:
        scoring = _scoring(rows, bitset, limits, limits.max_rules - len(rules))
        open_rows = OpenRows(rows, bitset, scoring)
        paying = _paying(scanned, open_rows, limits)
        if not len(paying.numbers):
            if scanned is candidates:
                break
            scanned, last_scan = candidates, len(rules)
            continue
        rules.append(_best_rule(scanned, paying, open_rows, limits))
        bitset = bitset & ~rows.matched(rules[-1])
        if len(rules) - last_scan == rules_per_scan:
            scanned, last_scan = candidates, len(rules)
        else:
            _, class_bests = np.unique(paying.labels, return_index=True)
            scanned = scanned.take(paying.numbers[class_bests])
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


def _paying(candidates: Candidates, open_rows: OpenRows, limits: Limits) -> _Paying:
    counts = candidates.count(open_rows.bitset)
    merits, labels = open_rows.score(counts, candidates.counts, candidates.prices)
    numbers = np.flatnonzero(merits > NO_MERIT)
    supports, lengths = counts[numbers, labels[numbers]], candidates.lengths[numbers]
    numbers = numbers[rank_order(limits.rank, merits[numbers], supports, lengths)]
    return _Paying(numbers, merits[numbers], labels[numbers])


def _best_rule(
    candidates: Candidates, paying: _Paying, open_rows: OpenRows, limits: Limits
) -> Terms:
    """Return the best-ranked candidate, fitted to the open rows."""
    terms, label = candidates.terms(paying.numbers[0]), int(paying.labels[0])
    if limits.ranks_by_merit:
        terms = refine(open_rows, terms, label, paying.merits[0], limits.max_length)
    return simplify(open_rows, terms, label)
