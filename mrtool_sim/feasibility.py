"""Checking, before a simulation starts, that a real cluster could run a job."""

from mrtool_sim.errors import SpecError
from mrtool_sim.hadoop.attempts import TaskType
from mrtool_sim.hadoop.jobs import JobInProgress
from mrtool_sim.hardware.topology import Host

_SLOT_KEYS: dict[TaskType, str] = {"map": "maxMapper", "reduce": "maxReducer"}


def require_slots(job: JobInProgress, total_slots: dict[TaskType, int]) -> None:
    """Refuse a job that has tasks of a type for which the cluster has no slot."""
    for kind, key in _SLOT_KEYS.items():
        if job.queues[kind].tasks and total_slots[kind] == 0:
            raise SpecError(f"the cluster has no {kind} slot for {job.name}; raise {key}")


def capacity_warnings(job: JobInProgress, hosts: list[Host]) -> list[str]:
    """Return warnings about a heap or disks that are too small. The job is simulated anyway."""
    warnings = []
    if job.spec.io_sort_mb > job.spec.mapred_child_java_opts and not job.spec.is_mrtool:
        warnings.append(f"{job.name} has an ioSortMb above its heap, which Hadoop could not run")
    capacity_bytes = _disk_capacity_bytes(hosts)
    needed_bytes = _needed_disk_bytes(job, len(hosts))
    if capacity_bytes is not None and needed_bytes > capacity_bytes:
        warnings.append(
            f"{job.name} needs {needed_bytes / 1e6:,.0f} MB, which is more than the disks hold"
        )
    return warnings


def _disk_capacity_bytes(hosts: list[Host]) -> float | None:
    """Return what all the disks hold, or None if any does not say."""
    megabytes = []
    for host in hosts:
        disk = host.machine.hard_disk
        if not disk.capacity:
            return None
        megabytes.append(disk.capacity * disk.count)
    return 1e6 * sum(megabytes)


def _needed_disk_bytes(job: JobInProgress, nodes: int) -> float:
    """Return the size of all replicas of the input and the reduces' output, and of the maps'."""
    spec = job.spec
    output_bytes = job.reduce_flow.output_bytes * spec.number_of_reducers if job.reduce_flow else 0
    replicas = min(nodes, spec.replication)
    return (spec.data.size + output_bytes) * replicas + job.map_flow.output_bytes * spec.maps
