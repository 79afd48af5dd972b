"""The screen that plays a simulation back: its nodes, its tasks by phase, and its resources."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from mrtool.jit import Longs
from mrtool.output.phrases import format_count
from mrtool.tui.charts import (
    Mark,
    area_chart,
    fit,
    heading,
    join_marks,
    line,
    plain,
    progress_line,
    shade,
)
from mrtool.tui.screens.nodes import node_map
from mrtool.tui.screens.watch import RunSource, WatchScreen
from mrtool.tui.state.clock import PlaybackClock
from mrtool.tui.state.cluster import LaneSpan, SimulatedCluster
from mrtool.tui.units import format_duration
from mrtool_sim.measurements import PHASES

_PHASE_MARKS = (("m", "cyan"), ("s", "yellow"), ("o", "green"), ("r", "magenta"))
"""The letter and the colour of each of the PHASES."""
_LABEL_WIDTH = 9
_VALUE_WIDTH = 8
_MAX_LANES = 8
_MAX_CHART_HEIGHT = 3
_LINES_KEPT_FROM_CHARTS = 18  # for the nodes, the lanes and the headings


class SimulationScreen(WatchScreen):
    """Plays one finished run of a sweep at a time, on a clock of its own, with a node selected."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "node(1)", "Node", key_display="↑↓"),
        Binding("up", "node(-1)", show=False),
        Binding("right_square_bracket,pagedown", "rack(1)", "Rack", key_display="[]"),
        Binding("left_square_bracket,pageup", "rack(-1)", show=False),
        Binding("n", "run(1)", "Run", key_display="n p"),
        Binding("p", "run(-1)", show=False),
    ]

    def __init__(self, source: RunSource) -> None:
        super().__init__(source)
        self._selected_run = 0
        self._selected_node = 0
        self._clock: PlaybackClock | None = None

    @property
    def cluster(self) -> SimulatedCluster | None:
        """The selected run, or None until one has finished."""
        clusters = self.run_state.clusters
        return clusters[self._selected_run] if clusters else None

    @property
    def clock(self) -> PlaybackClock | None:
        if self._clock is None and self.cluster is not None:
            self._clock = PlaybackClock.for_length(self.cluster.run.seconds)
        return self._clock

    def pass_time(self, seconds: float) -> None:
        if self.clock:
            self.clock.pass_time(seconds)

    def body_lines(self, width: int, height: int) -> list[Text]:
        cluster = self.cluster
        clock = self.clock
        if cluster is None or clock is None:
            return self._waiting_lines(width)
        axis = _TimeAxis(max(1, width - _LABEL_WIDTH - _VALUE_WIDTH), clock.fraction)
        busy_slots, attempts_by_phase = cluster.attempts_at(clock.position)
        charts = _chart_lines(cluster, attempts_by_phase, axis, height)
        # Under three headings, the nodes get two thirds of what is free, and the lanes the rest.
        free_lines = max(4, height - len(charts) - 3)
        map_height = max(2, free_lines - max(2, free_lines // 3))
        node = self._selected_node
        map_heading, nodes = node_map(cluster, busy_slots, node, width, map_height)
        max_lanes = min(_MAX_LANES, free_lines - len(nodes))
        lanes = _node_lines(cluster, node, int(busy_slots[node]), axis, max_lanes)
        return [self._summary_line(cluster), map_heading, *nodes, *lanes, *charts]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        cluster = self.cluster
        match action:
            case "node":
                return cluster is not None
            case "rack":
                return cluster is not None and len(cluster.racks) > 1
            case "run":
                return self.run_state.simulation_runs > 1
            case "scroll":
                return False  # its keys select a node
        return super().check_action(action, parameters)

    def action_node(self, steps: int) -> None:
        if cluster := self.cluster:
            self._selected_node = (self._selected_node + steps) % len(cluster)
            self.redraw()

    def action_rack(self, steps: int) -> None:
        if cluster := self.cluster:
            rack = (cluster.rack_of(self._selected_node) + steps) % len(cluster.racks)
            self._selected_node = int(cluster.rack_starts[rack])
            self.redraw()

    def action_run(self, steps: int) -> None:
        self._selected_run = (self._selected_run + steps) % max(1, len(self.run_state.clusters))
        self._selected_node = 0
        self._clock = None
        self.redraw()

    def _waiting_lines(self, width: int) -> list[Text]:
        if self.run_state.error:
            return []
        progress = self.run_state.simulation_progress
        remark = f"{format_duration(progress.seconds)} simulated"
        return [progress_line("Simulating", progress.fraction, remark, width)]

    def _summary_line(self, cluster: SimulatedCluster) -> Text:
        run = cluster.run
        title = f"{format_duration(run.seconds)} on {format_count(len(cluster), 'nodes')}"
        if len(cluster.racks) > 1:
            title += f" in {len(cluster.racks):,} racks"
        summary = heading(title, run.failure or f"bottleneck: {run.bottleneck}")
        runs = self.run_state.simulation_runs
        if runs <= 1:
            return summary
        words = [f"Run {self._selected_run + 1} of {runs}:"]
        words += [f"{name}={value}" for name, value in run.settings.items() if name != "nodes"]
        return line(plain(" ".join(words)), " ", summary)


@dataclass(frozen=True)
class _TimeAxis:
    """All charts span the run in `cells` columns, of which a `fraction` has been played."""

    cells: int
    fraction: float

    def row(self, chart: Text, label: str = "", value: str = "") -> Text:
        """Return one row of a chart. An upright line marks the present, and the future is dim."""
        now = min(len(chart) - 1, int(self.fraction * len(chart)))
        future = chart[now + 1 :]
        future.stylize("dim")
        marked_chart = line(chart[:now], ("│", "bold"), future)
        return line(fit(label, _LABEL_WIDTH), marked_chart, value.rjust(_VALUE_WIDTH))

    def rows(self, chart: list[str], style: str, label: str, value: str) -> list[Text]:
        """Return all rows of a chart, with its label and its present value beside the lowest."""
        *upper, lowest = (Text(row, style) for row in chart)
        return [*map(self.row, upper), self.row(lowest, label, value)]


def _node_lines(
    cluster: SimulatedCluster, node: int, busy_slots: int, axis: _TimeAxis, max_lanes: int
) -> list[Text]:
    """Return a heading, and the lanes of one node's tasks."""
    name = cluster.names[node]
    if len(cluster.racks) > 1:
        name += f" in {cluster.racks[cluster.rack_of(node)]}"
    slots = cluster.slots[node]
    title = line(plain(f"{name} ", "bold"), shade(busy_slots / slots), f" {busy_slots}/{slots}  ")
    for (letter, colour), phase in zip(_PHASE_MARKS, PHASES, strict=True):
        title.append(letter, colour).append(f" {phase} ", "dim")
    lanes = cluster.lanes(node)
    if len(lanes) > max_lanes:
        title.append(f" +{len(lanes) - max_lanes} lanes", "dim")
    # Lanes with reduces come first, as they are the few that differ.
    lanes.sort(key=lambda lane: all(span.is_map for span in lane))
    charts = (_lane_chart(lane, cluster.run.seconds, axis.cells) for lane in lanes[:max_lanes])
    return [title, *map(axis.row, charts)]


def _lane_chart(lane: list[LaneSpan], run_seconds: float, cells: int) -> Text:
    """Return a lane in which each span is the letter of its phase, and then a line to its end."""
    cells_per_second = cells / max(run_seconds, 1e-9)
    marks: list[Mark] = [(" ", "")] * cells
    for span in lane:
        first = min(cells - 1, max(0, int(span.start * cells_per_second)))
        stop = min(cells, max(first + 1, round(span.end * cells_per_second)))
        letter, colour = _PHASE_MARKS[span.phase]
        marks[first:stop] = [(letter, colour)] + [("─", colour)] * (stop - first - 1)
    return join_marks(marks)


def _chart_lines(
    cluster: SimulatedCluster, attempts_now: Longs, axis: _TimeAxis, screen_height: int
) -> list[Text]:
    """Return a chart of the attempts in each phase, and one of the use of each resource."""
    by_phase = cluster.attempts_by_phase(axis.cells)
    usage = cluster.run.usage
    lines_per_chart = (screen_height - _LINES_KEPT_FROM_CHARTS) // max(
        1, len(by_phase) + len(usage)
    )
    height = max(1, min(_MAX_CHART_HEIGHT, lines_per_chart))
    lines = [heading("Tasks by phase", "each on its own scale")]
    for phase, attempts in by_phase.items():
        number = PHASES.index(phase)
        _, colour = _PHASE_MARKS[number]
        chart = area_chart(attempts, attempts.max(), axis.cells, height)
        lines += axis.rows(chart, colour, phase, f"{attempts_now[number]:,}")
    return lines + _usage_lines(usage, axis, height)


def _usage_lines(usage: dict[str, list[float]], axis: _TimeAxis, height: int) -> list[Text]:
    if not any(any(shares) for shares in usage.values()):
        reason = "not known, as the tasks take the times that were measured"
        return [heading("Use of resources", reason)]
    lines = [heading("Use of resources", "the mean, from 0 to 100%")]
    for resource, shares in usage.items():
        step = min(len(shares) - 1, int(axis.fraction * len(shares)))
        share_now = shares[step] if shares else 0
        chart = area_chart(shares, 1, axis.cells, height)
        lines += axis.rows(chart, "blue", resource, f"{share_now:.0%}")
    return lines
