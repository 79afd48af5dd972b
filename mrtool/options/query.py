"""The options that say what `mine` is to find."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Self

from mrtool.errors import UsageError
from mrtool.options.conditions import Condition, parse_condition
from mrtool.options.declare import OptionGroup, ValueType, flag_of, option
from mrtool.options.values import (
    MEASURE,
    SHARE,
    SWITCH,
    as_texts,
    join_choices,
    one_of,
    parse_duration,
    parse_share,
    path,
    require_at_least,
    texts,
    whole_number,
)

TARGETS = (
    *("findings", "rules", "itemsets", "closed", "maximal", "generators", "negative"),
    *("recommendations", "next", "repeats"),
)
TESTED_TARGETS = ("findings", "negative")
"""These are tested against chance, and need no support."""
TARGETS_WITHOUT_SUPPORT = (*TESTED_TARGETS, "recommendations", "repeats")
MAX_LEAD_LENGTH = 6
"""The rule that leads a finding has at most this many items."""
ALGORITHMS = ("hybrid", "mrapriori", "apriori")
DEFAULT_MAX_RESULTS = 500_000_000
UNLIMITED = 2**31 - 1
REQUIREMENTS = ("include", "antecedent", "consequent")
"""The options that name items which a result must have."""
BANS = ("exclude", "exclude_antecedent", "exclude_consequent")
"""The options that name items which a result must not have."""
_TARGETS_OF_RULES = ("rules", "findings", "recommendations", "repeats")
_ONLY_FOR_RULES = (
    "antecedent",
    "consequent",
    "exclude_antecedent",
    "exclude_consequent",
    "min_antecedent",
    "min_consequent",
    "max_antecedent",
    "max_consequent",
    "non_redundant",
    "significant",
)
_ASKING_FOR_RULES = (
    "support",
    "min_count",
    "support_at",
    "confidence",
    "max_results",
    "measures",
    "where",
    "min_lift",
    "non_redundant",
    "significant",
    "sort",
    "algorithm",
)
"""With any of these options and no target, the target is rules and not findings."""
_ASKING_FOR_NEXT_RULES = (
    "support",
    "min_count",
    "support_at",
    "confidence",
    "non_redundant",
    "algorithm",
)
"""With any of these options, `--target next` gives rules and not findings."""
_NOT_FOR_TARGET = {
    # These would drop rules, or add some that no basket fires, and leave the other weights wrong.
    "recommendations": (
        *_ONLY_FOR_RULES,
        "include",
        "min_length",
        "confidence",
        "support_at",
        "where",
        "min_lift",
        "algorithm",
        "taxonomy",
        "holdout",
    ),
    "repeats": ("algorithm", "support_at", "non_redundant", "significant", "holdout"),
    "findings": ("algorithm", "support_at", "non_redundant"),
    "negative": ("algorithm", "support_at", "support", "min_count", "confidence", "holdout"),
}

_THRESHOLDS = "Thresholds"
_LENGTHS = "Lengths"
_ITEMS = "Choosing items (each is repeatable, and takes a name or a '*pattern*')"
_MEASURES = "Measuring"


def _parse_supports_by_size(values: Any, flag: str) -> tuple[tuple[int, Fraction], ...]:
    if isinstance(values, Mapping):
        pairs = [(str(size), share) for size, share in values.items()]
    else:
        pairs = [text.partition("=")[::2] for text in as_texts(values)]
    shares = {}
    for size, share in pairs:
        if not re.fullmatch(r"\s*[1-9]\d{0,5}\s*", size) or share == "" or int(size) in shares:
            raise UsageError(
                f"{flag} {size} needs a size that comes once, and a share; "
                f"write it like {flag} 3=0.5%"
            )
        shares[int(size)] = parse_share(share, flag)
    return tuple(sorted(shares.items()))


def _parse_names(values: Any, flag: str) -> tuple[str, ...]:
    return tuple(name for text in as_texts(values) for name in text.split(",") if name)


def _parse_conditions(values: Any, flag: str) -> tuple[Condition, ...]:
    return tuple(map(parse_condition, as_texts(values)))


def _is_given(value: Any) -> bool:
    """Tell whether a keyword says anything. None, False and an empty collection do not."""
    is_empty = isinstance(value, list | tuple | Mapping) and len(value) == 0
    return value is not None and value is not False and not is_empty


def _min_length(help: str) -> Any:
    return option(whole_number(1), help, default=1, section=_LENGTHS)


def _max_length(help: str) -> Any:
    # Its lowest value depends on other options, so `check` looks at it.
    help = f"{help} Default: any number."
    return option(ValueType("N", word_type=int), help, default=UNLIMITED, section=_LENGTHS)


def _items(help: str) -> Any:
    return option(texts("ITEM"), help, default=(), section=_ITEMS)


@dataclass(frozen=True)
class QueryOptions(OptionGroup):
    """What to mine. Thresholds and limits are inclusive.

    At most one of `support` and `min_count` is set. With neither, a support is chosen if the
    target needs one.
    """

    support: Fraction | None = option(
        ValueType("SHARE", partial(parse_share, suggests_min_count=True)),
        "The minimum share of baskets, such as 0.01 or 1%. Default: chosen for you.",
        section=_THRESHOLDS,
    )
    min_count: int | None = option(
        whole_number(1),
        "The minimum number of baskets, in place of --support.",
        section=_THRESHOLDS,
    )
    support_at: tuple[tuple[int, Fraction], ...] = option(
        ValueType("SIZE=SHARE", _parse_supports_by_size, is_repeatable=True),
        "Another support for results of this many items or more, such as 3=0.5%.",
        default=(),
        section=_THRESHOLDS,
    )
    confidence: Fraction = option(
        SHARE,
        "The minimum confidence of a rule. Default: 50%, or none for findings.",
        default=Fraction(1, 2),
        section=_THRESHOLDS,
    )
    target: str = option(
        one_of(TARGETS),
        f"What to find: {join_choices(TARGETS)}. Default: findings, or rules if an option names a "
        "threshold, a measure or an algorithm.",
        default="rules",
    )
    algorithm: str = option(
        one_of(ALGORITHMS),
        f"{join_choices(ALGORITHMS)}. All give the same results.",
        default="hybrid",
    )
    within: float | None = option(
        ValueType("TIME", parse_duration),
        "With --target next or repeats, the longest wait for the next basket, such as 30d.",
    )
    is_next: bool = False
    """Whether `--target next` was given. `target` is then "findings" or "rules"."""

    min_length: int = _min_length("The fewest items in an itemset, or in a whole rule.")
    max_length: int = _max_length("The most items in an itemset, or in a whole rule.")
    min_antecedent: int = _min_length("The fewest items on a rule's left side.")
    max_antecedent: int = _max_length("The most items on a rule's left side.")
    min_consequent: int = _min_length("The fewest items on a rule's right side.")
    max_consequent: int = _max_length("The most items on a rule's right side.")

    include: tuple[str, ...] = _items("A result must have this item.")
    exclude: tuple[str, ...] = _items("A result must not have this item.")
    antecedent: tuple[str, ...] = _items("A rule's left side must have this item.")
    consequent: tuple[str, ...] = _items("A rule's right side must have this item.")
    exclude_antecedent: tuple[str, ...] = _items("A rule's left side must not have this item.")
    exclude_consequent: tuple[str, ...] = _items("A rule's right side must not have this item.")

    measures: tuple[str, ...] = option(
        ValueType("NAMES", _parse_names, is_repeatable=True),
        "Add these measures as columns, such as leverage,value; or all, for all but value.",
        default=(),
        section=_MEASURES,
    )
    where: tuple[Condition, ...] = option(
        ValueType("CONDITION", _parse_conditions, is_repeatable=True),
        "Keep the results for which this holds, such as 'conviction>1.5'.",
        default=(),
        section=_MEASURES,
    )
    min_lift: float | str | None = option(
        ValueType("NUMBER"), "The same as --where 'lift>=NUMBER'.", section=_MEASURES
    )
    non_redundant: bool = option(
        SWITCH,
        "Drop a rule if a part of its left side gives at least the same confidence.",
        default=False,
        section=_MEASURES,
    )
    significant: Fraction | None = option(
        ValueType("LEVEL", parse_share),
        "Keep the rules that pass Fisher's test, with Bonferroni's correction, at a level "
        "such as 5%.",
        section=_MEASURES,
    )
    taxonomy: str | None = option(
        path("FILE"), "Rows of an item and its parent, for rules across levels."
    )
    holdout: Fraction | None = option(
        SHARE,
        "Keep this share of the baskets aside, and measure each result on it too.",
        section=_MEASURES,
    )
    seed: int = option(
        whole_number(0),
        "Picks the holdout, and the sample of --estimate.",
        default=0,
        section=_MEASURES,
    )
    top: int | None = option(whole_number(1), "Give only the N best results.")
    sort: str | None = option(
        MEASURE,
        "Put the best first, by a measure such as count, confidence, lift or value (revenue). "
        "The man page lists them all.",
        section=_MEASURES,
    )
    max_results: int = option(
        whole_number(1),
        "Stop with an error if there are more results. Default: 500 million.",
        default=DEFAULT_MAX_RESULTS,
        section=_THRESHOLDS,
    )
    trace: bool = option(
        SWITCH, "Show mrapriori's line space and item space at each level.", default=False
    )

    @classmethod
    def from_options(cls, **keywords: Any) -> Self:
        """Check the options, settle the target, and make `min_lift` a condition of `where`."""
        if keywords.get("target") is None and not any(
            _is_given(keywords.get(name)) for name in _ASKING_FOR_RULES
        ):
            keywords["target"] = "findings"
        is_next = str(keywords.get("target")).lower() == "next"
        if is_next:
            wants_rules = any(_is_given(keywords.get(name)) for name in _ASKING_FOR_NEXT_RULES)
            keywords["target"] = "rules" if wants_rules else "findings"
        query = replace(super().from_options(**keywords), is_next=is_next)
        query._check_pairs()
        if query.target in TARGETS_WITHOUT_SUPPORT:
            confidence = Fraction(0) if keywords.get("confidence") is None else query.confidence
            sort = {"repeats": "count", "recommendations": None}.get(query.target, "surprise")
            query = replace(query, confidence=confidence, sort=query.sort or sort)
        if query.min_lift is None:
            return query
        condition = parse_condition(f"lift>={query.min_lift}")
        return replace(query, where=(*query.where, condition), min_lift=None)

    @property
    def kind(self) -> str:
        """The shape of the results, which is "rules" or "itemsets"."""
        return "rules" if self.target in _TARGETS_OF_RULES else "itemsets"

    @property
    def given_target(self) -> str:
        """The target by the name that a user knows."""
        return "next" if self.is_next else self.target

    @property
    def has_pairs(self) -> bool:
        """Whether it counts pairs of a customer's consecutive baskets, in place of baskets."""
        return self.is_next or self.target == "repeats"

    @property
    def needs_support(self) -> bool:
        """Whether a support must be chosen before the query can be mined."""
        has_support = self.support is not None or self.min_count is not None
        return not has_support and self.target not in TARGETS_WITHOUT_SUPPORT

    @property
    def shortest_lead(self) -> int:
        """The length of the shortest rule that has an item of its own for each required pattern."""
        left = max(self.min_antecedent, len(self.antecedent))
        right = max(self.min_consequent, len(self.consequent))
        named = len(self.include + self.antecedent + self.consequent)
        return max(self.lengths.start, left + right, named)

    @property
    def lengths(self) -> range:
        """The numbers of items that a result may have."""
        if self.kind != "rules":
            return range(self.min_length, self.max_length + 1)
        shortest = max(self.min_length, self.min_antecedent + self.min_consequent)
        longest = min(self.max_length, self.max_antecedent + self.max_consequent)
        return range(shortest, longest + 1)

    def count_needed(self, baskets: int, size: int = 0) -> int:
        """Return how many of the baskets must hold an itemset of `size` items."""
        supports = [share for first_size, share in self.support_at if first_size <= size]
        if supports:
            return math.ceil(supports[-1] * baskets)
        if self.min_count:
            return int(self.min_count)
        return math.ceil((self.support or 0) * baskets)

    def lowest_count(self, baskets: int) -> int:
        """Return the minimum count of the search, which is the lowest that any result needs.

        Whether an itemset is maximal is judged at the lowest count that was given for any size.
        """
        sizes = [size for size, _ in self.support_at]
        if self.target == "maximal":
            sizes = [1, *sizes]
        else:
            sizes = [self.lengths.start, *(size for size in sizes if size in self.lengths)]
        return min(self.count_needed(baskets, size) for size in sizes)

    def check(self) -> None:
        self._check_thresholds()
        if self.trace and self.algorithm != "mrapriori":
            raise UsageError("--trace shows the spaces of MRApriori; add --algorithm mrapriori")
        self._check_lengths()
        self._check_tested_target()

    def _check_tested_target(self) -> None:
        for name in _NOT_FOR_TARGET.get(self.target, ()):
            if self.is_set(name):
                raise UsageError(
                    f"{flag_of(name)} is not for --target {self.target}; leave out one of them"
                )
        if self.target == "negative" and 2 not in self.lengths:
            raise UsageError("--target negative finds pairs; leave out the limits on lengths")
        if self.target == "findings" and self.shortest_lead > MAX_LEAD_LENGTH:
            raise UsageError(
                f"a finding's rule has at most {MAX_LEAD_LENGTH} items; "
                "ask for fewer, or add --target rules"
            )

    def _check_pairs(self) -> None:
        if self.within and not self.has_pairs:
            raise UsageError("--within limits the wait for the next basket; add --target next")
        named = (*self.measures, *(one.measure for one in self.where), self.sort or "")
        if self.has_pairs and any(name.lower().endswith("value") for name in named):
            raise UsageError(f"--target {self.given_target} has no value; choose another measure")
        if self.has_pairs and self.target != "rules" and self.lengths.start > 2:
            raise UsageError(
                "these results have one item on each side; for longer rules, give --target next "
                "with --min-count"
            )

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

    def _check_lengths(self) -> None:
        shortest = 2 if self.kind == "rules" else 1
        require_at_least(self.max_length, max(self.min_length, shortest), "--max-length")
        require_at_least(self.max_antecedent, self.min_antecedent, "--max-antecedent")
        require_at_least(self.max_consequent, self.min_consequent, "--max-consequent")
        if self.kind != "rules":
            for name in _ONLY_FOR_RULES:
                if self.is_set(name) and (name, self.target) != ("significant", "negative"):
                    raise UsageError(
                        f"{flag_of(name)} is for rules; leave out either it or --target"
                    )
        if not self.lengths:
            raise UsageError("no rule has a length within all of these limits; loosen one of them")
