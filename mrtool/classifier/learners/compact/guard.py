"""A last rule that keeps unseen and missing values from an extreme default rule.

In `IF job in (A, B) THEN 60%, OTHERWISE 5%`, a job that was never seen gets 5%. Adding
`IF job in (C, D) THEN 5%` changes nothing for the training rows. But the default rule is then left
with none of them, and so it states the base rate.
"""

import numpy as np

from mrtool.classifier.kernels.antecedents import BINS, MISSING_BIN, BinnedRows
from mrtool.classifier.learners.compact.rule_list import Conditions, RuleList
from mrtool.classifier.risk import base_rates
from mrtool.jit import Bytes

MAX_DEFAULT_RATIO = 2.0
"""A default rule is extreme if it is out from a base rate by this factor, either way."""


def find_guard(rules: RuleList) -> Conditions | None:
    """Return one condition that all real rows of the default rule meet, if it needs and has one.

    It is on a feature that the rules use already, and has as few values as may be.
    """
    problem, default = rules.problem, len(rules)
    ratios = rules.probabilities(default) / base_rates(problem.class_counts)
    if not problem.allows_empty_default or max(ratios.max(), 1 / ratios.min()) < MAX_DEFAULT_RATIO:
        return None
    guide = problem.guide
    bins = guide.bins[np.flatnonzero(rules.owners[: len(guide.labels)] == default)]
    guards = []
    for feature in sorted({feature for rule in rules.rules for feature in rule.conditions}):
        present = np.flatnonzero(np.bincount(bins[:, feature])).tolist()
        if (allowed := _covering_bins(guide, feature, present)) is not None:
            guards.append((len(present) if guide.max_members[feature] else 1, {feature: allowed}))
    return min(guards, key=lambda guard: guard[0])[1] if guards else None


def _covering_bins(guide: BinnedRows, feature: int, present: list[int]) -> Bytes | None:
    """Return a condition that allows some ascending bins, or None if no condition can."""
    low, high, last_bin = present[0], present[-1], guide.last_bins[feature]
    allowed = np.zeros(BINS, np.uint8)
    if guide.max_members[feature]:
        allowed[present] = 1
        is_possible = high <= last_bin and len(present) <= guide.max_members[feature]
    else:
        allowed[low : high + 1] = 1
        is_possible = high == MISSING_BIN or (low > MISSING_BIN and (low > 1 or high < last_bin))
    return allowed if is_possible else None
