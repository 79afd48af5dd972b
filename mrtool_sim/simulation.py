"""Running jobs on a cluster."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from simpy import Environment

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.config.job import JobConfig
from mrtool_sim.config.load import Source, check_all, cluster_document, job_documents
from mrtool_sim.config.overrides import changed
from mrtool_sim.errors import SpecError
from mrtool_sim.hadoop.attempts import START_UP, Steps
from mrtool_sim.hadoop.faults import fail_node, refuse_stalls, refuse_without_slots, speculate
from mrtool_sim.hadoop.jobs import KINDS, JobState
from mrtool_sim.hadoop.jobtracker import JobTracker
from mrtool_sim.hadoop.schedulers import SCHEDULERS, Scheduler
from mrtool_sim.hardware.topology import Host, Topology
from mrtool_sim.measurements import Gauges, job_run, record_of
from mrtool_sim.results import HostRecord, Run

Progress: TypeAlias = Callable[[float, float], None]
"""Told now and then the simulated seconds, and about what share of the tasks has been reached."""


def simulate(
    cluster: Source,
    jobs: Source | Sequence[Source],
    *,
    seed: int = 0,
    chain: bool = False,
    settings: Mapping[str, Any] | None = None,
    scheduler: Scheduler | None = None,
) -> Run:
    """Simulate jobs, each a file or a dict, on a cluster. The same seed gives the same run.

    Jobs run at once unless they say otherwise, or with `chain` one after another. `settings`
    changes values by name, as in `{"nodes": 8, "ioSortMb": 200}`.
    """
    documents = changed(cluster_document(cluster), job_documents(jobs), settings or {})
    return Simulation(*check_all(*documents, chain=chain), seed, scheduler).run()


class Simulation:
    def __init__(
        self,
        cluster: ClusterConfig,
        jobs: dict[str, JobConfig],
        seed: int,
        scheduler: Scheduler | None,
    ) -> None:
        self._env = env = Environment()
        self._cluster, self._topology, chance = cluster, Topology(env, cluster), random.Random(seed)
        hosts, heartbeat = self._topology.hosts, cluster.heartbeat
        if heartbeat is None:
            heartbeat = max(3, len(hosts) / 100) if any(one.is_old for one in jobs.values()) else 1
        scheduler = scheduler or SCHEDULERS[cluster.scheduler]
        self._master = JobTracker(env, cluster, hosts, heartbeat, scheduler, chance)
        self._jobs = {
            name: JobState(env, name, job, len(hosts), chance) for name, job in jobs.items()
        }
        self._warnings: dict[str, str] = {}
        for job in self._jobs.values():
            self._check(job)

    def run(self, progress: Progress | None = None) -> Run:
        env, hosts, cluster = self._env, self._topology.hosts, self._cluster
        gauges = Gauges(env, self._topology.meters)
        env.process(gauges.watch(partial(self._report, progress) if progress else None))
        env.process(refuse_stalls(self._master))
        self._plan_node_failures()
        env.run(env.all_of([env.process(self._submit(job)) for job in self._jobs.values()]))
        timeline, by_job = list(map(record_of, self._master.history)), defaultdict(list)
        for record in timeline:
            by_job[record.job].append(record)
        waits: Counter[str] = Counter()
        for job in self._jobs.values():
            waits.update(job.waits.seconds)
        shares = {
            cause: seconds / (waits.total() or 1)
            for cause, seconds in waits.most_common()
            if seconds
        }
        price = cluster.price_per_node_hour
        return Run(
            seconds=float(env.now),
            nodes=len(hosts),
            racks=len({host.rack for host in hosts}),
            cost=None if price is None else price * len(hosts) * env.now / 3600,
            bottleneck=next(iter(shares), START_UP),
            waits=shares,
            usage=gauges.usage(),
            jobs=[job_run(job, by_job[name]) for name, job in self._jobs.items()],
            warnings=list(self._warnings.values()),
            timeline=timeline,
            hosts=[
                HostRecord(
                    one.name, one.rack.name, one.machine.max_mapper + one.machine.max_reducer
                )
                for one in hosts
            ],
        )

    def _report(self, progress: Progress) -> None:
        tasks = sum(len(job.queues[kind].tasks) for job in self._jobs.values() for kind in KINDS)
        progress(float(self._env.now), min(1, len(self._master.history) / max(1, tasks)))

    def _submit(self, job: JobState) -> Steps:
        env, spec, master, cluster = self._env, job.spec, self._master, self._cluster
        earlier = [self._jobs[name] for name in spec.after]
        yield env.all_of([env.timeout(spec.submit_time), *(one.ended for one in earlier)])
        job.submitted = float(env.now)
        if broken := [one.name for one in earlier if one.failure]:
            job.failure = f"{broken[0]} had failed before it"
        else:
            setup = cluster.job_setup_seconds if spec.setup_seconds is None else spec.setup_seconds
            cleanup = (
                cluster.job_cleanup_seconds
                if spec.cleanup_seconds is None
                else spec.cleanup_seconds
            )
            yield env.timeout(spec.driver_seconds + setup)
            self._place_input(job)
            master.start(job)
            refuse_without_slots(master, job)
            if spec.speculation:
                env.process(speculate(master, job))
            yield job.settled
            yield env.timeout(cleanup)
            job.waits.seconds[START_UP] += spec.driver_seconds + setup + cleanup
        job.finished = float(env.now)
        job.ended.succeed()

    def _place_input(self, job: JobState) -> None:
        spec, files = job.spec, self._master.files
        shared = self._hosts_named(spec.data.replica, job)
        for task in job.queues["map"].tasks:
            own = self._hosts_named(task.split.replica, job) if task.split.replica else shared
            task.replicas = own or files.place(spec.input_replication or spec.replication)

    def _hosts_named(self, names: list[str], job: JobState) -> list[Host]:
        known = self._topology.by_name
        if unknown := [name for name in names if name not in known]:
            start = f"{job.name} names hosts that the cluster lacks"
            self._warnings.setdefault(start, f"{start}, such as {unknown[0]}; they are ignored")
        return [known[name] for name in names if name in known]

    def _plan_node_failures(self) -> None:
        faults, known, master = self._cluster.faults, self._topology.by_name, self._master
        for position, failure in enumerate(faults.node_failures):
            if failure.host_name not in known:
                raise SpecError(
                    f"$.faults.nodeFailures[{position}].hostName is {failure.host_name}, which the "
                    f"cluster lacks; its hosts have names such as {next(iter(known))}"
                )
            self._env.process(fail_node(master, known[failure.host_name], failure.time))
        rate = faults.node_failures_per_hour / 3600
        for host in known.values() if rate else ():
            seconds = master.chance.expovariate(rate)
            self._env.process(fail_node(master, host, seconds))

    def _check(self, job: JobState) -> None:
        spec, hosts = job.spec, self._topology.hosts
        for kind, key in zip(KINDS, ("maxMapper", "maxReducer"), strict=True):
            if job.queues[kind].tasks and not self._master.capacity[kind]:
                raise SpecError(f"the cluster has no {kind} slot for {job.name}; raise {key}")
        if spec.io_sort_mb > spec.mapred_child_java_opts and spec.hadoop_version != "mrtool":
            self._warnings[f"{job.name} heap"] = (
                f"{job.name} has an ioSortMb above its heap, which Hadoop could not run"
            )
        written = job.reduce_flow.output_bytes * spec.number_of_reducers if job.reduce_flow else 0
        copies = min(len(hosts), spec.replication)
        needed = (spec.data.size + written) * copies + job.map_flow.output_bytes * spec.maps
        disks = [host.machine.hard_disk for host in hosts]
        if all(one.capacity for one in disks) and needed > 1e6 * sum(
            (x.capacity or 0) * x.count for x in disks
        ):
            self._warnings[f"{job.name} disks"] = (
                f"{job.name} needs {needed / 1e6:,.0f} MB, which is more than the disks hold"
            )
