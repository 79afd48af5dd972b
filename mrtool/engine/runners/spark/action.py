"""Running a Spark action, such as `collect`, on a thread that the driver can watch and stop."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mrtool.engine.runners.spark.errors import translate_spark_error
from mrtool.errors import RunError

_STOP_TIMEOUT_SECONDS = 10
_CANCEL_INTERVAL_SECONDS = 0.05
_STATUS_INTERVAL_SECONDS = 1
_WAIT_SECONDS = 0.1


class SparkAction:
    """Calls `action` at once, on a thread and in a job group of its own.

    Spark would wait for ever for executors. So this gives up once the application has run no task
    for `timeout_seconds`. When the action has ended, `error` is what it raised, if anything.
    """

    def __init__(
        self, context: Any, title: str, action: Callable[[], Any], timeout_seconds: float
    ) -> None:
        from pyspark import InheritableThread

        self.error: Exception | None = None
        self._answer: Any = None
        self._context = context
        self._timeout_seconds = timeout_seconds
        self._job_group = f"mrtool-{os.urandom(6).hex()}"
        self._last_busy_at = time.monotonic()
        self._last_status_at = self._last_busy_at
        # It takes on the caller's scheduler pool and job tags, for which it must ask Java.
        self._thread = InheritableThread(self._run, args=(title, action), daemon=True)
        try:
            self._thread.start()
        except Exception as error:
            raise translate_spark_error(error) from error

    def wait(self, seconds: float) -> bool:
        """Wait for at most some seconds, and tell whether the action has ended."""
        self._thread.join(seconds)
        if not self._thread.is_alive():
            return True
        self._raise_if_starved()
        return False

    def result(self) -> Any:
        """Wait for the end, and return what the action returned."""
        try:
            while not self.wait(_WAIT_SECONDS):
                pass
        finally:
            self.stop()
        if self.error is not None:
            raise translate_spark_error(self.error) from self.error
        return self._answer

    def stop(self) -> None:
        """Cancel the action, and wait for its tasks, as they may still be writing to scratch."""
        has_succeeded = not self._thread.is_alive() and self.error is None
        if has_succeeded:
            return
        deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            if not self._thread.is_alive() and not self._has_active_tasks(self._job_group):
                return
            with suppress(Exception):  # as when Java has ended
                self._context.cancelJobGroup(self._job_group)
            time.sleep(_CANCEL_INTERVAL_SECONDS)

    def _raise_if_starved(self) -> None:
        now = time.monotonic()
        if now <= self._last_status_at + _STATUS_INTERVAL_SECONDS:
            return
        self._last_status_at = now
        # Any task of the application counts, since ours may be waiting for its other jobs.
        if self._has_active_tasks(job_group=None):
            self._last_busy_at = now
        if now > self._last_busy_at + self._timeout_seconds:
            raise RunError(
                f"Spark at {self._context.master} has given no executor for "
                f"{self._timeout_seconds:g} s; check that it has workers with enough free "
                "cores and memory, or raise --spark-timeout"
            )

    def _has_active_tasks(self, job_group: str | None) -> bool:
        """Tell whether a job group has a running task, or with None whether any job has."""
        try:
            tracker = self._context.statusTracker()
            if job_group is None:
                stage_ids = tracker.getActiveStageIds()
            else:
                jobs = [tracker.getJobInfo(job) for job in tracker.getJobIdsForGroup(job_group)]
                stage_ids = [stage for job in jobs if job is not None for stage in job.stageIds]
            stages = [tracker.getStageInfo(stage) for stage in stage_ids]
        except Exception:  # as when Java has ended
            return False
        return any(stage is not None and stage.numActiveTasks > 0 for stage in stages)

    def _run(self, title: str, action: Callable[[], Any]) -> None:
        try:
            self._context.setJobGroup(self._job_group, f"mrtool: {title}", interruptOnCancel=True)
            self._answer = action()
        except Exception as error:
            self.error = error
