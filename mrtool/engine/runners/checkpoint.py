"""A scratch folder that outlives a killed run, with a journal of the tasks that finished.

A run is deterministic, so the next one asks for the same paths and the same jobs in the same
order. It is given the journal's results in place of running those tasks. Whatever else the run
depends on is pinned, and a changed pin is refused.
"""

import fcntl
import os
import shutil
import time
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from mrtool.engine.parts import Part
from mrtool.engine.runners.tasks import TaskResult
from mrtool.engine.shuffle.spill import Spill
from mrtool.errors import UsageError

_FOLDER = "mrtool-checkpoint"
_LOCK_WAIT_SECONDS = 2  # the workers of a killed run hold the lock for a moment longer


class Checkpoint:
    def __init__(self, parent: str) -> None:
        self._parent = parent
        self.folder = os.path.join(os.path.abspath(parent), _FOLDER)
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
        self._pins: dict[str, str] = _read(self._pins_file) or {}
        self.is_new = not self._pins
        if self.is_new:
            self._empty()

    def pin(self, what: str, value: str) -> None:
        """Record something that the run depends on, or check it against the record."""
        if what not in self._pins:
            self._pins[what] = value
            _write(self._pins_file, self._pins)
        elif (before := self._pins[what]) != value:
            change = f", from {before} to {value}" if len(before + value) < 60 else ""
            raise UsageError(
                f"{what} has changed since the checkpoint in {self._parent} was made{change}; "
                f"change it back, or delete {os.path.join(self._parent, _FOLDER)} to start again"
            )

    def save(self, job_folder: str, phase: str, index: int, result: TaskResult) -> None:
        def relative(part: Part) -> list[Any]:
            return [os.path.basename(part.path), part.bounds, part.records]

        outputs = {name: relative(part) for name, part in result.outputs.items()}
        spills = [
            [os.path.basename(spill.path), list(spill.bounds), list(spill.records)]
            for spill in result.spills
        ]
        entry = vars(result) | {"outputs": outputs, "spills": spills}
        _write(Path(job_folder, f"{phase}-{index:05}.json"), entry)

    def restore(self, job_folder: str, phase: str, index: int) -> TaskResult | None:
        """What a task left, if it finished. Its files may be gone: see `is_intact`."""

        def path(name: str) -> str:
            return os.path.join(job_folder, os.path.basename(name))

        entry = _read(Path(job_folder, f"{phase}-{index:05}.json"))
        try:
            outputs = {
                output: Part(path(name), tuple(bounds), records)
                for output, (name, bounds, records) in entry["outputs"].items()
            }
            spills = [
                Spill(path(name), array("q", bounds), array("q", records))
                for name, bounds, records in entry["spills"]
            ]
            return TaskResult(entry["seconds"], entry["counters"], outputs, spills)
        except (TypeError, KeyError, ValueError):
            return None

    def close(self, *, keep: bool) -> None:
        if not keep:
            self._empty()
            with suppress(OSError):
                os.rmdir(self.folder)
        os.close(self._lock)

    def _empty(self) -> None:
        self._pins_file.unlink(missing_ok=True)  # first, as it is what makes the rest count
        for entry in os.scandir(self.folder):
            shutil.rmtree(entry.path) if entry.is_dir(follow_symlinks=False) else os.remove(entry)

    def _take_lock(self) -> None:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                return fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.05)
        os.close(self._lock)
        raise UsageError(f"another run is using {self._parent}; give --checkpoint another folder")


def is_intact(result: TaskResult) -> bool:
    """Whether all of a task's files are there, at their full length."""
    parts: list[Part | Spill] = [*result.outputs.values(), *result.spills]
    return all(
        os.path.isfile(part.path) and os.path.getsize(part.path) >= part.bounds[-1]
        for part in parts
    )


def _read(path: Path) -> Any:
    try:
        return orjson.loads(path.read_bytes())
    except (FileNotFoundError, orjson.JSONDecodeError):
        return None


def _write(path: Path, value: object) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(orjson.dumps(value))
    partial.replace(path)
