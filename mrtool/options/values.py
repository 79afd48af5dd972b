"""The kinds of value that options take, and their parsers.

A parser gets the value as a user gave it, from the command line or from Python, and the option's
flag for its messages. Shares are exact fractions from the moment that they are typed.
"""

import os
import re
from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from mrtool.errors import UsageError
from mrtool.options.declare import ValueType
from mrtool.sizes import parse_size

Share: TypeAlias = str | float | Fraction | Decimal

NUMBER_PATTERN = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?|\d+/0*[1-9]\d*"
MAX_NUMBER_CHARACTERS = 200
_SHARE = re.compile(rf"({NUMBER_PATTERN})\s*(%?)", re.I)
_SECONDS_BY_UNIT = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(rf"(\d{{1,12}}(?:\.\d{{1,12}})?)\s*({'|'.join(_SECONDS_BY_UNIT)})", re.I)


def parse_share(value: Share, flag: str, *, suggests_min_count: bool = False) -> Fraction:
    """Return a number from 0 to 1.

    >>> {parse_share(text, "--support") for text in ("0.01", "1%", "1/100", 0.01)}
    {Fraction(1, 100)}
    """
    text = str(value).strip()
    match = _SHARE.fullmatch(text) if len(text) < MAX_NUMBER_CHARACTERS else None
    if not match:
        raise UsageError(f"{flag} {text} is not a share from 0 to 1; write it like 0.01 or 1%")
    number, percent_sign = match.groups()
    share = Fraction(number) / (100 if percent_sign else 1)
    if isinstance(value, float):
        # 5 / 6 rounds up in floats, and would then lose the itemsets of 5 baskets in 6.
        simplest = share.limit_denominator(10**7)
        if float(simplest) == value:
            share = simplest
    if share <= 1:
        return share
    remedy = "write it like 0.01 or 1%"
    if not percent_sign and share <= 100:
        remedy = f"for {text} percent write {text}% or {float(share / 100):g}"
    if suggests_min_count and text.isdigit():
        remedy += f", and for {text} baskets write --min-count {text}"
    raise UsageError(f"{flag} {text} is more than 100%; {remedy}")


def parse_duration(value: str | timedelta, flag: str) -> float:
    """Return a length of time above 0, in seconds.

    >>> {parse_duration(one, "--within") for one in ("36h", "1.5d", timedelta(hours=36))}
    {129600.0}
    """
    seconds = value.total_seconds() if isinstance(value, timedelta) else 0.0
    if match := _DURATION.fullmatch(str(value).strip()):
        seconds = float(Fraction(match[1]) * _SECONDS_BY_UNIT[match[2].lower()])
    if seconds <= 0:
        raise UsageError(
            f"{flag} {value} is not a length of time above 0; write it like 30d, "
            f"with the unit {join_choices(_SECONDS_BY_UNIT)}"
        )
    return seconds


def parse_choice(value: str, choices: tuple[str, ...], flag: str) -> str:
    """Return the one of `choices` that was typed, in any letter case."""
    word = str(value).lower()
    if word not in choices:
        raise UsageError(f"{flag} {value} is not available; choose from {', '.join(choices)}")
    return word


def as_texts(values: Any) -> tuple[str, ...]:
    """Return the values of a repeatable option, to which Python may also give a single value."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(str, values))
    return (str(values),)


def require_at_least(value: int | None, minimum: int, flag: str) -> None:
    """Refuse a value that is given, and is not a whole number of `minimum` or more."""
    if value is not None and (not hasattr(value, "__index__") or value < minimum):
        raise UsageError(f"{flag} must be a whole number of {minimum} or more, not {value!r}")


def join_choices(words: Iterable[str]) -> str:
    """Return words as a list for a help text.

    >>> join_choices(["csv", "tsv", "json"])
    'csv, tsv or json'
    """
    *others, last = words
    return f"{', '.join(others)} or {last}"


def whole_number(minimum: int, maximum: int | None = None) -> ValueType:
    def parse(value: int, flag: str) -> int:
        require_at_least(value, minimum, flag)
        if maximum is not None and value > maximum:
            raise UsageError(f"{flag} can be {maximum:,} at most, not {value:,}")
        return int(value)

    return ValueType("N", parse, word_type=int)


def one_of(choices: tuple[str, ...], metavar: str = "NAME") -> ValueType:
    return ValueType(
        metavar, lambda value, flag: parse_choice(value, choices, flag), choices=choices
    )


def text(metavar: str) -> ValueType:
    return ValueType(metavar, lambda value, flag: str(value))


def texts(metavar: str) -> ValueType:
    """Return the type of a repeatable option, whose field is a tuple."""
    return ValueType(metavar, lambda values, flag: as_texts(values), is_repeatable=True)


def path(metavar: str) -> ValueType:
    def parse(value: Any, flag: str) -> str:
        if not isinstance(value, str | os.PathLike):
            raise UsageError(f"{flag} takes a path, not a {type(value).__name__}; save it first")
        return os.fspath(value)

    return ValueType(metavar, parse, is_path=True)


def path_or_object(metavar: str) -> ValueType:
    """Return the type of an option that Python may give a file's content in place of its path."""
    return ValueType(metavar, is_path=True)


SWITCH = ValueType("", lambda value, flag: bool(value))
YES_OR_NO = ValueType("", lambda value, flag: bool(value), is_negatable=True)
SHARE = ValueType("SHARE", parse_share)
SIZE = ValueType("SIZE", parse_size)
SECONDS = ValueType("SECONDS", word_type=float)
MEASURE = ValueType("MEASURE")
"""The name of a measure, which `mining.query.measure_names` checks against the catalogue."""
