"""What the JobTracker does about nodes that die, and about jobs that can never finish."""

from mrtool_sim.hadoop.attempts import TASK_TYPES, Steps
from mrtool_sim.hadoop.jobs import JobInProgress
from mrtool_sim.hadoop.jobtracker import JobTracker
from mrtool_sim.hardware.topology import Host

_STALL_SECONDS = 3600


def fail_node(jobtracker: JobTracker, host: Host, at_seconds: float) -> Steps:
    """Have a host die. Its work stops at once, but is run again only when its tracker expires."""
    yield jobtracker.env.timeout(at_seconds)
    if not host.is_alive:
        return
    host.is_alive = False
    tracker = jobtracker.trackers[host]
    affected_jobs = list(jobtracker.running_jobs)
    for attempt in tracker.attempts:
        attempt.stop("killed")
    for job in affected_jobs:
        job.map_outputs.remove_host(host)

    yield jobtracker.env.timeout(jobtracker.cluster.faults.expiry_seconds)
    for attempt in list(tracker.attempts):
        jobtracker.release_slot(attempt, "killed")
        job = jobtracker.job_of(attempt)
        jobtracker.reschedule(job, job.task_of(attempt))
    for job in affected_jobs:
        # The output of a map-only job is in HDFS, and so is not lost with the node.
        if job.reduce_flow and not job.tasks_over.triggered:
            _rerun_finished_maps(jobtracker, job, host)
    for kind in TASK_TYPES:
        jobtracker.total_slots[kind] -= tracker.slots[kind]
        jobtracker.wake_idle_trackers(kind)
    for job in list(jobtracker.running_jobs):
        fail_job_without_slots(jobtracker, job)


def _rerun_finished_maps(jobtracker: JobTracker, job: JobInProgress, dead_host: Host) -> None:
    maps = job.queues["map"]
    for task in maps.tasks:
        if task.succeeded_on is dead_host:
            task.succeeded_on = None
            maps.finished_count -= 1
            jobtracker.reschedule(job, task)


def fail_job_without_slots(jobtracker: JobTracker, job: JobInProgress) -> None:
    """Fail a job if it has tasks of a type for which no live node has a slot."""
    for kind in TASK_TYPES:
        if jobtracker.total_slots[kind] == 0 and not job.queues[kind].is_done:
            jobtracker.finish_job(job, f"no node with a {kind} slot is left; lower the faults")


def fail_stalled_jobs(jobtracker: JobTracker) -> Steps:
    """Fail the jobs if nothing runs for a long time, as a user's scheduler may never pick them."""
    expiry_seconds = jobtracker.cluster.faults.expiry_seconds
    patience_seconds = _STALL_SECONDS + expiry_seconds + 2 * jobtracker.heartbeat_seconds
    while True:
        jobs = list(jobtracker.running_jobs)
        was_idle = not any(job.running(kind) for job in jobs for kind in TASK_TYPES)
        launched_before = len(jobtracker.launched_attempts)
        yield jobtracker.env.timeout(max(patience_seconds, jobtracker.env.now))
        if was_idle and len(jobtracker.launched_attempts) == launched_before:
            for job in jobs:
                jobtracker.finish_job(
                    job, "the scheduler offers it no slot; have it give every job in the end"
                )
