"""The options of the learners, which a model stores as its settings."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

from mrtool.errors import UsageError
from mrtool.options.declare import Option, OptionGroup, ValueType, flag_of, option
from mrtool.options.values import SHARE, one_of, parse_share, whole_number

LEARNERS = ("mrmcar", "boosted", "compact")
DEFAULT_RANK = ("conf", "supp", "ratt")
MAX_RULES = 100_000
MRMCAR_OPTIONS = ("support", "confidence", "rank", "match", "predict")
"""The options that only the learner `mrmcar` takes."""
GRID_OPTIONS = ("learner", *MRMCAR_OPTIONS, "rules")
"""The options that take lists in `evaluate`."""
_RANK_CRITERIA = {
    "conf": "conf",
    "confidence": "conf",
    "supp": "supp",
    "support": "supp",
    "att": "att",
    "ratt": "ratt",
}


def _parse_rank(value: str, flag: str) -> tuple[str, ...]:
    """Return all three criteria. Those that are left out follow in their default order."""
    words = re.split(r"[-_\s]+", re.sub(r"r[-_]att", "ratt", str(value).strip().lower()))
    criteria = [_RANK_CRITERIA.get(word, "") for word in words]
    # `att` and `ratt` are the two directions of one criterion, the number of conditions.
    used = {name.removeprefix("r") for name in criteria}
    if "" in criteria or len(used) < len(criteria):
        raise UsageError(
            f"{flag} {value} is not an order of conf, supp and att or ratt; "
            "write it like conf-supp-ratt"
        )
    return (*criteria, *(name for name in DEFAULT_RANK if name.removeprefix("r") not in used))


@dataclass(frozen=True)
class TrainingOptions(OptionGroup):
    """Which learner to use, and its settings."""

    SECTION = "Learning"

    learner: str = option(
        one_of(LEARNERS),
        "mrmcar (ranked association rules), boosted (most accurate) or compact (a short list).",
        default="mrmcar",
    )
    support: Fraction | None = option(
        SHARE,
        "The minimum share of rows that match a rule and have its label. Default: chosen for you.",
    )
    confidence: Fraction | None = option(
        SHARE, "The minimum confidence. With --support too, mrmcar is the thesis's algorithm."
    )
    rank: tuple[str, ...] = option(
        ValueType("ORDER", _parse_rank),
        "How rules are ranked: conf, supp, and att or ratt, in any order. Default: conf-supp-ratt.",
        default=DEFAULT_RANK,
    )
    match: str = option(
        one_of(("exact", "any"), "exact|any"),
        "Whether a rule covers only training rows of its own label, or any that it matches.",
        default="exact",
    )
    predict: str = option(
        one_of(("single", "group"), "single|group"),
        "Predict by the best matching rule, or by the vote of all matching rules.",
        default="single",
    )
    max_length: int | None = option(whole_number(1), "The most conditions in a rule.")
    rules: int | None = option(whole_number(1, MAX_RULES), "The most rules in the model.")
    min_rows: int | None = option(whole_number(1), "No rule rests on fewer training rows.")
    seed: int = option(whole_number(0), "The same seed gives the same result.", default=0)

    class_support: Fraction | None = None
    """A minimum share of each class's own rows, which `mrmcar` chooses when it has no support."""
    is_guided: bool = False
    """Whether `mrmcar` extends only each row's best ruleitems, because a threshold is missing."""
    is_by_likelihood: bool = False
    """Whether it then also ranks and prunes by likelihood. Rules that vote must each stand alone,
    so they are ranked by confidence, as are those of a model of version 1."""

    @classmethod
    def from_options(cls, **keywords: Any) -> Self:
        options = super().from_options(**keywords)
        if options.learner != "mrmcar":
            for name in MRMCAR_OPTIONS:
                if keywords.get(name) is not None:
                    raise UsageError(
                        f"{flag_of(name)} is for --learner mrmcar, not {options.learner}; "
                        "leave it out"
                    )
        lacks_threshold = options.support is None or options.confidence is None
        is_guided = options.learner == "mrmcar" and lacks_threshold
        return replace(
            options,
            seed=options.seed % 2**32,
            is_guided=is_guided,
            is_by_likelihood=is_guided and options.predict == "single",
        )

    @classmethod
    def grid_options(cls) -> list[Option]:
        """Return the options as `evaluate` takes them, where some may be lists."""
        section = "Learning. Lists, such as --support 1%,2%,5%, make a grid"
        options = []
        for one in cls.options():
            value_type = one.type
            if one.name in GRID_OPTIONS:
                value_type = ValueType("LIST", choices=one.type.choices, is_repeatable=True)
            options.append(replace(one, type=value_type, section=section))
        return options

    @classmethod
    def from_json(cls, learner: str, settings: dict[str, Any]) -> Self:
        """Read the settings of a model file."""
        options = cls.from_options(**(cls.select(settings) | {"learner": learner}))
        class_support = settings.get("class_support")
        return replace(
            options,
            class_support=parse_share(class_support, "--support") if class_support else None,
            is_guided=settings.get("search") == "guided",
            is_by_likelihood=settings.get("pruning") == "likelihood",
        )

    def to_json(self) -> dict[str, Any]:
        """Return the settings that matter to the learner, spelt as the options are."""
        settings: dict[str, Any] = {}
        if self.learner == "mrmcar":
            shares = {
                "support": self.support,
                "class_support": self.class_support,
                "confidence": self.confidence,
            }
            settings = {
                name: format_percent(share) for name, share in shares.items() if share is not None
            }
            settings["rank"] = "-".join(self.rank)
            settings["match"] = self.match
            settings["predict"] = self.predict
            settings["search"] = "guided" if self.is_guided else "complete"
            if self.is_by_likelihood:
                settings["pruning"] = "likelihood"
        else:
            settings["seed"] = self.seed
        if self.max_length:
            settings["max_length"] = self.max_length
        if self.rules:
            settings["rules"] = self.rules
        if self.min_rows:
            settings["min_rows"] = self.min_rows
        return settings


def format_percent(share: Fraction) -> str:
    """Spell a share as a percentage, or as a fraction if only that reads back exactly.

    >>> format_percent(Fraction(1, 8)), format_percent(Fraction(1, 3))
    ('12.5%', '1/3')
    """
    text = f"{float(100 * share):.12g}"
    return f"{text}%" if Fraction(text) == 100 * share else str(share)
