"""Turning a job history from Hadoop's Rumen into a cluster, and jobs that replay it.

A replay keeps how long each attempt took, and simulates when and where it runs. Only durations
are used, because the clocks of a real cluster's nodes disagree. Rumen's times are milliseconds,
and one that is not above 0 is unknown.
"""

import gzip
import io
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

from mrtool_sim.config.load import MAX_FILE_BYTES, read_bytes
from mrtool_sim.errors import SpecError

MAX_UNZIPPED_BYTES = 4 * MAX_FILE_BYTES
_GZIP_MAGIC = b"\x1f\x8b"
_Path = str | os.PathLike[str]
_Json = dict[str, Any]


def read_rumen(trace: _Path, topology: _Path | None = None) -> tuple[_Json, list[_Json]]:
    """Return a cluster of the hosts that the files name, and the jobs that succeeded.

    Every host gets the most slots that any one was seen to use.
    """
    trace_path = os.fspath(trace)
    with _report_malformed(trace_path):
        history = list(_read_objects(trace_path))
        jobs = _describe_jobs(history, trace_path)
        rack_of_host = _racks_in_history(history)
        slots = {
            "maxMapper": _peak_slots(history, "mapTasks"),
            "maxReducer": _peak_slots(history, "reduceTasks"),
        }
    if topology is not None:
        topology_path = os.fspath(topology)
        with _report_malformed(topology_path):
            rack_of_host |= _racks_in_topology(next(_read_objects(topology_path)))
    machines_by_rack = defaultdict(list)
    for host, rack in sorted(rack_of_host.items()):
        machines_by_rack[rack].append({"hostName": host, **slots})
    racks = [{"router": rack, "machines": machines} for rack, machines in machines_by_rack.items()]
    return {"racks": racks}, jobs


@contextmanager
def _report_malformed(path: str) -> Iterator[None]:
    """Turn the errors that JSON of the wrong shape causes into one `SpecError`."""
    try:
        yield
    except SpecError:
        raise
    except (
        LookupError,
        TypeError,
        AttributeError,
        ValueError,
        OverflowError,
        StopIteration,
        RecursionError,
    ):
        raise SpecError(
            f"{path} is not in Rumen's JSON, or not of the kind expected; check the file"
        ) from None


def _read_objects(path: str) -> Iterator[_Json]:
    """Yield the JSON objects of a file, which Rumen writes one after another with no list."""
    text = _read_unzipped(path).decode("utf-8-sig").rstrip()
    decoder = json.JSONDecoder()
    position = 0
    while position < len(text):
        decoded, position = decoder.raw_decode(text, text.index("{", position))
        yield decoded


def _read_unzipped(path: str) -> bytes | bytearray:
    """Return the content of a plain or gzipped file. It is read once, as it may be a pipe."""
    data = read_bytes(path)
    if not data.startswith(_GZIP_MAGIC):
        return data
    unzipped = bytearray()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while len(unzipped) <= MAX_UNZIPPED_BYTES and (chunk := file.read(1 << 20)):
                unzipped += chunk
    except (OSError, EOFError, zlib.error) as error:
        raise SpecError(f"{path} is damaged or cut short; copy it again") from error
    if len(unzipped) > MAX_UNZIPPED_BYTES:
        raise SpecError(
            f"{path} is over {MAX_UNZIPPED_BYTES >> 20:,} MiB unzipped, which is the limit; "
            "give a history of fewer jobs"
        )
    return unzipped


def _unescape(name: str) -> str:
    return name.replace("\\", "")


def _host_and_rack(attempt: _Json) -> tuple[str, str]:
    """Split an attempt's `hostName`, which is a path such as /rack/host."""
    rack, _, host = _unescape(attempt["hostName"] or "").rpartition("/")
    return host, rack.strip("/")


def _successful_attempts(tasks: list[_Json]) -> list[_Json]:
    return [
        attempt for task in tasks for attempt in task["attempts"] if attempt["result"] == "SUCCESS"
    ]


def _racks_in_history(history: list[_Json]) -> dict[str, str]:
    """Return the rack of each host on which an attempt succeeded."""
    rack_of_host = {}
    for job in history:
        for tasks in (job["mapTasks"], job["reduceTasks"]):
            for attempt in _successful_attempts(tasks):
                host, rack = _host_and_rack(attempt)
                if host:
                    rack_of_host[host] = rack
    return rack_of_host


def _racks_in_topology(topology: _Json) -> dict[str, str]:
    return {
        _unescape(host["name"]): _unescape(rack["name"])
        for rack in topology["children"]
        for host in rack["children"]
    }


def _peak_slots(history: list[_Json], tasks_key: str) -> int:
    """Return the most attempts of one kind that any host ran at once, and at least 1.

    Times can be compared here, because each host's clock agrees with itself.
    """
    changes_by_host: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for job in history:
        for attempt in _successful_attempts(job[tasks_key]):
            host, _ = _host_and_rack(attempt)
            changes_by_host[host] += [(attempt["startTime"], 1), (attempt["finishTime"], -1)]
    peak = 1
    for changes in changes_by_host.values():
        running = accumulate(change for _, change in sorted(changes))
        peak = max(peak, *running)
    return peak


def _describe_jobs(history: list[_Json], path: str) -> list[_Json]:
    """Return the jobs that succeeded, in the order of their submission."""
    jobs = [job for job in history if job["outcome"] == "SUCCESS" and job["mapTasks"]]
    if not jobs:
        raise SpecError(f"{path} has no job that succeeded; give another history")
    jobs.sort(key=lambda job: job["submitTime"])
    return [_describe_job(job, jobs[0]["submitTime"]) for job in jobs]


def _describe_job(job: _Json, first_submit_time: int) -> _Json:
    maps = _successful_attempts(job["mapTasks"])
    reduces = _successful_attempts(job["reduceTasks"])
    return {
        "jobName": job["jobID"],
        "hadoopVersion": "3" if "yarn." in str(job.get("jobProperties")) else "0.20",
        "submitTime": (job["submitTime"] - first_submit_time) / 1000,
        "measuredSeconds": (job["finishTime"] - job["submitTime"]) / 1000,
        "driverSeconds": max(0, job["launchTime"] - job["submitTime"]) / 1000,
        "setupSeconds": _overhead_seconds(job, "SETUP"),
        "cleanupSeconds": _overhead_seconds(job, "CLEANUP"),
        "numberOfReducers": len(job["reduceTasks"]),
        "mapredChildJavaOpts": job["heapMegabytes"] if job["heapMegabytes"] > 0 else 200,
        "speculation": False,
        "maxAttempts": 100,
        "data": {"size": _total(maps, "hdfsBytesRead"), "records": _total(maps, "mapInputRecords")},
        "algorithm": _describe_algorithm(maps, reduces),
        "inputSplits": [_describe_split(task, "startTime") for task in job["mapTasks"]],
        "outputSplits": [_describe_split(task, "shuffleFinished") for task in job["reduceTasks"]],
    }


def _describe_algorithm(maps: list[_Json], reduces: list[_Json]) -> _Json:
    """Return the numbers and sizes of records. A combiner's effect is counted as the map's."""
    map_output_records = _total(maps, "mapOutputRecords")
    if reduces:
        map_output_records = _total(reduces, "reduceInputRecords")
        map_output_bytes = _total(reduces, "reduceShuffleBytes")
    else:
        map_output_bytes = _total(maps, "hdfsBytesWritten")
    output_records = _total(reduces, "reduceOutputRecords")
    return {
        "mapRecords": _ratio(map_output_records, _total(maps, "mapInputRecords")),
        "mapOutAvRecordSize": _ratio(map_output_bytes, map_output_records),
        "reduceRecords": _ratio(output_records, map_output_records),
        "reduceOutAvRecordSize": _ratio(_total(reduces, "hdfsBytesWritten"), output_records),
    }


def _describe_split(task: _Json, start_key: str) -> _Json:
    """Return a task's time from `start_key` on, the times of its failures, and its replicas."""
    split: _Json = {"seconds": 0}
    success_start = 0
    if successes := _successful_attempts([task]):
        split["seconds"] = _duration_seconds(successes[-1], start_key)
        success_start = successes[-1]["startTime"]
    failures = []
    for attempt in task["attempts"]:
        # One that was killed before the successful one began was lost, and not a speculative copy.
        was_lost = attempt["result"] == "KILLED" and 0 < attempt["finishTime"] < success_start
        if attempt["result"] == "FAILED" or was_lost:
            failures.append(_duration_seconds(attempt))
    if failures:
        split["failures"] = failures
    if locations := task["preferredLocations"]:
        split["replica"] = [_unescape(location["layers"][-1]) for location in locations]
    return split


def _overhead_seconds(job: _Json, task_type: str) -> float | None:
    """Return the time of a job's longest setup or cleanup task, or None if none finished."""
    durations = [
        _duration_seconds(task)
        for task in job["otherTasks"]
        if task["taskType"] == task_type and task["attempts"] and task["finishTime"] > 0
    ]
    return max(durations, default=None)


def _duration_seconds(attempt: _Json, start_key: str = "startTime") -> float:
    start = attempt[start_key] if attempt[start_key] > 0 else attempt["startTime"]
    if start > 0:
        return float(max(0, attempt["finishTime"] - start) / 1000)
    return 0.0


def _total(attempts: list[_Json], counter: str) -> float:
    """Add up a counter. Where it is missing or negative, it counts as 0."""
    return float(sum(max(0, attempt.get(counter) or 0) for attempt in attempts))


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0
