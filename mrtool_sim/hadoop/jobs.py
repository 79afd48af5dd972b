"""A job in progress: its tasks, and which of them are waiting for a slot."""

import math
import random
from collections import Counter, defaultdict, deque

from simpy import Environment

from mrtool_sim.config.job import JobConfig, SplitConfig
from mrtool_sim.dataflow.maps import map_flow
from mrtool_sim.dataflow.records import merge_segments, stored_record_bytes
from mrtool_sim.dataflow.reduces import reduce_flow
from mrtool_sim.hadoop.attempts import TaskAttempt, TaskType
from mrtool_sim.hadoop.map_outputs import MapOutputs
from mrtool_sim.hadoop.wait_times import WaitTimes
from mrtool_sim.hardware.topology import Host, Switch

_DEFAULT_SPLIT = SplitConfig()


class TaskInProgress:
    """This is one map or reduce task, through all of its attempts."""

    __slots__ = (
        "failed_attempts",
        "index",
        "is_pending",
        "kind",
        "launched_attempts",
        "replicas",
        "running",
        "split",
        "succeeded_on",
    )

    def __init__(self, kind: TaskType, index: int, splits: list[SplitConfig]) -> None:
        self.kind = kind
        self.index = index
        # The splits repeat if they are fewer than the tasks.
        self.split = splits[index % len(splits)] if splits else _DEFAULT_SPLIT
        self.replicas: list[Host] = []
        """These hosts hold a map's input."""
        self.is_pending = False
        self.running: list[TaskAttempt] = []
        self.succeeded_on: Host | None = None
        self.launched_attempts = 0
        self.failed_attempts = 0


class TaskQueue:
    """This holds a job's tasks of one type, and finds a pending one whose input is near a host.

    A pending task is listed under each host and each rack that has its input, and under None,
    which stands for anywhere. Taking it leaves its other entries, which are skipped when met.
    """

    def __init__(self, kind: TaskType, count: int, splits: list[SplitConfig]) -> None:
        self.tasks = [TaskInProgress(kind, index, splits) for index in range(count)]
        self.pending_count = 0
        self.finished_count = 0
        self.running: dict[TaskAttempt, None] = {}
        """This is used as a set that keeps its order, so that runs repeat."""
        self.stragglers: list[TaskInProgress] = []
        """These tasks are slow enough to deserve a speculative attempt."""
        self._by_location: dict[Host | Switch | None, deque[TaskInProgress]] = defaultdict(deque)

    @property
    def is_done(self) -> bool:
        return self.finished_count == len(self.tasks)

    def put(self, task: TaskInProgress, *, first: bool = False) -> None:
        """Make a task pending, behind the others or with `first` ahead of them."""
        task.is_pending = True
        self.pending_count += 1
        racks = dict.fromkeys([host.rack for host in task.replicas])
        for location in (None, *task.replicas, *racks):
            if first:
                self._by_location[location].appendleft(task)
            else:
                self._by_location[location].append(task)

    def put_all(self) -> None:
        """Make every task pending, in order."""
        for task in self.tasks:
            self.put(task)

    def take_for(self, host: Host) -> TaskInProgress | None:
        """Take a task for a host: node-local, else rack-local, else any, else a straggler."""
        if self.pending_count:
            task = self._take_at(host) or self._take_at(host.rack)
            if task is not None:
                return task
        return self._take_at(None) or self._take_straggler(host)

    def _take_at(self, location: Host | Switch | None) -> TaskInProgress | None:
        tasks = self._by_location.get(location)
        while tasks:
            task = tasks.popleft()
            if task.is_pending:
                task.is_pending = False
                self.pending_count -= 1
                return task
        return None

    def _take_straggler(self, host: Host) -> TaskInProgress | None:
        """Take a slow task that still has just one attempt running, and that on another host."""
        self.stragglers = [task for task in self.stragglers if len(task.running) == 1]
        for task in self.stragglers:
            if task.running[0].host is not host:
                self.stragglers.remove(task)
                return task
        return None


class JobInProgress:
    """This is a job's state. A scheduler may look at `name`, `spec`, `submitted` and `running`."""

    def __init__(
        self, env: Environment, name: str, spec: JobConfig, nodes: int, rng: random.Random
    ) -> None:
        self.name = name
        self.spec = spec
        self.submitted = 0.0
        self.finished = 0.0
        self.failure: str | None = None
        self.tasks_over = env.event()
        """This event comes when the last task has succeeded, or the job has failed."""
        self.ended = env.event()
        """This event comes after the job's cleanup."""

        self.map_flow = map_flow(spec)
        self.reduce_flow = reduce_flow(spec, self.map_flow) if spec.number_of_reducers else None
        # Every attempt needs these, so they are worked out once.
        self.stored_record_bytes = stored_record_bytes(spec)
        self.spills_before_last = merge_segments(list(self.map_flow.spills[:-1]))
        self._map_output_bytes_per_node = self.map_flow.output_bytes * spec.maps / nodes

        self.queues: dict[TaskType, TaskQueue] = {
            "map": TaskQueue("map", spec.maps, spec.input_splits),
            "reduce": TaskQueue("reduce", spec.number_of_reducers, spec.output_splits),
        }
        self.has_queued_reduces = False
        self.running_on_host: Counter[tuple[Host, TaskType]] = Counter()
        self.map_outputs = MapOutputs(env, spec.maps, rng)
        self.counters: Counter[str] = Counter()
        self.wait_times = WaitTimes(env)

    def running(self, kind: TaskType) -> int:
        """Return how many attempts of one type hold a slot."""
        return len(self.queues[kind].running)

    def running_attempts(self) -> list[TaskAttempt]:
        """Return the attempts that hold a slot, the maps first."""
        return [*self.queues["map"].running, *self.queues["reduce"].running]

    def task_of(self, attempt: TaskAttempt) -> TaskInProgress:
        """Return the task that one of this job's attempts belongs to."""
        return self.queues[attempt.kind].tasks[attempt.task_index]

    def is_past_slow_start(self) -> bool:
        """Tell whether enough maps have finished for the reduces to be scheduled."""
        # The margin keeps a rounding error from asking for one map more.
        maps_needed = math.ceil(self.spec.slow_start * self.spec.maps - 1e-9)
        return self.queues["map"].finished_count >= maps_needed

    def may_run_on(self, host: Host, kind: TaskType) -> bool:
        """Tell whether the job's own limit on tasks for each node allows one more."""
        limit = self.spec.map_tasks_max if kind == "map" else self.spec.reduce_tasks_max
        return limit is None or self.running_on_host[host, kind] < limit

    def uncached_share(self, host: Host) -> float:
        """Return the share of intermediate data that does not fit in a host's page cache."""
        if not self._map_output_bytes_per_node:
            return 0
        return max(0, 1 - host.machine.page_cache / self._map_output_bytes_per_node)
