"""Matching the values of a nominal column in new rows with those that a model knows."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeAlias

from mrtool.readers.sniff import words

SpellingKey: TypeAlias = Callable[[str], str]
"""It returns one text for all of the spellings that count as one value."""
_MAX_NUMBER_LENGTH = 15  # a float may not hold more digits exactly
_TRUTH_PAIRS = (("yes", "no"), ("y", "n"), ("t", "f"))
_OLD_TYPED_TIME = re.compile(
    r"(?P<time>(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d)(?P<fraction>\.\d+)?(?P<zone>Z|[-+]\d{4})?"
)


class Vocabulary:
    """The codes of some values, from 1, with allowance for other spellings.

    A value that is not known takes the code of one that differs only in case, in kinds of space,
    or in how the same number or truth value is written, provided that there is just one such.

    >>> vocabulary = Vocabulary(["Red", "4"])
    >>> [vocabulary.find(value) for value in ("RED", "4.0", "blue")]
    [1, 2, 0]
    """

    def __init__(self, values: Iterable[str]) -> None:
        self._codes = {value: code for code, value in enumerate(values, 1)}
        self._codes_by_key: dict[SpellingKey, dict[str, int]] = {}

    def find(self, value: str) -> int:
        """Return the code of a value, or 0 if it is unknown."""
        return (
            self._codes.get(value)
            or self._find_by(words.fold_case, value)
            or self._find_by(any_spelling, value)
        )

    def extended_with(self, values: Iterable[str], key: SpellingKey) -> tuple[str, ...]:
        """Return the known values, followed by the first of `values` with each new key.

        >>> Vocabulary(["3.1", "AA"]).extended_with(["3.10", "AA", "aa"], exact_spelling)
        ('3.1', 'AA', '3.10', 'aa')
        """
        values = [value for value in values if value not in self._codes]
        keys = {key(_current_spelling(known)) for known in self._codes}
        extended = list(self._codes)
        for value in values:
            if key(value) not in keys:
                keys.add(key(value))
                extended.append(value)
        # A value that is like several others is none of them.
        vocabulary = Vocabulary(extended)
        return (*extended, *(value for value in values if not vocabulary.find(value)))

    def codes_by(self, key: SpellingKey) -> dict[str, int]:
        """Return the codes by their values' keys, without any key that two values share."""
        if key not in self._codes_by_key:
            spellings = list(map(_current_spelling, self._codes))
            keys = list(map(key, _as_truth_values(spellings) if key is any_spelling else spellings))
            uses = Counter(keys)
            self._codes_by_key[key] = {
                one: code for code, one in enumerate(keys, 1) if uses[one] == 1
            }
        return self._codes_by_key[key]

    def _find_by(self, key: SpellingKey, value: str) -> int:
        return self.codes_by(key).get(key(value), 0)


def group_by_case(values: Sequence[str]) -> list[list[str]]:
    """Return the values in groups that differ only in case or in kinds of space."""
    groups: dict[str, list[str]] = {}
    for value in values:
        groups.setdefault(words.fold_case(value), []).append(value)
    return list(groups.values())


def number_or_nan(text: str) -> float:
    """Return the plain number that a text spells, or else NaN. 007 is a name, and is not 7."""
    if not words.is_quantity(text) or len(text) > _MAX_NUMBER_LENGTH:
        return math.nan
    if text[0] == "0" and text[1:2].isdigit():
        return math.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _current_spelling(known: str) -> str:
    """Return the name that a typed time has now, for the one that a model of version 1 gave it.

    >>> _current_spelling("2024-01-05 17:30:00.250+0900")
    '2024-01-05 08:30:00.25Z'
    """
    match = _OLD_TYPED_TIME.fullmatch(known)
    if not match:
        return known
    fraction = (match["fraction"] or "").rstrip("0").rstrip(".")
    if not match["zone"]:
        return match["time"] + fraction
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(match["time"] + match["zone"]).astimezone(UTC)
        return f"{moment.replace(tzinfo=None)}{fraction}Z"
    return known


def _as_truth_values(known: list[str]) -> list[str]:
    """Return `true` and `false` for a column of only yes and no, as a database may have made them.

    >>> _as_truth_values(["Yes", "No"]), _as_truth_values(["F", "M"])
    (['true', 'false'], ['F', 'M'])
    """
    for yes, no in _TRUTH_PAIRS:
        if all(value.lower() in (yes, no) for value in known):
            return ["true" if value.lower() == yes else "false" for value in known]
    return known


def exact_spelling(value: str) -> str:
    """Return a value as it is, for where each spelling is a value of its own."""
    return value


def any_spelling(value: str) -> str:
    """Return a text that all spellings of a value share."""
    number = {"false": 0.0, "true": 1.0}.get(value.lower(), number_or_nan(value))
    return words.fold_case(value) if math.isnan(number) else repr(number)
