"""MRMCAR left to itself: a decision list that is ranked and pruned by likelihood.

`candidates` mines antecedents, and `covering` makes a list of them. Both may work on a sample. The
list is then counted on all rows, so that each rule's counts are the rows that it decides, and
`reliability` turns those into probabilities.
"""

import math

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.kernels.bitsets import Antecedents, ConditionTable
from mrtool.classifier.learners.mrmcar.candidates import Candidates, mine_candidates
from mrtool.classifier.learners.mrmcar.covering import Limits, PricedRule
from mrtool.classifier.learners.mrmcar.prices import STRICT, leniency_for
from mrtool.classifier.learners.mrmcar.prune import guided_max_rules
from mrtool.classifier.learners.mrmcar.reliability import beats_chance, is_noisy, rule_probabilities
from mrtool.classifier.learners.mrmcar.search import SearchHooks
from mrtool.classifier.model import (
    Model,
    Rule,
    best_classes,
    pack_conditions,
    tie_break_order,
    unpack_antecedents,
)
from mrtool.jit import Longs
from mrtool.options.learners import TrainingOptions

BREADTH_SHARE = 0.03
"""Merit is spread over this share of an average class's rows, besides a rule's own rows."""
MIN_BREADTH = 2.0


def fit_by_likelihood(
    rows: EncodedRows, group: list[TrainingOptions], hooks: SearchHooks
) -> dict[TrainingOptions, Model]:
    """Return the models of some settings that have the same support, --match and --max-length."""
    candidates = mine_candidates(rows, group[0], hooks)
    return {training: _fit_one(rows, candidates, training) for training in group}


def _fit_one(rows: EncodedRows, candidates: Candidates, training: TrainingOptions) -> Model:
    limits = _limits(rows, candidates.sample, training)
    rules, counts = _count_in_all_rows(rows, _cover(candidates, limits), training)
    if rules and is_noisy(rules, counts):
        limits = limits._replace(leniency=STRICT)
        rules, counts = _count_in_all_rows(rows, _cover(candidates, limits), training)
    if not beats_chance(rules, counts, rows.schema):
        rules, counts = [], rows.class_counts[None]

    probabilities = rule_probabilities(rules, counts)
    labels = best_classes(probabilities, tie_break_order(rows.schema, rows.class_counts)).tolist()
    model_rules = (
        Rule(
            antecedent,
            labels[at],
            tuple(counts[at].tolist()),
            probabilities=tuple(probabilities[at].tolist()),
        )
        for at, antecedent in enumerate(unpack_antecedents(*_packed(rules)))
    )
    return Model(
        schema=rows.schema,
        training=training,
        class_counts=tuple(rows.class_counts.tolist()),
        rules=tuple(model_rules),
        notes=(*candidates.notes, *_size_notes(len(rules), limits.max_rules, training)),
    )


def _cover(candidates: Candidates, limits: Limits) -> list[PricedRule]:
    """Return a list. Under a low --rules it is spread only if it would not otherwise fit."""
    if limits.max_rules < guided_max_rules(candidates.sample):
        rules = candidates.coverer.cover(
            limits._replace(max_rules=limits.max_rules + 1, spreads=False)
        )
        if len(rules) <= limits.max_rules:
            return rules
    return candidates.coverer.cover(limits)


def _limits(rows: EncodedRows, sample: EncodedRows, training: TrainingOptions) -> Limits:
    """Return a setting's limits, with those on rows scaled to the sample."""
    assert training.max_length is not None
    class_size = sample.size / int(np.count_nonzero(rows.class_counts))
    return Limits(
        rank=training.rank,
        max_rules=training.rules or guided_max_rules(rows),
        max_length=training.max_length,
        leniency=leniency_for(sample.size),
        spreads=True,
        closes=not training.min_rows,
        breadth=max(MIN_BREADTH, BREADTH_SHARE * class_size),
        min_rows=math.ceil((training.min_rows or 1) * sample.size / rows.size),
        min_support=math.ceil((training.support or 0) * sample.size),
        min_confidence=float(training.confidence or 0),
    )


def _count_in_all_rows(
    rows: EncodedRows, rules: list[PricedRule], training: TrainingOptions
) -> tuple[list[PricedRule], Longs]:
    """Return the rules that meet a setting's thresholds in all rows, and the rows that they decide.

    The counts end with those of the default rule. A rule that met the thresholds in a sample may
    fail here. Its rows then go to later rules, which are counted again.
    """
    while True:
        counts = rows.count_coverage_by_class(*_packed(rules))
        passes = [_meets_thresholds(one, rows.size, training) for one in counts[:-1].tolist()]
        if rules and all(passes):  # the last rule must also leave enough rows to the default rule
            passes[-1] = counts[-1].sum() >= (training.min_rows or 0)
        if all(passes):
            return rules, counts
        rules = [rule for rule, is_kept in zip(rules, passes, strict=True) if is_kept]


def _meets_thresholds(counts: list[int], all_rows: int, training: TrainingOptions) -> bool:
    return (
        sum(counts) >= (training.min_rows or 1)
        and max(counts) >= (training.support or 0) * all_rows
        and max(counts) >= (training.confidence or 0) * sum(counts)
    )


def _packed(rules: list[PricedRule]) -> tuple[ConditionTable, Antecedents]:
    """Return the antecedents of some rules and of the default rule, in the kernels' form."""
    return pack_conditions([*(rule.conditions for rule in rules), ()])


def _size_notes(size: int, max_rules: int, training: TrainingOptions) -> list[str]:
    if not size:
        return ["No rule tells the classes apart better than chance would, so there are none"]
    if training.rules and size < max_rules:
        return [f"The rows bear out only {size:,} of the {max_rules:,} rules that --rules allows"]
    if not training.rules and size == max_rules:
        return [f"Stopped at the limit of {max_rules:,} rules; --rules allows more"]
    return []
