"""A cluster's file: that of the thesis's Figure 3-12, with racks, faults and a short form."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from mrtool_sim.config.fields import (
    Amount,
    ConfigModel,
    Count,
    Duration,
    PositiveAmount,
    PositiveCount,
    Share,
)

MAX_NODES = 100_000
# These steered the solver of the original MRSim.
_SOLVER_KEYS = ("deltaCPU", "deltaHDD", "deltaNET", "deltaNEt", "maxIM", "flowType", "hlogLevel")
_Slowdown = Annotated[Amount, Field(le=1000)]


class Cpu(ConfigModel):
    """Each of a processor's cores does `speed` units of work a second."""

    cores: PositiveCount = 4
    speed: PositiveAmount = 1e9
    slowdown: _Slowdown = 0
    """Work takes longer by this share when every core is busy."""


class HardDisk(ConfigModel):
    """A machine has `count` equal disks. `read` and `write` are bytes a second, for each."""

    read: PositiveAmount = 80e6
    write: PositiveAmount = 60e6
    seek_time: Duration = 10
    """This is in milliseconds."""
    capacity: Amount | None = None
    """This is in megabytes."""
    count: PositiveCount = 1
    slowdown: _Slowdown = 0.5
    """Work takes longer by this share when many streams share a disk."""


class Machine(ConfigModel):
    """This describes `count` equal nodes, and their map and reduce slots."""

    host_name: str | None = None
    count: PositiveCount = 1
    baud_rate: PositiveAmount = 1e9
    """The node's link carries this many bits a second, each way."""
    cpu: Cpu = Cpu()
    hard_disk: HardDisk = HardDisk()
    page_cache: Amount = 0
    """This many bytes of memory keep intermediate files off the disks."""
    max_mapper: Count = 2
    max_reducer: Count = 2


class Rack(ConfigModel):
    """A rack is a switch, named by `router`, with machines or racks below it, or both."""

    IGNORED_KEYS: ClassVar[tuple[str, ...]] = (*_SOLVER_KEYS, "heartbeat", "propDelay")
    router: str | None = None
    count: PositiveCount = 1
    uplink: PositiveAmount | None = None
    """The link to the switch above carries this many bits a second, each way."""
    machines: list[Machine] = Field(default_factory=list)
    racks: list["Rack"] = Field(default_factory=list)

    @property
    def node_count(self) -> int:
        """Return the number of nodes in one copy of the rack, at any depth."""
        own_nodes = sum(machine.count for machine in self.machines)
        return own_nodes + sum(rack.count * rack.node_count for rack in self.racks)


class NodeFailure(ConfigModel):
    """A host dies `time` seconds after the simulation starts."""

    host_name: str
    time: Duration


class Faults(ConfigModel):
    """This says what goes wrong. The two rates are shares of all task attempts."""

    straggler_rate: Share = 0
    straggler_slowdown: Annotated[PositiveAmount, Field(ge=1, le=1e6)] = 5
    """A straggler takes this many times as long."""
    task_failure_rate: Share = 0
    node_failures: list[NodeFailure] = Field(default_factory=list)
    node_failures_per_hour: Annotated[Amount, Field(le=3600)] = 0
    """This is the rate for each node."""
    expiry_seconds: Duration = 600
    """The JobTracker takes a node to be dead after so long without a heartbeat."""


class ClusterConfig(ConfigModel):
    """A cluster lists its `machines` or `racks`, or in the short form has `nodes` of `machine`."""

    IGNORED_KEYS: ClassVar[tuple[str, ...]] = _SOLVER_KEYS
    router: str | None = None
    machines: list[Machine] = Field(default_factory=list)
    racks: list[Rack] = Field(default_factory=list)
    nodes: PositiveCount | None = None
    machine: Machine | None = None
    nodes_per_rack: PositiveCount | None = None
    uplink: PositiveAmount | None = None
    """This is for the racks that give no uplink of their own."""
    heartbeat: Duration | None = None
    """This is in seconds."""
    prop_delay: Duration = 0
    """A message takes this many milliseconds from one host to another."""
    scheduler: Literal["fifo", "fair"] = "fifo"
    task_start_seconds: Duration = 3
    job_setup_seconds: Duration = 6
    job_cleanup_seconds: Duration = 3
    price_per_node_hour: Amount | None = None
    faults: Faults = Faults()

    @property
    def root(self) -> Rack:
        """Return the tree of racks and machines as it is written, before `nodes` sets its size."""
        machines = self.machines
        if not self.machines and not self.racks:
            machines = [self.machine or Machine()]
        return Rack.model_construct(router=self.router, machines=machines, racks=self.racks)

    @model_validator(mode="after")
    def _check_machines(self) -> Self:
        if not (self.machines or self.racks or self.nodes) or self.root.node_count == 0:
            raise ValueError("it has no machines; give machines, racks or nodes")
        if self.machine and (self.machines or self.racks):
            raise ValueError(
                "machine cannot be given with machines or racks; leave out one or the other"
            )
        if self.nodes_per_rack and self.racks:
            raise ValueError("nodesPerRack cannot be given with racks; leave out one or the other")
        if max(self.nodes or 0, self.root.node_count) > MAX_NODES:
            raise ValueError(f"it has over {MAX_NODES:,} nodes, which is the limit; give fewer")
        return self
