"""Reading one cell of delimited text, with quotes as in CSV. Both text parsers are built on this.

The delimiter SPACE means any run of spaces and tabs. All separators are ASCII, so cells can stay
bytes in the file's own encoding. The text must end in a line end, and must be followed by at least
BLOCK bytes of slack, because it is scanned a block at a time.
"""

from mrtool.jit import BLOCK, Bytes, below_mask, equal_mask, helper, trailing_zeros

NUL, TAB, LF, CR, SPACE, QUOTE = b'\0\t\n\r "'

# Why a parser stopped. These are negative, so that a helper can return one in place of a length.
DONE = -1
TABLE_FULL = -2  # the caller must grow the table of names, and call again
OPEN_QUOTE = -3  # the text ends inside quotes
BROKEN_QUOTE = -4  # a quote that spans separators does not close at the end of a cell
NUL_BYTE = -5
LONG_NAME = -6
_NOT_QUOTED = -7  # the quote is only part of a name, as in `"Best" tea`

# A parser keeps its progress between calls in an array, with these fields. Field 2 is its own.
POSITION = 0  # where the first row that is not finished starts
ROWS = 1  # how many rows are in the output
FAULT = 3  # where the fault is, if the parser stopped at one
STATE_FIELDS = 4


@helper
def is_padding(byte: int, delimiter: int) -> bool:
    """Tell whether a byte is trimmed from the ends of a cell that has no quotes."""
    return byte == SPACE or (byte == TAB and delimiter != TAB)


@helper
def _is_quoted_padding(byte: int) -> bool:
    return byte == SPACE or TAB <= byte <= LF


@helper
def _ends_cell(byte: int, delimiter: int) -> bool:
    # `|` and `&` avoid the branches of `or` and `and`, which the processor could not predict.
    return (
        (byte == delimiter) | (byte == LF) | (byte == CR) | ((byte == TAB) & (delimiter == SPACE))
    )


@helper
def find_cell_end(text: Bytes, at: int, delimiter: int) -> int:
    """Return the position of the next delimiter, line end or NUL."""
    while True:
        # One comparison finds NUL, tabs and line ends. Other control codes are false alarms.
        stops = equal_mask(text, at, delimiter) | below_mask(text, at, CR + 1)
        if stops == 0:
            at += BLOCK
            continue
        at += trailing_zeros(stops)
        if _ends_cell(text[at], delimiter) | (text[at] == NUL):
            return at
        at += 1


@helper
def _unquote(text: Bytes, at: int, size: int, delimiter: int, buffer: Bytes) -> tuple[int, int]:
    """Copy the cell whose opening quote is at `at`. Return its length, or a status, and its end.

    A doubled quote becomes one quote, and every kind of line end becomes LF.
    """
    length = 0
    spans_separator = False
    at += 1
    while at < size and length <= len(buffer) - BLOCK:
        byte = text[at]
        at += 1
        if byte == QUOTE and text[at] != QUOTE:
            while delimiter != SPACE and is_padding(text[at], delimiter):
                at += 1
            if _ends_cell(text[at], delimiter):
                return length, at
            if spans_separator and delimiter != SPACE:
                return BROKEN_QUOTE, at
            return _NOT_QUOTED, at
        if byte == NUL:
            return NUL_BYTE, at
        if byte == QUOTE:
            at += 1
        elif byte in (LF, CR):
            if delimiter == SPACE:
                return _NOT_QUOTED, at
            if byte == CR and text[at] == LF:
                at += 1
            byte = LF
        spans_separator |= _ends_cell(byte, delimiter)
        buffer[length] = byte
        length += 1
    if at >= size:
        return OPEN_QUOTE, at
    if spans_separator:
        return BROKEN_QUOTE, at
    return LONG_NAME, at


@helper
def read_cell(
    text: Bytes, start: int, size: int, delimiter: int, buffer: Bytes
) -> tuple[Bytes, int, int, int]:
    """Return the array, start and length of a cell's trimmed content, and where the cell ends.

    The array is `buffer` for a quoted cell, and `text` for any other. A negative length is a
    status. No cell may be longer than `buffer`, less BLOCK.
    """
    if text[start] == QUOTE:
        length, end = _unquote(text, start, size, delimiter, buffer)
        if length != _NOT_QUOTED:
            start = 0
            while length > 0 and _is_quoted_padding(buffer[start]):
                start += 1
                length -= 1
            while length > 0 and _is_quoted_padding(buffer[start + length - 1]):
                length -= 1
            return buffer, start, length, end
    end = find_cell_end(text, start, delimiter)
    length = end - start
    while length > 0 and is_padding(text[start + length - 1], delimiter):
        length -= 1
    if text[end] == NUL:
        length = NUL_BYTE
    if length > len(buffer) - BLOCK:
        length = LONG_NAME
    return text, start, length, end
