"""A progress bar for the job that is running."""

import time
from typing import TYPE_CHECKING

from mrtool.engine.events import (
    Event,
    JobFinished,
    JobStarted,
    JobStopped,
    TaskFinished,
    TaskProgressed,
)
from mrtool.output.messages.activities import job_activity

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY_SECONDS = 0.4  # a shorter run shows nothing, and never loads Rich's progress display
_REDRAW_SECONDS = 0.1


class ProgressBar:
    """A listener that draws the bar. It draws only when an event comes, so it needs no thread."""

    def __init__(self) -> None:
        self._draw_at = time.monotonic() + _DELAY_SECONDS
        self._display: Progress | None = None
        self._job = JobStarted("", "", 0, 0)
        self._tasks: dict[tuple[str, int], tuple[float, int]] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, JobStarted):
            self._job = event
            self._tasks = {}
        elif isinstance(event, JobFinished | JobStopped):
            self.clear()
        elif isinstance(event, TaskProgressed | TaskFinished):
            fraction = event.fraction if isinstance(event, TaskProgressed) else 1.0
            found = event.counters.get(self._job.name.upper(), 0)
            self._tasks[event.phase, event.task] = (fraction, found)
            if time.monotonic() >= self._draw_at:
                self._draw_at = time.monotonic() + _REDRAW_SECONDS
                self._draw()

    def clear(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None

    def _draw(self) -> None:
        if self._display is None:
            self._display = _new_display()
            self._display.add_task(job_activity(self._job.name), found="")
            self._display.start()
        done = sum(fraction for fraction, _ in self._tasks.values())
        found = sum(results for _, results in self._tasks.values())
        self._display.update(
            self._display.task_ids[0],
            total=self._job.maps + self._job.reduces,
            completed=done,
            found=f"{found:,} so far" if found else "",
            refresh=True,
        )


def _new_display() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        "{task.description}",
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        "{task.fields[found]}",
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
