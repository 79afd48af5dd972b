"""The columns of a report's tables, in the form that `assets/columns.js` reads.

Each column has the text of its cells, and a column of numbers also has their values.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from mrtool.escape import visible
from mrtool.output.html.page import HtmlTable
from mrtool.output.phrases import format_count

Role = Literal["side", "family", "evidence"]
"""A side is what `=>` in a search picks out. A family and evidence stand under their row."""

_NUMBER_WITH_UNIT = re.compile(r"([-+]?\d[\d,.]*(?:e[-+]?\d+)?)(?:%|x| s)?")
_BLANKS = ("", "-")
_SIGNIFICANT_DIGITS = 10
_MAX_EXACT_INTEGER = 2**53


def text_column(
    heading: str, texts: Iterable[str], role: Role | None = None, separator: str | None = None
) -> dict[str, Any]:
    """Return a column that sorts by its text. A search splits it into names at any `separator`."""
    cells = list(map(visible, texts))
    column = {"heading": visible(heading), "kind": "text", "cells": cells}
    return column | {"role": role, "separator": separator}


def item_column(heading: str, lists: list[list[int]], role: Role) -> dict[str, Any]:
    """Return a column of lists of items, which are positions in the table's `names`."""
    return {"heading": heading, "kind": "items", "cells": lists, "role": role}


def number_column(
    heading: str, texts: Iterable[str], values: Iterable[float], *, is_share: bool = False
) -> dict[str, Any]:
    """Return a column that shows `texts`, and is sorted, filtered and exported by `values`.

    A reader types a limit in the units that the texts have, so a share becomes a percentage.

    >>> number_column("lift", ["inf", "1.5", "-"], [math.inf, 1.5, math.nan])["values"]
    ['Infinity', 1.5, None]
    >>> number_column("confidence", ["57.0%"], [0.57], is_share=True)["values"]
    [57.0]
    """
    scale = 100 if is_share else 1
    numbers = [_json_number(scale * value) for value in values]
    return text_column(heading, texts) | {"kind": "number", "values": numbers}


def shortened_note(shown: int, total: int | None, noun: str, which: str = "best") -> str:
    """Return what a search that finds nothing must add, if a table has only some of the rows.

    `total` is None if there may be more rows, but their number is not known.

    >>> shortened_note(10, 2500, "rules")
    'Only the best 10 of 2,500 rules were searched, as this report holds no more.'
    """
    if total is not None and shown >= total:
        return ""
    rows = f"{shown:,} of {format_count(total, noun)}" if total else format_count(shown, noun)
    return f"Only the {which} {rows} were searched, as this report holds no more."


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


def _json_number(value: float) -> float | str | None:
    """JSON has no infinity, so that is the text which JavaScript reads as one. NaN is null."""
    if math.isnan(value):
        return None
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if value == int(value) and abs(value) <= _MAX_EXACT_INTEGER:
        return int(value)
    return float(f"{value:.{_SIGNIFICANT_DIGITS}g}")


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
