"""A simulated run, which can be asked how its cluster stood at any moment."""

import numpy as np

from mrtool.jit import Floats, Longs
from mrtool.output.simulation_events import SimulationFinished


class SimulatedCluster:
    """Nodes are numbered rack by rack."""

    def __init__(self, run: SimulationFinished) -> None:
        self.run, spans = run, run.spans
        racks = {name: number for number, name in enumerate(dict.fromkeys(run.racks))}
        of_hosts = np.array([racks[name] for name in run.racks])
        order = np.argsort(of_hosts, kind="stable")
        self.racks, self.names = list(racks), [run.hosts[host] for host in order]
        self.rack_starts: Longs = np.searchsorted(of_hosts[order], np.arange(len(racks) + 1))
        self.slots = np.maximum(1, np.array(run.slots)[order])
        self._nodes = np.argsort(order)[np.array(spans.hosts, np.int64)]
        self._phases = np.array(spans.phases, np.int64)
        self._starts, self._ends = np.array([spans.starts, spans.ends], np.float64)
        self._activity: dict[int, dict[str, Floats]] = {}

    def __len__(self) -> int:
        return len(self.names)

    def rack_of(self, node: int) -> int:
        return int(np.searchsorted(self.rack_starts, node, "right")) - 1

    def running(self, time: float) -> tuple[Longs, Longs]:
        """How many attempts each node has, and each phase."""
        is_on = (self._starts <= time) & (time < self._ends)
        phases = np.bincount(self._phases[is_on], minlength=4)
        return np.bincount(self._nodes[is_on], minlength=len(self)), phases

    def activity(self, steps: int) -> dict[str, Floats]:
        if steps not in self._activity:
            self._activity[steps] = self.run.spans.activity(self.run.seconds, steps)
        return self._activity[steps]

    def lanes(self, node: int) -> list[list[tuple[int, float, float]]]:
        """A node's phases, starts and ends, in as few lanes as hold them with no overlap."""
        own = np.flatnonzero(self._nodes == node)
        own = own[np.argsort(self._starts[own], kind="stable")]
        lanes: list[list[tuple[int, float, float]]] = []
        columns = (values[own].tolist() for values in (self._phases, self._starts, self._ends))
        for phase, start, end in zip(*columns, strict=True):
            free = [lane for lane in lanes if lane[-1][2] <= start]
            if not free:
                lanes.append([])
            # A reduce's next phase stays in the lane of its last.
            lane = (
                min(free, key=lambda one: (one[-1][2] != start, bool(one[-1][0]) != bool(phase)))
                if free
                else lanes[-1]
            )
            lane.append((phase, start, end))
        return lanes
