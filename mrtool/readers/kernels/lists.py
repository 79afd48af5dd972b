"""Splitting cells such as `['tea', 'jam']` or `{tea,jam}` into one token for each item.

A token is a marker byte, and then the item as it was written, with its escapes but without its
quotes. The marker is the quote that the item had, or UNQUOTED, or NOT_A_LIST. So `['tea', 7]`
gives the tokens `'tea` and `,7`, and the cell `tea` gives `=tea`.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel
from mrtool.readers.kernels.quotes import COMMA, find_closing_quote, is_blank, skip_blanks

UNQUOTED, NOT_A_LIST = b",="
_OPEN_SQUARE, _CLOSE_SQUARE, _OPEN_CURLY, _CLOSE_CURLY, _OPEN_ROUND, _CLOSE_ROUND = b"[]{}()"
_POINT, _ZERO, _NINE = b".09"


class ListItems(NamedTuple):
    """Cell c has the tokens from `first_tokens[c]` on, and token t starts at `data[offsets[t]]`."""

    first_tokens: Ints
    offsets: Longs
    data: Bytes


@helper
def _is_bracketed(cell: Bytes) -> bool:
    if len(cell) < 2:
        return False
    first, last = cell[0], cell[len(cell) - 1]
    return bool(
        (first == _OPEN_SQUARE and last == _CLOSE_SQUARE)
        or (first == _OPEN_CURLY and last == _CLOSE_CURLY)
        or (first == _OPEN_ROUND and last == _CLOSE_ROUND)
    )


@helper
def _is_spaced_numbers(text: Bytes) -> bool:
    """Tell whether a list is numbers with no commas between them, as NumPy prints `[1 2.5]`."""
    at = 0
    while at < len(text) and (
        _ZERO <= text[at] <= _NINE or text[at] == _POINT or is_blank(text[at])
    ):
        at += 1
    return at == len(text)


@helper
def _ends_item(byte: int, is_spaced: bool) -> bool:
    return is_blank(byte) if is_spaced else byte == COMMA


@helper
def _add_token(marker: int, text: Bytes, out: ListItems, count: int) -> int:
    """Write a token after the `count` that there are, and return the new count."""
    to = out.offsets[count]
    out.data[to] = marker
    for at in range(len(text)):
        out.data[to + 1 + at] = text[at]
    out.offsets[count + 1] = to + 1 + len(text)
    return count + 1


@helper
def _split_list(text: Bytes, out: ListItems, count: int) -> int:
    """Add a token for each item of the text between two brackets, and return the new count.

    Quoted items need no commas between them, since NumPy prints none.
    """
    is_spaced = _is_spaced_numbers(text)
    at = skip_blanks(text, 0)
    while at < len(text):
        end = find_closing_quote(text, at)
        if end > at:
            count = _add_token(text[at], text[at + 1 : end], out, count)
        elif text[at] != COMMA:
            while end < len(text) and not _ends_item(text[end], is_spaced):
                end += 1
            count = _add_token(UNQUOTED, text[at:end], out, count)
        at = skip_blanks(text, end + 1)
    return count


@kernel
def tokenize_lists(offsets: Longs, data: Bytes, out: ListItems) -> int:
    """Write the tokens of all cells, and return their number."""
    out.first_tokens[0] = out.offsets[0] = count = 0
    for number in range(len(offsets) - 1):
        cell = data[offsets[number] : offsets[number + 1]]
        if _is_bracketed(cell):
            count = _split_list(cell[1 : len(cell) - 1], out, count)
        else:
            count = _add_token(NOT_A_LIST, cell, out, count)
        out.first_tokens[number + 1] = count
    return count
