import math
import random
from itertools import combinations

import numpy as np
import pytest

from mrtool.mining.findings.chance import surprises
from mrtool.mining.kernels.chance import fill_inclusion_chances
from tests.support.shops import plain_surprise

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize("seed", range(10))
def test_inclusion_chances_are_those_of_listing_every_basket(seed):
    generator = random.Random(seed)
    weights = [10 ** generator.uniform(-3, 3) for _ in range(4)]
    members = [generator.randint(1, 3) for _ in weights]
    classes = [number for number, many in enumerate(members) for _ in range(many)]
    width = len(classes) + 1
    out = np.empty((4, width))
    fill_inclusion_chances(
        np.array(weights), np.array(members, float), np.empty(3 * width), out.ravel()
    )
    for size in range(width):
        baskets = list(combinations(range(len(classes)), size))
        odds = [math.prod(weights[classes[item]] for item in basket) for basket in baskets]
        for number in range(4):
            item = classes.index(number)
            chance = sum(x for x, basket in zip(odds, baskets, strict=True) if item in basket)
            assert out[number, size] == pytest.approx(chance / sum(odds))


@pytest.mark.parametrize(
    ("baskets", "first", "second"), [(40, 9, 25), (200, 100, 150), (999, 7, 7), (16, 8, 8)]
)
def test_the_surprise_is_half_of_g_and_bounds_fishers_p(baskets, first, second):
    counts = np.arange(max(0, first + second - baskets), min(first, second) + 1)
    expected = first * second / baskets
    values = surprises(baskets, np.array(first), np.array(second), counts, np.array(expected))
    ways = [math.comb(first, n) * math.comb(baskets - first, second - n) for n in counts.tolist()]
    for at, count in enumerate(counts.tolist()):
        assert values[at] == pytest.approx(plain_surprise(baskets, first, second, count, expected))
        tail = sum(ways[at:] if count >= expected else ways[: at + 1]) / sum(ways)
        assert tail <= 1.2 * math.exp(-values[at])


def test_an_expectation_that_no_table_has_is_no_surprise():
    assert surprises(
        10, np.array(4), np.array(8), np.array([3, 3]), np.array([4.5, 1.5])
    ).tolist() == [0, 0]
