"""What to learn, as the user asked for it."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypedDict

from mrtool.errors import UsageError
from mrtool.options.values import Share, choose, parse_share, require_at_least

LEARNERS = ("mrmcar", "boosted", "compact")
DEFAULT_RANK = ("conf", "supp", "ratt")
MOST_RULES = 100_000
_CRITERIA = {"confidence": "conf", "support": "supp"} | {x: x for x in (*DEFAULT_RANK, "att")}
OF_MRMCAR = ("support", "confidence", "rank", "match", "predict")


class Learning(TypedDict, total=False):
    """The keywords of `TrainingOptions.from_options`, for the functions that pass them on."""

    learner: str | None
    support: Share | None
    confidence: Share | None
    rank: str | None
    match: str | None
    predict: str | None
    max_length: int | None
    rules: int | None
    seed: int | None


@dataclass(frozen=True)
class TrainingOptions:
    learner: str = "mrmcar"
    support: Fraction | None = None
    confidence: Fraction | None = None
    rank: tuple[str, ...] = DEFAULT_RANK
    match: str = "exact"
    predict: str = "single"
    max_length: int | None = None
    rules: int | None = None
    seed: int = 0
    class_support: Fraction | None = None
    """A share of each class's own rows, which is what `mrmcar` chooses when it has no support."""
    is_guided: bool = False
    """Whether only each row's best ruleitems are extended, as when a threshold was left out."""

    @classmethod
    def from_options(
        cls,
        *,
        learner: str | None = None,
        support: Share | None = None,
        confidence: Share | None = None,
        rank: str | None = None,
        match: str | None = None,
        predict: str | None = None,
        max_length: int | None = None,
        rules: int | None = None,
        seed: int | None = None,
    ) -> "TrainingOptions":
        learner = choose(learner or "mrmcar", LEARNERS, "--learner")
        for name, value in zip(OF_MRMCAR, (support, confidence, rank, match, predict), strict=True):
            if value is not None and learner != "mrmcar":
                raise UsageError(f"--{name} is for --learner mrmcar, not {learner}; leave it out")
        require_at_least(max_length, 1, "--max-length")
        require_at_least(rules, 1, "--rules")
        require_at_least(seed, 0, "--seed")
        if rules is not None and rules > MOST_RULES:
            raise UsageError(f"--rules can be {MOST_RULES:,} at most, not {rules:,}")
        return cls(
            learner,
            None if support is None else parse_share(support, "--support"),
            None if confidence is None else parse_share(confidence, "--confidence"),
            DEFAULT_RANK if rank is None else _rank(rank),
            choose(match or "exact", ("exact", "any"), "--match"),
            choose(predict or "single", ("single", "group"), "--predict"),
            max_length and int(max_length),
            rules and int(rules),
            int(seed or 0) % 2**32,
            is_guided=learner == "mrmcar" and None in (support, confidence),
        )

    @classmethod
    def from_json(cls, learner: str, described: dict[str, Any]) -> "TrainingOptions":
        given = {name: described.get(name) for name in Learning.__annotations__}
        share = described.get("class_support")
        return replace(
            cls.from_options(**(given | {"learner": learner})),  # type: ignore[arg-type]
            class_support=share and parse_share(share, "--support"),
            is_guided=described.get("search") == "guided",
        )

    def to_json(self) -> dict[str, Any]:
        """Those that matter to the learner, spelt as the options are."""
        described: dict[str, Any] = {"seed": self.seed}
        if self.learner == "mrmcar":
            shares = {
                name: getattr(self, name) for name in ("support", "class_support", "confidence")
            }
            described = {name: percent(x) for name, x in shares.items() if x is not None}
            described |= {"rank": "-".join(self.rank), "match": self.match, "predict": self.predict}
            described["search"] = "guided" if self.is_guided else "complete"
        limits = {"max_length": self.max_length, "rules": self.rules}
        return described | {name: limit for name, limit in limits.items() if limit}


def percent(share: Fraction) -> str:
    """Text that reads back as exactly this share."""
    text = f"{float(100 * share):.12g}"
    return f"{text}%" if Fraction(text) == 100 * share else str(share)


def _rank(text: str) -> tuple[str, ...]:
    """Criteria that are left out follow in their usual order."""
    words = re.split(r"[-_\s]+", re.sub(r"r[-_]att", "ratt", str(text).strip().lower()))
    named = [_CRITERIA.get(word, "") for word in words]
    kinds = [name.removeprefix("r") for name in named]
    if "" in named or len(set(kinds)) < len(kinds):
        raise UsageError(
            f"--rank {text} is not an order of conf, supp and att or ratt; "
            "write it like conf-supp-ratt"
        )
    return (*named, *(name for name in DEFAULT_RANK if name.removeprefix("r") not in kinds))
