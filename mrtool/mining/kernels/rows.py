"""Baskets as one flat array, and cutting projections out of it.

A row is its weight, negated, and then its items in rising order. Items are ranks, so the
commonest come first. Three equal baskets {0, 4} and one {0, 2, 4} are

    -3 0 4 -1 0 2 4

The projection on an item is the rows that hold it, cut short just before it. On 4 that is
`-3 0 -1 0 2`. A condensed search takes the rows whole, and does not need them sorted.
Arrays of rows carry BLOCK elements of slack.
"""

from typing import NamedTuple

from mrtool.jit import (
    BLOCK,
    Ints,
    Longs,
    below_mask,
    copy_block,
    equal_mask,
    helper,
    kernel,
    popcount,
    prefetch,
    scramble,
    sort,
    trailing_zeros,
)

ANY_WEIGHT = 2**31 - 1
_LONGEST_COUNTED_SORT = 256
_PREFETCH_ROWS = 16
_LOW_HALF = 0xFFFFFFFF


class IndexedRows(NamedTuple):
    """Line space with its item space: `occurrences[starts[i]:starts[i + 1]]` are where the rows
    that hold item i begin, leaving out those in which i comes first unless rows go whole."""

    rows: Ints
    starts: Ints
    occurrences: Ints


@helper
def count_below(values: Ints, size: int, bound: int) -> int:
    """How many of the first `size` values are under a bound."""
    count = at = 0
    while at + BLOCK < size:
        count += popcount(below_mask(values, at, bound))
        at += BLOCK
    return count + popcount(below_mask(values, at, bound) & ((1 << size - at) - 1))


@helper
def find_places(values: Ints, size: int, first: int, places: Ints) -> None:
    """Where each of some distinct values belongs, from `first` on. Many are sorted in place."""
    if size <= _LONGEST_COUNTED_SORT:
        # A value's place is the number below it: quadratic, but a block at a time.
        for at in range(size):
            places[at] = first + count_below(values, size, values[at])
    else:
        sort(values[:size])
        for at in range(size):
            places[at] = first + at


@kernel
def rank_rows(
    offsets: Ints, items: Ints, ranks: Ints, first_root: int, room: Ints, rows: Ints
) -> int:
    """Write baskets as rows of their frequent items, if they have two, and one is a root.

    Return the size. Each step has a loop to itself, because some processors hold every load back
    until they know the addresses of all earlier stores. `room` is twice as long as `rows`.
    """
    unsorted, places = room[: len(rows)], room[len(rows) :]
    first = offsets[0]
    for at in range(offsets[len(offsets) - 1] - first):
        places[at] = ranks[items[first + at]]
    size = 0
    for basket in range(len(offsets) - 1):
        end, highest = size + 1, 0
        for at in range(offsets[basket] - first, offsets[basket + 1] - first):
            unsorted[end] = rank = places[at]
            end += rank >= 0
            highest = max(highest, rank)
        unsorted[size] = size + 1 - end
        size = end if (end - size > 2) & (highest >= first_root) else size
    start = 0
    while start < size:
        length = -unsorted[start]
        unsorted[start], places[start] = -1, start
        find_places(unsorted[start + 1 :], length, start + 1, places[start + 1 :])
        start += 1 + length
    for at in range(size):
        rows[places[at]] = unsorted[at]
    return size


@helper
def merge_slots(row_count: int) -> int:
    """The size of the table that `merge_rows` needs."""
    slots = 16
    while 2 * slots < 3 * row_count:
        slots *= 2
    return slots


@kernel
def merge_rows(rows: Ints, size: int, slots: Longs, heaviest: int) -> int:
    """Fold equal rows into the first of them, in place, up to a weight. Return the new size."""
    for slot in range(len(slots)):
        slots[slot] = 0
    rows[size] = -1
    at = kept = 0
    while at < size:
        # Move the row down as if it were new, with a mark after it for the comparison.
        weight, end, state = rows[at], kept + 1, 0
        at += 1
        while rows[at] >= 0:
            state = (state ^ rows[at] + 1) * 0x2545F4914F6CDD1D
            rows[end] = rows[at]
            at += 1
            end += 1
        rows[kept] = weight
        state = scramble(state)
        slot, tag = state & (len(slots) - 1), state & ~_LOW_HALF
        while slots[slot] != 0:
            first = (slots[slot] & _LOW_HALF) - 1
            if slots[slot] & ~_LOW_HALF == tag and _same_items(rows, first, kept, end - kept):
                if rows[first] + weight >= -heaviest:
                    rows[first] += weight
                else:
                    slots[slot] = tag | kept + 1
                    kept = end
                break
            slot = (slot + 1) & (len(slots) - 1)
        else:
            slots[slot] = tag | kept + 1
            kept = end
    return kept


@helper
def _same_items(rows: Ints, earlier: int, later: int, size: int) -> bool:
    difference = 0
    for at in range(1, size):
        difference |= rows[earlier + at] ^ rows[later + at]
    return bool(difference == 0 and rows[earlier + size] < 0)


@kernel
def index_rows(index: IndexedRows, size: int, whole: int, projection_sizes: Longs) -> int:
    """Fill in the item space, and each projection's size. Return the number of occurrences."""
    rows, starts = index.rows, index.starts
    for item in range(len(projection_sizes)):
        starts[item + 1] = projection_sizes[item] = 0
    rows[size] = -1
    start = end = 0
    for at in range(size):
        if rows[at] < 0:
            start, end = at, at + 1
            while whole and rows[end] >= 0:
                end += 1
        elif at + whole > start + 1:
            starts[rows[at] + 1] += 1
            projection_sizes[rows[at]] += max(at, end) - start
    # Until the last loop has run, starts[i + 1] is the cursor of item i.
    total = starts[0] = 0
    for item in range(1, len(starts)):
        starts[item], total = total, total + starts[item]
    for at in range(size):
        if rows[at] < 0:
            start = at
        elif at + whole > start + 1:
            cursor = starts[rows[at] + 1]
            index.occurrences[cursor] = start
            starts[rows[at] + 1] = cursor + 1
    return total


@helper
def project_item(index: IndexedRows, item: int, whole: int, out: Ints, to: int) -> int:
    """Write an item's projection at `to`, and return where it ends."""
    rows, occurrences = index.rows, index.occurrences
    last = len(occurrences) - 1
    for occurrence in range(index.starts[item], index.starts[item + 1]):
        ahead = occurrences[min(occurrence + _PREFETCH_ROWS, last)]
        prefetch(rows, ahead)
        prefetch(rows, ahead + BLOCK - 1)
        at, own_weight = occurrences[occurrence], 1
        while True:
            copy_block(out, to, rows, at)
            found = below_mask(rows, at, 0) & ~own_weight if whole else equal_mask(rows, at, item)
            if found:
                to += trailing_zeros(found)
                break
            at, to, own_weight = at + BLOCK, to + BLOCK, 0
    return to


@kernel
def project(index: IndexedRows, first_item: int, whole: int, cursors: Longs, out: Ints) -> int:
    """Append the projections of a run of items, each at its own cursor."""
    for at in range(len(cursors)):
        cursors[at] = project_item(index, first_item + at, whole, out, cursors[at])
    return 0
