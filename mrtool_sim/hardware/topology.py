"""Hosts under a tree of switches, and what it costs to compute, store and send on them."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from simpy import Environment

from mrtool_sim.config.cluster import ClusterConfig, Cpu, HardDisk, Machine, Rack
from mrtool_sim.errors import SpecError
from mrtool_sim.hardware.resources import Demands, Meter, Resource

KINDS = ("cpu", "disk", "network", "uplink")


class Link(NamedTuple):
    """Full duplex."""

    up: Resource
    down: Resource
    seconds_per_byte: float


class Switch:
    def __init__(self, name: str, above: "Switch | None", uplink: Link | None) -> None:
        self.name, self.uplink = name, uplink
        self.path: tuple[Switch, ...] = (*above.path, self) if above else (self,)


def cpu_drag(cpu: Cpu, running: int) -> float:
    return cpu.slowdown * (min(running, cpu.cores) - 1) / max(1, cpu.cores - 1)


def _disk_drag(disk: HardDisk, streams: int) -> float:
    """The chance that the head has to move between two reads or writes."""
    return disk.slowdown * (1 - disk.count / streams) if streams > disk.count else 0


class Host:
    def __init__(
        self, env: Environment, meters: dict[str, Meter], name: str, machine: Machine, rack: Switch
    ) -> None:
        cpu, disk = machine.cpu, machine.hard_disk
        self.name, self.machine, self.rack, self.is_alive = name, machine, rack, True
        self.cpu = Resource(
            env, meters["cpu"], cpu.cores, partial(cpu_drag, cpu) if cpu.slowdown else None
        )
        self.disk = Resource(env, meters["disk"], disk.count, partial(_disk_drag, disk))
        self.link = _link(env, meters["network"], machine.baud_rate)
        self._speed, self._disk = cpu.speed, (1 / disk.read, 1 / disk.write, disk.seek_time / 1000)

    def compute(self, demands: Demands, work: float) -> None:
        demands[self.cpu] = demands.get(self.cpu, 0) + work / self._speed

    def store(
        self, demands: Demands, read_bytes: float, written_bytes: float, seeks: float
    ) -> None:
        read, write, seek = self._disk
        seconds = read_bytes * read + written_bytes * write + seeks * seek
        demands[self.disk] = demands.get(self.disk, 0) + seconds

    def send(self, demands: Demands, target: "Host", size_bytes: float) -> None:
        if target is self:
            return
        ups, downs = [self.link], [target.link]
        if target.rack is not self.rack:
            mine, theirs = self.rack.path, target.rack.path
            ups += [one.uplink for one in mine if one.uplink and one not in theirs]
            downs += [one.uplink for one in theirs if one.uplink and one not in mine]
        for up, _, seconds in ups:
            demands[up] = demands.get(up, 0) + size_bytes * seconds
        for _, down, seconds in downs:
            demands[down] = demands.get(down, 0) + size_bytes * seconds


def _link(env: Environment, meter: Meter, bits_per_second: float) -> Link:
    return Link(Resource(env, meter), Resource(env, meter), 8 / bits_per_second)


class Topology:
    """`nodes` repeats the machines or the racks that are written, or stops short among them."""

    def __init__(self, env: Environment, cluster: ClusterConfig) -> None:
        self._env, self._cluster = env, cluster
        self.meters = {kind: Meter(kind) for kind in KINDS}
        self._racks = itertools.count(1)
        self.by_name: dict[str, Host] = {}
        places = itertools.islice(self._places(), cluster.nodes or cluster.root.size)
        for number, (machine, rack, is_copy) in enumerate(places, 1):
            name = machine.host_name or f"node{number}"
            name = f"{name}-{number}" if machine.host_name and is_copy else name
            if name in self.by_name:
                raise SpecError(
                    f"the cluster has two machines with the hostName {name}; rename one"
                )
            self.by_name[name] = Host(env, self.meters, name, machine, rack)
        self.hosts = list(self.by_name.values())

    def _places(self) -> Iterator[tuple[Machine, Switch, bool]]:
        cluster, root = self._cluster, self._cluster.root
        top = Switch(root.router or "core", None, None)
        places = (one for n in itertools.count() for one in self._under(root, top, is_copy=n > 0))
        if not cluster.nodes_per_rack:
            yield from places
        while cluster.nodes_per_rack:
            rack = self._switch(None, top, None)
            for machine, _, is_copy in itertools.islice(places, cluster.nodes_per_rack):
                yield machine, rack, is_copy

    def _under(
        self, rack: Rack, switch: Switch, *, is_copy: bool
    ) -> Iterator[tuple[Machine, Switch, bool]]:
        for machine in rack.machines:
            for _ in range(machine.count):
                yield machine, switch, is_copy or machine.count > 1
        for inner in filter(lambda one: one.size, rack.racks):
            is_repeated = is_copy or inner.count > 1
            for _ in range(inner.count):
                below = self._switch(None if is_repeated else inner.router, switch, inner.uplink)
                yield from self._under(inner, below, is_copy=is_repeated)

    def _switch(self, name: str | None, above: Switch, uplink: float | None) -> Switch:
        rate, number = uplink or self._cluster.uplink, next(self._racks)
        link = _link(self._env, self.meters["uplink"], rate) if rate else None
        return Switch(name or f"rack{number}", above, link)
