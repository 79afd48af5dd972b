"""A simulated run, which can be asked how its cluster stood at any moment."""

from typing import NamedTuple

import numpy as np

from mrtool.jit import Floats, Longs
from mrtool.output.simulation_events import SimulationFinished

_PHASE_COUNT = 4  # map, shuffle, sort and reduce; the simulator that lists them is slow to load


class LaneSpan(NamedTuple):
    """One phase of one attempt. `phase` is a position in the simulator's PHASES."""

    phase: int
    start: float
    end: float

    @property
    def is_map(self) -> bool:
        return self.phase == 0


class SimulatedCluster:
    """Nodes are numbered rack by rack: rack r has those from `rack_starts[r]` to the next start."""

    def __init__(self, run: SimulationFinished) -> None:
        self.run = run
        self.racks = list(dict.fromkeys(run.racks))
        rack_numbers = {name: number for number, name in enumerate(self.racks)}
        rack_of_host = np.array([rack_numbers[name] for name in run.racks])
        host_of_node = np.argsort(rack_of_host, kind="stable")
        node_of_host = np.argsort(host_of_node)
        self.names = [run.hosts[host] for host in host_of_node]
        self.slots = np.maximum(1, np.array(run.slots)[host_of_node])
        self.rack_starts: Longs = np.searchsorted(
            rack_of_host[host_of_node], np.arange(len(self.racks) + 1)
        )
        spans = run.spans
        self._nodes = node_of_host[np.array(spans.hosts, np.int64)]
        self._phases = np.array(spans.phases, np.int64)
        self._starts, self._ends = np.array([spans.starts, spans.ends], np.float64)
        self._attempts_by_steps: dict[int, dict[str, Floats]] = {}

    def __len__(self) -> int:
        return len(self.names)

    def rack_of(self, node: int) -> int:
        """Return the number of a node's rack."""
        return int(np.searchsorted(self.rack_starts, node, "right")) - 1

    def attempts_at(self, time: float) -> tuple[Longs, Longs]:
        """Return how many attempts are running at a moment, on each node and in each phase."""
        is_running = (self._starts <= time) & (time < self._ends)
        by_node = np.bincount(self._nodes[is_running], minlength=len(self))
        by_phase = np.bincount(self._phases[is_running], minlength=_PHASE_COUNT)
        return by_node, by_phase

    def attempts_by_phase(self, steps: int) -> dict[str, Floats]:
        """Return the mean number of attempts in each phase, in each of some steps of the run."""
        if steps not in self._attempts_by_steps:
            means = self.run.spans.attempts_by_phase(self.run.seconds, steps)
            self._attempts_by_steps[steps] = means
        return self._attempts_by_steps[steps]

    def lanes(self, node: int) -> list[list[LaneSpan]]:
        """Return a node's spans, in as few lanes as hold them with no overlap."""
        lanes: list[list[LaneSpan]] = []
        for span in self._spans_of(node):
            if (lane := _best_free_lane(lanes, span)) is None:
                lanes.append([span])
            else:
                lane.append(span)
        return lanes

    def _spans_of(self, node: int) -> list[LaneSpan]:
        """Return a node's spans in the order of their starts."""
        rows = np.flatnonzero(self._nodes == node)
        rows = rows[np.argsort(self._starts[rows], kind="stable")]
        columns = (values[rows].tolist() for values in (self._phases, self._starts, self._ends))
        return list(map(LaneSpan, *columns))


def _best_free_lane(lanes: list[list[LaneSpan]], span: LaneSpan) -> list[LaneSpan] | None:
    """Return a lane that the span fits after, if there is any.

    The best ends just as the span starts, so that a reduce's phases stay in one lane. The next
    best keeps maps with maps, and reduces with reduces.
    """

    def mismatch(lane: list[LaneSpan]) -> tuple[bool, bool]:
        return lane[-1].end != span.start, lane[-1].is_map != span.is_map

    free_lanes = [lane for lane in lanes if lane[-1].end <= span.start]
    return min(free_lanes, key=mismatch, default=None)
