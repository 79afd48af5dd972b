"""What to mine. Thresholds are exact fractions from the moment that they are typed."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from mrtool.engine.settings import require_at_least
from mrtool.errors import LimitError, UsageError
from mrtool.mining.measures import MEASURES

Share: TypeAlias = str | float | Fraction | Decimal
ALGORITHMS = ("hybrid", "mrapriori", "apriori")
DEFAULT_MAX_RESULTS = 500_000_000
_SHARE = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?|\d+/0*[1-9]\d*)\s*(%?)", re.I)


def parse_share(value: Share, option: str) -> Fraction:
    """A number from 0 to 1, from `0.01`, `1%` or `1/100`."""
    text = str(value).strip()
    match = _SHARE.fullmatch(text) if len(text) < 200 else None
    if not match:
        raise UsageError(f"{option} {text} is not a share from 0 to 1; write it like 0.01 or 1%")
    share = Fraction(match[1]) / (100 if match[2] else 1)
    if isinstance(value, float):
        # 5 / 6 rounds up in floats, and would then lose the itemsets of 5 baskets in 6.
        simplest = share.limit_denominator(10**7)
        share = simplest if float(simplest) == value else share
    if share <= 1:
        return share
    remedy = "write it like 0.01 or 1%"
    if not match[2] and share <= 100:
        remedy = f"for {text} percent write {text}% or {float(share / 100):g}"
    if option == "--support" and text.isdigit():
        remedy += f", and for {text} baskets write --min-count {text}"
    raise UsageError(f"{option} {text} is more than 100%; {remedy}")


def choose(value: str, choices: tuple[str, ...], option: str) -> str:
    """One of some words, typed in any case."""
    if str(value).lower() not in choices:
        raise UsageError(f"{option} {value} is not available; choose from {', '.join(choices)}")
    return value.lower()


@dataclass(frozen=True)
class Query:
    """Exactly one of `support` and `min_count` is set. Both thresholds are inclusive."""

    target: str
    support: Fraction | None
    min_count: int | None
    confidence: Fraction
    max_length: int | None
    max_consequent: int | None
    max_results: int
    top: int | None
    sort: str | None
    algorithm: str
    trace: bool

    def __post_init__(self) -> None:
        if self.support is None and self.min_count is None:
            raise UsageError("say how common an itemset must be, as --support 1% or --min-count 10")
        if self.support is not None and self.min_count is not None:
            raise UsageError("--support and --min-count set the same threshold; give only one")
        if self.support == 0:
            raise UsageError("--support must be above 0; for all that occurs give --min-count 1")
        require_at_least(self.min_count, 1, "--min-count")
        require_at_least(self.max_length, 2 if self.target == "rules" else 1, "--max-length")
        require_at_least(self.max_consequent, 1, "--max-consequent")
        require_at_least(self.max_results, 1, "--max-results")
        require_at_least(self.top, 1, "--top")
        if self.trace and self.algorithm != "mrapriori":
            raise UsageError("--trace shows the spaces of MRApriori; add --algorithm mrapriori")

    @classmethod
    def from_options(
        cls,
        *,
        target: str,
        algorithm: str,
        support: Share | None,
        min_count: int | None,
        confidence: Share,
        max_length: int | None,
        max_consequent: int | None,
        max_results: int,
        top: int | None,
        sort: str | None,
        trace: bool,
    ) -> "Query":
        target = choose(target, tuple(MEASURES), "--target")
        return cls(
            target,
            None if support is None else parse_share(support, "--support"),
            min_count,
            parse_share(confidence, "--confidence"),
            max_length,
            max_consequent,
            max_results,
            top,
            None if sort is None else choose(sort, ("count", *MEASURES[target]), "--sort"),
            choose(algorithm, ALGORITHMS, "--algorithm"),
            trace,
        )

    def count_needed(self, baskets: int) -> int:
        """The fewest baskets that make an itemset frequent."""
        return int(self.min_count or math.ceil((self.support or 0) * baskets))

    @property
    def max_itemsets(self) -> int:
        """Rules can be far fewer than the itemsets that they come from."""
        floor = DEFAULT_MAX_RESULTS if self.target == "rules" else 0
        return max(self.max_results, floor)

    def check_total(self, kind: str, total: int) -> None:
        """Stop a run that has found too many itemsets or rules."""
        if total > self._limit(kind):
            raise self.too_many(kind)

    def _limit(self, kind: str) -> int:
        return self.max_results if kind == "rules" else self.max_itemsets

    def too_many(self, kind: str) -> LimitError:
        """The error for passing the limit on itemsets or on rules."""
        remedy = "--support or --confidence" if kind == "rules" else "--support"
        return LimitError(
            f"there are more than {self._limit(kind):,} {kind}; "
            f"raise {remedy}, set --max-length, or raise --max-results"
        )
