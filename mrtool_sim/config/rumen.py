"""Rumen's job histories, as a cluster and jobs that replay them.

A replay keeps what each attempt took, and simulates when and where it runs. Only durations are
used, because the clocks of a real cluster's nodes disagree.
"""

import gzip
import io
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from mrtool_sim.config.load import MOST_BYTES, read_bytes
from mrtool_sim.errors import SpecError

MOST_UNZIPPED_BYTES = 4 * MOST_BYTES
_Path = str | os.PathLike[str]
_Json = dict[str, Any]
_KINDS = {"mapTasks": "maxMapper", "reduceTasks": "maxReducer"}


def read_rumen(trace: _Path, topology: _Path | None = None) -> tuple[_Json, list[_Json]]:
    """A cluster of the hosts that are named, and the jobs that succeeded."""
    path = os.fspath(trace)
    try:
        history = list(_objects(path))
        jobs = [job for job in history if job["outcome"] == "SUCCESS" and job["mapTasks"]]
        if not jobs:
            raise SpecError(f"{path} has no job that succeeded; give another history")
        first = min(job["submitTime"] for job in jobs)
        described = [_job(job, first) for job in sorted(jobs, key=lambda job: job["submitTime"])]
        racks = _racks(history)
        slots = {key: _slots(history, kind) for kind, key in _KINDS.items()}
        if topology is not None:
            path = os.fspath(topology)
            for rack in next(_objects(path))["children"]:
                racks |= {_plain(one["name"]): _plain(rack["name"]) for one in rack["children"]}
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
    hosts = defaultdict(list)
    for host, rack in sorted(racks.items()):
        hosts[rack].append({"hostName": host, **slots})
    return {"racks": [{"router": rack, "machines": own} for rack, own in hosts.items()]}, described


def _objects(path: str) -> Iterator[_Json]:
    """One after another, with nothing between."""
    text, at, decoder = _unzipped(path).decode("utf-8-sig").rstrip(), 0, json.JSONDecoder()
    while at < len(text):
        found, at = decoder.raw_decode(text, text.index("{", at))
        yield found


def _unzipped(path: str) -> bytes | bytearray:
    """The file is read once, as it may be a pipe."""
    data = read_bytes(path)
    if not data.startswith(b"\x1f\x8b"):
        return data
    whole = bytearray()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while len(whole) <= MOST_UNZIPPED_BYTES and (chunk := file.read(1 << 20)):
                whole += chunk
    except (OSError, EOFError, zlib.error) as error:
        raise SpecError(f"{path} is damaged or cut short; copy it again") from error
    if len(whole) > MOST_UNZIPPED_BYTES:
        raise SpecError(
            f"{path} is over {MOST_UNZIPPED_BYTES >> 20:,} MiB unzipped, which is the limit; "
            "give a history of fewer jobs"
        )
    return whole


def _plain(name: str) -> str:
    return name.replace("\\", "")


def _place(attempt: _Json) -> tuple[str, str]:
    rack, _, host = _plain(attempt["hostName"] or "").rpartition("/")
    return host, rack.strip("/")


def _attempts(job: _Json, kind: str, result: str = "SUCCESS") -> list[_Json]:
    return [one for task in job[kind] for one in task["attempts"] if one["result"] == result]


def _racks(history: list[_Json]) -> dict[str, str]:
    places = (_place(one) for job in history for kind in _KINDS for one in _attempts(job, kind))
    return {host: rack for host, rack in places if host}


def _slots(history: list[_Json], kind: str) -> int:
    """The most attempts that a host ran at once. One host's clock agrees with itself."""
    changes: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for attempt in (one for job in history for one in _attempts(job, kind)):
        changes[_place(attempt)[0]] += [(attempt["startTime"], 1), (attempt["finishTime"], -1)]
    peaks = (max(accumulate(step for _, step in sorted(own))) for own in changes.values())
    return max(1, max(peaks, default=1))


def _seconds(attempt: _Json, since: str = "startTime") -> float:
    start = attempt[since] if attempt[since] > 0 else attempt["startTime"]
    return float(max(0, attempt["finishTime"] - start) / 1000) if start > 0 else 0.0


def _split(task: _Json, since: str) -> _Json:
    won = [one for one in task["attempts"] if one["result"] == "SUCCESS"]
    # One that was killed before the winner began was lost, and was no speculative copy.
    began = won[-1]["startTime"] if won else 0
    failures = [
        _seconds(one)
        for one in task["attempts"]
        if one["result"] == "FAILED"
        or (one["result"] == "KILLED" and 0 < one["finishTime"] < began)
    ]
    replicas = [_plain(place["layers"][-1]) for place in task["preferredLocations"] or ()]
    described = {"seconds": _seconds(won[-1], since) if won else 0}
    return described | {key: x for key, x in (("failures", failures), ("replica", replicas)) if x}


def _job(job: _Json, first_time: int) -> _Json:
    maps, reduces = (_attempts(job, kind) for kind in _KINDS)

    def total(attempts: list[_Json], counter: str) -> float:
        return float(sum(max(0, one.get(counter) or 0) for one in attempts))

    def ratio(above: float, below: float) -> float:
        return above / below if below else 0

    def overhead(kind: str) -> float | None:
        tasks = [
            task for task in job["otherTasks"] if task["taskType"] == kind and task["attempts"]
        ]
        return max((_seconds(task) for task in tasks if task["finishTime"] > 0), default=None)

    records, emitted = total(maps, "mapInputRecords"), total(maps, "mapOutputRecords")
    written = total(reduces, "reduceOutputRecords")
    shuffled = total(reduces, "reduceInputRecords") if reduces else emitted
    waiting = max(0, job["launchTime"] - job["submitTime"]) / 1000
    return {
        "jobName": job["jobID"],
        "hadoopVersion": "3" if "yarn." in str(job.get("jobProperties")) else "0.20",
        "submitTime": (job["submitTime"] - first_time) / 1000,
        "measuredSeconds": (job["finishTime"] - job["submitTime"]) / 1000,
        "driverSeconds": waiting,
        "setupSeconds": overhead("SETUP"),
        "cleanupSeconds": overhead("CLEANUP"),
        "numberOfReducers": len(job["reduceTasks"]),
        "mapredChildJavaOpts": job["heapMegabytes"] if job["heapMegabytes"] > 0 else 200,
        "speculation": False,
        "maxAttempts": 100,
        "data": {"size": total(maps, "hdfsBytesRead"), "records": records},
        "algorithm": {
            "mapRecords": ratio(shuffled, records),
            "mapOutAvRecordSize": ratio(
                total(reduces, "reduceShuffleBytes")
                if reduces
                else total(maps, "hdfsBytesWritten"),
                shuffled,
            ),
            "reduceRecords": ratio(written, shuffled),
            "reduceOutAvRecordSize": ratio(total(reduces, "hdfsBytesWritten"), written),
        },
        "inputSplits": [_split(task, "startTime") for task in job["mapTasks"]],
        "outputSplits": [_split(task, "shuffleFinished") for task in job["reduceTasks"]],
    }
