"""A real run's jobs as input for the simulator. A unit of work is a nanosecond of this machine."""

import time
from collections import Counter, defaultdict
from typing import Any

import orjson

from mrtool.engine import Settings
from mrtool.engine.events import (
    CompileStarted,
    Event,
    JobFinished,
    JobStarted,
    Spilled,
    TaskFinished,
)
from mrtool.engine.shuffle.spill import spill_bytes
from mrtool.sizes import MIB
from mrtool_sim.dataflow.records import distinct_keys

UNITS_PER_SECOND = 1e9
ENGINE = "mrtool"


def engine_settings(settings: Settings) -> dict[str, Any]:
    """What a budget and a number of workers mean to the simulator."""
    return {
        "ioSortMb": spill_bytes(settings.task_bytes) / MIB,
        "ioSortFactor": settings.sort_factor,
        "blockSize": settings.split_bytes,
    }


class Profiler:
    """A listener. Time in which no task ran is the driver's, and goes with the next job."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._since = settings, time.perf_counter()
        self._jobs: list[dict[str, Any]] = []
        self._tasks: dict[str, list[TaskFinished]] = defaultdict(list)
        self._spills, self._is_compiling = 0, False

    def __call__(self, event: Event) -> None:
        if isinstance(event, CompileStarted):
            self._is_compiling = True
        elif isinstance(event, JobStarted):
            if self._is_compiling:  # which happens once, and is no part of a run
                self._since, self._is_compiling = time.perf_counter(), False
            self._tasks, self._spills = defaultdict(list), 0
        elif isinstance(event, TaskFinished):
            self._tasks[event.phase].append(event)
        elif isinstance(event, Spilled):
            self._spills += 1
        elif isinstance(event, JobFinished) and self._tasks["map"]:
            started, self._since = self._since, time.perf_counter()
            self._jobs.append(self._describe(event, self._since - started))

    def text(self) -> bytes:
        """Call it at the end of the run."""
        for name in ("driverSeconds", "measuredSeconds") if self._jobs else ():
            self._jobs[-1][name] += time.perf_counter() - self._since
        return b'{"jobs": [\n%b\n]}\n' % b",\n".join(map(orjson.dumps, self._jobs))

    def _describe(self, job: JobFinished, seconds: float) -> dict[str, Any]:
        maps, reduces = (
            sorted(self._tasks[x], key=lambda one: one.task) for x in ("map", "reduce")
        )
        of_maps = sum((Counter(one.counters) for one in maps), Counter[str]())
        counters, records = Counter(job.counters), max(1, of_maps["MAP_INPUT_RECORDS"])
        emitted, reduced = counters["MAP_OUTPUT_RECORDS"], counters["REDUCE_INPUT_RECORDS"]
        groups = _key_groups(of_maps, self._spills)
        reduce_cost = _work(reduces) / max(1, reduced)
        return {
            "jobName": f"{len(self._jobs) + 1}-{job.name}",
            "after": [one["jobName"] for one in self._jobs[-1:]],
            "hadoopVersion": ENGINE,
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
            "driverSeconds": max(0, seconds - _busiest(maps) - _busiest(reduces)),
            "measuredSeconds": seconds,
            "measuredTasksAtOnce": max(1, len({one.worker for one in maps} - {0})),
            "inputSplits": _weights(maps),
            "outputSplits": _weights(reduces),
        }


def _work(tasks: list[TaskFinished]) -> float:
    return UNITS_PER_SECOND * sum(one.seconds for one in tasks)


def _weights(tasks: list[TaskFinished]) -> list[dict[str, float]]:
    whole = sum(one.seconds for one in tasks) or 1
    return [{"weight": round(one.seconds * len(tasks) / whole, 3)} for one in tasks]


def _busiest(tasks: list[TaskFinished]) -> float:
    """The driver runs its tasks, as worker 0, before the others start."""
    seconds: dict[int, float] = defaultdict(float)
    for task in tasks:
        seconds[task.worker] += task.seconds
    return seconds.pop(0, 0) + max(seconds.values(), default=0)


def _key_groups(counters: Counter[str], spills: int) -> float | None:
    """The number of even keys that would leave of a spill what the combiner did."""
    raw, left = (
        counters[f"COMBINE_{side}_RECORDS"] / max(1, spills) for side in ("INPUT", "OUTPUT")
    )
    if left >= raw:
        return None
    low, high = 1.0, 1e15
    for _ in range(60):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if distinct_keys(raw, middle) < left else (low, middle)
    return high
