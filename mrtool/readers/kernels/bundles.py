"""Loops that reorder the rows of order lines, and that join the rows of each basket.

Row r of a column of text or lists is `data[offsets[r]:offsets[r + 1]]`. Where a kernel takes
`starts`, basket b has the rows from `starts[b]` up to `starts[b + 1]`, and at least one.
"""

from mrtool.jit import Bytes, Floats, Ints, Longs, kernel


@kernel
def sort_by_group(groups: Ints, starts: Longs, order: Longs) -> int:
    """Fill `order` with the rows in order of their groups, by a stable counting sort.

    `starts` must be zeros. It receives where each group starts in `order`, and then the end.
    """
    for row in range(len(groups)):
        starts[groups[row]] += 1
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    # Each is now its group's end. Filling from the back moves it to the group's start.
    for row in range(len(groups) - 1, -1, -1):
        to = starts[groups[row]] - 1
        starts[groups[row]] = to
        order[to] = row
    return 0


@kernel
def choose_numbers(numbers: Floats, least: bool, starts: Longs, rows: Longs, varies: Bytes) -> int:
    """Find each basket's row with the first number that is not NaN, or with the least number.

    Set `varies` for the baskets that have two different numbers.
    """
    for basket in range(len(rows)):
        chosen = starts[basket]
        for row in range(chosen + 1, starts[basket + 1]):
            if numbers[chosen] != numbers[chosen]:  # only NaN differs from itself
                chosen = row
            elif numbers[row] < numbers[chosen] or numbers[row] > numbers[chosen]:
                varies[basket] = 1
                if least and numbers[row] < numbers[chosen]:
                    chosen = row
        rows[basket] = chosen
    return 0


@kernel
def choose_bytes(offsets: Longs, data: Bytes, starts: Longs, rows: Longs, varies: Bytes) -> int:
    """Find each basket's first row that is not empty. Set `varies` if another such row differs."""
    for basket in range(len(rows)):
        chosen = starts[basket]
        for row in range(chosen + 1, starts[basket + 1]):
            chosen_size = offsets[chosen + 1] - offsets[chosen]
            size = offsets[row + 1] - offsets[row]
            if chosen_size == 0:
                chosen = row
            elif size > 0:
                difference = size ^ chosen_size
                for at in range(min(size, chosen_size)):
                    difference |= data[offsets[chosen] + at] ^ data[offsets[row] + at]
                varies[basket] |= 1 if difference != 0 else 0
        rows[basket] = chosen
    return 0
