"""Complete discovery of frequent ruleitems (thesis 5.2.2), level by level as in Apriori.

Every antecedent is counted in each class, and is frequent if its commonest class has the minimum
support. The next level's candidates come from the miners' join and subset check.

Two shortcuts leave the classifier as it is:

- A ruleitem is dominated if a subset of its antecedent has the same label and outranks it. That
  subset matches all of its rows first, so it can never cover one, and is not returned. If
  `sunny => no` is 100% confident, `sunny AND hot => no` is dominated.
- Under ranks with `ratt`, a ruleitem is not extended if it is pure, or if it matches the same rows
  as a subset of its antecedent. All of its extensions would be dominated.
"""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.learners.mrmcar.ruleitems import AntecedentIndex, Ruleitems
from mrtool.classifier.learners.mrmcar.search import RuleitemSearch
from mrtool.classifier.model import tie_break_order
from mrtool.errors import LimitError
from mrtool.jit import Floats, Ints
from mrtool.mining.kernels.candidates import FAMILY, add_to_bloom_filter, apriori_gen

MAX_RULEITEMS = 50_000_000
_RULEITEM_COPIES = 3  # that are in memory at once, while ruleitems are compared and sorted


def discover_complete(
    search: RuleitemSearch, min_count: int, ranks: Sequence[Sequence[str]], max_length: int
) -> Ruleitems:
    """Return the frequent ruleitems that may cover a row under at least one of some ranks.

    They are sorted by length and then by their conditions, which is how ties in rank are broken.
    """
    prefers_shorter = all("ratt" in rank for rank in ranks)
    tie_order = tie_break_order(search.rows.schema, search.rows.class_counts)
    levels: list[Ruleitems] = []
    parents: _Parents | None = None
    candidate_slices: Iterator[Ints] = iter([search.first_candidates()])
    for length in range(1, max_length + 1):
        started = time.perf_counter()
        candidate_count = frequent_count = 0
        undominated, extendable, best_confidences = [], [], []
        for candidates in candidate_slices:
            if not len(candidates):
                continue
            counted = Ruleitems.from_counts(candidates, search.count(candidates), tie_order)
            frequent = counted.take(counted.support_counts >= min_count)
            candidate_count += counted.size
            frequent_count += frequent.size
            subset_confidences, is_narrower = _compare_with_subsets(frequent, parents)
            undominated.append(frequent.take(_may_cover(frequent, subset_confidences, ranks)))
            if prefers_shorter:
                is_extendable = is_narrower & frequent.are_impure
            else:
                is_extendable = np.ones(frequent.size, bool)
            extendable.append(frequent.without_class_counts().take(is_extendable))
            confidences = np.maximum(subset_confidences, frequent.confidences)
            best_confidences.append(confidences[is_extendable])
            _check_size([*levels, *undominated, *extendable], length, search.rows.memory_bytes)
        if not candidate_count:
            break
        levels.append(Ruleitems.concatenate(undominated).sorted_by_conditions())
        search.report_level(length, candidate_count, frequent_count, started)
        parents = _Parents(Ruleitems.concatenate(extendable), np.concatenate(best_confidences))
        candidate_slices = _generate_candidates(parents.ruleitems.antecedents, search)
    return Ruleitems.concatenate(levels)


class _Parents:
    """The ruleitems of the previous level that are being extended.

    `best_confidences` has the best of each one and of its subsets that have the same label.
    """

    def __init__(self, ruleitems: Ruleitems, best_confidences: Floats) -> None:
        self.ruleitems = ruleitems
        self.best_confidences = best_confidences
        self.index = AntecedentIndex(ruleitems.antecedents)


def _compare_with_subsets(
    ruleitems: Ruleitems, parents: _Parents | None
) -> tuple[Floats, NDArray[np.bool_]]:
    """Return two facts about each ruleitem and the subsets of its antecedent.

    The first is the best confidence of a subset with its label, or 0. The second is whether all
    subsets with one condition fewer are parents, and match more rows than it does.
    """
    best_confidences = np.zeros(ruleitems.size)
    if parents is None:
        return best_confidences, ruleitems.match_counts > 0
    is_narrower = np.ones(ruleitems.size, bool)
    for position in range(ruleitems.length):
        subsets = parents.index.find(ruleitems.antecedents, skipped=position)
        is_found = subsets >= 0
        has_same_label = is_found & (parents.ruleitems.labels[subsets] == ruleitems.labels)
        confidences = np.where(has_same_label, parents.best_confidences[subsets], 0)
        best_confidences = np.maximum(best_confidences, confidences)
        is_narrower &= is_found & (parents.ruleitems.match_counts[subsets] > ruleitems.match_counts)
    return best_confidences, is_narrower


def _may_cover(
    ruleitems: Ruleitems, subset_confidences: Floats, ranks: Sequence[Sequence[str]]
) -> NDArray[np.bool_]:
    """Tell for each ruleitem whether it may outrank its subsets under one of the ranks.

    A subset is shorter, and has at least as much support.
    """
    if all("ratt" in rank for rank in ranks):
        return ruleitems.confidences > subset_confidences
    if all("ratt" in rank or rank[0] == "conf" for rank in ranks):
        return ruleitems.confidences >= subset_confidences
    return np.ones(ruleitems.size, bool)


def _check_size(held: list[Ruleitems], length: int, memory_bytes: int) -> None:
    """Raise LimitError if the ruleitems so far are too many to go on."""
    count = sum(part.size for part in held)
    size_bytes = count * 4 * (length + 5) + sum(part.class_counts.nbytes for part in held)
    if size_bytes * _RULEITEM_COPIES > memory_bytes:
        limit = "more than --memory holds"
    elif count > MAX_RULEITEMS:
        limit = "the limit"
    else:
        return
    raise LimitError(
        f"there are over {count:,} possible rules of up to {length} conditions, which is {limit}; "
        f"raise --support, add --max-length {max(1, length - 1)}, "
        "or leave out --support and --confidence"
    )


def _generate_candidates(antecedents: Ints, search: RuleitemSearch) -> Iterator[Ints]:
    """Yield the next level's candidates in slices, by Apriori's join and subset check."""
    length = antecedents.shape[1]
    bloom_filter = np.zeros(len(antecedents) // 2 + 1, np.int64)
    add_to_bloom_filter(antecedents, length, bloom_filter)
    # Antecedents are joined within a family, which shares all conditions but the last.
    is_family_bound = np.ones(len(antecedents) + 1, bool)
    is_family_bound[1:-1] = (antecedents[1:, :-1] != antecedents[:-1, :-1]).any(axis=1)
    families = np.flatnonzero(is_family_bound)
    features = search.conditions.features
    cursor = np.zeros(3, np.int64)
    while cursor[FAMILY] < len(families) - 1:
        buffer = np.empty((search.slice_size(length + 1), length + 1), np.int32)
        size = apriori_gen(antecedents, length, families, bloom_filter, cursor, buffer)
        joined = buffer[:size]
        # No row has two values of one feature.
        yield joined[features[joined[:, -1]] != features[joined[:, -2]]]
