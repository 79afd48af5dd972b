"""The error for input that can be read in more than one way."""

import shlex
from collections.abc import Sequence
from typing import Any, TypeAlias

from mrtool.errors import InputError
from mrtool.escape import visible
from mrtool.options.read import ReadOptions

Choices: TypeAlias = dict[str, list[str]]
"""For each way to read an input, in the user's words, the arguments that choose it."""

AS_BASKETS: Choices = {"if each row is a basket": ["--layout", "baskets"]}
AS_TABLE: Choices = {"if each row is a record of attributes": ["--layout", "table"]}
AS_ORDER_LINES: Choices = {"for order lines": ["--layout", "long"]}


class AmbiguousInputError(InputError):
    """The input has several likely readings, and the user must choose. The likeliest is first.

    From Python the message has keywords, and on the command line it has whole commands.

    >>> error = AmbiguousInputError("a.xlsx has 2 sheets", {"for May": ["--sheet", "May"]})
    >>> print(error)
    a.xlsx has 2 sheets; for May, add `sheet='May'`
    >>> print(*error.lines(["mrtool", "mine", "a.xlsx"]), sep="\\n")
    a.xlsx has 2 sheets.
    For May, run:
    mrtool mine a.xlsx --sheet May
    """

    def __init__(self, cause: str, choices: Choices) -> None:
        super().__init__(cause, choices)
        self.cause = cause
        self.choices = choices

    def __str__(self) -> str:
        remedies = (
            f"{meaning}, add `{_spell_keywords(arguments)}`"
            for meaning, arguments in self.choices.items()
        )
        return visible(f"{self.cause}; {'; '.join(remedies)}")

    def lines(self, command: Sequence[str]) -> list[str]:
        """Return the message for a command line, with each choice as a command on its own line."""
        lines = [f"{self.cause}."]
        end = command.index("--") if "--" in command else len(command)
        for meaning, arguments in self.choices.items():
            lines.append(f"{meaning[0].upper()}{meaning[1:]}, run:")
            lines.append(shlex.join([*command[:end], *arguments, *command[end:]]))
        return lines


def to_keywords(arguments: Sequence[str]) -> dict[str, Any]:
    """Return the Python keywords that mean the same as some reading options.

    >>> to_keywords(["--no-header", "--basket-column", "1", "--basket-column", "2"])
    {'header': False, 'basket_column': ['1', '2']}
    """
    options = {one.flag: one for one in ReadOptions.options()}
    options |= {one.negated_flag: one for one in options.values() if one.type.is_negatable}
    values: dict[str, list[Any]] = {}
    words = iter(arguments)
    for flag in words:
        option = options[flag]
        value = next(words) if option.type.metavar else flag == option.flag
        values.setdefault(option.name, []).append(value)
    return {name: given if len(given) > 1 else given[0] for name, given in values.items()}


def _spell_keywords(arguments: Sequence[str]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in to_keywords(arguments).items())


def repeat_option(option: str, values: Sequence[str]) -> list[str]:
    """Return the arguments for an option that is given once for each value."""
    return [word for value in values for word in (option, value)]
