"""ARFF's rows to comma-separated text, a line for a line, with every value checked.

A row's values are first staged without their quotes. Each has TAG_BYTES free before it, for its
attribute's number, so that one table can hold the declared values of all attributes.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel
from mrtool.jit.intern import InternTable, intern
from mrtool.readers.kernels.baskets import CR, FAULT, LF, POSITION, QUOTE, SPACE, TAB
from mrtool.readers.kernels.quotes import (
    APOSTROPHE,
    BACKSLASH,
    COMMA,
    closing,
    is_blank,
    skip_blanks,
)

TAG_BYTES = 4
NOMINAL, NUMERIC, ANYTHING = range(3)
DONE, OUT_FULL, WEIGHTED, BAD_SPARSE, BAD_COUNT, BAD_VALUE = range(6)
WRITTEN = 1  # a field of `state`. FAULT is the count of values, or the attribute of a bad one.

_DENSE, _SPACED, _SPARSE = range(3)
_PERCENT, _OPEN, _CLOSE, _MISSING = b"%{}?"
_ZERO, _ONE, _NINE, _POINT, _PLUS, _MINUS = b"019.+-"
_A, _E, _N, _R, _T, _CAPITAL_E, _CAPITAL_N = b"aenrtEN"


class Staged(NamedTuple):
    data: Bytes
    spans: Ints  # the start and length of each value, and one more pair for any surplus
    first: int  # where staging starts. Before it are the values that a sparse row leaves out.


class Declared(NamedTuple):
    kinds: Ints
    omitted: Ints  # spans in the staged data
    values: InternTable
    known: int  # how many values were declared. They come first in the table.
    row_bytes: int  # the most that a row of omitted values takes


@helper
def _skip_digits(text: Bytes, at: int) -> int:
    while at < len(text) and _ZERO <= text[at] <= _NINE:
        at += 1
    return at


@helper
def _has(text: Bytes, at: int, one: int, other: int) -> bool:
    return bool(0 <= at < len(text) and (text[at] == one or text[at] == other))


@helper
def _trimmed(text: Bytes) -> Bytes:
    end = len(text)
    while end > 0 and is_blank(text[end - 1]):
        end -= 1
    return text[min(skip_blanks(text, 0), end) : end]


@helper
def _code(line: Bytes) -> Bytes:
    """A line without its comment."""
    at, may_open = 0, True
    while at < len(line) and line[at] != _PERCENT:
        at = closing(line, at) if may_open else at
        may_open = is_blank(line[at]) | (line[at] == COMMA) | (line[at] == _OPEN)
        at += 1
    return line[:at]


@helper
def _separates(byte: int, form: int) -> bool:
    return (
        (byte == COMMA)
        | ((byte == TAB) & (form != _SPARSE))
        | ((byte == SPACE) & (form == _SPACED))
    )


@helper
def _stage(text: Bytes, start: int, form: int, staged: Staged, place: int, to: int) -> int:
    """Copy the value at `start` to `to`, and give where it ends in the text."""
    end = closing(text, start)
    if end > start:
        end += 1
        while form != _SPACED and _has(text, end, SPACE, SPACE):
            end += 1
        end = end if end == len(text) or _separates(text[end], form) else start
    while end < len(text) and not _separates(text[end], form):
        end += 1
    value, data, length = _trimmed(text[start:end]), staged.data, 0
    last = len(value) - 1
    is_quoted = last > 0 and _has(value, 0, QUOTE, APOSTROPHE) and value[last] == value[0]
    at, stop = (1, last) if is_quoted else (0, last + 1)
    while at < stop:
        byte = value[at]
        if is_quoted and byte == BACKSLASH and at + 1 < stop:
            at += 1
            byte = value[at]
            byte = LF if byte == _N else TAB if byte == _T else CR if byte == _R else byte
        data[to + length] = byte
        length += 1
        at += 1
    staged.spans[2 * place] = to + skip_blanks(data[to : to + length], 0)
    staged.spans[2 * place + 1] = len(_trimmed(data[to : to + length]))
    return end


@helper
def _split(text: Bytes, form: int, staged: Staged) -> tuple[int, bool]:
    """Stage a row's values. Give their number, and whether any that found no place has text."""
    places, at, to, count, has_surplus = len(staged.spans) // 2 - 1, 0, staged.first, 0, False
    while True:
        start, place = skip_blanks(text, at), min(count, places)
        at = _stage(text, start, form, staged, place, to + TAG_BYTES)
        to += TAG_BYTES + at - start
        has_surplus |= place == places and staged.spans[2 * place + 1] > 0
        count += 1
        at = skip_blanks(text, at)
        if at == len(text):
            return count, has_surplus
        at += text[at] == COMMA


@helper
def _split_sparse(row: Bytes, declared: Declared, staged: Staged) -> int:
    if len(row) < 2 or row[len(row) - 1] != _CLOSE:
        return BAD_SPARSE
    for at in range(len(declared.omitted)):
        staged.spans[at] = declared.omitted[at]
    text, at, to = _trimmed(row[1 : len(row) - 1]), 0, staged.first
    while at < len(text):
        first = skip_blanks(text, at)
        end, place = _skip_digits(text, first), 0
        for digit in range(first, end):
            place = min(10 * place + text[digit] - _ZERO, len(declared.kinds))
        start = skip_blanks(text, end)
        if end in (first, start) or place == len(declared.kinds):
            return BAD_SPARSE
        at = _stage(text, start, _SPARSE, staged, place, to + TAG_BYTES) + 1
        to += TAG_BYTES + at - start
    return DONE


@helper
def _unweighted(row: Bytes) -> tuple[Bytes, bool]:
    """A row without the `, {1}` at its end, and whether it had any other weight."""
    brace = len(row) - 1 if row[len(row) - 1] == _CLOSE else 0
    while brace > 0 and row[brace] != _OPEN:
        brace -= 1
    before, weight = _trimmed(row[:brace]), _trimmed(row[brace + 1 : max(len(row) - 1, brace + 1)])
    if not _has(before, len(before) - 1, COMMA, COMMA) or len(weight) == 0:
        return row, False
    is_other = False
    for at in range(len(weight)):
        if weight[at] != _POINT and not _ZERO <= weight[at] <= _NINE:
            return row, False
        is_other |= weight[at] != (_ONE if at == 0 else _POINT if at == 1 else _ZERO)
    return _trimmed(before[: len(before) - 1]), is_other


@helper
def _is_number(text: Bytes) -> bool:
    if len(text) == 3 and text[0] == _CAPITAL_N:
        return bool(text[1] == _A and text[2] == _CAPITAL_N)
    start = 0 + _has(text, 0, _PLUS, _MINUS)
    at = _skip_digits(text, start)
    has_point = _has(text, at, _POINT, _POINT)
    at = _skip_digits(text, at + has_point)
    if at == start + has_point:
        return False
    if _has(text, at, _E, _CAPITAL_E):
        start = at + 1 + _has(text, at + 1, _PLUS, _MINUS)
        return start < _skip_digits(text, start) == len(text)
    return at == len(text)


@helper
def _is_allowed(attribute: int, declared: Declared, staged: Staged) -> bool:
    data, start, length = staged.data, staged.spans[2 * attribute], staged.spans[2 * attribute + 1]
    if start < staged.first or length == 0 or (length == 1 and data[start] == _MISSING):
        return True
    if declared.kinds[attribute] != NOMINAL:
        return declared.kinds[attribute] == ANYTHING or _is_number(data[start : start + length])
    for at in range(TAG_BYTES):
        data[start - TAG_BYTES + at] = (attribute >> 8 * at) & 255
    return (
        0 <= intern(declared.values, data, start - TAG_BYTES, length + TAG_BYTES) < declared.known
    )


@helper
def _count(text: Bytes, byte: int) -> int:
    found = 0
    for at in range(len(text)):
        found += text[at] == byte
    return found


@helper
def _stage_row(code: Bytes, declared: Declared, staged: Staged, state: Longs) -> int:
    row, is_weighted = _unweighted(code)
    attributes = len(declared.kinds)
    if is_weighted:
        return WEIGHTED
    if _has(row, 0, _OPEN, _OPEN):
        if _split_sparse(row, declared, staged) != DONE:
            return BAD_SPARSE
    else:
        count, has_surplus = _split(row, _DENSE, staged)
        if count != attributes and _count(row, COMMA) == 0:
            count, has_surplus = _split(row, _SPACED, staged)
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
    is_quoted = False
    for at in range(len(value)):
        out[to + at] = value[at]
        is_quoted |= (value[at] <= QUOTE) | (value[at] == COMMA)
    if not is_quoted:
        return to + len(value)
    out[to] = QUOTE
    for at in range(len(value)):
        out[to + 1], out[to + 2] = value[at], QUOTE
        to += 1 + (value[at] == QUOTE)
    out[to + 1] = QUOTE
    return to + 2


@kernel
def rewrite_rows(text: Bytes, declared: Declared, staged: Staged, out: Bytes, state: Longs) -> int:
    """Rewrite `text[POSITION:]`, and say why that stopped. POSITION is left at that line."""
    state[WRITTEN] = to = 0
    while state[POSITION] < len(text):
        end, has_comment = state[POSITION], False
        while end < len(text) and text[end] != LF and text[end] != CR:
            has_comment |= text[end] == _PERCENT
            end += 1
        line = text[state[POSITION] : end]
        if to + 2 * len(line) + declared.row_bytes > len(out):
            return OUT_FULL
        code = _trimmed(_code(line) if has_comment else line)
        if len(code) > 0 and (code[0] != COMMA or _count(code, COMMA) < len(code)):
            status = _stage_row(code, declared, staged, state)
            if status != DONE:
                return status
            for attribute in range(len(declared.kinds)):
                start, length = staged.spans[2 * attribute], staged.spans[2 * attribute + 1]
                to = _write_cell(staged.data[start : start + length], out, to) + 1
                out[to - 1] = COMMA
            to -= 1
        out[to] = LF
        state[WRITTEN] = to = to + 1
        state[POSITION] = end + 1 + (_has(text, end, CR, CR) and _has(text, end + 1, LF, LF))
    return DONE


@kernel
def code_length(line: Bytes) -> int:
    """How much of a line comes before its comment."""
    return len(_code(line))


@kernel
def split_values(text: Bytes, staged: Staged) -> int:
    """Stage the values of a list, and give their number."""
    return _split(text, _DENSE, staged)[0]
