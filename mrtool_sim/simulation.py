"""Running jobs on a simulated cluster, from their submission to the results."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from simpy import Environment

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.config.job import JobConfig
from mrtool_sim.config.load import Source, cluster_document, job_documents, validate_documents
from mrtool_sim.config.overrides import apply_overrides
from mrtool_sim.errors import SpecError
from mrtool_sim.feasibility import capacity_warnings, require_slots
from mrtool_sim.hadoop.attempts import Steps
from mrtool_sim.hadoop.faults import fail_job_without_slots, fail_node, fail_stalled_jobs
from mrtool_sim.hadoop.jobs import JobInProgress
from mrtool_sim.hadoop.jobtracker import JobTracker
from mrtool_sim.hadoop.schedulers import SCHEDULERS, Scheduler
from mrtool_sim.hadoop.speculation import speculate
from mrtool_sim.hadoop.wait_times import START_UP
from mrtool_sim.hardware.topology import Host, Topology
from mrtool_sim.measurements import attempt_record, host_record, summarize_jobs, wait_shares
from mrtool_sim.results import Run, Usage
from mrtool_sim.usage import UsageSampler

ProgressCallback: TypeAlias = Callable[[float, float], None]
"""It is told now and then the simulated seconds, and roughly what share of the tasks has begun."""

_SECONDS_PER_HOUR = 3600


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
    documents = apply_overrides(cluster_document(cluster), job_documents(jobs), settings or {})
    cluster_config, job_configs = validate_documents(*documents, chain=chain)
    return Simulation(cluster_config, job_configs, seed, scheduler).run()


class Simulation:
    """A simulation runs validated jobs on a cluster, once.

    All chance comes from one generator, so the order of the draws is part of what a seed means.
    """

    def __init__(
        self,
        cluster: ClusterConfig,
        jobs: dict[str, JobConfig],
        seed: int,
        scheduler: Scheduler | None,
    ) -> None:
        self._env = Environment()
        self._cluster = cluster
        self._rng = random.Random(seed)
        self._topology = Topology(self._env, cluster)
        hosts = self._topology.hosts
        self._jobtracker = JobTracker(
            self._env,
            cluster,
            hosts,
            heartbeat_seconds=_heartbeat_seconds(cluster, jobs.values(), len(hosts)),
            scheduler=scheduler or SCHEDULERS[cluster.scheduler],
            rng=self._rng,
        )
        self._jobs = {
            name: JobInProgress(self._env, name, spec, len(hosts), self._rng)
            for name, spec in jobs.items()
        }
        self._warnings: list[str] = []
        self._jobs_with_unknown_hosts: set[str] = set()
        for job in self._jobs.values():
            require_slots(job, self._jobtracker.total_slots)
            self._warnings += capacity_warnings(job, hosts)

    def run(self, progress: ProgressCallback | None = None) -> Run:
        """Simulate until every job has succeeded or failed."""
        env = self._env
        sampler = UsageSampler(env, self._topology.meters)
        env.process(sampler.run(partial(self._report_progress, progress) if progress else None))
        env.process(fail_stalled_jobs(self._jobtracker))
        self._schedule_node_failures()
        job_processes = [env.process(self._submit(job)) for job in self._jobs.values()]
        env.run(env.all_of(job_processes))
        return self._collect_results(sampler.finish())

    def _collect_results(self, usage: dict[str, Usage]) -> Run:
        hosts = self._topology.hosts
        timeline = [attempt_record(attempt) for attempt in self._jobtracker.launched_attempts]
        waits = wait_shares(self._jobs.values())
        cost = None
        if (price := self._cluster.price_per_node_hour) is not None:
            cost = price * len(hosts) * self._env.now / _SECONDS_PER_HOUR
        return Run(
            seconds=float(self._env.now),
            nodes=len(hosts),
            racks=len({host.rack for host in hosts}),
            cost=cost,
            bottleneck=next(iter(waits), START_UP),
            waits=waits,
            usage=usage,
            jobs=summarize_jobs(self._jobs.values(), timeline),
            warnings=self._warnings,
            timeline=timeline,
            hosts=[host_record(host) for host in hosts],
        )

    def _report_progress(self, progress: ProgressCallback) -> None:
        tasks = sum(
            len(queue.tasks) for job in self._jobs.values() for queue in job.queues.values()
        )
        launched = len(self._jobtracker.launched_attempts)
        progress(float(self._env.now), min(1, launched / max(1, tasks)))

    def _submit(self, job: JobInProgress) -> Steps:
        """Wait for a job's time and for the jobs before it, and run it unless one has failed."""
        env = self._env
        prerequisites = [self._jobs[name] for name in job.spec.after]
        submit_time = env.timeout(job.spec.submit_time)
        yield env.all_of([submit_time, *(earlier.ended for earlier in prerequisites)])
        job.submitted = float(env.now)
        failed = [earlier.name for earlier in prerequisites if earlier.failure]
        if failed:
            job.failure = f"{failed[0]} had failed before it"
        else:
            yield from self._run_job(job)
        job.finished = float(env.now)
        job.ended.succeed()

    def _run_job(self, job: JobInProgress) -> Steps:
        """Take a job through its setup, its tasks and its cleanup."""
        env = self._env
        spec = job.spec
        setup_seconds = spec.setup_seconds
        if setup_seconds is None:
            setup_seconds = self._cluster.job_setup_seconds
        cleanup_seconds = spec.cleanup_seconds
        if cleanup_seconds is None:
            cleanup_seconds = self._cluster.job_cleanup_seconds

        yield env.timeout(spec.driver_seconds + setup_seconds)
        self._place_input(job)
        self._jobtracker.start_job(job)
        fail_job_without_slots(self._jobtracker, job)
        if spec.speculation:
            env.process(speculate(self._jobtracker, job))
        yield job.tasks_over
        yield env.timeout(cleanup_seconds)
        job.wait_times.seconds[START_UP] += spec.driver_seconds + setup_seconds + cleanup_seconds

    def _place_input(self, job: JobInProgress) -> None:
        """Put each split on the hosts that it or its job names, or else where HDFS would."""
        spec = job.spec
        replication = spec.input_replication or spec.replication
        job_replicas = self._find_hosts(spec.data.replica, job)
        for task in job.queues["map"].tasks:
            if task.split.replica:
                task.replicas = self._find_hosts(task.split.replica, job)
            else:
                task.replicas = job_replicas
            if not task.replicas:
                task.replicas = self._jobtracker.hdfs.place_replicas(replication)

    def _find_hosts(self, names: list[str], job: JobInProgress) -> list[Host]:
        """Return the hosts with some names. Unknown names give one warning for each job."""
        hosts = self._topology.hosts_by_name
        unknown = [name for name in names if name not in hosts]
        if unknown and job.name not in self._jobs_with_unknown_hosts:
            self._jobs_with_unknown_hosts.add(job.name)
            self._warnings.append(
                f"{job.name} names hosts that the cluster lacks, such as {unknown[0]}; "
                "they are ignored"
            )
        return [hosts[name] for name in names if name in hosts]

    def _schedule_node_failures(self) -> None:
        faults = self._cluster.faults
        hosts = self._topology.hosts_by_name
        for position, failure in enumerate(faults.node_failures):
            if failure.host_name not in hosts:
                raise SpecError(
                    f"$.faults.nodeFailures[{position}].hostName is {failure.host_name}, which the "
                    f"cluster lacks; its hosts have names such as {next(iter(hosts))}"
                )
            self._env.process(fail_node(self._jobtracker, hosts[failure.host_name], failure.time))
        failures_per_second = faults.node_failures_per_hour / _SECONDS_PER_HOUR
        if failures_per_second:
            for host in hosts.values():
                lifetime_seconds = self._rng.expovariate(failures_per_second)
                self._env.process(fail_node(self._jobtracker, host, lifetime_seconds))


def _heartbeat_seconds(cluster: ClusterConfig, jobs: Iterable[JobConfig], nodes: int) -> float:
    """Return the cluster's heartbeat interval, or else the default of the oldest Hadoop in use."""
    if cluster.heartbeat is not None:
        return cluster.heartbeat
    if any(job.is_old for job in jobs):
        return max(3, nodes / 100)
    return 1
