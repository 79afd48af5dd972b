"""Small charts of text. Each says by its shape all that its colour says."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from rich.text import Text

from mrtool.escape import visible
from mrtool.jit import Floats

SHADES = (("·", "dim"), ("░", "blue"), ("▒", "green"), ("▓", "yellow"), ("█", "red"))
_ACROSS, _UP = " ▏▎▍▌▋▊▉█", " ▁▂▃▄▅▆▇█"


def plain(text: str, style: str = "") -> Text:
    """Users' text, which is never read as markup."""
    return Text(visible(text), style, no_wrap=True, overflow="ellipsis")


def fitted(text: str | Text, width: int, style: str = "", *, right: bool = False) -> Text:
    """Exactly `width` cells, however wide the letters are."""
    cell = plain(text, style) if isinstance(text, str) else text.copy()
    cell.truncate(max(1, width), overflow="ellipsis")
    cell.align("right" if right else "left", max(1, width))
    return cell


def line(*pieces: str | Text | tuple[str, str]) -> Text:
    return Text.assemble(*pieces, no_wrap=True, overflow="crop")


def marks(cells: Iterable[tuple[str, str]]) -> Text:
    """Neighbours that are alike become one span, which is far quicker to draw."""
    return line(*((mark * len(list(run)), style) for (mark, style), run in groupby(cells)))


def heading(title: str, detail: str = "") -> Text:
    return line(plain(title, "bold"), "  " * bool(detail), plain(detail, "dim"))


def bar(fraction: float, width: int, style: str = "cyan") -> Text:
    """Anything above nothing shows."""
    eighths = max(int(fraction > 0), round(8 * width * min(1, max(0, fraction))))
    return Text(("█" * (eighths // 8) + _ACROSS[eighths % 8]).ljust(width)[:width], style)


def gauge(fraction: float, width: int, style: str = "cyan") -> Text:
    filled = max(int(fraction > 0), round(width * min(1, max(0, fraction))))
    return line(("█" * filled, style), ("░" * (width - filled), "dim"))


def shade(fraction: float) -> tuple[str, str]:
    return SHADES[min(len(SHADES) - 1, max(0, math.ceil(fraction * (len(SHADES) - 1))))]


def curve(values: Sequence[float] | Floats, top: float, width: int, height: int) -> list[str]:
    """An area chart, from its top row down."""
    totals = np.append(0, np.cumsum(values))
    edges = np.interp(np.linspace(0, len(values), width + 1), range(len(totals)), totals)
    shares = np.diff(edges) * width / max(1, len(values)) / max(top, 1e-12)
    eighths = np.maximum(shares > 1e-3, np.rint(8 * height * shares)).astype(int)
    return [
        "".join(_UP[level] for level in np.clip(eighths - 8 * row, 0, 8))
        for row in reversed(range(height))
    ]


def beside(left: Iterable[Text], width: int, right: Iterable[Text]) -> list[Text]:
    lefts, rights = list(left), list(right)
    blank = [Text()] * abs(len(lefts) - len(rights))
    pairs = zip(lefts + blank, rights + blank, strict=False)
    return [line(fitted(one, width), other) for one, other in pairs][: max(len(lefts), len(rights))]


def short_count(count: int) -> str:
    """At most six characters."""
    for power, suffix in ((12, "T"), (9, "G"), (6, "M")):
        if count >= 0.9995 * 10**power:
            return f"{count / 10**power:.3g}{suffix}"
    return f"{count:,}" if count < 100_000 else f"{count / 1000:.0f}k"


def short_size(size_bytes: int) -> str:
    """In the units of --memory."""
    power = min(4, (max(1, size_bytes * 1024 // 1000).bit_length() - 1) // 10)
    return f"{size_bytes / 1024**power:.3g}{'BKMGT'[power]}" if size_bytes else "0"


def time_left(seconds: float | None, of: str = "") -> str:
    if seconds is None:
        return ""
    return f"about {duration(seconds) if seconds >= 10 else f'{max(1, round(seconds))} s'} left{of}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} m {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} m"
