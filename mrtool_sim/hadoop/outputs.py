"""The maps' outputs, as the reducers see them.

A reducer fetches from every map, which would be maps times reducers events. Here it fetches in a
few rounds, each from a few hosts that stand for all of them. Those are always the hosts that have
served least for what they hold, so over all reducers each serves its true share.
"""

import heapq
import math
import random
from collections import Counter

from simpy import Environment, Event

from mrtool_sim.hardware.topology import Host

_MILESTONES = (0.05, 0.25, 0.5, 0.75, 0.9, 0.97, 1)


class MapOutputs:
    def __init__(self, env: Environment, maps: int, chance: random.Random) -> None:
        self._env, self._chance = env, chance
        self._milestones = sorted({math.ceil(share * maps) for share in _MILESTONES})
        self._waiting: dict[int, Event] = {}
        self._held: Counter[Host] = Counter()
        self._served: dict[Host, float] = {}
        self._queue: list[tuple[float, float, Host]] = []
        self._is_stale = False
        self.available = 0

    def add(self, host: Host) -> None:
        self._held[host] += 1
        self.available += 1
        # Sorting afresh for every map would cost maps times hosts.
        self._is_stale |= self.available in self._milestones
        if event := self._waiting.pop(self.available, None):
            event.succeed()

    def lose(self, host: Host) -> None:
        self.available -= self._held.pop(host, 0)
        self._is_stale = True

    def next_round(self, fetched: float) -> Event | None:
        """What to wait for, if there is too little to fetch."""
        needed = next(count for count in self._milestones if count > fetched)
        if self.available >= needed:
            return None
        if needed not in self._waiting:
            self._waiting[needed] = self._env.event()
        return self._waiting[needed]

    def sources(self, segments: float, most: int) -> list[tuple[Host, float]]:
        """Hosts, each with its share of one reducer's round."""
        if len(self._held) <= most:
            return [(host, held / self.available) for host, held in self._held.items()]
        if self._is_stale or len(self._queue) < most:
            self._queue, self._is_stale = sorted(map(self._entry, self._held)), False
        hosts = [heapq.heappop(self._queue)[2] for _ in range(most)]
        for host in hosts:
            self._served[host] = self._served.get(host, 0) + segments / most
            heapq.heappush(self._queue, self._entry(host))
        return [(host, 1 / most) for host in hosts]

    def _entry(self, host: Host) -> tuple[float, float, Host]:
        return self._served.get(host, 0) / self._held[host], self._chance.random(), host
