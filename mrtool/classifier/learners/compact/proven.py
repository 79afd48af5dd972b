"""Rules that the real labels prove unaided, which overrule the teacher where they do better.

A teacher that is held back enough to ignore noise can miss a small, strong rule, such as one that
is right for 18 of 20 rare faults. And where a few rules are the whole truth, all that a teacher
adds is its own noise. So a short list is also learnt from the labels alone, in which each condition
must pay for the nats that it takes to name it, as in CLASSY (Proença and van Leeuwen, 2020).
"""

import math

import numpy as np

from mrtool.classifier.kernels.antecedents import BinnedRows
from mrtool.classifier.learners.compact.antecedents import matching_rows
from mrtool.classifier.learners.compact.rule_list import MEMBER_COST_SHARE, Costs, Problem, RuleList
from mrtool.classifier.learners.compact.search import ListSearch
from mrtool.jit import Bytes, Floats, Longs

MAX_PROVEN_RULES = 10
MAX_PROVEN_LENGTH = 4
OPTIMISM = 0.7
"""The share of its cost by which the list is taken to fit its own rows better than new ones."""
PLAIN_LOSS_SHARE = 0.15
"""A list that leaves under this share of the base rate's loss is not doubted for its first rule."""


def correct_targets(
    labelled: BinnedRows, class_counts: Longs, examples: int, bins: Bytes, targets: Floats
) -> None:
    """Give a proven rule's probabilities to its rows, if it fits their labels better.

    `labelled` has the real rows, whose targets are their labels. They are also the first rows of
    `bins` and of `targets`, where they must have held-out probabilities. If there are fewer
    `examples` than real rows, some are copies, which are no new evidence.
    """
    copies = len(labelled.labels) / examples
    cost = copies * (1 + math.log(int((labelled.last_bins + 1).sum())))
    problem = Problem(
        guide=labelled,
        class_counts=class_counts,
        costs=Costs(rule=cost, condition=cost, member=MEMBER_COST_SHARE * cost, error=0.0),
        label_share=1.0,
        max_length=MAX_PROVEN_LENGTH,
        min_rows=1,
        allows_empty_default=False,
    )
    proven = ListSearch(problem).draft(MAX_PROVEN_RULES)

    of_labels = (labelled.targets * targets[: len(labelled.labels)]).sum(axis=1)
    teacher_losses = np.bincount(proven.owners, -np.log(of_labels), minlength=len(proven) + 1)
    gains = teacher_losses - proven.losses
    is_plain = proven.losses.sum() < PLAIN_LOSS_SHARE * RuleList.empty(problem).loss
    doubted_cost = proven.cost - (proven.rules[0].cost if is_plain else 0.0)
    is_list_better = gains.sum() > OPTIMISM * doubted_cost
    if is_list_better:
        targets[:] = proven.probabilities(len(proven))
    is_open = np.ones(len(bins), bool)
    for position, rule in enumerate(proven.rules):
        rows = matching_rows(bins, rule.conditions, np.flatnonzero(is_open))
        is_open[rows] = False
        if is_list_better or gains[position] > rule.cost:
            targets[rows] = proven.probabilities(position)
