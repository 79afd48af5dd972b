"""Blanks, and text in either kind of quote with backslash escapes, as ARFF and lists have them."""

from mrtool.jit import Bytes, helper
from mrtool.readers.kernels.baskets import CR, QUOTE, SPACE, TAB

COMMA, APOSTROPHE, BACKSLASH = b",'\\"


@helper
def is_blank(byte: int) -> bool:
    return (byte == SPACE) | ((byte >= TAB) & (byte <= CR))


@helper
def skip_blanks(text: Bytes, at: int) -> int:
    while at < len(text) and is_blank(text[at]):
        at += 1
    return at


@helper
def closing(text: Bytes, start: int) -> int:
    """Where the quote at `start` closes. If it does not, or is no quote, that is `start`."""
    if start == len(text) or (text[start] != QUOTE and text[start] != APOSTROPHE):
        return start
    at = start + 1
    while at < len(text) and text[at] != text[start]:
        at += 1 + (text[at] == BACKSLASH)
    return at if at < len(text) else start
