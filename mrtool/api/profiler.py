"""`--profile`: record a real run's jobs as input for the simulator.

The simulator measures work in abstract units. Here a unit is a nanosecond of this machine.
"""

import time
from collections import Counter, defaultdict
from typing import Any

import orjson

from mrtool.engine import Settings
from mrtool.engine.events import (
    DRIVER,
    CompileStarted,
    Event,
    JobFinished,
    JobStarted,
    Spilled,
    TaskFinished,
)
from mrtool.engine.shuffle.spill import spill_threshold_bytes
from mrtool.sizes import MIB
from mrtool_sim.dataflow.records import distinct_keys

UNITS_PER_SECOND = 1e9
PROFILE_VERSION = "mrtool"
"""The `hadoopVersion` of a job that ran on mrtool's own engine."""


def engine_settings(settings: Settings) -> dict[str, Any]:
    """Return the Hadoop settings that correspond to the engine's."""
    return {
        "ioSortMb": spill_threshold_bytes(settings.task_bytes) / MIB,
        "ioSortFactor": settings.sort_factor,
        "blockSize": settings.split_bytes,
    }


class Profiler:
    """A listener that describes each job when it finishes.

    Time in which no task ran is the driver's, and is charged to the next job.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._job_start = time.perf_counter()
        self._jobs: list[dict[str, Any]] = []
        self._tasks: dict[str, list[TaskFinished]] = defaultdict(list)
        self._spills = 0
        self._is_compiling = False

    def __call__(self, event: Event) -> None:
        if isinstance(event, CompileStarted):
            self._is_compiling = True
        elif isinstance(event, JobStarted):
            if self._is_compiling:  # compiling happens only once, so it is not counted
                self._job_start = time.perf_counter()
                self._is_compiling = False
            self._tasks = defaultdict(list)
            self._spills = 0
        elif isinstance(event, TaskFinished):
            self._tasks[event.phase].append(event)
        elif isinstance(event, Spilled):
            self._spills += 1
        elif isinstance(event, JobFinished) and self._tasks["map"]:
            now = time.perf_counter()
            self._jobs.append(self._describe(event, now - self._job_start))
            self._job_start = now

    def finish(self) -> bytes:
        """Charge the time since the last job to that job, and return the profile as JSON."""
        if self._jobs:
            last_seconds = time.perf_counter() - self._job_start
            self._jobs[-1]["driverSeconds"] += last_seconds
            self._jobs[-1]["measuredSeconds"] += last_seconds
        return b'{"jobs": [\n%b\n]}\n' % b",\n".join(map(orjson.dumps, self._jobs))

    def _describe(self, job: JobFinished, seconds: float) -> dict[str, Any]:
        maps = sorted(self._tasks["map"], key=lambda one: one.task)
        reduces = sorted(self._tasks["reduce"], key=lambda one: one.task)
        map_counters = sum((Counter(one.counters) for one in maps), Counter[str]())
        counters = Counter(job.counters)
        records = max(1, map_counters["MAP_INPUT_RECORDS"])
        emitted = counters["MAP_OUTPUT_RECORDS"]
        reduced = counters["REDUCE_INPUT_RECORDS"]
        groups = _fit_key_groups(map_counters, self._spills)
        reduce_cost = _work(reduces) / max(1, reduced)
        return {
            "jobName": f"{len(self._jobs) + 1}-{job.name}",
            "after": [one["jobName"] for one in self._jobs[-1:]],
            "hadoopVersion": PROFILE_VERSION,
            "numberOfMappers": len(maps),
            "numberOfReducers": len(reduces),
            "data": {"size": counters["MAP_INPUT_BYTES"], "records": records},
            "algorithm": {
                "mapCost": _work(maps) / records,
                "mapRecords": emitted / records,
                "mapOutAvRecordSize": counters["MAP_OUTPUT_BYTES"] / max(1, emitted),
                "combineGroups": groups,
                "mergeCost": reduce_cost / 2,
                "reduceCost": reduce_cost,
                "reduceRecords": counters["REDUCE_OUTPUT_RECORDS"] / max(1, reduced),
                "reduceOutAvRecordSize": counters["REDUCE_OUTPUT_BYTES"]
                / max(1, counters["REDUCE_OUTPUT_RECORDS"]),
            },
            "useCombiner": groups is not None,
            **engine_settings(self._settings),
            "ioSortSpillPercent": 1,
            "slowStart": 1,
            "speculation": False,
            "driverSeconds": max(0, seconds - _phase_seconds(maps) - _phase_seconds(reduces)),
            "measuredSeconds": seconds,
            "measuredTasksAtOnce": max(1, len({one.worker for one in maps} - {DRIVER})),
            "inputSplits": _weights(maps),
            "outputSplits": _weights(reduces),
        }


def _work(tasks: list[TaskFinished]) -> float:
    return UNITS_PER_SECOND * sum(one.seconds for one in tasks)


def _weights(tasks: list[TaskFinished]) -> list[dict[str, float]]:
    total_seconds = sum(one.seconds for one in tasks) or 1
    return [{"weight": round(one.seconds * len(tasks) / total_seconds, 3)} for one in tasks]


def _phase_seconds(tasks: list[TaskFinished]) -> float:
    """Return how long a phase took: the driver's own tasks, and then the busiest worker's."""
    seconds: dict[int, float] = defaultdict(float)
    for task in tasks:
        seconds[task.worker] += task.seconds
    return seconds.pop(DRIVER, 0) + max(seconds.values(), default=0)


def _fit_key_groups(counters: Counter[str], spills: int) -> float | None:
    """Find by bisection how many equally likely keys would let the combiner do what it did.

    It returns None if the combiner removed nothing.
    """
    before = counters["COMBINE_INPUT_RECORDS"] / max(1, spills)
    after = counters["COMBINE_OUTPUT_RECORDS"] / max(1, spills)
    if after >= before:
        return None
    low, high = 1.0, 1e15
    for _ in range(60):
        middle = (low * high) ** 0.5
        if distinct_keys(before, middle) < after:
            low = middle
        else:
            high = middle
    return high
