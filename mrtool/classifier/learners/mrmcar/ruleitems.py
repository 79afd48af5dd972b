"""Ruleitems, and their ranking (thesis 5.5). A ruleitem is an antecedent with a label, as in CBA.

Its support count is the rows that match the antecedent and have the label. Its confidence is their
share of all rows that match:

>>> antecedents, class_counts = np.int32([[0], [1]]), np.int32([[6, 2], [0, 3]])
>>> ruleitems = Ruleitems.from_counts(antecedents, class_counts, tie_order=np.array([0, 1]))
>>> best_first = ruleitems.ranked(["conf", "supp", "ratt"])
>>> best_first.labels.tolist(), best_first.support_counts.tolist(), best_first.confidences.tolist()
([1, 0], [3, 6], [1.0, 0.75])
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.vertical import NO_CONDITION
from mrtool.classifier.kernels.bitsets import ANY_LABEL
from mrtool.classifier.kernels.hash_index import (
    SKIP_NOTHING,
    AntecedentHashTable,
    fill_slots,
    find_antecedents,
)
from mrtool.classifier.model import best_classes
from mrtool.jit import Floats, Ints, Longs


class Ruleitems(NamedTuple):
    """Some ruleitems, as arrays that have a row for each."""

    antecedents: Ints
    """A matrix of condition ids, padded with NO_CONDITION."""
    labels: Ints
    support_counts: Ints
    """The rows that match the antecedent and have the label."""
    match_counts: Ints
    """The rows that match the antecedent."""
    class_counts: Ints
    """A matrix of those rows by class. It has no columns after `without_class_counts`."""

    @classmethod
    def from_counts(cls, antecedents: Ints, class_counts: Ints, tie_order: Longs) -> "Ruleitems":
        """Return a ruleitem for each antecedent, whose label is its commonest class."""
        labels = best_classes(class_counts, tie_order)
        support_counts = class_counts[np.arange(len(class_counts)), labels]
        # Over a few classes, a product is several times as fast as `sum`.
        match_counts = class_counts @ np.ones(class_counts.shape[1], np.int32)
        return cls(antecedents, labels, support_counts, match_counts, class_counts)

    @classmethod
    def concatenate(cls, parts: Sequence["Ruleitems"]) -> "Ruleitems":
        """Return the ruleitems of all parts in order, with antecedents padded to one length."""
        if not parts:
            vector, matrix = np.empty(0, np.int32), np.empty((0, 1), np.int32)
            return cls(matrix, vector, vector, vector, matrix)
        max_length = max(part.length for part in parts)
        size = sum(part.size for part in parts)
        antecedents = np.full((size, max_length), NO_CONDITION, np.int32)
        start = 0
        for part in parts:
            antecedents[start : start + part.size, : part.length] = part.antecedents
            start += part.size
        return cls(
            antecedents,
            labels=np.concatenate([part.labels for part in parts]),
            support_counts=np.concatenate([part.support_counts for part in parts]),
            match_counts=np.concatenate([part.match_counts for part in parts]),
            class_counts=np.concatenate([part.class_counts for part in parts]),
        )

    @property
    def size(self) -> int:
        """The number of ruleitems."""
        return len(self.labels)

    @property
    def length(self) -> int:
        """The length of an antecedent, with any padding."""
        return int(self.antecedents.shape[1])

    @property
    def confidences(self) -> Floats:
        return self.support_counts / self.match_counts

    @property
    def are_impure(self) -> NDArray[np.bool_]:
        """Whether each matches rows of other classes, so that a longer one could do better."""
        return self.support_counts < self.match_counts

    def coverable_labels(self, match: str) -> Ints:
        """Return the label of the rows that each may cover under --match, or else ANY_LABEL."""
        return self.labels if match == "exact" else np.full_like(self.labels, ANY_LABEL)

    def without_class_counts(self) -> "Ruleitems":
        """Return ruleitems that take less memory, and can be extended but cannot become rules."""
        return self._replace(class_counts=self.class_counts[:, :0])

    def take(self, chosen: NDArray[Any]) -> "Ruleitems":
        """Return the ruleitems that a mask or some positions select."""
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Ruleitems._make(values.take(positions, axis=0) for values in self)

    def are_confident(self, min_confidence: Fraction) -> NDArray[np.bool_]:
        """Tell exactly whether each reaches a confidence. Floats decide only the clear cases."""
        margins = self.confidences - float(min_confidence)
        passes = margins > 0
        close = np.flatnonzero(np.abs(margins) < 1e-12)
        supports = self.support_counts[close].astype(object)  # Python's integers cannot overflow
        matches = self.match_counts[close].astype(object)
        passes[close] = supports * min_confidence.denominator >= matches * min_confidence.numerator
        return passes

    def ranked(self, rank: Sequence[str]) -> "Ruleitems":
        """Return them best first, by the criteria of --rank."""
        lengths = np.count_nonzero(self.antecedents != NO_CONDITION, axis=1)
        return self.take(rank_order(rank, self.confidences, self.support_counts, lengths))

    def sorted_by_conditions(self) -> "Ruleitems":
        """Return ruleitems of one length with those of earlier features and values first."""
        antecedents = np.sort(self.antecedents, axis=1)
        return self._replace(antecedents=antecedents).take(np.lexsort(antecedents.T[::-1]))


def rank_order(rank: Sequence[str], confidences: Floats, supports: Ints, lengths: Longs) -> Longs:
    """Return the positions of some ruleitems, best first by each criterion in turn.

    `conf` and `supp` prefer the higher confidence and support. `att` prefers the antecedent with
    more conditions (attributes), and `ratt`, its reverse, the one with fewer. Ties stay in order.
    """
    keys: dict[str, NDArray[Any]] = {
        "conf": -confidences,
        "supp": -supports,
        "att": -lengths,
        "ratt": lengths,
    }
    return np.asarray(np.lexsort([keys[criterion] for criterion in reversed(rank)]))


class AntecedentIndex:
    """An index to a matrix of antecedents of one length, which ignores the order of conditions."""

    def __init__(self, antecedents: Ints) -> None:
        capacity = 1 << (3 * len(antecedents) // 2).bit_length()  # it is under two thirds full
        slots = np.full(capacity, -1, np.int32)
        length = antecedents.shape[1]
        self._table = AntecedentHashTable(np.ascontiguousarray(antecedents), length, slots)
        fill_slots(self._table)

    def distinct_rows(self) -> Ints:
        """Return the first row of each distinct antecedent, in ascending order."""
        slots = self._table.slots
        return np.sort(slots[slots >= 0])

    def find(self, antecedents: Ints, skipped: int = SKIP_NOTHING) -> Ints:
        """Return the row of each antecedent, without its condition at `skipped`, or else -1."""
        rows = np.empty(len(antecedents), np.int32)
        find_antecedents(self._table, np.ascontiguousarray(antecedents), skipped, rows)
        return rows
