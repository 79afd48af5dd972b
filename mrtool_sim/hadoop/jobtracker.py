"""The JobTracker: it hears of ended attempts in heartbeats, and answers with new ones."""

import math
import random

from simpy import Environment, Interrupt

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.hadoop.attempts import AttemptFailedError, Steps, TaskAttempt
from mrtool_sim.hadoop.hdfs import Hdfs
from mrtool_sim.hadoop.jobs import KINDS, JobState, Kind, TaskInProgress
from mrtool_sim.hadoop.schedulers import Scheduler
from mrtool_sim.hadoop.tasks import run_task
from mrtool_sim.hadoop.tasktracker import TaskTracker
from mrtool_sim.hardware.topology import Host

HEARTBEATS = "heartbeats"
_LOCALITY_COUNTERS = {
    "node": "DATA_LOCAL_MAPS",
    "rack": "RACK_LOCAL_MAPS",
    "off-rack": "OTHER_LOCAL_MAPS",
}


class JobTracker:
    def __init__(
        self,
        env: Environment,
        cluster: ClusterConfig,
        hosts: list[Host],
        heartbeat: float,
        scheduler: Scheduler,
        chance: random.Random,
    ) -> None:
        self.env, self.cluster, self.heartbeat, self.chance = env, cluster, heartbeat, chance
        self.files, self._scheduler = Hdfs(hosts, chance), scheduler
        self.trackers = {
            one: TaskTracker(env, one, heartbeat, chance.random(), self._beat) for one in hosts
        }
        self.capacity = {
            kind: sum(one.slots[kind] for one in self.trackers.values()) for kind in KINDS
        }
        self.jobs: list[JobState] = []
        self.history: list[TaskAttempt] = []
        self._idle: dict[Kind, dict[TaskTracker, None]] = {
            kind: dict.fromkeys(self.trackers.values()) for kind in KINDS
        }

    def start(self, job: JobState) -> None:
        self.jobs.append(job)
        for task in job.queues["map"].tasks:
            job.queues["map"].put(task)
        self.offer("map")
        self._queue_reduces(job)

    def offer(self, kind: Kind) -> None:
        """There is new work, so trackers with a free slot have a reason to beat."""
        trackers, self._idle[kind] = self._idle[kind], {}
        for tracker in trackers:
            tracker.wake()

    def retry(self, job: JobState, task: TaskInProgress) -> None:
        if not (task.running or task.winner or task.is_pending or job.settled.triggered):
            job.queues[task.kind].put(task, first=True)
            self.offer(task.kind)

    def release(self, attempt: TaskAttempt, outcome: str) -> None:
        """End an attempt, and free its slot."""
        job, task, tracker = attempt.job, attempt.task, self.trackers[attempt.host]
        attempt.stop(outcome)
        task.running.remove(attempt)
        del job.queues[task.kind].running[attempt], tracker.attempts[attempt]
        job.on_host[attempt.host, task.kind] -= 1
        tracker.used[task.kind] -= 1
        if outcome != "succeeded":
            job.counters[f"NUM_{outcome.upper()}_{task.kind.upper()}S"] += 1

    def settle(self, job: JobState, failure: str | None = None) -> None:
        """Its tasks are over."""
        if not job.settled.triggered:
            job.failure = failure
            job.settled.succeed()
            self.jobs.remove(job)
            for attempt in job.attempts():
                self._kill(attempt)

    def _kill(self, attempt: TaskAttempt) -> None:
        self.release(attempt, "killed")
        self.trackers[attempt.host].wake()

    def _beat(self, tracker: TaskTracker) -> None:
        ended, tracker.to_report = tracker.to_report, []
        for attempt in ended:
            if attempt in tracker.attempts:
                self._hear(attempt)
        for kind in KINDS:
            if self._fill(tracker, kind):
                tracker.wake()
            elif tracker.used[kind] < tracker.slots[kind]:
                self._idle[kind][tracker] = None

    def _hear(self, attempt: TaskAttempt) -> None:
        job, task = attempt.job, attempt.task
        attempt.end_waiting(HEARTBEATS)
        self.release(attempt, attempt.outcome)
        if attempt.outcome == "failed":
            task.failures += 1
            if task.replicas and not any(host.is_alive for host in task.replicas):
                self.settle(job, f"every replica of split {task.index} is lost; raise replication")
            elif task.failures >= job.spec.max_attempts:
                self.settle(
                    job, f"{task.kind} {task.index} failed {task.failures} times; raise maxAttempts"
                )
            self.retry(job, task)
            return
        task.winner = attempt.host
        job.queues[task.kind].finished += 1
        for rival in list(task.running):
            self._kill(rival)
        if task.kind == "map":
            job.outputs.add(attempt.host)
            self._queue_reduces(job)
        if job.queues["reduce" if job.reduce_flow else "map"].is_done:
            self.settle(job)

    def _queue_reduces(self, job: JobState) -> None:
        if not job.has_reduces_queued and job.may_reduce():
            job.has_reduces_queued = True
            for task in job.queues["reduce"].tasks:
                job.queues["reduce"].put(task)
            self.offer("reduce")

    def _fill(self, tracker: TaskTracker, kind: Kind) -> bool:
        """Hand out tasks. Return whether a limit on one heartbeat stopped it."""
        while tracker.used[kind] < tracker.slots[kind]:
            queues = [job.queues[kind] for job in self.jobs]
            pending = sum(queue.pending for queue in queues)
            if not pending and not any(queue.laggards for queue in queues):
                return False
            # Work that cannot fill the cluster is spread over it.
            load = (
                pending + sum(len(x.running) + len(x.laggards) for x in queues)
            ) / self.capacity[kind]
            if tracker.used[kind] >= math.ceil(load * tracker.slots[kind]):
                return False
            attempt = self._launch_one(tracker, kind)
            if attempt is None:
                return False
            if attempt.job.spec.is_old and (kind == "reduce" or attempt.locality == "off-rack"):
                return tracker.used[kind] < tracker.slots[kind]
        return False

    def _launch_one(self, tracker: TaskTracker, kind: Kind) -> TaskAttempt | None:
        host = tracker.host
        for job in self._scheduler.order(self.jobs, kind):
            queue = job.queues[kind]
            if job.has_room(host, kind):
                near = queue.take(host) or queue.take(host.rack) if queue.pending else None
                if task := near or queue.take(None) or queue.take_laggard(host):
                    return self._launch(job, task, tracker)
        return None

    def _launch(self, job: JobState, task: TaskInProgress, tracker: TaskTracker) -> TaskAttempt:
        host, faults, chance = tracker.host, self.cluster.faults, self.chance
        attempt = TaskAttempt(self.env, job, task, host)
        if faults.straggler_rate and chance.random() < faults.straggler_rate:
            attempt.slowness = faults.straggler_slowdown
        if faults.task_failure_rate and chance.random() < faults.task_failure_rate:
            attempt.fails_at = chance.random()
        if task.kind == "map":
            is_near = any(one.rack is host.rack for one in task.replicas)
            attempt.locality = (
                "node" if host in task.replicas else "rack" if is_near else "off-rack"
            )
            job.counters[_LOCALITY_COUNTERS[attempt.locality]] += 1
        task.tries += 1
        task.running.append(attempt)
        job.queues[task.kind].running[attempt] = tracker.attempts[attempt] = None
        job.on_host[host, task.kind] += 1
        job.counters[f"TOTAL_LAUNCHED_{task.kind.upper()}S"] += 1
        tracker.used[task.kind] += 1
        self.history.append(attempt)
        attempt.process = self.env.process(self._run(attempt, tracker))
        return attempt

    def _run(self, attempt: TaskAttempt, tracker: TaskTracker) -> Steps:
        try:
            yield from run_task(attempt, self.cluster, self.files)
            attempt.stop("succeeded")
        except AttemptFailedError:
            attempt.stop("failed")
        except Interrupt:
            return
        finally:
            attempt.process = None
        attempt.begin_waiting()
        tracker.to_report.append(attempt)
        tracker.wake()
