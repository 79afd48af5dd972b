"""Fisher's exact test, one-sided: how likely two sides are to share so many baskets by chance.

If the sides of a rule are independent, the number of baskets that hold both has a hypergeometric
distribution, and the p-value is its upper tail. The tail's first term is computed from logarithms
of factorials, and a kernel sums the others as multiples of it.

If two sides are each in 2 of 4 baskets, the chance that they are in the same two is 1 in 6:

>>> two = np.array([2.0])
>>> fisher_p(4.0, two, two, two).round(4).tolist()
[0.1667]
"""

import math

import numpy as np
from numpy.typing import NDArray

from mrtool.jit import Floats
from mrtool.mining.kernels.fisher import sum_tails

SMALLEST_P = 1e-307
"""A lower p-value is given as this bound, which any program can read as a float that is not 0."""

_SMALL_LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(64)])


def fisher_p(baskets: float, antecedent: Floats, consequent: Floats, both: Floats) -> Floats:
    """Return, for each rule, the chance that independent sides share `both` baskets or more."""
    is_above_mean, log_first_terms, ratios = _far_tail(baskets, antecedent, consequent, both)
    tails = np.minimum(1, np.exp(log_first_terms) * ratios)
    return np.maximum(SMALLEST_P, np.where(is_above_mean, tails, 1 - tails))


def log_fisher_p(baskets: float, antecedent: Floats, consequent: Floats, both: Floats) -> Floats:
    """Return the natural logarithm of each p-value, which is right however small that is."""
    is_above_mean, log_first_terms, ratios = _far_tail(baskets, antecedent, consequent, both)
    log_p: Floats = np.minimum(0, log_first_terms + np.log(ratios))
    log_p[~is_above_mean] = np.log1p(-np.exp(log_p[~is_above_mean]))
    return log_p


def p_from_log(log_p: Floats) -> Floats:
    """Return the p-values that have these logarithms, but none below `SMALLEST_P`."""
    return np.maximum(SMALLEST_P, np.exp(log_p))


def _far_tail(
    baskets: float, antecedent: Floats, consequent: Floats, both: Floats
) -> tuple[NDArray[np.bool_], Floats, Floats]:
    """Return whether each count is above the mean, and the tail that leads away from the mean."""
    # Only such a tail's terms fall quickly. So for a count at or below the mean, the p-value is 1
    # less the chance of a lower count. That is an upper tail too: the chance that more baskets
    # than now hold the antecedent without the consequent.
    is_above_mean = baskets * both > antecedent * consequent
    other_side = np.where(is_above_mean, consequent, baskets - consequent)
    min_overlap = np.where(is_above_mean, both, antecedent - both + 1)
    return is_above_mean, *_upper_tail(baskets, antecedent, other_side, min_overlap)


def _upper_tail(
    baskets: float, first: Floats, second: Floats, min_overlap: Floats
) -> tuple[Floats, Floats]:
    """Return the chance that random sets of these two sizes share `min_overlap` baskets or more.

    It comes as the logarithm of the tail's first term, and the ratio of the tail to that term.
    """
    max_overlap = np.minimum(first, second)
    is_possible = min_overlap <= max_overlap
    overlap = np.minimum(min_overlap, max_overlap)

    log_margins = _log_factorial(first) + _log_factorial(baskets - first)
    log_margins += _log_factorial(second) + _log_factorial(baskets - second)
    log_cells = _log_factorial(overlap) + _log_factorial(baskets - first - second + overlap)
    log_cells += _log_factorial(first - overlap) + _log_factorial(second - overlap)
    log_first_terms = log_margins - log_cells - _log_factorial(np.array([baskets]))

    tail_ratios = np.empty_like(overlap)
    sum_tails(baskets, first, second, overlap, tail_ratios)
    return np.where(is_possible, log_first_terms, -np.inf), tail_ratios


def _log_factorial(values: Floats) -> Floats:
    """Return ln(n!) of each value, from a table if it is small and else by Stirling's series."""
    x = values + 1
    series = (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
    stirling = (x - 0.5) * np.log(x) - x + math.log(2 * math.pi) / 2 + series
    small = _SMALL_LOG_FACTORIALS.take(values.astype(np.int64), mode="clip")
    return np.where(values < len(_SMALL_LOG_FACTORIALS), small, stirling)
