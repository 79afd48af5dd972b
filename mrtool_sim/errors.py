"""The error that the simulator raises on purpose."""

import re


class SpecError(ValueError):
    """A cluster, a job or a setting cannot be used. The message names the place, and a remedy."""

    def __init__(self, message: str) -> None:
        """It stays on one line, whatever the names that it quotes from a file."""
        breaks = "[\x00-\x1f\x7f-\x9f\u2028\u2029]"
        super().__init__(re.sub(breaks, lambda found: f"\\u{ord(found[0]):04x}", message))
