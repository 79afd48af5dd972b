"""Lines and small charts of text. Each chart says by its shape all that its colour says."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest
from typing import TypeAlias

import numpy as np
from rich.console import Console
from rich.text import Text

from mrtool.escape import visible
from mrtool.jit import Floats

Mark: TypeAlias = tuple[str, str]
"""Some text, most often one character, and its style."""

SHADES = (("·", "dim"), ("░", "blue"), ("▒", "green"), ("▓", "yellow"), ("█", "red"))
"""The marks for a share, from none to all."""
_MEASURING_CONSOLE = Console()
_EIGHTHS_ACROSS = " ▏▎▍▌▋▊▉█"
_EIGHTHS_UP = " ▁▂▃▄▅▆▇█"


def plain(text: str, style: str = "") -> Text:
    """Return a user's text, which is never read as markup."""
    return Text(visible(text), style, no_wrap=True, overflow="ellipsis")


def fit(text: str | Text, width: int, style: str = "", *, right: bool = False) -> Text:
    """Return text that is cut or padded to exactly `width` cells, however wide its letters are."""
    cell = plain(text, style) if isinstance(text, str) else text.copy()
    cell.truncate(max(1, width), overflow="ellipsis")
    cell.align("right" if right else "left", max(1, width))
    return cell


def wrap_to_height(text: str, width: int, height: int, style: str = "") -> list[Text]:
    """Return text as exactly `height` lines. If it needs more, the last ends in an ellipsis."""
    lines = list(Text(text, style).wrap(_MEASURING_CONSOLE, max(1, width)))
    if len(lines) > height:
        lines[height - 1] = fit(Text(" ").join(lines[height - 1 :]), width, style)
    return (lines + [Text()] * height)[:height]


def line(*pieces: str | Text | Mark) -> Text:
    """Return pieces joined into one line, which never wraps."""
    return Text.assemble(*pieces, no_wrap=True, overflow="crop")


def join_marks(marks: Iterable[Mark]) -> Text:
    """Return a line of marks. Equal neighbours become one span, which is far quicker to draw."""
    return line(*((text * len(list(equals)), style) for (text, style), equals in groupby(marks)))


def heading(title: str, detail: str = "") -> Text:
    """Return a bold title, followed by any dim detail."""
    return line(plain(title, "bold"), "  " if detail else "", plain(detail, "dim"))


def bar(fraction: float, width: int, style: str = "cyan") -> Text:
    """Return a bar that is exact to an eighth of a cell. Any fraction above 0 shows.

    >>> bar(0.625, 4).plain
    '██▌ '
    """
    full_cells, eighths = divmod(_filled_steps(fraction, 8 * width), 8)
    text = "█" * full_cells + _EIGHTHS_ACROSS[eighths]
    return Text(text.ljust(width)[:width], style)


def gauge(fraction: float, width: int, style: str = "cyan") -> Text:
    """Return a bar of whole cells, with a track for the rest. Any fraction above 0 shows.

    >>> gauge(0.01, 4).plain
    '█░░░'
    """
    filled = _filled_steps(fraction, width)
    return line(("█" * filled, style), ("░" * (width - filled), "dim"))


def progress_line(title: str, fraction: float, remark: str, width: int) -> Text:
    """Return a line with a title, a gauge, a percentage and a remark."""
    filled = gauge(fraction, max(5, width - 68), "green")
    return line(fit(title, 23, "bold"), filled, f" {fraction:4.0%}  {remark}")


def shade(fraction: float) -> Mark:
    """Return the mark for a share. Only 0 gets the first."""
    darkest = len(SHADES) - 1
    return SHADES[min(darkest, max(0, math.ceil(fraction * darkest)))]


def area_chart(values: Sequence[float] | Floats, top: float, width: int, height: int) -> list[str]:
    """Return the rows of a chart from its top down. Each column is the mean of its values.

    >>> area_chart([0, 1, 2, 4], top=4, width=4, height=2)
    ['   █', ' ▄██']
    """
    totals = np.append(0, np.cumsum(values))
    edges = np.linspace(0, len(values), width + 1)
    column_sums = np.diff(np.interp(edges, range(len(totals)), totals))
    shares = column_sums * width / max(1, len(values)) / max(top, 1e-12)
    min_eighths = np.where(shares > 1e-3, 1, 0)
    eighths = np.maximum(min_eighths, np.rint(8 * height * shares)).astype(int)
    return [
        "".join(_EIGHTHS_UP[level] for level in np.clip(eighths - 8 * row, 0, 8))
        for row in reversed(range(height))
    ]


def side_by_side(left: Iterable[Text], left_width: int, right: Iterable[Text]) -> list[Text]:
    """Return two blocks of lines as one, which is as tall as the taller."""
    pairs = zip_longest(left, right, fillvalue=Text())
    return [line(fit(left_line, left_width), right_line) for left_line, right_line in pairs]


def _filled_steps(fraction: float, steps: int) -> int:
    filled = round(steps * min(1, max(0, fraction)))
    return max(1, filled) if fraction > 0 else 0
