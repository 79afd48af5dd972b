"""How far the counts of a list can be trusted, given that its rules were chosen for those counts.

`counts` is a matrix of the rows of each class that each rule decides, and ends with the default
rule's. Evidence and prices are in nats, as in `kernels.merit`.
"""

import math

import numpy as np

from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.learners.mrmcar.open_rows import PricedRule
from mrtool.classifier.learners.mrmcar.prices import split_gains
from mrtool.classifier.risk import base_rates
from mrtool.jit import Floats, Longs

CHANCE_MARGIN = 3.0
"""The evidence that a list needs beyond its full price. Noise seldom has so much."""
MAX_UNEXPLAINED_SHARE = 0.85
OPTIMISM_SHARE = 0.5
"""A list does about this share of its price better on its own rows than on new ones."""
MIN_PRIOR_ROWS = 1.0
OPTIMISM_ROWS = 1.5
"""The most made-up rows that join a rule's own, for each nat of its price."""


def beats_chance(rules: list[PricedRule], counts: Longs, schema: FeatureSchema) -> bool:
    """Tell whether some first rules of a list are worth their full price, with a margin.

    The price here also counts the choice of a class, and that of each cut point.
    """
    rows, classes = int(counts.sum()), int(np.count_nonzero(counts.sum(axis=0)))
    open_counts = _open_counts(counts)
    gains = split_gains(counts[:-1], open_counts[:-1])
    surplus = 0.0
    for rule, gain in zip(rules, gains.max(axis=1).tolist(), strict=True):
        cuts = sum(
            schema.features[one.feature].is_numeric and one.low > 0 for one in rule.conditions
        )
        surplus += gain - rule.price - cuts * math.log(rows) / 2 - math.log(classes)
        if surplus > CHANCE_MARGIN:
            return True
    return False


def is_noisy(rules: list[PricedRule], counts: Longs) -> bool:
    """Tell whether a list explains so little that its weak rules are likely to be chance."""
    return unexplained_share(counts, sum(rule.price for rule in rules)) > MAX_UNEXPLAINED_SHARE


def unexplained_share(counts: Longs, price: float) -> float:
    """Return a list's log loss on its own rows, plus a price, as a share of the base rate's."""
    base = base_rates(counts.sum(axis=0))
    base_loss = -(counts * np.log(base)).sum()
    loss = -(counts * np.log(_m_estimates(counts, base, MIN_PRIOR_ROWS))).sum()
    return float((loss + OPTIMISM_SHARE * price) / base_loss) if base_loss > 0 else 0.0


def rule_probabilities(rules: list[PricedRule], counts: Longs) -> Floats:
    """Return each rule's counts as probabilities, smoothed towards the base rate. None is 0.

    This is an m-estimate. A rule was chosen for being pure, so m grows with its price. That
    optimism is slight where the evidence dwarfs the price, or where the labels have little noise.
    """
    prices = np.array([*(rule.price for rule in rules), 0.0])
    base = base_rates(counts.sum(axis=0))
    plain = _m_estimates(counts, base, MIN_PRIOR_ROWS)
    among_open = _m_estimates(_open_counts(counts), base, MIN_PRIOR_ROWS)
    evidence = (counts * np.log(plain / among_open)).sum(axis=1)
    doubt = prices / np.maximum(np.maximum(evidence, prices), 1e-9)
    prior_rows = MIN_PRIOR_ROWS + OPTIMISM_ROWS * prices * doubt * unexplained_share(
        counts, prices.sum()
    )
    return _m_estimates(counts, base, prior_rows[:, None])


def _m_estimates(counts: Longs, base: Floats, prior_rows: Floats | float) -> Floats:
    return np.asarray(
        (counts + prior_rows * base) / (counts.sum(axis=1, keepdims=True) + prior_rows)
    )


def _open_counts(counts: Longs) -> Longs:
    """Return the class counts of the rows that reach each rule."""
    return np.asarray(counts[::-1].cumsum(axis=0)[::-1])
