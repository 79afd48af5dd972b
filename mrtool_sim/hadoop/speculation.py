"""Speculative execution: a task that is far behind the others gets a second attempt.

A straggler is a task that has run for 60 seconds, and whose progress is 0.2 below the mean of its
job's tasks of that type. None is looked for while any of those is still pending.
"""

from mrtool_sim.hadoop.attempts import TASK_TYPES, Steps
from mrtool_sim.hadoop.jobs import JobInProgress, TaskInProgress, TaskQueue
from mrtool_sim.hadoop.jobtracker import JobTracker

_SPECULATIVE_LAG_SECONDS = 60
_SPECULATIVE_GAP = 0.2


def speculate(jobtracker: JobTracker, job: JobInProgress) -> Steps:
    """Look for a job's stragglers: the longer it has run the less often, so that it stays cheap."""
    env = jobtracker.env
    yield env.timeout(_SPECULATIVE_LAG_SECONDS)
    while not job.tasks_over.triggered:
        for kind in TASK_TYPES:
            queue = job.queues[kind]
            if queue.running and not queue.pending_count:
                queue.stragglers = _find_stragglers(queue, env.now)
                if queue.stragglers:
                    jobtracker.wake_idle_trackers(kind)
        yield env.timeout(max(jobtracker.heartbeat_seconds, 1, (env.now - job.submitted) / 50))


def _find_stragglers(queue: TaskQueue, now: float) -> list[TaskInProgress]:
    running_tasks = [queue.tasks[attempt.task_index] for attempt in queue.running]
    progress = {task: max(attempt.progress() for attempt in task.running) for task in running_tasks}
    mean_progress = (queue.finished_count + sum(progress.values())) / len(queue.tasks)
    return [
        task
        for task, task_progress in progress.items()
        if task_progress <= mean_progress - _SPECULATIVE_GAP
        and len(task.running) == 1
        and task.running[0].started <= now - _SPECULATIVE_LAG_SECONDS
    ]
