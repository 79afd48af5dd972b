"""One job as Spark's stages, and its journal as the events of any runner."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import cloudpickle

from mrtool.engine.events import TaskEvent
from mrtool.engine.job import Split
from mrtool.engine.runners.job_progress import JobProgress
from mrtool.engine.runners.spark.action import Action, cause_in, explained
from mrtool.engine.runners.spark.executor import Needs, SparkStages
from mrtool.engine.runners.spark.journal import Journal, JournalReader, SparkAttempt
from mrtool.engine.runners.tasks import JobSpec, Message, TaskFailure, TaskResult, TaskSpec
from mrtool.errors import MrtoolError, RunError
from mrtool.sizes import MIB

_BUNDLES_PER_CORE, _BUNDLE_BYTES = 2, 256 * MIB
_POLL_SECONDS = 0.02
_PAGE_SECONDS, _MOST_PAGES_PER_SECOND = 0.3, 20
_LOST = TaskFailure("its executor or its Python worker was lost")


class SparkExecution:
    """Small map tasks go in bundles, as each of Spark's takes some hundredths of a second."""

    really_runs = True

    def __init__(
        self,
        context: Any,
        title: str,
        spec: JobSpec,
        splits: Sequence[Split],
        ledger: JobProgress,
        needs: Needs,
        cores: int,
        workers: dict[str, int],
        timeout_seconds: float,
    ) -> None:
        self._context, self._title, self._spec = context, title, spec
        self._ledger, self._workers, self._timeout_seconds = ledger, workers, timeout_seconds
        self._tasks = {
            "map": [TaskSpec(*numbered) for numbered in enumerate(splits)],
            "reduce": [TaskSpec(index) for index in range(spec.reducers)],
        }
        by_size = sum(split.size_bytes for split in splits) // _BUNDLE_BYTES
        self._bundles = max(1, min(len(splits), max(_BUNDLES_PER_CORE * cores, by_size)))
        writers = min(cores, max(self._bundles, spec.reducers))
        interval = max(_PAGE_SECONDS, writers / _MOST_PAGES_PER_SECOND)
        journal = Journal.new(context, spec.files, f"{spec.folder}/journal", interval)
        self._stages, self._reader = SparkStages(spec, needs, journal), JournalReader(journal)
        self._last_phase = "reduce" if spec.reducers else "map"
        self._action: Action | None = None
        self._has_ended, self._lists_at = False, time.monotonic() + interval
        self._finished: dict[int, TaskResult] = {}
        self._open: dict[tuple[str, int], tuple[TaskSpec, int]] = {}
        """By Spark's phase and partition, the task that is running and its worker."""
        self._failures: Counter[tuple[str, int]] = Counter()
        self._last_failure: tuple[TaskSpec, TaskFailure] | None = None

    def results(self) -> Iterator[TaskResult]:
        if not self._tasks[self._last_phase]:
            return
        self._action = Action(self._context, self._title, self._act, self._timeout_seconds)
        for index in range(len(self._tasks[self._last_phase])):
            while index not in self._finished:
                if self._has_ended:
                    raise RunError(f"Spark lost a result of the job {self._title}; run it again")
                self.advance(_POLL_SECONDS)
            yield self._finished[index]
        while not self._has_ended:
            self.advance(_POLL_SECONDS)

    def advance(self, wait_seconds: float = 0) -> None:
        if self._action is None or self._has_ended:
            return
        self._has_ended = self._action.has_ended(wait_seconds)
        if lists_folder := self._has_ended or time.monotonic() > self._lists_at:
            self._lists_at = time.monotonic() + self._stages.journal.interval_seconds
        for page in self._reader.pages(lists_folder=lists_folder):
            for index, message in page.entries:
                self._handle(page.attempt, self._tasks[page.attempt.phase][index], message)
        if self._has_ended and self._action.error:
            raise self._error(self._action.error)

    def close(self) -> None:
        if self._action:
            self._action.stop()

    def _act(self) -> None:
        maps, count = self._tasks["map"], self._bundles
        bundles = [cloudpickle.dumps(maps[first::count]) for first in range(count)]
        records = self._context.parallelize(bundles, count).mapPartitions(self._stages.map)
        if self._spec.reducers:
            shuffled = records.partitionBy(self._spec.reducers, int)
            records = shuffled.mapPartitionsWithIndex(self._stages.reduce)
        records.collect()
        if self._spec.reducers:
            shuffled.cleanShuffleDependencies()

    def _handle(self, attempt: SparkAttempt, task: TaskSpec, message: Message | None) -> None:
        ledger, place = self._ledger, (attempt.phase, attempt.partition)
        worker = self._workers.setdefault(attempt.worker, len(self._workers) + 1)
        if message is None:
            if place not in self._open and attempt.retries > self._failures[place]:
                ledger.started(task, worker)  # an attempt died before its first page
                self._open[place] = task, worker
            if place in self._open:
                ledger.failed(*self._open[place], _LOST)
            self._failures[place] = max(self._failures[place], attempt.retries)
            self._open[place] = task, worker
            ledger.started(task, worker)
        elif isinstance(message, TaskEvent):
            ledger.noted(replace(message, worker=worker))
        elif isinstance(message, TaskResult):
            self._open.pop(place, None)
            if task.phase == self._last_phase:
                self._finished.setdefault(task.index, message)
            ledger.finished(task, worker, message)
        else:
            self._open.pop(place, None)
            self._failures[place] += 1
            self._last_failure = task, message
            ledger.failed(task, worker, message)
            if message.error:
                raise ledger.error(task, message)

    def _error(self, error: Exception) -> MrtoolError:
        """Spark has given up. Name the task, if its last attempt has been heard of."""
        trace = str(error)
        if self._last_failure and self._last_failure[1].cause.partition("\n")[0] in trace:
            return self._ledger.error(*self._last_failure)
        for (_, partition), (task, worker) in self._open.items():
            if f"Task {partition} in stage" in trace:
                failure = TaskFailure(f"{_LOST.cause} ({cause_in(trace)})", trace)
                self._ledger.failed(task, worker, failure)
                return self._ledger.error(task, failure)
        clearer = explained(error)
        clearer.__cause__ = error
        return clearer
