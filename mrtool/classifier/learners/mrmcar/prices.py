"""The price of a condition: the evidence, in nats, that it must bring to earn a place in a rule.

The best of n conditions that are pure noise has about log(n) of evidence. A condition is a choice
of a feature, and then of one of its conditions, so its full price is the logarithm of their product.
A small table pays less. It has little evidence even for rules that are true, and missing those
costs more errors than taking a false one does. `reliability` then discounts the weak rules.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.kernels.merit import ConditionPrices
from mrtool.jit import Floats

MIN_PRICE_SCALE = 0.55
"""The share of the full price that the smallest tables pay."""
HALFWAY_ROWS = 5000
"""A table of this size pays halfway between that and the full price."""
LENT_ROWS = 300
MAX_COVERED_WEIGHT = 0.3
MAX_LENDING_ROWS = 3000
"""A small table soon runs out of open rows. So up to this size its covered rows still count as
evidence, at a weight that makes the whole table LENT_ROWS, and is at most MAX_COVERED_WEIGHT."""


class Leniency(NamedTuple):
    """How easily a rule is taken. `Scoring` explains the fields."""

    price_scale: float
    covered_weight: float


STRICT = Leniency(price_scale=1.0, covered_weight=0.0)


def leniency_for(rows: int) -> Leniency:
    """Return the leniency that a table of some size is first given."""
    scale = MIN_PRICE_SCALE + (1 - MIN_PRICE_SCALE) * rows / (rows + HALFWAY_ROWS)
    weight = min(MAX_COVERED_WEIGHT, LENT_ROWS / rows) if rows <= MAX_LENDING_ROWS else 0.0
    return Leniency(scale, weight)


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


def _n_log_n(counts: Floats) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, 1e-300)))
