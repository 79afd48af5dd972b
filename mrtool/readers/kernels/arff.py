"""Rewriting ARFF's rows as comma-separated text, line for line, and checking every value.

For a nominal attribute of {'red jam', tea} and a numeric one:

    tea, 2 % a comment     becomes     tea,2
    {1 5}                  becomes     "red jam",5

A row is first staged: its values are copied to a buffer, without their quotes and escapes. A few
bytes are left free before each value for a tag, which is its attribute's number. With the tag,
one hash table can hold the declared values of all attributes.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel
from mrtool.jit.intern import InternTable, intern
from mrtool.readers.kernels.cells import CR, FAULT, LF, POSITION, QUOTE, SPACE, TAB
from mrtool.readers.kernels.quotes import (
    APOSTROPHE,
    BACKSLASH,
    COMMA,
    find_closing_quote,
    is_blank,
    skip_blanks,
)

# The types of attributes. FREE_TEXT stands for both `string` and `date`.
NOMINAL, NUMERIC, FREE_TEXT = range(3)

# Why `rewrite_rows` stopped.
DONE = 0
OUTPUT_FULL = 1  # the caller must take the output, and call again
WEIGHTED = 2  # the row has a weight other than 1
BAD_SPARSE = 3
BAD_COUNT = 4  # FAULT is the number of values in the row
BAD_VALUE = 5  # FAULT is the attribute whose value is wrong

WRITTEN = 1  # the field of the state that says how many bytes of the output are filled

# What separates a row's values: commas or tabs; those or spaces; or commas alone.
_DENSE, _SPACED, _SPARSE = range(3)
_PERCENT, _OPEN_BRACE, _CLOSE_BRACE, _MISSING = b"%{}?"
_ZERO, _ONE, _NINE, _POINT, _PLUS, _MINUS = b"019.+-"
_A, _E, _N, _R, _T, _CAPITAL_E, _CAPITAL_N = b"aenrtEN"


class StagedValues(NamedTuple):
    """The values of one row. Before `start`, `data` has the values that a sparse row omits."""

    data: Bytes
    spans: Ints  # the start and length of each value, and one more pair for any surplus values
    start: int
    tag_bytes: int  # how many bytes are left free before each value


class DeclaredAttributes(NamedTuple):
    """What the header declares."""

    types: Ints
    omitted_spans: Ints  # the value of each attribute in a sparse row that omits it
    values: InternTable  # tagged nominal values
    value_count: int  # how many values were declared. They come first in the table.
    omitted_row_bytes: int  # the most output that a row of only omitted values takes


@helper
def _skip_digits(text: Bytes, at: int) -> int:
    while at < len(text) and _ZERO <= text[at] <= _NINE:
        at += 1
    return at


@helper
def _has(text: Bytes, at: int, byte: int) -> bool:
    """Tell whether a position is inside the text, and holds a certain byte."""
    return bool(0 <= at < len(text) and text[at] == byte)


@helper
def _skip_sign(text: Bytes, at: int) -> int:
    return at + 1 if _has(text, at, _PLUS) or _has(text, at, _MINUS) else at


@helper
def _count(text: Bytes, byte: int) -> int:
    found = 0
    for at in range(len(text)):
        found += 1 if text[at] == byte else 0
    return found


@helper
def _trim(text: Bytes) -> Bytes:
    end = len(text)
    while end > 0 and is_blank(text[end - 1]):
        end -= 1
    return text[min(skip_blanks(text, 0), end) : end]


@helper
def _strip_comment(line: Bytes) -> Bytes:
    """Return a line up to its first `%` outside quotes."""
    at = 0
    may_open_quote = True  # only the start of a value may, so `it's` opens none
    while at < len(line) and line[at] != _PERCENT:
        if may_open_quote:
            at = find_closing_quote(line, at)
        may_open_quote = is_blank(line[at]) | (line[at] == COMMA) | (line[at] == _OPEN_BRACE)
        at += 1
    return line[:at]


@helper
def _is_separator(byte: int, style: int) -> bool:
    return (
        (byte == COMMA)
        | ((byte == TAB) & (style != _SPARSE))
        | ((byte == SPACE) & (style == _SPACED))
    )


@helper
def _find_value_end(text: Bytes, start: int, style: int) -> int:
    """Return where the value at `start` ends. Only quotes around all of it hide separators."""
    end = find_closing_quote(text, start)
    if end > start:
        end += 1
        while style != _SPACED and _has(text, end, SPACE):
            end += 1
        if end < len(text) and not _is_separator(text[end], style):
            end = start
    while end < len(text) and not _is_separator(text[end], style):
        end += 1
    return end


@helper
def _unescape(letter: int) -> int:
    """Return the byte that a backslash and a letter stand for."""
    if letter == _N:
        return LF
    if letter == _T:
        return TAB
    if letter == _R:
        return CR
    return letter


@helper
def _stage_value(
    text: Bytes, start: int, style: int, staged: StagedValues, slot: int, to: int
) -> int:
    """Copy the value at `start` to `staged.data[to:]`, and return where it ends in the text."""
    end = _find_value_end(text, start, style)
    value = _trim(text[start:end])
    last = len(value) - 1
    is_quoted = (
        last > 0 and (value[0] == QUOTE or value[0] == APOSTROPHE) and value[last] == value[0]
    )
    at, stop = (1, last) if is_quoted else (0, last + 1)
    data = staged.data
    length = 0
    while at < stop:
        byte = value[at]
        if is_quoted and byte == BACKSLASH and at + 1 < stop:
            at += 1
            byte = _unescape(value[at])
        data[to + length] = byte
        length += 1
        at += 1
    staged.spans[2 * slot] = to + skip_blanks(data[to : to + length], 0)
    staged.spans[2 * slot + 1] = len(_trim(data[to : to + length]))
    return end


@helper
def _stage_dense(text: Bytes, style: int, staged: StagedValues) -> tuple[int, bool]:
    """Stage a row's values. Return their number, and whether any surplus value is not empty."""
    surplus_slot = len(staged.spans) // 2 - 1
    to = staged.start
    at = count = 0
    has_surplus = False
    while True:
        start = skip_blanks(text, at)
        slot = min(count, surplus_slot)
        at = _stage_value(text, start, style, staged, slot, to + staged.tag_bytes)
        to += staged.tag_bytes + at - start
        has_surplus |= slot == surplus_slot and staged.spans[2 * slot + 1] > 0
        count += 1
        at = skip_blanks(text, at)
        if at == len(text):
            return count, has_surplus
        at += 1 if text[at] == COMMA else 0


@helper
def _stage_sparse(row: Bytes, declared: DeclaredAttributes, staged: StagedValues) -> int:
    """Stage a row such as `{1 tea, 4 2.5}`, and return DONE or BAD_SPARSE."""
    if len(row) < 2 or row[len(row) - 1] != _CLOSE_BRACE:
        return BAD_SPARSE
    for at in range(len(declared.omitted_spans)):
        staged.spans[at] = declared.omitted_spans[at]
    attributes = len(declared.types)
    text = _trim(row[1 : len(row) - 1])
    at = 0
    to = staged.start
    while at < len(text):
        index_start = skip_blanks(text, at)
        index_end = _skip_digits(text, index_start)
        index = 0
        for digit in range(index_start, index_end):
            index = min(10 * index + text[digit] - _ZERO, attributes)  # so it cannot overflow
        start = skip_blanks(text, index_end)
        lacks_index_or_blank = index_end in (index_start, start)
        if lacks_index_or_blank or index == attributes:
            return BAD_SPARSE
        at = _stage_value(text, start, _SPARSE, staged, index, to + staged.tag_bytes) + 1
        to += staged.tag_bytes + at - start
    return DONE


@helper
def _byte_of_one(at: int) -> int:
    """Return the byte at a position in `1.000...`."""
    if at == 0:
        return _ONE
    return _POINT if at == 1 else _ZERO


@helper
def _strip_weight(row: Bytes) -> tuple[Bytes, bool]:
    """Return a row without a weight such as `, {1}` at its end, and whether that was not 1."""
    brace = len(row) - 1 if row[len(row) - 1] == _CLOSE_BRACE else 0
    while brace > 0 and row[brace] != _OPEN_BRACE:
        brace -= 1
    before = _trim(row[:brace])
    weight = _trim(row[brace + 1 : max(len(row) - 1, brace + 1)])
    if not _has(before, len(before) - 1, COMMA) or len(weight) == 0:
        return row, False
    is_weighted = False
    for at in range(len(weight)):
        if weight[at] != _POINT and not _ZERO <= weight[at] <= _NINE:
            return row, False
        is_weighted |= weight[at] != _byte_of_one(at)
    return _trim(before[: len(before) - 1]), is_weighted


@helper
def _is_number(text: Bytes) -> bool:
    """Tell whether a value is such as `7`, `-.5`, `2.e-3` or `NaN`."""
    if len(text) == 3 and text[0] == _CAPITAL_N:
        return bool(text[1] == _A and text[2] == _CAPITAL_N)
    start = _skip_sign(text, 0)
    at = _skip_digits(text, start)
    points = 1 if _has(text, at, _POINT) else 0
    at = _skip_digits(text, at + points)
    if at == start + points:  # there is no digit
        return False
    if _has(text, at, _E) or _has(text, at, _CAPITAL_E):
        exponent = _skip_sign(text, at + 1)
        return exponent < _skip_digits(text, exponent) == len(text)
    return at == len(text)


@helper
def _is_allowed(attribute: int, declared: DeclaredAttributes, staged: StagedValues) -> bool:
    """Tell whether an attribute's staged value is omitted, missing, or of the declared type."""
    data = staged.data
    start, length = staged.spans[2 * attribute], staged.spans[2 * attribute + 1]
    if start < staged.start or length == 0 or (length == 1 and data[start] == _MISSING):
        return True
    if declared.types[attribute] == FREE_TEXT:
        return True
    if declared.types[attribute] == NUMERIC:
        return _is_number(data[start : start + length])
    tag_start = start - staged.tag_bytes
    for at in range(staged.tag_bytes):
        data[tag_start + at] = (attribute >> 8 * at) & 255  # the lowest byte first
    value = intern(declared.values, data, tag_start, staged.tag_bytes + length)
    return 0 <= value < declared.value_count


@helper
def _stage_row(
    content: Bytes, declared: DeclaredAttributes, staged: StagedValues, state: Longs
) -> int:
    """Stage and check the values of a row of any style, and return DONE or the fault."""
    row, is_weighted = _strip_weight(content)
    attributes = len(declared.types)
    if is_weighted:
        return WEIGHTED
    if _has(row, 0, _OPEN_BRACE):
        if _stage_sparse(row, declared, staged) != DONE:
            return BAD_SPARSE
    else:
        count, has_surplus = _stage_dense(row, _DENSE, staged)
        if count != attributes and _count(row, COMMA) == 0:
            count, has_surplus = _stage_dense(row, _SPACED, staged)
        if count < attributes or has_surplus:
            state[FAULT] = count
            return BAD_COUNT
    for attribute in range(attributes):
        if not _is_allowed(attribute, declared, staged):
            state[FAULT] = attribute
            return BAD_VALUE
    return DONE


@helper
def _write_cell(value: Bytes, out: Bytes, to: int) -> int:
    """Write a value as a CSV cell at `out[to:]`, and return where it ends."""
    needs_quotes = False
    for at in range(len(value)):
        out[to + at] = value[at]
        needs_quotes |= (value[at] <= QUOTE) | (value[at] == COMMA)  # blanks are below QUOTE
    if not needs_quotes:
        return to + len(value)
    out[to] = QUOTE
    to += 1
    for at in range(len(value)):
        # To avoid a branch, a quote follows every byte, and is kept only after another quote.
        out[to] = value[at]
        out[to + 1] = QUOTE
        to += 2 if value[at] == QUOTE else 1
    out[to] = QUOTE
    return to + 1


@helper
def _write_row(staged: StagedValues, attributes: int, out: Bytes, to: int) -> int:
    """Write the staged values with commas between them, and return where they end."""
    for attribute in range(attributes):
        start, length = staged.spans[2 * attribute], staged.spans[2 * attribute + 1]
        to = _write_cell(staged.data[start : start + length], out, to)
        out[to] = COMMA
        to += 1
    return to - 1


@helper
def _has_values(content: Bytes) -> bool:
    """Tell whether a line is more than the commas that a spreadsheet writes for an empty row."""
    return len(content) > 0 and (content[0] != COMMA or _count(content, COMMA) < len(content))


@kernel
def rewrite_rows(
    text: Bytes, declared: DeclaredAttributes, staged: StagedValues, out: Bytes, state: Longs
) -> int:
    """Rewrite `text[state[POSITION]:]`, and return the status that says why that stopped.

    POSITION is left at the first line that was not rewritten. A line with no row stays, but empty.
    """
    state[WRITTEN] = to = 0
    while state[POSITION] < len(text):
        end = state[POSITION]
        may_have_comment = False
        while end < len(text) and text[end] != LF and text[end] != CR:
            may_have_comment |= text[end] == _PERCENT
            end += 1
        line = text[state[POSITION] : end]
        if to + 2 * len(line) + declared.omitted_row_bytes > len(out):
            return OUTPUT_FULL
        content = _trim(_strip_comment(line) if may_have_comment else line)
        if _has_values(content):
            status = _stage_row(content, declared, staged, state)
            if status != DONE:
                return status
            to = _write_row(staged, len(declared.types), out, to)
        out[to] = LF
        to += 1
        state[WRITTEN] = to
        is_crlf = _has(text, end, CR) and _has(text, end + 1, LF)
        state[POSITION] = end + (2 if is_crlf else 1)
    return DONE


@kernel
def find_comment(line: Bytes) -> int:
    """Return where a line's comment starts, or its length if it has none."""
    return len(_strip_comment(line))


@kernel
def stage_values(text: Bytes, staged: StagedValues) -> int:
    """Stage the values of a list in the header, and return their number."""
    return _stage_dense(text, _DENSE, staged)[0]
