"""`simulate --calibrate`: measure this machine, and describe it as a cluster of one node."""

import os
import statistics
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.api.profiler import UNITS_PER_SECOND
from mrtool.engine import Job, LocalRunner, RangeSplit, Runner, Settings, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.engine.settings import available_memory_bytes
from mrtool.errors import UsageError
from mrtool.options.declare import takes_options
from mrtool.options.output import OutputOptions
from mrtool.options.run import EngineOptions
from mrtool.output.destination import write_file
from mrtool.output.formats import named_format
from mrtool.output.writers.documents import json_document
from mrtool.readers.inputs import PathLike
from mrtool.sizes import MIB

_FILE_BYTES = 128 * MIB
_ROUNDS = 5
_EMPTY_TASKS = 200


@takes_options(OutputOptions, EngineOptions)
def calibrate(output: PathLike | None = None, **keywords: Any) -> dict[str, Any]:
    """Return a cluster on which a profile that was taken on this machine runs as it did here."""
    options = OutputOptions.from_keywords(keywords | {"output": output})
    format_name = options.format or named_format(options.output or "")
    if format_name not in (None, "json"):
        raise UsageError(
            f"--calibrate writes only json, not {format_name}; "
            "end -o in .json, or give --format json"
        )
    settings = Settings.from_options(**EngineOptions.select(keywords))
    cores = settings.workers
    with LocalRunner(settings) as runner:
        slowdown = _measure_slowdown(runner, cores)
        task_start_seconds = _measure_task_start(runner)
        write_rate, read_rate = _measure_file_rates(runner.new_path("probe"))
    cluster = {
        "nodes": 1,
        "machine": {
            "cpu": {"cores": cores, "speed": UNITS_PER_SECOND, "slowdown": round(slowdown, 3)},
            "hardDisk": {
                "read": round(read_rate),
                "write": round(write_rate),
                "seekTime": 0,
                "slowdown": 0,
            },
            "pageCache": available_memory_bytes() // 2,
            "maxMapper": cores,
            "maxReducer": cores,
        },
        "heartbeat": 0,
        "taskStartSeconds": round(task_start_seconds, 5),
        "jobSetupSeconds": 0,
        "jobCleanupSeconds": 0,
    }
    if options.output is not None:
        write_file(options.output, json_document(cluster).encode())
    return cluster


class _ProbeJob(Job):
    """Each task times some sorting, gathering and counting, which is what real tasks do."""

    name = "probe"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        values = np.random.default_rng(0).integers(1 << 18, size=1 << 20)
        started = time.perf_counter()
        for _ in range(3):
            np.bincount(values[np.argsort(values)])
        yield batch_of(seconds=np.array([time.perf_counter() - started]))


class _IdleJob(Job):
    name = "idle"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return iter(())


def _splits(tasks: int) -> list[RangeSplit]:
    return [RangeSplit(number, number + 1) for number in range(tasks)]


def _measure_slowdown(runner: Runner, cores: int) -> float:
    """Return the share by which a task takes longer when every core is busy."""

    def mean_seconds(tasks: int) -> float:
        batches = runner.stream(_ProbeJob(), _splits(tasks))
        return statistics.mean(float(to_numpy(batch["seconds"])[0]) for batch in batches)

    mean_seconds(cores)  # this round starts the workers
    ratio = statistics.median(mean_seconds(cores) / mean_seconds(1) for _ in range(_ROUNDS))
    return max(0, ratio - 1)


def _measure_task_start(runner: Runner) -> float:
    """Return the seconds that a task with nothing to do takes."""
    started = time.perf_counter()
    runner.run(_IdleJob(), _splits(_EMPTY_TASKS))
    return (time.perf_counter() - started) / _EMPTY_TASKS


def _measure_file_rates(path: str) -> tuple[float, float]:
    """Return the bytes a second of writing and of reading. Like the engine, it does not sync."""
    block = bytearray(os.urandom(MIB))
    started = time.perf_counter()
    with open(path, "wb", buffering=0) as file:
        for _ in range(_FILE_BYTES // MIB):
            file.write(block)
    written = time.perf_counter()
    with open(path, "rb", buffering=0) as file:
        while file.readinto(block):
            pass
    return _FILE_BYTES / (written - started), _FILE_BYTES / (time.perf_counter() - written)
