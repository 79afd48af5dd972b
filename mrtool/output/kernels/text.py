"""Lines of text from results. Pieces are copied a block at a time, so all bytes carry slack."""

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

_COMMA, _ZERO, _LINE_FEED = 44, 48, 10


class ByteStrings(NamedTuple):
    offsets: Longs
    data: Bytes


class Lists(NamedTuple):
    offsets: Ints
    items: Ints


class Template(NamedTuple):
    """A line is its fields, with a literal before each and after the last."""

    literals: ByteStrings
    names: ByteStrings  # each ends in the separator
    separator_size: int
    sides: int
    measures: int
    integers: int  # a bit for each measure whose ".0" is to be left off


@helper
def _put_piece(out: Bytes, at: int, pieces: ByteStrings, piece: int) -> int:
    start = pieces.offsets[piece]
    size: int = pieces.offsets[piece + 1] - start
    copy_block(out, at, pieces.data, start)
    done = BLOCK
    while done < size:
        copy_block(out, at + done, pieces.data, start + done)
        done += BLOCK
    return at + size


@helper
def _put_names(out: Bytes, at: int, template: Template, lists: Lists, row: int) -> int:
    for position in range(lists.offsets[row], lists.offsets[row + 1]):
        at = _put_piece(out, at, template.names, lists.items[position])
    return at - template.separator_size


@helper
def _put_number(out: Bytes, at: int, number: int) -> int:
    end, bound = at + 1, 10
    while number >= bound:
        end += 1
        bound *= 10
    for digit in range(end - 1, at - 1, -1):
        tens = (number & 0xFFFFFFFF) // 10
        out[digit] = _ZERO + number - 10 * tens
        number = tens
    return end


@helper
def _put_until_comma(out: Bytes, at: int, text: Bytes, start: int) -> int:
    """Copy one of the numbers in `text`, and return its size."""
    size = 0
    while True:
        copy_block(out, at + size, text, start + size)
        commas = equal_mask(text, start + size, _COMMA)
        if commas:
            return size + trailing_zeros(commas)
        size += BLOCK


@kernel
def render_results(
    template: Template, first: Lists, second: Lists, counts: Longs, measures: Bytes, out: Bytes
) -> int:
    """Write a line for each result. `measures` has their text in order, each ending in a comma."""
    literals = template.literals
    at = read = 0
    for row in range(len(counts)):
        at = _put_names(out, _put_piece(out, at, literals, 0), template, first, row)
        if template.sides == 2:
            at = _put_names(out, _put_piece(out, at, literals, 1), template, second, row)
        at = _put_number(out, _put_piece(out, at, literals, template.sides), counts[row])
        for field in range(template.sides + 1, template.sides + 1 + template.measures):
            at = _put_piece(out, at, literals, field)
            size = _put_until_comma(out, at, measures, read)
            at += size - 2 * (template.integers >> field - template.sides - 1 & 1)
            read += size + 1
        at = _put_piece(out, at, literals, template.sides + 1 + template.measures)
    return at


@kernel
def join_fields(literals: ByteStrings, fields: ByteStrings, out: ByteStrings) -> int:
    """Write each row's fields between the literals. `fields` has one whole column after another."""
    rows, last = len(out.offsets) - 1, len(literals.offsets) - 2
    at = out.offsets[0] = 0
    for row in range(rows):
        for field in range(last):
            at = _put_piece(out.data, at, literals, field)
            at = _put_piece(out.data, at, fields, field * rows + row)
        at = out.offsets[row + 1] = _put_piece(out.data, at, literals, last)
    return at


@kernel
def render_baskets(baskets: Lists, separator: int, out: Bytes) -> int:
    """Write a line of item numbers for each basket. None is empty."""
    at = 0
    for row in range(len(baskets.offsets) - 1):
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            at = _put_number(out, at, baskets.items[position])
            out[at] = separator
            at += 1
        out[at - 1] = _LINE_FEED
    return at
