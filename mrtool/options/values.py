"""The values of options. Thresholds are exact fractions from the moment that they are typed."""

import operator
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from mrtool.errors import UsageError

Share: TypeAlias = str | float | Fraction | Decimal
Texts: TypeAlias = str | Iterable[str] | None
RELATIONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?|\d+/0*[1-9]\d*"
_SHARE = re.compile(rf"({_NUMBER})\s*(%?)", re.I)
_CONDITION = re.compile(rf"\s*([\w -]+?)\s*([<>]=?)\s*(-?(?:{_NUMBER}))\s*(%?)\s*", re.I)


class Condition(NamedTuple):
    measure: str
    relation: str
    value: float


def parse_share(value: Share, option: str, *, has_min_count: bool = False) -> Fraction:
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
    if has_min_count and text.isdigit():
        remedy += f", and for {text} baskets write --min-count {text}"
    raise UsageError(f"{option} {text} is more than 100%; {remedy}")


def choose(value: str, choices: tuple[str, ...], option: str) -> str:
    """One of some words, typed in any case."""
    if str(value).lower() not in choices:
        raise UsageError(f"{option} {value} is not available; choose from {', '.join(choices)}")
    return value.lower()


def listed(values: Texts) -> tuple[str, ...]:
    """An option that may be given once, or several times."""
    if values is None:
        return ()
    is_many = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(str, values)) if is_many else (str(values),)


def parse_condition(text: str) -> Condition:
    match = _CONDITION.fullmatch(text) if len(text) < 200 else None
    if not match or abs(value := Fraction(match[3]) / (100 if match[4] else 1)) > 1e300:
        raise UsageError(
            f"--where {text} is not a condition; write it like 'lift>=2', in quotes, "
            f"with one of {' '.join(RELATIONS)}"
        )
    measure = normalize_measure_name(match[1])
    if value > 1 and measure.removeprefix("holdout_") in ("support", "confidence"):
        raise UsageError(f"--where {text} is more than 100%; write a share like 0.6 or 60%")
    return Condition(match[1], match[2], float(value))


def parse_sizes(values: Mapping[int, Share] | Texts) -> tuple[tuple[int, Fraction], ...]:
    """The pairs of --support-at, by size."""
    if isinstance(values, Mapping):
        pairs: list[tuple[str, Share]] = [(str(size), share) for size, share in values.items()]
    else:
        pairs = [text.partition("=")[::2] for text in listed(values)]
    shares = {}
    for size, share in pairs:
        if not re.fullmatch(r"\s*[1-9]\d{0,5}\s*", size) or share == "" or int(size) in shares:
            raise UsageError(
                f"--support-at {size} needs a size that comes once, and a share; "
                "write it like --support-at 3=0.5%"
            )
        shares[int(size)] = parse_share(share, "--support-at")
    return tuple(sorted(shares.items()))


def require_at_least(value: int | None, lowest: int, option: str) -> None:
    """Refuse an option that is given, and is not a whole number of `lowest` or more."""
    if value is not None and (not hasattr(value, "__index__") or value < lowest):
        raise UsageError(f"{option} must be a whole number of {lowest} or more, not {value!r}")


def normalize_measure_name(text: str) -> str:
    return re.sub("[ -]", "_", text.strip().lower())
