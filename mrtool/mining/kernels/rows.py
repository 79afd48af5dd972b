"""Baskets as one flat array of rows, and cutting projections out of it.

A row is its weight, negated, and then its items in rising order. The weight is the number of
baskets that it stands for. Items are ranks, so the commonest come first. Three equal baskets
{0, 4} and one {0, 2, 4} are

    -3 0 4 -1 0 2 4

The projection on an item is the rows that hold it, cut short just before it. On 4 that is
`-3 0 -1 0 2`, and on 2 it is `-1 0`. Projections are cut by LCM's occurrence deliver: an index
lists the rows that hold each item, so that no other row is read.

The closed and maximal searches set `keep_rarer_items`. The rows are then not cut short, so the
projection on 2 is `-1 0 2 4`, and their items need not be sorted.

An *entry* is a weight or an item, and a *size* is a number of entries. Arrays of rows carry BLOCK
elements of slack after their last entry.

Rows are short, so a branch on where they end would often be mispredicted. The hottest loops here
have none. They handle a weight like an item, in slot 0 of any table that has items at item + 1.
To filter, they always write an entry, and then add `int(is_kept)` to the size.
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

MAX_WEIGHT = 2**31 - 1
_MAX_VALUES_TO_SORT_BY_COUNTING = 256
_PREFETCH_ROWS = 16
_LOW_HALF = 0xFFFFFFFF


class IndexedRows(NamedTuple):
    """Rows with an index by item: the horizontal layout together with the vertical.

    `occurrences[starts[i]:starts[i + 1]]` are the positions at which the rows that hold item i
    begin. Unless the index was made with `keep_rarer_items`, it leaves out the rows in which i
    comes first, as they add nothing to its projection.
    """

    rows: Ints
    starts: Ints
    occurrences: Ints


# Making rows from baskets.


@kernel
def rank_rows(
    offsets: Ints,
    items: Ints,
    weights: Ints,
    ranks: Ints,
    first_root: int,
    buffer: Ints,
    rows: Ints,
) -> int:
    """Write baskets as rows, and return their size.

    `ranks` is by item id, and is -1 for the items to drop. A basket is left out unless it keeps two
    items, of which one has at least the rank `first_root`. `buffer` is twice as long as `rows`.
    `weights` has each basket's weight, and is overwritten.

    Each step has a loop to itself, because some processors hold every load back until they know
    the addresses of all earlier stores.
    """
    unsorted = buffer[: len(rows)]
    ranked = buffer[len(rows) :]
    first = offsets[0]
    for at in range(offsets[len(offsets) - 1] - first):
        ranked[at] = ranks[items[first + at]]

    # Drop the rare items and the useless baskets. For now, a row starts with its length, negated.
    size = 0
    n_rows = 0
    for basket in range(len(offsets) - 1):
        end = size + 1
        highest = 0
        for at in range(offsets[basket] - first, offsets[basket + 1] - first):
            rank = ranked[at]
            unsorted[end] = rank
            end += int(rank >= 0)
            highest = max(highest, rank)
        length = end - size - 1
        unsorted[size] = -length
        is_kept = (length >= 2) & (highest >= first_root)
        size = end if is_kept else size
        weights[n_rows] = weights[basket]
        n_rows += int(is_kept)

    # Sort each row, by finding where every entry belongs and then moving them all.
    positions = ranked  # the ranks are no longer needed
    start = 0
    for row in range(n_rows):
        length = -unsorted[start]
        unsorted[start] = -weights[row]
        positions[start] = start
        find_sorted_positions(unsorted[start + 1 :], length, start + 1, positions[start + 1 :])
        start += 1 + length
    for at in range(size):
        rows[positions[at]] = unsorted[at]
    return size


@helper
def count_below(values: Ints, size: int, bound: int) -> int:
    """Return how many of the first `size` values are less than a bound."""
    count = 0
    at = 0
    while at + BLOCK < size:
        count += popcount(below_mask(values, at, bound))
        at += BLOCK
    in_last_block = (1 << (size - at)) - 1
    return count + popcount(below_mask(values, at, bound) & in_last_block)


@helper
def find_sorted_positions(values: Ints, size: int, first: int, positions: Ints) -> None:
    """Find where each of some distinct values would be if they were sorted from `first` on.

    If there are many values, they are reordered too.
    """
    if size <= _MAX_VALUES_TO_SORT_BY_COUNTING:
        # A value's position is the number below it. That is quadratic, but a block at a time.
        for at in range(size):
            positions[at] = first + count_below(values, size, values[at])
    else:
        sort(values[:size])
        for at in range(size):
            positions[at] = first + at


# Counting and dropping items.


@helper
def count_rows(rows: Ints) -> int:
    """Return the number of rows, whatever their weights."""
    n_rows = 0
    for at in range(len(rows)):
        n_rows += int(rows[at] < 0)
    return n_rows


@helper
def tally_items(rows: Ints, tallies: Ints) -> tuple[int, bool]:
    """Add each item's count to `tallies[item + 1]`.

    Return the number of rows, and whether any has a weight over 1.
    """
    n_rows = 0
    lowest = -1
    for at in range(len(rows)):
        n_rows += int(rows[at] < 0)
        lowest = min(lowest, rows[at])
    is_weighted = lowest < -1
    if is_weighted:
        weight = 0
        for at in range(len(rows)):
            entry = rows[at]
            weight = -entry if entry < 0 else weight
            tallies[max(entry + 1, 0)] += weight
    else:
        for at in range(len(rows)):
            tallies[rows[at] + 1] += 1
    tallies[0] = 0
    return n_rows, is_weighted


@kernel
def tally_rows(rows: Ints, tallies: Ints) -> int:
    """Add each item's count to `tallies[item + 1]`, and return the number of rows."""
    n_rows, _ = tally_items(rows, tallies)
    return n_rows


@helper
def copy_renumbered(rows: Ints, renumbering: Ints, out: Ints) -> int:
    """Copy rows with each item as `renumbering[item + 1]`, or left out if that is -1.

    Return the new size. `out` may be `rows` itself.
    """
    size = 0
    for at in range(len(rows)):
        entry = rows[at]
        number = renumbering[max(entry + 1, 0)]
        out[size] = entry if entry < 0 else number
        size += int((entry < 0) | (number >= 0))
    return size


@helper
def drop_short_rows(rows: Ints) -> tuple[int, int]:
    """Drop, in place, the rows with under two items. Return the new size and number of rows."""
    size = 0
    n_rows = 0
    start = 0  # of the row being copied
    for at in range(len(rows)):
        ends_row = rows[at] < 0
        is_long = size - start > 2
        n_rows += int(ends_row & is_long)
        size = start if ends_row & (not is_long) else size
        start = size if ends_row else start
        rows[size] = rows[at]
        size += 1
    if size - start > 2:
        return size, n_rows + 1
    return start, n_rows


@kernel
def renumber_rows(rows: Ints, renumbering: Ints, keep_short_rows: bool) -> int:
    """Apply `copy_renumbered` in place, and perhaps `drop_short_rows`. Return the new size."""
    size = copy_renumbered(rows, renumbering, rows)
    if not keep_short_rows:
        size, _ = drop_short_rows(rows[:size])
    return size


# Merging equal rows.


@helper
def merge_table_size(n_rows: int) -> int:
    """Return a number of slots that is a power of two, of which the rows fill at most 2/3."""
    n_slots = 16
    while 2 * n_slots < 3 * n_rows:
        n_slots *= 2
    return n_slots


@kernel
def merge_rows(rows: Ints, size: int, table: Longs, max_weight: int) -> int:
    """Fold equal rows into the first of them, in place, and return the new size.

    A row that would take a weight over `max_weight` stays, and later ones are folded into it.

    `table` is a hash table with linear probing, of `merge_table_size` slots. A slot is 0 if it is
    empty. Otherwise its high half is from the row's hash, and its low half is its position + 1.
    """
    for slot in range(len(table)):
        table[slot] = 0
    slot_mask = len(table) - 1
    rows[size] = -1  # ends the last row
    at = 0
    merged_size = 0
    while at < size:
        # Move the row down as if it were new, and hash it on the way.
        start = merged_size
        negated_weight = rows[at]
        at += 1
        end = start + 1
        row_hash = 0
        while rows[at] >= 0:
            row_hash = (row_hash ^ (rows[at] + 1)) * 0x2545F4914F6CDD1D
            rows[end] = rows[at]
            at += 1
            end += 1
        rows[start] = negated_weight
        row_hash = scramble(row_hash)

        tag = row_hash & ~_LOW_HALF
        slot = row_hash & slot_mask
        twin = -1
        while table[slot] != 0:
            earlier = (table[slot] & _LOW_HALF) - 1
            if (table[slot] & ~_LOW_HALF) == tag and _same_items(rows, earlier, start, end - start):
                twin = earlier
                break
            slot = (slot + 1) & slot_mask
        if twin >= 0 and rows[twin] + negated_weight >= -max_weight:
            rows[twin] += negated_weight
        else:
            table[slot] = tag | (start + 1)
            merged_size = end
    return merged_size


@helper
def _same_items(rows: Ints, earlier: int, later: int, size: int) -> bool:
    """Return whether the row at `earlier` has the items of the row of `size` entries at `later`."""
    difference = 0
    for at in range(1, size):
        difference |= rows[earlier + at] ^ rows[later + at]
    return bool(difference == 0 and rows[earlier + size] < 0)


# Occurrence deliver.


@kernel
def index_rows(
    index: IndexedRows, size: int, keep_rarer_items: bool, projection_sizes: Longs
) -> int:
    """Fill in the index of some rows, and the size of each item's projection.

    Return the number of occurrences. This is a counting sort of the rows' positions by item.
    """
    rows = index.rows
    starts = index.starts
    first_indexed = 1 if keep_rarer_items else 2  # the offset in a row of the first item to index
    for item in range(len(projection_sizes)):
        starts[item + 1] = 0
        projection_sizes[item] = 0
    rows[size] = -1  # ends the last row

    start = 0
    end = 0  # of the row if rarer items are kept, and otherwise not beyond any of its items
    for at in range(size):
        if rows[at] < 0:
            start = at
            end = at + 1
            while keep_rarer_items and rows[end] >= 0:
                end += 1
        elif at >= start + first_indexed:
            starts[rows[at] + 1] += 1
            projection_sizes[rows[at]] += max(at, end) - start

    # Until the last loop has run, starts[i + 1] is where the next occurrence of item i goes.
    starts[0] = 0
    total = 0
    for slot in range(1, len(starts)):
        n_occurrences = starts[slot]
        starts[slot] = total
        total += n_occurrences
    for at in range(size):
        if rows[at] < 0:
            start = at
        elif at >= start + first_indexed:
            occurrence = starts[rows[at] + 1]
            index.occurrences[occurrence] = start
            starts[rows[at] + 1] = occurrence + 1
    return total


@helper
def project_item(index: IndexedRows, item: int, keep_rarer_items: bool, out: Ints, to: int) -> int:
    """Write an item's projection at `out[to]`, and return where it ends.

    Rows are copied a block at a time, so up to BLOCK elements after that end are overwritten.
    """
    rows = index.rows
    occurrences = index.occurrences
    last = len(occurrences) - 1
    for occurrence in range(index.starts[item], index.starts[item + 1]):
        ahead = occurrences[min(occurrence + _PREFETCH_ROWS, last)]
        prefetch(rows, ahead)
        prefetch(rows, ahead + BLOCK - 1)
        at = occurrences[occurrence]
        own_weight_bit = 1
        while True:
            copy_block(out, to, rows, at)
            # The copy ends at the next row's weight, or at the item itself.
            if keep_rarer_items:
                stops = below_mask(rows, at, 0) & ~own_weight_bit
            else:
                stops = equal_mask(rows, at, item)
            if stops != 0:
                to += trailing_zeros(stops)
                break
            at += BLOCK
            to += BLOCK
            own_weight_bit = 0
    return to


@kernel
def project_items(
    index: IndexedRows, first_item: int, keep_rarer_items: bool, ends: Longs, out: Ints
) -> int:
    """Append the projection on item `first_item + k` at `out[ends[k]]`, and move `ends[k]` on."""
    for at in range(len(ends)):
        ends[at] = project_item(index, first_item + at, keep_rarer_items, out, ends[at])
    return 0
