"""The operations that SQL and PMML both have, so that a model is put in terms of them only once.

An expression is a piece of the document's text. As in SQL, an operation on a missing value gives a
missing value, and a condition on one is not met.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NewType, TypeAlias

Expression = NewType("Expression", str)
Operand: TypeAlias = Expression | float
Case: TypeAlias = tuple[Expression, Operand]
"""A condition, and the result if that is the first to be met."""
_MAX_HINT_LENGTH = 24


class Language(ABC):
    """A document that is being written: a series of definitions, each in terms of earlier ones."""

    def __init__(self) -> None:
        self._names = 0

    def new_name(self, hint: str) -> str:
        """Return a plain name that nothing else has, and that looks like the hint."""
        self._names += 1
        words = "_".join(re.findall("[a-z0-9]+", hint.lower()))[:_MAX_HINT_LENGTH].strip("_")
        return f"{words if words[:1].isalpha() else 'x' + words}_{self._names}"

    @abstractmethod
    def define(
        self, hint: str, expression: Operand, *, is_text: bool = False, note: str = ""
    ) -> Expression:
        """Give a number or a text a name, and return a reference to it."""

    @abstractmethod
    def define_parsed(self, hint: str, digits: Expression) -> Expression:
        """Do the same for the value of a text that is a plain number, or is missing."""

    @abstractmethod
    def pause(self) -> None:
        """Say that what is defined from now on can wait for all that has been defined so far."""

    @abstractmethod
    def cell(self, column: str, *, wants_number: bool) -> tuple[Expression, Expression | None]:
        """Return a cell's trimmed text, which is empty for null, and perhaps its typed number.

        If it has such a number, its text is empty.
        """

    @abstractmethod
    def text(self, value: str) -> Expression:
        """Return a constant text."""

    @abstractmethod
    def call(self, function: str, *operands: Operand) -> Expression:
        """Apply a function, by its name in PMML. Sums, `and`, `or` and `max` take any number."""

    @abstractmethod
    def choose(self, cases: Sequence[Case], otherwise: Operand | None = None) -> Expression:
        """Return the result of the first of a few cases that is met. None stands for missing."""

    @abstractmethod
    def choose_class(self, cases: Sequence[tuple[Expression, int]], otherwise: int) -> Expression:
        """Do the same for any number of cases, whose results are classes."""

    @abstractmethod
    def look_up(
        self, key: Expression, codes: Mapping[str, int], *, ignores_case: bool = False
    ) -> Expression:
        """Return the code of a text that has been defined, or a missing value if it has none."""

    @abstractmethod
    def is_like(self, text: Expression, *patterns: str) -> Expression:
        """Test whether a whole text fits any of some patterns, which may have `*` and `[...]`."""

    @abstractmethod
    def replace(self, text: Expression, old: str, new: str) -> Expression:
        """Replace each occurrence of a character."""

    @abstractmethod
    def cut(self, how: str, text: Expression, characters: str) -> Expression:
        """Return a piece of a text.

        `trim_start` and `trim_end` drop a run of the characters, and `leading` and `trailing` keep
        only that run. `before` and `after` split at the first of one character, or at the end.
        """


def as_regex(patterns: Sequence[str]) -> str:
    """Return the regular expression for the patterns of `Language.is_like`.

    >>> as_regex(["[0-9]*", "*[.]"])
    '^([0-9].*|.*[.])$'
    """
    return f"^({'|'.join(patterns).replace('*', '.*')})$"
