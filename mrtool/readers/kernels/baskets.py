"""Basket text to item ids: one basket a line, with cells quoted as in CSV.

The delimiter SPACE means any run of spaces and tabs. Separators are ASCII, so names stay bytes.
"""

from typing import NamedTuple

from mrtool.jit import (
    BLOCK,
    Bytes,
    Ints,
    Longs,
    below_mask,
    equal_mask,
    helper,
    kernel,
    trailing_zeros,
)
from mrtool.jit.intern import FULL, InternTable, intern

TAB, LF, CR, SPACE, QUOTE = 9, 10, 13, 32, 34
LONGEST_NAME_BYTES = 1 << 16

# Why parsing stopped. They are negative, so that a helper can give one in place of a length.
DONE, TABLE_FULL, OPEN_QUOTE, BROKEN_QUOTE, NUL_BYTE, LONG_NAME, _NOT_QUOTED = range(-1, -8, -1)

# The fields of `Baskets.state`.
POSITION, ROWS, STAMP, FAULT = range(4)


class Baskets(NamedTuple):
    offsets: Ints
    items: Ints
    tallies: Longs  # for each name, the stamp of the last row that held it, then its count
    state: Longs


@helper
def is_padding(byte: int, delimiter: int) -> bool:
    return byte == SPACE or (byte == TAB and delimiter != TAB)


@helper
def _ends_cell(byte: int, delimiter: int) -> bool:
    return (
        (byte == delimiter) | (byte == LF) | (byte == CR) | ((byte == TAB) & (delimiter == SPACE))
    )


@helper
def _cell_end(text: Bytes, at: int, delimiter: int) -> int:
    """The next delimiter, line end or NUL."""
    while True:
        stops = equal_mask(text, at, delimiter) | below_mask(text, at, CR + 1)
        if stops == 0:
            at += BLOCK
            continue
        at += trailing_zeros(stops)
        if _ends_cell(text[at], delimiter) | (text[at] == 0):
            return at
        at += 1


@helper
def _unquote(text: Bytes, at: int, size: int, delimiter: int, cell: Bytes) -> tuple[int, int]:
    """Copy the cell whose opening quote is at `at`. Give its length and where it ends.

    A quote that is only part of a name, as in `"Best" tea`, gives _NOT_QUOTED.
    """
    length = 0
    hides_separator = False
    at += 1
    while at < size and length <= len(cell) - BLOCK:
        byte = text[at]
        at += 1
        if byte == QUOTE and text[at] != QUOTE:
            while delimiter != SPACE and is_padding(text[at], delimiter):
                at += 1
            if _ends_cell(text[at], delimiter):
                return length, at
            return BROKEN_QUOTE if hides_separator and delimiter != SPACE else _NOT_QUOTED, at
        if byte == 0:
            return NUL_BYTE, at
        if byte == QUOTE:
            at += 1
        elif byte in (LF, CR):
            if delimiter == SPACE:
                return _NOT_QUOTED, at
            at += byte == CR and text[at] == LF
            byte = LF
        hides_separator |= _ends_cell(byte, delimiter)
        cell[length] = byte
        length += 1
    if at >= size:
        return OPEN_QUOTE, at
    return BROKEN_QUOTE if hides_separator else LONG_NAME, at


@helper
def read_cell(
    text: Bytes, start: int, size: int, delimiter: int, cell: Bytes
) -> tuple[Bytes, int, int, int]:
    """Give the array, start and length of a cell's trimmed name, and where the cell ends.

    The size of `cell`, less BLOCK, is the longest that is allowed.
    """
    if text[start] == QUOTE:
        length, end = _unquote(text, start, size, delimiter, cell)
        if length != _NOT_QUOTED:
            start = 0
            while length > 0 and (cell[start] == SPACE or TAB <= cell[start] <= LF):
                start += 1
                length -= 1
            while length > 0 and (
                cell[start + length - 1] == SPACE or TAB <= cell[start + length - 1] <= LF
            ):
                length -= 1
            return cell, start, length, end
    end = _cell_end(text, start, delimiter)
    length = end - start
    while length > 0 and is_padding(text[start + length - 1], delimiter):
        length -= 1
    if text[end] == 0:
        length = NUL_BYTE
    return text, start, LONG_NAME if length > len(cell) - BLOCK else length, end


@kernel
def parse_baskets(
    text: Bytes, size: int, delimiter: int, table: InternTable, cell: Bytes, out: Baskets
) -> int:
    """Parse `text[POSITION:size]`, which ends in a line end, and say why parsing stopped.

    A row that cannot be finished is undone: POSITION is left at its start, and FAULT at the cell.
    """
    state, items, tallies = out.state, out.items, out.tallies
    at = row_at = state[POSITION]
    rows, stamp = state[ROWS], state[STAMP] + 1
    filled = row_start = out.offsets[rows]
    status = DONE
    while at < size:
        while is_padding(text[at], delimiter):
            at += 1
        source, start, length, end = read_cell(text, at, size, delimiter, cell)
        if length < 0:
            status = length
            break
        if length > 0:
            name = intern(table, source, start, length)
            if name == FULL:
                status = TABLE_FULL
                break
            if tallies[2 * name] != stamp:
                tallies[2 * name] = stamp
                tallies[2 * name + 1] += 1
                items[filled] = name
                filled += 1
        at = end + 1
        if text[end] == LF or text[end] == CR:
            rows += filled > row_start
            out.offsets[rows] = row_start = filled
            row_at = at
            stamp += 1
    for undone in range(row_start, filled):
        tallies[2 * items[undone] + 1] -= 1
    state[POSITION], state[ROWS], state[STAMP], state[FAULT] = row_at, rows, stamp, at
    return status
