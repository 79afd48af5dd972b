"""Labels, probabilities and deciding rules for new rows, from a model of any learner.

| Model | The label is that of | The probabilities are |
|---|---|---|
| Decision list | The first rule that matches | That rule's |
| With `--predict group` | The most rules that match | The shares of the votes |
| Additive | The highest sum of weights | The softmax of the sums |

With a cost matrix, the label is instead the one of least expected cost under those probabilities.
With a threshold, it is the positive class just when its probability reaches that.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier import shares
from mrtool.classifier.causes import SummedCauses
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.vertical import (
    VerticalBlock,
    pack_antecedents,
    vertical_pieces,
)
from mrtool.classifier.model import Model, best_classes, tie_break_order
from mrtool.jit import Floats, Ints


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
    causes: Ints
    """The main cause of each outcome, numbered as in `classifier.causes`. In a list, its rule."""


class Predictor:
    """A model, made ready to predict. `costs[a, p]` is the cost of predicting p for class a.

    Where many rules count towards a label, finding the deciding ones takes another pass. Without
    `explains` that is skipped, and neither the rules nor the causes mean anything.
    """

    def __init__(self, model: Model, costs: Floats | None = None, *, explains: bool = True) -> None:
        self._schema = model.schema
        # Costs that are given now take the place of the model's own costs and threshold.
        self._costs = np.array(model.costs) if costs is None and model.costs else costs
        self._threshold = model.threshold if costs is None else None
        self._positive = model.positive_class
        self._is_additive = model.is_additive
        self._uses_first_match = shares.is_first_match(model)
        self._conditions, self._antecedents = model.packed_rules
        self._tie_order = tie_break_order(model.schema, model.class_counts)
        self._default_rule = model.size
        self._rule_labels = np.array([rule.label for rule in model.rules], np.int32)
        self._rule_probabilities = shares.rule_probabilities(model)
        self._weights = shares.rule_weights(model)
        self._causes = SummedCauses(model) if explains and not self._uses_first_match else None

    def predict(self, block: Block, memory_bytes: int) -> Iterator[tuple[Block, BlockPredictions]]:
        """Encode a block, and yield it in pieces that fit in memory, each with its predictions."""
        return self.predict_encoded(self._schema.encode(block), memory_bytes)

    def predict_encoded(
        self, encoded: Block, memory_bytes: int
    ) -> Iterator[tuple[Block, BlockPredictions]]:
        """Do the same for a block that the model's schema has encoded."""
        for piece, vertical in self.pieces(encoded, memory_bytes):
            yield piece, self.predict_piece(piece, vertical)

    def pieces(self, encoded: Block, memory_bytes: int) -> Iterator[tuple[Block, VerticalBlock]]:
        """Yield an encoded block in pieces that fit in memory, each in both layouts."""
        piece_bytes = memory_bytes // (1 + len(self._schema.classes) // 4)
        return vertical_pieces(encoded, self._conditions, 1, piece_bytes)

    def predict_piece(self, piece: Block, vertical: VerticalBlock) -> BlockPredictions:
        """Return the predictions for one of the `pieces`."""
        if self._uses_first_match:
            return self._by_first_match(vertical)
        return self._by_all_matches(piece, vertical)

    def rule_outcomes(self) -> tuple[Ints, Floats]:
        """Return the label and the probabilities that each rule of a list gives when it decides."""
        return self._decide(self._rule_probabilities, self._rule_labels), self._rule_probabilities

    def _by_first_match(self, vertical: VerticalBlock) -> BlockPredictions:
        first_rules = vertical.first_matches(self._antecedents).rules[:, 0]
        rules, outcomes = np.unique(first_rules, return_inverse=True)
        probabilities = self._rule_probabilities[rules]
        labels = self._decide(probabilities, self._rule_labels[rules])
        return BlockPredictions(
            outcomes.astype(np.int32), labels, probabilities, rules[:, None], rules
        )

    def _by_all_matches(self, piece: Block, vertical: VerticalBlock) -> BlockPredictions:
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
        labels = self._decide(probabilities, labels)
        outcomes = np.arange(vertical.size, dtype=np.int32)
        if self._causes:
            classes = shares.explained_classes(self._positive, labels)
            causes, rules = self._causes.find(piece, vertical, classes, probabilities)
        else:
            causes = np.full(vertical.size, self._default_rule, np.int32)
            rules = causes[:, None]
        return BlockPredictions(outcomes, labels, probabilities, rules, causes)

    def _break_tied_votes(self, vertical: VerticalBlock, votes: Floats, labels: Ints) -> Ints:
        """Return the labels, with each tie won by the class that has the earliest matching rule."""
        is_tied = (votes == votes.max(axis=1, keepdims=True)) & (votes > 0)
        is_tied[is_tied.sum(axis=1) < 2] = False
        earliest = np.full(vertical.size, self._default_rule)
        for label in np.flatnonzero(is_tied.any(axis=0)).tolist():
            rows = is_tied[:, label]
            first_rules = self._first_voters(vertical, label, rows)
            earliest[rows] = np.minimum(earliest[rows], first_rules)
        return np.where(is_tied.any(axis=1), self._rule_labels[earliest], labels)

    def _first_voters(self, vertical: VerticalBlock, label: int, rows: NDArray[np.bool_]) -> Ints:
        """Return the first rule that votes for a label, in some rows that have such a vote."""
        voters = np.flatnonzero(self._weights[:, label])
        offsets, conditions = self._antecedents
        antecedents = [conditions[offsets[rule] : offsets[rule + 1]].tolist() for rule in voters]
        matches = vertical.first_matches(pack_antecedents(antecedents), among=vertical.bitset(rows))
        return np.asarray(voters[matches.rules[rows, 0]], np.int32)

    def _decide(self, probabilities: Floats, labels: Ints) -> Ints:
        """Return the labels after any costs or threshold. `labels` are those without either."""
        labels = self._cheapest_labels(probabilities, labels)
        if self._threshold is None or self._positive is None:
            return labels
        others = probabilities.copy()
        others[:, self._positive] = -1
        labels = best_classes(others, self._tie_order)
        is_positive = probabilities[:, self._positive] >= self._threshold
        return np.where(is_positive, np.int32(self._positive), labels)

    def _cheapest_labels(self, probabilities: Floats, labels: Ints) -> Ints:
        """Return the labels of least expected cost. Each of `labels` stays if none is cheaper."""
        if self._costs is None:
            return labels
        expected_costs = probabilities @ self._costs
        own_costs = expected_costs[np.arange(len(labels)), labels]
        is_cheapest = np.isclose(own_costs, expected_costs.min(axis=1), rtol=1e-12, atol=0)
        return np.where(is_cheapest, labels, best_classes(-expected_costs, self._tie_order))
