"""The shape of results, and the measures that follow from their counts.

A batch of itemsets has `items` and `count`. A batch of rules has `antecedent`, `consequent`,
`count`, `antecedent_count` and `consequent_count`. Items are positions in the run's sorted names,
and every list of them rises.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import to_numpy
from mrtool.native import Floats

SIDES = {"rules": ("antecedent", "consequent"), "itemsets": ("items",)}
MEASURES = {"rules": ("support", "confidence", "lift"), "itemsets": ("support",)}
BEST_BY = {"rules": "lift", "itemsets": "count"}

# One division of exact products, so that equal ratios give equal floats.
_FORMULAS: dict[str, Callable[[Callable[[str], Floats], int], Floats]] = {
    "count": lambda column, n: column("count"),
    "support": lambda column, n: column("count") / n,
    "confidence": lambda column, n: column("count") / column("antecedent_count"),
    "lift": lambda column, n: (
        n * column("count") / (column("antecedent_count") * column("consequent_count"))
    ),
}


def measure(name: str, results: pa.RecordBatch, baskets: int) -> Floats:
    """One measure of each result."""
    return _FORMULAS[name](lambda column: to_numpy(results[column]).astype(np.float64), baskets)
