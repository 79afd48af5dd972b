"""Time each workload beside its peers, check that the answers agree, and print the ratios."""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.workloads import WORK, WORKLOADS
from mrtool.engine.settings import available_cores, available_memory_bytes

MRTOOL = Path(sys.executable).with_name("mrtool")
PEERS = Path(__file__).with_name("peers.py")
RIVALS = {False: ["pyfim.eclat", "pyfim.fpgrowth"], True: ["mlxtend.fpgrowth", "mlxtend.apriori"]}
ALSO_SHOWN = ["rusket.eclat", "rusket.fpgrowth", "mlxtend.fpgrowth"]
HEAVY_MODULES = {"numpy", "numba", "pyarrow", "textual"}


def cap_memory():
    limit = available_memory_bytes() * 3 // 4
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def timed(command, timeout=None, preexec_fn=None):
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        check=True,
        timeout=timeout,
        preexec_fn=preexec_fn,
    )
    return time.perf_counter() - started, done


def run_mrtool(workload, path):
    """The seconds of the whole process, and its answer."""
    output = WORK / "ours.fimi"
    output.unlink(missing_ok=True)
    ask = ["--confidence", workload.confidence] if workload.confidence else ["--target", "itemsets"]
    seconds, _ = timed(
        [MRTOOL, "mine", path, "--min-count", workload.min_count, *ask, "-o", output]
    )
    return seconds, output


def our_answer(workload, output):
    """The rules themselves, or how many itemsets have each size and count."""
    with open(output) as lines:
        if not workload.confidence:
            return Counter((line.count(" "), int(line[line.index("(") + 1 : -2])) for line in lines)
        sides = (line.rpartition(" (")[0].split(" ==> ") for line in lines)
        names = re.compile(r'"([^"]*)"|(\S+)')
        return Counter(
            tuple(frozenset(map("".join, names.findall(side))) for side in rule) for rule in sides
        )


def run_peer(peer, workload, path, limit_seconds):
    command = [sys.executable, PEERS, peer, path, workload.min_count]
    if workload.confidence:
        output = WORK / "theirs.json"
        seconds, _ = timed([*command, workload.confidence, output], limit_seconds, cap_memory)
        rules = json.loads(output.read_text())
        return seconds, Counter((frozenset(rule[0]), frozenset(rule[1])) for rule in rules)
    reply = json.loads(timed(command, limit_seconds, cap_memory)[1].stdout)
    return reply["seconds"], Counter({tuple(key): int(n) for key, n in reply["spectrum"]})


def measure(workload, path, options):
    """Print a row for mrtool and for each peer. Return whether all answers agreed."""
    rivals = RIVALS[bool(workload.confidence)]
    others = [] if workload.confidence or options.rivals_only else ALSO_SHOWN
    ours = our_answer(workload, run_mrtool(workload, path)[1])
    times = {name: [] for name in ["mrtool", *rivals, *others]}
    notes = {}
    for repeat in range(options.repeats):
        times["mrtool"].append(run_mrtool(workload, path)[0])
        for peer in rivals + (others if repeat == 0 else []):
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
        figures = ""
        if name in medians:
            figures = f"{medians[name]:7.2f} s {medians[name] / medians['mrtool']:6.1f}x  "
        print(f"  {name:18}{figures}{notes.get(name, '' if name == 'mrtool' else 'agrees')}")
    if any(name in notes for name in rivals):
        return False
    fastest = min(rivals, key=medians.__getitem__)
    print(f"  mrtool is {medians[fastest] / medians['mrtool']:.1f}x {fastest}", flush=True)
    return True


def measure_help():
    log = timed([sys.executable, "-X", "importtime", "-m", "mrtool", "--help"])[1].stderr.decode()
    heavy = HEAVY_MODULES.intersection(re.findall(r"\| +(\w+)$", log, re.MULTILINE))
    seconds = statistics.median(timed([MRTOOL, "--help"])[0] for _ in range(5))
    print(f"\nmrtool --help: {seconds:.2f} s, importing {sorted(heavy) or 'no heavy library'}")
    return not heavy


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--limit", type=float, default=60, help="seconds for rusket and mlxtend")
    parser.add_argument("--rivals-only", action="store_true", help="only the peers in the ratios")
    options = parser.parse_args()
    print(f"{available_cores()} cores; medians of {options.repeats}; ratios are peer over mrtool")
    outcomes = []
    for workload in WORKLOADS:
        if options.names and workload.name not in options.names:
            continue
        if path := workload.input_file():
            outcomes.append(measure(workload, path, options))
        else:
            print(f"\n{workload.name}: skipped, as {workload.public_file} is not at hand")
    return 0 if measure_help() and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
