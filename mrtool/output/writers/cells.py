"""Users' text in the cells of CSV and TSV, where it must stay text."""

import re
from collections.abc import Iterable

from mrtool.escape import visible
from mrtool.output.writers.text import json_name

MARKS = {"csv": ",", "tsv": "\t"}
_FORMULA = re.compile(r'\s*(?:[="@]|[-+](?!\d*\.?\d*$))|\[')


def cell(text: str, format_name: str) -> str:
    """Text that could start a formula, or that holds a control code, is a JSON list of one."""
    if _FORMULA.match(text) or visible(text) != text:
        text = f"[{json_name(text)}]"
    if format_name == "csv" and ("," in text or '"' in text):
        return '"{}"'.format(text.replace('"', '""'))
    return text


def delimited(rows: Iterable[Iterable[object]], format_name: str) -> str:
    """A small table. None is an empty cell."""

    def spelt(value: object) -> str:
        return (
            cell(value, format_name)
            if isinstance(value, str)
            else ""
            if value is None
            else str(value)
        )

    return "".join(MARKS[format_name].join(map(spelt, row)) + "\n" for row in rows)


def aligned(rows: list[list[str]], left: int = 0) -> list[str]:
    """Lines of a table for a person. The first `left` columns, and the last, are flush left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust] * left + [str.rjust] * (len(widths) - left - 1) + [str.ljust]
    return [
        "  ".join(pad(x, n) for pad, x, n in zip(pads, row, widths, strict=True)).rstrip()
        for row in rows
    ]
