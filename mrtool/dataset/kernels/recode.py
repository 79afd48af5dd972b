"""Changing the ids of items and of cells."""

from mrtool.jit import Ints, Longs, kernel


@kernel
def translate(items: Ints, ids: Ints, translated: Ints) -> int:
    """Look each item up in `ids`. Return how many were done before one was out of range."""
    for at in range(len(items)):
        if not 0 <= items[at] < len(ids):
            return at
        translated[at] = ids[items[at]]
    return len(items)


@kernel
def make_sets(
    offsets: Ints,
    items: Ints,
    stamps: Longs,
    stamp: int,
    counts: Longs,
    new_offsets: Ints,
    new_items: Ints,
) -> int:
    """Drop repeated and negative items, and count the rest. No stamp is above `stamp`."""
    filled = new_offsets[0] = 0
    for row in range(len(offsets) - 1):
        stamp += 1
        for at in range(offsets[row], offsets[row + 1]):
            if items[at] >= 0 and stamps[items[at]] != stamp:
                stamps[items[at]] = stamp
                counts[items[at]] += 1
                new_items[filled] = items[at]
                filled += 1
        new_offsets[row + 1] = filled
    return filled


@kernel
def number_pairs(
    matrix: Ints, width: int, latest: Ints, places: Ints, cells: Ints, columns: Ints
) -> int:
    """List the distinct pairs of a cell and a column, and give their number.

    `places` gets the pair of each entry of the matrix. `latest` starts as -1 for each cell.
    """
    count = 0
    for column in range(width):
        first = count
        for at in range(column, len(matrix), width):
            cell = matrix[at]
            if latest[cell] < first:
                latest[cell], cells[count], columns[count] = count, cell, column
                count += 1
            places[at] = latest[cell]
    return count
