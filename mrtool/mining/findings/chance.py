"""How often items would meet by chance, given their popularity and the sizes of the baskets.

Large baskets make everything go with everything, and baskets of one item make everything avoid
everything. So chance here is a shuffle that keeps each basket's size and each item's count. Rasch's
model describes that: each item has a weight, and a basket of s items is drawn with a chance in
proportion to the product of its items' weights. The weights are fitted to the items' counts, and
no basket need be read.

The model gives the expected count e of a pair in closed form. Swapping item i for item j
multiplies a basket's chance by w[j] / w[i], so (n[j] - e) / (n[i] - e) = w[j] / w[i].

Results are *size factors*, which multiply the count that independent items would have. If half of
the baskets have four of 40 equally popular items and the rest have one, a pair is expected about as
often as independence says. With one item or twenty, it is expected 1.8 times as often:

>>> for size in (4, 20):
...     model = ChanceModel.fit(np.full(40, 25 * (size + 1)), Counter({1: 1000, size: 1000}))
...     print(model.pair_factors.round(2).tolist())
[[0.98]]
[[1.77]]
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.kernels.chance import fill_inclusion_chances, fill_surprises

_CLASS_WIDTH = 0.05
"""Items are grouped by this step in their log-odds, and large baskets in their sizes' logs."""
_MAX_EXACT_SIZE = 32
"""A larger basket's items are taken as independent draws, which adds up to 3% to its pairs."""
_MAX_LOG_WEIGHT = 20  # so that the product of `_MAX_EXACT_SIZE` weights is a float
_MAX_STEPS = 40
_DAMPING = 0.8  # Whole steps for all weights at once would overshoot where there are few items.
_TOLERANCE = 1e-3
_TINY = 1e-12


@dataclass(frozen=True)
class ChanceModel:
    """A fitted model. Items of about the same popularity are one *class*."""

    shares: Floats
    """The mean share of the baskets that hold an item of each class, in rising order."""
    sizes: Floats
    size_shares: Floats
    """The share of the baskets that have each of the `sizes`."""
    chances: Floats
    """For each class and size, the chance that such a basket holds a given such item."""
    pair_factors: Floats
    """The size factor of each pair of classes."""

    @classmethod
    def fit(cls, counts: Longs, lengths: Counter[int]) -> "ChanceModel":
        """Fit the model to the items' counts, and to the number of baskets of each length."""
        if not counts.any():
            return cls.fit(np.ones(1, np.int64), Counter({1: 1}))  # Nothing will be asked of it.
        baskets = lengths.total()
        item_shares = counts[counts > 0] / baskets
        shares, members = _bin(item_shares, _log_odds(item_shares), np.ones(len(item_shares)))
        sizes, size_shares = _bin_sizes(lengths)

        log_weights = _log_odds(shares)
        for _ in range(_MAX_STEPS):
            weights = _scale_weights(log_weights, members, sizes)
            chances = _inclusion_chances(weights, members, sizes)
            variances = (chances * (1 - chances)) @ size_shares
            steps = (shares - chances @ size_shares) / np.maximum(variances, _TINY)
            if np.abs(steps).max() < _TOLERANCE:
                break
            log_weights = np.log(weights) + _DAMPING * steps.clip(-1, 1)
        factors = _pair_factors(weights, members, sizes, size_shares, chances)
        return cls(shares, sizes, size_shares, chances, factors)

    def classes_of(self, shares: Floats) -> Ints:
        """Return the nearest class for items that are in these shares of the baskets."""
        log_odds = _log_odds(self.shares)
        bounds = (log_odds[:-1] + log_odds[1:]) / 2
        return np.searchsorted(bounds, _log_odds(shares)).astype(np.int32)

    def itemset_shares(self, classes: Ints) -> Floats:
        """Return about what share of the baskets would hold each itemset, a row of `classes`.

        Each item is drawn from the places that the earlier ones have left in the basket.
        """
        shares = np.broadcast_to(self.size_shares, (len(classes), len(self.sizes)))
        for taken, column in enumerate(classes.T):
            shares = shares * self.chances[column] * np.maximum(0, 1 - taken / self.sizes)
        totals: Floats = shares.sum(axis=1)
        return totals.clip(min=np.finfo(np.float64).tiny)


def surprises(
    baskets: Any, first: NDArray[Any], second: NDArray[Any], both: NDArray[Any], expected: Floats
) -> Floats:
    """Return the surprise of each of some 2x2 tables. `kernels.chance.surprise` defines it."""
    columns = np.broadcast_arrays(baskets, first, second, both, expected)
    out = np.empty(len(both))
    fill_surprises(*(np.array(column, np.float64) for column in columns), out)  # type: ignore[call-arg]
    return out


def _log_odds(shares: Floats) -> Floats:
    return np.log(shares + _TINY) - np.log(1 - shares + _TINY)


def _bin(values: Floats, scale: Floats, amounts: Floats) -> tuple[Floats, Floats]:
    """Group values by `_CLASS_WIDTH` on a scale, and return each group's mean and total amount."""
    bins = ((scale - scale.min()) / _CLASS_WIDTH).astype(np.int64)
    totals = np.bincount(bins, amounts).astype(np.float64)
    is_used = totals > 0
    return np.bincount(bins, amounts * values)[is_used] / totals[is_used], totals[is_used]


def _bin_sizes(lengths: Counter[int]) -> tuple[Floats, Floats]:
    """Return the sizes of baskets above 0, with the large ones grouped, and the share of each."""
    pairs = sorted((size, number) for size, number in lengths.items() if size and number)
    sizes, numbers = np.array(pairs, np.float64).T
    is_large = sizes > _MAX_EXACT_SIZE
    if is_large.any():
        means, totals = _bin(sizes[is_large], np.log(sizes[is_large]), numbers[is_large])
        sizes = np.append(sizes[~is_large], means)
        numbers = np.append(numbers[~is_large], totals)
    return sizes, numbers / lengths.total()


def _scale_weights(log_weights: Floats, members: Floats, sizes: Floats) -> Floats:
    """Return the weights on a scale that suits the exact sizes. Only their ratios matter."""
    middle_size = min(sizes[-1], _MAX_EXACT_SIZE) / 2
    shifted = log_weights + _solve_shifts(log_weights, members, np.array([middle_size]))
    weights: Floats = np.exp(shifted.clip(-_MAX_LOG_WEIGHT, _MAX_LOG_WEIGHT))
    return weights


def _solve_shifts(log_weights: Floats, members: Floats, sizes: Floats) -> Floats:
    """Return what to add to the log-odds of independent draws, for each mean number of items."""
    shifts: Floats = np.log(sizes / (members @ _logistic(log_weights)))
    for _ in range(_MAX_STEPS):
        chances = _logistic(log_weights[:, None] + shifts)
        variances = members @ (chances * (1 - chances))
        steps = (sizes - members @ chances) / np.maximum(variances, _TINY)
        shifts = shifts + steps.clip(-1, 1)
        if np.abs(steps).max() < _TOLERANCE:
            break
    return shifts


def _logistic(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-log_odds))
    return chances


def _inclusion_chances(weights: Floats, members: Floats, sizes: Floats) -> Floats:
    exact_sizes = sizes[sizes <= _MAX_EXACT_SIZE].astype(np.int64)
    width = exact_sizes.max(initial=0) + 1
    exact = np.empty((len(weights), width))
    fill_inclusion_chances(weights, members, np.empty(3 * width), exact.ravel())
    columns = [exact[:, exact_sizes]]
    if len(exact_sizes) < len(sizes):
        log_weights = np.log(weights)
        shifts = _solve_shifts(log_weights, members, sizes[len(exact_sizes) :])
        columns.append(_logistic(log_weights[:, None] + shifts))
    return np.hstack(columns)


def _pair_factors(
    weights: Floats, members: Floats, sizes: Floats, size_shares: Floats, chances: Floats
) -> Floats:
    """Return the size factors, by the closed form in the module's docstring."""
    shares = chances @ size_shares
    independent = np.outer(shares, shares)
    gaps = weights - weights[:, None]
    is_apart = np.abs(gaps) > 1e-9 * weights
    crossed = np.outer(shares, weights)
    both = np.divide(crossed - crossed.T, gaps, out=independent.copy(), where=is_apart)

    # The closed form fails for two items of one class. Their share is what the other classes leave
    # of an item's companions, which in a basket of s items are s - 1.
    companions = np.where(sizes <= _MAX_EXACT_SIZE, sizes - 1, members @ chances - chances)
    np.fill_diagonal(both, 0)
    left = (chances * companions) @ size_shares - both @ members
    np.fill_diagonal(both, np.where(members > 1, left / np.maximum(members - 1, 1), np.nan))
    factors: Floats = both / independent

    # Only an item that the fit did not see, such as a taxonomy's, can share a class of one.
    for alone in np.flatnonzero(members == 1).tolist():
        factors[alone, alone] = factors[alone, alone - 1 if alone else 1] if len(members) > 1 else 1
    return np.maximum(factors, 0)
