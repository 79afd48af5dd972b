"""Labels, probabilities and deciding rules, for the models of all three learners."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.item_space import ItemSpace, bodies_of
from mrtool.classifier.data.rows import Block
from mrtool.classifier.kernels.bitsets import Bodies
from mrtool.classifier.model import Model, likeliest, preference
from mrtool.jit import Floats, Ints

MOST_REASONS = 3


class Predictions(NamedTuple):
    """Many rows may share one outcome. The other fields have a row for each outcome."""

    outcomes: Ints
    labels: Ints
    probabilities: Floats
    rules: Ints
    """The positions of the deciding rules, padded with -1."""


class Predictor:
    """`costs[a, p]` is the cost of predicting p for a row of class a."""

    def __init__(self, model: Model, costs: Floats | None = None, *, explains: bool = True) -> None:
        self._heading, self._costs, self._explains = model.heading, costs, explains
        self._items, self._bodies = model.arrays
        self._preferred = preference(model.heading, model.class_counts)
        counts = np.array([rule.probabilities or rule.counts for rule in model.rules])
        self._shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-100)
        self._labels = np.array([rule.label for rule in model.rules], np.int32)
        self._is_boosted = model.training.learner == "boosted"
        self._is_list = not self._is_boosted and model.training.predict == "single"
        if self._is_boosted:
            self._weights = np.array([rule.weights for rule in model.rules])
        else:
            self._weights = np.eye(counts.shape[1])[self._labels]
            self._weights[-1] = 0
        self._reasons: dict[int, tuple[Ints, Bodies]] = {}

    def predict(self, block: Block, memory_bytes: int) -> Iterator[tuple[Block, Predictions]]:
        """Rows whose numbers are uncut, in pieces."""
        share = memory_bytes // (1 + len(self._preferred) // 4)
        for piece, space in ItemSpace.over(self._heading.encode(block), self._items, 1, share):
            yield piece, self._first_rule(space) if self._is_list else self._all_rules(space)

    def _first_rule(self, space: ItemSpace) -> Predictions:
        rules, outcomes = np.unique(space.claim(self._bodies, None)[0][:, 0], return_inverse=True)
        labels = self._cheapest(self._shares[rules], self._labels[rules])
        return Predictions(outcomes.astype(np.int32), labels, self._shares[rules], rules[:, None])

    def _all_rules(self, space: ItemSpace) -> Predictions:
        scores = space.weigh(self._bodies, self._weights)
        labels = likeliest(scores, self._preferred)
        if self._is_boosted:
            scores = np.exp(scores - scores.max(1, keepdims=True))
        else:
            labels = self._break_ties(space, scores, labels)
            is_default = ~scores.any(1)
            scores[is_default], labels[is_default] = self._shares[-1], self._labels[-1]
        probabilities = scores / scores.sum(1, keepdims=True)
        labels = self._cheapest(probabilities, labels)
        rules = np.full((len(labels), MOST_REASONS), -1, np.int32)
        for label in np.unique(labels).tolist() if self._explains else ():
            rules[labels == label] = self._strongest(space, label, labels == label)
        rules[rules[:, 0] < 0, 0] = len(self._labels) - 1
        return Predictions(np.arange(len(labels), dtype=np.int32), labels, probabilities, rules)

    def _break_ties(self, space: ItemSpace, votes: Floats, labels: Ints) -> Ints:
        """Of groups of one size, that with the best rule wins."""
        is_largest = (votes == votes.max(1, keepdims=True)) & (votes > 0)
        is_largest[is_largest.sum(1) < 2] = False
        best = np.full(len(labels), len(self._labels))
        for label in np.flatnonzero(is_largest.any(0)).tolist():
            rows = is_largest[:, label]
            best[rows] = np.minimum(best[rows], self._strongest(space, label, rows)[:, 0])
        return np.where(is_largest.any(1), self._labels.take(best, mode="clip"), labels)

    def _strongest(self, space: ItemSpace, label: int, rows: np.ndarray) -> Ints:
        """For some rows, the rules that they match that do most for a label."""
        if label not in self._reasons:
            strengths = self._weights[:-1, label] - self._weights[:-1].mean(1)
            order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths > 0)]
            offsets, items = self._bodies
            bodies = bodies_of([items[offsets[n] : offsets[n + 1]].tolist() for n in order])
            self._reasons[label] = np.append(order, -1).astype(np.int32), bodies
        positions, bodies = self._reasons[label]
        winners, _ = space.claim(bodies, None, MOST_REASONS, space.bitset(rows))
        return np.asarray(positions[winners[rows]])

    def _cheapest(self, probabilities: Floats, labels: Ints) -> Ints:
        if self._costs is None:
            return labels
        costs = probabilities @ self._costs
        is_as_cheap = np.isclose(costs[np.arange(len(labels)), labels], costs.min(1), 1e-12, 0)
        return np.where(is_as_cheap, labels, likeliest(-costs, self._preferred))
