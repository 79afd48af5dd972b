"""The errors that mrtool raises on purpose. Each message is one line: cause, then remedy."""

from mrtool.escape import visible


class MrtoolError(Exception):
    """The base of mrtool's errors."""

    exit_status = 1

    def __str__(self) -> str:
        """Return one line, even if a name that it quotes has line ends or control codes."""
        return visible(super().__str__())


class UsageError(MrtoolError, ValueError):
    """An option has a value that cannot be used."""

    exit_status = 2


class InputError(MrtoolError, ValueError):
    """An input is missing, damaged or ambiguous."""

    exit_status = 2


class GateError(MrtoolError):
    """The run ended, but its result missed a limit such as --min-accuracy."""

    exit_status = 3


class RunError(MrtoolError):
    """The run failed although its input and options were sound."""


class LimitError(RunError):
    """The run would pass a limit, such as the memory budget or the number of results."""


def unwritable(kind: type[MrtoolError], name: str, cause: str) -> MrtoolError:
    """Return the error for an output: a UsageError before any work, and a RunError after it."""
    return kind(f"cannot write {name}: {cause}; choose another path for -o")
