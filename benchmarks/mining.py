"""A mining workload beside its peers."""

import json
import re
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.timing import MRTOOL, cap_memory, median_seconds, timed
from benchmarks.workloads import HEADLINE, WORK

PEERS = Path(__file__).with_name("peers.py")
HEAVY_MODULES = {"numpy", "numba", "pyarrow", "textual"}
RATIOS = {}
REPEATED_SECONDS = 30  # a slower peer is run once


def run_mrtool(workload, algorithm, path):
    """The seconds of the whole process, and its output."""
    output = WORK / "ours.fimi"
    output.unlink(missing_ok=True)
    ask = (
        ["--confidence", workload.confidence]
        if workload.confidence
        else ["--target", workload.target]
    )
    if workload.target == "rules":
        ask += ["--max-consequent", 1]
    ask += ["--min-count", workload.min_count, "--algorithm", algorithm]
    return timed([MRTOOL, "mine", path, *ask, "-o", output])[0], output


def our_answer(workload, output):
    """The rules themselves, or how many itemsets have each size and count."""
    with open(output) as lines:
        if workload.target == "rules":
            parts = (line.partition(" (") for line in lines)
            return Counter(
                (items.count(" "), int(rest.partition(",")[0])) for items, _, rest in parts
            )
        if not workload.confidence:
            return Counter((line.count(" "), int(line[line.index("(") + 1 : -2])) for line in lines)
        sides = (line.rpartition(" (")[0].split(" ==> ") for line in lines)
        names = re.compile(r'"([^"]*)"|(\S+)')
        return Counter(
            tuple(frozenset(map("".join, names.findall(side))) for side in rule) for rule in sides
        )


def run_peer(peer, workload, path, limit_seconds):
    command = [sys.executable, PEERS, peer, path, workload.min_count, workload.target]
    limits = {"timeout": limit_seconds, "preexec_fn": cap_memory}
    if workload.confidence:
        output = WORK / "theirs.json"
        seconds, _ = timed([*command, workload.confidence, output], **limits)
        rules = json.loads(output.read_text())
        return seconds, Counter((frozenset(rule[0]), frozenset(rule[1])) for rule in rules)
    reply = json.loads(timed(command, **limits)[1].stdout)
    return reply["seconds"], Counter({tuple(key): int(n) for key, n in reply["spectrum"]})


def run(workload, options):
    """Print a row for each of our algorithms and each peer. Return whether the rivals agreed."""
    if not (path := workload.input_file()):
        print(f"\n{workload.name}: skipped, as {workload.public_file} is not at hand")
        return True
    others = () if options.rivals_only else workload.also_shown
    ours, *more = (
        our_answer(workload, run_mrtool(workload, name, path)[1]) for name in workload.algorithms
    )
    times = {name: [] for name in [*workload.algorithms, *workload.rivals, *others]}
    notes = {}
    for repeat in range(options.repeats):
        for name in workload.algorithms:
            times[name].append(run_mrtool(workload, name, path)[0])
        for peer in workload.rivals + (others if repeat == 0 else ()):
            if max(times[peer], default=0) > REPEATED_SECONDS:
                continue
            try:
                limit = options.limit if peer in others else None
                seconds, theirs = run_peer(peer, workload, path, limit)
            except subprocess.TimeoutExpired:
                notes[peer] = f"over {options.limit:g} s"
            except subprocess.CalledProcessError as error:
                cause = error.stderr.decode().strip().rpartition("\n")[2][:60]
                notes[peer] = f"failed: {cause or error.returncode}"
            else:
                times[peer].append(seconds)
                if theirs != ours:
                    notes[peer] = f"DISAGREES, with {theirs.total():,} results"
    medians = {name: statistics.median(seconds) for name, seconds in times.items() if seconds}
    print(f"\n{workload.name}, {workload.question}: {ours.total():,} results")
    for name in times:
        seconds = f"{medians[name]:7.2f} s  " if name in medians else ""
        is_ours = name in workload.algorithms
        print(f"  {name:26}{seconds}{'' if is_ours else notes.get(name, 'agrees')}")
    if any(name in notes for name in workload.rivals) or any(one != ours for one in more):
        print("  no ratio, since the answers do not all agree")
        return False
    fastest = min(workload.rivals, key=medians.__getitem__)
    for name in workload.algorithms:
        RATIOS[workload.name] = medians[fastest] / medians[name]
        print(f"  {name} is {RATIOS[workload.name]:.1f}x {fastest}", flush=True)
    return True


def run_headline(options):
    chosen = (workload for workload in HEADLINE if re.search(options.only, workload.name))
    agreements = [run(workload, options) for workload in chosen]
    if ratios := [RATIOS[workload.name] for workload in HEADLINE if workload.name in RATIOS]:
        mean = statistics.geometric_mean(ratios)
        print(f"\nThe suite: {mean:.1f}x on the geometric mean, and {min(ratios):.1f}x at least")
    return all(agreements)


def run_help(options):
    log = timed([sys.executable, "-X", "importtime", "-m", "mrtool", "--help"])[1].stderr.decode()
    heavy = HEAVY_MODULES.intersection(re.findall(r"\| +(\w+)$", log, re.MULTILINE))
    seconds = median_seconds([MRTOOL, "--help"], options.repeats)
    print(f"\nmrtool --help: {seconds:.2f} s, importing {sorted(heavy) or 'no heavy library'}")
    return not heavy
