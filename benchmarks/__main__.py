"""Time mrtool beside its peers, check that the answers agree, and print the ratios."""

import argparse
import sys
from functools import partial
from pathlib import Path

from benchmarks import (
    accuracy,
    billion,
    breadth,
    classifiers,
    comparisons,
    findings,
    intersection,
    memory,
    mining,
    order_lines,
    probabilities,
    scaling,
    sequences,
    simulator,
    spark,
    suggestions,
    tui,
    word_count,
)
from benchmarks.workloads import WORK, WORKLOADS
from mrtool.engine.settings import available_cores

BENCHMARKS = {"headline": mining.run_headline}
BENCHMARKS |= {workload.name: partial(mining.run, workload) for workload in WORKLOADS} | {
    "breadth": breadth.run,
    "findings": findings.run,
    "compare": comparisons.run,
    "next": sequences.run,
    "suggestions": suggestions.run,
    "online_retail": order_lines.run_online_retail,
    "order_lines": order_lines.run_order_lines,
    "help": mining.run_help,
    "word_count": word_count.run,
    "intersection": intersection.run,
    "scaling": scaling.run,
    "memory": memory.run,
    "accuracy": accuracy.run_errors,
    "probabilities": probabilities.run,
    "forest": accuracy.run_forest,
    "pyarc": classifiers.run_pyarc,
    "predict": classifiers.run_predict,
    "training": classifiers.run_training,
    "update": classifiers.run_update,
    "spark": spark.run,
    "billion": billion.run,
    "watching": tui.run,
    "simulate": simulator.run,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(BENCHMARKS)}")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--limit", type=float, default=60, help="seconds for rusket and mlxtend")
    parser.add_argument("--rivals-only", action="store_true", help="only the peers in the ratios")
    parser.add_argument(
        "--only",
        default="",
        help="a pattern for the cases of headline, breadth, spark or probabilities",
    )
    parser.add_argument(
        "--learners",
        default=probabilities.DEFAULT_LEARNERS,
        help="for probabilities; compact:10 means --rules 10",
    )
    parser.add_argument("--tables", type=Path, help="another folder of tables for probabilities")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    WORK.mkdir(parents=True, exist_ok=True)
    print(f"{available_cores()} cores; medians of {options.repeats}; ratios are peer over mrtool")
    outcomes = [BENCHMARKS[name](options) for name in options.names or BENCHMARKS]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
