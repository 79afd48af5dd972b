"""The standard of evidence: what a pattern must show before it is reported.

It must be *significant* after a correction for every pattern that could have been found. The level
is shared among lengths as in Webb's layered critical values (2008): pairs get half of it, triples a
quarter, and so on. Each length's share is divided by its number of possible rules.

It must also be *large*, since among millions of baskets a difference of 1% is significant too.
"""

import math
from dataclasses import dataclass

import numpy as np

from mrtool.jit import Floats, Longs

DEFAULT_LEVEL = 0.05
DEFAULT_MIN_COUNT = 5
MIN_RATIO = 1.25
"""A count must be at least this many times what is expected, or at most one over this."""
MIN_ASKED_RATIO = 1.1
"""This takes its place for pairs if the query names items, since a modest answer is an answer."""
STRONG_RATIO = 2.0
COMPARABLE_STRENGTH = 0.5
"""One tie is about as strong as another if its excess is at least this share of the other's."""


@dataclass(frozen=True)
class Standard:
    """The thresholds of one run."""

    level: float
    """The highest chance that anything at all is reported where nothing is associated."""
    min_count: int
    items: int
    """The number of items that a pattern may hold."""
    required_items: int
    """Every pattern that is reported holds one of this many items. It may be all of them."""
    has_only_pairs: bool = False
    min_pair_ratio: float = MIN_RATIO

    def tests(self, length: int) -> int:
        """Return the number of possible itemsets of a length."""
        return math.comb(self.items, length) - math.comb(self.items - self.required_items, length)

    def min_surprise(self, length: int) -> float:
        """Return the surprise that a pattern of some length needs.

        >>> round(Standard(0.05, 5, items=100, required_items=100).min_surprise(2), 1)
        12.2
        """
        share = 1.0 if self.has_only_pairs else 0.5 ** (length - 1)
        # A pair's two rules are one test. A longer itemset has a test for each way to split it.
        splits = 1 if length == 2 else 2**length - 2
        return math.log(max(1, self.tests(length)) * splits) - math.log(self.level * share)

    @property
    def min_weak_surprise(self) -> float:
        """Return the surprise of a *weak* tie, which is no finding, but may support a member."""
        return self.min_surprise(2) / 2


def highest_surprises(counts: Longs, baskets: int) -> Floats:
    """Return, for each item, the surprise of a partner that is in exactly the same baskets.

    No pattern with the item has more, so one that falls short need not be counted (Tarone, 1990).
    That leaves out the items that are in every basket.
    """
    sides = np.array([counts, baskets - counts], np.float64)
    highest: Floats = np.sum(sides * np.log(max(1, baskets) / np.maximum(sides, 1)), axis=0)
    return highest
