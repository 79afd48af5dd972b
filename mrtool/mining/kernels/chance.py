"""What chance would give: Rasch's model for small baskets, and the surprise of a count."""

import math

from mrtool.jit import Floats, helper, kernel

_EMPTY_CELL = 1 / (2 * math.pi)  # With this added, Stirling's formula is right for 0! too.


@helper
def _cell_term(observed: float, expected: float) -> float:
    return observed * math.log(observed / expected) if observed > 0 else 0.0


@helper
def surprise(baskets: float, first: float, second: float, both: float, expected: float) -> float:
    """Return the log-likelihood ratio of a 2x2 table to one with `expected` in place of `both`.

    That is half of the G statistic. The chance of a count at least so far from `expected`, on the
    same side, is then about exp(-surprise) or less. Nearly empty cells make a table likelier than
    that, by a factor that Stirling's formula gives, and so its logarithm is taken off.

    The surprise is 0 if no table with these totals can have the expected count.
    """
    outside = baskets - first - second
    if not max(0.0, -outside) < expected < min(first, second):
        return 0.0
    value = _cell_term(both, expected) + _cell_term(outside + both, outside + expected)
    value += _cell_term(first - both, first - expected)
    value += _cell_term(second - both, second - expected)

    totals = first * (baskets - first) * second * (baskets - second) / baskets
    cells = (both + _EMPTY_CELL) * (outside + both + _EMPTY_CELL)
    cells *= (first - both + _EMPTY_CELL) * (second - both + _EMPTY_CELL)
    squared_factor = totals / (2 * math.pi * cells)
    return value - math.log(squared_factor) / 2 if squared_factor > 1 else value


@kernel
def fill_surprises(
    baskets: Floats, first: Floats, second: Floats, both: Floats, expected: Floats, out: Floats
) -> int:
    """Write the `surprise` of each of some tables."""
    for at in range(len(out)):
        out[at] = surprise(baskets[at], first[at], second[at], both[at], expected[at])
    return 0


@helper
def _multiply(product: Floats, factor: Floats) -> None:
    """Multiply one polynomial by another in place, and drop the terms that it has no room for."""
    for power in range(len(product) - 1, -1, -1):
        total = 0.0
        for part in range(power + 1):
            total += product[power - part] * factor[part]
        product[power] = total


@helper
def _fill_binomial(weight: float, exponent: float, out: Floats) -> None:
    """Write the first terms of (1 + weight * z) ** exponent."""
    out[0] = 1.0
    for power in range(1, len(out)):
        out[power] = out[power - 1] * weight * max(0.0, exponent - power + 1) / power


@kernel
def fill_inclusion_chances(weights: Floats, members: Floats, buffer: Floats, out: Floats) -> int:
    """Write the chance that a basket of each size holds a given item of each class.

    Class c has `members[c]` items of the weight `weights[c]`, and a basket's chance among those of
    its size is in proportion to the product of its items' weights. So the term of z ** s in the
    product of (1 + weight * z) over all items is the total weight of the baskets of size s. The
    same product without one item gives those that can take that item.

    `out` has a row for each class, with the sizes from 0. `buffer` is as long as three rows.
    """
    width = len(out) // len(weights)
    before = buffer[:width]
    after = buffer[width : 2 * width]
    factor = buffer[2 * width : 3 * width]
    _fill_binomial(0.0, 0.0, before)
    _fill_binomial(0.0, 0.0, after)
    for number in range(len(weights)):
        row = out[number * width : (number + 1) * width]
        _fill_binomial(weights[number], members[number] - 1, row)
        _multiply(row, before)
        _fill_binomial(weights[number], members[number], factor)
        _multiply(before, factor)

    totals = before
    for number in range(len(weights) - 1, -1, -1):
        row = out[number * width : (number + 1) * width]
        _multiply(row, after)
        for size in range(width - 1, 0, -1):
            row[size] = weights[number] * row[size - 1] / totals[size]
        row[0] = 0.0
        _fill_binomial(weights[number], members[number], factor)
        _multiply(after, factor)
    return 0
