"""A cluster's nodes, shaded by the share of their slots that are busy."""

import math
from itertools import count, pairwise

import numpy as np
from rich.text import Text

from mrtool.jit import Longs
from mrtool.tui.charts import fitted, gauge, line, marks, shade
from mrtool.tui.state.cluster import SimulatedCluster

_NAMED_WIDTH = 25


def node_map(
    cluster: SimulatedCluster, busy: Longs, chosen: int, width: int, height: int
) -> tuple[list[Text], str]:
    """The lines, and how to read them. A few nodes have names; many share cells."""
    if len(cluster) <= (width // _NAMED_WIDTH) * height:
        return _named(cluster, busy, chosen, width), "busy slots"
    bounds, each, wide = _plan(cluster.rack_starts, width, height)
    tasks, slots = (np.append(0, np.cumsum(values)) for values in (busy, cluster.slots))
    strips, marker = [], Text()
    for first, stop in pairwise(bounds.tolist()):
        edges = np.append(np.arange(first, stop, each), stop)
        cells = list(map(shade, (np.diff(tasks[edges]) / np.diff(slots[edges])).tolist()))
        strips.append([cells[at : at + wide] for at in range(0, len(cells), wide)])
        is_here = first <= chosen < stop
        marker.append(("^" * wide if is_here else "").ljust(wide + 1), "bold")
    rows = [
        line(*(fitted(marks(strip[row]) if row < len(strip) else "", wide + 1) for strip in strips))
        for row in range(max(map(len, strips)))
    ]
    racks = math.ceil(len(cluster.racks) / len(strips))
    key = [f"{racks} racks a strip" if racks > 1 else "a rack a strip"] * (len(cluster.racks) > 1)
    key.append(f"{each} nodes a cell" if each > 1 else "a node a cell")
    return [*rows, marker][: len(rows) + (len(strips) > 1)], ", ".join(key)


def _plan(rack_starts: Longs, width: int, height: int) -> tuple[Longs, int, int]:
    """The first node of each strip, the nodes in a cell, and a strip's width."""
    racks = len(rack_starts) - 1
    step = math.ceil(racks / max(1, width // 2))
    bounds = np.append(rack_starts[:-1:step], rack_starts[-1])
    widest, rows = max(1, width // (len(bounds) - 1) - 1), max(1, height - (racks > 1))
    largest = int(np.diff(bounds).max())
    each = next(each for each in count(1) if math.ceil(largest / each) <= widest * rows)
    return bounds, each, min(widest, math.ceil(largest / each))


def _named(cluster: SimulatedCluster, busy: Longs, chosen: int, width: int) -> list[Text]:
    cells = []
    for node, (name, own, slots) in enumerate(zip(cluster.names, busy, cluster.slots, strict=True)):
        label = fitted(f"{'>' if node == chosen else ' '}{name}", 10, "bold" * (node == chosen))
        cell = line(label, " ", gauge(own / slots, 6, shade(own / slots)[1]), f" {own}/{slots}")
        cells.append(fitted(cell, _NAMED_WIDTH))
    across = width // _NAMED_WIDTH
    return [line(*cells[at : at + across]) for at in range(0, len(cells), across)]
