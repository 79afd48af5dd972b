"""The runner for Spark. Its scratch folder is shared by the driver and all executors."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self

import cloudpickle

from mrtool.engine.events import ClusterJoined, Listener
from mrtool.engine.job import Job
from mrtool.engine.runners.base import Runner
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.spark.action import SparkAction
from mrtool.engine.runners.spark.cluster import SparkCluster
from mrtool.engine.runners.spark.execution import SparkExecution
from mrtool.engine.runners.spark.executor import (
    ExecutorRequirements,
    RemoteCallRunner,
    prepare_executor,
    source_digest,
)
from mrtool.engine.runners.spark.session import TIMEOUT_SECONDS, is_local
from mrtool.engine.runners.tasks import JobSpec
from mrtool.engine.storage.files import FileSystem, describe_os_error
from mrtool.engine.storage.locations import absolute, is_remote, is_uri, local_path
from mrtool.engine.storage.scratch import ScratchFolder
from mrtool.engine.task import Split
from mrtool.engine.workspace import Answer, RemoteCall
from mrtool.errors import UsageError
from mrtool.options.values import require_at_least
from mrtool.sizes import MIB

_MAX_DRIVER_CALL_BYTES = MIB  # reading this much is quicker than asking an executor to
_PYSPARK_DEFAULT_PYTHON = "python3"
_MACHINE_CORES: dict[str, int] = {}
"""The cores of an executor's machine, for each application whose executors have been checked."""


class SparkRunner(Runner):
    """Runs jobs in a SparkSession, which it leaves running. Use it in a `with` block.

    The options are those of `Settings.from_options` but `checkpoint`. `memory` is the budget of
    each executor, and `scratch` must be a place that all of them reach.
    """

    name = "spark"

    def __init__(
        self,
        session: Any,
        listeners: Iterable[Listener] = (),
        *,
        timeout_seconds: float = TIMEOUT_SECONDS,
        **options: Any,
    ) -> None:
        # The cluster overrides this option, so the settings will not check it.
        require_at_least(options.get("workers"), 1, "--workers")
        super().__init__(listeners)
        self._context = session.sparkContext
        self._timeout_seconds = timeout_seconds
        self._worker_numbers: dict[str, int] = {}
        self._cleanup = ExitStack()
        try:
            self._join_cluster(options)
        except BaseException:
            self._cleanup.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @property
    def workers(self) -> int:
        return self._total_cores

    def tasks_can_reach(self, path: str) -> bool:
        return is_uri(path) or is_local(self._context.master)

    def submit_all(self, calls: Sequence[RemoteCall[Answer]], size_bytes: int) -> list[Answer]:
        if size_bytes <= _MAX_DRIVER_CALL_BYTES or not calls:
            return super().submit_all(calls, size_bytes)
        call_runner = RemoteCallRunner(
            self._requirements, self.settings, self.files, self.new_path("calls")
        )
        pickled_calls = [cloudpickle.dumps(call) for call in calls]
        partitions = min(len(calls), 4 * self.settings.width)
        outcomes = self._map_on_executors(
            "remote calls", call_runner.run, pickled_calls, partitions
        )
        answers = []
        for answer, error in outcomes:
            if error is not None:
                raise error
            answers.append(answer)
        return answers

    def run_action(self, title: str, collect: Callable[[], list[Any]]) -> list[Any]:
        """Run one of Spark's own actions, in such a way that it cannot hang and can be stopped."""
        return list(SparkAction(self._context, title, collect, self._timeout_seconds).result())

    def _new_execution(
        self, job: Job, spec: JobSpec, splits: Sequence[Split], progress: JobProgress
    ) -> SparkExecution:
        return SparkExecution(
            spec,
            splits,
            progress,
            context=self._context,
            title=job.name,
            requirements=self._requirements,
            total_cores=self._total_cores,
            worker_numbers=self._worker_numbers,
            timeout_seconds=self._timeout_seconds,
        )

    def _join_cluster(self, options: dict[str, Any]) -> None:
        """Make scratch and check an executor. Only then can the settings be worked out."""
        cluster = SparkCluster(self._context)
        files = cluster.files()
        folder = self._make_scratch(files, os.fspath(options.get("scratch") or ""))
        self._requirements = ExecutorRequirements(source_digest(), folder)
        self._use_this_python_if_local()
        machine_cores = self._check_an_executor()
        self._total_cores = cluster.total_cores()
        self._open_workspace(cluster.engine_settings(options, machine_cores), files, folder)
        self.emit(
            ClusterJoined(self._context.master, self._total_cores, self.settings.memory_bytes)
        )

    def _make_scratch(self, files: FileSystem, parent: str) -> str:
        """Return a new folder in `parent`, which is removed when the runner closes."""
        if is_remote(parent):
            folder = f"{absolute(parent)}/_mrtool-scratch-{os.urandom(6).hex()}"
            self._cleanup.callback(_delete_if_possible, files, folder)
        else:
            scratch = ScratchFolder(local_path(parent))
            self._cleanup.callback(scratch.close)
            folder = scratch.folder
        try:
            files.make_folder(folder)
            files.create(f"{folder}/check").close()
        except OSError as error:
            raise UsageError(
                f"cannot use {os.path.dirname(folder)} for scratch files: "
                f"{describe_os_error(error)}; give --scratch a place that you can write to"
            ) from error
        return folder

    def _use_this_python_if_local(self) -> None:
        """Until the runner closes, replace PySpark's default Python, which may lack mrtool."""
        context = self._context

        def restore_default() -> None:
            context.pythonExec = _PYSPARK_DEFAULT_PYTHON

        if is_local(context.master) and context.pythonExec == _PYSPARK_DEFAULT_PYTHON:
            context.pythonExec = sys.executable
            self._cleanup.callback(restore_default)

    def _check_an_executor(self) -> int:
        """Wait for an executor, see that it can run tasks, and return the cores of its machine.

        This happens once for each application, before any data moves.
        """
        application = self._context.applicationId
        if application not in _MACHINE_CORES:
            (cores,) = self._map_on_executors(
                "start", prepare_executor, [self._requirements], partitions=1
            )
            _MACHINE_CORES[application] = cores
        return _MACHINE_CORES[application]

    def _map_on_executors(
        self, title: str, function: Callable[[Any], Any], values: list[Any], partitions: int
    ) -> list[Any]:
        context = self._context
        return self.run_action(
            title, lambda: context.parallelize(values, partitions).map(function).collect()
        )


def _delete_if_possible(files: FileSystem, folder: str) -> None:
    with suppress(OSError):
        files.delete_all(folder)
