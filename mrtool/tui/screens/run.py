"""The screen of a run of jobs: its levels and stages, its workers, and its memory."""

from rich.text import Text

from mrtool.engine.events import DRIVER
from mrtool.output.messages.activities import job_activity
from mrtool.tui.charts import Mark, bar, fit, gauge, heading, join_marks, line, plain, progress_line
from mrtool.tui.screens.watch import WatchScreen
from mrtool.tui.state.run import RunState
from mrtool.tui.state.stages import STAGE_COLUMNS, StageRow
from mrtool.tui.state.workers import WorkerActivity, WorkerLane
from mrtool.tui.units import (
    format_duration,
    format_short_count,
    format_short_size,
    format_time_left,
)

_TASK_MARKS: dict[str | None, Mark] = {
    "map": ("█", "cyan"),
    "reduce": ("▒", "magenta"),
    "failed": ("x", "red"),
    None: ("·", "dim"),
}
_LABEL_WIDTH = 10
_TASK_WIDTH = 17
_NUMBER_WIDTH = 6
_TIME_WIDTH = 9
_MIN_TITLE_WIDTH = 21
_MIN_STAGES_SHOWN = 4


class RunScreen(WatchScreen):
    """During a run it shows the latest stages and note. Afterwards all are there to scroll to."""

    def body_lines(self, width: int, height: int) -> list[Text]:
        state = self.run_state
        notes = state.notes if state.has_ended else state.notes[-1:]
        top = [status_line(state, width)]
        if state.has_ended and not state.error:  # the last note is the outcome
            top += self._wrap_notes(notes[-1:], width)
            notes = notes[:-1]
        bottom = [
            *_worker_lines(state, width),
            Text(),
            *_memory_lines(state.workers, width),
            Text(),
            *self._wrap_notes(notes, width),
        ]
        rows = list(state.stages.rows.values())
        # The status, the heading of the stages and two blank lines take four lines.
        free_lines = height - len(bottom) - 4
        max_rows = len(rows) if state.has_ended else max(_MIN_STAGES_SHOWN, free_lines)
        return [*top, Text(), *_stage_lines(rows, max_rows, width), Text(), *bottom]

    def _wrap_notes(self, notes: list[str], width: int) -> list[Text]:
        return [text for note in notes for text in Text(note).wrap(self.app.console, width)]


def status_line(state: RunState, width: int) -> Text:
    """Return the progress of the running job, or how the run ended."""
    if state.has_ended:
        if state.error:
            return heading("Stopped")
        return heading("Done. Press e to explore" if state.results else "Done")
    stages = state.stages
    if stages.job is None:
        return heading("Working")
    scope = f" in the {stages.phase} phase" if stages.job.reduces else " in this stage"
    time_left = format_time_left(stages.seconds_left(state.now), scope)
    return progress_line(job_activity(stages.job.name), stages.fraction, time_left, width)


def _stage_lines(rows: list[StageRow], max_rows: int, width: int) -> list[Text]:
    """Return a heading, and a line of counts with their bars for each of the latest stages."""
    columns = len(STAGE_COLUMNS)
    column_width = max(_NUMBER_WIDTH + 2, (width - _TIME_WIDTH - _MIN_TITLE_WIDTH) // columns)
    title_width = width - _TIME_WIDTH - column_width * columns
    names = (fit(name.rjust(_NUMBER_WIDTH), column_width) for name in STAGE_COLUMNS)
    header = line(fit("Stage", title_width), *names, "time".rjust(_TIME_WIDTH))
    header.stylize("bold")
    lines = [header]
    scales = _bar_scales(rows)
    for row in rows[-max_rows:]:
        title = f"{row.title} x{row.times}" if row.times > 1 else row.title
        cells = [
            _count_cell(row.counts.get(name), scales[name], column_width) for name in STAGE_COLUMNS
        ]
        time = format_duration(row.seconds) if row.seconds else ""
        lines.append(line(fit(title, title_width), *cells, time.rjust(_TIME_WIDTH)))
    return lines


def _bar_scales(rows: list[StageRow]) -> dict[str, int]:
    """Return the count that fills a bar in each column. Several levels set the scale alone."""
    levels = [row for row in rows if row.title.startswith("Level")]
    compared = levels if len(levels) > 1 else rows
    return {
        name: max([1, *(row.counts.get(name, 0) for row in compared)]) for name in STAGE_COLUMNS
    }


def _count_cell(count: int | None, scale: int, width: int) -> Text:
    if count is None:
        return Text(" " * width)
    number = format_short_count(count).rjust(_NUMBER_WIDTH)
    return line(number, " ", bar(count / scale, width - _NUMBER_WIDTH - 2), " ")


def _worker_lines(state: RunState, width: int) -> list[Text]:
    key: list[Mark] = []
    for kind, mark in _TASK_MARKS.items():
        key += [mark, (f" {kind or 'idle'}  ", "dim")]
    lines = [line(fit("Workers", _LABEL_WIDTH, "bold"), *key)]
    for worker, lane in sorted(state.workers.lanes.items()):
        lines.append(_lane_line(worker, lane, state, width))
    return lines


def _lane_line(worker: int, lane: WorkerLane, state: RunState, width: int) -> Text:
    """Return what a worker did in all of the run so far, from left to right."""
    cells = max(1, width - _LABEL_WIDTH - _TASK_WIDTH)
    cell_seconds = (state.now - state.started_at) / cells
    starts = (state.started_at + cell_seconds * cell for cell in range(cells))
    marks = (_TASK_MARKS[lane.kind_between(start, start + cell_seconds)] for start in starts)
    if task := lane.task:
        doing = f"{task.phase} {task.task} {lane.fraction:4.0%}"
    else:
        doing = f"{len(lane.ends):,} done"
    name = "driver" if worker == DRIVER else f"worker {worker}"
    return line(fit(name, _LABEL_WIDTH), join_marks(marks), fit(doing, _TASK_WIDTH, right=True))


def _memory_lines(workers: WorkerActivity, width: int) -> list[Text]:
    """Return a line for the memory in use, and one for spills, merges and any failures."""
    held = workers.held_bytes
    budget = workers.budget_bytes
    filled = gauge(held / max(1, budget), max(5, width - 54), "red" if held > budget else "green")
    sizes = (
        f" {format_short_size(held)} of {format_short_size(budget)}, "
        f"at most {format_short_size(workers.peak_bytes)}"
    )
    spills = f"{workers.spills:,}"
    if workers.spills:
        spills += f" ({format_short_size(workers.spilled_bytes)})"
    disk_line = line(
        fit("Spills", _LABEL_WIDTH, "bold"),
        spills,
        "   ",
        ("Merges ", "bold"),
        f"{workers.merges:,}",
    )
    if workers.failures:
        disk_line.append(plain(f"   Failed tasks {workers.failures:,}", "red"))
    return [line(fit("Memory", _LABEL_WIDTH, "bold"), filled, sizes), disk_line]
