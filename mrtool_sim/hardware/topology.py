"""Hosts under a tree of switches, and what it costs to compute, store and send on them.

A host's `add_` methods take no simulated time. They add to the demands of a stage that is being
put together.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from simpy import Environment

from mrtool_sim.config.cluster import ClusterConfig, Cpu, HardDisk, Machine, Rack
from mrtool_sim.errors import SpecError
from mrtool_sim.hardware.resources import Demands, Meter, Resource

_RESOURCE_KINDS = ("cpu", "disk", "network", "uplink")


class Link(NamedTuple):
    """A link is full duplex, so each direction is a resource of its own."""

    up: Resource
    down: Resource
    seconds_per_byte: float


def _create_link(env: Environment, meter: Meter, bits_per_second: float) -> Link:
    return Link(Resource(env, meter), Resource(env, meter), 8 / bits_per_second)


class Switch:
    """A switch stands for a rack. With no uplink, traffic to its parent is not limited."""

    def __init__(self, name: str, parent: "Switch | None", uplink: Link | None) -> None:
        self.name = name
        self.uplink = uplink
        self.path: tuple[Switch, ...] = (*parent.path, self) if parent else (self,)
        """These are the switches from the root down to this one."""


def cpu_slowdown(cpu: Cpu, running: int) -> float:
    """Return the share by which work takes longer: 0 on one core, up to `cpu.slowdown` on all."""
    return cpu.slowdown * (min(running, cpu.cores) - 1) / max(1, cpu.cores - 1)


def _disk_slowdown(disk: HardDisk, streams: int) -> float:
    """Return `disk.slowdown` times the chance that the head must move between two accesses."""
    if streams <= disk.count:
        return 0
    return disk.slowdown * (1 - disk.count / streams)


class Host:
    """A host is one node's hardware: its processor, its disks, and its link to its rack."""

    def __init__(
        self, env: Environment, meters: dict[str, Meter], name: str, machine: Machine, rack: Switch
    ) -> None:
        self.name = name
        self.machine = machine
        self.rack = rack
        self.is_alive = True
        cpu = machine.cpu
        disk = machine.hard_disk
        slowdown = partial(cpu_slowdown, cpu) if cpu.slowdown else None
        self.cpu = Resource(env, meters["cpu"], cpu.cores, slowdown)
        self.disk = Resource(env, meters["disk"], disk.count, partial(_disk_slowdown, disk))
        self.link = _create_link(env, meters["network"], machine.baud_rate)
        self._cpu_speed = cpu.speed
        self._seconds_per_read_byte = 1 / disk.read
        self._seconds_per_written_byte = 1 / disk.write
        self._seconds_per_seek = disk.seek_time / 1000

    def add_cpu_work(self, demands: Demands, work: float) -> None:
        """Add so many units of work for one core."""
        demands[self.cpu] = demands.get(self.cpu, 0) + work / self._cpu_speed

    def add_disk_io(
        self, demands: Demands, *, read_bytes: float = 0, written_bytes: float = 0, seeks: float = 0
    ) -> None:
        """Add reading, writing and seeking on this host's disks."""
        seconds = (
            read_bytes * self._seconds_per_read_byte
            + written_bytes * self._seconds_per_written_byte
            + seeks * self._seconds_per_seek
        )
        demands[self.disk] = demands.get(self.disk, 0) + seconds

    def add_transfer(self, demands: Demands, target: "Host", size_bytes: float) -> None:
        """Add the sending of bytes, up to the lowest switch above both hosts and down again."""
        if target is self:
            return
        links_up = [self.link]
        links_down = [target.link]
        if target.rack is not self.rack:
            for switch in self.rack.path:
                if switch.uplink and switch not in target.rack.path:
                    links_up.append(switch.uplink)
            for switch in target.rack.path:
                if switch.uplink and switch not in self.rack.path:
                    links_down.append(switch.uplink)
        for up, _, seconds_per_byte in links_up:
            demands[up] = demands.get(up, 0) + size_bytes * seconds_per_byte
        for _, down, seconds_per_byte in links_down:
            demands[down] = demands.get(down, 0) + size_bytes * seconds_per_byte


class _Placement(NamedTuple):
    machine: Machine
    rack: Switch
    is_copy: bool
    """A copy of a named machine needs a number after its name."""


class Topology:
    """This builds a cluster's hosts and switches.

    If the cluster gives `nodes`, its machines or racks are repeated, or cut short, to that number.
    """

    def __init__(self, env: Environment, cluster: ClusterConfig) -> None:
        self._env = env
        self._cluster = cluster
        self._rack_numbers = itertools.count(1)
        self.meters = {kind: Meter(kind) for kind in _RESOURCE_KINDS}
        self.hosts_by_name: dict[str, Host] = {}
        placements = itertools.islice(self._placements(), cluster.nodes or cluster.root.node_count)
        for number, (machine, rack, is_copy) in enumerate(placements, 1):
            if not machine.host_name:
                name = f"node{number}"
            elif is_copy:
                name = f"{machine.host_name}-{number}"
            else:
                name = machine.host_name
            if name in self.hosts_by_name:
                raise SpecError(
                    f"the cluster has two machines with the hostName {name}; rename one"
                )
            self.hosts_by_name[name] = Host(env, self.meters, name, machine, rack)
        self.hosts = list(self.hosts_by_name.values())

    def _placements(self) -> Iterator[_Placement]:
        """Yield a place for one host after another, without end. Racks are created as needed."""
        root = self._cluster.root
        core = Switch(root.router or "core", parent=None, uplink=None)
        as_written = itertools.chain.from_iterable(
            self._placements_in(root, core, is_copy=repeat > 0) for repeat in itertools.count()
        )
        nodes_per_rack = self._cluster.nodes_per_rack
        if nodes_per_rack is None:
            yield from as_written
            return
        while True:
            rack = self._create_switch(name=None, parent=core, uplink_rate=None)
            for placement in itertools.islice(as_written, nodes_per_rack):
                yield placement._replace(rack=rack)

    def _placements_in(self, rack: Rack, switch: Switch, *, is_copy: bool) -> Iterator[_Placement]:
        """Yield the places of a rack's own machines, and then those of the racks below it."""
        for machine in rack.machines:
            for _ in range(machine.count):
                yield _Placement(machine, switch, is_copy or machine.count > 1)
        for inner in rack.racks:
            if inner.node_count == 0:
                continue
            is_repeated = is_copy or inner.count > 1
            name = None if is_repeated else inner.router
            for _ in range(inner.count):
                inner_switch = self._create_switch(name, switch, inner.uplink)
                yield from self._placements_in(inner, inner_switch, is_copy=is_repeated)

    def _create_switch(self, name: str | None, parent: Switch, uplink_rate: float | None) -> Switch:
        number = next(self._rack_numbers)
        rate = uplink_rate or self._cluster.uplink
        uplink = _create_link(self._env, self.meters["uplink"], rate) if rate else None
        return Switch(name or f"rack{number}", parent, uplink)
