"""The shape of results, and the measures that follow from their counts.

A batch of itemsets has `items` and `count`. A batch of rules has `antecedent`, `consequent`,
`count`, `antecedent_count` and `consequent_count`. Items are positions in the run's sorted names,
and every list of them rises. With a holdout, each count has a twin that starts with `holdout_`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import to_numpy
from mrtool.jit import Floats
from mrtool.mining.fisher import fisher_p

HOLDOUT = "holdout_"
SIDES = {"rules": ("antecedent", "consequent"), "itemsets": ("items",)}
USUAL_MEASURES = {"rules": ("support", "confidence", "lift"), "itemsets": ("support",)}
BEST_BY = {"rules": "lift", "itemsets": "count"}
LOWER_IS_BETTER = ("imbalance", "fisher_p")


class Totals(NamedTuple):
    """The baskets that were mined, and those that were held out."""

    baskets: int
    held_out: int = 0


# Of n baskets, a hold the left side, b the right, and c both. Where it can be, a measure is one
# division of exact products, so that equal ratios give equal floats. 0/0 is NaN: undefined.
_FORMULAS: dict[str, Callable[[float, Floats, Floats, Floats], Floats]] = {
    "count": lambda n, a, b, c: c,
    "support": lambda n, a, b, c: c / n,
    "confidence": lambda n, a, b, c: c / a,
    "lift": lambda n, a, b, c: n * c / (a * b),
    "leverage": lambda n, a, b, c: (n * c - a * b) / (n * n),
    "conviction": lambda n, a, b, c: a * (n - b) / (n * (a - c)),
    "certainty": lambda n, a, b, c: (n * c - a * b) / (a * (n - b)),
    "zhang": lambda n, a, b, c: (n * c - a * b) / np.maximum(c * (n - a), a * (b - c)),
    "jaccard": lambda n, a, b, c: c / (a + b - c),
    "cosine": lambda n, a, b, c: np.sqrt(c * c / (a * b)),
    "kulczynski": lambda n, a, b, c: c * (a + b) / (2 * a * b),
    "imbalance": lambda n, a, b, c: abs(a - b) / (a + b - c),
    "odds_ratio": lambda n, a, b, c: c * (n - a - b + c) / ((a - c) * (b - c)),
    "phi": lambda n, a, b, c: (n * c - a * b) / np.sqrt(a * (n - a) * (b * (n - b))),
    "chi_square": lambda n, a, b, c: n * (n * c - a * b) ** 2 / (a * (n - a) * (b * (n - b))),
    "fisher_p": fisher_p,
}
MEASURES = {"rules": tuple(_FORMULAS), "itemsets": ("count", "support")}


def measure(name: str, results: pa.RecordBatch, totals: Totals) -> Floats:
    """One measure of each result. Results that were read from a file may have it already."""
    if name in results.schema.names:
        return to_numpy(results[name]).astype(np.float64)
    prefix = HOLDOUT if name.startswith(HOLDOUT) else ""
    name, baskets = name.removeprefix(prefix), totals.held_out if prefix else totals.baskets

    def counts(column: str) -> Floats:
        return to_numpy(results[prefix + column]).astype(np.float64)

    a = b = c = counts("count")
    if name not in MEASURES["itemsets"]:
        a, b = counts("antecedent_count"), counts("consequent_count")
    with np.errstate(divide="ignore", invalid="ignore"):
        return _FORMULAS[name](float(baskets), a, b, c)


def is_count(name: str) -> bool:
    return name.removeprefix(HOLDOUT) == "count"
