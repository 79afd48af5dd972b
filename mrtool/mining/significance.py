"""Layered critical values (Webb, 2008), for `--significant`.

Among many rules, some pass a test by chance. The search brings up just those that were lucky, so
every rule that it could have found counts as a test, whether or not it turned out frequent or
confident. Long rules far outnumber short ones, so each length is a layer with its own share of the
level: the shortest has about a half, the next a quarter, and so on. A rule is significant if its
p-value is at most its layer's share divided by the layer's tests. By Bonferroni's inequality, the
chance that any rule with independent sides passes is then at most the level.

Ten items make 45 tests of two items, as a rule and its reverse have the same p-value, and 360 of
three. With at most three items, 6% is shared as 4% and 2%. So the critical values are 4% / 45 and
2% / 360.

Which rules are tests must not depend on how often items meet. It may depend on the query, and on
the counts of single items, which Fisher's test takes as given. So an item below a minimum count is
left out, but only if that count was set before any rule was seen. Tests are counted as Python's
integers and critical values are logarithms, so that neither can overflow or underflow.
"""

import math
import sys
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mrtool.dataset.transactions import Dataset
from mrtool.jit import Floats, Longs
from mrtool.mining.events import SignificanceSet
from mrtool.mining.fisher import p_from_log
from mrtool.mining.kernels.state import MAX_ITEMSET_LENGTH
from mrtool.mining.query.constraints import ConstraintBits, ItemConstraints
from mrtool.options.query import QueryOptions

_MAX_REQUIREMENTS_COUNTED = 4  # Each doubles the work. Ignoring one can only add tests.


@dataclass(frozen=True)
class CriticalValues:
    """The highest p-value that a significant rule of each length may have."""

    level: Fraction
    tests: dict[int, int]
    """The number of tests of each length that has any, shortest first."""

    @classmethod
    def from_query(
        cls, query: QueryOptions, dataset: Dataset, constraints: ItemConstraints
    ) -> "CriticalValues":
        """Count the tests of a query that has `significant`, and a support or a minimum count."""
        assert query.significant is not None
        requirements = sorted(
            constraints.requirement_bits(), key=lambda bit: constraints.items_matching(bit).sum()
        )[:_MAX_REQUIREMENTS_COUNTED]
        lengths = range(query.lengths.start, min(query.lengths.stop, MAX_ITEMSET_LENGTH + 1))
        terms_by_min_count: dict[int, Counter[_Candidates]] = {}
        tests = {}
        for length in lengths:
            min_count = query.count_needed(dataset.baskets, length)
            if min_count not in terms_by_min_count:
                masks = constraints.item_masks[dataset.counts >= min_count]
                terms_by_min_count[min_count] = _terms(masks, constraints.bits, requirements)
            if number := _count_tests(length, terms_by_min_count[min_count], query):
                tests[length] = number
        return cls(query.significant, tests)

    def log_max_p(self) -> Floats:
        """Return the logarithm of the critical value at each length, or -inf if it has no tests."""
        log_max_p = np.full(MAX_ITEMSET_LENGTH + 1, -np.inf)
        total_share = 1 - Fraction(1, 2 ** len(self.tests))
        for layer, (length, tests) in enumerate(self.tests.items(), start=1):
            max_p = self.level / (total_share * 2**layer * tests)
            log_max_p[length] = math.log(max_p.numerator) - math.log(max_p.denominator)
        return log_max_p

    def event(self) -> SignificanceSet:
        """Return the event that tells of these values."""
        lengths = list(self.tests)
        return SignificanceSet(
            level=float(self.level),
            tests=float(min(next(iter(self.tests.values()), 0), sys.float_info.max)),
            lengths=lengths,
            max_p=p_from_log(self.log_max_p()[lengths]).tolist(),
        )


class _Candidates(NamedTuple):
    """The numbers of items that may be only on the left, only on the right, or on either side."""

    left: int
    right: int
    either: int

    def count_rules(self, left_length: int, right_length: int) -> int:
        """Return the number of rules whose sides have these lengths.

        >>> _Candidates(left=1, right=0, either=3).count_rules(1, 1)
        9
        """
        if self.left > self.right:  # The sum is shorter when it is taken over the other side.
            mirrored = _Candidates(self.right, self.left, self.either)
            return mirrored.count_rules(right_length, left_length)
        return sum(
            math.comb(self.either, shared)
            * math.comb(self.left, left_length - shared)
            * math.comb(self.right + self.either - shared, right_length)
            for shared in range(max(0, left_length - self.left), min(left_length, self.either) + 1)
        )


def _terms(masks: Longs, bits: ConstraintBits, requirements: list[int]) -> Counter[_Candidates]:
    """Return sets of candidates with factors, whose rules add up to those that a query allows.

    This is inclusion and exclusion. The rules that must have tea on the left are all rules, less
    those that can be made when tea is banned from the left.
    """
    terms = Counter[_Candidates]()
    for number in range(len(requirements) + 1):
        for unmet in map(sum, combinations(requirements, number)):
            left_bans = bits.exclude | bits.exclude_antecedent | (unmet & ~bits.consequent)
            right_bans = bits.exclude | bits.exclude_consequent | (unmet & ~bits.antecedent)
            may_be_left = masks & left_bans == 0
            may_be_right = masks & right_bans == 0
            either = int((may_be_left & may_be_right).sum())
            left, right = int(may_be_left.sum()) - either, int(may_be_right.sum()) - either
            terms[_Candidates(left, right, either)] += (-1) ** number
    return terms


def _count_tests(length: int, terms: Counter[_Candidates], query: QueryOptions) -> int:
    """Return the number of rules of a length, where a rule and its reverse count as one."""
    shapes = [
        (left, length - left)
        for left in range(query.min_antecedent, min(query.max_antecedent, length) + 1)
        if query.min_consequent <= length - left <= query.max_consequent
    ]
    rules = reversible = 0
    for left, right in shapes:
        # Reverses that can meet the requirements of both sides are too few to be worth counting.
        has_reverse = (right, left) in shapes and not (query.antecedent or query.consequent)
        for items, factor in terms.items():
            rules += factor * items.count_rules(left, right)
            if has_reverse:
                reversible += factor * _Candidates(0, 0, items.either).count_rules(left, right)
    return rules - reversible // 2
