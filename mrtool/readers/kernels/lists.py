"""Cells such as `['tea', 'jam']` or `{tea,jam}` to their pieces, which are not yet unescaped."""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel
from mrtool.readers.kernels.quotes import COMMA, closing, is_blank, skip_blanks

BARE, WHOLE = b",="
"""A piece's first byte is one of these, or else the quote that it had."""
_SQUARE, _CURLY, _ROUND, _POINT, _ZERO, _NINE = b"[{(.09"


class ListItems(NamedTuple):
    """Cell c has the pieces from `firsts[c]`, and piece p starts at `data[offsets[p]]`."""

    firsts: Ints
    offsets: Longs
    data: Bytes


@helper
def _is_bracketed(cell: Bytes) -> bool:
    if len(cell) < 2:
        return False
    first, last = cell[0], cell[len(cell) - 1]
    return bool(last == first + 2 if first in (_SQUARE, _CURLY) else first == _ROUND == last - 1)


@helper
def _are_numbers(text: Bytes) -> bool:
    at = 0
    while at < len(text) and (
        _ZERO <= text[at] <= _NINE or text[at] == _POINT or is_blank(text[at])
    ):
        at += 1
    return at == len(text)


@helper
def _add(mark: int, text: Bytes, out: ListItems, count: int) -> int:
    to = out.offsets[count]
    out.data[to] = mark
    for at in range(len(text)):
        out.data[to + 1 + at] = text[at]
    out.offsets[count + 1] = to + 1 + len(text)
    return count + 1


@helper
def _split(text: Bytes, out: ListItems, count: int) -> int:
    """NumPy puts no commas between its items."""
    are_numbers, at = _are_numbers(text), skip_blanks(text, 0)
    while at < len(text):
        end = closing(text, at)
        if end > at:
            count = _add(text[at], text[at + 1 : end], out, count)
        elif text[at] != COMMA:
            while end < len(text) and not (
                is_blank(text[end]) if are_numbers else text[end] == COMMA
            ):
                end += 1
            count = _add(BARE, text[at:end], out, count)
        at = skip_blanks(text, end + 1)
    return count


@kernel
def split_brackets(offsets: Longs, data: Bytes, out: ListItems) -> int:
    """Give the number of pieces. A cell that is not in brackets is one."""
    out.firsts[0] = out.offsets[0] = count = 0
    for number in range(len(offsets) - 1):
        cell = data[offsets[number] : offsets[number + 1]]
        if _is_bracketed(cell):
            count = _split(cell[1 : len(cell) - 1], out, count)
        else:
            count = _add(WHOLE, cell, out, count)
        out.firsts[number + 1] = count
    return count
