"""The one stream of events that a run emits, and its log.

Listeners are called in the driver, one event at a time. Code above the engine adds kinds of its
own by subclassing `Event`.
"""

import functools
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import orjson

from mrtool.engine.storage.locations import is_uri
from mrtool.errors import RunError, UsageError

Phase: TypeAlias = Literal["map", "reduce"]
DRIVER = 0
"""The worker number of the driver itself."""


@dataclass(frozen=True)
class Event:
    """The base of all events. The log has the name of its class, in snake case, and its fields."""


Listener: TypeAlias = Callable[[Event], None]


@dataclass(frozen=True)
class CompileStarted(Event):
    """Kernels are being compiled for this machine, which happens once."""


@dataclass(frozen=True)
class RunStarted(Event):
    """A command has its runner. The budget is that of all `workers` together."""

    runner: str
    workers: int
    memory_bytes: int


@dataclass(frozen=True)
class RunFinished(Event):
    """A command has ended, with the `error` that the user is told, if any."""

    error: str | None


@dataclass(frozen=True)
class ClusterJoined(Event):
    """Spark has an executor that can run tasks. `memory_bytes` is each executor's budget."""

    master: str
    cores: int
    memory_bytes: int


@dataclass(frozen=True)
class JobStarted(Event):
    """A job is about to run `maps` map tasks, and then `reduces` reduce tasks."""

    name: str
    runner: str
    maps: int
    reduces: int
    memory_bytes: int = 0
    """The memory that the driver holds, beyond the program itself."""


@dataclass(frozen=True)
class JobFinished(Event):
    """All of a job's tasks have finished. `counters` has their totals."""

    name: str
    runner: str
    seconds: float
    counters: dict[str, int]


@dataclass(frozen=True)
class JobStopped(Event):
    """A job ended early: it failed, or passed a limit."""

    name: str


@dataclass(frozen=True)
class JobRestored(Event):
    """Some of a job's tasks were finished in a checkpoint. If all were, the job does not start."""

    name: str
    tasks: int


@dataclass(frozen=True)
class TaskEvent(Event):
    """The base of the events about one task. Worker 0 is the driver itself."""

    job: str
    phase: Phase
    task: int
    worker: int


@dataclass(frozen=True)
class TaskStarted(TaskEvent):
    """A worker has begun an attempt at a task. Attempts are numbered from 1."""

    attempt: int


@dataclass(frozen=True)
class TaskProgressed(TaskEvent):
    """A running task has done `fraction` of its work. `counters` has its totals so far."""

    fraction: float
    counters: dict[str, int]
    memory_bytes: int = 0
    """The memory that its worker holds, beyond the program itself."""


@dataclass(frozen=True)
class TaskFinished(TaskEvent):
    """An attempt at a task has succeeded."""

    seconds: float
    counters: dict[str, int]
    memory_bytes: int = 0


@dataclass(frozen=True)
class TaskFailed(TaskEvent):
    """An attempt at a task has failed. Another attempt may follow."""

    attempt: int
    cause: str


@dataclass(frozen=True)
class Spilled(TaskEvent):
    """A map task's buffer went to disk, sorted."""

    records: int
    size_bytes: int


@dataclass(frozen=True)
class Merged(TaskEvent):
    """A reduce task merged some of its sorted runs into one, ahead of the final merge."""

    runs: int
    records: int


@functools.cache
def snake_case(name: str) -> str:
    """Return the log's spelling of a class name.

    >>> snake_case("JobStarted")
    'job_started'
    """
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def to_log_line(event: Event) -> bytes:
    """Return an event as one line of JSON, stamped with the time now."""
    record = {
        "event": snake_case(type(event).__name__),
        **vars(event),
        "time": round(time.time(), 6),
    }
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


class EventLog:
    """A listener that writes JSON Lines, each line as it happens."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        if is_uri(self._path):
            raise UsageError("--events is written line by line; give it a path on this machine")
        try:
            self._file = open(path, "wb", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise UsageError(self._describe_failure(error)) from error

    def __call__(self, event: Event) -> None:
        try:
            self._file.write(to_log_line(event))
        except OSError as error:
            raise RunError(self._describe_failure(error)) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def _describe_failure(self, error: OSError) -> str:
        return f"cannot write {self._path}: {error.strerror}; choose another path for --events"
