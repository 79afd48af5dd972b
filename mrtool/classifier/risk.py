"""The probabilities of a decision list's rules, from the real rows that each decides."""

import numpy as np

from mrtool.jit import Floats, Ints, Longs

PRIOR_ROWS = 1.0
"""A rule's rows are joined by this many made-up ones, whose classes are in the overall shares."""


def base_rates(class_counts: Longs) -> Floats:
    """Return the share of each class, after Laplace's correction."""
    return np.asarray((class_counts + 1) / (class_counts + 1).sum())


def smoothed_probabilities(counts: Ints | Longs | Floats, class_counts: Longs) -> Floats:
    """Return the m-estimate of each class for each rule, given a matrix of rules by classes.

    A rule that decides no rows gets the base rate, and no class ever gets 0.

    >>> smoothed_probabilities(np.array([[0, 0], [4, 0]]), np.array([74, 24])).tolist()
    [[0.75, 0.25], [0.95, 0.05]]
    """
    smoothed = counts + PRIOR_ROWS * base_rates(class_counts)
    probabilities: Floats = smoothed / smoothed.sum(axis=1, keepdims=True)
    return probabilities
