"""The columns of a report's tables, in the form that `assets/tables.js` reads.

Each column has the text of its cells, and a column of numbers also has keys to sort by.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mrtool.escape import visible
from mrtool.output.html.page import HtmlTable

_NUMBER_WITH_UNIT = re.compile(r"([-+]?\d[\d,.]*(?:e[-+]?\d+)?)(?:%|x| s)?")
_BLANKS = ("", "-")


def text_column(heading: str, texts: Iterable[str]) -> dict[str, Any]:
    """Return a column that sorts by its text."""
    return {"heading": visible(heading), "kind": "text", "cells": list(map(visible, texts))}


def item_column(heading: str, lists: list[list[int]]) -> dict[str, Any]:
    """Return a column of lists of items, which are positions in the table's `names`."""
    return {"heading": heading, "kind": "items", "cells": lists}


def number_column(heading: str, texts: Iterable[str], values: Sequence[float]) -> dict[str, Any]:
    """Return a column that shows `texts` and sorts by `values`.

    Its keys are ranks, as JSON has no infinity. An undefined value has no key.

    >>> number_column("lift", ["inf", "1.5", "-"], [math.inf, 1.5, math.nan])["keys"]
    [1, 0, None]
    """
    ranks = np.unique(values, return_inverse=True)[1].tolist()
    keys = [None if math.isnan(value) else rank for value, rank in zip(values, ranks, strict=True)]
    return text_column(heading, texts) | {"kind": "number", "keys": keys}


def table_from_rows(rows: Sequence[Sequence[str]], left: int = 0) -> HtmlTable:
    """Return a table of a header and rows of text.

    After the first `left` columns, one that holds only numbers and blanks sorts as numbers, and
    one that holds nothing is left out.
    """
    columns = []
    for position, (heading, *texts) in enumerate(zip(*rows, strict=True)):
        values = None if position < left else _parse_numbers(texts)
        if values is None:
            columns.append(text_column(heading, texts))
        elif any(texts):
            columns.append(number_column(heading, texts, values))
    return HtmlTable(columns)


def _parse_numbers(texts: list[str]) -> list[float] | None:
    """Return the number in each text, with NaN for a blank, or None if any text is neither."""
    numerals = []
    for text in texts:
        if match := _NUMBER_WITH_UNIT.fullmatch(text):
            numerals.append(match[1].replace(",", ""))
        elif text in _BLANKS:
            numerals.append("nan")
        else:
            return None
    return list(map(float, numerals))
