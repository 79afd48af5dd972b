r"""The parser of text with columns. It gives each row a key and a list of numbered cells.

Every column has a role: it is a part of the key, or a value, or unused. With the roles 0, VALUE
and UNUSED, the line `7,tea,2.50` gives the key `7` and the number of the name `tea`. The parts of
a key are joined by `|`, and any `|` or `\` within them is escaped, so that different parts never
give the same key. A key of one part is left as it is.

An empty cell has the number 0, so the table of names must start with the empty name.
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

# The roles of columns. A role from 0 up is the column's position in the key.
UNUSED = -1
VALUE = -2
NOT_ALLOWED = -3  # the cell must be empty

# Why the parser stopped, besides the statuses in `cells`.
SHORT_ROW = -8
LONG_ROW = -9

REPEATED_HEADERS = 2  # the field of the state that counts the headers that were skipped

_KEY_SEPARATOR, _KEY_ESCAPE = b"|\\"

# The words for a missing id have at most four bytes, so each is compared as one integer. Setting
# bit 5 of every byte makes that comparison ignore letter case.
_MAX_MISSING_BYTES = 4
_LOWER_CASE = 0x20202020
_MISSING_IDS = tuple(
    int.from_bytes(word, "little") | _LOWER_CASE
    for word in (b"?", b"na", b"n/a", b"nan", b"null", b"none", b"#n/a", b"\\n")
)


class RowShape(NamedTuple):
    """What the rows must look like, and what to do with each of their cells."""

    roles: Ints  # the last role is that of all further columns
    min_cells: int
    merges_rows: bool  # whether neighbouring rows with the same key become one row
    blanks_missing_keys: bool  # whether a key with an empty part, or one such as NULL, is emptied
    header: Bytes  # a line that is skipped wherever it comes again


class ParsedRows(NamedTuple):
    """The parser's output. `offsets` divides `cells` into rows, and `key_offsets` `keys`."""

    starts: Ints  # where each row is in the text
    offsets: Ints
    cells: Ints
    key_offsets: Longs
    keys: Bytes
    state: Longs


class RowBuffers(NamedTuple):
    """The parser's working memory for the row that it is reading."""

    quoted_cell: Bytes
    key_parts: Bytes
    key_spans: Ints  # the start and length of each part in `key_parts`


@helper
def _are_equal(one: Bytes, start: int, other: Bytes, other_start: int, length: int) -> bool:
    at = 0
    while at < length and one[start + at] == other[other_start + at]:
        at += 1
    return at == length


@helper
def _is_missing_id(text: Bytes, start: int, length: int) -> bool:
    if length > _MAX_MISSING_BYTES:
        return False
    word = (load_word(text, start) & ((1 << 8 * length) - 1)) | _LOWER_CASE
    is_missing = length == 0
    for missing in _MISSING_IDS:
        is_missing |= word == missing
    return is_missing


@helper
def _write_key(buffers: RowBuffers, blanks_missing_keys: bool, keys: Bytes, key_start: int) -> int:
    """Join the parts of a row's key at `keys[key_start:]`, and return where the key ends."""
    spans = buffers.key_spans
    parts = buffers.key_parts
    is_single_part = len(spans) == 2
    end = key_start
    for span in range(0, len(spans), 2):
        start, length = spans[span], spans[span + 1]
        if blanks_missing_keys and _is_missing_id(parts, start, length):
            return key_start
        if is_single_part:
            for at in range(0, length, BLOCK):
                copy_block(keys, key_start + at, parts, start + at)
            return int(key_start + length)
        if span > 0:
            keys[end] = _KEY_SEPARATOR
            end += 1
        for at in range(start, start + length):
            # To avoid a branch, the escape is always written, and overwritten if not needed.
            keys[end] = _KEY_ESCAPE
            end += 1 if (parts[at] == _KEY_SEPARATOR) | (parts[at] == _KEY_ESCAPE) else 0
            keys[end] = parts[at]
            end += 1
    return end


@helper
def _finish_row(
    shape: RowShape, buffers: RowBuffers, out: ParsedRows, rows: int, start: int, filled: int
) -> int:
    """Add a row to the output, or merge it into the one before. Return the new number of rows."""
    key_start = out.key_offsets[rows]
    length = _write_key(buffers, shape.blanks_missing_keys, out.keys, key_start) - key_start
    previous_start = out.key_offsets[max(rows - 1, 0)]
    may_merge = shape.merges_rows != 0 and rows > 0 and key_start - previous_start == length
    if not (may_merge and _are_equal(out.keys, previous_start, out.keys, key_start, length)):
        out.starts[rows] = start
        rows += 1
        out.key_offsets[rows] = key_start + length
    out.offsets[rows] = filled
    return rows


@kernel
def parse_rows(
    text: Bytes,
    size: int,
    delimiter: int,
    table: InternTable,
    shape: RowShape,
    buffers: RowBuffers,
    out: ParsedRows,
) -> int:
    """Parse `text[state[POSITION]:size]`, and return the status that says why parsing stopped.

    A row whose cells are all empty gives nothing. A row that cannot be finished is undone, as in
    `parse_baskets`.
    """
    state = out.state
    roles = shape.roles
    header = shape.header
    at = row_start = state[POSITION]
    rows = state[ROWS]
    filled = out.offsets[rows]
    column = key_bytes = row_bytes = 0
    status = DONE
    while at < size:
        while is_padding(text[at], delimiter):
            at += 1
        source, start, length, end = read_cell(text, at, size, delimiter, buffers.quoted_cell)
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
                copy_block(buffers.key_parts, key_bytes + done, source, start + done)
            buffers.key_spans[2 * role] = key_bytes
            buffers.key_spans[2 * role + 1] = length
            key_bytes += length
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
        if row_bytes > 0:
            if column < shape.min_cells:
                status = SHORT_ROW
                at = row_start
                break
            line_bytes = end - row_start
            if line_bytes == len(header) and _are_equal(text, row_start, header, 0, len(header)):
                state[REPEATED_HEADERS] += 1
            else:
                rows = _finish_row(shape, buffers, out, rows, row_start, filled)
        at += 1 if (text[end] == CR) & (text[at] == LF) else 0
        filled = out.offsets[rows]
        row_start = at
        column = key_bytes = row_bytes = 0
    state[POSITION] = row_start
    state[ROWS] = rows
    state[FAULT] = at
    return status
