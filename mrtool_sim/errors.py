"""The error that the simulator raises on purpose."""

import re

_CONTROL_CHARACTER = "[\x00-\x1f\x7f-\x9f\u2028\u2029]"


class SpecError(ValueError):
    """A cluster, a job or a setting cannot be used. The message names the place, and a remedy.

    Control characters are escaped, so it stays on one line whatever it quotes from a file.
    """

    def __init__(self, message: str) -> None:
        super().__init__(re.sub(_CONTROL_CHARACTER, _escape, message))


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
