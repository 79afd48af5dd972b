"""Rules or itemsets as a network: items stand on a ring, and each result is a dot that joins some.

Items are evenly spaced from top to bottom on each side, so their names never overlap. Those that
share results are neighbours, and a dot takes the free spot that is nearest to its items.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mrtool.jit import Floats
from mrtool.output.html import charts
from mrtool.output.html.page import Chart

MAX_LINKS = 25
_MAX_ITEMS = 36
_MAX_EDGES = 100
_NAME_LENGTH = 24
_DOT_SPACING = 0.17  # where the ring's radius is 1


class NetworkLink(NamedTuple):
    """A result, which is drawn as a dot. An itemset has only `sources`, and no `targets`."""

    sources: list[int]
    targets: list[int]
    colour_value: float
    tooltip: str

    @property
    def items(self) -> list[int]:
        return self.sources + self.targets


class ColourKey(NamedTuple):
    """What the dots' colours mean. `tick_format` is a number format of Plotly's."""

    title: str
    tick_format: str
    lowest: float | None = None
    highest: float | None = None


def links_that_fit(links: Sequence[NetworkLink]) -> list[NetworkLink]:
    """Return as many of the first links as make a network that can still be read."""
    fitting = []
    edge_items: list[int] = []
    for link in links[:MAX_LINKS]:
        edge_items += link.items
        if len(set(edge_items)) > _MAX_ITEMS or len(edge_items) > _MAX_EDGES:
            break
        fitting.append(link)
    return fitting


def network_chart(links: list[NetworkLink], names: Sequence[str], key: ColourKey) -> Chart:
    """Return the network of some links, whose items are positions in `names`."""
    items = _order_items(links)
    item_names = [names[item] for item in items]
    ring = _ring_points(len(items))
    item_points = dict(zip(items, ring, strict=True))
    centres = [np.mean([item_points[item] for item in link.items], 0) for link in links]
    dot_points = _place_dots(centres)
    inward = []
    outward = []
    for link, dot in zip(links, dot_points, strict=True):
        inward += [(item_points[item], dot) for item in link.sources]
        outward += [(dot, item_points[item]) for item in link.targets]
    traces = [
        _edges_trace(inward, charts.GREY),
        _arrows_trace(outward),
        _dots_trace(links, dot_points, key),
        _items_trace(item_names, ring),
    ]
    margin = 12 + charts.label_pixels(item_names, _NAME_LENGTH)
    hidden_axis = {"visible": False, "fixedrange": True, "range": [-1.05, 1.05]}
    layout = {
        "xaxis": hidden_axis,
        "yaxis": hidden_axis,
        "showlegend": False,
        "margin": {"l": margin, "r": margin},
    }
    return Chart(traces, layout, height=480, min_width=2 * margin + 120)


def _order_items(links: list[NetworkLink]) -> list[int]:
    """Return the items in their order round the ring, with those of each link close together.

    The link whose items come next is the one that shares the most recently placed items.
    """
    positions: dict[int, int] = {}

    def latest_positions(link: NetworkLink) -> list[int]:
        return sorted((positions.get(item, -1) for item in link.items), reverse=True)

    waiting = list(links)
    while waiting:
        link = max(waiting, key=latest_positions)
        waiting.remove(link)
        for item in link.items:
            positions.setdefault(item, len(positions))
    return list(positions)


def _ring_points(count: int) -> Floats:
    """Return points that go down the right side of the ring, and then up the left."""
    sides = []
    for sign, size in ((1, (count + 1) // 2), (-1, count // 2)):
        heights = sign * (1 - (2 * np.arange(size) + 1) / size)
        sides.append(np.column_stack([sign * np.sqrt(1 - 0.8 * heights**2), heights]))
    return np.concatenate(sides)


def _place_dots(centres: list[Floats]) -> Floats:
    """Return a different point of a honeycomb near each centre, and well inside the ring."""
    rows, columns = np.mgrid[-9:10, -9:10].reshape(2, -1)
    honeycomb = _DOT_SPACING * np.column_stack([columns + rows % 2 / 2, rows * 0.87])
    free = honeycomb[np.hypot(*honeycomb.T) < 0.8]
    points = []
    for centre in centres:
        distances = np.hypot(*(free - 0.6 * centre).T)
        nearest = distances.round(9).argmin()  # rounded, so that ties break alike on any machine
        points.append(free[nearest])
        free = np.delete(free, nearest, 0)
    return np.array(points)


def _edges_trace(edges: list[tuple[Floats, Floats]], colour: str) -> dict[str, Any]:
    """Return one broken line, with three points for each edge: its start, its end and a gap."""
    x: list[float | None] = []
    y: list[float | None] = []
    for start, end in edges:
        x += [*charts.round_values([start[0], end[0]]), None]
        y += [*charts.round_values([start[1], end[1]]), None]
    style = {"color": colour, "width": 1}
    return {"mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def _arrows_trace(edges: list[tuple[Floats, Floats]]) -> dict[str, Any]:
    heads = {
        "symbol": "arrow",
        "angleref": "previous",
        "standoff": 6,
        "size": [0, 10, 0] * len(edges),  # only the end of each edge has one
    }
    return _edges_trace(edges, charts.VERMILION) | {"mode": "lines+markers", "marker": heads}


def _dots_trace(links: list[NetworkLink], points: Floats, key: ColourKey) -> dict[str, Any]:
    below = {"orientation": "h", "y": 0, "yanchor": "top", "lenmode": "pixels", "len": 220}
    marker = {
        "size": 13,
        "cmin": key.lowest,
        "cmax": key.highest,
        "color": charts.round_values(link.colour_value for link in links),
        "colorscale": charts.YELLOW_TO_PURPLE,
        "colorbar": charts.colour_bar(key.title, "top", tickformat=key.tick_format, **below),
        "line": {"color": "white", "width": 1},
    }
    tooltips = [link.tooltip for link in links]
    return _points_trace(points, tooltips) | {"mode": "markers", "marker": marker}


def _items_trace(names: list[str], points: Floats) -> dict[str, Any]:
    return _points_trace(points, list(map(charts.tooltip, names))) | {
        "mode": "markers+text",
        "marker": {"symbol": "square", "size": 9, "color": charts.INK},
        "text": [f" {charts.label(name, _NAME_LENGTH)} " for name in names],
        "textposition": ["middle right" if x > 0 else "middle left" for x in points[:, 0]],
        "cliponaxis": False,
        "meta": {"searches": names},  # what `charts.js` searches for when an item is clicked
    }


def _points_trace(points: Floats, tooltips: list[str]) -> dict[str, Any]:
    return {
        "x": charts.round_values(points[:, 0]),
        "y": charts.round_values(points[:, 1]),
        "hovertext": tooltips,
        "hoverinfo": "text",
    }
