import math
import random
import statistics
from collections import Counter
from itertools import accumulate

import pytest
import simpy

import mrtool_sim
from benchmarks.validation import counters, theory
from mrtool_sim import simulate
from mrtool_sim.dataflow.merge import merge_down
from mrtool_sim.dataflow.records import Segment, distinct_keys, distinct_keys_roughly
from mrtool_sim.hardware.resources import Meter, Resource, Stage

IDEAL = {"heartbeat": 0, "taskStartSeconds": 0, "jobSetupSeconds": 0, "jobCleanupSeconds": 0}
FAST_DISK = {"read": 1e18, "write": 1e18, "seekTime": 0}


def cluster_of(nodes, machine=None, **settings):
    usual = {"cpu": {"cores": 2, "speed": 1}, "hardDisk": FAST_DISK, "baudRate": 1e18}
    return IDEAL | {"nodes": nodes, "machine": usual | (machine or {})} | settings


def job_of(maps, seconds=10, reducers=0, size=0, **settings):
    """Each map has one record, and takes some seconds of a core."""
    return {
        "numberOfMappers": maps,
        "numberOfReducers": reducers,
        "hadoopVersion": "3",
        "ioSortMb": 1e6,
        "mapredChildJavaOpts": 1e6,
        "data": {"size": size, "records": maps},
        "algorithm": {"mapCost": seconds, "reduceCost": 0},
    } | settings


def in_small_steps(requests, lanes):
    """When each (arrival, seconds) ends, by slicing time."""
    left, ends, now = [seconds for _, seconds in requests], {}, 0
    while len(ends) < len(requests):
        active = [n for n, (arrival, _) in enumerate(requests) if arrival <= now and n not in ends]
        now += 0.002
        for n in active:
            left[n] -= 0.002 * min(1, lanes / len(active))
            if left[n] <= 0:
                ends[n] = now
    return [ends[n] for n in range(len(requests))]


@pytest.mark.parametrize("seed", range(12))
def test_sharing_agrees_with_slicing_time(seed):
    chance, env, lanes = random.Random(seed), simpy.Environment(), 1 + seed % 3
    requests = [(chance.uniform(0, 3), chance.uniform(0.1, 2)) for _ in range(8)]
    resource = Resource(env, Meter("cpu"), lanes)

    def user(arrival, seconds):
        yield env.timeout(arrival)
        yield Stage(env, {resource: seconds}).done
        return env.now

    users = [env.process(user(*request)) for request in requests]
    env.run()
    assert [one.value for one in users] == pytest.approx(in_small_steps(requests, lanes), abs=0.05)
    assert resource.busy_seconds * lanes == pytest.approx(sum(seconds for _, seconds in requests))


@pytest.mark.parametrize(("cores", "is_exponential"), [(1, True), (3, False)])
def test_queueing_theory(cores, is_exponential):
    found = theory.mean_stay(cores, 0.6, is_exponential, 20_000, 0)
    assert found == pytest.approx(theory.expected_stay(cores, 0.6), rel=0.05)


def test_the_combiner_s_formulas():
    chance = random.Random(0)
    counted = statistics.mean(len(set(chance.choices(range(50), k=80))) for _ in range(2000))
    assert distinct_keys(80, 50) == pytest.approx(counted, rel=0.005)
    assert distinct_keys_roughly(1e4, 1e5) == pytest.approx(distinct_keys(1e4, 1e5), rel=1e-5)


@pytest.mark.parametrize(
    ("runs", "factor", "widths"), [(17, 10, [8]), (6, 3, [2, 3]), (19, 10, [10]), (9, 10, [])]
)
def test_the_widths_of_merges(runs, factor, widths):
    assert merge_down([Segment(1, 1)] * runs, factor).widths == widths


@pytest.mark.parametrize(("combines", "spilled"), [(False, 170_000), (True, 149_590)])
def test_figures_3_10_and_3_11_as_hadoop_runs_them(combines, spilled):
    job = job_of(
        1, reducers=1, ioSortMb=1, ioSortSpillPercent=0.80108, ioSortFactor=3, useCombiner=combines
    )
    job["algorithm"] = {"mapRecords": 60_000, "mapOutAvRecordSize": 68, "combineGroups": 100_000}
    found = simulate({"nodes": 1}, job).jobs[0].map_counters["SPILLED_RECORDS"]
    assert found == pytest.approx(spilled, rel=0.005 * combines)


def test_counters_measured_on_real_hadoop(shared):
    runs = [run for run in counters.measured_runs() if not counters.HARD.fullmatch(run["id"])]
    worst = {run["id"]: max(abs(x or 0) for x in counters.errors_of(run)) for run in runs}
    assert len(runs) > 20
    assert {name: error for name, error in worst.items() if error > 0.02} == {}


@pytest.mark.parametrize(
    ("machine", "job", "seconds", "bottleneck"),
    [
        ({}, job_of(8), 20, "cpu"),
        ({"maxMapper": 4}, job_of(8), 20, "cpu"),
        ({"maxMapper": 1}, job_of(8), 40, "cpu"),
        ({}, job_of(8, mapTasksMax=1), 40, "cpu"),
        ({"cpu": {"cores": 2, "speed": 1, "slowdown": 0.5}}, job_of(8), 30, "cpu"),
        ({"hardDisk": FAST_DISK | {"read": 10, "slowdown": 0}}, job_of(4, size=2000), 100, "disk"),
        ({"hardDisk": FAST_DISK | {"read": 10, "slowdown": 1}}, job_of(4, size=2000), 150, "disk"),
        ({"hardDisk": FAST_DISK | {"read": 10, "count": 2}}, job_of(4, size=2000), 50, "disk"),
        ({"baudRate": 80}, job_of(4, size=2000, replication=2), 100, "network"),
        ({"baudRate": 80}, job_of(4, 0, 1, size=2000, replication=1), 100, "network"),
    ],
)
def test_times_that_can_be_worked_out_by_hand(machine, job, seconds, bottleneck):
    run = simulate(cluster_of(2, machine), job)
    assert (run.seconds, run.bottleneck) == (pytest.approx(seconds, rel=0.02), bottleneck)


def test_an_uplink_limits_the_shuffle():
    job = job_of(80, 0, 40, size=8e6, replication=1)
    run = simulate(cluster_of(40, nodesPerRack=10, uplink=8e4), job)
    assert (run.racks, run.bottleneck) == (4, "uplink")
    assert run.seconds == pytest.approx(8e6 / 4 * 0.75 / 1e4, rel=0.25)


def test_a_faster_machine_gets_more_tasks_and_a_price_gives_a_cost():
    machines = [{"hostName": f"x{n}", "cpu": {"speed": n}, "hardDisk": FAST_DISK} for n in (1, 3)]
    run = simulate(IDEAL | {"machines": machines, "pricePerNodeHour": 36}, job_of(16, 9))
    assert Counter(one.host for one in run.timeline) == {"x1": 4, "x3": 12}
    assert (run.seconds, run.cost) == pytest.approx((18, 0.36))


def test_replicas_span_two_racks_and_maps_go_to_them():
    from mrtool_sim.config.cluster import ClusterConfig
    from mrtool_sim.hadoop.hdfs import Hdfs
    from mrtool_sim.hardware.topology import Topology

    tree = {
        "racks": [{"count": 2, "uplink": 1e9, "racks": [{"count": 3, "machines": [{"count": 5}]}]}]
    }
    files = Hdfs(
        Topology(simpy.Environment(), ClusterConfig.model_validate(tree)).hosts, random.Random(0)
    )
    for first, second, third in (files.place(3) for _ in range(100)):
        assert first.rack is not second.rack is third.rack
        assert second is not third
    run = simulate(tree, job_of(600, 1e10, size=1e9))
    assert (run.nodes, run.racks) == (30, 6)
    assert run.jobs[0].locality["node"] > 0.9


def test_schedulers_and_chains():
    class Latest:
        def order(self, jobs, kind):
            return reversed(jobs)

    jobs = [job_of(8, jobName="long"), job_of(2, jobName="short", submitTime=1)]

    def ends(scheduler="fifo", **options):
        return [
            round(x.finished)
            for x in simulate(cluster_of(1, scheduler=scheduler), jobs, **options).jobs
        ]

    assert (ends(), ends("fair"), ends(chain=True)) == ([40, 50], [50, 30], [40, 50])
    assert [round(x.finished) for x in simulate(cluster_of(1), jobs, scheduler=Latest()).jobs] == [
        50,
        20,
    ]


def test_heartbeats_slow_start_and_start_up():
    job = job_of(40, reducers=4, slowStart=0.5, hadoopVersion="0.20")
    run = simulate(cluster_of(2, heartbeat=3, taskStartSeconds=2, jobSetupSeconds=7), job)
    maps, reduces = (
        [one for one in run.timeline if one.kind == kind] for kind in ("map", "reduce")
    )
    assert 7 <= maps[0].started < 10
    assert all(one.ended - one.started == pytest.approx(12) for one in maps)
    assert min(one.started for one in reduces) >= sorted(one.ended for one in maps)[19]
    assert len({(one.host, one.started) for one in reduces}) == 4
    assert len({round(one.started % 3, 6) for one in run.timeline}) == 2


def test_speculation_saves_a_job_from_stragglers():
    cluster = cluster_of(10, faults={"stragglerRate": 0.1, "stragglerSlowdown": 20})
    slow, quick = (simulate(cluster, job_of(20, 100, speculation=x), seed=4) for x in (False, True))
    assert slow.seconds == pytest.approx(2000)
    assert quick.seconds < 400
    assert (
        quick.jobs[0].counters["NUM_KILLED_MAPS"] == sum(x.speculative for x in quick.timeline) > 0
    )


def test_a_dead_node_s_finished_maps_run_again():
    faults = {"nodeFailures": [{"hostName": "node1", "time": 25}], "expirySeconds": 100}
    run = simulate(
        cluster_of(3, faults=faults), job_of(30, reducers=2, slowStart=1, speculation=False)
    )
    again = [one for one in run.timeline if one.kind == "map" and one.attempt]
    assert (len(again), min(one.started for one in again), run.failure) == (6, 125, None)
    assert run.jobs[0].counters["MAP_INPUT_RECORDS"] == 30


@pytest.mark.parametrize("seed", range(60))
def test_any_run_ends_keeps_to_its_slots_and_repeats(seed):
    chance = random.Random(seed)
    faults = {
        "stragglerRate": chance.choice([0, 0.2]),
        "taskFailureRate": chance.choice([0, 0.1, 0.6]),
        "nodeFailuresPerHour": chance.choice([0, 0, 2, 30]),
        "expirySeconds": chance.choice([0, 60]),
    }
    machine = {"maxMapper": chance.randint(1, 3), "maxReducer": chance.randint(1, 2)}
    cluster = {"nodes": chance.randint(1, 12), "nodesPerRack": 4, "uplink": 1e9, "machine": machine}
    cluster |= {
        "faults": faults,
        "heartbeat": chance.choice([0, 3]),
        "scheduler": chance.choice(["fifo", "fair"]),
    }
    jobs = [
        {
            "hadoopVersion": chance.choice(["0.20", "3", "mrtool"]),
            "data": {"size": chance.choice([0, 1e7, 3e9]), "records": chance.choice([0, 1, 1e7])},
            "algorithm": {
                "mapCost": chance.choice([0, 1e5]),
                "combineGroups": chance.choice([1, 1e5]),
            },
            "numberOfReducers": chance.choice([0, 1, 9]),
            "useCombiner": chance.random() < 0.5,
            "slowStart": chance.choice([0, 0.5, 1]),
            "submitTime": chance.choice([0, 50]),
        }
        for _ in range(chance.randint(1, 3))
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


def test_a_sweep_says_where_nodes_stop_paying():
    found = mrtool_sim.sweep(cluster_of(1), job_of(16), {"nodes": [2, 4, 8, 16, 32], "scale": [1]})
    assert [run.seconds for run in found.runs] == pytest.approx([40, 20, 10, 10, 10])
    assert found.nodes_pay_up_to == 8
    changed = simulate(cluster_of(2), job_of(16), settings={"scale": 2, "SPEED": 4, "mapCost": 20})
    assert changed.seconds == pytest.approx(40)


def test_a_yahoo_sort_at_full_size():
    run = simulate(*mrtool_sim.example("terasort-500gb"))
    assert (run.nodes, run.jobs[0].counters["REDUCE_OUTPUT_RECORDS"]) == (1406, 5 * 10**9)
    assert abs(run.jobs[0].error) < 0.5


def test_one_slow_reducer_is_the_bottleneck_of_many_quick_maps():
    run = simulate(cluster_of(50, {"baudRate": 80}), job_of(100, 10, 1, size=1000, replication=1))
    assert (run.bottleneck, run.waits["cpu"]) == ("network", pytest.approx(0.1, abs=0.05))


def test_jobs_that_cannot_end_fail_with_the_cause():
    class Never:
        def order(self, jobs, kind):
            return []

    assert "scheduler" in simulate(cluster_of(2), job_of(4), scheduler=Never()).failure
    faults = {"nodeFailures": [{"hostName": "node1", "time": 1}], "expirySeconds": 5}
    assert "replication" in simulate(cluster_of(2, faults=faults), job_of(8, replication=1)).failure
