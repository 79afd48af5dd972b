"""The error for input that can be read in more than one way."""

import shlex
from collections.abc import Sequence
from typing import TypeAlias

from mrtool.errors import InputError
from mrtool.escape import visible

Choices: TypeAlias = dict[str, list[str]]
"""For each way to read an input, in the user's words, the arguments that choose it."""

AS_BASKETS: Choices = {"if each row is a basket": ["--layout", "baskets"]}
AS_ORDER_LINES: Choices = {"for order lines": ["--layout", "long"]}


class AmbiguousInputError(InputError):
    """The input has several likely readings, and the user must choose one.

    >>> print(AmbiguousInputError("a.xlsx has 2 sheets with data", {"for May": ["--sheet", "May"]}))
    a.xlsx has 2 sheets with data; for May, add `--sheet May`
    """

    def __init__(self, cause: str, choices: Choices) -> None:
        super().__init__(cause, choices)
        self.cause = cause
        self.choices = choices

    def __str__(self) -> str:
        return visible(self._message("add", command=[]))

    def with_command(self, command: Sequence[str]) -> str:
        """Return the message, with each choice as a whole command line."""
        return self._message("run", command)

    def _message(self, verb: str, command: Sequence[str]) -> str:
        remedies = (
            f"{meaning}, {verb} `{shlex.join([*command, *options])}`"
            for meaning, options in self.choices.items()
        )
        return f"{self.cause}; {'; '.join(remedies)}"


def repeat_option(option: str, values: Sequence[str]) -> list[str]:
    """Return the arguments for an option that is given once for each value."""
    return [word for value in values for word in (option, value)]
