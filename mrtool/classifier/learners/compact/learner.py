"""From encoded rows to a short decision list, whose numbers are those of all the real rows."""

import math

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.vertical import condition_table, pack_antecedents
from mrtool.classifier.kernels.antecedents import BinnedRows
from mrtool.classifier.learners.boosted.folds import example_numbers
from mrtool.classifier.learners.compact.bins import FeatureBins, choose_bins
from mrtool.classifier.learners.compact.guard import find_guard
from mrtool.classifier.learners.compact.guide import make_guide, scarcity
from mrtool.classifier.learners.compact.rule_list import MEMBER_COST_SHARE, Costs, Problem
from mrtool.classifier.learners.compact.search import ListSearch
from mrtool.classifier.model import FeatureCondition, Model, Rule, best_classes, tie_break_order
from mrtool.classifier.risk import smoothed_probabilities
from mrtool.jit import Longs
from mrtool.options.learners import TrainingOptions

DEFAULT_MAX_RULES = 100
DEFAULT_RULES_PER_CLASS = 10
"""With many classes, this raises the default limit on rules."""
DEFAULT_MAX_LENGTH = 6
MAX_SAMPLE_ROWS = 48_000
CONDITION_COST = 0.5
"""The nats that a condition must gain in a large table. A small one asks for less."""
CONDITION_LOSS_SHARE = 3e-4
"""It must also gain this share of the targets' entropy for each class."""
ERROR_COST = 15.0
ERROR_EXAMPLES = 150
"""A wrong label costs up to ERROR_COST nats, and half of that in a table of this many examples.

A few rows cannot pay for the rules that trace a border between classes by likelihood alone.
"""
_EXTRA_BYTES_PER_CLASS = 32  # for each row, as its probabilities are held a few times over

_Antecedent = tuple[FeatureCondition, ...]


def fit_compact(rows: EncodedRows, training: TrainingOptions) -> Model:
    """Return a decision list whose rules have probabilities."""
    features, notes = choose_bins(rows)
    sample = rows.sample(MAX_SAMPLE_ROWS, _EXTRA_BYTES_PER_CLASS * rows.classes)
    if sample.size < rows.size:
        notes.append(f"Chose the rules on {sample.size:,} real rows, and counted them in all")
    max_rules = training.rules or max(DEFAULT_MAX_RULES, DEFAULT_RULES_PER_CLASS * rows.classes)
    antecedents = _choose_rules(sample, features, training, max_rules, sample.size / rows.size)
    if len(antecedents) == max_rules and not training.rules:
        notes.append(f"Stopped at the limit of {max_rules:,} rules; --rules allows more")
    antecedents, counts = _count_rules(rows, antecedents, training.min_rows or 0)
    probabilities = smoothed_probabilities(counts, rows.class_counts)
    labels = best_classes(probabilities, tie_break_order(rows.schema, rows.class_counts)).tolist()
    rules = tuple(
        Rule(one, labels[at], tuple(counts[at].tolist()), None, tuple(probabilities[at].tolist()))
        for at, one in enumerate(antecedents)
    )
    return Model(
        schema=rows.schema,
        training=training,
        class_counts=tuple(rows.class_counts.tolist()),
        rules=rules,
        notes=tuple(notes),
    )


def _choose_rules(
    sample: EncodedRows,
    features: list[FeatureBins],
    training: TrainingOptions,
    max_rules: int,
    sample_share: float,
) -> list[_Antecedent]:
    """Return the antecedents of a list, without that of the default rule."""
    if not features or np.count_nonzero(sample.class_counts) < 2:
        return []
    examples = example_numbers(sample.load())
    example_count = int(examples[-1]) + 1
    guide = make_guide(sample, examples, features, training.seed)
    problem = Problem(
        guide=guide,
        class_counts=sample.class_counts,
        costs=_costs(guide, example_count),
        label_share=scarcity(example_count),
        max_length=training.max_length or DEFAULT_MAX_LENGTH,
        min_rows=math.ceil((training.min_rows or 1) * sample_share),
        allows_empty_default=training.min_rows is None,
    )
    found = ListSearch(problem).run(max_rules)
    chosen = [rule.conditions for rule in found.rules]
    if len(chosen) < max_rules and (guard := find_guard(found)):
        chosen.append(guard)
    return [
        tuple(features[at].condition(bins) for at, bins in sorted(conditions.items()))
        for conditions in chosen
    ]


def _costs(guide: BinnedRows, examples: int) -> Costs:
    """Return costs that grow with the table, as a larger one shows ever slighter effects."""
    entropy = -float((guide.targets * np.log(guide.targets / guide.weights[:, None])).sum())
    copies = len(guide.labels) / examples
    cost = CONDITION_COST * copies * (1 - scarcity(examples))
    cost += CONDITION_LOSS_SHARE * entropy / guide.targets.shape[1]
    return Costs(
        rule=cost,
        condition=cost,
        member=MEMBER_COST_SHARE * cost,
        error=ERROR_COST * ERROR_EXAMPLES / (ERROR_EXAMPLES + examples),
    )


def _count_rules(
    rows: EncodedRows, antecedents: list[_Antecedent], min_rows: int
) -> tuple[list[_Antecedent], Longs]:
    """Return the antecedents, now with the default's, and the rows of each class that each decides.

    A rule that was chosen on a sample may prove to have too few rows, and is then dropped.
    """
    antecedents = [*antecedents, ()]
    while True:
        conditions = [condition for antecedent in antecedents for condition in antecedent]
        ids = iter(range(len(conditions)))
        packed = pack_antecedents([[next(ids) for _ in one] for one in antecedents])
        counts = rows.count_coverage_by_class(condition_table(conditions), packed)
        starved = np.flatnonzero(counts.sum(axis=1) < min_rows)
        if not len(starved) or len(antecedents) == 1:
            return antecedents, counts
        del antecedents[min(starved[0], len(antecedents) - 2)]  # the default takes the last's rows
