"""The rule that does most to put a row where it is, above or below the base rate.

A *cause* is that a row matches a rule, or that it fails one. With n rules, counting the default,
cause r is that rule r matches and cause n + r is that it fails. Causes are ranked once for the
whole model, so that finding a row's costs little. `classifier.contributions` has the full account.
"""

import numpy as np

from mrtool.classifier import shares
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.vertical import NO_RULE, VerticalBlock
from mrtool.classifier.kernels.causes import CauseRankings, find_main_causes, find_matching_causes
from mrtool.classifier.model import Model
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Ints

MAX_DECIDING_RULES = 3
_LAST_STEP_SHARE = 0.5
"""The deciding rule's step is partly due to the rows that reach it, and so to the earlier rules."""


def main_failures(model: Model) -> list[int | None]:
    """Return for each rule of a list the earlier rule, if any, whose failure is the main cause.

    As a row goes down the list, the probability that it can expect takes a step at each rule that
    it fails, and a last step at the rule that it matches. Each step is shared among its rule's
    features, and the main feature is the one that has gone furthest the way that the row ends up.
    If the deciding rule does not test it, the cause is the earlier rule that moved it most.
    """
    expected = shares.expected_probabilities(model)
    probabilities = shares.rule_probabilities(model)
    base_rates = shares.base_rates(model)
    labels = np.array([rule.label for rule in model.rules], np.int32)
    classes = shares.explained_classes(model.positive_class, labels).tolist()
    rules, parts = shares.rule_of_each_condition(model), shares.selectivity_parts(model)
    features = np.array([one.feature for rule in model.rules for one in rule.antecedent], np.int64)
    offsets = model.packed_rules[1].offsets.tolist()
    steps = np.diff(expected, axis=0)[rules] * parts[:, None]

    totals = np.zeros((len(model.schema.features), len(base_rates)))
    longest = {sign: np.zeros(totals.shape) for sign in (1, -1)}
    longest_rules = {sign: np.full(totals.shape, -1) for sign in (1, -1)}
    failures: list[int | None] = []
    for rule, label in enumerate(classes):
        own = slice(offsets[rule], offsets[min(rule + 1, len(offsets) - 1)])
        sign = 1 if probabilities[rule, label] >= base_rates[label] else -1
        effects = totals[:, label].copy()
        last_step = probabilities[rule, label] - expected[rule, label]
        np.add.at(effects, features[own], _LAST_STEP_SHARE * last_step * parts[own])
        main = int((sign * effects).argmax())
        failed = int(longest_rules[sign][main, label])
        failures.append(None if failed < 0 or main in features[own] else failed)
        for feature, step in zip(features[own].tolist(), steps[own], strict=True):
            totals[feature] += step
            for way in (1, -1):
                longest_rules[way][feature, way * step > longest[way][feature]] = rule
                longest[way][feature] = np.maximum(longest[way][feature], way * step)
    return failures


class SummedCauses:
    """Finds the causes where all rules that match a row add up or vote.

    Many small rules on one column can outweigh a large rule on another. So the row's main feature
    is found first, by its effect on an otherwise typical row, and then the strongest cause in it.
    """

    def __init__(self, model: Model) -> None:
        self._conditions, self._antecedents = model.packed_rules
        self._default_rule = model.size
        self._base_rates = shares.base_rates(model)
        weights = shares.rule_weights(model)
        weights -= (weights * self._base_rates).sum(axis=1, keepdims=True)
        self._rankings = _rank_causes(model, weights)
        self._main_effects = _main_effects(model, weights)

    def find(
        self, piece: Block, vertical: VerticalBlock, classes: Ints, probabilities: Floats
    ) -> tuple[Ints, Ints]:
        """Return each row's main cause, and a padded matrix of its strongest matching rules.

        Only what moves the probability of the row's class the way that it went is counted. Where
        nothing does, the default rule stands in.
        """
        is_lowered = probabilities[np.arange(piece.size), classes] < self._base_rates[classes]
        lists = (2 * classes + is_lowered).astype(np.int32)
        search = (vertical.bitsets, self._antecedents, self._rankings, lists)
        causes = np.full(piece.size, NO_RULE, np.int32)
        features = self._main_features(piece, lists)
        find_main_causes(*search, self._conditions.features, features, causes)
        rules = np.full((piece.size, MAX_DECIDING_RULES), NO_RULE, np.int32)
        find_matching_causes(*search, causes, rules)
        for found in (causes, rules[:, 0]):
            found[found == NO_RULE] = self._default_rule
        return causes, rules

    def _main_features(self, piece: Block, lists: Ints) -> Ints:
        features = np.zeros(piece.size, np.int32)
        greatest = np.full(piece.size, -np.inf)
        for feature, table in self._main_effects.items():
            effects = table.take(lists * table.shape[1] + piece.codes[feature])
            features = np.where(effects > greatest, np.int32(feature), features)
            np.maximum(greatest, effects, out=greatest)
        return features


def _both_ways(effects: Floats) -> Floats:
    """Return a row for each ranking, from a column for each class: as it is, and then negated."""
    return np.stack([effects.T, -effects.T], axis=1).reshape(-1, len(effects))


def _rank_causes(model: Model, weights: Floats) -> CauseRankings:
    """Return for each class the causes that raise its probability, and then those that lower it.

    If a share s of the rows match a rule of weight w, then matching it puts a row w * (1 - s) above
    the typical row, and failing it puts a row w * s below.
    """
    matching = np.append(shares.rule_shares(model), 1)[:, None]
    effects = np.vstack([weights * (1 - matching), -weights * matching])
    effects[-1] = 0  # the default rule never fails
    lists = [
        np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths > 0)]
        for strengths in _both_ways(effects)
    ]
    offsets = offsets_of(list(map(len, lists)))
    return CauseRankings(offsets.astype(np.int32), np.concatenate(lists).astype(np.int32))


def _main_effects(model: Model, weights: Floats) -> dict[int, Floats]:
    """Return for each feature in use what each code does to a typical row, for each ranking."""
    conditions = [condition for rule in model.rules for condition in rule.antecedent]
    rules = shares.rule_of_each_condition(model)
    typical_effects = weights[rules] * shares.rule_shares(model)[rules, None]
    meeting_effects = typical_effects / shares.condition_shares(model)[:, None]
    tables = {  # the last code is that of an unseen value
        feature: np.zeros((model.schema.features[feature].last_code + 2, weights.shape[1]))
        for feature in sorted({condition.feature for condition in conditions})
    }
    offsets = np.zeros((len(model.schema.features), weights.shape[1]))
    np.add.at(offsets, [condition.feature for condition in conditions], typical_effects)
    for condition, effect in zip(conditions, meeting_effects, strict=True):
        codes = list(condition.members) or slice(condition.low, condition.high + 1)
        tables[condition.feature][codes] += effect
    return {feature: _both_ways(table - offsets[feature]) for feature, table in tables.items()}
