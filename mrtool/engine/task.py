"""What a running task offers to a job's `map` and `reduce`, and the splits that it reads."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import pyarrow as pa

from mrtool.engine.events import Phase, TaskEvent, TaskProgressed
from mrtool.engine.heap import memory_growth_bytes, return_freed_memory
from mrtool.engine.parts import Part, PartWriter
from mrtool.engine.storage.files import FileSystem
from mrtool.sizes import MIB

MAIN_OUTPUT = "part"
"""The name of the output that holds what a job's last phase yields."""

_PROGRESS_INTERVAL_SECONDS = 0.1
_SMALL_BUDGET_BYTES = 128 * MIB  # under this, the holes that a long task leaves in the heap matter


class Split(Protocol):
    """One map task's share of the input. It must be picklable, and `str` names it in errors."""

    @property
    def size_bytes(self) -> int:
        """About how much there is to read."""

    def read(self, task: "Task") -> Iterator[pa.RecordBatch]:
        """Yield the records."""


class Task:
    """One attempt at one split or partition. Runners create it.

    `memory_bytes` is the task's share of the budget, and `split` is None in a reduce task. A job
    may add to `counters`, and must reach any path through `files`.
    """

    def __init__(
        self,
        *,
        job_name: str,
        index: int,
        worker: int,
        split: Split | None,
        files: FileSystem,
        output_folder: str,
        temporary_folder: str,
        memory_bytes: int,
        sort_factor: int,
        send_event: Callable[[TaskEvent], None],
        part_cache: dict[Part, list[pa.RecordBatch]],
    ) -> None:
        self.index = index
        self.phase: Phase = "reduce" if split is None else "map"
        self.split = split
        self.files = files
        self.memory_bytes = memory_bytes
        self.sort_factor = sort_factor
        self.counters: Counter[str] = Counter()
        self._job_name = job_name
        self._worker = worker
        self._output_folder = output_folder
        self._temporary_folder = temporary_folder
        self._send_event = send_event
        self._part_cache = part_cache
        self._writers: dict[str, PartWriter] = {}
        self._file_outputs: dict[str, Part] = {}
        self._path_numbers = itertools.count()
        self._fraction = 0.0
        self._reported_at = time.monotonic()

    def progress(self, fraction: float | None = None) -> None:
        """Report the counters, and how far the task is from 0 to 1.

        Call it for every batch. It sends at most ten events a second.
        """
        if fraction is not None:
            self._fraction = fraction
        if time.monotonic() - self._reported_at < _PROGRESS_INTERVAL_SECONDS:
            return
        self._reported_at = time.monotonic()
        self.emit(
            TaskProgressed,
            fraction=self._fraction,
            counters=self.counter_totals(),
            memory_bytes=memory_growth_bytes(),
        )
        if self.memory_bytes < _SMALL_BUDGET_BYTES:
            return_freed_memory()

    def write(self, output: str, batch: pa.RecordBatch) -> None:
        """Add a batch to a named output, which is committed along with the main one."""
        if output not in self._writers:
            self._writers[output] = PartWriter(self.files, self.new_path(output), batch.schema)
        self._writers[output].write(batch)

    def load(self, part: Part) -> list[pa.RecordBatch]:
        """Return all of a part, and keep it for this job's later tasks in the same worker."""
        if part not in self._part_cache:
            self._part_cache[part] = part.load(self.files)
        return self._part_cache[part]

    def add_file_output(self, output: str, path: str, size_bytes: int) -> None:
        """Make a file that the task wrote at a `new_path`, in its own format, a named output."""
        self._file_outputs[output] = Part(path, bounds=(0, size_bytes), records=0)

    def new_path(self, name: str) -> str:
        """Return an unused path in scratch, for an output that the driver or other tasks read."""
        return self._path_in(self._output_folder, name)

    def temporary_path(self, name: str) -> str:
        """Return an unused path on this machine, for a file that only this task reads back."""
        return self._path_in(self._temporary_folder, name)

    def emit(self, kind: type[TaskEvent], **details: Any) -> None:
        """Send the driver an event about this task. `details` are the fields that `kind` adds."""
        self._send_event(kind(self._job_name, self.phase, self.index, self._worker, **details))

    def counter_totals(self) -> dict[str, int]:
        """Return the counters as plain ints, though a job may have added NumPy's."""
        return {name: int(value) for name, value in self.counters.items()}

    def commit(self) -> dict[str, Part]:
        """Finish the outputs, and return them by name. Only a runner calls this."""
        parts = {name: writer.commit() for name, writer in self._writers.items()}
        return parts | self._file_outputs

    def _path_in(self, folder: str, name: str) -> str:
        return f"{folder}/{self.phase}-{self.index:05}.{next(self._path_numbers)}-{name}"
