import numpy as np
import pytest

from mrtool.mining.sequences.comparisons import binomial_surprises


@pytest.mark.parametrize("seed", range(10))
def test_the_surprise_bounds_the_tail_of_unequal_trials(seed):
    generator = np.random.default_rng(seed)
    chances = generator.random(generator.integers(1, 60)) ** (seed % 5) / 2
    distribution = np.ones(1)
    for chance in chances:
        distribution = np.convolve(distribution, [1 - chance, chance])
    tails = distribution[::-1].cumsum()[::-1]
    counts = np.arange(len(tails))
    totals = (np.full(len(counts), total) for total in (len(chances), chances.sum()))
    assert (tails <= np.exp(-binomial_surprises(counts, *totals)) * (1 + 1e-9)).all()
