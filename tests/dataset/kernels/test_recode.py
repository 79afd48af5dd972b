import random
from collections import Counter
from itertools import accumulate, chain, pairwise

import numpy as np
import pytest

from mrtool.dataset.kernels.recode import deduplicate_items, number_pairs, translate

pytestmark = [pytest.mark.oracle, pytest.mark.parametrize("seed", range(10))]


def test_translate_is_indexing_and_stops_at_an_unknown_item(seed):
    rng = np.random.default_rng(seed)
    id_map = rng.integers(-1, 100, 20, np.int32)
    items = rng.integers(0, 20, 50, np.int32)
    translated = np.empty_like(items)
    assert translate(items, id_map, translated) == 50
    assert translated.tolist() == id_map[items].tolist()
    for unknown in (-1, 20):
        items[seed] = unknown
        assert translate(items, id_map, translated) == seed


def test_deduplicate_items_keeps_first_occurrences_over_several_batches(seed):
    rng = random.Random(seed)
    stamps = np.zeros(8, np.int64)
    counts = np.zeros(8, np.int64)
    expected_counts = Counter()
    baskets_seen = 0
    for _ in range(3):
        baskets = [rng.choices(range(-1, 8), k=rng.randrange(9)) for _ in range(rng.randrange(20))]
        expected = [[item for item in dict.fromkeys(basket) if item >= 0] for basket in baskets]
        expected_counts.update(chain(*expected))
        offsets = np.array([0, *accumulate(map(len, baskets))], np.int32)
        items = np.array(list(chain(*baskets)), np.int32)
        new_offsets, new_items = np.empty_like(offsets), np.empty_like(items)

        filled = deduplicate_items(
            offsets, items, stamps, baskets_seen, counts, new_offsets, new_items
        )

        assert [new_items[start:end].tolist() for start, end in pairwise(new_offsets)] == expected
        assert filled == sum(map(len, expected))
        assert counts.tolist() == [expected_counts[item] for item in range(8)]
        baskets_seen += len(baskets)


def test_number_pairs_numbers_each_column_s_cells_as_they_appear(seed):
    width = 1 + seed % 4
    matrix = np.random.default_rng(seed).integers(0, 6, (9, width), np.int32)
    pairs = {}
    expected_ids = np.empty_like(matrix)
    for column in range(width):
        for row, cell in enumerate(matrix[:, column].tolist()):
            expected_ids[row, column] = pairs.setdefault((cell, column), len(pairs))
    pair_ids, cells, columns = np.empty((3, matrix.size), np.int32)

    count = number_pairs(matrix.ravel(), width, np.full(6, -1, np.int32), pair_ids, cells, columns)

    assert list(zip(cells[:count], columns[:count], strict=True)) == list(pairs)
    assert pair_ids.tolist() == expected_ids.ravel().tolist()
