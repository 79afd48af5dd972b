"""The outputs of a job's finished maps, as its reducers fetch them in the shuffle.

A real reducer fetches from every map, which would take maps times reducers events. Here it fetches
in a few rounds, each from a few hosts that stand for all of them. Those are always the hosts that
have served least for what they hold, so over all reducers each host serves its true share.
"""

import heapq
import math
import random
from collections import Counter

from simpy import Environment, Event

from mrtool_sim.hardware.topology import Host

# A reducer that has run out of outputs to fetch wakes when these shares of the maps are done.
_MILESTONE_SHARES = (0.05, 0.25, 0.5, 0.75, 0.9, 0.97, 1)


class MapOutputs:
    """This records which hosts hold the `available` outputs, and how much each has served."""

    def __init__(self, env: Environment, maps: int, rng: random.Random) -> None:
        self._env = env
        self._rng = rng
        self._milestones = sorted({math.ceil(share * maps) for share in _MILESTONE_SHARES})
        self._milestone_events: dict[int, Event] = {}
        self._outputs_held: Counter[Host] = Counter()
        self._segments_served: dict[Host, float] = {}
        self._least_served_heap: list[tuple[float, float, Host]] = []
        self._is_heap_stale = False
        self.available = 0

    def add(self, host: Host) -> None:
        """Record that a map has finished on a host, and wake the reducers that waited for it."""
        self._outputs_held[host] += 1
        self.available += 1
        # Rebuilding the heap for every map would cost maps times hosts.
        if self.available in self._milestones:
            self._is_heap_stale = True
        event = self._milestone_events.pop(self.available, None)
        if event is not None:
            event.succeed()

    def remove_host(self, host: Host) -> None:
        """Forget the outputs on a host that has died."""
        self.available -= self._outputs_held.pop(host, 0)
        self._is_heap_stale = True

    def next_milestone(self, fetched: float) -> Event | None:
        """Return the event that a reducer must wait for, or None if it can fetch a round now."""
        needed = next(milestone for milestone in self._milestones if milestone > fetched)
        if self.available >= needed:
            return None
        if needed not in self._milestone_events:
            self._milestone_events[needed] = self._env.event()
        return self._milestone_events[needed]

    def choose_sources(self, segments: float, max_hosts: int) -> list[tuple[Host, float]]:
        """Return the hosts that serve a round of so many segments, each with its share of it."""
        if len(self._outputs_held) <= max_hosts:
            return [(host, held / self.available) for host, held in self._outputs_held.items()]
        if self._is_heap_stale or len(self._least_served_heap) < max_hosts:
            self._least_served_heap = sorted(map(self._heap_entry, self._outputs_held))
            self._is_heap_stale = False
        least_served = [heapq.heappop(self._least_served_heap) for _ in range(max_hosts)]
        sources = []
        for _, _, host in least_served:
            self._segments_served[host] = self._segments_served.get(host, 0) + segments / max_hosts
            heapq.heappush(self._least_served_heap, self._heap_entry(host))
            sources.append((host, 1 / max_hosts))
        return sources

    def _heap_entry(self, host: Host) -> tuple[float, float, Host]:
        """Rank a host by what it has served for each output that it holds. Ties go by chance."""
        served_per_output = self._segments_served.get(host, 0) / self._outputs_held[host]
        return served_per_output, self._rng.random(), host
