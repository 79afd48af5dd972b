"""Rules or itemsets as a network: items stand on a ring, and each result is a dot that joins some.

Items are evenly spaced from top to bottom on each side, so their names never overlap. Those that
share results are neighbours, and a dot takes the free spot that is nearest to its items.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mrtool.jit import Floats
from mrtool.output.html.charts import (
    COLOURS,
    GREY,
    INK,
    SHADES,
    colour_bar,
    hover,
    label,
    label_room,
    rounded,
)
from mrtool.output.html.page import Chart

MOST_LINKS, _MOST_ITEMS, _MOST_LINES = 25, 36, 100
_NAME_LETTERS = 24
_SPACING = 0.17  # between dots, where the ring's radius is 1


class NetworkLink(NamedTuple):
    """A result. An itemset has no `targets`."""

    sources: list[int]
    targets: list[int]
    shade: float
    tip: str

    @property
    def items(self) -> list[int]:
        return self.sources + self.targets


class Scale(NamedTuple):
    """What the dots' colours mean. `style` is a number format of Plotly's."""

    title: str
    style: str
    lowest: float | None = None
    highest: float | None = None


def readable(links: Sequence[NetworkLink]) -> list[NetworkLink]:
    """As many of the first as can be read."""
    items: list[int] = []
    for count, link in enumerate(links[:MOST_LINKS]):
        items += link.items
        if len(set(items)) > _MOST_ITEMS or len(items) > _MOST_LINES:
            return list(links[:count])
    return list(links[:MOST_LINKS])


def network(links: list[NetworkLink], names: Sequence[str], scale: Scale) -> Chart:
    order = _neighbourly(links)
    places = dict(zip(order, _ring(len(order)), strict=True))
    spots = _spots([np.mean([places[item] for item in link.items], 0) for link in links])
    placed = list(zip(links, spots, strict=True))
    inward = [(places[item], spot) for link, spot in placed for item in link.sources]
    outward = [(spot, places[item]) for link, spot in placed for item in link.targets]
    arrows = {"symbol": "arrow", "angleref": "previous", "standoff": 6}
    traces = [
        _edges(inward, GREY),
        _edges(outward, COLOURS[4])
        | {"mode": "lines+markers", "marker": arrows | {"size": [0, 10, 0] * len(outward)}},
        _dots(links, spots, scale),
        _items([names[item] for item in order], np.array(list(places.values()))),
    ]
    room = 12 + label_room([names[item] for item in order], _NAME_LETTERS)
    hidden = {"visible": False, "fixedrange": True}
    layout = {
        "xaxis": hidden | {"range": [-1.05, 1.05]},
        "yaxis": hidden | {"range": [-1.05, 1.05]},
        "showlegend": False,
        "margin": {"l": room, "r": room},
    }
    return Chart(traces, layout, 480, 2 * room + 120)


def _neighbourly(links: list[NetworkLink]) -> list[int]:
    """The items, taking next the result that has the most of those which were placed last."""
    order: dict[int, int] = {}
    waiting = list(links)
    while waiting:
        link = max(waiting, key=lambda one: sorted(order.get(x, -1) for x in one.items)[::-1])
        waiting.remove(link)
        for item in link.items:
            order.setdefault(item, len(order))
    return list(order)


def _ring(count: int) -> Floats:
    """Down the right side, and up the left."""
    sides = []
    for sign, size in ((1, (count + 1) // 2), (-1, count // 2)):
        heights = sign * (1 - (2 * np.arange(size) + 1) / size)
        sides.append(np.column_stack([sign * np.sqrt(1 - 0.8 * heights**2), heights]))
    return np.concatenate(sides)


def _spots(centres: list[Floats]) -> Floats:
    """A different point of a honeycomb for each, well inside the ring."""
    rows, columns = np.mgrid[-9:10, -9:10].reshape(2, -1)
    free = _SPACING * np.column_stack([columns + rows % 2 / 2, rows * 0.87])
    free = free[np.hypot(*free.T) < 0.8]
    spots = []
    for centre in centres:
        nearest = np.hypot(*(free - 0.6 * centre).T).round(9).argmin()
        spots.append(free[nearest])
        free = np.delete(free, nearest, 0)
    return np.array(spots)


def _edges(pairs: list[tuple[Floats, Floats]], colour: str) -> dict[str, Any]:
    x, y = (
        [value for start, end in pairs for value in (*rounded([start[n], end[n]]), None)]
        for n in range(2)
    )
    style = {"color": colour, "width": 1}
    return {"mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def _dots(links: list[NetworkLink], spots: Floats, scale: Scale) -> dict[str, Any]:
    below = {"orientation": "h", "y": 0, "yanchor": "top", "lenmode": "pixels", "len": 220}
    marker = {
        "size": 13,
        "cmin": scale.lowest,
        "cmax": scale.highest,
        "color": rounded(link.shade for link in links),
        "colorscale": SHADES,
        "colorbar": colour_bar(scale.title, "top", tickformat=scale.style, **below),
        "line": {"color": "white", "width": 1},
    }
    return _points(spots, [link.tip for link in links]) | {"mode": "markers", "marker": marker}


def _items(names: list[str], places: Floats) -> dict[str, Any]:
    return _points(places, list(map(hover, names))) | {
        "mode": "markers+text",
        "marker": {"symbol": "square", "size": 9, "color": INK},
        "text": [f" {label(name, _NAME_LETTERS)} " for name in names],
        "textposition": ["middle right" if x > 0 else "middle left" for x in places[:, 0]],
        "cliponaxis": False,
        "meta": {"searches": names},
    }


def _points(places: Floats, tips: list[str]) -> dict[str, Any]:
    x, y = map(rounded, places.T)
    return {"x": x, "y": y, "hovertext": tips, "hoverinfo": "text"}
