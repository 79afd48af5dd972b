"""Time and memory under a small budget. It reads /proc, so it needs Linux."""

import hashlib
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

import mrtool
from benchmarks.timing import MRTOOL
from benchmarks.workloads import ROOT, SHORT_BASKETS, WORK
from mrtool.options.query import ALGORITHMS

BUDGET_MIB = 64


def watched(*arguments):
    """The seconds, and the peak in MiB of the anonymous memory of all processes together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([MRTOOL, *map(str, arguments), "--quiet"], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error, OSError, TypeError):
            peak = max(peak, sum(map(anonymous_kib, [process, *process.children()])))
        time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 1024


def anonymous_kib(process):
    """A page that forked processes share is counted once."""
    return int(
        re.search(r"Pss_Anon: +(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_text())[1]
    )


def run(options):
    output, path, dataset = WORK / "ours.fimi", WORK / "memory.dat", WORK / "memory.mrt"
    ask = ["--target", "itemsets", "-o", output, "--support"]
    small = watched("mine", ROOT / "fixtures/groceries.csv", *ask, "1%")[1]
    print(f"\n5M_f10, itemsets at 0.01%. Memory is above the {small:.0f} MiB of a small run.")
    print(f"  {'':22}unlimited  --memory {BUDGET_MIB}M")
    commands = {name: ["mine", path, *ask, "0.01%", "--algorithm", name] for name in ALGORITHMS}
    commands["init"] = ["init", path, "-o", dataset]
    agree, first = True, {}
    for times, names in ((1, list(commands)), (10, ["hybrid", "apriori", "init"])):
        mrtool.generate(path, **SHORT_BASKETS | {"baskets": times * SHORT_BASKETS["baskets"]})
        for name in names:
            if times == 1:
                base = watched(*commands[name])[0]
                expected = hashlib.sha256(output.read_bytes()).digest()
            seconds, peak = watched(*commands[name], "--memory", f"{BUDGET_MIB}M")
            if times == 1:
                agree &= expected == hashlib.sha256(output.read_bytes()).digest()
                first[name], label = seconds, f"{name:22}{base:7.1f} s"
            else:
                base, label = first[name], f"{name + ', 10x the rows':31}"
            memory = f"{peak - small:4.0f} MiB = {(peak - small) / BUDGET_MIB:.2f} budgets"
            print(f"  {label}{seconds:8.1f} s {seconds / base:5.1f}x {memory}", flush=True)
    path.unlink()
    shutil.rmtree(dataset)
    print("  the outputs have the same bytes" if agree else "  the outputs DIFFER")
    return agree
