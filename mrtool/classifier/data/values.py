"""Matching the values of a column in new rows with those that a model knows."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from mrtool.readers.sniff import words


class Vocabulary:
    """Numbers values from 1. A value that is new takes the code of its only other spelling."""

    def __init__(self, values: Iterable[str]) -> None:
        self.codes = {value: code for code, value in enumerate(values, 1)}
        self._spellings: dict[str, int] | None = None

    def find(self, value: str) -> int:
        """0 if it is unknown."""
        if value in self.codes:
            return self.codes[value]
        if self._spellings is None:
            keys = list(map(_key, self.codes))
            times = Counter(keys)
            self._spellings = {key: code for code, key in enumerate(keys, 1) if times[key] == 1}
        return self._spellings.get(_key(value), 0)

    def extended(self, values: Iterable[str]) -> tuple[str, ...]:
        return (*self.codes, *(value for value in values if not self.find(value)))


def case_groups(values: Sequence[str]) -> list[list[str]]:
    """The values, with those that differ only in case or in kinds of space together."""
    groups: dict[str, list[str]] = {}
    for value in values:
        groups.setdefault(words.folded(value), []).append(value)
    return list(groups.values())


def number_in(value: str) -> float:
    """NaN if it is not a plain number. 007 is a code, and not 7."""
    is_plain = words.is_quantity(value) and not (value[0] == "0" and value[1:2].isdigit())
    try:
        return float(value.replace(",", ".")) if is_plain and len(value) < 16 else math.nan
    except ValueError:
        return math.nan


def _key(value: str) -> str:
    number = {"false": 0.0, "true": 1.0}.get(value.lower(), number_in(value))
    return words.folded(value) if math.isnan(number) else repr(number)
