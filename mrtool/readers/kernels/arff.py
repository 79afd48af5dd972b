"""The parser of ARFF's rows, dense or sparse. It gives each row the number of a name for each cell.

For a nominal attribute of {'red jam', tea} and a numeric one:

    tea, 2 % a comment     has the names     tea and 2
    {1 5}                  has the names     red jam and 5

A missing cell has the number 0, so the table of names must start with the empty name. Every text
here ends in a line end, and is followed by slack as in `cells`.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel
from mrtool.jit.intern import FULL, InternTable, intern
from mrtool.readers.kernels.cells import (
    CR,
    DONE,
    FAULT,
    LF,
    NUL,
    NUL_BYTE,
    POSITION,
    ROWS,
    SPACE,
    TAB,
    TABLE_FULL,
    find_cell_end,
)
from mrtool.readers.kernels.quotes import BACKSLASH, COMMA, find_closing_quote, skip_blanks

# Why the parser stopped, besides the statuses in `cells`.
OUTPUT_FULL = -8  # the caller must take the rows, and call again
WEIGHTED = -9  # the row has a weight other than 1
BAD_SPARSE = -10
BAD_COUNT = -11

VALUES = 2  # the field of the state that has the number of values in the latest dense row

_PERCENT, _OPEN_BRACE, _CLOSE_BRACE, _MISSING, _ZERO, _ONE, _NINE, _POINT = b"%{}?019."
_N, _R, _T = b"nrt"


class Lexer(NamedTuple):
    """What it takes to turn a value into the number of its name."""

    text: Bytes
    table: InternTable
    buffer: Bytes  # for a value without its quotes and escapes; it is as long as the text
    state: Longs


@helper
def _unescape(letter: int) -> int:
    """Return the byte that a backslash and a letter stand for."""
    if letter == _N:
        return LF
    if letter == _T:
        return TAB
    return CR if letter == _R else letter


@helper
def _ends_values(byte: int) -> bool:
    return (byte == LF) | (byte == CR) | (byte == _PERCENT) | (byte == _CLOSE_BRACE)


@helper
def _read_value(lexer: Lexer, start: int, line: Bytes, separator: int) -> tuple[int, int]:
    """Return the number of the value at `start`, or FULL, and where the next thing starts.

    A comma, a tab or the `separator` ends a value. `line` is the text up to the end of the line.
    """
    text = lexer.text
    end = find_closing_quote(line, start)
    if end > start:
        length = 0
        at = start + 1
        while at < end:
            is_escape = text[at] == BACKSLASH
            lexer.buffer[length] = _unescape(text[at + 1]) if is_escape else text[at]
            at += 2 if is_escape else 1
            length += 1
        return intern(lexer.table, lexer.buffer, 0, length), skip_blanks(line, end + 1)
    byte = text[end]
    while not (_ends_values(byte) | (byte == COMMA) | (byte == TAB) | (byte == separator)):
        end += 1
        byte = text[end]
    length = end - start
    while length > 0 and text[start + length - 1] == SPACE:
        length -= 1
    is_missing = length == 1 and text[start] == _MISSING
    return 0 if is_missing else intern(lexer.table, text, start, length), skip_blanks(line, end)


@helper
def _read_values(lexer: Lexer, at: int, line: Bytes, separator: int, cells: Ints) -> int:
    """Fill `cells` and set VALUES from a list of values. Return where it ends, or TABLE_FULL."""
    text = lexer.text
    count = 0
    is_expected = False  # after a comma there is a value, even if that is empty
    while text[at] != _OPEN_BRACE and (is_expected or not _ends_values(text[at])):
        value, at = _read_value(lexer, at, line, separator)
        if value == FULL:
            return TABLE_FULL
        if count < len(cells):
            cells[count] = value
        count += 1 if count < len(cells) or value > 0 else 0
        is_expected = text[at] == COMMA
        at = skip_blanks(line, at + 1) if is_expected else at
    lexer.state[VALUES] = count
    return at


@helper
def _read_dense(lexer: Lexer, start: int, line: Bytes, cells: Ints) -> int:
    """Return where a row's values end, or a status. Spaces part them unless that gives too many."""
    end = _read_values(lexer, start, line, SPACE, cells)
    if end >= 0 and lexer.state[VALUES] > len(cells):
        end = _read_values(lexer, start, line, COMMA, cells)
    return end if end < 0 or lexer.state[VALUES] == len(cells) else BAD_COUNT


@helper
def _read_sparse(lexer: Lexer, at: int, line: Bytes, omitted: Ints, cells: Ints) -> int:
    """Read a row such as `{1 tea, 4 2.5}`, and return where it ends, or a status."""
    text = lexer.text
    for attribute in range(len(cells)):
        cells[attribute] = omitted[attribute]
    at = skip_blanks(line, at + 1)
    while text[at] != _CLOSE_BRACE:
        index = 0
        while _ZERO <= text[at] <= _NINE:
            index = min(10 * index + text[at] - _ZERO, len(cells))  # so that it cannot overflow
            at += 1
        start = skip_blanks(line, at)
        if start == at or index == len(cells):
            return BAD_SPARSE
        value, at = _read_value(lexer, start, line, SPACE)
        if value == FULL:
            return TABLE_FULL
        cells[index] = value
        at = skip_blanks(line, at + 1) if text[at] == COMMA else at
    return at + 1


@helper
def _check_end(text: Bytes, at: int, line: Bytes) -> int:
    """Return DONE if only a weight of 1 and a comment follow a row's values, or else the fault."""
    while text[at] == COMMA or text[at] == SPACE or text[at] == TAB:
        at += 1
    if text[at] == _OPEN_BRACE:
        at = skip_blanks(line, at + 1)
        if text[at] != _ONE:
            return WEIGHTED
        at += 1
        if text[at] == _POINT:
            at += 1
            while text[at] == _ZERO:
                at += 1
        at = skip_blanks(line, at)
        if text[at] != _CLOSE_BRACE:
            return WEIGHTED
        at = skip_blanks(line, at + 1)
    return DONE if at == len(line) or text[at] == _PERCENT else BAD_SPARSE


@kernel
def parse_arff(lexer: Lexer, size: int, omitted: Ints, starts: Ints, cells: Ints) -> int:
    """Parse `text[state[POSITION]:size]`, and return the status that says why parsing stopped.

    `omitted` has each attribute's value in a sparse row that leaves it out. `cells` is a matrix
    with a row for each of `starts`, which says where the row is in the text.
    """
    text, state = lexer.text, lexer.state
    while state[POSITION] < size:
        state[FAULT] = state[POSITION]
        line = text[: find_cell_end(text, state[POSITION], LF)]
        if text[len(line)] == NUL:
            return NUL_BYTE
        start = skip_blanks(line, state[POSITION])
        if _check_end(text, start, line) != DONE or text[start] == _OPEN_BRACE:  # it is not empty
            if state[ROWS] == len(starts):
                return OUTPUT_FULL
            row = cells[state[ROWS] * len(omitted) : (state[ROWS] + 1) * len(omitted)]
            if text[start] == _OPEN_BRACE:
                end = _read_sparse(lexer, start, line, omitted, row)
            else:
                end = _read_dense(lexer, start, line, row)
            status = end if end < 0 else _check_end(text, end, line)
            if status != DONE:
                return status
            starts[state[ROWS]] = start
            state[ROWS] += 1
        state[POSITION] = len(line) + 1
    return DONE


@kernel
def parse_list(lexer: Lexer, size: int, separator: int, cells: Ints) -> int:
    """Read values from a header's line of some size, as `_read_values` does."""
    line = lexer.text[:size]
    return _read_values(lexer, skip_blanks(line, 0), line, separator, cells)
