"""Closing a decision list, so that a value that it has never seen gets a sensible risk.

After `IF plan = A`, the rows that are left may all have `plan = B`. Their risk is then no guide to
a row whose plan is C, which reaches the default rule too. With a last rule of their own, they leave
the default rule no training rows, and it gives the base rate.
"""

import numpy as np

from mrtool.classifier.kernels.merit import MAX_SET_SIZE
from mrtool.classifier.learners.mrmcar.open_rows import PricedRows, RuleTerm, Terms
from mrtool.classifier.risk import base_rates, smoothed_probabilities
from mrtool.jit import Longs

MIN_NOMINAL_SAVING = 0.05
"""The log loss that closing must save for each row with an unseen value that reaches the end."""
MIN_NUMERIC_SAVING = 0.3
"""A number can be unseen only by being missing where none was, which is much less likely."""


def closing_rules(rows: PricedRows, rules: list[Terms]) -> list[Terms]:
    """Return the one rule that best closes a list, or none if its default rule would do."""
    open_bitset = rows.unmatched(rules)
    class_counts = rows.class_counts.astype(np.int64)
    default = smoothed_probabilities(rows.class_counts_of(open_bitset)[None], class_counts)[0]
    savings = np.log(base_rates(class_counts) / default)
    best_margin, best = 0.0, []
    for feature in sorted({rows.feature_of(term) for terms in rules for term in terms}):
        # If the feature's values were all unseen, only the rules that do not test it could match.
        others = [terms for terms in rules if feature not in map(rows.feature_of, terms)]
        counts = rows.class_counts_of(rows.unmatched(others))
        min_saving = MIN_NOMINAL_SAVING if rows.is_nominal[feature] else MIN_NUMERIC_SAVING
        margin = counts @ savings / counts.sum() - min_saving
        if margin > best_margin and (members := _narrowest_members(rows, feature, open_bitset)):
            best_margin, best = margin, [[RuleTerm(members, price=0.0)]]
    return best


def _narrowest_members(rows: PricedRows, feature: int, open_bitset: Longs) -> tuple[int, ...]:
    """Return a feature's narrowest term that all open rows meet and some others do not, or none."""
    ids = np.array(rows.condition_ids(feature))
    bitsets = rows.vertical.bitsets.bits[ids]
    sizes = rows.count(bitsets, rows.vertical.all_rows).sum(axis=1)
    open_sizes = rows.count(bitsets, open_bitset).sum(axis=1)
    open_size = rows.class_counts_of(open_bitset).sum()
    if rows.is_nominal[feature]:
        chosen = np.flatnonzero(open_sizes)
    else:
        chosen = np.lexsort((sizes, -open_sizes))[:1]
    is_exact = open_sizes[chosen].sum() == open_size and sizes[chosen].sum() < rows.vertical.size
    return tuple(ids[chosen].tolist()) if is_exact and len(chosen) <= MAX_SET_SIZE else ()
