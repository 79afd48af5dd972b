"""Guided discovery, which always ends: a ruleitem is extended only if it is some row's best.

After each level, every row picks the best-ranked ruleitem of its own class that matches it. Only
those that were picked are extended, by every useful condition. They need not be confident yet, so
that a rare class gets rules too. A level has at most about MAX_CANDIDATES candidates, however many
features there are. This search is not in the thesis, and may miss rules that a complete one finds.
"""

import time

import numpy as np

from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.learners.mrmcar.ruleitems import AntecedentIndex, Ruleitems
from mrtool.classifier.learners.mrmcar.search import RuleitemSearch
from mrtool.classifier.model import tie_break_order
from mrtool.jit import Ints, Longs
from mrtool.options.learners import DEFAULT_RANK

MAX_CANDIDATES = 200_000


def discover_guided(search: RuleitemSearch, min_counts: Longs, max_length: int) -> Ruleitems:
    """Return ruleitems whose label is their commonest class, and has that class's minimum count.

    They are sorted by length and then by their conditions, which is how ties in rank are broken.
    """
    levels: list[Ruleitems] = []
    candidates = search.first_candidates()
    for length in range(1, max_length + 1):
        if not len(candidates):
            break
        started = time.perf_counter()
        frequent, rules = _count_candidates(search, candidates, min_counts)
        frequent = frequent.ranked(DEFAULT_RANK)
        levels.append(rules.sorted_by_conditions())
        search.report_level(length, len(candidates), frequent.size, started)
        if length == 1:
            frequent_conditions = np.unique(frequent.antecedents)
        if length < max_length:
            max_parents = MAX_CANDIDATES // max(1, len(frequent_conditions)) + 1
            parents = _choose_parents(search, frequent, max_parents)
            candidates = _extend(parents, frequent_conditions, search.conditions)
    return Ruleitems.concatenate(levels)


def _count_candidates(
    search: RuleitemSearch, candidates: Ints, min_counts: Longs
) -> tuple[Ruleitems, Ruleitems]:
    """Return all frequent ruleitems, and then those of them that could be rules.

    An antecedent has a frequent ruleitem for every class that has its minimum count. Only that of
    its commonest class could be a rule.
    """
    tie_order = tie_break_order(search.rows.schema, search.rows.class_counts)
    frequent, rules = [], []
    slice_size = search.slice_size(candidates.shape[1])
    for start in range(0, len(candidates), slice_size):
        antecedents = candidates[start : start + slice_size]
        counts = search.count(antecedents)
        commonest = Ruleitems.from_counts(antecedents, counts, tie_order)
        rules.append(commonest.take(commonest.support_counts >= min_counts[commonest.labels]))
        positions, labels = np.nonzero(counts >= min_counts)
        repeated = commonest.without_class_counts().take(positions)
        supports = counts[positions, labels]
        frequent.append(repeated._replace(labels=labels.astype(np.int32), support_counts=supports))
    return Ruleitems.concatenate(frequent), Ruleitems.concatenate(rules)


def _choose_parents(search: RuleitemSearch, ranked: Ruleitems, max_parents: int) -> Ints:
    """Return the antecedents of the impure ruleitems that are the best of some row.

    If they are too many, those are kept that are best for the largest share of their class.
    """
    rows = search.rows
    covered, _ = rows.count_coverage(
        f"guide_{ranked.length}", search.conditions, ranked.antecedents, ranked.labels
    )
    shares = np.where(ranked.are_impure, covered, 0) / rows.class_counts[ranked.labels]
    size = min(np.count_nonzero(shares), max_parents)
    chosen = np.sort(np.argsort(-shares, kind="stable")[:size])
    return np.asarray(ranked.antecedents[chosen])


def _extend(parents: Ints, additions: Ints, conditions: ConditionTable) -> Ints:
    """Return each parent with each of some conditions that narrows it, without duplicates.

    Such a condition is on a new feature, or else closes a range, as `x <= 5` does for `x > 2`.
    """
    new_features, new_lows, new_highs = (values[additions] for values in conditions[:3])
    narrows = np.ones((len(parents), len(additions)), bool)
    for held in parents.T:
        features, lows, highs = (values[held][:, None] for values in conditions[:3])
        overlaps_top = (new_lows > lows) & (new_lows <= highs) & (new_highs > highs)
        overlaps_bottom = (new_highs < highs) & (new_highs >= lows) & (new_lows < lows)
        narrows &= (features != new_features) | overlaps_top | overlaps_bottom
    parent_rows, added = np.nonzero(narrows)
    longer = np.column_stack([parents[parent_rows], additions[added]])
    return np.asarray(longer[AntecedentIndex(longer).distinct_rows()])
