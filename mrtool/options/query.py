"""What to mine: the options, checked."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypedDict, Unpack

from mrtool.errors import UsageError
from mrtool.options.values import (
    Condition,
    Share,
    Texts,
    choose,
    listed,
    parse_condition,
    parse_share,
    parse_sizes,
    require_at_least,
)

TARGETS = ("rules", "itemsets", "closed", "maximal", "generators")
ALGORITHMS = ("hybrid", "mrapriori", "apriori")
DEFAULT_MAX_RESULTS = 500_000_000
UNLIMITED = 2**31 - 1
REQUIREMENTS = ("include", "antecedent", "consequent")
BANS = ("exclude", "exclude_antecedent", "exclude_consequent")
_LENGTHS = ("length", "antecedent", "consequent")
_FOR_RULES = (
    *(f"{kind}{side}" for kind in ("", "exclude_", "min_", "max_") for side in _LENGTHS[1:]),
    "non_redundant",
    "significant",
)


class Asking(TypedDict, total=False):
    """The options that say what to find. None means the default."""

    support: Share | None
    min_count: int | None
    support_at: Mapping[int, Share] | Texts
    confidence: Share | None
    target: str
    algorithm: str
    min_length: int | None
    max_length: int | None
    min_antecedent: int | None
    max_antecedent: int | None
    min_consequent: int | None
    max_consequent: int | None
    include: Texts
    exclude: Texts
    antecedent: Texts
    consequent: Texts
    exclude_antecedent: Texts
    exclude_consequent: Texts
    measures: Texts
    where: Texts
    min_lift: float | str | None
    non_redundant: bool
    significant: Share | None
    taxonomy: str | os.PathLike[str] | None
    holdout: Share | None
    seed: int
    top: int | None
    sort: str | None
    max_results: int
    trace: bool


@dataclass(frozen=True)
class QueryOptions:
    """At most one of `support` and `min_count` is set. All thresholds and limits are inclusive."""

    target: str = "rules"
    algorithm: str = "hybrid"
    support: Fraction | None = None
    min_count: int | None = None
    support_at: tuple[tuple[int, Fraction], ...] = ()
    confidence: Fraction = Fraction(1, 2)
    min_length: int = 1
    max_length: int = UNLIMITED
    min_antecedent: int = 1
    max_antecedent: int = UNLIMITED
    min_consequent: int = 1
    max_consequent: int = UNLIMITED
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    antecedent: tuple[str, ...] = ()
    consequent: tuple[str, ...] = ()
    exclude_antecedent: tuple[str, ...] = ()
    exclude_consequent: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()
    """Those to show besides the usual ones."""
    where: tuple[Condition, ...] = ()
    non_redundant: bool = False
    significant: Fraction | None = None
    taxonomy: str | None = None
    holdout: Fraction | None = None
    seed: int = 0
    top: int | None = None
    sort: str | None = None
    max_results: int = DEFAULT_MAX_RESULTS
    trace: bool = False

    @classmethod
    def from_options(cls, **options: Unpack[Asking]) -> "QueryOptions":
        given: dict[str, Any] = {name: one for name, one in options.items() if one is not None}
        for name, choices in (("target", TARGETS), ("algorithm", ALGORITHMS)):
            given[name] = choose(given.get(name, choices[0]), choices, f"--{name}")
        for name in {"support", "confidence", "significant", "holdout"} & set(given):
            given[name] = parse_share(given[name], f"--{name}", has_min_count=name == "support")
        for name in (*REQUIREMENTS, *BANS):
            given[name] = listed(given.get(name))
        given["support_at"] = parse_sizes(given.get("support_at"))
        given["taxonomy"] = os.fspath(given["taxonomy"]) if "taxonomy" in given else None
        _parse_measures(given)
        query = cls(**given)
        query._check_thresholds()
        query._check_limits()
        return query

    @property
    def kind(self) -> str:
        """The shape of the results."""
        return "rules" if self.target == "rules" else "itemsets"

    @property
    def lengths(self) -> range:
        """How many items a result may have."""
        if self.kind != "rules":
            return range(self.min_length, self.max_length + 1)
        longest = min(self.max_length, self.max_antecedent + self.max_consequent)
        return range(max(self.min_length, self.min_antecedent + self.min_consequent), longest + 1)

    def count_needed(self, baskets: int, size: int = 0) -> int:
        """The fewest baskets that make an itemset of some size frequent."""
        later = [share for first, share in self.support_at if first <= size]
        if self.min_count and not later:
            return int(self.min_count)
        return math.ceil((later[-1] if later else self.support or 0) * baskets)

    def lowest_count(self, baskets: int) -> int:
        """The threshold of the search. For maximal itemsets it also says what is frequent."""
        sizes = [self.lengths.start, *(size for size, _ in self.support_at if size in self.lengths)]
        if self.target == "maximal":
            sizes = [1, *(size for size, _ in self.support_at)]
        return min(self.count_needed(baskets, size) for size in sizes)

    def _check_thresholds(self) -> None:
        if self.support is not None and self.min_count is not None:
            raise UsageError("--support and --min-count set the same threshold; give only one")
        if self.support_at and self.support is None and self.min_count is None:
            raise UsageError("--support-at needs a support for the smaller sizes; add --support")
        if 0 in (self.support, *dict(self.support_at).values()):
            raise UsageError("--support must be above 0; for all that occurs give --min-count 1")
        if self.holdout in (0, 1):
            raise UsageError("--holdout must leave baskets on both sides; give a share such as 20%")
        if self.significant == 0:
            raise UsageError("--significant must be above 0; give a level such as 5%")
        require_at_least(self.min_count, 1, "--min-count")
        require_at_least(self.seed, 0, "--seed")
        if self.trace and self.algorithm != "mrapriori":
            raise UsageError("--trace shows the spaces of MRApriori; add --algorithm mrapriori")

    def _check_limits(self) -> None:
        require_at_least(self.max_results, 1, "--max-results")
        require_at_least(self.top, 1, "--top")
        for name in _LENGTHS:
            lowest = getattr(self, f"min_{name}")
            require_at_least(lowest, 1, f"--min-{name}")
            lowest = max(lowest, 2 if (name, self.kind) == ("length", "rules") else 1)
            require_at_least(getattr(self, f"max_{name}"), lowest, f"--max-{name}")
        for name in _FOR_RULES if self.kind != "rules" else ():
            if getattr(self, name) != getattr(QueryOptions, name):
                raise UsageError(
                    f"--{name.replace('_', '-')} is for rules; leave out either it or --target"
                )
        if not self.lengths:
            raise UsageError("no rule has a length within all of these limits; loosen one of them")


def _parse_measures(given: dict[str, Any]) -> None:
    names = [name for text in listed(given.get("measures")) for name in text.split(",") if name]
    given["measures"] = tuple(names)
    conditions = listed(given.get("where"))
    if "min_lift" in given:
        conditions += (f"lift>={given.pop('min_lift')}",)
    given["where"] = tuple(map(parse_condition, conditions))
