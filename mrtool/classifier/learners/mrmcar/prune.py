"""Database coverage pruning (thesis 5.2.3 and Figure 5-5): from ranked ruleitems to a model.

Each training row is covered by the best-ranked confident rule that matches it, and the rules that
cover a row are the classifier. Under `--match exact` a rule covers only rows of its own label, and
under `--match any` it covers rows of every class. The uncovered rows make the default rule.
"""

import math

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.vertical import NO_CONDITION, pack_antecedents
from mrtool.classifier.kernels.bitsets import ANY_LABEL, ConditionTable
from mrtool.classifier.learners.mrmcar.ruleitems import Ruleitems
from mrtool.classifier.learners.mrmcar.search import RuleitemSearch
from mrtool.classifier.learners.mrmcar.shorten import shorten_list
from mrtool.classifier.model import Model, Rule, best_classes, tie_break_order, unpack_antecedents
from mrtool.jit import Longs
from mrtool.options.learners import TrainingOptions

MIN_CLASS_SUPPORT_ROWS = 2
"""However small a share of its class the support is, a rule needs this many rows."""
GUIDED_MAX_RULES = 100
GUIDED_RULES_PER_CLASS = 20
"""With many classes, this raises the limit on rules after a guided search."""


def min_support_counts(training: TrainingOptions, rows: EncodedRows) -> Longs:
    """Return the support count that a rule needs, for each class that it may predict."""
    if training.class_support is not None:
        counts = [math.ceil(training.class_support * size) for size in rows.class_counts.tolist()]
        return np.maximum(counts, MIN_CLASS_SUPPORT_ROWS)
    assert training.support is not None
    return np.full(rows.classes, max(1, math.ceil(training.support * rows.size)))


def guided_max_rules(rows: EncodedRows) -> int:
    """Return the most rules that a list may have after a guided search, without --rules."""
    present_classes = int(np.count_nonzero(rows.class_counts))
    return max(GUIDED_MAX_RULES, GUIDED_RULES_PER_CLASS * present_classes)


def build_model(
    rows: EncodedRows, search: RuleitemSearch, ranked: Ruleitems, training: TrainingOptions
) -> Model:
    """Return the decision list that one setting makes of the ranked ruleitems of a search.

    The search's rows may be a sample of `rows`. Rules are then still chosen by the sample, but
    their counts, and so their thresholds and their rank, come from all of the rows.
    """
    is_sampled = search.rows is not rows
    if is_sampled:
        shortlist, _ = _covering_rules(search, ranked, training)
        ranked = _recount(rows, search.conditions, shortlist).ranked(training.rank)
    is_frequent = ranked.support_counts >= min_support_counts(training, rows)[ranked.labels]
    is_frequent &= ranked.match_counts >= (training.min_rows or 1)
    covering, uncovered_counts = _covering_rules(search, ranked.take(is_frequent), training)
    rules, notes = _limit_rules(rows, search, covering, training)

    default_antecedent = np.full(rules.length, NO_CONDITION, np.int32)
    antecedents = pack_antecedents(np.vstack([rules.antecedents, default_antecedent]))
    counts = np.vstack([rules.class_counts.reshape(-1, rows.classes), uncovered_counts])
    labels = np.append(rules.coverable_labels(training.match), np.int32(ANY_LABEL))
    if training.match == "any":  # a rule's counts are the rows that it covers, not all it matches
        counts[:] = rows.count_coverage_by_class(search.conditions, antecedents, labels)
    elif is_sampled or rules.size < covering.size:  # other rows are now left to the default rule
        counts[-1] = rows.count_coverage_by_class(search.conditions, antecedents, labels)[-1]
    if not counts[-1].any():
        counts[-1] = rows.class_counts

    predicted = best_classes(counts, tie_break_order(rows.schema, rows.class_counts)).tolist()
    rule_counts = counts.tolist()
    return Model(
        schema=rows.schema,
        training=training,
        class_counts=tuple(rows.class_counts.tolist()),
        rules=tuple(
            Rule(antecedent, predicted[at], tuple(rule_counts[at]))
            for at, antecedent in enumerate(unpack_antecedents(search.conditions, antecedents))
        ),
        notes=tuple(notes),
    )


def _covering_rules(
    search: RuleitemSearch, ranked: Ruleitems, training: TrainingOptions
) -> tuple[Ruleitems, Longs]:
    """Return the confident rules that cover a row, and the class counts of the uncovered rows."""
    assert training.confidence is not None
    rules = ranked.take(ranked.are_confident(training.confidence))
    covered, uncovered_counts = search.rows.count_coverage(
        "cover", search.conditions, rules.antecedents, rules.coverable_labels(training.match)
    )
    # Under `any` a rule rests on the rows that it covers, and under `exact` on all that it matches.
    min_covered = training.min_rows if training.min_rows and training.match == "any" else 1
    return rules.take(covered >= min_covered), uncovered_counts


def _recount(rows: EncodedRows, conditions: ConditionTable, rules: Ruleitems) -> Ruleitems:
    counts = rows.count_matches("recount", conditions, pack_antecedents(rules.antecedents))
    tie_order = tie_break_order(rows.schema, rows.class_counts)
    return Ruleitems.from_counts(rules.antecedents, counts, tie_order)


def _limit_rules(
    rows: EncodedRows, search: RuleitemSearch, rules: Ruleitems, training: TrainingOptions
) -> tuple[Ruleitems, list[str]]:
    """Return no more rules than --rules or a guided search allows, and any note on that."""
    if training.rules:
        max_rules = training.rules
    elif training.is_guided:
        max_rules = guided_max_rules(rows)
    else:
        return rules, []
    if rules.size > max_rules:
        note = f"Kept the {max_rules:,} of {rules.size:,} rules that do most good; see --rules"
        return shorten_list(search.rows, search.conditions, rules, max_rules), [note]
    if training.rules and rules.size < training.rules:
        return rules, [f"Only {rules.size:,} rules win a row, which is fewer than --rules"]
    return rules, []
