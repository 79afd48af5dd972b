"""A simulated run's timeline by machine: every attempt if they are few, else how busy each is.

A lane is a row of the chart, and holds attempts of one machine that do not overlap in time.
"""

import math
from collections import defaultdict
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mrtool.output.html import charts
from mrtool.output.html.page import Chart, Section
from mrtool.output.phrases import format_count
from mrtool.output.spans import PhaseSpans
from mrtool_sim import AttemptRecord, Run
from mrtool_sim.measurements import PHASES, phase_spans

_Lane: TypeAlias = list[AttemptRecord]
_MAX_ATTEMPTS = 3000
_MAX_LANES = 160
_MAX_HEAT_MAP_ROWS = 40
_TIME_STEPS = 200
_GAP_BETWEEN_HOSTS = 0.6  # in lanes
_UNSUCCESSFUL = "failed or killed"
_FILL_PATTERNS = dict(zip((*PHASES, _UNSUCCESSFUL), ("", "/", ".", "\\", "x"), strict=True))


class _Bar(NamedTuple):
    """One phase of one attempt, at the height `y`."""

    y: float
    start: float
    seconds: float
    tooltip: str


def time_axis(run: Run) -> dict[str, Any]:
    """Return an axis that spans the whole run."""
    return charts.axis("Seconds", range=[0, run.seconds or 1], tickformat=",~r")


def step_times(run: Run, steps: int) -> list[float]:
    """Return the middle of each of some equal steps of the run."""
    return charts.round_values((np.arange(steps) + 0.5) * run.seconds / steps)


def timeline_sections(run: Run) -> list[Section]:
    """Return the timeline by machine, and the number of attempts in each phase over time."""
    if not run.timeline:
        return [Section("timeline", "Timeline", "No task was started.")]
    spans = PhaseSpans.from_run(run)
    return [_machines_section(run, spans), _phases_section(run, spans)]


def _machines_section(run: Run, spans: PhaseSpans) -> Section:
    if len(run.timeline) > _MAX_ATTEMPTS:
        reason = f"There are too many attempts to draw ({len(run.timeline):,})"
        return _slots_section(run, spans, reason)
    lanes_by_host = _assign_lanes(run)
    lanes = sum(map(len, lanes_by_host.values()))
    if lanes > _MAX_LANES:
        reason = f"Drawing each attempt on its machine would take {lanes:,} rows"
        return _slots_section(run, spans, reason)
    caption = "A bar for each attempt at a task, on the machine that ran it."
    return Section("timeline", "Timeline", caption, _attempts_chart(run, lanes_by_host))


def _phases_section(run: Run, spans: PhaseSpans) -> Section:
    times = step_times(run, _TIME_STEPS)
    traces = [
        charts.line_trace(phase, times, attempts.round(2), PHASES.index(phase))
        for phase, attempts in spans.attempts_by_phase(run.seconds, _TIME_STEPS).items()
    ]
    layout = {
        "xaxis": time_axis(run),
        "yaxis": charts.axis("Attempts", rangemode="tozero", hoverformat=",.1~f"),
        "hovermode": "x unified",
        "showlegend": True,
    }
    chart = Chart(traces, layout, height=340)
    all_attempts = format_count(len(run.timeline), "attempts")
    caption = f"How many of the {all_attempts} at tasks are in each phase."
    return Section("phases", "Tasks over time", caption, chart, is_half=True)


def _assign_lanes(run: Run) -> dict[str, list[_Lane]]:
    """Return each host's attempts, in as few lanes as keep them from overlapping."""
    lanes_by_host: dict[str, list[_Lane]] = {host.name: [[]] for host in run.hosts}
    for attempt in sorted(run.timeline, key=lambda attempt: attempt.started):
        lanes = lanes_by_host[attempt.host]
        for lane in lanes:
            if not lane or lane[-1].ended <= attempt.started:
                lane.append(attempt)
                break
        else:
            lanes.append([attempt])
    return lanes_by_host


def _attempts_chart(run: Run, lanes_by_host: dict[str, list[_Lane]]) -> Chart:
    bars_by_kind: dict[str, list[_Bar]] = defaultdict(list)
    host_middles = []
    y = 0.0
    for lanes in lanes_by_host.values():
        for number, lane in enumerate(lanes):
            for attempt in lane:
                for phase, start, end in phase_spans(attempt):
                    kind = phase if attempt.outcome == "succeeded" else _UNSUCCESSFUL
                    tooltip = _attempt_tooltip(attempt, phase, start, end)
                    bars_by_kind[kind].append(_Bar(y + number, start, end - start, tooltip))
        host_middles.append(y + (len(lanes) - 1) / 2)
        y += len(lanes) + _GAP_BETWEEN_HOSTS
    kinds = [kind for kind in _FILL_PATTERNS if kind in bars_by_kind]
    traces = [_bars_trace(kind, bars_by_kind[kind]) for kind in kinds]
    y_axis = charts.name_axis(list(lanes_by_host))
    y_axis |= {"tickvals": host_middles, "range": [y - 0.8, -0.8]}
    layout = {"xaxis": time_axis(run), "yaxis": y_axis, "barmode": "overlay", "showlegend": True}
    # Lanes shrink from 18 pixels to 6 as they grow many, but each host keeps enough for its name.
    plot_pixels = max(min(18 * y, 640), 6 * y, 16 * len(lanes_by_host))
    return Chart(traces, layout, height=120 + round(plot_pixels), min_width=480)


def _attempt_tooltip(attempt: AttemptRecord, phase: str, start: float, end: float) -> str:
    title = f"{attempt.job}: {attempt.kind} {attempt.task}, {attempt.outcome}"
    if attempt.speculative:
        title += ", speculative"
    times = f"{phase} from {start:,.1f} s to {end:,.1f} s"
    return charts.tooltip(title, f"on {attempt.host}", times)


def _bars_trace(kind: str, bars: list[_Bar]) -> dict[str, Any]:
    pattern = {"shape": _FILL_PATTERNS[kind], "fillmode": "overlay", "size": 6, "fgopacity": 0.3}
    colour = charts.INK if kind == _UNSUCCESSFUL else charts.COLOURS[PHASES.index(kind)]
    return {
        "type": "bar",
        "orientation": "h",
        "name": kind,
        "y": charts.round_values(bar.y for bar in bars),
        "base": charts.round_values(bar.start for bar in bars),
        "x": charts.round_values(bar.seconds for bar in bars),
        "width": 0.9,
        "marker": {"color": colour, "pattern": pattern, "line": {"color": "white", "width": 0.5}},
        "hovertext": [bar.tooltip for bar in bars],
        "hoverinfo": "text",
    }


def _slots_section(run: Run, spans: PhaseSpans, reason: str) -> Section:
    """Return a heat map of the share of slots in use. `reason` says why attempts are not drawn."""
    hosts_per_row = math.ceil(len(run.hosts) / _MAX_HEAT_MAP_ROWS)
    trace = {
        "type": "heatmap",
        "x": step_times(run, _TIME_STEPS),
        "z": _slot_shares(run, spans, hosts_per_row),
        "zmin": 0,
        "zmax": 1,
        "colorscale": charts.BLUES,
        "colorbar": charts.colour_bar("Slots", tickformat=".0%"),
        "hovertemplate": "%{z:.0%} of slots at %{x:,.1f} s<extra></extra>",
    }
    names = [host.name for host in run.hosts[::hosts_per_row]]
    layout = {"xaxis": time_axis(run), "yaxis": charts.name_axis(names) | {"autorange": "reversed"}}
    chart = Chart([trace], layout, height=120 + 15 * len(names), min_width=480)
    row = "a machine"
    if hosts_per_row > 1:
        row = f"up to {hosts_per_row} machines, from the one named"
    caption = (
        f"{reason}, so this is the share of slots in use. A row is {row}. "
        "--timeline FILE writes every attempt."
    )
    return Section("timeline", "Timeline", caption, chart)


def _slot_shares(run: Run, spans: PhaseSpans, hosts_per_row: int) -> list[list[float]]:
    """Return the share of slots in use at each step of time, for each row of neighbouring hosts."""
    columns = np.array([spans.phases, spans.hosts, spans.starts, spans.ends])
    row_of_span = np.array(spans.hosts) // hosts_per_row
    shares = []
    for row, first_host in enumerate(range(0, len(run.hosts), hosts_per_row)):
        row_spans = PhaseSpans(*columns[:, row_of_span == row].tolist())
        by_phase = row_spans.attempts_by_phase(run.seconds, _TIME_STEPS)
        busy = sum(by_phase.values(), np.zeros(_TIME_STEPS))
        slots = sum(host.slots for host in run.hosts[first_host : first_host + hosts_per_row])
        shares.append((busy / max(1, slots)).round(3).tolist())
    return shares
