"""Bonferroni's correction, for `--significant`.

Among many rules, some pass a test by chance. So a rule counts as significant only if its p-value
is at most the level divided by the number of tests. Every rule of an allowed shape that a
reportable itemset can make is a test, whether or not it is confident. An itemset of three items
makes six rules, for example, or three if a consequent may have only one item.
"""

import math
from collections import Counter
from fractions import Fraction
from functools import partial

import numpy as np

from mrtool.engine import Part, Runner
from mrtool.engine.arrays import to_lists
from mrtool.engine.workspace import Workspace
from mrtool.jit import Longs
from mrtool.mining.results.filters import ResultFilter
from mrtool.options.conditions import Condition
from mrtool.options.query import QueryOptions


def count_tests(
    itemsets: list[Part], result_filter: ResultFilter, item_masks: Longs, runner: Runner
) -> int:
    """Return how many rules can be made from those of the itemsets that the filter allows."""
    remote_call = partial(_count_itemsets_by_length, itemsets, result_filter, item_masks)
    itemsets_by_length = runner.submit(remote_call, itemsets)
    return sum(
        number * _rules_per_itemset(length, result_filter.query)
        for length, number in itemsets_by_length.items()
    )


def bonferroni_condition(level: Fraction, tests: int) -> Condition:
    """Return the condition on Fisher's p that a significant rule meets."""
    return Condition("fisher_p", "<=", float(level / max(1, tests)))


def _rules_per_itemset(length: int, query: QueryOptions) -> int:
    """Return the number of ways to split an itemset into two sides of allowed lengths."""
    rules = 0
    for consequent_length in range(query.min_consequent, min(query.max_consequent, length) + 1):
        if query.min_antecedent <= length - consequent_length <= query.max_antecedent:
            rules += math.comb(length, consequent_length)
    return rules


def _count_itemsets_by_length(
    itemsets: list[Part], result_filter: ResultFilter, item_masks: Longs, workspace: Workspace
) -> Counter[int]:
    by_length = Counter[int]()
    for part in itemsets:
        for batch in part.batches(workspace.files):
            offsets, _ = to_lists(batch["items"])
            lengths = np.diff(offsets)[result_filter.allows_itemsets(batch, item_masks)]
            by_length.update(dict(enumerate(np.bincount(lengths).tolist())))
    return by_length
