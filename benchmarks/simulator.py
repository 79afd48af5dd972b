"""Yahoo's sorts, beside a bare SimPy run that gives each of their tasks one timeout."""

import statistics
import sys

import mrtool_sim
from benchmarks.timing import timed

SIMULATE = """
import resource, sys, time, mrtool_sim
started = time.perf_counter()
mrtool_sim.simulate(*mrtool_sim.example(sys.argv[1]))
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
BARE = """
import sys, time, simpy
started, env = time.perf_counter(), simpy.Environment()

def task(seconds):
    yield env.timeout(seconds)

for number in range(int(sys.argv[1])):
    env.process(task(number % 1000))
env.run()
print(time.perf_counter() - started)
"""


def run(options):
    print(f"\nSimulating\n  {'':16}  mrtool  bare SimPy  times as long")
    for name in mrtool_sim.EXAMPLES[1:]:
        job = mrtool_sim.example(name)[1]
        command = [sys.executable, "-c", BARE, job["numberOfMappers"] + job["numberOfReducers"]]
        bare = statistics.median(float(timed(command)[1].stdout) for _ in range(options.repeats))
        ours, kib = map(float, timed([sys.executable, "-c", SIMULATE, name])[1].stdout.split())
        print(
            f"  {name:16}{ours:6.1f} s{bare:10.3f} s{ours / bare:8.0f}x{kib / 1024:7.0f} MiB",
            flush=True,
        )
    return True
