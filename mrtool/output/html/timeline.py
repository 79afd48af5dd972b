"""A run's timeline by machine: every attempt if they are few, and else how busy each is."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from mrtool.output.html import charts
from mrtool.output.html.page import Chart, Section
from mrtool.output.phrases import many
from mrtool.output.spans import Spans
from mrtool_sim import AttemptRecord, Run
from mrtool_sim.measurements import PHASES, spans_of

_MOST_ATTEMPTS, _MOST_LANES, _MOST_ROWS, _STEPS = 3000, 160, 40, 200
_LOST = "failed or killed"
_PATTERNS = dict(zip((*PHASES, _LOST), ("", "/", ".", "\\", "x"), strict=True))


def time_axis(run: Run) -> dict[str, Any]:
    return charts.axis("Seconds", range=[0, run.seconds or 1], tickformat=",~r")


def step_times(run: Run, steps: int) -> list[float]:
    """The middle of each of some equal steps."""
    return charts.rounded((np.arange(steps) + 0.5) * run.seconds / steps)


def timeline_sections(run: Run) -> list[Section]:
    if not run.timeline:
        return [Section("timeline", "Timeline", "No task was started.")]
    spans = Spans.of(run)
    caption = f"How many of the {many(len(run.timeline), 'attempts')} at tasks are in each phase."
    phases = Section("phases", "Tasks over time", caption, _phases(run, spans), is_half=True)
    if len(run.timeline) > _MOST_ATTEMPTS:
        cause = f"There are too many attempts to draw ({len(run.timeline):,})"
        return [_load(run, spans, cause), phases]
    lanes = _lanes(run)
    if (rows := sum(map(len, lanes.values()))) > _MOST_LANES:
        cause = f"Drawing each attempt on its machine would take {rows:,} rows"
        return [_load(run, spans, cause), phases]
    caption = "A bar for each attempt at a task, on the machine that ran it."
    return [Section("timeline", "Timeline", caption, _attempts(run, lanes)), phases]


def _phases(run: Run, spans: Spans) -> Chart:
    traces = [
        charts.line(phase, step_times(run, _STEPS), levels.round(2), PHASES.index(phase))
        for phase, levels in spans.activity(run.seconds, _STEPS).items()
    ]
    down = charts.axis("Attempts", rangemode="tozero", hoverformat=",.1~f")
    layout = {"xaxis": time_axis(run), "yaxis": down, "hovermode": "x unified", "showlegend": True}
    return Chart(traces, layout, 340)


def _lanes(run: Run) -> dict[str, list[list[AttemptRecord]]]:
    """Each host's attempts, in as few rows as keep them from overlapping."""
    lanes: dict[str, list[list[AttemptRecord]]] = {host.name: [[]] for host in run.hosts}
    for one in sorted(run.timeline, key=lambda one: one.started):
        own = lanes[one.host]
        free = next((lane for lane in own if not lane or lane[-1].ended <= one.started), None)
        if free is None:
            own.append([one])
        else:
            free.append(one)
    return lanes


def _attempts(run: Run, lanes: dict[str, list[list[AttemptRecord]]]) -> Chart:
    bars: dict[str, list[tuple[float, float, float, str]]] = defaultdict(list)
    middles, top = [], 0.0
    for own in lanes.values():
        for row, one in ((row, one) for row, lane in enumerate(own) for one in lane):
            for phase, start, end in spans_of(one):
                kind = phase if one.outcome == "succeeded" else _LOST
                bars[kind].append((top + row, start, end - start, _tip(one, phase, start, end)))
        middles.append(top + (len(own) - 1) / 2)
        top += len(own) + 0.6
    traces = [_bars(kind, bars[kind]) for kind in _PATTERNS if kind in bars]
    down = charts.name_axis(list(lanes)) | {"tickvals": middles, "range": [top - 0.8, -0.8]}
    layout = {"xaxis": time_axis(run), "yaxis": down, "barmode": "overlay", "showlegend": True}
    height = max(min(18 * top, 640), 6 * top, 16 * len(lanes))
    return Chart(traces, layout, 120 + round(height), 480)


def _tip(one: AttemptRecord, phase: str, start: float, end: float) -> str:
    return charts.hover(
        f"{one.job}: {one.kind} {one.task}, {one.outcome}{', speculative' * one.speculative}",
        f"on {one.host}",
        f"{phase} from {start:,.1f} s to {end:,.1f} s",
    )


def _bars(kind: str, bars: list[tuple[float, float, float, str]]) -> dict[str, Any]:
    rows, starts, lengths, tips = zip(*bars, strict=True)
    pattern = {"shape": _PATTERNS[kind], "fillmode": "overlay", "size": 6, "fgopacity": 0.3}
    colour = charts.INK if kind == _LOST else charts.COLOURS[PHASES.index(kind)]
    return {
        "type": "bar",
        "orientation": "h",
        "name": kind,
        "y": charts.rounded(rows),
        "base": charts.rounded(starts),
        "x": charts.rounded(lengths),
        "width": 0.9,
        "marker": {"color": colour, "pattern": pattern, "line": {"color": "white", "width": 0.5}},
        "hovertext": tips,
        "hoverinfo": "text",
    }


def _load(run: Run, spans: Spans, cause: str) -> Section:
    """The share of slots in use, in groups of neighbouring hosts."""
    size = math.ceil(len(run.hosts) / _MOST_ROWS)
    groups = [run.hosts[at : at + size] for at in range(0, len(run.hosts), size)]
    table = np.array([spans.phases, spans.hosts, spans.starts, spans.ends])
    shares = []
    for number, hosts in enumerate(groups):
        own = Spans(*table[:, table[1] // size == number].tolist())
        busy = sum(own.activity(run.seconds, _STEPS).values(), np.zeros(_STEPS))
        shares.append((busy / max(1, sum(host.slots for host in hosts))).round(3).tolist())
    trace = {"type": "heatmap", "x": step_times(run, _STEPS), "z": shares, "zmin": 0, "zmax": 1}
    trace |= {"colorscale": charts.BLUES, "colorbar": charts.colour_bar("Slots", tickformat=".0%")}
    trace["hovertemplate"] = "%{z:.0%} of slots at %{x:,.1f} s<extra></extra>"
    down = charts.name_axis([hosts[0].name for hosts in groups]) | {"autorange": "reversed"}
    chart = Chart([trace], {"xaxis": time_axis(run), "yaxis": down}, 120 + 15 * len(groups), 480)
    row = f"up to {size} machines, from the one named" if size > 1 else "a machine"
    caption = (
        f"{cause}, so this is the share of slots in use. A row is {row}. "
        "--timeline FILE writes every attempt."
    )
    return Section("timeline", "Timeline", caption, chart)
