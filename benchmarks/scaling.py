"""The paper's experiments: time against workers, basket length, data size and split size."""

import mrtool
from benchmarks.timing import MRTOOL, median_seconds
from benchmarks.workloads import WORK
from mrtool.options.query import ALGORITHMS

# Thousands of baskets, their mean length, and further options.
CASES = [
    (200, 50, ["--workers", 1]),
    (200, 50, ["--workers", 2]),
    (200, 30, []),
    (200, 20, []),
    (100, 50, []),
    (200, 50, ["--split-size", "1M"]),
    (200, 50, ["--split-size", "64M"]),
]


def run(options):
    print(f"\n{'seconds for itemsets at 0.5%':32}", *(f"{name:>10}" for name in ALGORITHMS))
    path, rows = WORK / "scaling.dat", []
    for thousands, length, more in CASES:
        mrtool.generate(path, baskets=1000 * thousands, basket_length=length, pattern_length=6)
        command = [MRTOOL, "mine", path, "--support", "0.5%", "--target", "itemsets", *more]
        command += ["-o", WORK / "ours.fimi", "--algorithm"]
        rows.append([median_seconds([*command, name], options.repeats) for name in ALGORITHMS])
        show(" ".join(map(str, [f"{thousands}K_f{length}", *more])), rows[-1])
    show("speed-up from 1 to 2 workers", [a / b for a, b in zip(*rows[:2], strict=True)])
    return True


def show(label, figures):
    print(f"  {label:30}", *(f"{figure:10.2f}" for figure in figures), flush=True)
