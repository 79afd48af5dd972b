"""A map of a cluster's nodes, by the share of their slots that are busy.

A few nodes each get a name and a gauge. Many are drawn as shaded cells, in upright strips that
stand side by side: a strip has one rack or several, and a cell has one node or several.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rich.text import Text

from mrtool.jit import Longs
from mrtool.tui.charts import SHADES, Mark, fit, gauge, heading, join_marks, line, shade
from mrtool.tui.state.cluster import SimulatedCluster

_NAMED_NODE_WIDTH = 25


class _StripLayout(NamedTuple):
    starts: list[int]
    """The first node of each strip, and then the number of nodes."""
    nodes_per_cell: int
    width: int


def node_map(
    cluster: SimulatedCluster, busy_slots: Longs, selected: int, width: int, height: int
) -> tuple[Text, list[Text]]:
    """Return a heading that says how to read the map, and the map's lines."""
    if len(cluster) <= (width // _NAMED_NODE_WIDTH) * height:
        return heading("Nodes", "busy slots"), _named_nodes(cluster, busy_slots, selected, width)
    layout = _plan_strips(cluster.rack_starts, width, height)
    title = heading("Nodes", _scale_text(len(cluster.racks), layout))
    title_with_key = line(title, ("  idle ", "dim"), *SHADES, (" full", "dim"))
    return title_with_key, _strip_lines(cluster, busy_slots, selected, layout)


def _named_nodes(
    cluster: SimulatedCluster, busy_slots: Longs, selected: int, width: int
) -> list[Text]:
    cells = []
    for node, name in enumerate(cluster.names):
        busy = busy_slots[node]
        slots = cluster.slots[node]
        name_cell = fit(f">{name}", 10, "bold") if node == selected else fit(f" {name}", 10)
        _, colour = shade(busy / slots)
        cell = line(name_cell, " ", gauge(busy / slots, 6, colour), f" {busy}/{slots}")
        cells.append(fit(cell, _NAMED_NODE_WIDTH))
    per_line = width // _NAMED_NODE_WIDTH
    return [line(*cells[start : start + per_line]) for start in range(0, len(cells), per_line)]


def _plan_strips(rack_starts: Longs, width: int, height: int) -> _StripLayout:
    """Return the finest layout that fits. A strip needs at least one cell and one gap across."""
    racks = len(rack_starts) - 1
    racks_per_strip = math.ceil(racks / max(1, width // 2))
    starts = np.append(rack_starts[:-1:racks_per_strip], rack_starts[-1])
    strips = len(starts) - 1
    max_width = max(1, width // strips - 1)
    marker_lines = 1 if racks > 1 else 0
    max_rows = max(1, height - marker_lines)
    max_nodes = int(np.diff(starts).max())
    nodes_per_cell = math.ceil(max_nodes / (max_width * max_rows))
    strip_width = min(max_width, math.ceil(max_nodes / nodes_per_cell))
    return _StripLayout(starts.tolist(), nodes_per_cell, strip_width)


def _strip_lines(
    cluster: SimulatedCluster, busy_slots: Longs, selected: int, layout: _StripLayout
) -> list[Text]:
    """Return the strips side by side. If there are several, a last line marks the selected one."""
    busy_before = np.append(0, np.cumsum(busy_slots))
    slots_before = np.append(0, np.cumsum(cluster.slots))
    width = layout.width
    strips: list[list[list[Mark]]] = []
    marker = Text()
    for first, stop in pairwise(layout.starts):
        edges = np.append(np.arange(first, stop, layout.nodes_per_cell), stop)
        shares = np.diff(busy_before[edges]) / np.diff(slots_before[edges])
        cells = list(map(shade, shares.tolist()))
        strips.append([cells[start : start + width] for start in range(0, len(cells), width)])
        mark = "^" if first <= selected < stop else " "
        marker.append(mark * width + " ", "bold")
    lines = []
    for row in range(max(map(len, strips))):
        pieces = (join_marks(strip[row] if row < len(strip) else []) for strip in strips)
        lines.append(line(*(fit(piece, width + 1) for piece in pieces)))
    if len(strips) > 1:
        lines.append(marker)
    return lines


def _scale_text(racks: int, layout: _StripLayout) -> str:
    cell = "a node a cell"
    if layout.nodes_per_cell > 1:
        cell = f"{layout.nodes_per_cell} nodes a cell"
    if racks == 1:
        return cell
    racks_per_strip = math.ceil(racks / (len(layout.starts) - 1))
    strip = f"{racks_per_strip} racks a strip" if racks_per_strip > 1 else "a rack a strip"
    return f"{strip}, {cell}"
