"""The tail of the hypergeometric distribution, against exact arithmetic."""

import math
import random

import numpy as np
import pytest

from mrtool.mining.kernels.fisher import sum_tails

pytestmark = pytest.mark.oracle


def plain_tail_ratio(baskets, first, second, overlap):
    ways = [
        math.comb(second, shared) * math.comb(baskets - second, first - shared)
        for shared in range(overlap, min(first, second) + 1)
    ]
    return sum(ways) / ways[0]


@pytest.mark.parametrize("baskets", [1, 2, 10, 400])
def test_sum_tails(baskets):
    generator = random.Random(baskets)
    tables = []
    for _ in range(50):
        first = generator.randint(0, baskets)
        second = generator.randint(0, baskets)
        mean = math.ceil(first * second / baskets)
        tables.append((first, second, generator.randint(mean, min(first, second))))
    firsts, seconds, overlaps = np.array(tables, np.float64).T.copy()
    ratios = np.empty(len(tables))
    sum_tails(float(baskets), firsts, seconds, overlaps, ratios)
    expected = [plain_tail_ratio(baskets, *table) for table in tables]
    assert ratios.tolist() == pytest.approx(expected, rel=1e-12)
