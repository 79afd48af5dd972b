from collections import Counter

import numpy as np
import pytest

from mrtool.mining.findings.chance import ChanceModel
from tests.support.shops import count_of, random_shop, shuffled


def fitted(shop):
    counts = Counter(item for basket in shop for item in basket)
    model = ChanceModel.fit(np.array(list(counts.values())), Counter(map(len, shop)))

    def expected(one, other):
        first, second = model.classes_of(np.array([counts[one], counts[other]]) / len(shop))
        return counts[one] * counts[other] / len(shop) * model.pair_factors[first, second]

    return expected


@pytest.mark.parametrize(
    ("items", "median_size", "spread"), [(5, 1.2, 0.5), (12, 2, 0.6), (150, 8, 1.3)]
)
def test_expected_counts_are_the_means_of_shuffles(items, median_size, spread):
    shop = random_shop(1, 1000, items, median_size, spread)
    expected = fitted(shop)
    shuffles = [shuffled(shop, 0)]
    for seed in range(1, 20):
        shuffles.append(shuffled(shuffles[-1], seed, trades_per_basket=2))
    for pair in [("i0", "i1"), ("i0", "i4"), ("i2", "i3")]:
        counts = [count_of(pair, one) for one in shuffles]
        standard_error = np.std(counts) / len(counts) ** 0.5
        assert expected(*pair) == pytest.approx(np.mean(counts), rel=0.01, abs=4 * standard_error)


@pytest.mark.parametrize(
    "shop",
    [
        [{"a"}, {"b"}] * 9,
        [{"a", "b", "c"}] * 9,
        [set(range(100))] * 5 + [set(range(99))] * 5,
        [{*range(40), 40 + number % 7} for number in range(50)] + [set()],
        [set(range(5000)), {1, 2}, {1}, {3}],
    ],
)
def test_extreme_shops_have_finite_factors(shop):
    counts = Counter(item for basket in shop for item in basket)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        model = ChanceModel.fit(np.array(list(counts.values())), Counter(map(len, shop)))
    assert np.isfinite(model.pair_factors).all()
