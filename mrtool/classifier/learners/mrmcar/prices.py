"""The price of a condition: the evidence, in nats, that it must bring to earn a place in a rule.

The best of n conditions that are pure noise has about log(n) of evidence. A condition is a choice
of a feature, and then of one of its conditions, so its full price is the logarithm of their product.
A small table pays less. It has little evidence even for rules that are true, and missing those
costs more errors than taking a false one does. `reliability` then discounts the weak rules.
"""

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.kernels.merit import ConditionPrices

MIN_PRICE_SCALE = 0.55
"""The share of the full price that the smallest tables pay."""
HALFWAY_ROWS = 5000
"""A table of this size pays halfway between that and the full price."""


def price_scale(rows: int) -> float:
    """Return the share of the full price that a table of some size pays."""
    return MIN_PRICE_SCALE + (1 - MIN_PRICE_SCALE) * rows / (rows + HALFWAY_ROWS)


def condition_prices(
    rows: EncodedRows, searched: ConditionTable, is_kept: NDArray[np.bool_]
) -> ConditionPrices:
    """Return the prices of the conditions that were kept, out of all that were searched."""
    scale = price_scale(rows.size)
    _, sizes = np.unique(searched.features, return_counts=True)
    prices = scale * np.log(len(sizes) * sizes.repeat(sizes))
    features, starts, sizes = np.unique(searched.features[is_kept], return_index=True, return_counts=True)
    is_nominal = np.array([not rows.schema.features[one].is_numeric for one in features], bool)
    starts, stops = starts[is_nominal], (starts + sizes)[is_nominal]
    return ConditionPrices(prices[is_kept], starts.astype(np.int32), stops.astype(np.int32), scale)
