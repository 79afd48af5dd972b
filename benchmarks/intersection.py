"""Batch against pairwise set intersection, as in the thesis's Figure 4-7."""

import random
import timeit
from collections import defaultdict
from functools import partial
from itertools import combinations

import mrtool

LINES, LONGEST_LINE = 10_000, 50


def pairwise(sets):
    return {(a, b): both for a, b in combinations(sets, 2) if (both := sets[a] & sets[b])}


def run(options):
    print(f"\nintersecting every pair of item sets in {LINES:,} lines\n  items  pairwise    batch")
    agree = True
    for items in (50, 100, 200, 500):
        generator, sets = random.Random(items), defaultdict(set)
        for line in range(LINES):
            for item in generator.sample(range(items), generator.randint(1, LONGEST_LINE)):
                sets[item].add(line)
        rows = mrtool.intersect(sets).to_pylist()
        agree &= pairwise(sets) == {(r["first"], r["second"]): set(r["members"]) for r in rows}
        theirs, ours = (
            min(timeit.repeat(partial(method, sets), number=1, repeat=options.repeats))
            for method in (pairwise, mrtool.intersect)
        )
        print(f"  {items:5}{theirs:8.3f} s{ours:7.3f} s {theirs / ours:6.1f}x", flush=True)
    print("  the answers agree" if agree else "  the answers DISAGREE")
    return agree
