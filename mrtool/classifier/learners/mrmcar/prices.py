"""Evidence and its price, both in nats.

The best of n conditions that are pure noise has about log(n) of evidence, so that is what a
condition must bring to earn a place in a rule. It is a choice of a feature, and then of one of its
conditions, so its full price is the logarithm of their product.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.kernels.merit import ConditionPrices
from mrtool.jit import Floats


def condition_prices(
    rows: EncodedRows, searched: ConditionTable, is_kept: NDArray[np.bool_]
) -> ConditionPrices:
    """Return the full prices of the conditions that were kept, out of all that were searched."""
    _, sizes = np.unique(searched.features, return_counts=True)
    prices = np.log(len(sizes) * sizes.repeat(sizes))
    features, starts, sizes = np.unique(
        searched.features[is_kept], return_index=True, return_counts=True
    )
    is_nominal = np.array([not rows.schema.features[one].is_numeric for one in features], bool)
    starts, stops = starts[is_nominal], (starts + sizes)[is_nominal]
    return ConditionPrices(prices[is_kept], starts.astype(np.int32), stops.astype(np.int32))


def log_losses(counts: NDArray[Any]) -> Floats:
    """Return the total log loss of each row of a matrix of class counts, at its own shares.

    >>> log_losses(np.array([[4, 0], [4, 4]])).round(2).tolist()
    [0.0, 5.55]
    """
    return np.asarray(_n_log_n(counts.sum(axis=1)) - _n_log_n(counts).sum(axis=1))


def split_gains(parts: NDArray[Any], wholes: NDArray[Any]) -> Floats:
    """Return the evidence for splitting a part from a whole, for each class against the rest.

    The arguments are class counts, or matrices of them. The result is half of the statistic G.

    >>> split_gains(np.array([4, 0]), np.array([4, 4])).round(2).tolist()
    [5.55, 5.55]
    """
    rests = wholes - parts
    counts = np.empty((3, *rests.shape))
    counts[0], counts[1], counts[2] = wholes, parts, rests
    rows = counts.sum(axis=-1, keepdims=True)
    whole, part, rest = _n_log_n(rows) - _n_log_n(counts) - _n_log_n(rows - counts)
    return np.asarray(whole - part - rest)


def _n_log_n(counts: NDArray[Any]) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, 1e-300)))
