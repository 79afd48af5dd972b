"""The pieces that charts share. Users' text reaches Plotly only through `label` and `tooltip`.

Names are never an axis's values. They label the ticks at 0, 1, 2 and so on, so that none is read as
a number or a date, and two that are cut short to the same text stay apart.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mrtool.escape import visible
from mrtool.output.html.page import Chart

# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines differ in dash too.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
BLUE = COLOURS[0]
VERMILION = COLOURS[4]
INK = "#1c2733"
GREY = "#a9b4bf"
# Each colour scale gets steadily darker, so it also reads without colour.
BLUES = [[0, "#f4f8fc"], [0.5, "#6baed6"], [1, "#08306b"]]
YELLOW_TO_PURPLE = [[0, "#e8d44d"], [0.33, "#35b779"], [0.67, "#31688e"], [1, "#440154"]]

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;"})
_TOOLTIP_WIDTH = 56
_TOOLTIP_PARAGRAPH_LINES = 3
_LABEL_LENGTH = 28
_BAR_LABEL_LENGTH = 36
_ROW_LABEL_LENGTH = 44
_LEGEND_LABEL_LENGTH = 48
_BAR_PIXELS = 24
_LETTER_PIXELS = 7


class HeatCell(NamedTuple):
    """A cell of a heat map. Its `value` picks its colour, and its `text` is drawn on it."""

    value: float | None
    text: str
    tooltip: str


_EMPTY_CELL = HeatCell(None, "", "")


def label(text: str, max_length: int = _LABEL_LENGTH) -> str:
    """Return text that Plotly shows as it is, without its middle if it is long.

    >>> label("<b>"), label("abcdefghijklmnop", max_length=9)
    ('&lt;b&gt;', 'abcde…nop')
    """
    text = visible(text)
    if len(text) > max_length:
        tail = max_length // 3
        text = f"{text[: max_length - tail - 1]}…{text[-tail:]}"
    return text.translate(_ENTITIES)


def tooltip(*paragraphs: str) -> str:
    """Return text that Plotly shows as it is, with each paragraph in a few short lines."""
    lines = []
    for paragraph in paragraphs:
        # Wrapping is slow, so text that is far too long is cut first, and short text skips it.
        text = visible(paragraph[: 2 * _TOOLTIP_PARAGRAPH_LINES * _TOOLTIP_WIDTH])
        if len(text) <= _TOOLTIP_WIDTH:
            lines.append(text)
        else:
            lines += textwrap.wrap(
                text, _TOOLTIP_WIDTH, max_lines=_TOOLTIP_PARAGRAPH_LINES, placeholder=" …"
            )
    return "<br>".join(line.translate(_ENTITIES) for line in lines)


def label_pixels(names: Sequence[str], max_length: int = _LABEL_LENGTH) -> int:
    """Return about how wide the longest of these labels is."""
    return _LETTER_PIXELS * min(max_length, max(map(len, names)))


def round_values(values: Iterable[float]) -> list[float]:
    """Return values to six digits, which is more than a chart can show."""
    return [float(f"{value:.6g}") for value in values]


def axis(title: str, **attributes: Any) -> dict[str, Any]:
    """Return an axis with a title, and any other attributes of Plotly's."""
    return {"title": {"text": title}, **attributes}


def name_axis(
    names: Sequence[str], title: str = "", max_length: int = _LABEL_LENGTH
) -> dict[str, Any]:
    """Return an axis that has a name at each of 0, 1, 2 and so on."""
    ticks = [label(name, max_length) for name in names]
    return axis(title, tickvals=list(range(len(names))), ticktext=ticks, showgrid=False)


def amount_axis(title: str, values: Sequence[float], *, is_share: bool = False) -> dict[str, Any]:
    """Return an axis for positive values. It is logarithmic if they are far apart."""
    tick_format = ".3~p" if is_share else ",~r"
    if max(values) < 20 * min(values):
        return axis(title, tickformat=tick_format)
    # "D2" puts ticks at 1, 2 and 5 times each power of ten, and 1 only at the powers.
    ticks = "D2" if max(values) < 1000 * min(values) else 1
    return axis(
        f"{title} (log scale)",
        type="log",
        dtick=ticks,
        minorloglabels="complete",
        tickformat=tick_format,
    )


def colour_bar(title: str, side: str = "right", **attributes: Any) -> dict[str, Any]:
    """Return the key to a colour scale, with its title on one `side`."""
    return {"title": {"text": title, "side": side}, "thickness": 12, "outlinewidth": 0} | attributes


def line_trace(name: str, x: Iterable[float], y: Iterable[float], number: int) -> dict[str, Any]:
    """Return the line of the series with this number. The first six differ in colour and dash."""
    cycle, colour = divmod(number, len(COLOURS))
    dash = (colour + cycle) % len(DASHES)
    return {
        "mode": "lines",
        "name": label(name, _LEGEND_LABEL_LENGTH),
        "x": round_values(x),
        "y": round_values(y),
        "line": {"color": COLOURS[colour], "dash": DASHES[dash], "width": 2},
    }


def reference_trace(
    name: str, x: Sequence[float | None], y: Sequence[float | None], colour: str = GREY
) -> dict[str, Any]:
    """Return a faint line to compare with. A None in `x` and `y` breaks it."""
    style = {"color": colour, "width": 1}
    return {"mode": "lines", "name": name, "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def bar_chart(
    names: Sequence[str], values: Sequence[float], texts: Sequence[str], x_axis: dict[str, Any]
) -> Chart:
    """Return a chart with a bar for each name, from the top down, and a text on each bar."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": round_values(values),
        "y": list(range(len(names))),
        "text": list(map(label, texts)),
        "textposition": "auto",
        "textangle": 0,
        "hovertext": list(map(tooltip, names, texts)),
        "hoverinfo": "text",
        "marker": {"color": BLUE},
    }
    y_axis = name_axis(names, max_length=_BAR_LABEL_LENGTH) | {"range": [len(names) - 0.5, -0.5]}
    return Chart(
        [trace],
        {"xaxis": x_axis, "yaxis": y_axis},
        height=max(200, 90 + _BAR_PIXELS * len(names)),
        min_width=200 + label_pixels(names, _BAR_LABEL_LENGTH),
    )


def heat_map(
    cells: dict[tuple[int, int], HeatCell],
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    rows_title: str,
    columns_title: str,
    colour_scale: dict[str, Any],
) -> Chart:
    """Return a heat map of the cells at some (row, column) positions. The others stay empty."""
    grid = [
        [cells.get((row, column), _EMPTY_CELL) for column in range(len(columns))]
        for row in range(len(rows))
    ]
    trace = {
        "type": "heatmap",
        "z": [[cell.value for cell in row] for row in grid],
        "text": [[cell.text for cell in row] for row in grid],
        "hovertext": [[cell.tooltip for cell in row] for row in grid],
        **colour_scale,
        "texttemplate": "%{text}",
        "textfont": {"size": 12 if len(columns) < 16 else 9},
        "hoverinfo": "text",
        "hoverongaps": False,
        "xgap": 1,
        "ygap": 1,
    }
    layout = {
        "xaxis": name_axis(columns, columns_title),
        "yaxis": name_axis(rows, rows_title, _ROW_LABEL_LENGTH) | {"autorange": "reversed"},
    }
    column_pixels = 6 + 6 * max(2, *(len(cell.text) for cell in cells.values()))
    all_rows_pixels = max(18 * len(rows), min(280, 70 * len(rows)))
    slanted_label_pixels = math.ceil(label_pixels(columns) * 0.8)
    return Chart(
        [trace],
        layout,
        height=all_rows_pixels + 90 + slanted_label_pixels,
        min_width=130 + label_pixels(rows, _ROW_LABEL_LENGTH) + column_pixels * len(columns),
    )
