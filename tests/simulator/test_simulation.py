import math
import random
from itertools import accumulate

import pytest

from mrtool_sim import simulate


@pytest.mark.parametrize("seed", range(60))
def test_any_run_ends_keeps_to_its_slots_and_repeats(seed):
    rng = random.Random(seed)
    faults = {
        "stragglerRate": rng.choice([0, 0.2]),
        "taskFailureRate": rng.choice([0, 0.1, 0.6]),
        "nodeFailuresPerHour": rng.choice([0, 0, 2, 30]),
        "expirySeconds": rng.choice([0, 60]),
    }
    machine = {"maxMapper": rng.randint(1, 3), "maxReducer": rng.randint(1, 2)}
    cluster = {"nodes": rng.randint(1, 12), "nodesPerRack": 4, "uplink": 1e9, "machine": machine}
    cluster |= {
        "faults": faults,
        "heartbeat": rng.choice([0, 3]),
        "scheduler": rng.choice(["fifo", "fair"]),
    }
    jobs = [
        {
            "hadoopVersion": rng.choice(["0.20", "3", "mrtool"]),
            "data": {"size": rng.choice([0, 1e7, 3e9]), "records": rng.choice([0, 1, 1e7])},
            "algorithm": {
                "mapCost": rng.choice([0, 1e5]),
                "combineGroups": rng.choice([1, 1e5]),
            },
            "numberOfReducers": rng.choice([0, 1, 9]),
            "useCombiner": rng.random() < 0.5,
            "slowStart": rng.choice([0, 0.5, 1]),
            "submitTime": rng.choice([0, 50]),
        }
        for _ in range(rng.randint(1, 3))
    ]
    run = simulate(cluster, jobs, seed=seed, chain=seed % 4 == 0)
    assert run == simulate(cluster, jobs, seed=seed, chain=seed % 4 == 0)
    assert math.isfinite(run.seconds)
    assert not run.failure or faults["taskFailureRate"] or faults["nodeFailuresPerHour"]
    assert all(0 <= one.mean <= one.busiest + 1e-9 <= 1 + 1e-6 for one in run.usage.values())
    for host, kind in {(one.host, one.kind) for one in run.timeline}:
        own = [one for one in run.timeline if (one.host, one.kind) == (host, kind)]
        steps = sorted([(one.started, 1) for one in own] + [(one.ended, -1) for one in own])
        assert (
            max(accumulate(step for _, step in steps))
            <= machine["maxMapper" if kind == "map" else "maxReducer"]
        )
    for job, given in zip(run.jobs, jobs, strict=True):
        assert job.failure or job.counters["MAP_INPUT_RECORDS"] == given["data"]["records"]
