"""The report of a simulation, or of a sweep and its fastest run."""

from collections import defaultdict
from typing import Any

from mrtool.evaluation.grid import varied_settings
from mrtool.output.html import charts
from mrtool.output.html.page import Chart, Page, Section
from mrtool.output.html.tables import table_of
from mrtool.output.html.timeline import step_times, time_axis, timeline_sections
from mrtool.output.html.writer import USUAL_ROWS
from mrtool.output.phrases import many, settings_text
from mrtool.output.provenance import Provenance
from mrtool.output.writers import simulation as text
from mrtool_sim import Run, Sweep

_MOST_BARS, _MOST_WARNINGS, _MOST_TICKS = 30, 10, 12
_HOW_TO_SWEEP = "To draw this, simulate several sizes of cluster, as with --nodes 2,4,8,16."


def simulation_page(found: Sweep, origin: Provenance) -> Page:
    run, is_sweep = found.fastest, len(found.runs) > 1
    tiles = {
        "Fastest time" if is_sweep else "Time": text.shown_seconds(run.seconds),
        "Nodes": f"{run.nodes:,}",
        "Attempts at tasks": f"{len(run.timeline):,}",
        "Bottleneck": run.bottleneck,
    }
    if run.cost is not None:
        tiles["Cost"] = text.shown_money(run.cost)
    cluster = f"{many(run.nodes, 'nodes')} in {many(run.racks, 'racks')}"
    lead = f"{many(len(run.jobs), 'jobs')} on a simulated Hadoop cluster of {cluster}."
    sections = [*timeline_sections(run), _resources(run), *_details(run)]
    if is_sweep:
        own = settings_text(found.settings[found.runs.index(run)])
        lead = f"A sweep of {len(found.runs):,} runs. Details are of the fastest ({own})."
        sections = [_scaling(found), _runs(found), *sections]
    else:
        sections.append(_scaling(found))
    subject = run.jobs[0].name if len(run.jobs) == 1 else many(len(run.jobs), "jobs")
    facts = [("Cluster", cluster), ("Runs", f"{len(found.runs):,}")]
    return Page(f"Simulating {subject}", lead, tiles, sections, origin, facts, _warnings(found))


def _warnings(found: Sweep) -> list[str]:
    said = (one for run in found.runs for one in (run.failure, *run.warnings) if one)
    warnings = list(dict.fromkeys(said))
    more = len(warnings) - _MOST_WARNINGS
    return warnings[:_MOST_WARNINGS] + [f"And {more:,} more."] * (more > 0)


def _is_use_known(run: Run) -> bool:
    return any(one.mean for one in run.usage.values())


def _resources(run: Run) -> Section:
    if not _is_use_known(run):
        caption = "It is not known, as the tasks take the times that were measured."
        return Section("resources", "Use of resources", caption, is_half=True)
    traces = [
        charts.line(kind, step_times(run, len(usage.curve)), usage.curve, number)
        for number, (kind, usage) in enumerate(run.usage.items())
    ]
    down = charts.axis("Busy", range=[0, 1.02], tickformat=".0%")
    chart = Chart(traces, {"xaxis": time_axis(run), "yaxis": down, "hovermode": "x unified"}, 340)
    caption = "How busy each kind is, as a mean over the cluster."
    return Section("resources", "Use of resources", caption, chart, is_half=True)


def _details(run: Run) -> list[Section]:
    waits = {cause: share for cause, share in run.waits.items() if share >= 0.005}
    shares, across = list(waits.values()), charts.axis("Share of the time", tickformat=".0%")
    bars = charts.bars(list(waits), shares, [f"{x:.0%}" for x in shares], across) if waits else None
    usage = [[kind, f"{one.mean:.0%}", f"{one.busiest:.0%}"] for kind, one in run.usage.items()]
    busy = table_of([["resource", "mean", "busiest"], *usage * _is_use_known(run)], left=1)
    jobs = table_of(text.job_rows(run.jobs[:USUAL_ROWS]), left=1)
    first = f" These are the first {USUAL_ROWS:,} jobs." * (len(run.jobs) > USUAL_ROWS)
    local = "“Local” is the share of maps that ran where their input was."
    counters = table_of(text.counter_rows(run.jobs), left=1)
    return [
        Section("waits", "Where the time went", "What the jobs waited for.", bars, is_half=True),
        Section(
            "busy",
            "How busy",
            "Over the whole run: the mean of each kind, and its busiest one.",
            table=busy,
            is_half=True,
        ),
        Section("jobs", "Jobs", local + first, table=jobs),
        Section("counters", "Counters", "Under Hadoop's names.", table=counters),
    ]


def _scaling(found: Sweep) -> Section:
    series = _series(found)
    sizes = sorted({nodes for times in series.values() for nodes in times})
    if len(sizes) < 2:
        return Section("nodes", "Time against nodes", _HOW_TO_SWEEP)
    traces = [
        charts.line(name, times, times.values(), number)
        | {"mode": "lines+markers", "hovertemplate": "%{y:,.1f} s on %{x:,} nodes<extra></extra>"}
        for number, (name, times) in enumerate(series.items())
    ]
    if len(series) == 1:
        work = sizes[0] * next(iter(series.values()))[sizes[0]]
        steps = [sizes[0] * (sizes[-1] / sizes[0]) ** (n / 40) for n in range(41)]
        ideal = charts.rounded(steps), charts.rounded(work / nodes for nodes in steps)
        traces.append(charts.guide("If speed grew with the nodes", *ideal))
    across = charts.amount_axis("Nodes", sizes)
    if len(sizes) <= _MOST_TICKS:
        across |= {"tickmode": "array", "tickvals": sizes}
    down = charts.axis("Seconds", rangemode="tozero", tickformat=",~r")
    caption = text.sweep_advice(found) or ""
    if any(run.failure for run in found.runs):
        caption += " Runs that failed are left out."
    chart = Chart(traces, {"xaxis": across, "yaxis": down}, 380)
    return Section("nodes", "Time against nodes", caption, chart)


def _series(found: Sweep) -> dict[str, dict[int, float]]:
    """The time at each size, for each choice of the other settings, or else for their fastest."""
    others = [name for name in varied_settings(found.settings) if name != "nodes"]
    names = [_named(own, others) or "Simulated" for own in found.settings]
    if len(set(names)) > len(charts.COLOURS):
        names = ["The fastest setting at each size"] * len(names)
    series: dict[str, dict[int, float]] = defaultdict(dict)
    for name, run in zip(names, found.runs, strict=True):
        if not run.failure:
            series[name][run.nodes] = min(run.seconds, series[name].get(run.nodes, run.seconds))
    return {name: dict(sorted(times.items())) for name, times in series.items()}


def _named(settings: dict[str, Any], names: list[str]) -> str:
    return ", ".join(f"{name} {text.shown_setting(settings[name])}" for name in names)


def _runs(found: Sweep) -> Section:
    """A sweep that keeps the nodes as they are gets a bar for each run."""
    table, varied = table_of(text.sweep_rows(found)), varied_settings(found.settings)
    pairs = zip(found.runs, found.settings, strict=True)
    ended = sorted((run.seconds, _named(own, varied)) for run, own in pairs if not run.failure)
    caption, chart = "Speed-up is against the first run that succeeded.", None
    if ended and len({run.nodes for run in found.runs}) == 1:
        times, names = zip(*ended[:_MOST_BARS], strict=True)
        texts = list(map(text.shown_seconds, times))
        chart = charts.bars(names, times, texts, charts.axis("Seconds"))
        caption += f" The chart has the fastest {_MOST_BARS}." * (len(ended) > _MOST_BARS)
    return Section("runs", "Runs", caption, chart, table)
