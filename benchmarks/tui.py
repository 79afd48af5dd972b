"""What --tui costs a run, and how quickly the explorer answers."""

import json
import os
import pty
import select
import statistics
import subprocess
import termios
import time

import mrtool
from benchmarks.timing import MRTOOL
from benchmarks.workloads import LONG_BASKETS, WORK, Workload
from mrtool.tui.load import load
from mrtool.tui.state.result_table import ViewSettings

RUNS = {
    "hybrid at 0.2%": ["--support", "0.2%"],
    "apriori at 0.3%": ["--support", "0.3%", "--algorithm", "apriori"],
    "mrapriori at 0.5%": ["--support", "0.5%", "--algorithm", "mrapriori"],
}


def seconds_to_finish(command):
    """On a terminal that is read as it is drawn, up to the event that ends the run."""
    log, (ours, theirs) = WORK / "watched.jsonl", pty.openpty()
    termios.tcsetwinsize(theirs, (30, 100))
    log.unlink(missing_ok=True)
    streams, started = dict.fromkeys(["stdin", "stdout", "stderr"], theirs), time.time()
    environment, drawn = os.environ | {"TERM": "xterm-256color"}, b""
    with subprocess.Popen([*command, "--events", log], env=environment, **streams) as process:
        while process.poll() is None:
            if select.select([ours], [], [], 0.2)[0]:
                drawn = drawn[-20:] + os.read(ours, 1 << 16)
                if b"Finished" in drawn:
                    os.write(ours, b"q")
    os.close(ours)
    os.close(theirs)
    return json.loads(log.read_text().splitlines()[-1])["time"] - started


def run(options):
    path = Workload("200K_f50", "", 0, LONG_BASKETS).input_file()
    print("\n--tui on 200K_f50")
    for name, ask in RUNS.items():
        command = [MRTOOL, "mine", path, *ask, "--target", "itemsets", "-o", WORK / "ours.fimi"]
        pairs = [
            (seconds_to_finish([*command, "-q"]), seconds_to_finish([*command, "--tui"]))
            for _ in range(options.repeats)
        ]
        alone, watched = map(statistics.median, zip(*pairs, strict=True))
        print(f"  {name}: {alone:.2f} s, watched {watched:.2f} s, {watched / alone - 1:+.0%}")
    print("\nThe explorer, with a million rules")
    for suffix in ("csv", "parquet"):
        mrtool.mine(path, support="1%", top=10**6, output=WORK / f"million.{suffix}")
        started = time.perf_counter()
        table = load(str(WORK / f"million.{suffix}"))
        print(f"  loading {suffix}: {time.perf_counter() - started:.2f} s")
    choices = {
        "a first sort by conviction": ViewSettings("conviction"),
        "a search": ViewSettings("conviction", "59, !61"),
        "a threshold": ViewSettings("conviction", "", {"confidence": 0.97}),
    }
    for name, choice in choices.items():
        started = time.perf_counter()
        table.matching_rows(choice)
        print(f"  {name}: {time.perf_counter() - started:.3f} s")
    return True
