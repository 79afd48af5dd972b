"""A run of jobs: its levels and stages, its workers, and its memory."""

from rich.text import Text

from mrtool.engine.events import DRIVER
from mrtool.output.messages.activities import activity
from mrtool.tui.charts import (
    bar,
    duration,
    fitted,
    gauge,
    heading,
    line,
    marks,
    plain,
    short_count,
    short_size,
    time_left,
)
from mrtool.tui.screens.watch import WatchScreen
from mrtool.tui.state.run import RunState
from mrtool.tui.state.stages import FIGURES, StageRow
from mrtool.tui.state.workers import Lane, Workers

_MARKS = {
    "map": ("█", "cyan"),
    "reduce": ("▒", "magenta"),
    "failed": ("x", "red"),
    None: ("·", "dim"),
}
_LABEL_WIDTH, _TASK_WIDTH, _NUMBER_WIDTH, _TIME_WIDTH = 10, 17, 6, 9


class RunScreen(WatchScreen):
    def lines(self, width: int, height: int) -> list[Text]:
        story = self.story
        wrapped = [list(Text(note).wrap(self.app.console, width)) for note in story.notes]
        below = [*_lanes(story, width), Text(), *_resources(story.workers, width), Text()]
        top = [status(story, width)]
        if story.has_ended:  # the last note is the outcome
            top += wrapped.pop() if wrapped and not story.error else []
        below += [x for note in wrapped[None if story.has_ended else -1 :] for x in note]
        rows = list(story.stages.rows.values())
        # While it runs the latest rows matter most. Afterwards all are there to scroll through.
        room = len(rows) if story.has_ended else max(4, height - len(below) - 4)
        return [*top, Text(), *_stages(rows, room, width), Text(), *below]


def status(story: RunState, width: int) -> Text:
    stages = story.stages
    if story.has_ended or stages.job is None:
        ending = "Stopped" if story.error else "Done" + ". Press e to explore" * bool(story.results)
        return heading(ending if story.has_ended else "Working")
    of = f" in the {stages.phase} phase" if stages.job.reduces else " in this stage"
    estimate = time_left(stages.seconds_left(story.now), of)
    return progress(activity(stages.job.name), stages.fraction, estimate, width)


def progress(title: str, fraction: float, estimate: str, width: int) -> Text:
    filled = gauge(fraction, max(5, width - 68), "green")
    return line(fitted(title, 23, "bold"), filled, f" {fraction:4.0%}  {estimate}")


def _stages(rows: list[StageRow], room: int, width: int) -> list[Text]:
    """Each column has a scale of its own, which is that of the levels if there are several."""
    levels = [row for row in rows if row.title.startswith("Level")]
    scaled = levels if levels[1:] else rows
    column = max(_NUMBER_WIDTH + 2, (width - _TIME_WIDTH - 21) // len(FIGURES))
    title_width = width - _TIME_WIDTH - column * len(FIGURES)
    tops = {name: max((row.figures.get(name, 0) for row in scaled), default=0) for name in FIGURES}
    names = (fitted(name.rjust(_NUMBER_WIDTH), column) for name in FIGURES)
    lines = [line(fitted("Stage", title_width), *names, "time".rjust(_TIME_WIDTH))]
    lines[0].stylize("bold")
    for row in rows[-room:] if rows else ():
        cells = [
            line(
                f"{short_count(row.figures[name]):>{_NUMBER_WIDTH}} ",
                bar(row.figures[name] / max(1, top), column - _NUMBER_WIDTH - 2),
                " ",
            )
            if name in row.figures
            else Text(" " * column)
            for name, top in tops.items()
        ]
        title = fitted(row.title + f" x{row.times}" * (row.times > 1), title_width)
        lines.append(
            line(title, *cells, (duration(row.seconds) * bool(row.seconds)).rjust(_TIME_WIDTH))
        )
    return lines


def _lanes(story: RunState, width: int) -> list[Text]:
    key = [
        piece for kind, mark in _MARKS.items() for piece in (mark, (f" {kind or 'idle'}  ", "dim"))
    ]
    lanes = sorted(story.workers.lanes.items())
    title = line(fitted("Workers", _LABEL_WIDTH, "bold"), *key)
    return [title, *(_lane(number, lane, story, width) for number, lane in lanes)]


def _lane(number: int, lane: Lane, story: RunState, width: int) -> Text:
    """All of the run so far, from left to right."""
    cells = max(1, width - _LABEL_WIDTH - _TASK_WIDTH)
    step = (story.now - story.started) / cells
    starts = (story.started + step * cell for cell in range(cells))
    kinds = (_MARKS[lane.kind_within(start, start + step)] for start in starts)
    task = lane.task
    doing = f"{task.phase} {task.task} {lane.fraction:4.0%}" if task else f"{len(lane.ends):,} done"
    name = "driver" if number == DRIVER else f"worker {number}"
    return line(fitted(name, _LABEL_WIDTH), marks(kinds), fitted(doing, _TASK_WIDTH, right=True))


def _resources(workers: Workers, width: int) -> list[Text]:
    budget, held = workers.run.memory_bytes if workers.run else 0, workers.held_bytes
    memory = (
        f" {short_size(held)} of {short_size(budget)}, at most {short_size(workers.peak_bytes)}"
    )
    filled = gauge(held / max(1, budget), max(5, width - 54), "red" if held > budget else "green")
    failed = plain(f"   Failed tasks {workers.failures:,}" * bool(workers.failures), "red")
    spilled = f" ({short_size(workers.spilled_bytes)})" * bool(workers.spills)
    return [
        line(fitted("Memory", _LABEL_WIDTH, "bold"), filled, memory),
        line(
            fitted("Spills", _LABEL_WIDTH, "bold"),
            f"{workers.spills:,}{spilled}   ",
            ("Merges ", "bold"),
            f"{workers.merges:,}",
            failed,
        ),
    ]
