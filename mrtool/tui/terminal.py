"""Finding the user's terminal, when stdin or stdout may be a pipe."""

import os

from mrtool.errors import UsageError


def open_terminal(who: str, remedy: str) -> int:
    """A descriptor to read keys from and to draw on."""
    name = next((os.ttyname(stream) for stream in (2, 1, 0) if os.isatty(stream)), "/dev/tty")
    try:
        if os.environ.get("TERM") != "dumb":
            return os.open(name, os.O_RDWR | os.O_NOCTTY)
    except OSError:
        pass
    raise UsageError(f"{who} needs a terminal; {remedy}")
