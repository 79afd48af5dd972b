"""Times against those of real clusters."""

import statistics

import mrtool_sim
from benchmarks.validation import error, table
from benchmarks.workloads import HADOOP
from mrtool_sim.config.examples import YAHOO

MRSIM_ERRORS = ["+42%", "+80%", "-57%", "-5%"]
TRACES = {
    "19-jobs.trace.json.gz": "19-jobs.topology.json.gz",
    "2jobs2min-rumen-jh.json.gz": None,
    "wordcount.json.gz": None,
}
PAPER_MINUTES = {2: 197, 3: 152, 4: 107, 5: 92}


def compared(job):
    return [f"{job.measured_seconds:,.0f}", f"{job.seconds:,.0f}", f"{job.error:+.0%}"]


def yahoo():
    runs = [mrtool_sim.simulate(*mrtool_sim.example(name)) for name in mrtool_sim.EXAMPLES[1:]]
    rows = [
        [f"`{run.jobs[0].name}`", *compared(run.jobs[0]), theirs, run.bottleneck]
        for run, theirs in zip(runs, MRSIM_ERRORS, strict=True)
    ]
    mean = statistics.mean(abs(run.jobs[0].error) for run in runs)
    constants = [[one.meaning, f"{one.value:,.10g}", one.source] for one in YAHOO.values()]
    return f"""## Yahoo's sorts

At full size, the mean error is **{mean:.0%}**. The target is 23%, and the original MRSim has 46%.

{table(["Example", "Real seconds", "Simulated", "Error", "MRSim", "Bottleneck"], rows)}

All four use one set of constants. Two were fitted to these same four times, so the error is not a
prediction's. They are higher than the hardware's, and stand for all that the model leaves out.
The settings are those of the thesis's Table 3-3. The 1 TB run has its own configuration where that
differs, and the 500 GB run is taken to share it.

{table(["Constant", "Value", "Source"], constants)}"""


def rumen():
    rows, errors = [], []
    for trace, topology in TRACES.items():
        paths = (HADOOP / "traces" / name for name in (trace, topology) if name)
        for job in mrtool_sim.simulate(*mrtool_sim.read_rumen(*paths)).jobs:
            tasks = (job.counters[f"TOTAL_LAUNCHED_{kind}"] for kind in ("MAPS", "REDUCES"))
            rows.append([f"`{job.name}`", *tasks, *compared(job)])
            errors.append(abs(job.error))
    median, close = statistics.median(errors), sum(one <= 0.05 for one in errors)
    return f"""## Rumen histories

These are Apache Hadoop's sample traces (Apache-2.0). A replay keeps how long each attempt took,
and simulates heartbeats, slots and the shuffle. The median error is {median:.0%}, and
{close} of the {len(errors)} jobs are within the aim of 5%. A history does not show what else kept
its cluster busy, and jobs that failed are not replayed.

{table(["Job", "Map attempts", "Reduce attempts", "Real seconds", "Simulated", "Error"], rows)}"""


def paper():
    job = {"numberOfMappers": 60, "data": {"size": 35.5e6, "records": 340_183}, "algorithm": {}}

    def minutes(nodes, cost):
        return mrtool_sim.simulate({"nodes": nodes}, job, settings={"mapCost": cost}).seconds / 60

    cost = 1e8
    for _ in range(5):
        cost *= PAPER_MINUTES[2] / minutes(2, cost)
    found = {nodes: minutes(nodes, cost) for nodes in PAPER_MINUTES}
    rows = [
        [n, real, f"{found[n]:.0f}", f"{error(found[n], real):+.0%}"]
        for n, real in PAPER_MINUTES.items()
    ]
    return f"""## The paper's Table II

Apriori on the accidents data. The paper gives no settings, so this is one job of 60 maps on the
default machines, with `mapCost` fitted on 2 nodes.

{table(["Nodes", "Real minutes", "Simulated", "Error"], rows)}"""
