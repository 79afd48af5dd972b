"""What a job is, and what a running task offers it. Nothing here knows where tasks run."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Protocol

import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine.events import Phase, TaskEvent, TaskProgressed
from mrtool.engine.groups import Groups
from mrtool.engine.heap import held_bytes, return_freed_memory
from mrtool.engine.keys import stable_hashes
from mrtool.engine.parts import Part, PartWriter
from mrtool.engine.storage.files import FileSystem

MAIN_OUTPUT = "part"
_PROGRESS_SECONDS = 0.1
_TIGHT_BYTES = 128 << 20  # with less, the holes that a long task leaves in the heap would show


class Split(Protocol):
    """One map task's share of the input. `str` of it names it in errors."""

    @property
    def size_bytes(self) -> int:
        """About how much there is to read."""

    def read(self, task: "Task") -> Iterator[pa.RecordBatch]:
        """Stream the records."""


class Job:
    """A picklable value that says what to compute.

    A job with no `key` is map-only, and gives one part for each split. With a key, what `map`
    yields is partitioned and sorted by those columns, and `reduce` gives one part for each
    reducer. A task may be run again after a failure, so it must have no other effect.
    """

    key: tuple[str, ...] = ()
    """The columns that group records: integers, strings or binaries, with no nulls."""

    order: tuple[str, ...] = ()
    """Columns that sort each group. Ties stay in the order of splits, then of yielding."""

    reducers: int | None = None
    """Set it if the job needs a certain number. It overrides the runner's setting."""

    streams_groups: bool = False
    """Set it if `reduce` can take a group in pieces: see `Groups.continues`."""

    @property
    def name(self) -> str:
        """What events call the job."""
        return type(self).__name__

    def map(self, batches: Iterator[pa.RecordBatch], task: "Task") -> Iterable[pa.RecordBatch]:
        """Turn one split's batches into batches of one schema."""
        return batches

    def combine(self, groups: Groups) -> pa.RecordBatch:
        """Shrink groups, keeping their keys, order and schema. It may run any number of times."""
        return groups.records

    def reduce(self, groups: Iterator[Groups], task: "Task") -> Iterable[pa.RecordBatch]:
        """Turn one partition's groups, which come in key order, into batches of one schema."""
        return (some.records for some in groups)

    def partition(self, batch: pa.RecordBatch, reducers: int) -> NDArray[Any]:
        """The reducer of each record."""
        return stable_hashes(batch, self.key) % reducers

    def check(self, counters: Mapping[str, int]) -> None:
        """Called in the driver with the job's running totals. Raise to stop the job."""


class Task:
    """One attempt at one split or partition."""

    def __init__(
        self,
        identity: TaskEvent,
        split: Split | None,
        files: FileSystem,
        folder: str,
        temporary_folder: str,
        memory_bytes: int,
        sort_factor: int,
        send: Callable[[TaskEvent], None],
        loaded: dict[Part, list[pa.RecordBatch]],
    ) -> None:
        self.index = identity.task
        self.phase: Phase = identity.phase
        self.split = split
        self.files = files
        self.memory_bytes = memory_bytes
        self.sort_factor = sort_factor
        self.counters: Counter[str] = Counter()
        self._identity = identity
        self._folder, self._temporary_folder = folder, temporary_folder
        self._send = send
        self._loaded = loaded
        self._writers: dict[str, PartWriter] = {}
        self._raw_outputs: dict[str, Part] = {}
        self._paths = itertools.count()
        self._fraction = 0.0
        self._reported_at = time.monotonic()

    def progress(self, fraction: float | None = None) -> None:
        """Report the counters, and how far the task is from 0 to 1. Call it for every batch."""
        self._fraction = self._fraction if fraction is None else fraction
        if time.monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            self._reported_at = time.monotonic()
            self.emit(
                TaskProgressed,
                fraction=self._fraction,
                counters=self.totals(),
                memory_bytes=held_bytes(),
            )
            if self.memory_bytes < _TIGHT_BYTES:
                return_freed_memory()

    def write(self, output: str, batch: pa.RecordBatch) -> None:
        """Add a batch to a named output, which is published along with the main one."""
        if output not in self._writers:
            self._writers[output] = PartWriter(self.files, self.new_path(output), batch.schema)
        self._writers[output].write(batch)

    def load(self, part: Part) -> list[pa.RecordBatch]:
        """All of a part, kept for this job's later tasks in the same worker."""
        if part not in self._loaded:
            self._loaded[part] = part.load(self.files)
        return self._loaded[part]

    def adopt(self, output: str, path: str, size_bytes: int) -> None:
        """Make a file that the task wrote at a `new_path`, in its own format, a named output."""
        self._raw_outputs[output] = Part(path, (0, size_bytes), 0)

    def new_path(self, name: str) -> str:
        """A path in scratch, for an output."""
        return self._path(self._folder, name)

    def temporary_path(self, name: str) -> str:
        """A path on this machine, for what the task reads back by itself."""
        return self._path(self._temporary_folder, name)

    def emit(self, kind: type[TaskEvent], **details: Any) -> None:
        """Send an event about this task to the driver."""
        self._send(kind(**vars(self._identity), **details))

    def totals(self) -> dict[str, int]:
        """The counters as plain ints, though a job may have added NumPy's."""
        return {name: int(value) for name, value in self.counters.items()}

    def publish(self) -> dict[str, Part]:
        """Finish the outputs. The runner calls this."""
        published = {name: writer.publish() for name, writer in self._writers.items()}
        return published | self._raw_outputs

    def _path(self, folder: str, name: str) -> str:
        return f"{folder}/{self.phase}-{self.index:05}.{next(self._paths)}-{name}"
