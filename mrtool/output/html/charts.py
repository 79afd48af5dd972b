"""The pieces that charts share. Users' text reaches Plotly only through `label` and `hover`.

Names are never an axis's values. They label the ticks at 0, 1, 2 and so on, so that none is read as
a number or a date, and two that are cut short to the same text stay apart.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from mrtool.escape import visible
from mrtool.output.html.page import Chart

# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines differ in dash too.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
INK, GREY = "#1c2733", "#a9b4bf"
# Each gets steadily darker, so it also reads without colour.
BLUES = [[0, "#f4f8fc"], [0.5, "#6baed6"], [1, "#08306b"]]
SHADES = [[0, "#e8d44d"], [0.33, "#35b779"], [0.67, "#31688e"], [1, "#440154"]]
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;"})
_HOVER_WIDTH, _HOVER_LINES = 56, 3
_ROW_PIXELS, _LETTER_PIXELS = 24, 7


def label(text: str, most: int = 28) -> str:
    """Text that Plotly shows as it is, without its middle if it is long."""
    text = visible(text)
    if len(text) > most:
        tail = most // 3
        text = f"{text[: most - tail - 1]}…{text[-tail:]}"
    return text.translate(_ENTITIES)


def hover(*paragraphs: str) -> str:
    """The same for a tooltip, in a few short lines."""
    lines = []
    for text in (visible(one[: 2 * _HOVER_LINES * _HOVER_WIDTH]) for one in paragraphs):
        if len(text) <= _HOVER_WIDTH:
            lines.append(text)
        else:
            lines += textwrap.wrap(text, _HOVER_WIDTH, max_lines=_HOVER_LINES, placeholder=" …")
    return "<br>".join(line.translate(_ENTITIES) for line in lines)


def rounded(values: Iterable[float]) -> list[float]:
    """To more digits than a chart can show."""
    return [float(f"{value:.6g}") for value in values]


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **more}


def name_axis(names: Sequence[str], title: str = "", most: int = 28) -> dict[str, Any]:
    ticks = [label(name, most) for name in names]
    return axis(title, tickvals=list(range(len(names))), ticktext=ticks, showgrid=False)


def amount_axis(title: str, values: Sequence[float], *, is_share: bool = False) -> dict[str, Any]:
    """For positive values. It is logarithmic if they are far apart."""
    style = {"tickformat": ".3~p" if is_share else ",~r"}
    if max(values) < 20 * min(values):
        return axis(title, **style)
    ticks = "D2" if max(values) < 1000 * min(values) else 1
    return axis(f"{title} (log scale)", type="log", dtick=ticks, minorloglabels="complete", **style)


def colour_bar(title: str, side: str = "right", **more: Any) -> dict[str, Any]:
    return {"title": {"text": title, "side": side}, "thickness": 12, "outlinewidth": 0, **more}


def line(name: str, x: Iterable[float], y: Iterable[float], number: int) -> dict[str, Any]:
    """The line of a series. The first six differ in both colour and dash."""
    style = {"color": COLOURS[number % 6], "dash": DASHES[(number + number // 6) % 6], "width": 2}
    return {
        "mode": "lines",
        "name": label(name, 48),
        "x": rounded(x),
        "y": rounded(y),
        "line": style,
    }


def guide(name: str, x: Sequence[float | None], y: Sequence[float | None]) -> dict[str, Any]:
    """A faint line to compare with."""
    style = {"color": GREY, "width": 1}
    return {"mode": "lines", "name": name, "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def bars(
    names: Sequence[str], values: Sequence[float], texts: Sequence[str], across: dict[str, Any]
) -> Chart:
    """A bar for each name, from the top down, with its value as text."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": rounded(values),
        "y": list(range(len(names))),
        "text": list(map(label, texts)),
        "textposition": "auto",
        "textangle": 0,
        "hovertext": list(map(hover, names, texts)),
        "hoverinfo": "text",
        "marker": {"color": COLOURS[0]},
    }
    down = name_axis(names, most=36) | {"range": [len(names) - 0.5, -0.5]}
    height = max(200, 90 + _ROW_PIXELS * len(names))
    return Chart([trace], {"xaxis": across, "yaxis": down}, height, 200 + label_room(names, 36))


def heat_map(
    rows: Sequence[str],
    columns: Sequence[str],
    titles: tuple[str, str],
    cells: dict[tuple[int, int], tuple[float, str, str]],
    scale: dict[str, Any],
) -> Chart:
    """Each cell has a value, a text and a tooltip. `titles` are of the rows and the columns."""
    values, texts, tips = (
        [
            [cells.get((row, column), (None, "", ""))[part] for column in range(len(columns))]
            for row in range(len(rows))
        ]
        for part in range(3)
    )
    trace = {"type": "heatmap", "z": values, "text": texts, "hovertext": tips, **scale}
    trace |= {"texttemplate": "%{text}", "textfont": {"size": 12 if len(columns) < 16 else 9}}
    trace |= {"hoverinfo": "text", "hoverongaps": False, "xgap": 1, "ygap": 1}
    layout = {
        "xaxis": name_axis(columns, titles[1]),
        "yaxis": name_axis(rows, titles[0], 44) | {"autorange": "reversed"},
    }
    column_pixels = 6 + 6 * max(2, *(len(text) for _, text, _ in cells.values()))
    height = (
        max(18 * len(rows), min(280, 70 * len(rows))) + 90 + math.ceil(label_room(columns) * 0.8)
    )
    return Chart([trace], layout, height, 130 + label_room(rows, 44) + column_pixels * len(columns))


def label_room(names: Sequence[str], most: int = 28) -> int:
    """About how many pixels the longest label takes."""
    return _LETTER_PIXELS * min(most, max(map(len, names)))
