"""What a typical training row looks like to a model's rules, worked out from their counts alone.

An explanation compares a row with a typical one. A model keeps no rows, but it does say how many
met each rule and each condition. For an older model, which lacks the counts of the conditions,
those are estimated from the counts of the rules.
"""

from dataclasses import replace

import numpy as np

from mrtool.classifier.data.schema import MISSING_CODE
from mrtool.classifier.model import Model
from mrtool.jit import Floats, Ints, Longs

_MIN_SHARE = 1e-9
_FIRST_GUESS_MISSING = 0.1
_FIRST_GUESS_NOMINAL = 0.4
_MAX_FIRST_GUESS = 0.95
_REFINEMENTS = 10


def with_condition_rows(model: Model, code_counts: list[Longs]) -> Model:
    """Return a model whose rules know their conditions' rows, given the rows with each code."""
    conditions = {condition for rule in model.rules for condition in rule.antecedent}
    rows = {one: int(code_counts[one.feature][list(one.codes)].sum()) for one in conditions}
    rules = (
        rule._replace(condition_rows=tuple(rows[one] for one in rule.antecedent))
        for rule in model.rules
    )
    return replace(model, rules=tuple(rules))


def is_first_match(model: Model) -> bool:
    """Tell whether the first rule that matches a row decides it."""
    return not model.is_additive and model.training.predict == "single"


def counts_are_decided_rows(model: Model) -> bool:
    """Tell whether each training row is counted under just the first rule that matches it."""
    counted = sum(sum(rule.counts) for rule in model.rules)
    return not model.is_additive and counted == sum(model.class_counts)


def rule_probabilities(model: Model) -> Floats:
    """Return a matrix of rules by classes, with what each rule of a decision list predicts."""
    shares = np.array([rule.probabilities or rule.counts for rule in model.rules], float)
    return np.asarray(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-100))


def rule_weights(model: Model) -> Floats:
    """Return a matrix of rules by classes, with what each rule adds to the scores or the votes."""
    if model.is_additive:
        return np.array([rule.weights for rule in model.rules], float)
    votes = np.zeros((len(model.rules), len(model.class_counts)))
    votes[np.arange(model.size), [rule.label for rule in model.rules[:-1]]] = 1
    return votes


def base_rates(model: Model) -> Floats:
    """Return each class's share of the training rows."""
    return np.asarray(np.array(model.class_counts) / sum(model.class_counts))


def explained_classes(positive: int | None, labels: Ints) -> Ints:
    """Return the class that is explained for each label: the positive class, or else the label."""
    return labels if positive is None else np.full_like(labels, positive)


def rule_shares(model: Model) -> Floats:
    """Return the share of rows that each rule but the default matches, among those that reach it.

    Only in a decision list can a row fail to reach a rule.
    """
    rows = np.array([sum(rule.counts) for rule in model.rules], float)
    matching = rows / sum(model.class_counts)
    if is_first_match(model) and counts_are_decided_rows(model):
        matching = rows / np.maximum(rows[::-1].cumsum()[::-1], 1)
    elif is_first_match(model):
        matching = _discount_overlap(matching)
    return np.asarray(matching[:-1].clip(_MIN_SHARE, 1 - _MIN_SHARE))


def _discount_overlap(matching: Floats) -> Floats:
    """Shrink the shares of a list whose rules count all rows that they match, even decided ones.

    Such rules overlap far more than by chance. So the chances of failing them are all raised to the
    power that leaves the default rule its own share.
    """
    log_failing = np.log1p(-matching.clip(max=1 - _MIN_SHARE))
    log_default_share = np.log(max(matching[-1], _MIN_SHARE))
    if not log_failing[:-1].sum() < log_default_share < 0:
        return matching
    return np.asarray(-np.expm1(log_failing * log_default_share / log_failing[:-1].sum()))


def expected_probabilities(model: Model) -> Floats:
    """Return a matrix of rules by classes: the mean prediction for rows that reach each rule."""
    expected = rule_probabilities(model)
    for rule, share in reversed(list(enumerate(rule_shares(model).tolist()))):
        expected[rule] = share * expected[rule] + (1 - share) * expected[rule + 1]
    return expected


def rule_of_each_condition(model: Model) -> Longs:
    """Return the position of the rule for each entry of the model's packed antecedents."""
    offsets = model.packed_rules[1].offsets
    return np.repeat(np.arange(len(model.rules)), np.diff(offsets))


def selectivity_parts(model: Model) -> Floats:
    """Return, for each entry of the packed antecedents, its part in making its rule selective.

    The parts of a rule sum to 1, and are in proportion to each condition's *rarity*, which is -log
    of the share of the rows that meets it.
    """
    if all(len(rule.condition_rows) == len(rule.antecedent) for rule in model.rules):
        rows = np.array([count for rule in model.rules for count in rule.condition_rows])
        rarities = -np.log((rows / sum(model.class_counts)).clip(_MIN_SHARE, 1 - _MIN_SHARE))
    else:
        rarities = _estimate_rarities(model)
    return _parts_of_rules(rarities, rule_of_each_condition(model))


def condition_shares(model: Model) -> Floats:
    """Return the share of rows that is taken to meet each entry of the packed antecedents.

    The shares of a rule's conditions multiply to its own, as if they were independent.
    """
    return np.asarray(rule_shares(model)[rule_of_each_condition(model)] ** selectivity_parts(model))


def _parts_of_rules(rarities: Floats, rules: Longs) -> Floats:
    return np.asarray(rarities / np.bincount(rules, rarities)[rules])


def _estimate_rarities(model: Model) -> Floats:
    """Return a rarity for each entry, from the counts of the rules alone.

    Starting from a guess, each rule's rarity is divided among its conditions, and each condition
    then takes the mean of what it was given.
    """
    conditions = model.packed_rules[1].conditions
    rules = rule_of_each_condition(model)
    rule_rarities = -np.log(rule_shares(model))[rules]
    first_guesses = -np.log(_guess_condition_shares(model))
    uses = np.bincount(conditions, minlength=len(first_guesses))
    rarities = first_guesses
    for _ in range(_REFINEMENTS):
        given = _parts_of_rules(rarities[conditions], rules) * rule_rarities
        rarities = (first_guesses + np.bincount(conditions, given, len(uses))) / (1 + uses)
    return np.asarray(rarities[conditions])


def _guess_condition_shares(model: Model) -> Floats:
    """Guess the share of rows that meets each condition. Intervals are taken to be equally full."""
    table = model.packed_rules[0]
    features = model.schema.features
    is_numeric = np.array([feature.is_numeric for feature in features])[table.features]
    intervals = np.array([len(feature.cuts) + 1 for feature in features])[table.features]
    shares = np.where(is_numeric, (table.highs - table.lows + 1) / intervals, _FIRST_GUESS_NOMINAL)
    shares[table.highs == MISSING_CODE] = _FIRST_GUESS_MISSING
    return np.asarray(shares.clip(_MIN_SHARE, _MAX_FIRST_GUESS))
