"""What runs in Spark's Python workers."""

import functools
import hashlib
import os
import pickle
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from mrtool.engine.events import Phase
from mrtool.engine.runners.spark.journal import Journal, JournalWriter, SparkAttempt
from mrtool.engine.runners.spark.shuffle import Parcel, fetch, parcels
from mrtool.engine.runners.tasks import JobSpec, TaskFailure, TaskResult, TaskRunner, TaskSpec
from mrtool.engine.settings import Settings, available_cores
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote
from mrtool.engine.storage.remote import executor_folder
from mrtool.engine.storage.scratch import Scratch
from mrtool.engine.workspace import Workspace
from mrtool.errors import MrtoolError, RunError, UsageError
from mrtool.jit import compile_missing


@functools.cache
def source_digest() -> str:
    """Jobs travel by name, so both ends must have the same code, whatever its version says."""
    sources = sorted(Path(__file__).parents[3].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@dataclass(frozen=True)
class Needs:
    """What an executor must have in common with the driver."""

    digest: str
    scratch: str | None = None

    def check(self) -> None:
        if self.digest != source_digest():
            raise UsageError(
                f"the executor on {socket.gethostname()} has another mrtool than the driver; "
                "install the same one on both"
            )
        if self.scratch and not is_remote(self.scratch) and not FileSystem().kind(self.scratch):
            raise UsageError(
                f"the executor on {socket.gethostname()} cannot see {os.path.dirname(self.scratch)}"
                "; give --scratch a URI, or a folder that all machines share"
            )

    def survey(self, _: object) -> int:
        """Get this machine ready, and return its cores."""
        self.check()
        compile_missing()
        return available_cores()


@dataclass(frozen=True)
class SparkStages:
    """The functions that Spark runs for one job."""

    spec: JobSpec
    needs: Needs
    journal: Journal

    def map(self, bundles: Iterable[bytes]) -> Iterator[tuple[int, Parcel]]:
        with self._attempt("map") as attempt:
            for task in (task for bundle in bundles for task in pickle.loads(bundle)):
                yield from parcels(task.index, attempt.run(task).spills, self.spec.files)

    def reduce(self, index: int, records: Iterable[tuple[int, Parcel]]) -> list[None]:
        with self._attempt("reduce") as attempt:
            path = f"{attempt.spec.temporary_folder}/fetched"
            runs = fetch((parcel for _, parcel in records), path, self.spec.files)
            attempt.run(TaskSpec(index, fetched=runs))
        return []

    @contextmanager
    def _attempt(self, phase: Phase) -> Iterator["_Attempting"]:
        self.needs.check()
        context, worker = _task_context(), f"{socket.gethostname()} {os.getpid()}"
        attempt = SparkAttempt(
            context.taskAttemptId(), phase, context.partitionId(), context.attemptNumber(), worker
        )
        folder, scratch = _own_folder(self.spec.files, self.spec.folder), Scratch(executor_folder())
        spec = replace(self.spec, folder=folder, temporary_folder=scratch.folder)
        attempting = _Attempting(spec, JournalWriter(self.journal, attempt), attempt.retries > 0)
        users_pool = pa.default_memory_pool()
        pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own holds on to what is freed
        try:
            with attempting.writer.kept_up():
                yield attempting
        finally:
            attempting.runner.release()
            pa.set_memory_pool(users_pool)
            scratch.close(keep=False)


class _Attempting:
    def __init__(self, spec: JobSpec, writer: JournalWriter, is_retry: bool) -> None:
        self.spec, self.writer, self._is_retry = spec, writer, is_retry
        self.runner = TaskRunner(spec, 0, lambda event: writer.add(event.task, event))

    def run(self, task: TaskSpec) -> TaskResult:
        self.writer.add(task.index, None)
        if self._is_retry:  # so that if this one dies too, the driver knows in which task
            self.writer.flush()
        outcome = self.runner.attempt(task)
        if isinstance(outcome, TaskFailure):
            self.writer.add(task.index, outcome)
            self.writer.flush()
            raise RunError(outcome.cause)
        self.writer.add(task.index, replace(outcome, spills=[]))
        return outcome


@dataclass(frozen=True)
class RemoteCallRunner:
    """The function that Spark runs for each errand."""

    needs: Needs
    settings: Settings
    files: FileSystem
    folder: str

    def do(self, pickled: bytes) -> tuple[Any, MrtoolError | None]:
        """Its answer, or an error that would come again."""
        self.needs.check()
        workspace = Workspace(self.settings, self.files, _own_folder(self.files, self.folder))
        try:
            return pickle.loads(pickled)(workspace), None
        except MrtoolError as error:
            return None, error


def _task_context() -> Any:
    from pyspark import TaskContext

    return TaskContext.get()


def _own_folder(files: FileSystem, parent: str) -> str:
    """An attempt that Spark has given up may still be writing, so each has its own."""
    folder = f"{parent}/{_task_context().taskAttemptId()}"
    files.make_folder(folder)
    return folder
