"""What the JobTracker does about slow tasks and dead nodes."""

from mrtool_sim.hadoop.attempts import Steps
from mrtool_sim.hadoop.jobs import KINDS, JobState, Kind
from mrtool_sim.hadoop.jobtracker import JobTracker
from mrtool_sim.hardware.topology import Host

SPECULATIVE_LAG_SECONDS, SPECULATIVE_GAP = 60, 0.2
_STALL_SECONDS = 3600


def speculate(master: JobTracker, job: JobState) -> Steps:
    """Look for laggards, the less often the longer the job has run, so that looking stays cheap."""
    env = master.env
    yield env.timeout(SPECULATIVE_LAG_SECONDS)
    while not job.settled.triggered:
        for kind in KINDS:
            _find_laggards(master, job, kind)
        yield env.timeout(max(master.heartbeat, 1, (env.now - job.submitted) / 50))


def _find_laggards(master: JobTracker, job: JobState, kind: Kind) -> None:
    queue, oldest = job.queues[kind], master.env.now - SPECULATIVE_LAG_SECONDS
    if queue.pending or not queue.running:
        return
    progress = {
        one.task: max(each.progress() for each in one.task.running) for one in queue.running
    }
    mean = (queue.finished + sum(progress.values())) / len(queue.tasks)
    queue.laggards = [
        task
        for task, own in progress.items()
        if own <= mean - SPECULATIVE_GAP
        and len(task.running) == 1
        and task.running[0].started <= oldest
    ]
    if queue.laggards:
        master.offer(kind)


def fail_node(master: JobTracker, host: Host, at_seconds: float) -> Steps:
    """Its work stops at once, but is run again only when its silence has lasted long enough."""
    yield master.env.timeout(at_seconds)
    if not host.is_alive:
        return
    host.is_alive, tracker, jobs = False, master.trackers[host], list(master.jobs)
    for attempt in tracker.attempts:
        attempt.stop("killed")
    for job in jobs:
        job.outputs.lose(host)
    yield master.env.timeout(master.cluster.faults.expiry_seconds)
    for attempt in list(tracker.attempts):
        master.release(attempt, "killed")
        master.retry(attempt.job, attempt.task)
    for job in (job for job in jobs if job.reduce_flow and not job.settled.triggered):
        maps = job.queues["map"]
        for task in (task for task in maps.tasks if task.winner is host):
            task.winner, maps.finished = None, maps.finished - 1
            master.retry(job, task)
    for kind in KINDS:
        master.capacity[kind] -= tracker.slots[kind]
        master.offer(kind)
    for job in list(master.jobs):
        refuse_without_slots(master, job)


def refuse_stalls(master: JobTracker) -> Steps:
    """A scheduler of the user's may leave jobs waiting for ever."""
    patience = _STALL_SECONDS + master.cluster.faults.expiry_seconds + 2 * master.heartbeat
    while True:
        jobs, launched = list(master.jobs), len(master.history)
        is_idle = not any(job.running(kind) for job in jobs for kind in KINDS)
        yield master.env.timeout(max(patience, master.env.now))
        for job in jobs if is_idle and launched == len(master.history) else ():
            master.settle(job, "the scheduler offers it no slot; have it give every job in the end")


def refuse_without_slots(master: JobTracker, job: JobState) -> None:
    for kind in KINDS:
        if not master.capacity[kind] and not job.queues[kind].is_done:
            master.settle(job, f"no node with a {kind} slot is left; lower the faults")
