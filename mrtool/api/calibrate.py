"""Measuring this machine, as a cluster of one node for the simulator."""

import os
import statistics
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.api.profiler import UNITS_PER_SECOND
from mrtool.engine import Job, LocalRunner, RangeSplit, Settings, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.engine.settings import available_memory_bytes
from mrtool.errors import UsageError
from mrtool.output.destination import Destination, format_suffix
from mrtool.output.formats import choose_format
from mrtool.output.writers.documents import json_document
from mrtool.sizes import MIB

_FILE_BYTES = 128 * MIB
_ROUNDS = 5
_EMPTY_TASKS = 200


def calibrate(
    output: str | os.PathLike[str] | None = None,
    *,
    format: str | None = None,
    workers: int | None = None,
    scratch: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """A cluster on which a profile that was taken on this machine runs as it did."""
    _require_json(os.fspath(output or ""), format)
    settings = Settings.from_options(workers=workers, scratch=scratch)
    cores = settings.workers
    with LocalRunner(settings) as runner:

        def seconds(tasks: int) -> float:
            splits = [RangeSplit(n, n + 1) for n in range(tasks)]
            return statistics.mean(
                float(to_numpy(one[0])[0]) for one in runner.stream(_Probe(), splits)
            )

        seconds(cores)
        ratio = statistics.median(seconds(cores) / seconds(1) for _ in range(_ROUNDS))
        started = time.perf_counter()
        runner.run(_Idle(), [RangeSplit(n, n + 1) for n in range(_EMPTY_TASKS)])
        start_seconds = (time.perf_counter() - started) / _EMPTY_TASKS
        write, read = _file_rates(runner.new_path("probe"))
    cluster = {
        "nodes": 1,
        "machine": {
            "cpu": {
                "cores": cores,
                "speed": UNITS_PER_SECOND,
                "slowdown": round(max(0, ratio - 1), 3),
            },
            "hardDisk": {"read": round(read), "write": round(write), "seekTime": 0, "slowdown": 0},
            "pageCache": available_memory_bytes() // 2,
            "maxMapper": cores,
            "maxReducer": cores,
        },
        "heartbeat": 0,
        "taskStartSeconds": round(start_seconds, 5),
        "jobSetupSeconds": 0,
        "jobCleanupSeconds": 0,
    }
    if output is not None:
        with Destination(os.fspath(output)) as destination:
            destination.write([json_document(cluster).encode()])
    return cluster


def _require_json(path: str, format_name: str | None) -> None:
    if format_name is None and format_suffix(path):
        with suppress(UsageError):  # a suffix that names no format promises none
            format_name = choose_format(path, None)
    if format_name is not None and format_name.lower() != "json":
        raise UsageError(
            f"--calibrate writes only json, not {format_name}; "
            "end -o in .json, or give --format json"
        )


@dataclass
class _Probe(Job):
    """Sorting, gathering and counting, which is what the engine's tasks do."""

    name = "probe"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        values, started = (
            np.random.default_rng(0).integers(1 << 18, size=1 << 20),
            time.perf_counter(),
        )
        for _ in range(3):
            np.bincount(values[np.argsort(values)])
        yield batch_of(seconds=np.array([time.perf_counter() - started]))


class _Idle(Job):
    name = "idle"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return iter(())


def _file_rates(path: str) -> tuple[float, float]:
    """Bytes a second, as the engine gets them: it never waits for the disk to have them."""
    block, started = bytearray(os.urandom(MIB)), time.perf_counter()
    with open(path, "wb", buffering=0) as file:
        for _ in range(_FILE_BYTES // MIB):
            file.write(block)
    written = time.perf_counter()
    with open(path, "rb", buffering=0) as file:
        while file.readinto(block):
            pass
    return _FILE_BYTES / (written - started), _FILE_BYTES / (time.perf_counter() - written)
