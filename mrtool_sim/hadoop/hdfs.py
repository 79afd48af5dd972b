"""Where replicas go: the writer, then a host in another rack, then others in that rack."""

import itertools
import random
from collections import defaultdict

from mrtool_sim.hardware.resources import Demands
from mrtool_sim.hardware.topology import Host, Switch


class Hdfs:
    """Hosts are dealt from a shuffled deck, which keeps them as evenly full as HDFS does."""

    def __init__(self, hosts: list[Host], chance: random.Random) -> None:
        shuffled = chance.sample(hosts, len(hosts))
        self._racks: dict[Switch, list[Host]] = defaultdict(list)
        for host in shuffled:
            self._racks[host.rack].append(host)
        self._hosts, self._chance = shuffled, chance
        self._writers = itertools.cycle(shuffled)
        self._deck = itertools.cycle(chance.sample(hosts, len(hosts)))

    def place(self, replication: int, writer: Host | None = None) -> list[Host]:
        """Fewer hosts than asked for, if no more are alive."""
        chosen = [writer or next(self._writers)]
        while len(chosen) < min(replication, len(self._hosts)):
            found = self._beside(chosen) if len(chosen) == 2 else None
            found = found or self._anywhere(
                chosen, off_rack=len(chosen) == 1 and len(self._racks) > 1
            )
            found = found or self._anywhere(chosen, off_rack=False)
            if found is None:
                break
            chosen.append(found)
        return chosen

    def write(
        self, demands: Demands, writer: Host, size_bytes: float, blocks: float, replication: int
    ) -> None:
        """Through a pipeline, in which each host stores the bytes and passes them on."""
        previous = writer
        for host in self.place(replication, writer) if size_bytes else ():
            previous.send(demands, host, size_bytes)
            host.store(demands, 0, size_bytes, blocks)
            previous = host

    def nearest(self, reader: Host, replicas: list[Host]) -> Host | None:
        alive = [host for host in replicas if host.is_alive]
        if reader in alive or not alive:
            return reader if alive else None
        return self._chance.choice([host for host in alive if host.rack is reader.rack] or alive)

    def _beside(self, chosen: list[Host]) -> Host | None:
        rack = self._racks[chosen[-1].rack]
        start = self._chance.randrange(len(rack))
        hosts = (rack[(start + step) % len(rack)] for step in range(len(rack)))
        return next((host for host in hosts if host.is_alive and host not in chosen), None)

    def _anywhere(self, chosen: list[Host], *, off_rack: bool) -> Host | None:
        for host in itertools.islice(self._deck, len(self._hosts)):
            if (
                host.is_alive
                and host not in chosen
                and not (off_rack and host.rack is chosen[0].rack)
            ):
                return host
        return None
