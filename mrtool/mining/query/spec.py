"""What a miner is to search for, and when it must give up."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from mrtool.errors import LimitError
from mrtool.mining.kernels.state import ALL, CLOSED, LONGEST, SearchLimits
from mrtool.options.query import UNLIMITED

_REMEDIES = {
    "itemsets": "try --target closed, raise --support, set --max-length",
    "rules": "raise --support or --confidence, set --max-length or --max-consequent",
}


class TooManyResultsError(LimitError):
    """The answer itself is too large."""


class TooMuchWorkError(LimitError):
    """What the answer would be chosen from is too large."""


@dataclass(frozen=True)
class ResultLimit:
    """The most that there may be of some things, named in the plural."""

    things: str
    most: int
    is_final: bool

    def check(self, total: int) -> None:
        if total > self.most:
            raise self.error()

    def error(self) -> LimitError:
        remedy = _REMEDIES.get(self.things, "raise --support")
        return (TooManyResultsError if self.is_final else TooMuchWorkError)(
            f"there are more than {self.most:,} {self.things}; {remedy}, or raise --max-results"
        )


@dataclass(frozen=True)
class SearchSpec:
    """The miners that go level by level take only ALL, and find the shorter itemsets too."""

    mode: int
    min_count: int
    lengths: range
    ceiling: ResultLimit
    rule_ceiling: ResultLimit | None = None
    """Given if every rule that is certain will be a result."""
    max_consequent: int = UNLIMITED
    trace: bool = False

    @property
    def is_condensed(self) -> bool:
        return self.mode >= CLOSED

    def limits(self, items: int, *, has_roots: bool) -> SearchLimits:
        """Every subset of a frequent itemset is frequent, so a long one proves a large answer."""
        longest = min(self.lengths[-1], UNLIMITED if self.is_condensed else LONGEST)
        too_long = too_perfect = UNLIMITED
        if self.mode == ALL:
            sizes = range(self.lengths.start, longest + 1)
            too_long = _first_over(
                min(self.ceiling.most, 2 ** (LONGEST - 2)),
                items,
                lambda n: sum(math.comb(n - has_roots, size - has_roots) for size in sizes),
            )
        if self.rule_ceiling:
            # An item and any of its perfect extensions imply any of the others.
            shapes = [
                (left, right)
                for right in range(1, min(self.max_consequent + 1, longest))
                for left in range(longest - right)
            ]
            too_perfect = _first_over(
                self.rule_ceiling.most,
                min(items, too_long),
                lambda n: sum(math.comb(n, r) * math.comb(n - r, m) for m, r in shapes if r <= n),
            )
        return SearchLimits(
            self.mode, self.min_count, self.lengths.start, longest, too_long, too_perfect
        )


def _first_over(most: int, highest: int, total: Callable[[int], int]) -> int:
    return 1 + bisect_left(range(1, highest + 1), True, key=lambda n: total(n) > most)
