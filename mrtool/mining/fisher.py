"""Fisher's exact test, one-sided: the chance of so many baskets in common by luck alone."""

import math

import numpy as np

from mrtool.jit import Floats
from mrtool.mining.kernels.fisher import sum_tails

_LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(64)])


def fisher_p(n: float, a: Floats, b: Floats, c: Floats) -> Floats:
    """P(count >= c), where a and b of n baskets are drawn independently."""
    # The terms fall fast only away from the mean. Below it, the other tail is taken from 1.
    is_high = n * c > a * b
    b, c = np.where(is_high, b, n - b), np.where(is_high, c, a - c + 1)
    is_possible = c <= np.minimum(a, b)
    c = np.minimum(c, np.minimum(a, b))
    margins = (
        _log_factorial(a) + _log_factorial(n - a) + (_log_factorial(b) + _log_factorial(n - b))
    )
    cells = _log_factorial(c) + _log_factorial(n - a - b + c)
    cells += _log_factorial(a - c) + _log_factorial(b - c)
    ratios = np.empty_like(c)
    sum_tails(n, a, b, c, ratios)
    first = np.exp(margins - cells - _log_factorial(np.array([n])))
    tails = np.minimum(1, first * ratios) * is_possible
    return np.where(is_high, tails, 1 - tails)


def _log_factorial(values: Floats) -> Floats:
    x = values + 1
    series = (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
    stirling = (x - 0.5) * np.log(x) - x + math.log(2 * math.pi) / 2 + series
    small = _LOG_FACTORIALS.take(values.astype(np.int64), mode="clip")
    return np.where(values < len(_LOG_FACTORIALS), small, stirling)
