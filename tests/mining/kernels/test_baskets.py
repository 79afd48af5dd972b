"""The kernels for sampling and for taxonomies, against plain Python."""

import random

import numpy as np
import pytest

from mrtool.mining.kernels.baskets import add_ancestors, mark_unrelated, shuffle_positions
from tests.support.queries import flatten

pytestmark = pytest.mark.oracle
ITEMS = 12


def plain_scramble(word):
    word %= 2**64
    for multiplier in (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D):
        word = (word ^ (word >> 32)) * multiplier % 2**64
    return word ^ (word >> 32)


def plain_shuffle(seed, size, position):
    base = 2
    while base * base < size:
        base *= 2
    key = plain_scramble(seed + 1)
    while True:
        left, right = divmod(position, base)
        for round_number in range(6):
            left, right = right, left ^ (plain_scramble(key + round_number * 2**32 + right) % base)
        position = left * base + right
        if position < size:
            return position


@pytest.mark.parametrize("size", [1, 2, 4, 5, 16, 17, 300])
@pytest.mark.parametrize("seed", [0, 7, 2**62])
def test_shuffle_positions_is_the_plain_permutation(seed, size):
    positions = np.arange(size)
    shuffle_positions(seed, size, positions)
    assert positions.tolist() == [plain_shuffle(seed, size, position) for position in range(size)]
    assert sorted(positions) == list(range(size))


def random_lists_and_ancestors(seed):
    generator = random.Random(seed)
    lists = [generator.sample(range(ITEMS), generator.randint(0, 4)) for _ in range(60)]
    ancestors = [
        [higher for higher in range(item + 1, ITEMS) if generator.random() < 0.25]
        for item in range(ITEMS)
    ]
    return lists, ancestors


@pytest.mark.parametrize("seed", range(5))
def test_add_ancestors_adds_each_once(seed):
    baskets, ancestors = random_lists_and_ancestors(seed)
    offsets, items = flatten(baskets)
    # The batch is a slice that leaves out the first basket, so its offsets need not start at 0.
    with_repeats = [
        [added for item in basket for added in (item, *ancestors[item])] for basket in baskets[1:]
    ]
    out_offsets = np.empty(len(baskets), np.int32)
    out_items = np.empty(sum(map(len, with_repeats)), np.int32)
    is_present = np.zeros(ITEMS, np.uint8)
    size = add_ancestors(
        offsets[1:], items, *flatten(ancestors), is_present, out_offsets, out_items
    )

    expected_offsets, expected_items = flatten([dict.fromkeys(row) for row in with_repeats])
    assert out_offsets.tolist() == expected_offsets.tolist()
    assert out_items[:size].tolist() == expected_items.tolist()
    assert not is_present.any()


@pytest.mark.parametrize("seed", range(5))
def test_mark_unrelated_finds_an_item_with_its_ancestor(seed):
    itemsets, ancestors = random_lists_and_ancestors(seed)
    is_present = np.zeros(ITEMS, np.uint8)
    is_unrelated = np.empty(len(itemsets), np.uint8)
    mark_unrelated(*flatten(itemsets), *flatten(ancestors), is_present, is_unrelated)
    expected = [all(set(items).isdisjoint(ancestors[item]) for item in items) for items in itemsets]
    assert set(expected) == {True, False}
    assert is_unrelated.tolist() == expected
    assert not is_present.any()
