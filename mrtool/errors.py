"""The errors that mrtool raises on purpose. Each message is one line: cause, then remedy."""

from mrtool.escape import visible


class MrtoolError(Exception):
    """The base of mrtool's errors."""

    exit_status = 1

    def __str__(self) -> str:
        """One line, whatever the names that it quotes."""
        return visible(super().__str__())


class UsageError(MrtoolError, ValueError):
    """An option has a value that cannot be used."""

    exit_status = 2


class InputError(MrtoolError, ValueError):
    """An input is missing, damaged or ambiguous."""

    exit_status = 2


class GateError(MrtoolError):
    """The run ended, and its result missed a bar that the user set."""

    exit_status = 3


class RunError(MrtoolError):
    """The run failed although its input and options were sound."""


class LimitError(RunError):
    """The run would pass a limit, such as the memory budget or the number of results."""


def unwritable(kind: type[MrtoolError], name: str, cause: str) -> MrtoolError:
    """The error for an output. Before any work it is one of usage."""
    return kind(f"cannot write {name}: {cause}; choose another path for -o")
