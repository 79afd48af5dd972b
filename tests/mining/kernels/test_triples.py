from itertools import combinations

import numpy as np
import pytest

from mrtool.mining.kernels.triples import Triples, TripleScreen, screen_triples, set_sample_bits
from tests.support.shops import plain_surprise

pytestmark = pytest.mark.oracle


def plain_score(held, triple):
    values = []
    for given in triple:
        one, other = (held[held[:, given], item] for item in triple if item != given)
        expected = one.sum() * other.sum() / len(one)
        both = (one & other).sum()
        is_large = both >= 1.25 * expected
        values.append(plain_surprise(len(one), one.sum(), other.sum(), both, expected) * is_large)
    return sorted(values)[1]


@pytest.mark.parametrize("seed", range(5))
def test_the_screen_passes_the_triples_that_a_plain_one_does(seed):
    held = np.random.default_rng(seed).random((300, 9)) < 0.35
    held[:, 7] |= held[:, 1] & held[:, 4]
    offsets = np.append(0, held.sum(axis=1).cumsum()).astype(np.int32)
    items = np.nonzero(held)[1].astype(np.int32)
    bitsets = np.zeros(8 * 5, np.int64)  # The last item has none.
    set_sample_bits(offsets, items, np.arange(300), 11, np.arange(9, dtype=np.int32), 5, bitsets)

    screen = TripleScreen(bitsets, 5, 8, np.zeros(64), np.ones(8), 5, 1.25, 1.5)
    found = Triples(np.empty(32, np.int32), np.empty(32, np.int32), np.empty(32))
    places, shared = np.empty((2, 5), np.int64)
    scores = {}
    for item in range(8):
        size = screen_triples(screen, item, places, shared, found, np.zeros(1, np.int64))
        scores |= {
            (found.first[at], found.second[at], item): found.scores[at] for at in range(size)
        }

    common = (one for one in combinations(range(8), 3) if held[:, one].all(axis=1).sum() >= 5)
    plain = {triple: plain_score(held, triple) for triple in common}
    assert scores == pytest.approx({triple: x for triple, x in plain.items() if x >= 1.5})
    assert max(scores, key=scores.get) == (1, 4, 7)
