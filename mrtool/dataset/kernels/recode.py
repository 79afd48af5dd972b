"""Kernels that change the ids of items and of cells, and that make baskets into sets."""

from mrtool.jit import Floats, Ints, Longs, kernel


@kernel
def translate(items: Ints, id_map: Ints, translated: Ints) -> int:
    """Set `translated[i]` to `id_map[items[i]]`.

    Return how many items were done, which is fewer than all if one was out of range.
    """
    for at in range(len(items)):
        if not 0 <= items[at] < len(id_map):
            return at
        translated[at] = id_map[items[at]]
    return len(items)


@kernel
def deduplicate_items(
    offsets: Ints,
    items: Ints,
    stamps: Longs,
    stamp: int,
    counts: Longs,
    new_offsets: Ints,
    new_items: Ints,
) -> int:
    """Copy baskets without their repeated and negative items, and return how many items are left.

    Those keep their order, and are added to `counts`: [3, -1, 0, 3] becomes [3, 0].

    The baskets are numbered from `stamp + 1`, and `stamps[item]` is the last one that held the
    item, so nothing is cleared between baskets. On entry, no stamp may be above `stamp`.
    """
    filled = 0
    new_offsets[0] = 0
    for basket in range(len(offsets) - 1):
        stamp += 1
        for at in range(offsets[basket], offsets[basket + 1]):
            item = items[at]
            if item >= 0 and stamps[item] != stamp:
                stamps[item] = stamp
                counts[item] += 1
                new_items[filled] = item
                filled += 1
        new_offsets[basket + 1] = filled
    return filled


@kernel
def sum_values(
    offsets: Ints,
    items: Ints,
    values: Floats,
    new_offsets: Ints,
    new_items: Ints,
    positions: Longs,
    sums: Floats,
) -> int:
    """Add up the `values` of `items` into `sums`, for the items that `deduplicate_items` left.

    `values[0]` belongs to `items[offsets[0]]`. `sums` must start as NaN, and a sum stays so only if
    all of its values are NaN. `positions` is scratch space, with an element for each item id.
    """
    for basket in range(len(offsets) - 1):
        for at in range(new_offsets[basket], new_offsets[basket + 1]):
            positions[new_items[at]] = at
        for at in range(offsets[basket], offsets[basket + 1]):
            value = values[at - offsets[0]]
            if items[at] >= 0 and value == value:  # only NaN differs from itself
                total = sums[positions[items[at]]]
                sums[positions[items[at]]] = total + value if total == total else value
    return 0


@kernel
def number_pairs(
    matrix: Ints,
    width: int,
    latest_pair: Ints,
    pair_ids: Ints,
    pair_cells: Ints,
    pair_columns: Ints,
) -> int:
    """Number the distinct pairs of a cell and its column, and return how many there are.

    `matrix` has rows of `width` cell ids, and is read a column at a time. Pair p is
    `(pair_cells[p], pair_columns[p])`, and `matrix[i]` belongs to pair `pair_ids[i]`.
    `latest_pair` is scratch space, which must start as -1 for each cell id.
    """
    pairs = 0
    for column in range(width):
        first_pair_of_column = pairs
        for at in range(column, len(matrix), width):
            cell = matrix[at]
            if latest_pair[cell] < first_pair_of_column:
                latest_pair[cell] = pairs
                pair_cells[pairs] = cell
                pair_columns[pairs] = column
                pairs += 1
            pair_ids[at] = latest_pair[cell]
    return pairs


@kernel
def expand_values(
    values: Ints, width: int, item_offsets: Longs, items: Ints, offsets: Ints, expanded: Ints
) -> int:
    """Replace each value in rows of `width` by its items, and return how many those are in all.

    Value v has the items `items[item_offsets[v]:item_offsets[v + 1]]`.
    """
    filled = 0
    offsets[0] = 0
    for row in range(len(offsets) - 1):
        for cell in range(row * width, (row + 1) * width):
            for at in range(item_offsets[values[cell]], item_offsets[values[cell] + 1]):
                expanded[filled] = items[at]
                filled += 1
        offsets[row + 1] = filled
    return filled
