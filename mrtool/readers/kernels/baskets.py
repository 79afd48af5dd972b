"""The parser of basket text, in which each line is a basket and each cell an item.

Names are numbered in order of first appearance. An item that a basket repeats counts once, and a
line with no item is no basket. So the lines `tea,jam,tea`, `,,` and `jam` give the baskets [0, 1]
and [1], and the counts 1 for tea and 2 for jam.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, kernel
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

_STAMP = 2  # the field of the state that numbers the lines, and never repeats a number


class ParsedBaskets(NamedTuple):
    """The parser's output. Basket b has the items `items[offsets[b]:offsets[b + 1]]`."""

    offsets: Ints
    items: Ints
    stamps_and_counts: Longs  # for each name, the stamp of the last line with it, then its count
    state: Longs


@kernel
def parse_baskets(
    text: Bytes, size: int, delimiter: int, table: InternTable, buffer: Bytes, out: ParsedBaskets
) -> int:
    """Parse `text[state[POSITION]:size]`, and return the status that says why parsing stopped.

    A basket that cannot be finished is undone. POSITION is then at its start, and FAULT at the
    cell that stopped it. `buffer` holds one quoted cell at a time.
    """
    state = out.state
    items = out.items
    stamps_and_counts = out.stamps_and_counts
    at = line_start = state[POSITION]
    baskets = state[ROWS]
    stamp = state[_STAMP] + 1
    filled = basket_start = out.offsets[baskets]
    status = DONE
    while at < size:
        while is_padding(text[at], delimiter):
            at += 1
        source, start, length, end = read_cell(text, at, size, delimiter, buffer)
        if length < 0:
            status = length
            break
        if length > 0:
            item = intern(table, source, start, length)
            if item == FULL:
                status = TABLE_FULL
                break
            if stamps_and_counts[2 * item] != stamp:
                stamps_and_counts[2 * item] = stamp
                stamps_and_counts[2 * item + 1] += 1
                items[filled] = item
                filled += 1
        at = end + 1
        if text[end] == LF or text[end] == CR:
            baskets += 1 if filled > basket_start else 0
            out.offsets[baskets] = basket_start = filled
            line_start = at
            stamp += 1
    for undone in range(basket_start, filled):
        stamps_and_counts[2 * items[undone] + 1] -= 1
    state[POSITION] = line_start
    state[ROWS] = baskets
    state[_STAMP] = stamp
    state[FAULT] = at
    return status
