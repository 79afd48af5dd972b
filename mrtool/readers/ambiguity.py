"""The error for input that can be read in more than one way."""

import shlex
from collections.abc import Sequence

from mrtool.errors import InputError
from mrtool.escape import visible


class AmbiguousInputError(InputError):
    """`choices` has the options that settle it, by what each would mean."""

    def __init__(self, cause: str, choices: dict[str, list[str]]) -> None:
        super().__init__(cause, choices)
        self.cause, self.choices = cause, choices

    def __str__(self) -> str:
        return visible(self._advice("add", []))

    def with_command(self, command: Sequence[str]) -> str:
        """The message, with each choice as a whole command line."""
        return self._advice("run", command)

    def _advice(self, verb: str, command: Sequence[str]) -> str:
        ways = (
            f"{meaning}, {verb} `{shlex.join([*command, *options])}`"
            for meaning, options in self.choices.items()
        )
        return f"{self.cause}; {'; '.join(ways)}"


def repeated(option: str, values: Sequence[str]) -> list[str]:
    """The words of an option that is given once for each value."""
    return [word for value in values for word in (option, value)]
