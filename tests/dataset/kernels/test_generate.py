"""The generator's kernels are compared with a plain version that draws the same random numbers."""

import math
import statistics
from bisect import bisect_left
from itertools import pairwise

import numpy as np
import pytest

from mrtool.dataset.generate import draw_patterns
from mrtool.dataset.kernels.generate import GeneratorBuffers, fill_baskets
from mrtool.options.generate import GenerateOptions

pytestmark = pytest.mark.oracle

CASES = [
    GenerateOptions(80, basket_length=10, items=100, patterns=40, pattern_length=4, seed=0),
    GenerateOptions(80, basket_length=2.5, items=12, patterns=7, pattern_length=9, seed=2**62),
    GenerateOptions(20, basket_length=30, items=50, patterns=1, pattern_length=1, seed=2),
    GenerateOptions(2, basket_length=700, items=2000, patterns=9, pattern_length=600, seed=3),
]


def scramble(word):
    word %= 2**64
    for factor in (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D):
        word = (word ^ (word >> 32)) * factor % 2**64
    return word ^ (word >> 32)


class PlainRandom:
    def __init__(self, seed, stream):
        self.key = scramble(scramble(seed ^ 0x243F6A8885A308D3) ^ stream)
        self.counter = 0

    def uniform(self):
        self.counter += 1
        return (scramble(self.key ^ scramble(self.counter)) % 2**52 + 0.5) / 2**52

    def index(self, stop):
        return int(self.uniform() * stop)

    def exponential(self):
        return -math.log(self.uniform())

    def normal(self):
        return math.sqrt(2 * self.exponential()) * math.cos(math.tau * self.uniform())

    def size(self, mean, max_size):
        """Return 1 and the number of arrivals of a Poisson process in a time of `mean - 1`."""
        size = 1
        for start in range(0, math.ceil(mean - 1), 500):
            time = start + self.exponential()
            while time < min(start + 500, mean - 1):
                size += 1
                time += self.exponential()
        return min(size, max_size)


def plain_patterns(parameters):
    """Return each pattern's items, and the cumulative weights and the corruption levels."""
    rng = PlainRandom(parameters.seed, -1)
    sizes = [
        rng.size(parameters.pattern_length, parameters.items) for _ in range(parameters.patterns)
    ]
    itemsets, weights, corruption_levels = [], [], []
    previous = []
    total_weight = 0
    for size in sizes:
        inherited = min(int(0.5 * rng.exponential() * size + 0.5), len(previous))
        items = {}
        while len(items) < size:
            pool = previous if len(items) < inherited else range(parameters.items)
            items.setdefault(pool[rng.index(len(pool))])
        previous = list(items)
        itemsets.append(previous)
        total_weight += rng.exponential()
        weights.append(total_weight)
        corruption_levels.append(min(0.5 + math.sqrt(0.1) * rng.normal(), 0.95))
    return itemsets, weights, corruption_levels


def plain_baskets(parameters, stream):
    itemsets, weights, corruption_levels = plain_patterns(parameters)
    rng = PlainRandom(parameters.seed, stream)

    def corrupted_pattern():
        pattern = bisect_left(weights, rng.uniform() * weights[-1])
        items = list(itemsets[pattern])
        while items and rng.uniform() < corruption_levels[pattern]:
            items[rng.index(len(items))] = items[-1]
            items.pop()
        return items

    baskets = []
    pending = []
    for _ in range(parameters.baskets):
        size = rng.size(parameters.basket_length, parameters.items)
        basket = set()
        fruitless_draws = 0
        while len(basket) < size and (fruitless_draws < 64 or not basket):
            if not pending:
                pending = corrupted_pattern()
            if basket and len(basket) + len(pending) > size and rng.uniform() < 0.5:
                break
            fruitless_draws = fruitless_draws + 1 if basket.issuperset(pending) else 0
            basket.update(pending)
            pending = []
        baskets.append(sorted(basket))
    return baskets


def as_lists(offsets, items):
    return [items[start:end].tolist() for start, end in pairwise(offsets)]


def kernel_baskets(parameters, stream, capacity=100_000):
    """Return a block of baskets, or None if the capacity was too small."""
    patterns = draw_patterns(parameters)
    buffers = GeneratorBuffers(
        random=np.empty(2, np.int64),
        stamps=np.zeros(parameters.items, np.int32),
        drawn=np.empty(np.diff(patterns.offsets).max(), np.int32),
        offsets=np.empty(parameters.baskets + 1, np.int32),
        items=np.empty(capacity, np.int32),
    )
    filled = fill_baskets(patterns, parameters.seed, stream, parameters.basket_length, buffers)
    if filled == -1:
        return None
    assert filled == buffers.offsets[-1]
    return as_lists(buffers.offsets, buffers.items)


@pytest.mark.parametrize("parameters", CASES)
def test_patterns_are_those_of_the_plain_version(parameters):
    itemsets, weights, corruption_levels = plain_patterns(parameters)
    patterns = draw_patterns(parameters)
    assert as_lists(patterns.offsets, patterns.items) == itemsets
    assert patterns.cumulative_weights.tolist() == pytest.approx(weights)
    assert patterns.corruption_levels.tolist() == pytest.approx(corruption_levels)


@pytest.mark.parametrize("stream", [0, 13_107])
@pytest.mark.parametrize("parameters", CASES)
def test_baskets_are_those_of_the_plain_version(parameters, stream):
    assert kernel_baskets(parameters, stream) == plain_baskets(parameters, stream)


@pytest.mark.parametrize("parameters", CASES)
def test_a_basket_is_a_sorted_set_of_the_patterns_items_and_is_never_empty(parameters):
    pattern_items = set(draw_patterns(parameters).items.tolist())
    assert pattern_items <= set(range(parameters.items))
    for basket in kernel_baskets(parameters, stream=0):
        assert basket
        assert basket == sorted(set(basket) & pattern_items)


def test_patterns_have_the_paper_s_distributions():
    patterns = draw_patterns(
        GenerateOptions(1, basket_length=1, items=1000, patterns=20_000, pattern_length=4, seed=0)
    )
    sizes = np.diff(patterns.offsets)
    assert (sizes.min(), sizes.mean(), sizes.var()) == pytest.approx((1, 4, 3), rel=0.05)
    weights = np.diff(patterns.cumulative_weights)
    assert (weights.mean(), weights.std()) == pytest.approx((1, 1), rel=0.05)
    assert statistics.median(patterns.corruption_levels) == pytest.approx(0.5, abs=0.02)
    assert patterns.corruption_levels.max() == 0.95


def test_a_buffer_that_is_too_short_is_reported():
    assert kernel_baskets(CASES[0], stream=0, capacity=100) is None
