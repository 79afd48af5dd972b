"""Runners decide where a job's tasks run. Algorithms see only the class `Runner`, in `base`.

A runner supplies only the scheduling. Every task runs through the same `tasks.TaskRunner`, and
every outcome is reported to the same `job_progress.JobProgress`, so results, events and counters
are alike on all runners.

`local` runs tasks on this machine, with a `schedule`, a `pool` of processes and an optional
`checkpoint`. `spark` runs them on a cluster.
"""
