"""Fitting a ruleitem, which was mined on all rows, to the rows that are still open.

`refine` changes one condition at a time, for as long as the merit rises. Merit is measured for each
row, and so is drawn to a narrow part of a true rule that is purer by luck. `simplify` undoes that:
it takes a wider rule wherever the rows cannot tell the difference.
"""

import math
from collections.abc import Iterator

import numpy as np

from mrtool.classifier.kernels.merit import MAX_SET_SIZE, MERIT_TOLERANCE, NO_MERIT
from mrtool.classifier.learners.mrmcar.open_rows import (
    OpenRows,
    RuleTerm,
    Terms,
    total_price,
    without_term,
)
from mrtool.classifier.learners.mrmcar.prices import split_gains

MAX_REFINEMENTS = 3
MIN_VALUE_DIFFERENCE = 2.0
"""A value stays out of a set only on this much evidence that it differs, which is p < 0.05."""


def refine(open_rows: OpenRows, terms: Terms, label: int, merit: float, max_length: int) -> Terms:
    """Drop, swap or add a term while that raises a rule's merit. A new term may be a set."""
    for _ in range(MAX_REFINEMENTS):
        bases = [without_term(terms, at) for at in range(len(terms))]
        if len(terms) < max_length:
            bases.append(terms)
        unrefined = terms
        for base in bases:
            new_merit, new_terms = open_rows.best_extension(base, label)
            if new_merit > merit + MERIT_TOLERANCE:
                merit, terms = new_merit, new_terms
        if terms is unrefined:
            break
    return terms


def simplify(open_rows: OpenRows, terms: Terms, label: int) -> Terms:
    """Drop the terms that do not pay their full price, and add to sets any values alike."""
    rows, scoring = open_rows.rows, open_rows.scoring
    while choices := list(_wider_rules(open_rows, terms, label)):
        rules = [terms, *(wider for wider, _ in choices)]
        matched = np.array([rows.matched(rule) for rule in rules])
        open_counts = rows.count(matched, open_rows.bitset)
        all_counts = rows.count(matched, rows.vertical.all_rows)
        merits, _ = open_rows.score(open_counts, all_counts, np.array([*map(total_price, rules)]))
        counts = open_counts + scoring.covered_weight * (all_counts - open_counts)
        differences = split_gains(counts[0], counts[1:])[:, label]
        shortfalls = np.array([needed for _, needed in choices]) - differences
        shortfalls[merits[1:] == NO_MERIT] = 0
        if shortfalls.max() <= 0:
            break
        terms = choices[shortfalls.argmax()][0]
    return terms


def _wider_rules(open_rows: OpenRows, terms: Terms, label: int) -> Iterator[tuple[Terms, float]]:
    """Yield each rule that is one step wider, with the evidence that it takes to refuse that."""
    for at, term in enumerate(terms):
        others = without_term(terms, at)
        if others:
            yield others, term.price
        for value in _favourable_values(open_rows, others, term, label):
            yield [*others, RuleTerm((*term.members, value), term.price)], MIN_VALUE_DIFFERENCE


def _favourable_values(open_rows: OpenRows, others: Terms, term: RuleTerm, label: int) -> list[int]:
    """Return the values that could join a term, as each favours the class on its own evidence."""
    rows, scoring = open_rows.rows, open_rows.scoring
    feature = rows.feature_of(term)
    if not rows.is_nominal[feature]:
        return []
    values = rows.condition_ids(feature)
    if len(term.members) >= min(MAX_SET_SIZE, len(values) - 1):
        return []
    bitsets = rows.vertical.bitsets.bits[values.start : values.stop]
    counts = rows.count(bitsets, rows.matched(others) & open_rows.bitset)
    base_rate = scoring.open_counts[label] / scoring.open_rows
    is_enriched = counts[:, label] > base_rate * counts.sum(axis=1)
    gains = split_gains(counts, scoring.open_counts)[:, label]
    pays = is_enriched & (gains > scoring.price_scale * math.log(len(values)))
    return [values[at] for at in np.flatnonzero(pays) if values[at] not in term.members]
