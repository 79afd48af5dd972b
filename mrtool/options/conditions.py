"""Conditions on a measure, such as `lift>=2`, as `--where` and `--require` take them."""

import operator
import re
from fractions import Fraction
from typing import NamedTuple

from mrtool.errors import UsageError
from mrtool.options.values import MAX_NUMBER_CHARACTERS, NUMBER_PATTERN

RELATIONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_CONDITION = re.compile(rf"\s*([\w -]+?)\s*([<>]=?)\s*(-?(?:{NUMBER_PATTERN}))\s*(%?)\s*", re.I)
_MAX_VALUE = 1e300


class Condition(NamedTuple):
    measure: str
    relation: str
    value: float


def parse_condition(text: str, flag: str = "--where", example: str = "lift>=2") -> Condition:
    """Parse a condition. Whether its measure exists is checked later.

    >>> parse_condition("confidence >= 60%")
    Condition(measure='confidence', relation='>=', value=0.6)
    """
    malformed = UsageError(
        f"{flag} {text} is not a condition; write it like '{example}', in quotes, "
        f"with one of {' '.join(RELATIONS)}"
    )
    match = _CONDITION.fullmatch(text) if len(text) < MAX_NUMBER_CHARACTERS else None
    if not match:
        raise malformed
    measure, relation, number, percent_sign = match.groups()
    value = Fraction(number) / (100 if percent_sign else 1)
    if abs(value) > _MAX_VALUE:
        raise malformed
    plain_name = normalize_measure_name(measure).removeprefix("holdout_")
    if value > 1 and plain_name in ("support", "confidence"):
        raise UsageError(f"{flag} {text} is more than 100%; write a share like 0.6 or 60%")
    return Condition(measure, relation, float(value))


def normalize_measure_name(text: str) -> str:
    """Return a measure's name as the catalogue spells it, such as `odds_ratio` for "Odds ratio"."""
    return re.sub("[ -]", "_", text.strip().lower())
