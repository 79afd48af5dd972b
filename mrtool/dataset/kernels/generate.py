"""Agrawal and Srikant's synthetic baskets (VLDB 1994, section 2.4.3), the IBM Quest generator.

First come the patterns, which are sets of items that tend to be bought together. Each takes some
of its items from the pattern before, and has a weight and a corruption level. A basket is then
given a size, and is filled with patterns that are picked by weight. A picked pattern loses items
for as long as a uniform number is below its corruption level. So the patterns {1, 4, 7} and {4, 9}
may give the basket [1, 4, 9]. No pattern or basket is empty, or repeats an item.

Random numbers are a scrambled counter, so a seed gives the same baskets with any library version.
The array `random` holds that state: the key of a stream, and the counter.
"""

import math
from typing import NamedTuple

from mrtool.jit import Floats, Ints, Longs, helper, kernel, scramble, sort

_KEY = 0
_COUNTER = 1
_PATTERN_STREAM = -1  # A block of baskets has the number of its first basket as its stream.

_CORRELATION = 0.5  # This is the mean share of a pattern that comes from the one before.
_CORRUPTION_MEAN = 0.5
_CORRUPTION_VARIANCE = 0.1
_MAX_CORRUPTION = 0.95  # At 1, a pattern would lose every item every time.
# After this many patterns in a row add nothing, a basket is taken to have all that they can give.
_MAX_FRUITLESS_DRAWS = 64
_MAX_POISSON_STEP = 500.0  # Much above this, exp(-step) would underflow.


class Patterns(NamedTuple):
    """These are the paper's "maximal potentially frequent itemsets", which baskets are made of."""

    offsets: Longs  # Pattern p is items[offsets[p]:offsets[p + 1]].
    items: Ints
    cumulative_weights: Floats
    corruption_levels: Floats


class GeneratorBuffers(NamedTuple):
    """These arrays are the scratch space and the output of `fill_baskets`."""

    random: Longs
    stamps: Ints  # For each item, this is the last basket that took it. It must start as zeros.
    drawn: Ints  # This has the capacity for the longest pattern.
    offsets: Ints  # Basket b will be items[offsets[b]:offsets[b + 1]].
    items: Ints


@helper
def _seed_stream(random: Longs, seed: int, stream: int) -> None:
    random[_KEY] = scramble(scramble(seed ^ 0x243F6A8885A308D3) ^ stream)
    random[_COUNTER] = 0


@helper
def _draw_uniform(random: Longs) -> float:
    """Draw a number that is strictly between 0 and 1."""
    random[_COUNTER] += 1
    bits = scramble(random[_KEY] ^ scramble(random[_COUNTER])) & (2**52 - 1)
    return (bits + 0.5) / 2**52


@helper
def _draw_index(random: Longs, stop: int) -> int:
    """Draw a number from `range(stop)`."""
    return min(int(_draw_uniform(random) * stop), stop - 1)


@helper
def _draw_exponential(random: Longs) -> float:
    """Draw from the exponential distribution with mean 1."""
    return -math.log(_draw_uniform(random))


@helper
def _draw_normal(random: Longs) -> float:
    """Draw from the standard normal distribution, by the Box-Muller transform."""
    radius = math.sqrt(2 * _draw_exponential(random))
    return radius * math.cos(math.tau * _draw_uniform(random))


@helper
def _draw_size(random: Longs, mean: float, max_size: int) -> int:
    """Draw one more than a Poisson number, so that it is never 0 and still has the given mean.

    This is Knuth's method of multiplying uniform numbers. A large mean is taken in steps.
    """
    size = 1
    mean_left = mean - 1
    while mean_left > 0:
        step = min(mean_left, _MAX_POISSON_STEP)
        mean_left -= step
        threshold = math.exp(-step)
        product = _draw_uniform(random)
        while product > threshold:
            product *= _draw_uniform(random)
            size += 1
    return min(size, max_size)


@kernel
def draw_pattern_sizes(
    seed: int, mean_size: float, item_count: int, offsets: Longs, random: Longs
) -> int:
    """Seed `random`, fill the patterns' offsets, and return the sum of their sizes."""
    _seed_stream(random, seed, _PATTERN_STREAM)
    total = 0
    offsets[0] = 0
    for pattern in range(1, len(offsets)):
        total += _draw_size(random, mean_size, item_count)
        offsets[pattern] = total
    return total


@helper
def _fill_pattern_items(patterns: Patterns, pattern: int, stamps: Ints, random: Longs) -> None:
    """Draw a pattern's items: first some from the pattern before, and then the rest from all."""
    offsets, items = patterns.offsets, patterns.items
    start, end = offsets[pattern], offsets[pattern + 1]
    previous = items[offsets[max(0, pattern - 1)] : start]
    inherited_share = _CORRELATION * _draw_exponential(random)
    inherited = min(int(inherited_share * (end - start) + 0.5), len(previous))
    at = start
    while at < end:
        if at - start < inherited:
            item = previous[_draw_index(random, len(previous))]
        else:
            item = _draw_index(random, len(stamps))
        if stamps[item] != pattern + 1:
            stamps[item] = pattern + 1
            items[at] = item
            at += 1


@kernel
def fill_patterns(patterns: Patterns, stamps: Ints, random: Longs) -> int:
    """Draw the items, weights and corruption levels of patterns whose offsets are set.

    `stamps` has a zero for each item, and `random` is as `draw_pattern_sizes` left it.
    """
    total_weight = 0.0
    for pattern in range(len(patterns.offsets) - 1):
        _fill_pattern_items(patterns, pattern, stamps, random)
        total_weight += _draw_exponential(random)
        patterns.cumulative_weights[pattern] = total_weight
        corruption = _CORRUPTION_MEAN + math.sqrt(_CORRUPTION_VARIANCE) * _draw_normal(random)
        patterns.corruption_levels[pattern] = min(corruption, _MAX_CORRUPTION)
    return 0


@helper
def _pick_by_weight(cumulative_weights: Floats, random: Longs) -> int:
    """Draw a pattern by weight, with a binary search whose steps compile to no branch."""
    target = _draw_uniform(random) * cumulative_weights[len(cumulative_weights) - 1]
    pattern = 0
    span = len(cumulative_weights)
    while span > 1:
        half = span >> 1
        pattern += half if cumulative_weights[pattern + half - 1] < target else 0
        span -= half
    return pattern


@helper
def _draw_corrupted_pattern(patterns: Patterns, random: Longs, drawn: Ints) -> int:
    """Copy a random pattern to `drawn`, drop some of its items, and return how many are left."""
    pattern = _pick_by_weight(patterns.cumulative_weights, random)
    start = patterns.offsets[pattern]
    size: int = patterns.offsets[pattern + 1] - start
    for at in range(size):
        drawn[at] = patterns.items[start + at]
    while size > 0 and _draw_uniform(random) < patterns.corruption_levels[pattern]:
        drawn[_draw_index(random, size)] = drawn[size - 1]
        size -= 1
    return size


@kernel
def fill_baskets(
    patterns: Patterns, seed: int, stream: int, mean_size: float, buffers: GeneratorBuffers
) -> int:
    """Fill a block of baskets, each with its items in rising order.

    Return the number of items that were written, or -1 if `buffers.items` is too short.
    """
    random, stamps, drawn, offsets, items = buffers
    _seed_stream(random, seed, stream)
    offsets[0] = 0
    filled = 0
    pending = 0  # This many items of `drawn` have yet to go into a basket.
    for basket in range(1, len(offsets)):
        start = filled
        target_end = start + _draw_size(random, mean_size, len(stamps))
        if target_end + len(drawn) > len(items):
            return -1
        fruitless_draws = 0
        while filled < target_end and (fruitless_draws < _MAX_FRUITLESS_DRAWS or filled == start):
            if pending == 0:
                pending = _draw_corrupted_pattern(patterns, random, drawn)
            # A pattern that does not fit goes in anyway half the time, else to the next basket.
            if filled > start and filled + pending > target_end and _draw_uniform(random) < 0.5:
                break
            fruitless_draws += 1
            for at in range(pending):
                item = drawn[at]
                if stamps[item] != basket:
                    stamps[item] = basket
                    items[filled] = item
                    filled += 1
                    fruitless_draws = 0
            pending = 0
        sort(items[start:filled])
        offsets[basket] = filled
    return filled
