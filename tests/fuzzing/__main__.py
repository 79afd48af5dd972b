"""Fuzz for longer than the tests do. The status is 1 if a defect was found."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from tests.fuzzing.campaign import outcomes
from tests.fuzzing.sandbox import Sandbox
from tests.fuzzing.targets import TARGETS


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzzing", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--cases", type=int, default=1000, help="for each parser")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--seconds", type=float, default=10, help="of the processor, for a case")
    parser.add_argument("--keep", type=Path, help="a folder for the files of each defect")
    options = parser.parse_args()
    numbers, places = range(options.first, options.first + options.cases), set()
    with Sandbox(options.seconds) as sandbox:
        for target in options.only:
            tally = Counter()
            for number, files, outcome in outcomes(sandbox, target, numbers):
                tally[outcome.kind] += 1
                if outcome.kind == "defect" and (target, outcome.place) not in places:
                    places.add((target, outcome.place))
                    print(f"{target} {number}: {outcome.message} at {outcome.place}", flush=True)
                    if options.keep:
                        _keep(files, options.keep / f"{target}-{number}")
            counts = ", ".join(f"{tally[kind]} {kind}s" for kind in ("result", "refusal", "defect"))
            print(f"{target}: {counts}", flush=True)
    return bool(places)


def _keep(files, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


if __name__ == "__main__":
    sys.exit(main())
