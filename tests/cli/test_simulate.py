import csv
import gzip
import json

import pytest

import mrtool
import mrtool_sim
from tests.conftest import GROCERIES
from tests.support.inputs import save_file

MACHINE = {
    "baudRate": 7e7,
    "cpu": {"cores": 4, "speed": 5e8},
    "hardDisk": {"capacity": 40000.0, "read": 4e7, "seekTime": 1.0, "write": 2e7},
    "maxMapper": 10,
    "maxReducer": 5,
}
CLUSTER = {
    "machines": [MACHINE | {"hostName": name} for name in ("m1", "m2")],
    "router": "r_01",
    "heartbeat": 1.0,
    "propDelay": 1.0,
    **dict.fromkeys(["maxIM", "deltaCPU", "deltaHDD", "deltaNEt", "flowType", "hlogLevel"], 1),
}
JOB = {
    "jobName": "job_01",
    "numberOfMappers": 60,
    "useCombiner": False,
    "mapredChildJavaOpts": "-Xmx200m",
    "data": {"name": "d", "size": 4.8e8, "records": 1620000.0, "replica": ["machine 1", "m2"]},
    "inputSplits": [],
    "outputSplits": [],
    "algorithm": {"mapRecords": 50.0, "mapOutAvRecordSize": 12.0, "combineRecords": 1.0},
}


def test_files_in_the_thesis_s_form(tmp_path, cli):
    save_file(tmp_path, json.dumps(CLUSTER).encode("utf-16"), "c.json")
    save_file(tmp_path, json.dumps(JOB)[:-1] + ', "useCombiner": false}', "j.json")
    done = cli(
        "simulate", "j.json", "--cluster", "c.json", "--format", "json", "--timeline", "t.csv"
    )
    found = json.loads(done.stdout)
    (job,) = found["jobs"]
    assert "hosts that the cluster lacks" in done.stderr
    assert job["counters"]["MAP_OUTPUT_RECORDS"] == 81_000_000
    assert job["map_counters"]["SPILLED_RECORDS"] == 162_000_000
    with open(tmp_path / "t.csv") as file:
        rows = list(csv.DictReader(file))
    assert (
        len(rows)
        == job["counters"]["TOTAL_LAUNCHED_MAPS"] + job["counters"]["TOTAL_LAUNCHED_REDUCES"]
    )
    assert max(float(row["ended"]) for row in rows) < found["seconds"] == job["seconds"]


@pytest.mark.parametrize(
    ("cluster", "job", "message"),
    [
        ({"machines": [MACHINE, {"cpu": {"cores": 0}}]}, {}, r"\$\.machines\[1\]\.cpu\.cores is 0"),
        ({"heartbeat": "soon"}, {}, r'\$\.heartbeat is "soon", and should be a number'),
        ({"heartbeat": True}, {}, r"\$\.heartbeat: it should be a number"),
        ({"machines": []}, {}, "no machines"),
        ({"machines": [{"hostName": "a"}] * 2}, {}, "two machines"),
        ({"machines": [{"maxReducer": 0}]}, {}, "no reduce slot"),
        ({"nodes": 10**6}, {}, "limit"),
        ({"faults": {"nodeFailures": [{"hostName": "m9", "time": 1}]}}, {}, r"nodeFailures\[0\]"),
        ({}, {"ioSortMB": 1}, "ioSortMB is not known; the nearest is ioSortMb"),
        ({}, {"algorithm": {"mapKost": 1}}, r"\$\.algorithm: .* mapCost"),
        ({}, {"data": {"size": 1}}, r"\$\.data\.records is missing"),
        ({}, {"ioSortSpillPercent": 80}, r"\$\.ioSortSpillPercent is 80"),
        ({}, {"ioSortMb": float("nan")}, r"\$\.ioSortMb is NaN"),
        ({}, {"ioSortMb": 1e-6}, "spill over"),
        ({}, {"useCombiner": True}, "combineGroups"),
        ({}, {"after": ["job_00"]}, r"after\[0\]"),
        ({}, {"numberOfMappers": 10**8}, "limit"),
    ],
)
def test_a_wrong_value_is_refused_with_its_path(cluster, job, message):
    with pytest.raises(mrtool_sim.SpecError, match=message):
        mrtool_sim.simulate(CLUSTER | cluster, JOB | job)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1\n"b": 2}', "line 2, column 1"),
        ('{"ioSortMb": 1, "ioSortMb": 2}', "two different values"),
        ("", "line 1"),
        ("7", "should be an object"),
        ("[" * 100_000, "not JSON"),
        (b"\xff\x00\xfe", "not JSON"),
    ],
    ids=range(6),
)
def test_a_broken_file(tmp_path, cli, text, message):
    path = save_file(tmp_path, text, "j.json")
    assert message in cli("simulate", path, "--example", "wordcount", status=2).stderr


def test_an_example_is_written_swept_and_gated(tmp_path, cli):
    cli("simulate", "--example", "wordcount", "--write", "x")
    assert "exists" in cli("simulate", "--example", "wordcount", "--write", "x", status=2).stderr
    files = ["simulate", "x/job.json", "--cluster", "x/cluster.json"]
    assert cli(*files).stdout == cli("simulate", "--example", "wordcount").stdout
    report = cli(*files, "--format", "table").stdout.decode()
    assert all(word in report for word in ("Bottleneck: ", "cost of", "SPILLED_RECORDS", "█"))
    swept = json.loads(
        cli(*files, "--nodes", "1,2,64,128", "--set", "ioSortMb=50,100", "--format", "json").stdout
    )
    assert [one["nodes"] for one in swept["sweep"]] == [1, 1, 2, 2, 64, 64, 128, 128]
    assert (
        "stop paying after"
        in cli(*files, "--nodes", "1,2,64,128", "--format", "table").stdout.decode()
    )
    cli(*files, "--max-seconds", "1000")
    assert cli(*files, "--max-seconds", "5", status=3).stdout
    assert "failed 4 times" in cli(*files, "--set", "taskFailureRate=1", status=1).stderr
    assert "nearest is ioSortMb" in cli(*files, "--set", "iosort=1", status=2).stderr


def test_a_profile_replays_the_run_s_jobs_and_scales(tmp_path):
    profile, events = tmp_path / "profile.json", []
    options = {"algorithm": "apriori", "split_size": "20K", "workers": 1}
    mrtool.mine(GROCERIES, support="2%", profile=profile, listeners=[events.append], **options)
    real = [one for one in events if type(one).__name__ == "JobFinished"]
    cluster = mrtool.calibrate(tmp_path / "cluster.json", workers=1)
    run = mrtool.simulate(profile, cluster=tmp_path / "cluster.json").fastest
    assert [job.name.partition("-")[2] for job in run.jobs] == [one.name for one in real]
    for job, one in zip(run.jobs, real, strict=True):
        assert job.counters["MAP_OUTPUT_RECORDS"] == one.counters["MAP_OUTPUT_RECORDS"]
    assert all(
        after.submitted == before.finished
        for before, after in zip(run.jobs, run.jobs[1:], strict=False)
    )
    larger = mrtool.simulate(profile, cluster=cluster, scale=4, nodes=3).fastest
    assert (
        larger.jobs[0].counters["TOTAL_LAUNCHED_MAPS"]
        == 4 * real[0].counters["TOTAL_LAUNCHED_MAPS"]
    )


def test_a_rumen_history_is_replayed(tmp_path):
    def task(host, start, seconds, failed=0):
        outcomes = [(failed, "FAILED")] if failed else []
        outcomes.append((seconds, "SUCCESS"))
        attempts = [
            {
                "hostName": f"/r/{host}",
                "startTime": start,
                "finishTime": start + 1000 * x,
                "result": result,
                "shuffleFinished": -1,
            }
            for x, result in outcomes
        ]
        return {"attempts": attempts, "preferredLocations": [{"layers": ["r", host]}]}

    job = {
        "jobID": "j",
        "outcome": "SUCCESS",
        "submitTime": 1000,
        "launchTime": 1000,
        "finishTime": 61_000,
    }
    job |= {"heapMegabytes": -1, "reduceTasks": [], "otherTasks": []}
    job["mapTasks"] = [task("a", 5000, 20), task("b", 5000, 30, failed=10)]
    text = json.dumps(job, indent=1) + json.dumps(job | {"outcome": "FAILED"})
    path = save_file(tmp_path, gzip.compress(text.encode()), "trace.json.gz")
    (found,) = mrtool.simulate(rumen=path, set="heartbeat=0").fastest.jobs
    assert (found.seconds, found.measured_seconds, found.counters["NUM_FAILED_MAPS"]) == (49, 60, 1)
    with pytest.raises(mrtool.InputError, match="not in Rumen's JSON"):
        mrtool.simulate(rumen=save_file(tmp_path, '{"outcome": "SUCCESS"}'))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--format csv", "only json, not csv"),
        ("-o here.htm", "only json, not html"),
        ("--max-seconds 5", "leave out --max-seconds"),
    ],
)
def test_calibrate_refuses_what_it_would_ignore(cli, options, said):
    assert said in cli("simulate", "--calibrate", *options.split(), status=2).stderr
