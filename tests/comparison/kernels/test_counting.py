"""The kernels of `compare`, against plain Python."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from mrtool.comparison.kernels import counting
from mrtool.comparison.tallies import index_arrays, load_index
from mrtool.engine.arrays import offsets_of

pytestmark = pytest.mark.oracle
ITEMSETS = [{0}, set(), {1, 2}, {1}, {0, 3, 4}, {3, 4}]
generator = random.Random(0)
ROWS = [
    (
        set(generator.sample(range(6), generator.randrange(7))),
        generator.randint(1, 3),
        n % 3,
        n // 7,
    )
    for n in range(90)
]
"""The items, weight, segment and customer of each basket."""


def index():
    matrix = np.array([[*one, -1, -1, -1][:3] for one in ITEMSETS], np.int32)
    dataset = SimpleNamespace(counts=np.arange(6))
    return load_index(
        index_arrays(matrix, SimpleNamespace(dataset=dataset, large_item=SimpleNamespace(item=6)))
    )


def batch(rows):
    baskets, weights, segments, _ = zip(*rows, strict=True)
    sizes = np.int32([len(basket) for basket in baskets])
    items = np.int32([item for basket in baskets for item in basket])
    return counting.SegmentedBatch(
        np.int32(offsets_of(sizes)), items, np.int64(weights), np.int32(segments), sizes
    )


def count(itemset, segments, rows=ROWS):
    return sum(weight for items, weight, one, _ in rows if itemset <= items and one in segments)


def test_itemsets_are_tallied_by_segment_and_size():
    by_segment, by_size = np.zeros((6, 3), np.int64), np.zeros((6, 7), np.int64)
    counting.tally_itemsets(index(), batch(ROWS), by_segment.ravel(), by_size.ravel())
    assert by_segment.tolist() == [[count(x, [s]) * bool(x) for s in range(3)] for x in ITEMSETS]
    of_size = [[row for row in ROWS if len(row[0]) == size] for size in range(7)]
    assert by_size.tolist() == [
        [count(x, range(3), r) * bool(x) for r in of_size] for x in ITEMSETS
    ]


@pytest.mark.parametrize(("baseline", "others"), [(counting.THE_REST, [1, 2]), (2, [2])])
def test_variances_add_up_the_customers_across_batches(baseline, others):
    def counts(rows):
        return np.array([[count(x, side, rows) for side in ([0], others)] for x in ITEMSETS])

    totals, expected = counts(ROWS), np.zeros(3)
    hits, baskets = totals[::2], totals[1::2]
    for customer in range(13):
        own = counts([row for row in ROWS if row[3] == customer])
        usual = (hits - own[::2] + own[1::2] * (hits / baskets)[:, ::-1]) / baskets
        expected += (np.diff((own[::2] - usual * own[1::2]) / baskets)[:, 0] / 0.1) ** 2

    contrasts = counting.Contrasts(
        np.zeros(3, np.int32), baseline, np.uint8([0, 1, 1]), totals.ravel(), np.full(3, 0.1), 999
    )
    tally = counting.CustomerTally(*(np.zeros(size, np.int64) for size in (1, 12, 3)))
    variances = np.zeros(3, np.int64)
    for rows in (ROWS[:40], ROWS[40:]):
        customers = np.int64([row[3] for row in rows])
        counting.tally_customers(index(), batch(rows), customers, contrasts, tally, variances)
    counting.close_last_customer(contrasts, tally, variances)
    assert variances / counting.VARIANCE_UNIT == pytest.approx(expected)
