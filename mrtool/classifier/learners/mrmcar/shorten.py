"""Shortening a decision list: the rules whose removal costs least accuracy are dropped first.

If a rule is removed, each row that it decided goes to the next rule that matches. Its removal cost
is the rows that it gets right and the next rule gets wrong, less those where the reverse holds.
Rules stand in for one another, so only a few go at a time, and the costs are then measured again.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.encoded_rows import EncodedRows, rules_from_arrays, rules_to_arrays
from mrtool.classifier.data.rows import Block, NamedArrays
from mrtool.classifier.data.vertical import NO_RULE, pack_antecedents, vertical_pieces
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.learners.mrmcar.ruleitems import Ruleitems
from mrtool.classifier.model import best_classes, tie_break_order
from mrtool.jit import Ints, Longs

KEPT_SHARE = 0.85
"""The share of the rules that survives a round."""
_FAST_RATIO = 8  # with this many times the rules that are wanted, a round does the work of two


def shorten_list(
    rows: EncodedRows, conditions: ConditionTable, rules: Ruleitems, max_rules: int
) -> Ruleitems:
    """Return the `max_rules` rules that are most worth keeping, in their order."""
    tie_order = tie_break_order(rows.schema, rows.class_counts)
    default_label = tie_order[0]
    while rules.size > max_rules:
        arrays = rules_to_arrays(conditions, pack_antecedents(rules.antecedents))
        arrays["labels"] = np.append(rules.labels, default_label).astype(np.int32)
        totals = rows.source.aggregate("thin", partial(_measure_rules, rows.classes), **arrays)
        order = np.lexsort((-totals["correct"], -totals["removal_costs"]))
        order = _best_of_each_class_first(order, rules.labels, default_label)
        share = KEPT_SHARE if rules.size < _FAST_RATIO * max_rules else KEPT_SHARE**2
        kept = max(max_rules, int(share * rules.size))
        rules = rules.take(np.sort(order[:kept]))
        if totals["unmatched"].any():
            default_label = best_classes(totals["unmatched"][None], tie_order)[0]
    return rules


def _best_of_each_class_first(order: Longs, labels: Ints, default_label: int) -> Longs:
    """Move each class's best rule to the front, so that it is among the last to go.

    The class of the default rule needs no such help.
    """
    ordered_labels = labels[order]
    _, first_positions = np.unique(ordered_labels, return_index=True)
    is_protected = np.zeros(len(order), bool)
    is_protected[first_positions] = True
    is_protected &= ordered_labels != default_label
    return np.append(order[is_protected], order[~is_protected])


def _measure_rules(
    classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]
) -> NamedArrays:
    """Return each rule's removal cost and correct rows, and the class counts of unmatched rows.

    `labels` has one more entry than there are antecedents, which is the default rule's.
    """
    conditions, antecedents = rules_from_arrays(arrays)
    labels = arrays["labels"]
    default_rule = len(labels) - 1
    removal_costs = np.zeros(len(labels))
    correct = np.zeros(len(labels))
    unmatched = np.zeros(classes, np.int64)
    for piece, vertical in vertical_pieces(block, conditions, classes, memory_bytes):
        matches = vertical.first_matches(antecedents, depth=2).rules
        first_rules, next_rules = np.where(matches == NO_RULE, default_rule, matches).T
        is_right = (labels[first_rules] == piece.labels).astype(np.float64)
        next_is_right = (labels[next_rules] == piece.labels).astype(np.float64)
        correct += np.bincount(first_rules, is_right, minlength=len(labels))
        removal_costs += np.bincount(first_rules, is_right - next_is_right, minlength=len(labels))
        unmatched += np.bincount(piece.labels[first_rules == default_rule], minlength=classes)
    return {"removal_costs": removal_costs[:-1], "correct": correct[:-1], "unmatched": unmatched}
