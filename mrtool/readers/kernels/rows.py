"""The parser of text with columns. It gives each row a list of the numbers of its cells' names.

Every column has a role. With the roles USED, UNUSED and USED, the line `7,2.50,tea` gives the
numbers of the names `7` and `tea`. An empty cell has the number 0, so the table of names must start
with the empty name.
"""

from typing import NamedTuple

from mrtool.jit import BLOCK, Bytes, Ints, Longs, copy_block, helper, kernel, load_word
from mrtool.jit.intern import FULL, InternTable, intern
from mrtool.readers.kernels.cells import (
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

# The roles of columns.
USED = 0
UNUSED = 1
NOT_ALLOWED = 2  # the cell must be empty
ID = 3  # as USED, but a cell gets a new number unless it equals the one above

# Why the parser stopped, besides the statuses in `cells`.
SHORT_ROW = -8
LONG_ROW = -9

REPEATED_HEADERS = 2  # the field of the state that counts the headers that were skipped
_WORD_BYTES = 8


class RowShape(NamedTuple):
    """What the rows must look like, and what to do with each of their cells."""

    roles: Ints  # the last role is that of all further columns
    min_columns: int  # a row with fewer is a fault
    min_cells: int  # a row that gives fewer is filled up with empty ones
    header_offsets: Longs  # these divide `headers` into the header and any subheaders
    headers: Bytes  # lines that are skipped wherever they come again


class ParsedRows(NamedTuple):
    """The parser's output. `offsets` divides `cells` into rows."""

    starts: Ints  # where each row is in the text
    offsets: Ints
    cells: Ints
    state: Longs


@helper
def _find_header(text: Bytes, start: int, end: int, shape: RowShape) -> int:
    """Return which of the headers a line is, or -1."""
    for header in range(len(shape.header_offsets) - 1):
        first = shape.header_offsets[header]
        if shape.header_offsets[header + 1] - first == end - start:
            at = 0
            while start + at < end and text[start + at] == shape.headers[first + at]:
                at += 1
            if start + at == end:
                return header
    return -1


@helper
def _add_id(table: InternTable, above: int, text: Bytes, start: int, length: int) -> int:
    """Do as `intern`, but compare only with the name `above`. Hashing ids would miss the cache."""
    number = int(table.size[0])
    stored, end = table.offsets[above], table.offsets[number]
    if number + 1 == len(table.offsets) or end + length + BLOCK > len(table.data):
        return FULL
    difference = (table.offsets[above + 1] - stored) ^ length
    for at in range(0, length, _WORD_BYTES):
        spare_bits = 8 * max(0, at + _WORD_BYTES - length)  # these are past the end of the cell
        difference |= (
            load_word(table.data, stored + at) ^ load_word(text, start + at)
        ) << spare_bits
    if difference == 0:
        return above
    for at in range(0, length, BLOCK):
        copy_block(table.data, end + at, text, start + at)
    table.offsets[number + 1] = end + length
    table.size[0] = number + 1
    return number


@kernel
def parse_rows(
    text: Bytes,
    size: int,
    delimiter: int,
    table: InternTable,
    shape: RowShape,
    buffer: Bytes,
    out: ParsedRows,
) -> int:
    """Parse `text[state[POSITION]:size]`, and return the status that says why parsing stopped.

    A row whose cells are all empty gives nothing. A row that cannot be finished is undone, as in
    `parse_baskets`.
    """
    state = out.state
    roles = shape.roles
    at = row_start = state[POSITION]
    rows = state[ROWS]
    filled = out.offsets[rows]
    column = row_bytes = 0
    status = DONE
    while at < size:
        while is_padding(text[at], delimiter):
            at += 1
        source, start, length, end = read_cell(text, at, size, delimiter, buffer)
        if length < 0:
            status = length
            break

        role = roles[min(column, len(roles) - 1)]
        if role in (USED, ID):
            if role == ID and rows > 0 and length > 0:
                above = out.cells[out.offsets[rows - 1] + filled - out.offsets[rows]]
                out.cells[filled] = _add_id(table, above, source, start, length)
            else:
                out.cells[filled] = intern(table, source, start, length)
            if out.cells[filled] == FULL:
                status = TABLE_FULL
                break
            filled += 1
        elif role == NOT_ALLOWED and length > 0:
            status = LONG_ROW
            at = row_start
            break
        row_bytes += length
        column += 1
        at = end + 1
        if text[end] != LF and text[end] != CR:
            continue

        # That was the last cell of its row.
        header = _find_header(text, row_start, end, shape)
        if row_bytes > 0 and header >= 0:
            state[REPEATED_HEADERS] += 1 if header == 0 else 0
        elif row_bytes > 0 and column < shape.min_columns:
            status = SHORT_ROW
            at = row_start
            break
        elif row_bytes > 0:
            while filled < out.offsets[rows] + shape.min_cells:
                out.cells[filled] = 0
                filled += 1
            out.starts[rows] = row_start
            rows += 1
            out.offsets[rows] = filled
        at += 1 if (text[end] == CR) & (text[at] == LF) else 0
        filled = out.offsets[rows]
        row_start = at
        column = row_bytes = 0
    state[POSITION] = row_start
    state[ROWS] = rows
    state[FAULT] = at
    return status
