"""A job in progress: its tasks, and which of them wait for a slot."""

import math
import random
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, TypeAlias

from simpy import Environment

from mrtool_sim.config.job import JobConfig, SplitConfig
from mrtool_sim.dataflow.maps import map_flow
from mrtool_sim.dataflow.records import joined, stored_bytes
from mrtool_sim.dataflow.reduces import reduce_flow
from mrtool_sim.hadoop.outputs import MapOutputs
from mrtool_sim.hadoop.wait_times import Waits
from mrtool_sim.hardware.topology import Host, Switch

if TYPE_CHECKING:
    from mrtool_sim.hadoop.attempts import TaskAttempt

Kind: TypeAlias = Literal["map", "reduce"]
KINDS: tuple[Kind, Kind] = ("map", "reduce")
_USUAL = SplitConfig()


class TaskInProgress:
    __slots__ = (
        "failures",
        "index",
        "is_pending",
        "kind",
        "replicas",
        "running",
        "split",
        "tries",
        "winner",
    )

    def __init__(self, kind: Kind, index: int, splits: list[SplitConfig]) -> None:
        self.kind, self.index = kind, index
        self.split = splits[index % len(splits)] if splits else _USUAL
        self.replicas: list[Host] = []
        self.running: list[TaskAttempt] = []
        self.winner: Host | None = None
        self.is_pending, self.tries, self.failures = False, 0, 0


class Queue:
    """Tasks of one kind that wait, by where their input is. Taken ones are skipped when met."""

    def __init__(self, tasks: list[TaskInProgress]) -> None:
        self.tasks, self.pending, self.finished = tasks, 0, 0
        self.running: dict[TaskAttempt, None] = {}
        self.laggards: list[TaskInProgress] = []
        self._places: dict[Host | Switch | None, deque[TaskInProgress]] = defaultdict(deque)

    @property
    def is_done(self) -> bool:
        return self.finished == len(self.tasks)

    def put(self, task: TaskInProgress, *, first: bool = False) -> None:
        task.is_pending, self.pending = True, self.pending + 1
        for place in (None, *task.replicas, *{host.rack: None for host in task.replicas}):
            self._places[place].appendleft(task) if first else self._places[place].append(task)

    def take(self, place: Host | Switch | None) -> TaskInProgress | None:
        """With None, from anywhere."""
        tasks = self._places.get(place)
        while tasks:
            if (task := tasks.popleft()).is_pending:
                task.is_pending, self.pending = False, self.pending - 1
                return task
        return None

    def take_laggard(self, host: Host) -> TaskInProgress | None:
        """A slow task that is still running alone, on another host."""
        self.laggards = [task for task in self.laggards if len(task.running) == 1]
        task = next((one for one in self.laggards if one.running[0].host is not host), None)
        if task:
            self.laggards.remove(task)
        return task


class JobState:
    """What a scheduler may look at is `name`, `spec`, `submitted` and `running`."""

    def __init__(
        self, env: Environment, name: str, spec: JobConfig, nodes: int, chance: random.Random
    ) -> None:
        self.name, self.spec, self._nodes = name, spec, nodes
        self.map_flow = map_flow(spec)
        self.reduce_flow = reduce_flow(spec, self.map_flow) if spec.number_of_reducers else None
        sizes = (spec.maps, spec.input_splits), (spec.number_of_reducers, spec.output_splits)
        self.queues = {
            kind: Queue([TaskInProgress(kind, index, splits) for index in range(count)])
            for kind, (count, splits) in zip(KINDS, sizes, strict=True)
        }
        self.outputs = MapOutputs(env, spec.maps, chance)
        self.settled, self.ended = env.event(), env.event()
        """Its tasks are over; and its cleanup too."""
        self.submitted = self.finished = 0.0
        self.failure: str | None = None
        self.has_reduces_queued = False
        self.counters: Counter[str] = Counter()
        self.waits = Waits(env)
        self.on_host: Counter[tuple[Host, Kind]] = Counter()
        self.record_bytes = stored_bytes(spec)
        self.early_spills = joined(list(self.map_flow.spills[:-1]))

    def running(self, kind: Kind) -> int:
        return len(self.queues[kind].running)

    def may_reduce(self) -> bool:
        return self.queues["map"].finished >= math.ceil(
            self.spec.slow_start * self.spec.maps - 1e-9
        )

    def has_room(self, host: Host, kind: Kind) -> bool:
        most = self.spec.map_tasks_max if kind == "map" else self.spec.reduce_tasks_max
        return most is None or self.on_host[host, kind] < most

    def disk_share(self, host: Host) -> float:
        """The share of intermediate data that the page cache has no room for."""
        size_bytes = self.map_flow.output_bytes * len(self.queues["map"].tasks) / self._nodes
        return max(0, 1 - host.machine.page_cache / size_bytes) if size_bytes else 0

    def attempts(self) -> Iterator["TaskAttempt"]:
        return iter([one for queue in self.queues.values() for one in queue.running])
