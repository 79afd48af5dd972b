"""A simulation as a report for a person, as JSON, or as rows."""

from collections.abc import Iterator
from typing import Any

from mrtool.escape import visible
from mrtool.output.spans import Spans
from mrtool.output.writers.cells import MARKS, aligned, delimited
from mrtool.output.writers.documents import json_document, json_lines
from mrtool_sim import AttemptRecord, JobRun, Run, Sweep
from mrtool_sim.measurements import PHASES

_BARS, _WIDTH = " ▁▂▃▄▅▆▇█", 50
_MOST_COUNTED_JOBS = 3
_ROWS_AT_ONCE = 10_000


def simulation_text(found: Sweep, format_name: str) -> str:
    is_sweep = len(found.runs) > 1
    if format_name == "table":
        lines = _sweep_report(found) if is_sweep else _report(found.fastest)
        return "".join(f"{visible(line)}\n" for line in lines)
    cells = [
        {"settings": own} | _described(run)
        for own, run in zip(found.settings, found.runs, strict=True)
    ]
    if format_name == "json":
        more = {"sweep": cells, "nodes_pay_up_to": found.nodes_pay_up_to} if is_sweep else {}
        return json_document(cells[found.runs.index(found.fastest)] | more)
    if format_name == "jsonl":
        return json_lines(cells)
    rows = [
        own
        | {
            "nodes": run.nodes,
            "total_seconds": run.seconds,
            "cost": run.cost,
            "bottleneck": run.bottleneck,
        }
        | {
            "job": job.name,
            "submitted": job.submitted,
            "seconds": job.seconds,
            "failure": job.failure,
        }
        | dict(sorted(job.counters.items()))
        for own, run in zip(found.settings, found.runs, strict=True)
        for job in run.jobs
    ]
    names = list(dict.fromkeys(name for row in rows for name in row))
    return delimited([names, *(map(row.get, names) for row in rows)], format_name)


def timeline_chunks(run: Run, format_name: str) -> Iterator[bytes]:
    """A row for each attempt. A table is given as TSV."""
    is_json, format_name = "json" in format_name, format_name.replace("table", "tsv")
    if format_name == "json":
        yield json_document([one._asdict() for one in run.timeline]).encode()
        return
    if format_name in MARKS:
        yield delimited([AttemptRecord._fields], format_name).encode()
    for start in range(0, len(run.timeline), _ROWS_AT_ONCE):
        some = run.timeline[start : start + _ROWS_AT_ONCE]
        if is_json:
            yield json_lines(x._asdict() for x in some).encode()
        else:
            yield delimited(some, format_name).encode()


def _described(run: Run) -> dict[str, Any]:
    described = {
        name: value for name, value in vars(run).items() if name not in ("timeline", "hosts")
    }
    return described | {"jobs": [vars(job) | {"error": job.error} for job in run.jobs]}


def shown_seconds(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 1000 else 0}f} s"


def shown_money(value: float) -> str:
    return f"{value:,.{4 if value < 1 else 2}f}"


def shown_setting(value: object) -> str:
    return format(value, "g") if isinstance(value, float) else str(value)


def _report(run: Run) -> list[str]:
    cost = "" if run.cost is None else f", at a cost of {shown_money(run.cost)}"
    racks = f" in {run.racks:,} racks" * (run.racks > 1)
    waits = ", ".join(
        f"{cause} {share:.0%}" for cause, share in run.waits.items() if share >= 0.005
    )
    usage = [
        [kind, _chart(one.curve, 1), f"mean {one.mean:.0%}, busiest {one.busiest:.0%}"]
        for kind, one in run.usage.items()
    ]
    return [
        f"{shown_seconds(run.seconds)} on {run.nodes:,} node{'s' * (run.nodes > 1)}{racks}{cost}",
        f"Bottleneck: {run.bottleneck}. The time went on {waits or 'nothing'}.",
        "",
        *aligned(job_rows(run.jobs), left=1),
        "",
        *aligned(
            [["", f"0{shown_seconds(run.seconds):>{_WIDTH - 1}}", ""], *_activity(run), *usage],
            left=2,
        ),
        "",
        *aligned(counter_rows(run.jobs), left=1),
    ]


def job_rows(jobs: list[JobRun]) -> list[list[str]]:
    """Each phase is shown by when it ends."""
    is_measured = any(job.measured_seconds for job in jobs)
    ends = [f"{phase} ends" for phase in PHASES]
    rows = [["job", "starts", *ends, "takes", *["real", "error"] * is_measured, "local", ""]]
    for job in jobs:
        real = (
            [shown_seconds(job.measured_seconds or 0), f"{job.error:+.0%}"]
            if job.error is not None
            else ["", ""]
        )
        rows.append(
            [job.name, shown_seconds(job.submitted)]
            + [shown_seconds(job.phases[one][1]) if one in job.phases else "" for one in PHASES]
            + [shown_seconds(job.seconds), *real * is_measured, f"{job.locality['node']:.0%}"]
            + [f"failed: {job.failure}" if job.failure else ""]
        )
    return rows


def _activity(run: Run) -> list[list[str]]:
    """How many attempts are in each phase, over time."""
    return [
        [
            phase,
            _chart(own.tolist(), float(own.max())),
            f"up to {max(1, round(own.max())):,} at once",
        ]
        for phase, own in Spans.of(run).activity(run.seconds, _WIDTH).items()
    ]


def _chart(values: list[float], top: float) -> str:
    size = len(values) // _WIDTH
    means = (sum(values[at : at + size]) / size for at in range(0, len(values), size))
    return "".join(_BARS[max(mean > top / 1000, min(8, round(8 * mean / top)))] for mean in means)


def counter_rows(jobs: list[JobRun]) -> list[list[str]]:
    """Of each job if they are few, and else of all together."""
    groups = (
        {job.name: [job] for job in jobs} if len(jobs) <= _MOST_COUNTED_JOBS else {"all jobs": jobs}
    )
    names = dict.fromkeys(name for job in jobs for name, count in job.counters.items() if count)
    rows = [
        [
            name,
            *(f"{sum(job.counters.get(name, 0) for job in own):,}" for own in groups.values()),
            "",
        ]
        for name in names
    ]
    return [["counter", *groups, ""], *rows]


def _sweep_report(found: Sweep) -> list[str]:
    advice = sweep_advice(found)
    return [*aligned(sweep_rows(found)), *(["", advice] if advice else [])]


def sweep_rows(found: Sweep) -> list[list[str]]:
    names = [name for name in found.settings[0] if len({str(x[name]) for x in found.settings}) > 1]
    has_cost, first = (
        found.fastest.cost is not None,
        next((x for x in found.runs if not x.failure), found.fastest).seconds,
    )
    rows = [[*names, "takes", "speed-up", *["cost"] * has_cost, "bottleneck"]]
    for own, run in zip(found.settings, found.runs, strict=True):
        rows.append(
            [shown_setting(own[name]) for name in names]
            + [
                shown_seconds(run.seconds),
                f"{first / max(run.seconds, 1e-9):.2f}x" * (not run.failure),
            ]
            + [shown_money(run.cost or 0)] * has_cost
            + [run.failure or run.bottleneck]
        )
    return rows


def sweep_advice(found: Sweep) -> str | None:
    limit = found.nodes_pay_up_to
    if limit is None:
        return None
    if limit == max(run.nodes for run in found.runs):
        return f"More nodes still pay at {limit:,}."
    return (
        f"More nodes stop paying after {limit:,}: they give under half of the speed-up they should."
    )
