"""How far the counts of a list can be trusted, given that its rules were chosen for those counts.

`counts` is a matrix of the rows of each class that each rule decides, and ends with the default
rule's. Evidence and prices are in nats, as in `kernels.merit`.
"""

import math

import numpy as np

from mrtool.classifier.data.schema import MISSING_CODE, FeatureSchema
from mrtool.classifier.learners.mrmcar.open_rows import PricedRule
from mrtool.classifier.learners.mrmcar.prices import split_gains
from mrtool.classifier.risk import base_rates, smoothed_probabilities
from mrtool.jit import Floats, Longs

CHANCE_MARGIN = 3.0
"""The evidence that a list needs beyond its full price. Noise seldom has so much."""
FLAWLESS_MARGIN = 1.0
"""Less will do if no rule has rows of two classes, so that a toy table gets its plain rules."""
MAX_UNEXPLAINED_SHARE = 0.85
"""A list that leaves more than this share of the base rate's log loss is noisy."""
OPTIMISM_SHARE = 0.5
"""A list does about this share of its price better on its own rows than on new ones."""
OPTIMISM_ROWS = 1.5
"""The most made-up rows that join a rule's own, for each nat of its price."""


def beats_chance(rules: list[PricedRule], counts: Longs, schema: FeatureSchema) -> bool:
    """Tell whether some first rules of a list are worth their full price, with a margin.

    The price here also counts the choice of a class, and the placing of each cut point.
    """
    class_price = math.log(np.count_nonzero(counts.sum(axis=0)))
    cut_price = math.log(counts.sum()) / 2
    gains = split_gains(counts[:-1], _open_counts(counts)[:-1]).max(axis=1)
    prices = [rule.price + class_price + cut_price * _cuts(rule, schema) for rule in rules]
    margin = FLAWLESS_MARGIN if np.count_nonzero(counts, axis=1).max() == 1 else CHANCE_MARGIN
    return bool(((gains - prices).cumsum() > margin).any())


def is_noisy(rules: list[PricedRule], counts: Longs) -> bool:
    """Tell whether a list explains so little that its weak rules are likely to be chance."""
    return _unexplained_share(rules, counts) > MAX_UNEXPLAINED_SHARE


def rule_probabilities(rules: list[PricedRule], counts: Longs) -> Floats:
    """Return each rule's counts as probabilities, smoothed towards the base rate. None is 0.

    This is an m-estimate. A rule was chosen for being pure, so m grows with its price. That
    optimism is slight where the evidence dwarfs the price, or where the labels have little noise.
    """
    class_counts = counts.sum(axis=0)
    own = smoothed_probabilities(counts, class_counts)
    among_open = smoothed_probabilities(_open_counts(counts), class_counts)
    evidence = (counts * np.log(own / among_open)).sum(axis=1)
    prices = np.array([*(rule.price for rule in rules), 0.0])
    doubts = np.divide(prices, evidence, out=np.ones(len(prices)), where=evidence > prices)
    optimism = OPTIMISM_ROWS * prices * doubts * _unexplained_share(rules, counts)
    return smoothed_probabilities(
        counts + optimism[:, None] * base_rates(class_counts), class_counts
    )


def _unexplained_share(rules: list[PricedRule], counts: Longs) -> float:
    """Return the log loss that a list can expect on new rows, as a share of the base rate's."""
    class_counts = counts.sum(axis=0)
    base_loss = -(counts * np.log(base_rates(class_counts))).sum()
    loss = -(counts * np.log(smoothed_probabilities(counts, class_counts))).sum()
    optimism = OPTIMISM_SHARE * math.fsum(rule.price for rule in rules)
    return float((loss + optimism) / base_loss) if base_loss > 0 else 0.0


def _cuts(rule: PricedRule, schema: FeatureSchema) -> int:
    numeric = (one for one in rule.conditions if schema.features[one.feature].is_numeric)
    return sum(one.low != MISSING_CODE for one in numeric)


def _open_counts(counts: Longs) -> Longs:
    """Return the class counts of the rows that reach each rule."""
    return np.asarray(counts[::-1].cumsum(axis=0)[::-1])
