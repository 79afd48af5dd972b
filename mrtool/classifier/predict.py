"""Labels, probabilities and deciding rules for new rows, from a model of any learner.

| Model | The label is that of | The probabilities are |
|---|---|---|
| Decision list | The first rule that matches | That rule's |
| With `--predict group` | The most rules that match | The shares of the votes |
| Additive | The highest sum of weights | The softmax of the sums |

With a cost matrix, the label is instead the one of least expected cost under those probabilities.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.vertical import (
    NO_RULE,
    VerticalBlock,
    pack_antecedents,
    vertical_pieces,
)
from mrtool.classifier.kernels.bitsets import Antecedents
from mrtool.classifier.model import Model, best_classes, tie_break_order
from mrtool.jit import Floats, Ints

MAX_DECIDING_RULES = 3


class BlockPredictions(NamedTuple):
    """What was predicted for some rows. Row r has the label `labels[outcomes[r]]`, and so on.

    All rows that one rule of a decision list decides share an outcome, so that its text can be
    made once.
    """

    outcomes: Ints
    """For each row, the position of its outcome in the other fields."""
    labels: Ints
    probabilities: Floats
    """A matrix of outcomes by classes."""
    rules: Ints
    """A matrix with the positions of each outcome's deciding rules, padded with NO_RULE."""


class Predictor:
    """A model, made ready to predict. `costs[a, p]` is the cost of predicting p for class a.

    Where many rules count towards a label, finding the deciding ones takes another pass. Without
    `explains` that is skipped, and the default rule stands in for them.
    """

    def __init__(self, model: Model, costs: Floats | None = None, *, explains: bool = True) -> None:
        self._schema = model.schema
        self._costs = costs
        self._explains = explains
        self._is_additive = model.is_additive
        self._uses_first_match = not model.is_additive and model.training.predict == "single"
        self._conditions, self._antecedents = model.packed_rules
        self._tie_order = tie_break_order(model.schema, model.class_counts)
        self._default_rule = model.size
        self._rule_labels = np.array([rule.label for rule in model.rules], np.int32)
        counts = np.array([rule.probabilities or rule.counts for rule in model.rules])
        self._rule_probabilities = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-100)
        if model.is_additive:
            self._weights = np.array([rule.weights for rule in model.rules])
        else:  # a vote is a weight of 1 for the rule's label, and the default rule has none
            self._weights = np.eye(len(model.class_counts))[self._rule_labels]
            self._weights[-1] = 0
        self._rules_by_label: dict[int, tuple[Ints, Antecedents]] = {}

    def predict(self, block: Block, memory_bytes: int) -> Iterator[tuple[Block, BlockPredictions]]:
        """Encode a block, and yield it in pieces that fit in memory, each with its predictions."""
        piece_bytes = memory_bytes // (1 + len(self._schema.classes) // 4)
        encoded = self._schema.encode(block)
        for piece, vertical in vertical_pieces(encoded, self._conditions, 1, piece_bytes):
            if self._uses_first_match:
                yield piece, self._by_first_match(vertical)
            else:
                yield piece, self._by_all_matches(vertical)

    def _by_first_match(self, vertical: VerticalBlock) -> BlockPredictions:
        first_rules = vertical.first_matches(self._antecedents).rules[:, 0]
        rules, outcomes = np.unique(first_rules, return_inverse=True)
        probabilities = self._rule_probabilities[rules]
        labels = self._cheapest_labels(probabilities, self._rule_labels[rules])
        return BlockPredictions(outcomes.astype(np.int32), labels, probabilities, rules[:, None])

    def _by_all_matches(self, vertical: VerticalBlock) -> BlockPredictions:
        scores = vertical.sum_weights(self._antecedents, self._weights)
        labels = best_classes(scores, self._tie_order)
        if self._is_additive:
            scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        else:
            labels = self._break_tied_votes(vertical, scores, labels)
            has_no_votes = ~scores.any(axis=1)
            scores[has_no_votes] = self._rule_probabilities[self._default_rule]
            labels[has_no_votes] = self._rule_labels[self._default_rule]
        probabilities = scores / scores.sum(axis=1, keepdims=True)
        labels = self._cheapest_labels(probabilities, labels)
        outcomes = np.arange(vertical.size, dtype=np.int32)
        return BlockPredictions(
            outcomes, labels, probabilities, self._deciding_rules(vertical, labels)
        )

    def _break_tied_votes(self, vertical: VerticalBlock, votes: Floats, labels: Ints) -> Ints:
        """Return the labels, with each tie won by the class that has the earliest matching rule."""
        is_tied = (votes == votes.max(axis=1, keepdims=True)) & (votes > 0)
        is_tied[is_tied.sum(axis=1) < 2] = False
        earliest = np.full(vertical.size, self._default_rule)
        for label in np.flatnonzero(is_tied.any(axis=0)).tolist():
            rows = is_tied[:, label]
            # Votes are all equally strong, so the strongest rule is the earliest.
            first_rules = self._strongest_rules(vertical, label, rows)[:, 0]
            earliest[rows] = np.minimum(earliest[rows], first_rules)
        return np.where(is_tied.any(axis=1), self._rule_labels[earliest], labels)

    def _deciding_rules(self, vertical: VerticalBlock, labels: Ints) -> Ints:
        """Return the rules that do most for each row's label, or else the default rule."""
        rules = np.full((vertical.size, MAX_DECIDING_RULES), NO_RULE, np.int32)
        if self._explains:
            for label in np.unique(labels).tolist():
                rows = labels == label
                rules[rows] = self._strongest_rules(vertical, label, rows)
        rules[rules[:, 0] == NO_RULE, 0] = self._default_rule
        return rules

    def _strongest_rules(
        self, vertical: VerticalBlock, label: int, rows: NDArray[np.bool_]
    ) -> Ints:
        """Return a padded matrix of the matching rules that do most for a label, in some rows."""
        if label not in self._rules_by_label:
            self._rules_by_label[label] = self._rank_rules(label)
        positions, antecedents = self._rules_by_label[label]
        among = vertical.bitset(rows)
        matches = vertical.first_matches(antecedents, depth=MAX_DECIDING_RULES, among=among)
        return np.asarray(positions[matches.rules[rows]])

    def _rank_rules(self, label: int) -> tuple[Ints, Antecedents]:
        """Return the positions and antecedents of the rules that favour a label, strongest first.

        The positions end in NO_RULE, so that indexing them with NO_RULE, which is -1, keeps it.
        """
        weights = self._weights[: self._default_rule]
        strengths = weights[:, label] - weights.mean(axis=1)
        order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths > 0)]
        offsets, conditions = self._antecedents
        antecedents = [conditions[offsets[rule] : offsets[rule + 1]].tolist() for rule in order]
        return np.append(order, NO_RULE).astype(np.int32), pack_antecedents(antecedents)

    def _cheapest_labels(self, probabilities: Floats, labels: Ints) -> Ints:
        """Return the labels of least expected cost. Each of `labels` stays if none is cheaper."""
        if self._costs is None:
            return labels
        expected_costs = probabilities @ self._costs
        own_costs = expected_costs[np.arange(len(labels)), labels]
        is_cheapest = np.isclose(own_costs, expected_costs.min(axis=1), rtol=1e-12, atol=0)
        return np.where(is_cheapest, labels, best_classes(-expected_costs, self._tie_order))
