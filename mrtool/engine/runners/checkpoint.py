"""A scratch folder that outlives a killed run, with a record of each task that finished.

A run is deterministic, so the next one asks for the same paths and the same jobs in the same
order. It is given the recorded results in place of running those tasks. Whatever else the run
depends on is *pinned*: stored by name in the first run, and refused if a later run's value differs.
"""

import fcntl
import os
import shutil
import time
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from mrtool.atomic import write_atomically
from mrtool.engine.events import Phase
from mrtool.engine.parts import Part
from mrtool.engine.runners.tasks import JobSpec, TaskResult
from mrtool.engine.shuffle.spill import Spill
from mrtool.errors import UsageError

_FOLDER_NAME = "mrtool-checkpoint"
_LOCK_WAIT_SECONDS = 2  # the workers of a killed run hold the lock for a moment longer
_LOCK_POLL_SECONDS = 0.05
_MAX_QUOTED_CHARACTERS = 60  # longer values are hashes or lists, which tell the user nothing


class RestoredTasks(NamedTuple):
    """The results of a job's tasks that need not run again, by their indices."""

    maps: dict[int, TaskResult]
    reduces: dict[int, TaskResult]

    @property
    def total(self) -> int:
        return len(self.maps) + len(self.reduces)


class Checkpoint:
    """Opens or creates the checkpoint in `parent`, and locks it until `close`."""

    def __init__(self, parent: str) -> None:
        self._parent = parent
        self.folder = os.path.join(os.path.abspath(parent), _FOLDER_NAME)
        self._pins_file = Path(self.folder, "pins.json")
        try:
            os.makedirs(parent, exist_ok=True)
            os.makedirs(self.folder, 0o700, exist_ok=True)
            self._lock = os.open(self.folder, os.O_RDONLY)
        except OSError as error:
            raise UsageError(
                f"cannot keep a checkpoint in {parent}: {error.strerror}; "
                "give --checkpoint a folder that you can write to"
            ) from error
        self._take_lock()
        self._pins: dict[str, str] = _read_json(self._pins_file) or {}
        self.is_new = not self._pins
        if self.is_new:
            self._clear()

    def pin(self, what: str, value: str) -> None:
        """Record something that the run depends on, or check it against the record."""
        if what not in self._pins:
            self._pins[what] = value
            write_atomically(self._pins_file, orjson.dumps(self._pins))
            return
        before = self._pins[what]
        if before == value:
            return
        change = ""
        if len(before) + len(value) < _MAX_QUOTED_CHARACTERS:
            change = f", from {before} to {value}"
        raise UsageError(
            f"{what} has changed since the checkpoint in {self._parent} was made{change}; "
            f"change it back, or delete {os.path.join(self._parent, _FOLDER_NAME)} to start again"
        )

    def save(self, spec: JobSpec, phase: Phase, index: int, result: TaskResult) -> None:
        """Record that a task has finished. Paths are stored relative, so the folder may move."""
        record = {
            "seconds": result.seconds,
            "counters": result.counters,
            "outputs": {
                output: [os.path.basename(part.path), part.bounds, part.records]
                for output, part in result.outputs.items()
            },
            "spills": [
                [os.path.basename(spill.path), list(spill.bounds), list(spill.records)]
                for spill in result.spills
            ],
            "memory_bytes": result.memory_bytes,
        }
        write_atomically(_record_path(spec, phase, index), orjson.dumps(record))

    def restore(self, spec: JobSpec, split_count: int) -> RestoredTasks:
        """Return the results of a job's finished tasks, leaving out those whose files are lost."""
        maps = _read_results(spec, "map", split_count)
        reduces = _keep_intact(_read_results(spec, "reduce", spec.reducers))
        # The spills are deleted after the last reducer, and nothing needs them then.
        are_spills_obsolete = spec.reducers > 0 and len(reduces) == spec.reducers
        if not are_spills_obsolete:
            maps = _keep_intact(maps)
        return RestoredTasks(maps, reduces)

    def close(self, *, keep: bool) -> None:
        """Unlock the checkpoint, and remove it unless it is to be kept."""
        if not keep:
            self._clear()
            with suppress(OSError):
                os.rmdir(self.folder)
        os.close(self._lock)

    def _clear(self) -> None:
        self._pins_file.unlink(missing_ok=True)  # first, since a folder without it counts as new
        for entry in os.scandir(self.folder):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path)
            else:
                os.remove(entry.path)

    def _take_lock(self) -> None:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while time.monotonic() < deadline:
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(_LOCK_POLL_SECONDS)
            else:
                return
        os.close(self._lock)
        raise UsageError(f"another run is using {self._parent}; give --checkpoint another folder")


def _record_path(spec: JobSpec, phase: Phase, index: int) -> Path:
    return Path(spec.output_folder, f"{phase}-{index:05}.json")


def _read_results(spec: JobSpec, phase: Phase, task_count: int) -> dict[int, TaskResult]:
    results = {}
    for index in range(task_count):
        record = _read_json(_record_path(spec, phase, index))
        if record is not None:
            with suppress(TypeError, KeyError, ValueError):  # a damaged record counts as none
                results[index] = _parse_result(record, spec.output_folder)
    return results


def _parse_result(record: Any, folder: str) -> TaskResult:
    def path_of(name: str) -> str:
        return os.path.join(folder, os.path.basename(name))

    outputs = {
        output: Part(path_of(name), tuple(bounds), records)
        for output, (name, bounds, records) in record["outputs"].items()
    }
    spills = [
        Spill(path_of(name), array("q", bounds), array("q", records))
        for name, bounds, records in record["spills"]
    ]
    return TaskResult(record["seconds"], record["counters"], outputs, spills)


def _keep_intact(results: dict[int, TaskResult]) -> dict[int, TaskResult]:
    return {index: result for index, result in results.items() if _is_intact(result)}


def _is_intact(result: TaskResult) -> bool:
    """Tell whether all of a task's files are there, at their full length."""
    files: list[Part | Spill] = [*result.outputs.values(), *result.spills]
    return all(
        os.path.isfile(file.path) and os.path.getsize(file.path) >= file.bounds[-1]
        for file in files
    )


def _read_json(path: Path) -> Any:
    """Return a file's value, or None if it is missing or damaged."""
    try:
        return orjson.loads(path.read_bytes())
    except (FileNotFoundError, orjson.JSONDecodeError):
        return None
