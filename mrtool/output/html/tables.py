"""The columns of tables. Each has the text of its cells, and numbers also have keys to sort by."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mrtool.escape import visible
from mrtool.output.html.page import HtmlTable

_NUMBER = re.compile(r"([-+]?\d[\d,.]*(?:e[-+]?\d+)?)(?:%|x| s)?")
_BLANKS = ("", "-")


def text_column(heading: str, texts: Iterable[str]) -> dict[str, Any]:
    return {"heading": visible(heading), "kind": "text", "cells": list(map(visible, texts))}


def item_column(heading: str, lists: list[list[int]]) -> dict[str, Any]:
    return {"heading": heading, "kind": "items", "cells": lists}


def number_column(heading: str, texts: Iterable[str], values: Sequence[float]) -> dict[str, Any]:
    """Keys are ranks, as JSON has no infinity. An undefined value has none."""
    ranks = np.unique(values, return_inverse=True)[1].tolist()
    keys = [None if math.isnan(x) else rank for x, rank in zip(values, ranks, strict=True)]
    return text_column(heading, texts) | {"kind": "number", "keys": keys}


def table_of(rows: Sequence[Sequence[str]], left: int = 0) -> HtmlTable:
    """From a header and rows of text. After the first `left`, a column may be one of numbers.

    A column with nothing in it is left out.
    """
    columns = []
    for position, (heading, *texts) in enumerate(zip(*rows, strict=True)):
        found = [_NUMBER.fullmatch(text) for text in texts]
        is_numeric = all(one or text in _BLANKS for one, text in zip(found, texts, strict=True))
        if position < left or not is_numeric:
            columns.append(text_column(heading, texts))
        elif any(texts):
            values = [float(one[1].replace(",", "")) if one else math.nan for one in found]
            columns.append(number_column(heading, texts, values))
    return HtmlTable(columns)
