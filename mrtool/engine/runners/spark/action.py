"""One of Spark's jobs, on a thread, so that the driver can watch it and stop it."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mrtool.engine.storage.files import is_denial
from mrtool.errors import MrtoolError, RunError, UsageError

_STOP_SECONDS = 10
_LOOK_SECONDS = 1
_JAVAS_LAST_WORDS = re.compile("Error: (Could not create the Java|A fatal exception)")
_PYTHON_ADVICE = (
    "install mrtool where the executors run, and name that Python with "
    "--spark-conf spark.pyspark.python=PATH"
)


class Action:
    """Starts at once. Spark would wait for ever for executors, so this gives up on them."""

    def __init__(
        self, context: Any, title: str, act: Callable[[], Any], timeout_seconds: float
    ) -> None:
        from pyspark import InheritableThread

        self.answer: Any = None
        self.error: Exception | None = None
        self._context, self._timeout_seconds = context, timeout_seconds
        self._group = f"mrtool-{os.urandom(6).hex()}"
        self._busy_at = self._looked_at = time.monotonic()
        # It takes on the caller's scheduler pool and job tags, for which it must ask Java.
        self._thread = InheritableThread(self._run, args=(title, act), daemon=True)
        try:
            self._thread.start()
        except Exception as error:
            raise explained(error) from error

    def has_ended(self, wait_seconds: float) -> bool:
        self._thread.join(wait_seconds)
        if not self._thread.is_alive():
            return True
        if (now := time.monotonic()) > self._looked_at + _LOOK_SECONDS:
            self._looked_at = now
            self._busy_at = now if self._active_tasks(None) else self._busy_at
            if now > self._busy_at + self._timeout_seconds:
                raise RunError(
                    f"Spark at {self._context.master} has given no executor for "
                    f"{self._timeout_seconds:g} s; check that it has workers with enough free "
                    "cores and memory, or raise --spark-timeout"
                )
        return False

    def result(self) -> Any:
        """Wait for the end."""
        try:
            while not self.has_ended(_LOOK_SECONDS / 10):
                pass
        finally:
            self.stop()
        if self.error:
            raise explained(self.error) from self.error
        return self.answer

    def stop(self) -> None:
        """Cancel it, and wait for its tasks to end, as they may still be writing to scratch."""
        deadline = time.monotonic() + _STOP_SECONDS
        if self._thread.is_alive() or self.error:
            while time.monotonic() < deadline and (
                self._thread.is_alive() or self._active_tasks(self._group)
            ):
                with suppress(Exception):  # as when Java has ended
                    self._context.cancelJobGroup(self._group)
                time.sleep(0.05)

    def _active_tasks(self, group: str | None) -> int:
        """Of one group, or of the whole application, whose other jobs ours may be waiting for."""
        with suppress(Exception):
            tracker = self._context.statusTracker()
            stages = tracker.getActiveStageIds()
            if group:
                jobs = map(tracker.getJobInfo, tracker.getJobIdsForGroup(group))
                stages = [stage for job in jobs if job for stage in job.stageIds]
            return sum(one.numActiveTasks for one in map(tracker.getStageInfo, stages) if one)
        return 0

    def _run(self, title: str, act: Callable[[], Any]) -> None:
        try:
            self._context.setJobGroup(self._group, f"mrtool: {title}", interruptOnCancel=True)
            self.answer = act()
        except Exception as error:
            self.error = error


def cause_in(trace: str) -> str:
    """The line that says most, of a trace in which Java's and Python's may nest."""
    if classed := re.match(r"\s*\[[A-Z_.]+\] .*", trace):
        return classed[0].strip()[:300].rstrip(".")
    lines = [x.strip() for x in trace.splitlines() if x.strip() and not _JAVAS_LAST_WORDS.match(x)]
    named = [
        found[1]
        for line in lines
        if (found := re.search(r"(?:^|[ .])(\w*(?:Error|Exception|Failure)\b[: ] ?\S.*)", line))
        and not line.startswith(("at ", "raise ", "File "))
    ]
    cause = named[-1] if named else lines[-1] if lines else "it gave no cause"
    return re.sub(r"^SparkException: (.*\): )?", "", cause)[:300].rstrip(".")


def explained(error: Exception) -> MrtoolError:
    """One line for what Spark raised."""
    trace = str(error)
    if ours := re.findall(r"^\s*mrtool\.errors\.(\w+): (.*)", trace, re.MULTILINE):
        return (UsageError if ours[-1][0] == "UsageError" else RunError)(ours[-1][1])
    if lacking := re.search(r"No module named '[\w.]+'|Cannot run program \"[^\"]*\"", trace):
        return UsageError(f"an executor cannot run the job ({lacking[0]}); {_PYTHON_ADVICE}")
    if "PYTHON_VERSION_MISMATCH" in trace:
        return UsageError(f"an executor has another Python than the driver; {_PYTHON_ADVICE}")
    if re.search("Could not find/load shared object|failed to map segment", trace):
        return UsageError(
            "an executor cannot load mrtool's libraries; if spark.executor.pyspark.memory is set, "
            "raise it or leave it out, and otherwise install mrtool there afresh"
        )
    if is_denial(trace):
        return UsageError(
            "the storage refuses an executor; give the executors keys that work, as with "
            "--spark-conf spark.executorEnv.AWS_ACCESS_KEY_ID=KEY"
        )
    return RunError(f"Spark stopped the job: {cause_in(trace)}")
