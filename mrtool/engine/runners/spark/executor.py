"""The functions that run in Spark's Python workers."""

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

from mrtool.engine.events import Phase, TaskEvent
from mrtool.engine.runners.spark.journal import Journal, JournalWriter, SparkAttempt
from mrtool.engine.runners.spark.shuffle import RunFragment, fetch_runs, fragment_spills
from mrtool.engine.runners.tasks import JobSpec, TaskFailure, TaskResult, TaskRunner, TaskSpec
from mrtool.engine.settings import Settings, available_cores
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote
from mrtool.engine.storage.remote import local_temporary_folder
from mrtool.engine.storage.scratch import ScratchFolder
from mrtool.engine.workspace import Workspace
from mrtool.errors import MrtoolError, RunError, UsageError
from mrtool.jit import compile_missing

_PACKAGE_FOLDER = Path(__file__).parents[3]
_UNKNOWN_WORKER = 0  # the driver numbers the workers, and puts the number into each event


@functools.cache
def source_digest() -> str:
    """Return a hash of mrtool's source files.

    Jobs are pickled by the name of their class, so the driver and the executors must have the same
    code, whatever its version says.
    """
    sources = sorted(_PACKAGE_FOLDER.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@dataclass(frozen=True)
class ExecutorRequirements:
    """What an executor must have in common with the driver."""

    source_digest: str
    scratch: str | None = None

    def check(self) -> None:
        """Raise if this process has other code than the driver, or cannot see its scratch."""
        host = socket.gethostname()
        if self.source_digest != source_digest():
            raise UsageError(
                f"the executor on {host} has another mrtool than the driver; "
                "install the same one on both"
            )
        if self.scratch and not is_remote(self.scratch) and not FileSystem().kind(self.scratch):
            raise UsageError(
                f"the executor on {host} cannot see {os.path.dirname(self.scratch)}; "
                "give --scratch a URI, or a folder that all machines share"
            )


def prepare_executor(requirements: ExecutorRequirements) -> int:
    """Check this executor, compile its kernels, and return the cores of its machine."""
    requirements.check()
    compile_missing(everything=True)
    return available_cores()


@dataclass(frozen=True)
class SparkStages:
    """The functions that Spark runs on each partition of one job."""

    spec: JobSpec
    requirements: ExecutorRequirements
    journal: Journal

    def map(self, bundles: Iterable[bytes]) -> Iterator[tuple[int, RunFragment]]:
        """Run pickled lists of map tasks, and yield their output for Spark's shuffle."""
        with self._attempt("map") as runner:
            for bundle in bundles:
                for task in pickle.loads(bundle):
                    result = runner.run(task)
                    yield from fragment_spills(task.index, result.spills, self.spec.files)

    def reduce(self, index: int, records: Iterable[tuple[int, RunFragment]]) -> list[None]:
        """Run one reduce task on what Spark's shuffle delivers. Its output goes to scratch."""
        with self._attempt("reduce") as runner:
            fragments = (fragment for _, fragment in records)
            path = f"{runner.spec.temporary_folder}/fetched"
            runner.run(TaskSpec(index, fetched_runs=fetch_runs(fragments, path, self.spec.files)))
        return []

    @contextmanager
    def _attempt(self, phase: Phase) -> Iterator["_JournalledRunner"]:
        """Give this attempt its folders and its end of the journal, and clean up after it."""
        self.requirements.check()
        attempt = _current_attempt(phase)
        output_folder = _make_attempt_folder(self.spec.files, self.spec.output_folder)
        scratch = ScratchFolder(local_temporary_folder())
        spec = replace(self.spec, output_folder=output_folder, temporary_folder=scratch.folder)
        writer = JournalWriter(self.journal, attempt)
        runner = _JournalledRunner(spec, writer, is_retry=attempt.retries > 0)
        # Arrow's own pool holds on to what is freed. The worker may run the user's code afterwards.
        previous_pool = pa.default_memory_pool()
        pa.set_memory_pool(pa.system_memory_pool())
        try:
            with writer.flushing_periodically():
                yield runner
        finally:
            runner.release()
            pa.set_memory_pool(previous_pool)
            scratch.close()


class _JournalledRunner:
    """Runs tasks, and writes their starts, events and outcomes to the journal."""

    def __init__(self, spec: JobSpec, writer: JournalWriter, *, is_retry: bool) -> None:
        self.spec = spec
        self._writer = writer
        self._is_retry = is_retry
        self._runner = TaskRunner(spec, _UNKNOWN_WORKER, self._send_event)

    def run(self, task: TaskSpec) -> TaskResult:
        """Run a task. If it fails, raise, so that Spark tries again."""
        self._writer.add_start(task.index)
        if self._is_retry:  # so that if this attempt dies too, the driver knows in which task
            self._writer.flush()
        outcome = self._runner.attempt(task)
        if isinstance(outcome, TaskFailure):
            self._writer.add(task.index, outcome)
            self._writer.flush()
            raise RunError(outcome.cause)
        self._writer.add(task.index, replace(outcome, spills=[]))  # they are on this machine only
        return outcome

    def release(self) -> None:
        self._runner.release()

    def _send_event(self, event: TaskEvent) -> None:
        self._writer.add(event.task, event)


@dataclass(frozen=True)
class RemoteCallRunner:
    """Runs remote calls on an executor, each in a workspace of its own."""

    requirements: ExecutorRequirements
    settings: Settings
    files: FileSystem
    folder: str

    def run(self, pickled_call: bytes) -> tuple[Any, MrtoolError | None]:
        """Return the call's answer, or else its error, which Spark must not see and retry."""
        self.requirements.check()
        folder = _make_attempt_folder(self.files, self.folder)
        workspace = Workspace(self.settings, self.files, folder)
        try:
            return pickle.loads(pickled_call)(workspace), None
        except MrtoolError as error:
            return None, error


def _task_context() -> Any:
    from pyspark import TaskContext

    return TaskContext.get()


def _current_attempt(phase: Phase) -> SparkAttempt:
    context = _task_context()
    return SparkAttempt(
        attempt_id=context.taskAttemptId(),
        phase=phase,
        partition=context.partitionId(),
        retries=context.attemptNumber(),
        worker=f"{socket.gethostname()} {os.getpid()}",
    )


def _make_attempt_folder(files: FileSystem, parent: str) -> str:
    """Make a folder for this attempt alone, as one that Spark has given up may still be writing."""
    folder = f"{parent}/{_task_context().taskAttemptId()}"
    files.make_folder(folder)
    return folder
