"""Text whose columns mean something, to a key and a list of numbered cells for each row.

An empty cell has the number 0, so the table must start with the empty name.
"""

from typing import NamedTuple

from mrtool.jit import BLOCK, Bytes, Ints, Longs, copy_block, helper, kernel, load_word
from mrtool.jit.intern import FULL, InternTable, intern
from mrtool.readers.kernels.baskets import (
    CR,
    DONE,
    FAULT,
    LF,
    POSITION,
    ROWS,
    TABLE_FULL,
    is_padding,
    read_cell,
)

# What to do with a column's cells. A role from 0 up is a place in the key.
UNUSED, VALUE, NOT_ALLOWED = -1, -2, -3
SHORT_ROW, LONG_ROW = -8, -9
REPEATED_HEADERS = 2  # a field of `ParsedRows.state`, beside those of the basket parser
_JOINT, _ESCAPE = b"|\\"
_LOWER_CASE = 0x20202020
_ABSENT = tuple(
    int.from_bytes(word, "little") | _LOWER_CASE
    for word in (b"?", b"na", b"n/a", b"nan", b"null", b"none", b"#n/a", b"\\n")
)


class RowShape(NamedTuple):
    roles: Ints  # the last is that of all further columns
    least_cells: int
    merges: bool  # whether neighbouring rows with one key become one row
    blanks_absent: bool  # whether a key with an empty cell, or one such as NULL, becomes empty
    header: Bytes  # a line that is skipped wherever it comes again


class ParsedRows(NamedTuple):
    starts: Ints  # where each row is in the text
    offsets: Ints
    cells: Ints
    key_offsets: Longs
    keys: Bytes
    state: Longs


class RowBuffers(NamedTuple):
    cell: Bytes
    key_cells: Bytes
    key_spans: Ints  # the start and length of each


@helper
def _same(one: Bytes, start: int, other: Bytes, other_start: int, length: int) -> bool:
    at = 0
    while at < length and one[start + at] == other[other_start + at]:
        at += 1
    return at == length


@helper
def _is_absent(text: Bytes, start: int, length: int) -> bool:
    if length > 4:
        return False
    word = (load_word(text, start) & ((1 << 8 * length) - 1)) | _LOWER_CASE
    is_absent = length == 0
    for absent in _ABSENT:
        is_absent |= word == absent
    return is_absent


@helper
def _join_key(room: RowBuffers, blanks_absent: bool, keys: Bytes, first: int) -> int:
    """Write a row's key from `first` on, and give its end. Unlike cells never give one key."""
    spans, cells, end = room.key_spans, room.key_cells, first
    for place in range(0, len(spans), 2):
        start, length = spans[place], spans[place + 1]
        if blanks_absent and _is_absent(cells, start, length):
            return first
        if len(spans) == 2:
            for at in range(0, length, BLOCK):
                copy_block(keys, first + at, cells, start + at)
            return int(first + length)
        if place:
            keys[end] = _JOINT
            end += 1
        for at in range(start, start + length):
            keys[end] = _ESCAPE
            end += (cells[at] == _JOINT) | (cells[at] == _ESCAPE)
            keys[end] = cells[at]
            end += 1
    return end


@helper
def _keep_row(
    form: RowShape, room: RowBuffers, out: ParsedRows, rows: int, start: int, filled: int
) -> int:
    """Add a finished row to the output, and give the new number of rows."""
    first = out.key_offsets[rows]
    length = _join_key(room, form.blanks_absent, out.keys, first) - first
    before = out.key_offsets[max(rows - 1, 0)]
    may_merge = form.merges != 0 and rows > 0 and first - before == length
    if not (may_merge and _same(out.keys, before, out.keys, first, length)):
        out.starts[rows] = start
        rows += 1
        out.key_offsets[rows] = first + length
    out.offsets[rows] = filled
    return rows


@kernel
def parse_rows(
    text: Bytes,
    size: int,
    delimiter: int,
    table: InternTable,
    form: RowShape,
    room: RowBuffers,
    out: ParsedRows,
) -> int:
    """Parse `text[POSITION:size]`, as `parse_baskets` does. A blank row gives nothing."""
    state, roles, header = out.state, form.roles, form.header
    at = row_at = state[POSITION]
    rows = state[ROWS]
    filled = out.offsets[rows]
    column = staged = row_bytes = 0
    status = DONE
    while at < size:
        while is_padding(text[at], delimiter):
            at += 1
        source, start, length, end = read_cell(text, at, size, delimiter, room.cell)
        if length < 0:
            status = length
            break
        role = roles[min(column, len(roles) - 1)]
        if role == VALUE:
            out.cells[filled] = intern(table, source, start, length)
            if out.cells[filled] == FULL:
                status = TABLE_FULL
                break
            filled += 1
        elif role >= 0:
            for done in range(0, length, BLOCK):
                copy_block(room.key_cells, staged + done, source, start + done)
            room.key_spans[2 * role], room.key_spans[2 * role + 1] = staged, length
            staged += length
        elif role == NOT_ALLOWED and length > 0:
            status, at = LONG_ROW, row_at
            break
        row_bytes += length
        column += 1
        at = end + 1
        if text[end] != LF and text[end] != CR:
            continue
        if row_bytes > 0:
            if column < form.least_cells:
                status, at = SHORT_ROW, row_at
                break
            if end - row_at == len(header) and _same(text, row_at, header, 0, len(header)):
                state[REPEATED_HEADERS] += 1
            else:
                rows = _keep_row(form, room, out, rows, row_at, filled)
        at += (text[end] == CR) & (text[at] == LF)
        filled, row_at = out.offsets[rows], at
        column = staged = row_bytes = 0
    state[POSITION], state[ROWS], state[FAULT] = row_at, rows, at
    return status
