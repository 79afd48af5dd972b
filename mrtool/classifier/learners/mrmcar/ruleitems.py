"""Ruleitems, which are bodies with a label and its counts, and their order of rank."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.kernels.index import Index, fill_index, find_bodies
from mrtool.classifier.model import likeliest
from mrtool.jit import Floats, Ints, Longs


class Ruleitems(NamedTuple):
    """`bodies` is a matrix, padded with -1. Of a body's `totals` rows, `hits` have the label."""

    bodies: Ints
    labels: Ints
    hits: Ints
    totals: Ints
    counts: Ints
    """A matrix of each body's rows in each class. It has no columns unless they are rules."""

    @classmethod
    def of(cls, bodies: Ints, counts: Ints, preferred: Longs) -> "Ruleitems":
        """Each with its commonest class."""
        labels = likeliest(counts, preferred)
        hits = counts[np.arange(len(counts)), labels]
        return cls(bodies, labels, hits, row_totals(counts), counts)

    def bare(self) -> "Ruleitems":
        return self._replace(counts=self.counts[:, :0])

    @property
    def confidences(self) -> Floats:
        return self.hits / self.totals

    def take(self, chosen: NDArray[Any]) -> "Ruleitems":
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Ruleitems._make(values.take(rows, 0) for values in self)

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
        start = 0
        for one in several:
            bodies[start : (start := start + len(one.hits)), : one.bodies.shape[1]] = one.bodies
        if not several:
            nothing = np.empty(0, np.int32)
            return cls(bodies, nothing, nothing, nothing, bodies)
        return cls(bodies, *map(np.concatenate, zip(*(one[1:] for one in several), strict=True)))


def row_totals(counts: Ints) -> Ints:
    """Several times as fast as `sum` over a few classes."""
    return np.asarray(counts @ np.ones(counts.shape[1], np.int32))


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
