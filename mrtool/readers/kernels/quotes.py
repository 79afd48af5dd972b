"""Scanning blanks, and text in either kind of quote with backslash escapes.

ARFF quotes its values in this way, and so do lists such as `['tea', "jam"]`.
"""

from mrtool.jit import Bytes, helper
from mrtool.readers.kernels.cells import CR, QUOTE, SPACE, TAB

COMMA, APOSTROPHE, BACKSLASH = b",'\\"


@helper
def is_blank(byte: int) -> bool:
    """Tell whether a byte is ASCII white space."""
    return (byte == SPACE) | ((byte >= TAB) & (byte <= CR))


@helper
def skip_blanks(text: Bytes, at: int) -> int:
    """Return the first position from `at` on that is not blank, or the end of the text."""
    while at < len(text) and is_blank(text[at]):
        at += 1
    return at


@helper
def find_closing_quote(text: Bytes, start: int) -> int:
    """Return where the quote at `start` closes, or `start` if it is no quote or never closes."""
    if start == len(text) or (text[start] != QUOTE and text[start] != APOSTROPHE):
        return start
    at = start + 1
    while at < len(text) and text[at] != text[start]:
        at += 2 if text[at] == BACKSLASH else 1
    return at if at < len(text) else start
