"""Random rows in the form that the search of `compact` reads."""

import numpy as np

from mrtool.classifier.kernels.antecedents import BinnedRows


def random_guide(seed, size=400, real=150):
    """Two numeric and two nominal features, and three classes whose shares depend on them all."""
    random = np.random.default_rng(seed)
    last_bins = np.array([5, 5, 3, 4], np.int32)
    bins = random.integers(last_bins + 2, size=(size, 4)).astype(np.uint8)
    effects = random.normal(size=(4, 7, 3))
    shares = np.exp(sum(effects[at, bins[:, at]] for at in range(4)))
    weights = random.uniform(0.1, 0.6, size)
    targets = shares * (weights / shares.sum(axis=1))[:, None]
    labels = shares[:real].argmax(axis=1).astype(np.int32)
    return BinnedRows(bins, targets, weights, labels, np.array([0, 0, 2, 3], np.int32), last_bins)
