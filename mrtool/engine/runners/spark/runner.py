"""The runner: Spark schedules the tasks, retries them and shuffles, and scratch is shared."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import cloudpickle

from mrtool.engine.events import ClusterJoined, Listener
from mrtool.engine.job import Job, Split
from mrtool.engine.runners import Runner, compile_kernels
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.spark.action import Action
from mrtool.engine.runners.spark.cluster import SparkCluster
from mrtool.engine.runners.spark.execution import SparkExecution
from mrtool.engine.runners.spark.executor import Needs, RemoteCallRunner, source_digest
from mrtool.engine.runners.spark.session import TIMEOUT_SECONDS, is_local
from mrtool.engine.runners.tasks import JobSpec
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem, cause_of
from mrtool.engine.storage.locations import absolute, is_remote, is_uri, local_path
from mrtool.engine.storage.scratch import Scratch
from mrtool.engine.workspace import Answer, RemoteCall
from mrtool.errors import UsageError
from mrtool.sizes import MIB

_SMALL_ERRAND_BYTES = MIB  # reading this much is quicker than asking an executor to
_CORES_OF_MACHINE: dict[str, int] = {}
"""By application, of those whose executors have been seen to work."""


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
        settings, listeners = Settings.from_options(**options), list(listeners)
        compile_kernels(listeners)
        self._timeout_seconds = timeout_seconds
        self._context = context = session.sparkContext
        self._workers: dict[str, int] = {}
        self._users_python, self._scratch = context.pythonExec, None
        cluster = SparkCluster(context)
        if is_remote(settings.scratch or ""):
            parent = absolute(settings.scratch or "")
            folder = f"{parent}/_mrtool-scratch-{os.urandom(6).hex()}"
        else:
            self._scratch = Scratch(local_path(settings.scratch or ""))
            folder = self._scratch.folder
        super().__init__(settings, cluster.files(), folder, listeners)
        self._needs = Needs(source_digest(), folder)
        try:
            if is_local(context.master) and context.pythonExec == "python3":
                context.pythonExec = sys.executable  # in place of PySpark's default
            _check_scratch(self.files, self.new_path("check"))
            machine_cores = self._survey()
            self._cores = cluster.cores()
            self.settings = Settings.from_options(**cluster.options(options, machine_cores))
            self.settings = replace(self.settings, width=max(settings.width, 2 * self._cores))
            self.emit(ClusterJoined(context.master, self._cores, self.settings.memory_bytes))
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._context.pythonExec = self._users_python
        if self._scratch:
            self._scratch.close(keep=False)
        else:
            with suppress(OSError):
                self.files.delete_all(self._folder)

    @property
    def workers(self) -> int:
        return self._cores

    def reaches(self, path: str) -> bool:
        return is_uri(path) or is_local(self._context.master)

    def submit_all(self, errands: Sequence[RemoteCall[Answer]], size_bytes: int) -> list[Answer]:
        if size_bytes <= _SMALL_ERRAND_BYTES or not errands:
            return super().submit_all(errands, size_bytes)
        function = RemoteCallRunner(
            self._needs, self.settings, self.files, self.new_path("errands")
        ).do
        outcomes = self._collect("errands", list(map(cloudpickle.dumps, errands)), function)
        for error in filter(None, (error for _, error in outcomes)):
            raise error
        return [answer for answer, _ in outcomes]

    def act(self, title: str, collect: Callable[[], list[Any]]) -> list[Any]:
        """Run one of Spark's own actions, in such a way that it cannot hang and can be stopped."""
        return list(Action(self._context, title, collect, self._timeout_seconds).result())

    def _execution(
        self, job: Job, spec: JobSpec, splits: Sequence[Split], ledger: JobProgress
    ) -> SparkExecution:
        return SparkExecution(
            self._context,
            job.name,
            spec,
            splits,
            ledger,
            self._needs,
            self._cores,
            self._workers,
            self._timeout_seconds,
        )

    def _survey(self) -> int:
        """Wait for an executor, and see that it can run our tasks, before any data moves."""
        application = self._context.applicationId
        if application not in _CORES_OF_MACHINE:
            (_CORES_OF_MACHINE[application],) = self._collect("start", [0], self._needs.survey)
        return _CORES_OF_MACHINE[application]

    def _collect(self, title: str, values: list[Any], function: Callable[[Any], Any]) -> list[Any]:
        context, partitions = self._context, min(len(values), 4 * self.settings.width)
        return self.act(
            title, lambda: context.parallelize(values, partitions).map(function).collect()
        )


def _check_scratch(files: FileSystem, path: str) -> None:
    parent = os.path.dirname(os.path.dirname(path))
    try:
        files.make_folder(os.path.dirname(path))
        files.create(path).close()
    except OSError as error:
        raise UsageError(
            f"cannot use {parent} for scratch files: {cause_of(error)}; "
            "give --scratch a place that you can write to"
        ) from error
