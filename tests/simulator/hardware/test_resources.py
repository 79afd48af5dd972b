import random

import pytest
import simpy

from benchmarks.validation import theory
from mrtool_sim.hardware.resources import Meter, Resource, Stage


def end_times_by_slicing(requests, servers):
    """Return when each (arrival, seconds) ends, by slicing time into small steps."""
    left = [seconds for _, seconds in requests]
    ends = {}
    now = 0
    while len(ends) < len(requests):
        active = [n for n, (arrival, _) in enumerate(requests) if arrival <= now and n not in ends]
        now += 0.002
        for n in active:
            left[n] -= 0.002 * min(1, servers / len(active))
            if left[n] <= 0:
                ends[n] = now
    return [ends[n] for n in range(len(requests))]


@pytest.mark.parametrize("seed", range(12))
def test_sharing_agrees_with_slicing_time(seed):
    rng = random.Random(seed)
    env = simpy.Environment()
    servers = 1 + seed % 3
    requests = [(rng.uniform(0, 3), rng.uniform(0.1, 2)) for _ in range(8)]
    resource = Resource(env, Meter("cpu"), servers)

    def user(arrival, seconds):
        yield env.timeout(arrival)
        yield Stage(env, {resource: seconds}).done
        return env.now

    users = [env.process(user(*request)) for request in requests]
    env.run()
    assert [one.value for one in users] == pytest.approx(
        end_times_by_slicing(requests, servers), abs=0.05
    )
    assert resource.busy_seconds * servers == pytest.approx(sum(seconds for _, seconds in requests))


@pytest.mark.parametrize(("cores", "is_exponential"), [(1, True), (3, False)])
def test_queueing_theory(cores, is_exponential):
    found = theory.mean_stay(cores, 0.6, is_exponential, 20_000, 0)
    assert found == pytest.approx(theory.expected_stay(cores, 0.6), rel=0.05)
