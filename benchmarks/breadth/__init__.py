"""Every command, format and option that does work, beside a baseline, at three sizes."""

import functools
import re
import shutil
import sys
import time
from pathlib import Path

import mrtool
from benchmarks.breadth.cases import CASES, MINE
from benchmarks.breadth.inputs import BASKETS, OUT, path_of
from benchmarks.timing import MRTOOL, timed
from mrtool.cli.program import all_commands

SMALL, TENTH, LARGE = 0.01, 0.1, 1
BASELINES = Path(__file__).with_name("baselines.py")


def words_of(text, scale):
    def filled(word):
        if word == "RESULTS":
            timed([MRTOOL, *words_of(MINE, scale), "-o", results := OUT.with_suffix(".parquet")])
            return results
        if word == "BASKETS":
            return int(BASKETS * scale)
        return path_of(word[1:], scale) if word[0] == "@" else word.replace("OUT", f"{OUT}/out")

    words = [str(filled(word)) for word in text.split()]
    clear_output()
    return words


def clear_output():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)


@functools.cache
def seconds_of(text, scale):
    is_ours = hasattr(mrtool, text.split()[0]) or text.startswith("classify")
    program = [MRTOOL] if is_ours else [sys.executable, BASELINES]
    return timed([*program, *words_of(text, scale)])[0]


def seconds_in_python(text, scale):
    """The function of the same name, with the same options, in this process."""
    words = words_of(text, scale)
    depth = 1 + (words[0] == "classify")
    command = all_commands()[" ".join(["mrtool", *words[:depth]])]
    options = command.typed_values(command.make_context("mrtool", words[depth:]))
    arguments = [options.pop(one.name, ()) for one in command.arguments]
    function = getattr(mrtool, "estimate" if options.pop("estimate", False) else words[depth - 1])
    options.pop("quiet", None)
    if words[0] == "init":
        options.pop("format", None)
    elif "update" not in words[:depth]:
        options.setdefault("output", "-")
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def seconds_of_call(prepare, scale):
    clear_output()
    call, started = prepare(scale), time.perf_counter()
    call()
    return time.perf_counter() - started


def of_command(command, baseline):
    small, tenth, large = (seconds_of(command, x) for x in (SMALL, TENTH, LARGE))
    return tenth, [small, large, seconds_in_python(command, LARGE), seconds_of(baseline, LARGE)]


def of_call(call, baseline):
    small, tenth, large = (seconds_of_call(call, x) for x in (SMALL, TENTH, LARGE))
    return tenth, [small, large, seconds_of_call(baseline, LARGE)]


def print_table(columns, groups, measure, pattern):
    print(
        f"\n| Case | {' | '.join(columns)} | Ratio | Growth |\n" + "|---" * (len(columns) + 3) + "|"
    )
    for title, cases in groups.items():
        print(f"| **{title}** |" + " |" * (len(columns) + 2))
        for name, case in cases.items():
            if re.search(pattern, f"{title} {name}"):
                tenth, seconds = measure(*case)
                times, large = " | ".join(f"{x:.2f}" for x in seconds), seconds[1]
                print(
                    f"| {name} | {times} | {large / seconds[-1]:.1f} | {large / tenth:.1f} |",
                    flush=True,
                )


def run(options):
    from benchmarks.breadth.calls import CALLS

    print_table(["Small", "Large", "In Python", "Baseline"], CASES, of_command, options.only)
    print_table(["Small", "Large", "Baseline"], CALLS, of_call, options.only)
    return True
