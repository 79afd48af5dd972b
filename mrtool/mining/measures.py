"""The columns of a batch of results, and the interest measures that follow from its counts.

A batch of itemsets has the columns `items` and `count`. A batch of rules has `antecedent`,
`consequent`, `count`, `antecedent_count` and `consequent_count`. An item is a name index (its
position in the run's sorted names), and every list of items is in ascending order. With a holdout,
each count has a twin whose name starts with `holdout_`.

Most measures are not stored. Each is computed when it is needed, from the rule's 2x2 contingency
table. Here 4 of 10 baskets hold the antecedent, 5 the consequent, and 3 both:

>>> table = ContingencyTable(10.0, np.array([4.0]), np.array([5.0]), np.array([3.0]))
>>> CATALOGUE["lift"].formula(table).tolist()
[1.5]

To add a measure, add one `Measure` to `_ENTRIES`. Its test needs the textbook formula, in
`PLAIN_MEASURES` of tests/support/oracle.py.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import to_numpy
from mrtool.jit import Floats
from mrtool.mining.fisher import SMALLEST_P, fisher_p, log_fisher_p

HOLDOUT_PREFIX = "holdout_"
SIDES = {"rules": ("antecedent", "consequent"), "itemsets": ("items",)}
"""The columns that hold lists of items, for each kind of result."""


class BasketTotals(NamedTuple):
    """The numbers of baskets that were mined and that were held out."""

    baskets: int
    held_out: int = 0


class ContingencyTable(NamedTuple):
    """The 2x2 tables of a batch of rules. Each array has a number of baskets for each rule.

    |               | consequent      | no consequent   | total         |
    | antecedent    | both            | antecedent_only | antecedent    |
    | no antecedent | consequent_only | neither         | no_antecedent |
    | total         | consequent      | no_consequent   | baskets       |
    """

    baskets: float
    antecedent: Floats
    consequent: Floats
    both: Floats

    @property
    def antecedent_only(self) -> Floats:
        return self.antecedent - self.both

    @property
    def consequent_only(self) -> Floats:
        return self.consequent - self.both

    @property
    def either(self) -> Floats:
        return self.antecedent + self.consequent - self.both

    @property
    def neither(self) -> Floats:
        return self.baskets - self.antecedent - self.consequent + self.both

    @property
    def no_antecedent(self) -> Floats:
        return self.baskets - self.antecedent

    @property
    def no_consequent(self) -> Floats:
        return self.baskets - self.consequent

    @property
    def determinant(self) -> Floats:
        """This is 0 if the sides are independent, and positive if they meet more often."""
        return self.baskets * self.both - self.antecedent * self.consequent

    @property
    def margin_product(self) -> Floats:
        """This is the product of the two row totals and the two column totals."""
        return self.antecedent * self.no_antecedent * (self.consequent * self.no_consequent)


@dataclass(frozen=True, kw_only=True)
class Measure:
    """An interest measure that results can show, and be filtered and sorted by."""

    name: str
    """The name of its column and its name in options, in lower case with underscores."""
    description: str
    """One sentence for users."""
    formula: Callable[[ContingencyTable], Floats]
    """It may divide by zero: x / 0 is infinite, and 0 / 0 is NaN, which means undefined."""
    lower_is_better: bool = False
    is_share: bool = False
    """Whether users read and type it as a percentage of some baskets."""
    is_unbounded: bool = False
    """Whether it may be as large as the number of baskets, so that a table must leave it room."""
    applies_to_itemsets: bool = False
    """If so, the formula may use only `both`, which is then the itemset's count, and `baskets`."""


# Where it can be, a formula is one division of exact products, so that equal ratios give equal
# floats and therefore tie. The entries are in the order of the columns of `--measures all`.
_ENTRIES = (
    Measure(
        name="count",
        description="The number of baskets that hold all of the items.",
        formula=lambda t: t.both,
        applies_to_itemsets=True,
        is_unbounded=True,
    ),
    Measure(
        name="support",
        description="The share of all baskets that hold all of the items.",
        formula=lambda t: t.both / t.baskets,
        is_share=True,
        applies_to_itemsets=True,
    ),
    Measure(
        name="confidence",
        description="The share of the baskets with the antecedent that also hold the consequent.",
        formula=lambda t: t.both / t.antecedent,
        is_share=True,
    ),
    Measure(
        name="lift",
        description="How many times as often the two sides meet as they would if independent.",
        formula=lambda t: t.baskets * t.both / (t.antecedent * t.consequent),
        is_unbounded=True,
    ),
    Measure(
        name="leverage",
        description="The support, less the support that the rule would have if independent.",
        formula=lambda t: t.determinant / (t.baskets * t.baskets),
    ),
    Measure(
        name="conviction",
        description="How many times as often the rule would be wrong if its sides were unrelated.",
        formula=lambda t: t.antecedent * t.no_consequent / (t.baskets * t.antecedent_only),
        is_unbounded=True,
    ),
    Measure(
        name="certainty",
        description="How much of the way from the consequent's support to 100% the confidence is.",
        formula=lambda t: t.determinant / (t.antecedent * t.no_consequent),
    ),
    Measure(
        name="zhang",
        description="Zhang's measure, from -1 if the sides never meet, through 0 for chance, to 1.",
        formula=lambda t: (
            t.determinant / np.maximum(t.both * t.no_antecedent, t.antecedent * t.consequent_only)
        ),
    ),
    Measure(
        name="jaccard",
        description="The baskets that hold both sides, divided by those that hold either.",
        formula=lambda t: t.both / t.either,
    ),
    Measure(
        name="cosine",
        description="The geometric mean of the confidences of the rule and of its reverse.",
        formula=lambda t: np.sqrt(t.both * t.both / (t.antecedent * t.consequent)),
    ),
    Measure(
        name="kulczynski",
        description="The mean of the confidences of the rule and of its reverse.",
        formula=lambda t: (
            t.both * (t.antecedent + t.consequent) / (2 * t.antecedent * t.consequent)
        ),
    ),
    Measure(
        name="imbalance",
        description="How much the two sides differ in popularity, from 0 for not at all to 1.",
        formula=lambda t: abs(t.antecedent - t.consequent) / t.either,
        lower_is_better=True,
    ),
    Measure(
        name="odds_ratio",
        description="The odds of the consequent with the antecedent, divided by its odds without.",
        formula=lambda t: t.both * t.neither / (t.antecedent_only * t.consequent_only),
        is_unbounded=True,
    ),
    Measure(
        name="phi",
        description="The correlation between the two sides, from -1 to 1.",
        formula=lambda t: t.determinant / np.sqrt(t.margin_product),
    ),
    Measure(
        name="chi_square",
        description="Pearson's chi-square statistic for the independence of the two sides.",
        formula=lambda t: t.baskets * t.determinant**2 / t.margin_product,
        is_unbounded=True,
    ),
    Measure(
        name="fisher_p",
        description="The chance that unrelated sides would meet at least this often.",
        formula=lambda t: fisher_p(t.baskets, t.antecedent, t.consequent, t.both),
        lower_is_better=True,
    ),
)

CATALOGUE: dict[str, Measure] = {entry.name: entry for entry in _ENTRIES}
MEASURES = {
    "rules": tuple(CATALOGUE),
    "itemsets": tuple(entry.name for entry in _ENTRIES if entry.applies_to_itemsets),
}
"""The names of the measures that each kind of result has."""
UNBOUNDED = tuple(entry.name for entry in _ENTRIES if entry.is_unbounded)
SHARES = tuple(entry.name for entry in _ENTRIES if entry.is_share)
LOWER_IS_BETTER = tuple(entry.name for entry in _ENTRIES if entry.lower_is_better)

DEFAULT_MEASURES = {"rules": ("support", "confidence", "lift"), "itemsets": ("support",)}
"""The measures that are always shown, after `count`."""
STORED_MEASURES = ("expected", "surprise")
"""Findings and negative pairs have these too, as columns, since no 2x2 table gives them."""
WEIGHT = "weight"
"""A rule of `--target recommendations` has this column too: what it adds to an item's score."""
CONSEQUENT_GROUPS = "consequent_groups"
"""With a taxonomy, rules have this column: how many of the consequent's items are groups."""
VALUE_MEASURES = ("value", HOLDOUT_PREFIX + "value")
"""These are columns too, which `mining.value` adds only if an option names one of them."""
DESCRIPTIONS = {entry.name: entry.description for entry in _ENTRIES} | {
    "value": "The revenue: the sum of the items' lines, in the baskets that hold all of them."
}
NAMED_MEASURES = (*DESCRIPTIONS, *(HOLDOUT_PREFIX + name for name in DESCRIPTIONS), WEIGHT)
"""Saved rules may have any of these."""
DEFAULT_SORT_MEASURE = {"rules": "lift", "itemsets": "count"}


def compute_measure(name: str, results: pa.RecordBatch, totals: BasketTotals) -> Floats:
    """Return one measure of each result.

    A name that starts with `holdout_` is measured on the held-out baskets. If the batch already
    has a column of that name, as results from a file may, that column is returned.
    """
    if name in results.schema.names:
        return _float_column(results, name)
    with np.errstate(divide="ignore", invalid="ignore"):
        formula = CATALOGUE[name.removeprefix(HOLDOUT_PREFIX)].formula
        return formula(contingency_table(name, results, totals))


def compute_sort_values(name: str, results: pa.RecordBatch, totals: BasketTotals) -> Floats:
    """Return values that sort as a measure does, and also tell the very smallest p-values apart."""
    values = compute_measure(name, results, totals)
    if name.removeprefix(HOLDOUT_PREFIX) != "fisher_p" or name in results.schema.names:
        return values
    is_bound = values <= SMALLEST_P
    if is_bound.any():
        # Their logarithms are negative, so they come before every other p-value.
        baskets, *counts = contingency_table(name, results, totals)
        values[is_bound] = log_fisher_p(baskets, *(column[is_bound] for column in counts))
    return values


def contingency_table(name: str, results: pa.RecordBatch, totals: BasketTotals) -> ContingencyTable:
    """Return the counts that a measure is computed from, in the mined or the held-out baskets."""
    if name.startswith(HOLDOUT_PREFIX):
        prefix, baskets = HOLDOUT_PREFIX, totals.held_out
    else:
        prefix, baskets = "", totals.baskets
    both = _float_column(results, prefix + "count")
    if CATALOGUE[name.removeprefix(prefix)].applies_to_itemsets:
        antecedent = consequent = both  # The batch may have no counts of sides.
    else:
        antecedent = _float_column(results, prefix + "antecedent_count")
        consequent = _float_column(results, prefix + "consequent_count")
    return ContingencyTable(float(baskets), antecedent, consequent, both)


def is_count(name: str) -> bool:
    """Return whether a measure is a whole number."""
    return name.removeprefix(HOLDOUT_PREFIX) in ("count", CONSEQUENT_GROUPS)


def _float_column(results: pa.RecordBatch, name: str) -> Floats:
    return to_numpy(results[name]).astype(np.float64)
