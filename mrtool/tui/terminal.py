"""Finding the user's terminal, when stdin or stdout may be a pipe."""

import os
from contextlib import suppress

from mrtool.errors import UsageError

STANDARD_STREAMS = (0, 1, 2)


def open_terminal(feature: str, remedy: str) -> int:
    """Return a descriptor to read keys from and to draw on.

    If there is no terminal, the error says that `feature` needs one, and gives the `remedy`.
    """
    if os.environ.get("TERM") != "dumb":
        path = _terminal_path()
        with suppress(OSError):
            return os.open(path, os.O_RDWR | os.O_NOCTTY)
    raise UsageError(f"{feature} needs a terminal; {remedy}")


def _terminal_path() -> str:
    for stream in reversed(STANDARD_STREAMS):  # stderr is the least likely to be redirected
        if os.isatty(stream):
            return os.ttyname(stream)
    return "/dev/tty"
