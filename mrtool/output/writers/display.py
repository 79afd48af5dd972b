"""Names and numbers as a person reads them: in tables, on screens and in reports."""

import math
from collections.abc import Iterable
from itertools import repeat

import numpy as np

from mrtool.engine.arrays import Array, from_numpy
from mrtool.escape import visible
from mrtool.jit import Floats
from mrtool.mining.measures import HOLDOUT_PREFIX
from mrtool.output.phrases import format_p
from mrtool.output.writers.columns import string_array
from mrtool.output.writers.text_formats import json_string

SIDE_HEADINGS = {"antecedent": "if", "consequent": "then", "items": "items"}
UNDEFINED = "-"
DEFAULT_BASKETS = 10_000
"""Supports are rounded as for this many baskets, where the true number is not known."""

_P_VALUES = ("fisher_p", HOLDOUT_PREFIX + "fisher_p")
_DEFAULT_NUMBER_FORMAT = ".3f"
_NUMBER_FORMATS = {
    "count": ",.0f",
    "consequent_groups": ",.0f",
    "confidence": ".1%",
    "lift": ",.2f",
    "value": ",.2f",
    "expected": ",.1f",
    "surprise": ",.1f",
    "leverage": ".5f",
    "conviction": ",.2f",
    "odds_ratio": ",.2f",
    "chi_square": ",.2f",
    "fisher_p": ".1e",
}
"""A measure needs an entry only if three decimals do not suit it."""


def format_item(name: str) -> str:
    """Return an item's name for a list, in quotes if it could be taken for two items or a rule.

    >>> print(format_item("tea"), format_item("salt, fine"))
    tea "salt, fine"
    """
    if ", " in name or "=>" in name:
        return json_string(name)
    return visible(name)


def format_measure(name: str, value: float, baskets: int = DEFAULT_BASKETS) -> str:
    """Return the value of a measure, rounded.

    >>> format_measure("confidence", 2 / 3), format_measure("lift", math.nan)
    ('66.7%', '-')
    """
    if math.isnan(value):
        return UNDEFINED
    if name in _P_VALUES:
        return format_p(value)
    return format(value, number_format(name, baskets))


def format_measure_column(
    name: str, values: Floats, baskets: int = DEFAULT_BASKETS, width: int = 0
) -> Array:
    """Return many values of a measure, rounded and flush right. Each distinct one is spelt once."""
    distinct, positions = np.unique(values, return_inverse=True)
    defined = distinct[~np.isnan(distinct)].tolist()  # NaN sorts last
    texts: Iterable[str]
    if name in _P_VALUES:
        texts = (format_measure(name, value).rjust(width) for value in defined)
    else:
        texts = map(format, defined, repeat(f">{width or ''}{number_format(name, baskets)}"))
    return string_array([*texts, UNDEFINED.rjust(width)]).take(from_numpy(positions))


def align_columns(rows: list[list[str]], left: int = 0) -> list[str]:
    """Return the lines of a table. The first `left` columns, and the last, are flush left.

    >>> align_columns([["a", "1", "x"], ["bb", "22", ""]], left=1)
    ['a    1  x', 'bb  22']
    """
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    last = len(widths) - 1
    lines = []
    for row in rows:
        cells = [
            cell.rjust(width) if left <= position < last else cell.ljust(width)
            for position, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        lines.append("  ".join(cells).rstrip())
    return lines


def number_format(name: str, baskets: int) -> str:
    """Return how a measure is rounded, as a specification for `format`."""
    name = name.removeprefix(HOLDOUT_PREFIX)
    if name == "support":
        # There are enough decimals that one basket is not 0%.
        decimals = max(1, math.ceil(math.log10(max(1, baskets))) - 2)
        return f".{decimals}%"
    return _NUMBER_FORMATS.get(name, _DEFAULT_NUMBER_FORMAT)
