"""The report of a simulation, or of a sweep and its fastest run."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from mrtool.evaluation.grid import varied_settings
from mrtool.output.html import charts
from mrtool.output.html.page import DEFAULT_TABLE_ROWS, Chart, Page, Section
from mrtool.output.html.tables import shortened_note, table_from_rows
from mrtool.output.html.timeline import step_times, time_axis, timeline_sections
from mrtool.output.phrases import format_count, settings_text
from mrtool.output.provenance import Provenance
from mrtool.output.writers.simulation import (
    counter_rows,
    format_cost,
    format_seconds,
    format_setting,
    job_rows,
    main_waits,
    sweep_advice,
    sweep_rows,
)
from mrtool_sim import Run, Sweep

_MAX_BARS = 30
_MAX_WARNINGS = 10
_MAX_TICKS = 12
_IDEAL_CURVE_STEPS = 40
_HOW_TO_SWEEP = "To draw this, simulate several sizes of cluster, as with --nodes 2,4,8,16."


def simulation_page(sweep: Sweep, provenance: Provenance) -> Page:
    """Return the report. With several runs it compares them, and then details the fastest."""
    run = sweep.fastest
    cluster = f"{format_count(run.nodes, 'nodes')} in {format_count(run.racks, 'racks')}"
    jobs = format_count(len(run.jobs), "jobs")
    details = [
        *timeline_sections(run),
        _resources_section(run),
        _waits_section(run),
        _busy_section(run),
        _jobs_section(run),
        _counters_section(run),
    ]
    if len(sweep.runs) > 1:
        settings = settings_text(sweep.settings[sweep.runs.index(run)])
        lead = f"A sweep of {len(sweep.runs):,} runs. Details are of the fastest ({settings})."
        sections = [_scaling_section(sweep), _runs_section(sweep), *details]
    else:
        lead = f"{jobs} on a simulated Hadoop cluster of {cluster}."
        sections = [*details, _scaling_section(sweep)]
    return Page(
        title=f"Simulating {run.jobs[0].name if len(run.jobs) == 1 else jobs}",
        lead=lead,
        tiles=_tiles(sweep),
        sections=sections,
        provenance=provenance,
        facts=[("Cluster", cluster), ("Runs", f"{len(sweep.runs):,}")],
        warnings=_warnings(sweep),
    )


def _tiles(sweep: Sweep) -> dict[str, str]:
    run = sweep.fastest
    time_caption = "Fastest time" if len(sweep.runs) > 1 else "Time"
    tiles = {
        time_caption: format_seconds(run.seconds),
        "Nodes": f"{run.nodes:,}",
        "Attempts at tasks": f"{len(run.timeline):,}",
        "Bottleneck": run.bottleneck,
    }
    if run.cost is not None:
        tiles["Cost"] = format_cost(run.cost)
    return tiles


def _warnings(sweep: Sweep) -> list[str]:
    """Return the first few failures and warnings of all the runs, each only once."""
    texts = (text for run in sweep.runs for text in (run.failure, *run.warnings) if text)
    warnings = list(dict.fromkeys(texts))
    if len(warnings) <= _MAX_WARNINGS:
        return warnings
    return [*warnings[:_MAX_WARNINGS], f"And {len(warnings) - _MAX_WARNINGS:,} more."]


def _is_usage_known(run: Run) -> bool:
    return any(usage.mean for usage in run.usage.values())


def _resources_section(run: Run) -> Section:
    if not _is_usage_known(run):
        caption = "It is not known, as the tasks take the times that were measured."
        return Section("resources", "Use of resources", caption, is_half=True)
    traces = [
        charts.line_trace(resource, step_times(run, len(usage.curve)), usage.curve, number)
        for number, (resource, usage) in enumerate(run.usage.items())
    ]
    layout = {
        "xaxis": time_axis(run),
        "yaxis": charts.axis("Busy", range=[0, 1.02], tickformat=".0%"),
        "hovermode": "x unified",
    }
    chart = Chart(traces, layout, height=340)
    caption = "How busy each kind is, as a mean over the cluster."
    return Section("resources", "Use of resources", caption, chart, is_half=True)


def _waits_section(run: Run) -> Section:
    chart = None
    if waits := main_waits(run):
        shares = list(waits.values())
        texts = [f"{share:.0%}" for share in shares]
        x_axis = charts.axis("Share of the time", tickformat=".0%")
        chart = charts.bar_chart(list(waits), shares, texts, x_axis)
    return Section("waits", "Where the time went", "What the jobs waited for.", chart, is_half=True)


def _busy_section(run: Run) -> Section:
    rows = [["resource", "mean", "busiest"]]
    if _is_usage_known(run):
        for resource, usage in run.usage.items():
            rows.append([resource, f"{usage.mean:.0%}", f"{usage.busiest:.0%}"])
    caption = "Over the whole run: the mean of each kind, and its busiest one."
    return Section("busy", "How busy", caption, table=table_from_rows(rows, left=1), is_half=True)


def _jobs_section(run: Run) -> Section:
    table = replace(
        table_from_rows(job_rows(run.jobs[:DEFAULT_TABLE_ROWS]), left=1),
        shortened_note=shortened_note(DEFAULT_TABLE_ROWS, len(run.jobs), "jobs", "first"),
    )
    caption = "“Local” is the share of maps that ran where their input was."
    if len(run.jobs) > DEFAULT_TABLE_ROWS:
        caption += f" These are the first {DEFAULT_TABLE_ROWS:,} jobs."
    return Section("jobs", "Jobs", caption, table=table)


def _counters_section(run: Run) -> Section:
    table = table_from_rows(counter_rows(run.jobs), left=1)
    return Section("counters", "Counters", "Under Hadoop's names.", table=table)


def _scaling_section(sweep: Sweep) -> Section:
    series = _seconds_by_nodes(sweep)
    sizes = sorted({nodes for times in series.values() for nodes in times})
    if len(sizes) < 2:
        return Section("nodes", "Time against nodes", _HOW_TO_SWEEP)
    traces = []
    for number, (name, times) in enumerate(series.items()):
        trace = charts.line_trace(name, times.keys(), times.values(), number)
        trace["mode"] = "lines+markers"
        trace["hovertemplate"] = "%{y:,.1f} s on %{x:,} nodes<extra></extra>"
        traces.append(trace)
    if len(series) == 1:
        (times,) = series.values()
        traces.append(_ideal_scaling_trace(times))
    x_axis = charts.amount_axis("Nodes", sizes)
    if len(sizes) <= _MAX_TICKS:
        x_axis |= {"tickmode": "array", "tickvals": sizes}
    y_axis = charts.axis("Seconds", rangemode="tozero", tickformat=",~r")
    caption = sweep_advice(sweep) or ""
    if any(run.failure for run in sweep.runs):
        caption += " Runs that failed are left out."
    chart = Chart(traces, {"xaxis": x_axis, "yaxis": y_axis}, height=380)
    return Section("nodes", "Time against nodes", caption, chart)


def _ideal_scaling_trace(seconds_by_nodes: dict[int, float]) -> dict[str, Any]:
    """Return the curve of a perfect speed-up, from the smallest cluster to the largest."""
    smallest = min(seconds_by_nodes)
    growth = max(seconds_by_nodes) / smallest
    node_seconds = smallest * seconds_by_nodes[smallest]
    sizes = [
        smallest * growth ** (step / _IDEAL_CURVE_STEPS) for step in range(_IDEAL_CURVE_STEPS + 1)
    ]
    times = charts.round_values(node_seconds / nodes for nodes in sizes)
    return charts.reference_trace("If speed grew with the nodes", charts.round_values(sizes), times)


def _seconds_by_nodes(sweep: Sweep) -> dict[str, dict[int, float]]:
    """Return the time at each size of cluster, for each choice of the other settings.

    With more choices than colours, there is one series, of the fastest choice at each size.
    """
    others = [name for name in varied_settings(sweep.settings) if name != "nodes"]
    names = [_settings_label(settings, others) or "Simulated" for settings in sweep.settings]
    if len(set(names)) > len(charts.COLOURS):
        names = ["The fastest setting at each size"] * len(names)
    series: dict[str, dict[int, float]] = defaultdict(dict)
    for name, run in zip(names, sweep.runs, strict=True):
        if not run.failure:
            times = series[name]
            times[run.nodes] = min(run.seconds, times.get(run.nodes, run.seconds))
    return {name: dict(sorted(times.items())) for name, times in series.items()}


def _settings_label(settings: dict[str, Any], names: list[str]) -> str:
    return ", ".join(f"{name} {format_setting(settings[name])}" for name in names)


def _runs_section(sweep: Sweep) -> Section:
    """A sweep has a table of its runs. If all have the same nodes, it also has a bar for each."""
    varied = varied_settings(sweep.settings)
    fastest_first = sorted(
        (run.seconds, _settings_label(settings, varied))
        for run, settings in zip(sweep.runs, sweep.settings, strict=True)
        if not run.failure
    )
    caption = "Speed-up is against the first run that succeeded."
    chart = None
    if fastest_first and len({run.nodes for run in sweep.runs}) == 1:
        times, names = zip(*fastest_first[:_MAX_BARS], strict=True)
        texts = list(map(format_seconds, times))
        chart = charts.bar_chart(names, times, texts, charts.axis("Seconds"))
        if len(fastest_first) > _MAX_BARS:
            caption += f" The chart has the fastest {_MAX_BARS}."
    return Section("runs", "Runs", caption, chart, table_from_rows(sweep_rows(sweep)))
