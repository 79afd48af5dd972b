"""A simulation, played back: the nodes, the tasks by phase, and the use of resources."""

from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from mrtool.jit import Longs
from mrtool.output.phrases import many
from mrtool.tui.charts import SHADES, curve, duration, fitted, heading, line, marks, plain, shade
from mrtool.tui.screens.nodes import node_map
from mrtool.tui.screens.run import progress
from mrtool.tui.screens.watch import WatchScreen
from mrtool.tui.state.clock import Clock
from mrtool.tui.state.cluster import SimulatedCluster
from mrtool_sim.measurements import PHASES

_PHASE_MARKS = (("m", "cyan"), ("s", "yellow"), ("o", "green"), ("r", "magenta"))
_LABEL_WIDTH, _VALUE_WIDTH = 9, 8
_UNKNOWN = "not known, as the tasks take the times that were measured"
_MOST_LANES, _TALLEST = 8, 3


class SimulationScreen(WatchScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "node(1)", "Node", key_display="↑↓"),
        Binding("up", "node(-1)", show=False),
        Binding("right_square_bracket,pagedown", "rack(1)", "Rack", key_display="[]"),
        Binding("left_square_bracket,pageup", "rack(-1)", show=False),
        Binding("n", "run(1)", "Run", key_display="n p"),
        Binding("p", "run(-1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._run = self._node = 0
        self._clock: Clock | None = None

    @property
    def cluster(self) -> SimulatedCluster | None:
        return self.story.clusters[self._run] if self.story.clusters else None

    @property
    def clock(self) -> Clock | None:
        if self._clock is None and self.cluster is not None:
            self._clock = Clock.over(self.cluster.run.seconds)
        return self._clock

    def pass_time(self, seconds: float) -> None:
        if self.clock:
            self.clock.pass_time(seconds)

    def lines(self, width: int, height: int) -> list[Text]:
        cluster, clock, story = self.cluster, self.clock, self.story
        if cluster is None or clock is None:
            passed = f"{duration(story.simulated.seconds)} simulated"
            return (
                []
                if story.error
                else [progress("Simulating", story.simulated.fraction, passed, width)]
            )
        steps = max(1, width - _LABEL_WIDTH - _VALUE_WIDTH)
        busy, in_phases = cluster.running(clock.position)
        charts = len(cluster.activity(steps)) + len(cluster.run.usage)
        tall = max(1, min(_TALLEST, (height - 18) // max(1, charts)))
        is_known = any(map(any, cluster.run.usage.values()))
        below = [
            heading("Tasks by phase", "each on its own scale"),
            *self._phases(cluster, in_phases, steps, tall),
            heading("Use of resources", "the mean, from 0 to 100%" if is_known else _UNKNOWN),
            *(self._usage(cluster, steps, tall) if is_known else ()),
        ]
        room = max(4, height - len(below) - 3)
        nodes, key = node_map(cluster, busy, self._node, width, max(2, room - max(2, room // 3)))
        shades = line(("  idle ", "dim"), *SHADES, (" full", "dim")) if key != "busy slots" else ""
        own = self._own(cluster, busy, steps, min(_MOST_LANES, room - len(nodes)))
        return [self._summary(cluster), line(heading("Nodes", key), shades), *nodes, *own, *below]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        cluster = self.cluster
        return {
            "node": cluster is not None,
            "rack": cluster is not None and len(cluster.racks) > 1,
            "run": self.story.runs > 1,
        }.get(action, action != "scroll" and super().check_action(action, parameters))

    def action_node(self, by: int) -> None:
        self._node = (self._node + by) % len(self.cluster or [0])
        self.redraw()

    def action_rack(self, by: int) -> None:
        if cluster := self.cluster:
            rack = (cluster.rack_of(self._node) + by) % len(cluster.racks)
            self._node = int(cluster.rack_starts[rack])
            self.redraw()

    def action_run(self, by: int) -> None:
        self._run = (self._run + by) % max(1, len(self.story.clusters))
        self._node, self._clock = 0, None
        self.redraw()

    def _summary(self, cluster: SimulatedCluster) -> Text:
        run, runs = cluster.run, self.story.runs
        racks = f" in {len(cluster.racks):,} racks" * (len(cluster.racks) > 1)
        title = f"{duration(run.seconds)} on {many(len(cluster), 'nodes')}{racks}"
        settings = [f"{name}={x}" for name, x in run.settings.items() if name != "nodes"]
        which = " ".join([f"Run {self._run + 1} of {runs}:", *settings, ""]) * (runs > 1)
        return line(plain(which), heading(title, run.failure or f"bottleneck: {run.bottleneck}"))

    def _own(self, cluster: SimulatedCluster, busy: Longs, steps: int, room: int) -> list[Text]:
        """The chosen node's tasks, each as the letter of its phase."""
        node, lanes = self._node, cluster.lanes(self._node)
        rack = f" in {cluster.racks[cluster.rack_of(node)]}" * (len(cluster.racks) > 1)
        key = [
            x
            for mark, name in zip(_PHASE_MARKS, PHASES, strict=True)
            for x in (mark, (f" {name} ", "dim"))
        ]
        more = f" +{len(lanes) - room} lanes" * (len(lanes) > room)
        load = shade(busy[node] / cluster.slots[node])
        title = plain(f"{cluster.names[node]}{rack} ", "bold")
        rows = [line(title, load, f" {busy[node]}/{cluster.slots[node]}  ", *key, (more, "dim"))]
        scale = steps / max(cluster.run.seconds, 1e-9)
        # Lanes with reduces come first, as they are the few that differ.
        for lane in sorted(lanes, key=lambda one: not any(span[0] for span in one))[:room]:
            cells = [(" ", "")] * steps
            for phase, start, end in lane:
                first = min(steps - 1, max(0, int(start * scale)))
                last = min(steps, max(first + 1, round(end * scale)))
                mark, style = _PHASE_MARKS[phase]
                cells[first:last] = [(mark, style)] + [("─", style)] * (last - first - 1)
            rows.append(self._row("", marks(cells), ""))
        return rows

    def _phases(self, cluster: SimulatedCluster, now: Longs, steps: int, tall: int) -> list[Text]:
        rows = []
        for phase, values in cluster.activity(steps).items():
            number = PHASES.index(phase)
            chart = curve(values, values.max(), steps, tall)
            rows += self._chart(phase, chart, _PHASE_MARKS[number][1], f"{now[number]:,}")
        return rows

    def _usage(self, cluster: SimulatedCluster, steps: int, tall: int) -> list[Text]:
        rows, fraction = [], self.clock.fraction if self.clock else 0
        for kind, values in cluster.run.usage.items():
            now = values[min(len(values) - 1, int(fraction * len(values)))] if values else 0
            rows += self._chart(kind, curve(values, 1, steps, tall), "blue", f"{now:.0%}")
        return rows

    def _chart(self, label: str, chart: list[str], style: str, value: str) -> list[Text]:
        *above, last = (Text(row, style) for row in chart)
        return [*(self._row("", row, "") for row in above), self._row(label, last, value)]

    def _row(self, label: str, chart: Text, value: str) -> Text:
        """A line marks the present, and what is to come is dim."""
        at = min(len(chart) - 1, int((self.clock.fraction if self.clock else 0) * len(chart)))
        future = chart[at + 1 :]
        future.stylize("dim")
        cells = line(chart[:at], ("│", "bold"), future)
        return line(fitted(label, _LABEL_WIDTH), cells, value.rjust(_VALUE_WIDTH))
