"""A cluster: the thesis's Figure 3-12, with racks, faults and a short form."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from mrtool_sim.config.fields import Amount, Count, Rate, Seconds, Share, Spec, Whole

MOST_NODES = 100_000
_SOLVER_KEYS = ("deltaCPU", "deltaHDD", "deltaNET", "deltaNEt", "maxIM", "flowType", "hlogLevel")
_Slowdown = Annotated[Amount, Field(le=1000)]


class Cpu(Spec):
    cores: Count = 4
    speed: Rate = 1e9
    slowdown: _Slowdown = 0
    """How much longer work takes when every core is busy, as a share."""


class HardDisk(Spec):
    read: Rate = 80e6
    write: Rate = 60e6
    seek_time: Seconds = 10
    """In milliseconds."""
    capacity: Amount | None = None
    """In megabytes."""
    count: Count = 1
    slowdown: _Slowdown = 0.5
    """How much longer work takes when many streams share a disk, as a share."""


class Machine(Spec):
    host_name: str | None = None
    count: Count = 1
    baud_rate: Rate = 1e9
    cpu: Cpu = Cpu()
    hard_disk: HardDisk = HardDisk()
    page_cache: Amount = 0
    """Bytes of memory that keep intermediate files off the disks."""
    max_mapper: Whole = 2
    max_reducer: Whole = 2


class Rack(Spec):
    """A switch, with machines, racks below it, or both."""

    IGNORED: ClassVar[tuple[str, ...]] = (*_SOLVER_KEYS, "heartbeat", "propDelay")
    router: str | None = None
    count: Count = 1
    uplink: Rate | None = None
    machines: list[Machine] = Field(default_factory=list)
    racks: list["Rack"] = Field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(one.count for one in self.machines) + sum(x.count * x.size for x in self.racks)


class NodeFailure(Spec):
    host_name: str
    time: Seconds


class Faults(Spec):
    straggler_rate: Share = 0
    straggler_slowdown: Annotated[Rate, Field(ge=1, le=1e6)] = 5
    task_failure_rate: Share = 0
    node_failures: list[NodeFailure] = Field(default_factory=list)
    node_failures_per_hour: Annotated[Amount, Field(le=3600)] = 0
    """For each node."""
    expiry_seconds: Seconds = 600


class ClusterConfig(Spec):
    IGNORED: ClassVar[tuple[str, ...]] = _SOLVER_KEYS
    router: str | None = None
    machines: list[Machine] = Field(default_factory=list)
    racks: list[Rack] = Field(default_factory=list)
    nodes: Count | None = None
    machine: Machine | None = None
    nodes_per_rack: Count | None = None
    uplink: Rate | None = None
    heartbeat: Seconds | None = None
    prop_delay: Seconds = 0
    """In milliseconds."""
    scheduler: Literal["fifo", "fair"] = "fifo"
    task_start_seconds: Seconds = 3
    job_setup_seconds: Seconds = 6
    job_cleanup_seconds: Seconds = 3
    price_per_node_hour: Amount | None = None
    faults: Faults = Faults()

    @property
    def root(self) -> Rack:
        """The tree as it is written, before `nodes` sets its size."""
        machines = self.machines or ([] if self.racks else [self.machine or Machine()])
        return Rack.model_construct(router=self.router, machines=machines, racks=self.racks)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.machines or self.racks or self.nodes) or not self.root.size:
            raise ValueError("it has no machines; give machines, racks or nodes")
        if self.machine and (self.machines or self.racks):
            raise ValueError("machine is for the short form; leave out it, or machines and racks")
        if self.nodes_per_rack and self.racks:
            raise ValueError("nodesPerRack is for the short form; leave out it, or racks")
        if max(self.nodes or 0, self.root.size) > MOST_NODES:
            raise ValueError(f"it has over {MOST_NODES:,} nodes, which is the limit; give fewer")
        return self
