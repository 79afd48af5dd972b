"""HDFS: where a block's replicas go, what writing them costs, and which one a map reads.

The first replica is on the writer, the second in another rack, the third in the second's rack,
and any more anywhere.
"""

import itertools
import random
from collections import defaultdict

from mrtool_sim.hardware.resources import Demands
from mrtool_sim.hardware.topology import Host, Switch


class Hdfs:
    """Hosts take replicas in turn, in a shuffled order, which fills them as evenly as HDFS does."""

    def __init__(self, hosts: list[Host], rng: random.Random) -> None:
        self._rng = rng
        self._host_count = len(hosts)
        shuffled = rng.sample(hosts, len(hosts))
        self._hosts_by_rack: dict[Switch, list[Host]] = defaultdict(list)
        for host in shuffled:
            self._hosts_by_rack[host.rack].append(host)
        self._writers = itertools.cycle(shuffled)
        self._targets = itertools.cycle(rng.sample(hosts, len(hosts)))

    def place_replicas(self, replication: int, writer: Host | None = None) -> list[Host]:
        """Return the hosts for one block: fewer than `replication` if no more are alive.

        A job's input has no writer, so for that the hosts take turns.
        """
        chosen = [writer or next(self._writers)]
        while len(chosen) < min(replication, self._host_count):
            host = self._choose_next_replica(chosen)
            if host is None:
                break
            chosen.append(host)
        return chosen

    def add_write(
        self, demands: Demands, writer: Host, size_bytes: float, blocks: float, replication: int
    ) -> None:
        """Add a write through a pipeline, in which each host stores the bytes and sends them on."""
        if not size_bytes:
            return
        sender = writer
        for host in self.place_replicas(replication, writer):
            sender.add_transfer(demands, host, size_bytes)
            host.add_disk_io(demands, written_bytes=size_bytes, seeks=blocks)
            sender = host

    def nearest_replica(self, reader: Host, replicas: list[Host]) -> Host | None:
        """Return a live replica: the reader's own, else one in its rack, else any, else None."""
        alive = [host for host in replicas if host.is_alive]
        if not alive:
            return None
        if reader in alive:
            return reader
        in_rack = [host for host in alive if host.rack is reader.rack]
        return self._rng.choice(in_rack or alive)

    def _choose_next_replica(self, chosen: list[Host]) -> Host | None:
        host = None
        if len(chosen) == 1 and len(self._hosts_by_rack) > 1:
            host = self._choose_in_turn(chosen, avoided_rack=chosen[0].rack)
        elif len(chosen) == 2:
            host = self._choose_in_rack(chosen, chosen[1].rack)
        # A search that fails has gone once round the hosts, and so leaves the turns as they were.
        return host or self._choose_in_turn(chosen, avoided_rack=None)

    def _choose_in_rack(self, chosen: list[Host], rack: Switch) -> Host | None:
        hosts = self._hosts_by_rack[rack]
        start = self._rng.randrange(len(hosts))
        for step in range(len(hosts)):
            host = hosts[(start + step) % len(hosts)]
            if host.is_alive and host not in chosen:
                return host
        return None

    def _choose_in_turn(self, chosen: list[Host], avoided_rack: Switch | None) -> Host | None:
        for host in itertools.islice(self._targets, self._host_count):
            if host.is_alive and host not in chosen and host.rack is not avoided_rack:
                return host
        return None
