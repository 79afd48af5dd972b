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
"""Its number among the workers."""


@dataclass(frozen=True)
class Event:
    """Something that happened. The log names it by its class, in snake case."""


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
    """Spark has an executor that can run tasks. `memory_bytes` is the budget of each."""

    master: str
    cores: int
    memory_bytes: int


@dataclass(frozen=True)
class JobStarted(Event):
    name: str
    runner: str
    maps: int
    reduces: int
    memory_bytes: int = 0
    """What the driver holds."""


@dataclass(frozen=True)
class JobFinished(Event):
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
    """Something about one task. Worker 0 is the driver itself."""

    job: str
    phase: Phase
    task: int
    worker: int


@dataclass(frozen=True)
class TaskStarted(TaskEvent):
    attempt: int


@dataclass(frozen=True)
class TaskProgressed(TaskEvent):
    fraction: float
    counters: dict[str, int]
    memory_bytes: int = 0
    """What its worker holds, beyond the program itself."""


@dataclass(frozen=True)
class TaskFinished(TaskEvent):
    seconds: float
    counters: dict[str, int]
    memory_bytes: int = 0


@dataclass(frozen=True)
class TaskFailed(TaskEvent):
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
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def logged(event: Event) -> bytes:
    """Its line in the log."""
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
            raise UsageError(self._complaint(error)) from error

    def __call__(self, event: Event) -> None:
        try:
            self._file.write(logged(event))
        except OSError as error:
            raise RunError(self._complaint(error)) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def _complaint(self, error: OSError) -> str:
        return f"cannot write {self._path}: {error.strerror}; choose another path for --events"
