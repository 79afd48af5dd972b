"""The JobTracker, which learns of ended attempts from heartbeats and answers with new ones.

An attempt keeps its slot until a heartbeat has reported its end. A TaskTracker with a free slot
and nothing to run is idle: it sends no heartbeats until there is new work.
"""

import math
import random

from simpy import Environment, Interrupt

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.hadoop.attempts import TASK_TYPES, AttemptFailedError, Steps, TaskAttempt, TaskType
from mrtool_sim.hadoop.hdfs import Hdfs
from mrtool_sim.hadoop.jobs import JobInProgress, TaskInProgress
from mrtool_sim.hadoop.schedulers import Scheduler
from mrtool_sim.hadoop.tasks import AttemptRunner
from mrtool_sim.hadoop.tasktracker import TaskTracker
from mrtool_sim.hadoop.wait_times import HEARTBEATS
from mrtool_sim.hardware.topology import Host

LOCALITY_COUNTERS = {
    "node": "DATA_LOCAL_MAPS",
    "rack": "RACK_LOCAL_MAPS",
    "off-rack": "OTHER_LOCAL_MAPS",
}


class JobTracker:
    """The JobTracker assigns the tasks of the running jobs to the TaskTrackers' slots."""

    def __init__(
        self,
        env: Environment,
        cluster: ClusterConfig,
        hosts: list[Host],
        heartbeat_seconds: float,
        scheduler: Scheduler,
        rng: random.Random,
    ) -> None:
        self.env = env
        self.cluster = cluster
        self.heartbeat_seconds = heartbeat_seconds
        self.hdfs = Hdfs(hosts, rng)
        self.trackers = {
            host: TaskTracker(env, host, heartbeat_seconds, rng.random(), self._handle_heartbeat)
            for host in hosts
        }
        self.total_slots = {
            kind: sum(tracker.slots[kind] for tracker in self.trackers.values())
            for kind in TASK_TYPES
        }
        self.running_jobs: list[JobInProgress] = []
        self.launched_attempts: list[TaskAttempt] = []
        self._scheduler = scheduler
        self._rng = rng
        self._jobs_by_name: dict[str, JobInProgress] = {}
        # These dicts are used as sets that keep their order, so that runs repeat.
        self._idle_trackers: dict[TaskType, dict[TaskTracker, None]] = {
            kind: dict.fromkeys(self.trackers.values()) for kind in TASK_TYPES
        }

    def start_job(self, job: JobInProgress) -> None:
        """Queue a job's maps, and its reduces too if they need not wait."""
        self.running_jobs.append(job)
        self._jobs_by_name[job.name] = job
        job.queues["map"].put_all()
        self.wake_idle_trackers("map")
        self._queue_reduces_if_due(job)

    def finish_job(self, job: JobInProgress, failure: str | None = None) -> None:
        """End a job's tasks, unless they are over already, and kill what is still running."""
        if job.tasks_over.triggered:
            return
        job.failure = failure
        job.tasks_over.succeed()
        self.running_jobs.remove(job)
        for attempt in job.running_attempts():
            self._kill(attempt)

    def job_of(self, attempt: TaskAttempt) -> JobInProgress:
        """Return the job that an attempt belongs to."""
        return self._jobs_by_name[attempt.job_name]

    def wake_idle_trackers(self, kind: TaskType) -> None:
        """Have the trackers with a free slot of one type send a heartbeat, as there is new work."""
        idle = self._idle_trackers[kind]
        self._idle_trackers[kind] = {}
        for tracker in idle:
            tracker.request_heartbeat()

    def reschedule(self, job: JobInProgress, task: TaskInProgress) -> None:
        """Put a task at the head of its queue, if it still needs an attempt and has none."""
        if task.running or task.succeeded_on or task.is_pending or job.tasks_over.triggered:
            return
        job.queues[task.kind].put(task, first=True)
        self.wake_idle_trackers(task.kind)

    def release_slot(self, attempt: TaskAttempt, outcome: str) -> None:
        """End an attempt as "succeeded", "failed" or "killed", and free its slot."""
        job = self.job_of(attempt)
        tracker = self.trackers[attempt.host]
        kind = attempt.kind
        attempt.stop(outcome)
        job.task_of(attempt).running.remove(attempt)
        del job.queues[kind].running[attempt]
        job.running_on_host[attempt.host, kind] -= 1
        del tracker.attempts[attempt]
        tracker.used_slots[kind] -= 1
        if outcome != "succeeded":
            job.counters[f"NUM_{outcome.upper()}_{kind.upper()}S"] += 1

    def _kill(self, attempt: TaskAttempt) -> None:
        self.release_slot(attempt, "killed")
        self.trackers[attempt.host].request_heartbeat()

    def _handle_heartbeat(self, tracker: TaskTracker) -> None:
        ended = tracker.unreported
        tracker.unreported = []
        for attempt in ended:
            if attempt in tracker.attempts:  # Otherwise it was killed before it could report.
                self._handle_report(attempt)
        for kind in TASK_TYPES:
            reached_heartbeat_limit = self._assign_tasks(tracker, kind)
            if not tracker.has_free_slot(kind):
                continue
            if reached_heartbeat_limit:
                tracker.request_heartbeat()
            else:
                self._idle_trackers[kind][tracker] = None

    def _handle_report(self, attempt: TaskAttempt) -> None:
        job = self.job_of(attempt)
        task = job.task_of(attempt)
        attempt.end_wait(HEARTBEATS)
        self.release_slot(attempt, attempt.outcome)
        if attempt.outcome == "failed":
            self._handle_failure(job, task)
        else:
            self._handle_success(job, task, attempt.host)

    def _handle_failure(self, job: JobInProgress, task: TaskInProgress) -> None:
        task.failed_attempts += 1
        if task.replicas and not any(host.is_alive for host in task.replicas):
            self.finish_job(job, f"every replica of split {task.index} is lost; raise replication")
        elif task.failed_attempts >= job.spec.max_attempts:
            cause = f"{task.kind} {task.index} failed {task.failed_attempts} times"
            self.finish_job(job, f"{cause}; raise maxAttempts")
        else:
            self.reschedule(job, task)

    def _handle_success(self, job: JobInProgress, task: TaskInProgress, host: Host) -> None:
        task.succeeded_on = host
        job.queues[task.kind].finished_count += 1
        for other_attempt in list(task.running):
            self._kill(other_attempt)
        if task.kind == "map":
            job.map_outputs.add(host)
            self._queue_reduces_if_due(job)
        last_phase = job.queues["reduce" if job.reduce_flow else "map"]
        if last_phase.is_done:
            self.finish_job(job)

    def _queue_reduces_if_due(self, job: JobInProgress) -> None:
        if not job.has_queued_reduces and job.is_past_slow_start():
            job.has_queued_reduces = True
            job.queues["reduce"].put_all()
            self.wake_idle_trackers("reduce")

    def _assign_tasks(self, tracker: TaskTracker, kind: TaskType) -> bool:
        """Launch attempts in a tracker's free slots, and tell whether Hadoop 0.20's limit ended it.

        That version hands out at most one reduce, and one off-rack map, in a heartbeat.
        """
        while tracker.has_free_slot(kind) and self._is_below_cluster_load(tracker, kind):
            assignment = self._choose_task(tracker.host, kind)
            if assignment is None:
                break
            job, task = assignment
            attempt = self._launch(job, task, tracker)
            if job.spec.is_old and (kind == "reduce" or attempt.locality == "off-rack"):
                return True
        return False

    def _is_below_cluster_load(self, tracker: TaskTracker, kind: TaskType) -> bool:
        """Tell whether work is waiting, and the tracker has less than its share of all the work.

        This spreads work that cannot fill the cluster evenly over it.
        """
        waiting = 0
        running = 0
        for job in self.running_jobs:
            queue = job.queues[kind]
            waiting += queue.pending_count + len(queue.stragglers)
            running += len(queue.running)
        if waiting == 0:
            return False
        load = (waiting + running) / self.total_slots[kind]
        return tracker.used_slots[kind] < math.ceil(load * tracker.slots[kind])

    def _choose_task(
        self, host: Host, kind: TaskType
    ) -> tuple[JobInProgress, TaskInProgress] | None:
        """Take a task from the first job, in the scheduler's order, that has one for a host."""
        for job in self._scheduler.order(self.running_jobs, kind):
            if job.may_run_on(host, kind):
                task = job.queues[kind].take_for(host)
                if task is not None:
                    return job, task
        return None

    def _launch(
        self, job: JobInProgress, task: TaskInProgress, tracker: TaskTracker
    ) -> TaskAttempt:
        host = tracker.host
        kind = task.kind
        attempt = TaskAttempt(
            self.env,
            job_name=job.name,
            kind=kind,
            task_index=task.index,
            number=task.launched_attempts,
            host=host,
            wait_times=job.wait_times,
            is_speculative=bool(task.running),
        )
        self._draw_faults(attempt)
        if kind == "map":
            attempt.locality = _locality(host, task.replicas)
            job.counters[LOCALITY_COUNTERS[attempt.locality]] += 1
        job.counters[f"TOTAL_LAUNCHED_{kind.upper()}S"] += 1

        task.launched_attempts += 1
        task.running.append(attempt)
        job.queues[kind].running[attempt] = None
        job.running_on_host[host, kind] += 1
        tracker.attempts[attempt] = None
        tracker.used_slots[kind] += 1
        self.launched_attempts.append(attempt)
        attempt.process = self.env.process(self._run_attempt(job, attempt, tracker))
        return attempt

    def _draw_faults(self, attempt: TaskAttempt) -> None:
        """Decide by chance whether an attempt is a straggler, and whether and where it fails."""
        faults = self.cluster.faults
        if faults.straggler_rate and self._rng.random() < faults.straggler_rate:
            attempt.slowdown_factor = faults.straggler_slowdown
        if faults.task_failure_rate and self._rng.random() < faults.task_failure_rate:
            attempt.fails_at_progress = self._rng.random()

    def _run_attempt(self, job: JobInProgress, attempt: TaskAttempt, tracker: TaskTracker) -> Steps:
        try:
            yield from AttemptRunner(job, attempt, self.cluster, self.hdfs).run()
            attempt.stop("succeeded")
        except AttemptFailedError:
            attempt.stop("failed")
        except Interrupt:  # It was killed, and has nothing to report.
            return
        finally:
            attempt.process = None
        attempt.begin_wait()
        tracker.unreported.append(attempt)
        tracker.request_heartbeat()


def _locality(host: Host, replicas: list[Host]) -> str:
    if host in replicas:
        return "node"
    if any(replica.rack is host.rack for replica in replicas):
        return "rack"
    return "off-rack"
