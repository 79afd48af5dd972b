"""Keeping users' text as text wherever it is shown."""

import re

# Controls, which a terminal obeys; line separators; and marks that reverse what follows.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Return the text with a JSON escape for each character that a terminal would obey."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def visible_json(text: bytes) -> str:
    """Escape JSON of several lines in the same way. It still parses to the same values."""
    return "\n".join(map(visible, text.decode().split("\n")))
