"""What-ifs from one profile, against real runs of mrtool's own engine on this machine."""

import json
import statistics

import mrtool
from benchmarks.classifiers import THRESHOLDS, write_table
from benchmarks.timing import MRTOOL, timed
from benchmarks.validation import error, table
from benchmarks.workloads import SHORT_BASKETS, WORK

BASE = {"workers": 2, "memory": "2G"}
CHANGES = {
    "The same": {},
    "1 worker": {"workers": 1},
    "128M": {"memory": "128M"},
    "4 times the input": {"scale": 4},
}
MINE = ["mine", "--target", "itemsets", "--support", "0.05%", "--format", "fimi"]
COMMANDS = {
    "`mine`": MINE,
    "`mine --algorithm apriori`": [*MINE, "--algorithm", "apriori"],
    "`classify train`": ["classify", "train", *THRESHOLDS],
}


def write_input(command, scale):
    path = WORK / "input.txt"
    if command[0] == "mine":
        mrtool.generate(path, **SHORT_BASKETS | {"baskets": 4_000_000 * scale})
    else:
        write_table(path, 2_000_000 * scale)
    return path


def profiled(command, path, workers, memory):
    """The middle one of three runs: its seconds, and its profile."""
    profile, runs = WORK / "profile.json", []
    options = ["--workers", workers, "--memory", memory, "--profile", profile, "-o", WORK / "out"]
    for _ in range(3):
        timed([MRTOOL, *command, path, *options])
        jobs = json.loads(profile.read_text())["jobs"]
        runs.append((sum(job["measuredSeconds"] for job in jobs), jobs))
    return sorted(runs, key=lambda run: run[0])[1]


def section():
    cluster, rows, errors = mrtool.calibrate(workers=2), [], []
    for name, command in COMMANDS.items():
        rows.append([name])
        for change in CHANGES.values():
            options = BASE | change
            path = write_input(command, options.get("scale", 1))
            real, own = profiled(command, path, options["workers"], options["memory"])
            if not change:
                jobs = own
            found = mrtool.simulate(jobs, cluster=cluster, **options).fastest.seconds
            if change:
                errors.append(abs(error(found, real)))
            rows[-1].append(f"{real:.1f} s, {error(found, real):+.0%}")
        path.unlink()
    close, mean = sum(one <= 0.15 for one in errors), statistics.mean(errors)
    return f"""## mrtool's own engine

Each command is profiled with 2 workers and `--memory 2G`, on 4 million baskets or 2 million rows.
The other columns are predicted from that profile and `--calibrate`. A cell has the real time, as
the median of three and without Python's start, and the error.

{close} of the {len(errors)} predictions are within the target of 15%, with a mean of {mean:.0%}.
A profile cannot see that `hybrid` takes to the shuffle once line space outgrows the budget, as it
does here under 128M and at 4 times the input. Nor can one run tell a task's fixed cost from its
cost for each record, so more and smaller splits are slower than predicted.

{table(["Command", *CHANGES], rows)}"""
