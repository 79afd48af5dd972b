"""Write the page."""

import sys
from pathlib import Path

from benchmarks.validation import counters, engine, theory, times
from benchmarks.workloads import HADOOP, WORK

INTRODUCTION = """# Validating the simulator

`make validation` writes this page. An error is the simulated figure over the real one, less 1."""


def main():
    if not HADOOP.is_dir():
        sys.exit(f"{HADOOP} is not at hand; MRTOOL_SHARED names the folder above it")
    WORK.mkdir(parents=True, exist_ok=True)
    sections = [
        counters.section,
        theory.section,
        times.yahoo,
        times.rumen,
        engine.section,
        times.paper,
    ]
    Path(sys.argv[1]).write_text("\n\n".join([INTRODUCTION, *(one() for one in sections)]) + "\n")


if __name__ == "__main__":
    main()
