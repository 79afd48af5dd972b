"""Finding the pairs whose counts chance does not explain, in the projection on their rarer item.

Items are ranks. A projection is tallied, which gives the count of its item with each commoner one,
and the tallies are then tested. No table of all pairs is ever held.
"""

from typing import NamedTuple

from mrtool.jit import Floats, Ints, Longs, helper, kernel
from mrtool.mining.kernels.chance import surprise
from mrtool.mining.kernels.rows import tally_items


class PairTest(NamedTuple):
    """What a pair's count is expected to be, and how far from that it must be."""

    counts: Floats  # by rank
    classes: Ints  # by rank
    size_factors: Floats  # for each pair of classes: see `ChanceModel.pair_factors`
    n_classes: int
    baskets: float
    min_count: int
    min_ratio: float
    min_surprise: float
    is_negative: bool  # whether the pairs that are too rare are sought, and not the too common


class Pairs(NamedTuple):
    """Columns that the kernels append to."""

    rarer: Ints
    commoner: Ints
    counts: Longs
    expected: Floats
    surprises: Floats


@helper
def _append_if_surprising(
    test: PairTest, item: int, other: int, count: int, expected: float, found: Pairs, size: int
) -> int:
    value = surprise(test.baskets, test.counts[item], test.counts[other], float(count), expected)
    if value < test.min_surprise:
        return size
    found.rarer[size] = item
    found.commoner[size] = other
    found.counts[size] = count
    found.expected[size] = expected
    found.surprises[size] = value
    return size + 1


@helper
def _expectations(test: PairTest, item: int, other: int) -> tuple[float, float]:
    """Return a pair's expected count from popularity alone, and from baskets' sizes too."""
    independent = test.counts[item] * test.counts[other] / test.baskets
    factor = test.size_factors[test.classes[item] * test.n_classes + test.classes[other]]
    return independent, independent * factor


@helper
def _test_positive(
    test: PairTest, item: int, other: int, count: int, found: Pairs, size: int
) -> int:
    """Test a count against the higher of the two expectations."""
    independent, expected = _expectations(test, item, other)
    expected = max(independent, expected)
    if count < test.min_ratio * expected:
        return size
    return _append_if_surprising(test, item, other, count, expected, found, size)


@helper
def _test_negatives(test: PairTest, item: int, tallies: Ints, found: Pairs, size: int) -> int:
    """Test an item with the commoner ones, until even a count of 0 would be no surprise."""
    for other in range(item):
        independent, expected = _expectations(test, item, other)
        lowest = max(0.0, test.counts[item] + test.counts[other] - test.baskets)
        if lowest == 0:
            most = surprise(test.baskets, test.counts[item], test.counts[other], 0.0, expected)
            if 0 < most < test.min_surprise:
                break
        count = tallies[other + 1]
        if test.min_ratio * count <= min(independent, expected):
            size = _append_if_surprising(test, item, other, count, expected, found, size)
    return size


@helper
def _test_and_clear(test: PairTest, item: int, tallies: Ints, found: Pairs, size: int) -> int:
    if test.is_negative:
        size = _test_negatives(test, item, tallies, found, size)
    else:
        for other in range(item):
            if tallies[other + 1] >= test.min_count:
                size = _test_positive(test, item, other, tallies[other + 1], found, size)
    for other in range(item):
        tallies[other + 1] = 0
    return size


@helper
def _test_and_clear_sparse(
    test: PairTest, item: int, rows: Ints, tallies: Ints, found: Pairs, size: int
) -> int:
    """Do as `_test_and_clear` does, in a time that depends only on the projection's size."""
    if test.is_negative:
        size = _test_negatives(test, item, tallies, found, size)
    for at in range(len(rows)):
        slot = max(rows[at] + 1, 0)
        count = tallies[slot]
        tallies[slot] = 0
        if count >= test.min_count and not test.is_negative:
            size = _test_positive(test, item, rows[at], count, found, size)
    return size


@kernel
def find_pairs_in_tallies(test: PairTest, item: int, tallies: Ints, found: Pairs) -> int:
    """Write the surprising pairs of an item whose projection is tallied, and return how many.

    `tallies[other + 1]` is its count with `other`. They are all 0 afterwards.
    """
    return _test_and_clear(test, item, tallies, found, 0)


@kernel
def find_pairs(
    test: PairTest,
    first_item: int,
    projections: Ints,
    begins: Longs,
    sizes: Longs,
    tallies: Ints,
    cursor: Longs,
    found: Pairs,
) -> int:
    """Write the surprising pairs of the items from `first_item` on, and return how many.

    Projection k has `sizes[k]` entries from `begins[k]`. `cursor[0]` is the next k, and stops
    short of the end if `found` may have no room for that item's pairs.
    """
    size = 0
    while cursor[0] < len(sizes) and size + first_item + cursor[0] <= len(found.counts):
        number = cursor[0]
        item = first_item + number
        rows = projections[begins[number] : begins[number] + sizes[number]]
        tally_items(rows, tallies)
        if len(rows) < item:
            size = _test_and_clear_sparse(test, item, rows, tallies, found, size)
        else:
            size = _test_and_clear(test, item, tallies, found, size)
        cursor[0] += 1
    return size
