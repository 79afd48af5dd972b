"""Ruleitems, which are bodies with a label and its counts, and their order of rank."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.kernels.index import Index, fill_index, find_bodies
from mrtool.native import Floats, Ints


class Ruleitems(NamedTuple):
    """`bodies` is a matrix, padded with -1. Of a body's `totals` rows, `hits` have the label."""

    bodies: Ints
    labels: Ints
    hits: Ints
    totals: Ints

    @property
    def confidences(self) -> Floats:
        return self.hits / self.totals

    @property
    def size_bytes(self) -> int:
        return sum(values.nbytes for values in self)

    def take(self, chosen: NDArray[Any]) -> "Ruleitems":
        return Ruleitems(*(values[chosen] for values in self))

    def are_confident(self, confidence: Fraction) -> NDArray[np.bool_]:
        """Exactly: floats decide only where they are not close."""
        margins = self.confidences - float(confidence)
        passes, close = margins > 0, np.flatnonzero(np.abs(margins) < 1e-12)
        hits, totals = self.hits[close].astype(object), self.totals[close].astype(object)
        passes[close] = hits * confidence.denominator >= totals * confidence.numerator
        return passes

    def ranked(self, rank: Sequence[str]) -> "Ruleitems":
        """The best first. Ties keep their order."""
        lengths = np.count_nonzero(self.bodies >= 0, axis=1)
        keys = {"conf": -self.confidences, "supp": -self.hits, "att": -lengths, "ratt": lengths}
        return self.take(np.lexsort([keys[name] for name in reversed(rank)]))

    def in_item_order(self) -> "Ruleitems":
        """Bodies of one length: those of earlier columns and values first."""
        bodies = np.sort(self.bodies, axis=1)
        return self._replace(bodies=bodies).take(np.lexsort(bodies.T[::-1]))

    @classmethod
    def joined(cls, several: Sequence["Ruleitems"]) -> "Ruleitems":
        longest = max((one.bodies.shape[1] for one in several), default=1)
        bodies = np.full((sum(len(one.hits) for one in several), longest), -1, np.int32)
        numbers, start = np.empty((3, len(bodies)), np.int32), 0
        for one in several:
            rows = slice(start, start := start + len(one.hits))
            bodies[rows, : one.bodies.shape[1]], numbers[:, rows] = one.bodies, one[1:]
        return cls(bodies, *numbers)


class BodyIndex:
    """Finds the rows of a matrix of bodies."""

    def __init__(self, bodies: Ints) -> None:
        slots = np.full(1 << (3 * len(bodies) // 2).bit_length(), -1, np.int32)
        self._index = Index(np.ascontiguousarray(bodies), bodies.shape[1], slots)
        fill_index(self._index)

    def distinct(self) -> Ints:
        """The first row of each distinct body, in order."""
        return np.sort(self._index.slots[self._index.slots >= 0])

    def find(self, bodies: Ints, without: int = -1) -> Ints:
        """The row of each body, after dropping its item at a position, or else -1."""
        found = np.empty(len(bodies), np.int32)
        find_bodies(self._index, np.ascontiguousarray(bodies), without, found)
        return found
