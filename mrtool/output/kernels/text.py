"""The loops that assemble lines of text. They know no format: that is all in the literals.

A line is its fields, with a literal before each field and one after the last. So the literals
`{"items":[`, `],"count":` and `}` turn the fields `"tea","jam"` and `3` into a JSON object.

Text is copied BLOCK bytes at a time, and the next copy overwrites any excess. So every array of
bytes that is copied from or to must have BLOCK spare bytes at its end.
"""

from typing import NamedTuple

from mrtool.jit import (
    BLOCK,
    Bytes,
    Ints,
    Longs,
    copy_block,
    equal_mask,
    helper,
    kernel,
    trailing_zeros,
)

_COMMA = ord(",")
_ZERO = ord("0")
_LINE_FEED = ord("\n")
_POINT_ZERO_BYTES = len(".0")


class ByteStrings(NamedTuple):
    """String i is `data[offsets[i]:offsets[i + 1]]`."""

    offsets: Longs
    data: Bytes


class ListColumn(NamedTuple):
    """The list in row r is `items[offsets[r]:offsets[r + 1]]`."""

    offsets: Ints
    items: Ints


class LineTemplate(NamedTuple):
    """The fields of a result's line are its one or two sides, its count, and its measures."""

    literals: ByteStrings
    names: ByteStrings
    """Each item's name as the format spells it, followed by the separator of items."""
    separator_bytes: int
    sides: int
    measures: int
    whole_measures: int
    """Bit m is set if measure m is a count, whose ".0" is to be left off."""


@helper
def _put_string(out: Bytes, at: int, strings: ByteStrings, index: int) -> int:
    """Write one of the strings at `at`, and return where it ends."""
    start = strings.offsets[index]
    size: int = strings.offsets[index + 1] - start
    copy_block(out, at, strings.data, start)
    copied = BLOCK
    while copied < size:
        copy_block(out, at + copied, strings.data, start + copied)
        copied += BLOCK
    return at + size


@helper
def _put_names(out: Bytes, at: int, template: LineTemplate, side: ListColumn, row: int) -> int:
    """Write the names of a row's items, and return where they end, before the last separator."""
    if side.offsets[row] == side.offsets[row + 1]:
        return at
    for position in range(side.offsets[row], side.offsets[row + 1]):
        at = _put_string(out, at, template.names, side.items[position])
    return at - template.separator_bytes


@helper
def _put_integer(out: Bytes, at: int, number: int) -> int:
    """Write a number from 0 to 2**32 - 1 in decimal, and return where it ends."""
    end = at + 1
    power_of_ten = 10
    while number >= power_of_ten:
        end += 1
        power_of_ten *= 10
    for digit in range(end - 1, at - 1, -1):
        # The mask tells the compiler that a cheap unsigned division will do.
        tens = (number & 0xFFFFFFFF) // 10
        out[digit] = _ZERO + number - 10 * tens
        number = tens
    return end


@helper
def _copy_until_comma(out: Bytes, at: int, text: Bytes, start: int) -> int:
    """Copy `text` from `start` up to the next comma, and return how many bytes that was."""
    size = 0
    while True:
        copy_block(out, at + size, text, start + size)
        commas = equal_mask(text, start + size, _COMMA)
        if commas:
            return size + trailing_zeros(commas)
        size += BLOCK


@kernel
def render_results(
    template: LineTemplate,
    first_side: ListColumn,
    second_side: ListColumn,
    counts: Longs,
    measures: Bytes,
    out: Bytes,
) -> int:
    """Write a line for each result, and return the number of bytes.

    `measures` is the text of each measure of each result in turn, each followed by a comma.
    `second_side` is ignored for itemsets.
    """
    literals = template.literals
    first_measure_field = template.sides + 1
    at = 0
    measures_at = 0
    for row in range(len(counts)):
        at = _put_string(out, at, literals, 0)
        at = _put_names(out, at, template, first_side, row)
        if template.sides == 2:
            at = _put_string(out, at, literals, 1)
            at = _put_names(out, at, template, second_side, row)
        at = _put_string(out, at, literals, template.sides)
        at = _put_integer(out, at, counts[row])
        for measure in range(template.measures):
            at = _put_string(out, at, literals, first_measure_field + measure)
            size = _copy_until_comma(out, at, measures, measures_at)
            measures_at += size + 1
            is_whole = (template.whole_measures >> measure) & 1
            at += size - _POINT_ZERO_BYTES if is_whole else size
        at = _put_string(out, at, literals, first_measure_field + template.measures)
    return at


@kernel
def join_fields(literals: ByteStrings, fields: ByteStrings, out: ByteStrings) -> int:
    """Make a string of each row's fields between the literals, and return the number of bytes.

    `fields` has one whole column after another. `out.offsets` is filled too, and its length gives
    the number of rows.
    """
    rows = len(out.offsets) - 1
    columns = len(literals.offsets) - 2
    at = 0
    out.offsets[0] = 0
    for row in range(rows):
        for column in range(columns):
            at = _put_string(out.data, at, literals, column)
            at = _put_string(out.data, at, fields, column * rows + row)
        at = _put_string(out.data, at, literals, columns)
        out.offsets[row + 1] = at
    return at


@kernel
def render_baskets(baskets: ListColumn, separator: int, out: Bytes) -> int:
    """Write a line of item ids for each basket, and return the number of bytes."""
    at = 0
    for row in range(len(baskets.offsets) - 1):
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            at = _put_integer(out, at, baskets.items[position])
            out[at] = separator
            at += 1
        out[at - 1] = _LINE_FEED  # in place of the last separator
    return at
