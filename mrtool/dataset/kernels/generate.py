"""Agrawal and Srikant's synthetic baskets (VLDB 1994, section 2.4.3).

Random numbers are a scrambled counter, so a seed gives the same baskets with any library version.
"""

import math
from typing import NamedTuple

from mrtool.jit import Floats, Ints, Longs, helper, kernel, scramble, sort

_CORRELATION = 0.5
_CORRUPTION_MEAN, _CORRUPTION_VARIANCE = 0.5, 0.1
_MOST_CORRUPTION = 0.95  # at 1 a pattern would lose every item, every time
_FRUITLESS_DRAWS = 64  # after which a basket is taken to have all that the patterns can give


class Patterns(NamedTuple):
    """The "maximal potentially frequent itemsets" that baskets are made of."""

    offsets: Longs
    items: Ints
    cumulative_weights: Floats
    corruptions: Floats


@helper
def _start(random: Longs, seed: int, stream: int) -> None:
    random[0] = scramble(scramble(seed ^ 0x243F6A8885A308D3) ^ stream)
    random[1] = 0


@helper
def _uniform(random: Longs) -> float:
    """Between 0 and 1, and never either."""
    random[1] += 1
    return ((scramble(random[0] ^ scramble(random[1])) & (2**52 - 1)) + 0.5) / 2**52


@helper
def _below(random: Longs, bound: int) -> int:
    return min(int(_uniform(random) * bound), bound - 1)


@helper
def _size(random: Longs, mean: float, largest: int) -> int:
    """One more than a Poisson number, so that it is never 0 and still has the mean asked for."""
    size, left = 1, mean - 1
    while left > 0:
        step = min(left, 500.0)  # e to the minus more would underflow
        left -= step
        floor, product = math.exp(-step), _uniform(random)
        while product > floor:
            product *= _uniform(random)
            size += 1
    return min(size, largest)


@kernel
def size_patterns(seed: int, mean: float, items: int, offsets: Longs, random: Longs) -> int:
    """Draw the patterns' sizes, and return their total."""
    _start(random, seed, -1)
    offsets[0] = total = 0
    for pattern in range(1, len(offsets)):
        total += _size(random, mean, items)
        offsets[pattern] = total
    return total


@kernel
def fill_patterns(patterns: Patterns, stamps: Ints, random: Longs) -> int:
    """Draw the patterns' items, partly from the pattern before, and weights and corruptions."""
    offsets, items = patterns.offsets, patterns.items
    weight = 0.0
    for pattern in range(len(offsets) - 1):
        start, end = offsets[pattern], offsets[pattern + 1]
        previous = items[offsets[max(0, pattern - 1)] : start]
        share = -_CORRELATION * math.log(_uniform(random))
        inherited = min(int(share * (end - start) + 0.5), len(previous))
        at = start
        while at < end:
            if at - start < inherited:
                item = previous[_below(random, len(previous))]
            else:
                item = _below(random, len(stamps))
            if stamps[item] != pattern + 1:
                stamps[item] = pattern + 1
                items[at] = item
                at += 1
        weight -= math.log(_uniform(random))
        patterns.cumulative_weights[pattern] = weight
        normal = math.sqrt(-2 * math.log(_uniform(random))) * math.cos(math.tau * _uniform(random))
        corruption = _CORRUPTION_MEAN + math.sqrt(_CORRUPTION_VARIANCE) * normal
        patterns.corruptions[pattern] = min(corruption, _MOST_CORRUPTION)
    return 0


@helper
def _draw_pattern(patterns: Patterns, random: Longs, drawn: Ints) -> int:
    """Pick a pattern by weight, drop some of its items, and return how many are left."""
    weights = patterns.cumulative_weights
    target = _uniform(random) * weights[len(weights) - 1]
    pattern, span = 0, len(weights)
    while span > 1:
        half = span >> 1
        pattern += half if weights[pattern + half - 1] < target else 0
        span -= half
    start = patterns.offsets[pattern]
    size: int = patterns.offsets[pattern + 1] - start
    for at in range(size):
        drawn[at] = patterns.items[start + at]
    while size > 0 and _uniform(random) < patterns.corruptions[pattern]:
        drawn[_below(random, size)] = drawn[size - 1]
        size -= 1
    return size


@kernel
def make_baskets(
    patterns: Patterns,
    seed: int,
    stream: int,
    mean: float,
    stamps: Ints,
    drawn: Ints,
    random: Longs,
    offsets: Ints,
    items: Ints,
) -> int:
    """Fill baskets, each with its items in rising order. Return -1 if `items` is too short."""
    _start(random, seed, stream)
    offsets[0] = filled = waiting = 0
    for basket in range(1, len(offsets)):
        start, fruitless = filled, 0
        end = start + _size(random, mean, len(stamps))
        if end + len(drawn) > len(items):
            return -1
        while filled < end and (fruitless < _FRUITLESS_DRAWS or filled == start):
            waiting = waiting or _draw_pattern(patterns, random, drawn)
            # A pattern that does not fit goes in anyway half the time, else to the next basket.
            if filled > start and filled + waiting > end and _uniform(random) < 0.5:
                break
            fruitless += 1
            for at in range(waiting):
                if stamps[drawn[at]] != basket:
                    stamps[drawn[at]] = basket
                    items[filled] = drawn[at]
                    filled += 1
                    fruitless = 0
            waiting = 0
        sort(items[start:filled])
        offsets[basket] = filled
    return filled
