"""Each kernel on rows is compared with a plain version, on lists of weights and items."""

import random

import numpy as np
import pytest

from mrtool.jit import BLOCK
from mrtool.mining.kernels.rows import (
    MAX_WEIGHT,
    IndexedRows,
    index_rows,
    merge_rows,
    merge_table_size,
    project_items,
    rank_rows,
    renumber_rows,
    tally_rows,
)
from tests.support.search_driver import decode_rows, encode_rows, project_rows, random_rows

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize(("n_items", "max_length"), [(8, 4), (60, 40), (500, 450)])
@pytest.mark.parametrize("first_root", [0, 4])
def test_rank_rows(n_items, max_length, first_root):
    generator = random.Random(n_items)
    ranks = [*range(n_items - 2), -1, -1]
    generator.shuffle(ranks)
    lengths = [generator.randint(0, max_length) for _ in range(40)]
    baskets = [generator.sample(range(n_items), length) for length in lengths]
    weights = np.array([generator.choice([1, 2, 2**31 - 1]) for _ in baskets[1:]], np.int32)
    expected = []
    for basket, weight in zip(baskets[1:], weights.tolist(), strict=True):
        row = sorted(ranks[item] for item in basket if ranks[item] >= 0)
        if len(row) >= 2 and row[-1] >= first_root:
            expected.append((weight, tuple(row)))

    offsets = np.cumsum(lengths, dtype=np.int32)  # as in a slice that leaves out the first basket
    items = np.array([item for basket in baskets for item in basket], np.int32)
    rows = np.empty(offsets[-1] - offsets[0] + len(offsets) - 1 + BLOCK, np.int32)
    buffer = np.empty(2 * len(rows), np.int32)
    size = rank_rows(offsets, items, weights, np.array(ranks, np.int32), first_root, buffer, rows)
    assert decode_rows(rows[:size]) == expected


@pytest.mark.parametrize("max_weight", [1, 9])
def test_tally_rows(max_weight):
    rows = random_rows(0, 200, 20, 6, max_weight)
    tallies = np.zeros(21, np.int32)
    assert tally_rows(encode_rows(rows), tallies) == 200
    counts = [sum(weight for weight, items in rows if item in items) for item in range(20)]
    assert tallies.tolist() == [0, *counts]


@pytest.mark.parametrize("keep_short_rows", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_renumber_rows(seed, keep_short_rows):
    rows = random_rows(seed, 100, 12, 6, max_weight=3)
    numbers = {old: new for new, old in enumerate(random.Random(seed).sample(range(12), 7))}
    expected = []
    for weight, items in rows:
        renumbered = tuple(numbers[item] for item in items if item in numbers)
        if keep_short_rows or len(renumbered) >= 2:
            expected.append((weight, renumbered))
    entries = encode_rows(rows)
    renumbering = np.array([numbers.get(item, -1) for item in range(-1, 12)], np.int32)
    size = renumber_rows(entries, renumbering, keep_short_rows)
    assert decode_rows(entries[:size]) == expected


@pytest.mark.parametrize("max_weight", [MAX_WEIGHT, 10])
@pytest.mark.parametrize("n_items", [4, 30])
def test_merge_rows(n_items, max_weight):
    rows = random_rows(0, 500, n_items, 3, max_weight=4)
    expected = []
    latest = {}
    for weight, items in rows:
        if items in latest and expected[latest[items]][0] + weight <= max_weight:
            expected[latest[items]] = (expected[latest[items]][0] + weight, items)
        else:
            latest[items] = len(expected)
            expected.append((weight, items))
    entries = encode_rows(rows, slack=BLOCK)
    table = np.empty(merge_table_size(len(rows)), np.int64)
    size = merge_rows(entries, len(entries) - BLOCK, table, max_weight)
    assert decode_rows(entries[:size]) == expected


@pytest.mark.parametrize("keep_rarer_items", [False, True])
@pytest.mark.parametrize("max_length", [3, 45])
def test_index_rows_and_project_items(max_length, keep_rarer_items):
    n_items = 50
    rows = random_rows(0, 60, n_items, max_length, max_weight=3)
    projections = [project_rows(rows, item, keep_rarer_items) for item in range(n_items)]

    entries = encode_rows(rows, slack=BLOCK)
    size = len(entries) - BLOCK
    index = IndexedRows(entries, np.empty(n_items + 1, np.int32), np.empty(size, np.int32))
    sizes = np.empty(n_items, np.int64)
    n_occurrences = index_rows(index, size, keep_rarer_items, sizes)
    assert n_occurrences == sum(map(len, projections))
    assert np.diff(index.starts).tolist() == [len(projection) for projection in projections]
    assert sizes.tolist() == [len(encode_rows(projection)) for projection in projections]

    first_item = 5
    spaces = sizes[first_item:] + BLOCK
    begins = np.cumsum(spaces) - spaces
    ends = begins.copy()
    out = np.empty(spaces.sum(), np.int32)
    project_items(index, first_item, keep_rarer_items, ends, out)
    written = [decode_rows(out[begin:end]) for begin, end in zip(begins, ends, strict=True)]
    assert written == projections[first_item:]
