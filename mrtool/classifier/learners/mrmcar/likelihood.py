"""MRMCAR left to itself: a decision list that is ranked and pruned by likelihood.

1. `candidates` mines antecedents by a guided search, and `prices` says what each must be worth.
2. `covering` makes a list of them, with each rule fitted to the `open_rows` by `refine`.
3. `polish` improves the list as a whole, and `closing` may add a last rule.
4. The steps so far work on a sample if the rows are many, within some `limits`. The list is now
   counted in all rows, so that a rule's counts are the real rows that it decides.
5. `reliability` turns the counts into probabilities, or refuses a list that chance could give.
"""

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.kernels.bitsets import Antecedents, ConditionTable
from mrtool.classifier.learners.mrmcar.candidates import Candidates, mine_candidates
from mrtool.classifier.learners.mrmcar.closing import closing_rules
from mrtool.classifier.learners.mrmcar.covering import cover
from mrtool.classifier.learners.mrmcar.limits import (
    LENIENT,
    STRICT,
    Limits,
    limits_for,
    thresholds_for,
)
from mrtool.classifier.learners.mrmcar.open_rows import PricedRule, Terms
from mrtool.classifier.learners.mrmcar.polish import polish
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

MAX_ROUNDS = 3
"""Polishing makes room in a full list, and covering then goes on, for this many rounds in all."""


def fit_by_likelihood(
    rows: EncodedRows, group: list[TrainingOptions], hooks: SearchHooks
) -> dict[TrainingOptions, Model]:
    """Return the models of some settings that have the same support, --match and --max-length."""
    candidates = mine_candidates(rows, group[0], hooks)
    return {training: _fit_one(rows, candidates, training) for training in group}


def _fit_one(rows: EncodedRows, candidates: Candidates, training: TrainingOptions) -> Model:
    limits = limits_for(training, rows, candidates.sample)
    rules, counts = _counted_list(rows, candidates, limits, training)
    if limits.leniency == LENIENT and rules and is_noisy(rules, counts):
        rules, counts = _counted_list(rows, candidates, limits._replace(leniency=STRICT), training)
    if not beats_chance(rules, counts, rows.schema):
        rules, counts = [], rows.class_counts[None]

    probabilities = rule_probabilities(rules, counts)
    labels = best_classes(probabilities, tie_break_order(rows.schema, rows.class_counts)).tolist()
    rule_counts, shares = counts.tolist(), probabilities.tolist()
    return Model(
        schema=rows.schema,
        training=training,
        class_counts=tuple(rows.class_counts.tolist()),
        rules=tuple(
            Rule(antecedent, labels[at], tuple(rule_counts[at]), probabilities=tuple(shares[at]))
            for at, antecedent in enumerate(unpack_antecedents(*_packed(rules)))
        ),
        notes=(*candidates.notes, *_size_notes(len(rules), limits.max_rules, training)),
    )


def _counted_list(
    rows: EncodedRows, candidates: Candidates, limits: Limits, training: TrainingOptions
) -> tuple[list[PricedRule], Longs]:
    """Return a list's rules, and the class counts of each and then of its default rule."""
    rules = _short_list(candidates, limits)
    if len(rules) < limits.max_rules and not training.min_rows:  # the default would have no rows
        rules += closing_rules(candidates.rows, rules)
    return _count_in_all_rows(rows, list(map(candidates.rows.to_rule, rules)), training)


def _short_list(candidates: Candidates, limits: Limits) -> list[Terms]:
    """Return a list. A low --rules makes the rules wider, but only if the usual list is longer."""
    usual_limit = guided_max_rules(candidates.sample)
    if limits.max_rules < usual_limit:
        rules = _polished_list(candidates, limits._replace(max_rules=usual_limit))
        if len(rules) <= limits.max_rules:
            return rules
    return _polished_list(candidates, limits)


def _polished_list(candidates: Candidates, limits: Limits) -> list[Terms]:
    rules: list[Terms] = []
    for _ in range(MAX_ROUNDS):
        covering = cover(candidates, rules, limits)
        rules = polish(candidates, covering, limits) if limits.ranks_by_merit else covering
        if not len(rules) < len(covering) == limits.max_rules:
            break
    return rules


def _count_in_all_rows(
    rows: EncodedRows, rules: list[PricedRule], training: TrainingOptions
) -> tuple[list[PricedRule], Longs]:
    """Return the rules that meet a setting's thresholds in all rows, and the rows that they decide.

    A rule that met the thresholds in a sample may fail here. Its rows then go to later rules, which
    are counted again.
    """
    thresholds = thresholds_for(training, rows, sample=rows)
    while True:
        counts = rows.count_coverage_by_class(*_packed(rules))
        passes = thresholds.are_met(counts[:-1])
        if rules and passes.all():  # the last rule must also leave enough rows to the default rule
            passes[-1] = counts[-1].sum() >= (training.min_rows or 0)
        if passes.all():
            return rules, counts
        rules = [rules[at] for at in np.flatnonzero(passes)]


def _packed(rules: list[PricedRule]) -> tuple[ConditionTable, Antecedents]:
    """Return the antecedents of some rules and of the default rule, in the kernels' form."""
    return pack_conditions([*(rule.conditions for rule in rules), ()])


def _size_notes(size: int, max_rules: int, training: TrainingOptions) -> list[str]:
    if not size:
        return [
            "Found no rule that does better than chance would; "
            "to see weaker ones, give both --support and --confidence"
        ]
    if training.rules and size < max_rules:
        return [f"Kept {size:,} of the {max_rules:,} rules that --rules allows; more did not help"]
    if not training.rules and size == max_rules:
        return [f"Stopped at the limit of {max_rules:,} rules; --rules allows more"]
    return []
