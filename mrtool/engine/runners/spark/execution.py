"""One job on Spark, as the driver sees it.

The job becomes one Spark action, with a stage for each phase. Starting one of Spark's tasks takes
some hundredths of a second, so each runs a *bundle* of the engine's map tasks. Meanwhile the driver
reads the journal, and reports what it says to `JobProgress`, just as the local runner would.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from mrtool.engine.events import Phase, TaskEvent
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.spark.action import SparkAction
from mrtool.engine.runners.spark.errors import root_cause, translate_spark_error
from mrtool.engine.runners.spark.executor import ExecutorRequirements, SparkStages
from mrtool.engine.runners.spark.journal import Journal, JournalEntry, JournalReader, SparkAttempt
from mrtool.engine.runners.tasks import JobSpec, TaskFailure, TaskResult, TaskSpec
from mrtool.engine.task import Split
from mrtool.errors import MrtoolError, RunError
from mrtool.sizes import MIB

_BUNDLES_PER_CORE = 2
_BUNDLE_BYTES = 256 * MIB  # a larger input gets more bundles, so that a retry repeats little
_POLL_SECONDS = 0.02
_MIN_PAGE_INTERVAL_SECONDS = 0.3
_MAX_PAGES_PER_SECOND = 20  # from all executors together
_LOST_WORKER = TaskFailure("its executor or its Python worker was lost")

_SparkTaskId: TypeAlias = tuple[Phase, int]
"""One of Spark's tasks, by its phase and partition."""


class _RunningTask(NamedTuple):
    task: TaskSpec
    worker: int


class SparkExecution:
    """One job on the Spark runner. `worker_numbers` is the runner's, and gains each new worker."""

    is_fully_restored = False

    def __init__(
        self,
        spec: JobSpec,
        splits: Sequence[Split],
        progress: JobProgress,
        *,
        context: Any,
        title: str,
        requirements: ExecutorRequirements,
        total_cores: int,
        worker_numbers: dict[str, int],
        timeout_seconds: float,
    ) -> None:
        self._reducers = spec.reducers
        self._progress = progress
        self._context = context
        self._title = title
        self._worker_numbers = worker_numbers
        self._timeout_seconds = timeout_seconds
        self._tasks = {
            "map": [TaskSpec(index, split) for index, split in enumerate(splits)],
            "reduce": [TaskSpec(index) for index in range(spec.reducers)],
        }
        self._last_phase = "reduce" if spec.reducers > 0 else "map"
        self._bundle_count = _bundle_count(splits, total_cores)

        writers = min(total_cores, max(self._bundle_count, spec.reducers))
        self._page_seconds = max(_MIN_PAGE_INTERVAL_SECONDS, writers / _MAX_PAGES_PER_SECOND)
        folder = f"{spec.output_folder}/journal"
        journal = Journal.create(context, spec.files, folder, self._page_seconds)
        self._stages = SparkStages(spec, requirements, journal)
        self._journal_reader = JournalReader(journal)
        self._next_listing_at = time.monotonic() + self._page_seconds

        self._action: SparkAction | None = None
        self._has_ended = False
        self._finished: dict[int, TaskResult] = {}  # of the last phase, by index
        self._running: dict[_SparkTaskId, _RunningTask] = {}
        self._known_failures: Counter[_SparkTaskId] = Counter()
        self._last_failure: tuple[TaskSpec, TaskFailure] | None = None

    def results(self) -> Iterator[TaskResult]:
        tasks = self._tasks[self._last_phase]
        if not tasks:
            return
        self._action = SparkAction(
            self._context, self._title, self._run_stages, self._timeout_seconds
        )
        for task in tasks:
            while task.index not in self._finished:
                if self._has_ended:
                    raise RunError(f"Spark lost a result of the job {self._title}; run it again")
                self.advance(_POLL_SECONDS)
            yield self._finished[task.index]
        while not self._has_ended:
            self.advance(_POLL_SECONDS)

    def advance(self, wait_seconds: float = 0) -> None:
        """Handle what is new in the journal, and raise if Spark has given up."""
        if self._action is None or self._has_ended:
            return
        self._has_ended = self._action.wait(wait_seconds)
        # Listing the folder is a request to storage, so it is done only once for each interval.
        list_folder = self._has_ended or time.monotonic() > self._next_listing_at
        if list_folder:
            self._next_listing_at = time.monotonic() + self._page_seconds
        for page in self._journal_reader.new_pages(list_folder=list_folder):
            for entry in page.entries:
                self._handle(page.attempt, entry)
        if self._has_ended and self._action.error is not None:
            raise self._final_error(self._action.error)

    def close(self) -> None:
        if self._action is not None:
            self._action.stop()

    def _run_stages(self) -> None:
        """Run the Spark action. It collects nothing, as results come through the journal."""
        count = self._bundle_count
        bundles = [cloudpickle.dumps(self._tasks["map"][first::count]) for first in range(count)]
        mapped = self._context.parallelize(bundles, count).mapPartitions(self._stages.map)
        if self._reducers == 0:
            mapped.collect()
            return
        shuffled = mapped.partitionBy(self._reducers, int)  # each record's key is its reducer
        shuffled.mapPartitionsWithIndex(self._stages.reduce).collect()
        shuffled.cleanShuffleDependencies()

    def _handle(self, attempt: SparkAttempt, entry: JournalEntry) -> None:
        task = self._tasks[attempt.phase][entry.task_index]
        worker = self._worker_numbers.setdefault(attempt.worker, len(self._worker_numbers) + 1)
        message = entry.message
        if message is None:
            self._handle_start(attempt, task, worker)
        elif isinstance(message, TaskEvent):
            self._progress.record_event(replace(message, worker=worker))
        elif isinstance(message, TaskResult):
            self._handle_result(attempt, task, worker, message)
        else:
            self._handle_failure(attempt, task, worker, message)

    def _handle_start(self, attempt: SparkAttempt, task: TaskSpec, worker: int) -> None:
        """Record a start. A worker that dies reports nothing, so its retry is the first sign."""
        spark_task = (attempt.phase, attempt.partition)
        lost = self._running.get(spark_task)
        if lost is None and attempt.retries > self._known_failures[spark_task]:
            # An attempt died before its first page, so even its start is unknown.
            lost = _RunningTask(task, worker)
            self._progress.record_start(task, worker)
        if lost is not None:
            self._progress.record_failure(lost.task, lost.worker, _LOST_WORKER)
        self._known_failures[spark_task] = max(self._known_failures[spark_task], attempt.retries)
        self._running[spark_task] = _RunningTask(task, worker)
        self._progress.record_start(task, worker)

    def _handle_result(
        self, attempt: SparkAttempt, task: TaskSpec, worker: int, result: TaskResult
    ) -> None:
        self._running.pop((attempt.phase, attempt.partition), None)
        if task.phase == self._last_phase:
            self._finished.setdefault(task.index, result)  # the first attempt to finish counts
        self._progress.record_result(task, worker, result)

    def _handle_failure(
        self, attempt: SparkAttempt, task: TaskSpec, worker: int, failure: TaskFailure
    ) -> None:
        spark_task = (attempt.phase, attempt.partition)
        self._running.pop(spark_task, None)
        self._known_failures[spark_task] += 1
        self._last_failure = (task, failure)
        self._progress.record_failure(task, worker, failure)
        if failure.permanent_error is not None:
            raise self._progress.final_error(task, failure)

    def _final_error(self, error: Exception) -> MrtoolError:
        """Return the error for a job that Spark gave up. It names the task, if the journal can."""
        trace = str(error)
        if self._last_failure is not None:
            task, failure = self._last_failure
            if failure.cause.partition("\n")[0] in trace:
                return self._progress.final_error(task, failure)
        for (_, partition), (task, worker) in self._running.items():
            if f"Task {partition} in stage" in trace:
                failure = TaskFailure(f"{_LOST_WORKER.cause} ({root_cause(trace)})", trace)
                self._progress.record_failure(task, worker, failure)
                return self._progress.final_error(task, failure)
        translated = translate_spark_error(error)
        translated.__cause__ = error
        return translated


def _bundle_count(splits: Sequence[Split], total_cores: int) -> int:
    input_bytes = sum(split.size_bytes for split in splits)
    wanted = max(_BUNDLES_PER_CORE * total_cores, input_bytes // _BUNDLE_BYTES)
    return max(1, min(len(splits), wanted))
