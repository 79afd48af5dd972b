"""A simulation as a report for a person, as JSON, or as rows.

A simulation is always a sweep: it has a run for each combination of settings, which may be one.
"""

from collections.abc import Iterator
from typing import Any

from mrtool.output.phrases import format_count
from mrtool.output.spans import PhaseSpans
from mrtool.output.writers.display import align_columns
from mrtool.output.writers.documents import (
    FlatTable,
    json_document,
    json_lines,
    plain_lines,
    row_chunks,
    rows_text,
)
from mrtool_sim import AttemptRecord, JobRun, Run, Sweep
from mrtool_sim.measurements import PHASES

_BARS = " ▁▂▃▄▅▆▇█"
_CHART_WIDTH = 50
_MAX_JOBS_WITH_OWN_COUNTERS = 3
_MIN_WAIT_SHARE = 0.005  # a smaller one would be shown as 0%
_TIMELINE_BATCH_ROWS = 10_000


def simulation_text(sweep: Sweep, format_name: str) -> str:
    """Return a simulation in `table` or in a text format."""
    is_single_run = len(sweep.runs) == 1
    if format_name == "table":
        return plain_lines(_run_report(sweep.fastest) if is_single_run else _sweep_report(sweep))
    if format_name not in ("json", "jsonl"):
        return rows_text(*simulation_table(sweep), format_name)
    records = [
        {"settings": settings} | _run_record(run)
        for settings, run in zip(sweep.settings, sweep.runs, strict=True)
    ]
    if format_name == "jsonl":
        return json_lines(records)
    fastest = records[sweep.runs.index(sweep.fastest)]
    if is_single_run:
        return json_document(fastest)
    return json_document(fastest | {"sweep": records, "nodes_pay_up_to": sweep.nodes_pay_up_to})


def timeline_chunks(run: Run, format_name: str) -> Iterator[bytes]:
    """Yield the bytes of a file with a row for each attempt. `table` is written as TSV."""
    starts = range(0, len(run.timeline), _TIMELINE_BATCH_ROWS)
    batches = (run.timeline[start : start + _TIMELINE_BATCH_ROWS] for start in starts)
    if format_name == "json":
        yield json_document([attempt._asdict() for attempt in run.timeline]).encode()
    elif format_name == "jsonl":
        for batch in batches:
            yield json_lines(attempt._asdict() for attempt in batch).encode()
    else:
        flat_format = "tsv" if format_name == "table" else format_name
        yield from row_chunks(AttemptRecord._fields, batches, flat_format)


def format_seconds(seconds: float) -> str:
    """Return a time, with fewer decimals the longer it is."""
    if seconds < 10:
        return f"{seconds:,.2f} s"
    if seconds < 1000:
        return f"{seconds:,.1f} s"
    return f"{seconds:,.0f} s"


def format_cost(cost: float) -> str:
    """Return a sum of money, with more decimals if it is under 1."""
    return f"{cost:,.4f}" if cost < 1 else f"{cost:,.2f}"


def format_setting(value: object) -> str:
    """Return the value of a setting, with no needless zeros."""
    return format(value, "g") if isinstance(value, float) else str(value)


def main_waits(run: Run) -> dict[str, float]:
    """Return the shares of the jobs' time by what they waited for, without the negligible."""
    return {cause: share for cause, share in run.waits.items() if share >= _MIN_WAIT_SHARE}


def job_rows(jobs: list[JobRun]) -> list[list[str]]:
    """Return a header and a row for each job. Each phase is shown by when it ends."""
    is_any_measured = any(job.measured_seconds for job in jobs)
    header = ["job", "starts", *(f"{phase} ends" for phase in PHASES), "takes"]
    if is_any_measured:
        header += ["real", "error"]
    rows = [[*header, "local", ""]]
    for job in jobs:
        row = [job.name, format_seconds(job.submitted)]
        for phase in PHASES:
            row.append(format_seconds(job.phases[phase][1]) if phase in job.phases else "")
        row.append(format_seconds(job.seconds))
        if job.measured_seconds:
            row += [format_seconds(job.measured_seconds), f"{job.error:+.0%}"]
        elif is_any_measured:
            row += ["", ""]
        row += [f"{job.locality['node']:.0%}", f"failed: {job.failure}" if job.failure else ""]
        rows.append(row)
    return rows


def counter_rows(jobs: list[JobRun]) -> list[list[str]]:
    """Return a header and a row for each counter. A few jobs have a column each; many share one."""
    if len(jobs) <= _MAX_JOBS_WITH_OWN_COUNTERS:
        groups = {job.name: [job] for job in jobs}
    else:
        groups = {"all jobs": jobs}
    names = dict.fromkeys(name for job in jobs for name, count in job.counters.items() if count)
    rows = [["counter", *groups, ""]]
    for name in names:
        totals = (sum(job.counters.get(name, 0) for job in group) for group in groups.values())
        rows.append([name, *(f"{total:,}" for total in totals), ""])
    return rows


def sweep_rows(sweep: Sweep) -> list[list[str]]:
    """Return a header and a row for each run. Speed-up is against the first that succeeded."""
    varied = [
        name
        for name in sweep.settings[0]
        if len({str(settings[name]) for settings in sweep.settings}) > 1
    ]
    baseline = next((run for run in sweep.runs if not run.failure), sweep.fastest)
    has_cost = sweep.fastest.cost is not None
    header = [*varied, "takes", "speed-up"]
    if has_cost:
        header.append("cost")
    rows = [[*header, "bottleneck"]]
    for settings, run in zip(sweep.settings, sweep.runs, strict=True):
        speed_up = baseline.seconds / max(run.seconds, 1e-9)
        row = [format_setting(settings[name]) for name in varied]
        row += [format_seconds(run.seconds), "" if run.failure else f"{speed_up:.2f}x"]
        if has_cost:
            row.append(format_cost(run.cost or 0))
        rows.append([*row, run.failure or run.bottleneck])
    return rows


def sweep_advice(sweep: Sweep) -> str | None:
    """Return a sentence on how many nodes are worth having, if the sweep can tell."""
    limit = sweep.nodes_pay_up_to
    if limit is None:
        return None
    if limit == max(run.nodes for run in sweep.runs):
        return f"More nodes still pay at {limit:,}."
    return (
        f"More nodes stop paying after {limit:,}: they give under half of the speed-up they should."
    )


def _run_record(run: Run) -> dict[str, Any]:
    """Return a run for JSON. The keys are the fields of `Run` and `JobRun`, bar the long lists."""
    record = {name: value for name, value in vars(run).items() if name not in ("timeline", "hosts")}
    record["jobs"] = [vars(job) | {"error": job.error} for job in run.jobs]
    return record


def simulation_table(sweep: Sweep) -> FlatTable:
    """Return a row for each job of each run."""
    records = [
        settings | _job_record(run, job)
        for settings, run in zip(sweep.settings, sweep.runs, strict=True)
        for job in run.jobs
    ]
    names = list(dict.fromkeys(name for record in records for name in record))
    return names, [list(map(record.get, names)) for record in records]


def _job_record(run: Run, job: JobRun) -> dict[str, Any]:
    return {
        "nodes": run.nodes,
        "total_seconds": run.seconds,
        "cost": run.cost,
        "bottleneck": run.bottleneck,
        "job": job.name,
        "submitted": job.submitted,
        "seconds": job.seconds,
        "failure": job.failure,
        **dict(sorted(job.counters.items())),
    }


def _sweep_report(sweep: Sweep) -> list[str]:
    lines = align_columns(sweep_rows(sweep))
    if advice := sweep_advice(sweep):
        lines += ["", advice]
    return lines


def _run_report(run: Run) -> list[str]:
    headline = f"{format_seconds(run.seconds)} on {format_count(run.nodes, 'nodes')}"
    if run.racks > 1:
        headline += f" in {run.racks:,} racks"
    if run.cost is not None:
        headline += f", at a cost of {format_cost(run.cost)}"
    waits = ", ".join(f"{cause} {share:.0%}" for cause, share in main_waits(run).items())
    return [
        headline,
        f"Bottleneck: {run.bottleneck}. The time went on {waits or 'nothing'}.",
        "",
        *align_columns(job_rows(run.jobs), left=1),
        "",
        *align_columns(_chart_rows(run), left=2),
        "",
        *align_columns(counter_rows(run.jobs), left=1),
    ]


def _chart_rows(run: Run) -> list[list[str]]:
    """Return an axis of time, then a chart of the attempts in each phase and of each resource."""
    rows = [["", "0" + format_seconds(run.seconds).rjust(_CHART_WIDTH - 1), ""]]
    by_phase = PhaseSpans.from_run(run).attempts_by_phase(run.seconds, _CHART_WIDTH)
    for phase, attempts in by_phase.items():
        peak = float(attempts.max())
        remark = f"up to {max(1, round(peak)):,} at once"
        rows.append([phase, _sparkline(attempts.tolist(), peak), remark])
    for resource, usage in run.usage.items():
        remark = f"mean {usage.mean:.0%}, busiest {usage.busiest:.0%}"
        rows.append([resource, _sparkline(usage.curve, 1), remark])
    return rows


def _sparkline(values: list[float], top: float) -> str:
    """Return a chart of one line, in which a full bar is `top`, and a thousandth of that shows."""
    values_per_bar = len(values) // _CHART_WIDTH
    bars = []
    for start in range(0, len(values), values_per_bar):
        mean = sum(values[start : start + values_per_bar]) / values_per_bar
        min_eighths = 1 if mean > top / 1000 else 0
        bars.append(_BARS[max(min_eighths, min(8, round(8 * mean / top)))])
    return "".join(bars)
