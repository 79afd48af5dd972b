"""What each column adds to a row's probability, or takes from it, starting from the base rate.

The contributions are Shapley values, found as path integrals (Owen, 1972). At the point t of a path
from 0 to 1, each condition is tested on the row itself with chance t, and otherwise on a typical
row. The expected prediction thus moves from the base rate to the row's own, and each column gets
the movement that is due to its conditions. So failing a rule counts as well as matching one, a
failure is put down to the conditions that fail, and a column in no rule gets 0.

A model keeps no rows, so conditions are taken to be independent, with the shares that
`classifier.shares` works out. The path then starts a little off the base rate. That remainder is
spread over the columns, which makes the sum exact.

An additive model is traced in the log odds of the explained class, where its rules add up. All of
a row's contributions are then scaled by one positive factor, to be in probability.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier import shares
from mrtool.classifier.data.vertical import VerticalBlock
from mrtool.classifier.importance import by_column, column_importances, column_of_each_feature
from mrtool.classifier.kernels.causes import (
    PathBuffers,
    RulePath,
    add_list_contributions,
    add_sum_contributions,
)
from mrtool.classifier.model import Model
from mrtool.classifier.predict import BlockPredictions
from mrtool.jit import Floats, Ints

_LIST_POINTS = 8
_SUM_POINTS = 4
"""Gaussian quadrature with so many points is exact for a rule of twice as many conditions."""
_MIN_PROBABILITY = 1e-12
_MIN_LOG_ODDS_GAP = 1e-9


class Contributions(NamedTuple):
    """For each of some rows, `base_rates + contributions.sum(axis=1)` is `probabilities`."""

    labels: Ints
    classes: Ints
    """The class whose probability is explained."""
    base_rates: Floats
    probabilities: Floats
    contributions: Floats
    """A matrix of rows by the columns of `importance.column_names`."""


class Explainer:
    """A model, made ready to explain its predictions."""

    def __init__(self, model: Model) -> None:
        self._is_additive = model.is_additive
        self._is_vote = not model.is_additive and not shares.is_first_match(model)
        self._positive = model.positive_class
        self._base_rates = shares.base_rates(model)
        self._rule_count = model.size
        self._weights = shares.rule_weights(model)
        outcomes = shares.rule_probabilities(model)
        if self._is_vote:
            outcomes[:-1] = self._weights[:-1]
        self._outcomes = np.ascontiguousarray(outcomes.T)
        self._path = _rule_path(model)
        self._importances = by_column(model.schema, column_importances(model))
        self._is_used = np.isin(np.arange(len(self._importances)), self._path.columns)

    def explain(self, vertical: VerticalBlock, predictions: BlockPredictions) -> Contributions:
        """Explain the positive class's probability, or if there is none that of each label."""
        labels = predictions.labels[predictions.outcomes]
        classes = shares.explained_classes(self._positive, labels)
        probabilities = predictions.probabilities[predictions.outcomes, classes]
        totals = np.zeros((vertical.size, len(self._is_used)))
        if not self._is_used.any():  # then every row has the same probability
            return Contributions(labels, classes, probabilities, probabilities, totals)
        base_rates = self._base_rates[classes]
        distances = probabilities - base_rates
        rules = self._rule_count
        buffers = PathBuffers(np.empty(len(self._path.shares)), np.empty(rules), np.empty(rules))
        bitsets = vertical.bitsets
        if self._is_additive:
            directions = self._log_odds_directions(predictions.probabilities, classes)
            add_sum_contributions(bitsets, self._path, self._weights, directions, buffers, totals)
            totals = self._from_log_odds(totals, base_rates, probabilities)
        else:
            add_list_contributions(
                bitsets, self._path, self._outcomes, self._is_vote, classes, buffers, totals
            )
        totals = self._summing_to(distances, totals, np.abs(totals))
        return Contributions(labels, classes, base_rates, probabilities, totals)

    def _log_odds_directions(self, probabilities: Floats, classes: Ints) -> Floats:
        """Return how each class's score moves the log odds of each row's explained class.

        Its own score adds to them. Its rivals' scores subtract, each by its share among the rivals,
        taken as the mean of that in a typical row and in this one.
        """
        is_explained = np.arange(len(self._base_rates)) == classes[:, None]
        directions = is_explained.astype(float)
        for chances in (self._base_rates, np.ascontiguousarray(probabilities)):
            rivals = np.where(is_explained, 0, chances + _MIN_PROBABILITY)
            directions -= rivals / np.maximum(_row_sums(rivals), _MIN_PROBABILITY)[:, None] / 2
        return np.asarray(directions)

    def _from_log_odds(self, totals: Floats, base_rates: Floats, probabilities: Floats) -> Floats:
        """Return contributions to the log odds as contributions to the probability.

        The mean of the log odds is not the log odds of the mean, so there is a remainder. It comes
        from the spread of the scores, and so goes to the columns by their importance.
        """
        gaps = _log_odds(probabilities) - _log_odds(base_rates)
        totals = self._summing_to(gaps, totals, self._importances * (totals != 0))
        is_apart = np.abs(gaps) > _MIN_LOG_ODDS_GAP
        secants = (probabilities - base_rates) / np.where(is_apart, gaps, 1)
        slopes = np.where(is_apart, secants, base_rates * (1 - base_rates))
        return np.asarray(totals * slopes[:, None])

    def _summing_to(self, sums: Floats, totals: Floats, parts: Floats) -> Floats:
        """Return `totals`, with what each row lacks of its sum spread in proportion to `parts`."""
        parts = np.where(parts.any(axis=1, keepdims=True), parts, self._is_used)
        remainders = (sums - _row_sums(totals))[:, None]
        spread = totals + remainders * (parts / _row_sums(parts)[:, None])
        return np.asarray(spread + 0.0)  # adding 0.0 turns -0.0 into 0.0


def _rule_path(model: Model) -> RulePath:
    conditions, antecedents = model.packed_rules
    count = _SUM_POINTS if model.is_additive else _LIST_POINTS
    points, weights = np.polynomial.legendre.leggauss(count)
    return RulePath(
        offsets=antecedents.offsets,
        conditions=antecedents.conditions,
        columns=column_of_each_feature(model.schema)[conditions.features[antecedents.conditions]],
        shares=shares.condition_shares(model),
        points=(points + 1) / 2,
        point_weights=weights / 2,
    )


def _row_sums(matrix: Floats) -> Floats:
    """Sum each row from left to right, so that rounding does not depend on the number of rows."""
    return np.asarray(matrix.cumsum(axis=1)[:, -1])


def _log_odds(probabilities: Floats) -> Floats:
    bounded = probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    return np.asarray(np.log(bounded / (1 - bounded)))
