"""Turning the attempts and the jobs of a finished simulation into its results."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from mrtool_sim.dataflow.counters import map_counters, reduce_counters, sum_counters
from mrtool_sim.hadoop.attempts import TaskAttempt
from mrtool_sim.hadoop.jobs import JobInProgress
from mrtool_sim.hadoop.jobtracker import LOCALITY_COUNTERS
from mrtool_sim.hardware.topology import Host
from mrtool_sim.results import AttemptRecord, HostRecord, JobRun

PHASES = ("map", "shuffle", "sort", "reduce")
_JOB_COUNTERS = (
    "TOTAL_LAUNCHED_MAPS",
    "TOTAL_LAUNCHED_REDUCES",
    "NUM_FAILED_MAPS",
    "NUM_FAILED_REDUCES",
    "NUM_KILLED_MAPS",
    "NUM_KILLED_REDUCES",
    *LOCALITY_COUNTERS.values(),
)


def attempt_record(attempt: TaskAttempt) -> AttemptRecord:
    """Return an attempt's row of the timeline."""
    return AttemptRecord(
        job=attempt.job_name,
        kind=attempt.kind,
        task=attempt.task_index,
        attempt=attempt.number,
        host=attempt.host.name,
        rack=attempt.host.rack.name,
        started=attempt.started,
        shuffled=attempt.shuffled,
        sorted=attempt.sorted,
        ended=attempt.ended or 0.0,
        outcome=attempt.outcome,
        locality=attempt.locality,
        speculative=attempt.is_speculative,
    )


def host_record(host: Host) -> HostRecord:
    """Return a host's description for the results."""
    slots = host.machine.max_mapper + host.machine.max_reducer
    return HostRecord(host.name, host.rack.name, slots)


def wait_shares(jobs: Iterable[JobInProgress]) -> dict[str, float]:
    """Return each cause's share of the jobs' time, the largest first."""
    seconds_by_cause: Counter[str] = Counter()
    for job in jobs:
        seconds_by_cause.update(job.wait_times.seconds)
    total = seconds_by_cause.total() or 1
    return {cause: seconds / total for cause, seconds in seconds_by_cause.most_common() if seconds}


def summarize_jobs(jobs: Iterable[JobInProgress], timeline: list[AttemptRecord]) -> list[JobRun]:
    """Return each job's outcome. Records, phases and locality count only what succeeded."""
    successes = defaultdict(list)
    for record in timeline:
        if record.outcome == "succeeded":
            successes[record.job].append(record)
    return [_summarize_job(job, successes[job.name]) for job in jobs]


def _summarize_job(job: JobInProgress, successes: list[AttemptRecord]) -> JobRun:
    # A map may succeed twice, if its first output was lost, but its records count once.
    finished_tasks = {(record.kind, record.task) for record in successes}
    task_counts = Counter(kind for kind, _ in finished_tasks)
    of_maps = map_counters(job.spec, job.map_flow, task_counts["map"])
    of_reduces = reduce_counters(job.spec, job.reduce_flow, task_counts["reduce"])
    of_job = {name: job.counters[name] for name in _JOB_COUNTERS}
    localities = Counter(record.locality for record in successes if record.kind == "map")
    map_attempts = max(1, localities.total())
    return JobRun(
        name=job.name,
        submitted=job.submitted,
        finished=job.finished,
        seconds=job.finished - job.submitted,
        failure=job.failure,
        measured_seconds=job.spec.measured_seconds,
        phases=_job_phases(successes),
        locality={name: localities[name] / map_attempts for name in LOCALITY_COUNTERS},
        counters=sum_counters(of_maps, of_reduces, of_job),
        map_counters=of_maps,
    )


def phase_spans(record: AttemptRecord) -> list[tuple[str, float, float]]:
    """Return the name, the start and the end of each phase of an attempt."""
    if record.kind == "map":
        return [("map", record.started, record.ended)]
    if record.shuffled is None:
        return [("shuffle", record.started, record.ended)]
    if record.sorted:
        sort_end = record.sorted
    elif record.outcome == "succeeded":  # A measured time has no sort phase of its own.
        sort_end = record.shuffled
    else:
        sort_end = record.ended
    return [
        ("shuffle", record.started, record.shuffled),
        ("sort", record.shuffled, sort_end),
        ("reduce", sort_end, record.ended),
    ]


def _job_phases(successes: list[AttemptRecord]) -> dict[str, tuple[float, float]]:
    spans: dict[str, tuple[float, float]] = {}
    for record in successes:
        for phase, start, end in phase_spans(record):
            first_start, last_end = spans.get(phase, (start, end))
            spans[phase] = min(first_start, start), max(last_end, end)
    return {phase: spans[phase] for phase in PHASES if phase in spans}
