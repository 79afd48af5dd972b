"""Testing the rules that itemsets of one length make, given the counts of all of their subsets.

A subset is a bit mask of the columns in the matrix of itemsets. A rule X => Y meets the standard if
X and Y are together more often than chance explains, and if it is *productive*: each item of X
must make Y likelier among the baskets that hold the rest of X. So `tea, milk => jam` fails if
`tea => jam` is all there is to it.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.findings.chance import surprises
from mrtool.mining.findings.counting import NO_ITEM
from mrtool.mining.findings.leads import Leads
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.standard import MIN_RATIO


class _Association(NamedTuple):
    expected: Floats
    surprises: Floats
    """They are 0 where the count is below what is expected."""
    meets_standard: NDArray[np.bool_]


def all_subsets(itemsets: Ints) -> Ints:
    """Return, for each itemset in turn, a row for each of its subsets but the empty one.

    >>> all_subsets(np.array([[4, 7]])).tolist()
    [[4, -1], [-1, 7], [4, 7]]
    """
    length = itemsets.shape[1]
    has_column = (np.arange(1, 2**length)[:, None] >> np.arange(length)) & 1
    return np.where(has_column, itemsets[:, None, :], NO_ITEM).reshape(-1, length)


class SplitTester:
    """Tests some itemsets, given the count of each row of their `all_subsets`."""

    def __init__(self, scope: Scope, itemsets: Ints, subset_counts: Longs) -> None:
        self._scope = scope
        self._itemsets = itemsets
        self._length = itemsets.shape[1]
        all_baskets = np.full((len(itemsets), 1), scope.baskets)
        self._counts = np.hstack([all_baskets, subset_counts.reshape(len(itemsets), -1)]).T
        self._shares = cache(self._chance_shares)

    def leads(self, consequent_length: int, *, must_beat_parts: bool) -> Leads:
        """Return the rules that meet the standard, with so many items on the right.

        With `must_beat_parts`, a rule must also be more surprising than any with less on the left.
        """
        everything = 2**self._length - 1
        pieces = []
        for columns in combinations(range(self._length), consequent_length):
            right = sum(1 << column for column in columns)
            pieces.append(self._test_split(everything ^ right, right, must_beat_parts))
        return Leads.concatenate(pieces)

    def _test_split(self, left: int, right: int, must_beat_parts: bool) -> Leads:
        counts = self._counts
        whole = self._associate(left, right)
        is_lead = whole.meets_standard & (counts[left | right] >= self._scope.standard.min_count)
        # An antecedent that the user has named in full is the question, and needs no defence.
        is_named = self._scope.is_required[self._side(left)].all(axis=1)
        for bit in self._bits(left):
            is_lead &= is_named | self._associate(bit, right, given=left ^ bit).meets_standard
            if must_beat_parts and left != bit:
                is_lead &= whole.surprises > self._associate(left ^ bit, right).surprises
        for bit in self._bits(right):
            is_lead &= self._associate(left, bit).meets_standard
        sides = (self._side(left), self._side(right))
        side_counts = (counts[left | right], self._whole_count(left), self._whole_count(right))
        return Leads(*sides, *side_counts, whole.expected, whole.surprises).select(is_lead)

    def _associate(self, one: int, other: int, given: int = 0) -> _Association:
        """Test whether two subsets go together, in the baskets that hold a third."""
        masks = (given, given | one, given | other, given | one | other)
        baskets, first, second, both = (self._counts[mask] for mask in masks)
        of_given, of_first, of_second, of_both = map(self._shares, masks)
        size_factors = np.maximum(1, (of_both / of_first) * (of_given / of_second))
        expected = size_factors * first * second / np.maximum(1, baskets)
        values = np.where(both > expected, surprises(baskets, first, second, both, expected), 0)
        is_significant = values >= self._scope.standard.min_surprise(self._length)
        return _Association(expected, values, is_significant & (both >= MIN_RATIO * expected))

    def _whole_count(self, mask: int) -> Longs:
        """Return a subset's count in all baskets, which for one item includes its singles."""
        side = self._side(mask)
        counts: Longs = (
            self._scope.all_counts[side[:, 0]] if side.shape[1] == 1 else self._counts[mask]
        )
        return counts

    def _chance_shares(self, mask: int) -> Floats:
        if mask == 0:
            return np.ones(len(self._itemsets))
        return self._scope.model.itemset_shares(self._scope.classes[self._side(mask)])

    def _side(self, mask: int) -> Ints:
        return self._itemsets[:, [column for column in range(self._length) if mask >> column & 1]]

    def _bits(self, mask: int) -> list[int]:
        return [1 << column for column in range(self._length) if mask >> column & 1]
