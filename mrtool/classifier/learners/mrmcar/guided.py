"""Guided discovery, which always ends: a ruleitem is extended only if it is some row's best.

After each level, every row picks the best-ranked ruleitem of its own class that matches it. Only
those that were picked are extended, by every useful condition. They need not be confident yet, so
that a rare class gets rules too. A level has a bounded number of candidates, however many
features there are. This search is not in the thesis, and may miss rules that a complete one finds.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.learners.mrmcar.ruleitems import AntecedentIndex, Ruleitems
from mrtool.classifier.learners.mrmcar.search import RuleitemSearch, SearchHooks
from mrtool.classifier.model import tie_break_order
from mrtool.jit import Ints, Longs
from mrtool.options.learners import DEFAULT_RANK

MAX_CANDIDATES = 200_000
MAX_SEARCH_ROWS = 100_000
"""With more rows than this, a guided search runs on a sample."""


class Guide(NamedTuple):
    """How the rows pick their ruleitems, and how many candidates a level may have."""

    rank: Callable[[Ruleitems], Ruleitems]
    match: str
    """Under `exact` a row picks a ruleitem of its own class, and under `any` one of any class."""
    max_candidates: int


class GuidedLevel(NamedTuple):
    """What a guided search found among the antecedents of one length."""

    rules: Ruleitems
    """The frequent ruleitems whose label is their commonest class."""
    picked: Ruleitems
    """Those of any label that are some row's best."""


def sample_search(
    rows: EncodedRows,
    sample: EncodedRows,
    conditions: ConditionTable,
    min_counts: Longs,
    hooks: SearchHooks,
) -> tuple[RuleitemSearch, Longs, list[str]]:
    """Return a search of a sample, its minimum counts, and a note if it is not all of the rows."""
    if sample is rows:
        return RuleitemSearch(rows, conditions, hooks), min_counts, []
    scaled = min_counts * sample.class_counts / np.maximum(rows.class_counts, 1)
    hooks = hooks._replace(counter=None)  # the caller's counter counts all of the rows
    return (
        RuleitemSearch(sample, conditions, hooks),
        np.maximum(np.ceil(scaled).astype(np.int64), 1),
        [f"Sought rules in {sample.size:,} rows, and counted them in all"],
    )


def discover_guided(search: RuleitemSearch, min_counts: Longs, max_length: int) -> Ruleitems:
    """Return ruleitems whose label is their commonest class, and has that class's minimum count.

    They are sorted by length and then by their conditions, which is how ties in rank are broken.
    """
    guide = Guide(lambda ruleitems: ruleitems.ranked(DEFAULT_RANK), "exact", MAX_CANDIDATES)
    levels = guided_levels(search, min_counts, max_length, guide)
    return Ruleitems.concatenate([level.rules.sorted_by_conditions() for level in levels])


def guided_levels(
    search: RuleitemSearch, min_counts: Longs, max_length: int, guide: Guide
) -> Iterator[GuidedLevel]:
    """Search level by level, for ruleitems that have their own class's minimum count."""
    candidates = search.first_candidates()
    for length in range(1, max_length + 1):
        if not len(candidates):
            break
        started = time.perf_counter()
        frequent, rules = _count_candidates(search, candidates, min_counts)
        ranked = guide.rank(frequent)
        search.report_level(length, len(candidates), ranked.size, started)
        covered, _ = search.rows.count_coverage(
            f"guide_{length}",
            search.conditions,
            ranked.antecedents,
            ranked.coverable_labels(guide.match),
        )
        picked = ranked.take(covered > 0)
        yield GuidedLevel(rules, picked)
        if length == 1:
            frequent_conditions = np.unique(frequent.antecedents)
        if length < max_length:
            max_parents = guide.max_candidates // max(1, len(frequent_conditions)) + 1
            parents = _choose_parents(search.rows, picked, covered[covered > 0], max_parents)
            candidates = _extend(parents, frequent_conditions, search.conditions)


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


def _choose_parents(rows: EncodedRows, picked: Ruleitems, covered: Ints, max_parents: int) -> Ints:
    """Return the antecedents of the impure ruleitems, given how many rows picked each.

    If they are too many, those are kept that are best for the largest share of their class.
    """
    shares = np.where(picked.are_impure, covered, 0) / rows.class_counts[picked.labels]
    size = min(np.count_nonzero(shares), max_parents)
    chosen = np.sort(np.argsort(-shares, kind="stable")[:size])
    return np.asarray(picked.antecedents[chosen])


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
