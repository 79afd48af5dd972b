"""Bitsets are read back as rows, and compared with the baskets that they were made from."""

import numpy as np
import pytest

from mrtool.mining.kernels import state
from mrtool.mining.kernels.bitsets import append_bits, words_for
from tests.support.search_driver import (
    KernelSearch,
    dense_baskets,
    encode_rows,
    project_baskets,
    random_rows,
    total_weights,
)

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize("max_weight", [1, 3, 150])
def test_append_bits_gives_each_basket_a_bit(max_weight):
    rows = random_rows(0, 90, 12, 5, max_weight)
    baskets = [items for weight, items in rows for _ in range(weight)]
    n_words = words_for(len(baskets))
    bits = np.zeros(12 * n_words, np.int64)
    next_bit = append_bits(encode_rows(rows[:40]), 0, n_words, bits)
    assert append_bits(encode_rows(rows[40:]), next_bit, n_words, bits) == len(baskets)
    for item, bitset in enumerate(bits.reshape(12, n_words)):
        tids = np.flatnonzero(np.unpackbits(bitset.view(np.uint8), bitorder="little"))
        assert tids.tolist() == [tid for tid, items in enumerate(baskets) if item in items]


def test_words_are_padded_to_whole_vectors():
    assert [words_for(n_bits) for n_bits in (0, 1, 512, 513)] == [0, 8, 8, 16]


@pytest.mark.parametrize("weighted", [False, True])
def test_intersected_bitsets_hold_the_projection(weighted):
    baskets = dense_baskets(0, 1000, 7, 0.7)
    search = KernelSearch(baskets, state.ALL, 20, weighted=weighted)
    depths = set()
    for depth in search.pauses():
        frame = search.read_frame(depth)
        if len(frame.candidates) >= 2:
            depths.add(depth)
            assert search.frame(depth)[state.LAYOUT] == state.BITSETS
            assert (search.frame(depth)[state.SHIFTS_AT] > 0) == weighted
            rows = search.read_bitsets(depth)
            expected = project_baskets(baskets, frame.itemset, frame.candidates)
            assert total_weights(rows, min_length=2) == total_weights(expected, min_length=2)
            for candidate, count in enumerate(frame.counts):
                assert count == sum(candidate in items for _, items in expected)
    assert depths == {1, 2, 3, 4, 5}
