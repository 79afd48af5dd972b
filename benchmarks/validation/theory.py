"""The processor against queueing theory, and the combiner against sampling."""

import math
import random
import statistics

import numpy as np
import simpy

from benchmarks.validation import table
from mrtool_sim.dataflow.records import approximate_distinct_keys, distinct_keys
from mrtool_sim.hardware.resources import Meter, Resource, Stage

QUEUES = [(1, 0.5, True), (1, 0.8, True), (1, 0.8, False), (4, 0.7, True), (4, 0.7, False)]


def expected_stay(cores, load):
    """In M/M/c, by Erlang's C formula. Under sharing it holds for any spread of sizes."""
    offered = cores * load
    busy = offered**cores / math.factorial(cores) / (1 - load)
    waits = busy / (busy + sum(offered**n / math.factorial(n) for n in range(cores)))
    return 1 + waits / (cores - offered)


def mean_stay(cores, load, is_exponential, requests, seed):
    env, chance, stays = simpy.Environment(), random.Random(seed), []
    cpu = Resource(env, Meter("cpu"), cores)

    def arrivals():
        for _ in range(requests):
            yield env.timeout(chance.expovariate(cores * load))
            stage = Stage(env, {cpu: chance.expovariate(1) if is_exponential else 1})
            stage.done.callbacks.append(lambda _, start=env.now: stays.append(env.now - start))

    env.process(arrivals())
    env.run()
    return statistics.mean(stays)


def with_margin(samples):
    """The mean, and two standard errors."""
    return statistics.mean(samples), 2 * statistics.stdev(samples) / len(samples) ** 0.5


def section():
    queues, keys = [], []
    for cores, load, is_exponential in QUEUES:
        mean, margin = with_margin(
            [mean_stay(cores, load, is_exponential, 20_000, n) for n in range(20)]
        )
        sizes = "exponential" if is_exponential else "equal"
        queues.append(
            [cores, load, sizes, f"{expected_stay(cores, load):.3f}", f"{mean:.3f} ± {margin:.3f}"]
        )
    generator, groups = np.random.default_rng(0), 100_000
    for records in (10_000, 100_000, 250_000, 490_000):
        draws = (np.bincount(generator.integers(groups, size=records)) for _ in range(1000))
        mean, margin = with_margin([float(np.count_nonzero(one)) for one in draws])
        formulas = (
            f"{one(records, groups):,.1f}" for one in (distinct_keys, approximate_distinct_keys)
        )
        keys.append([f"{records:,}", *formulas, f"{mean:,.1f} ± {margin:.1f}"])
    return f"""## Theory

The mean time on a shared processor, for random arrivals of work that takes 1 second alone, in 20
runs of 20,000. Margins are two standard errors.

{table(["Cores", "Load", "Sizes", "Theory", "Simulated"], queues)}

The distinct keys among records drawn from 100,000, in 1,000 draws, as in the thesis's Figure 3-24.

{table(["Records", "Formula 1", "Formula 2", "Counted"], keys)}"""
