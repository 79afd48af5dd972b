"""The simulator's estimate for a billion baskets, from the profile of five million."""

import json

import mrtool
import mrtool_sim
from benchmarks.workloads import SHORT_BASKETS, WORK, Workload
from mrtool.sizes import MIB

BASKETS, CORES, SPLIT_BYTES = 10**9, 8, 64 * MIB
CLUSTER = {
    "nodesPerRack": 40,
    "uplink": 100e9,
    "machine": {
        "cpu": {"cores": CORES, "speed": 1e9},
        "hardDisk": {"read": 400e6, "write": 400e6, "seekTime": 0.1, "slowdown": 0},
        "pageCache": 16e9,
        "baudRate": 10e9,
        "maxMapper": CORES,
        "maxReducer": CORES,
    },
    "heartbeat": 0,
    "taskStartSeconds": 0.1,
    "jobSetupSeconds": 0.2,
    "jobCleanupSeconds": 0,
}


def profile(path):
    """Under this budget the rows go through the shuffle, as a billion would."""
    mrtool.mine(
        path,
        support="0.01%",
        target="itemsets",
        memory="256M",
        output=WORK / "ours.fimi",
        profile=WORK / "profile.json",
    )
    return json.loads((WORK / "profile.json").read_text())["jobs"]


def grown(job, scale, text_bytes, nodes):
    """At the same support there are about as many itemsets, so writing them does not grow."""
    job = job | {"driverSeconds": 0, "measuredSeconds": None, "outputSplits": [], "inputSplits": []}
    if job["jobName"].endswith("itemsets"):
        return job
    return job | {
        "data": {name: value * scale for name, value in job["data"].items()},
        "numberOfMappers": -(-text_bytes * scale // SPLIT_BYTES),
        "numberOfReducers": 2 * CORES * nodes if job["numberOfReducers"] else 0,
    }


def run(options):
    path = Workload("5M_f10", "", 0, SHORT_BASKETS).input_file()
    jobs, scale = profile(path), BASKETS // SHORT_BASKETS["baskets"]
    text_bytes = path.stat().st_size
    print(f"\nA billion baskets, {text_bytes * scale / 1e9:.0f} GB, at 0.01%: an estimate")
    for nodes in (10, 100, 1000):
        found = mrtool_sim.simulate(
            CLUSTER | {"nodes": nodes}, [grown(job, scale, text_bytes, nodes) for job in jobs]
        )
        each = ", ".join(f"{job.name} {job.seconds:.1f} s" for job in found.jobs)
        shuffled = sum(job.counters.get("REDUCE_SHUFFLE_BYTES", 0) for job in found.jobs)
        print(
            f"  {nodes:5,} nodes: {found.seconds:.0f} s ({each}); {shuffled / 1e9:.0f} GB shuffled"
        )
    return True
