"""What a command says on stderr, read from the stream of events."""

import sys
from typing import Self

from mrtool.cli.input_notes import input_note
from mrtool.cli.progress import ProgressBar
from mrtool.cli.wording import many
from mrtool.engine.events import CompileStarted, Event, JobRestored
from mrtool.escaping import visible
from mrtool.mining.levels import LevelFinished
from mrtool.mining.miner import MiningFinished
from mrtool.mining.trace import SpaceTraced


class Notes:
    """A listener that prints a line for the events that a user should know of."""

    def __init__(self, *, shows_progress: bool) -> None:
        self._bar = ProgressBar() if shows_progress else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.clear()

    def __call__(self, event: Event) -> None:
        if self._bar:
            self._bar(event)
        if note := _note(event) or input_note(event):
            print(visible(note), file=sys.stderr, flush=True)


def print_trace(event: Event) -> None:
    """A listener for the tables of --trace."""
    if isinstance(event, SpaceTraced):
        width = max((len(key) for key, _ in event.rows), default=0)
        rows = (f"  {key:{width}}  {visible(value)}" for key, value in event.rows)
        print(event.title, *rows, sep="\n", file=sys.stderr, flush=True)


def _note(event: Event) -> str | None:
    match event:
        case CompileStarted():
            return "Compiling kernels for this machine. This happens once, and takes some seconds."
        case JobRestored():
            return f"Took {many(event.tasks, 'tasks')} of the job {event.name} from the checkpoint"
        case LevelFinished():
            return (
                f"Level {event.level}: {many(event.lines, 'lines')}, "
                f"{many(event.candidates, 'candidates')}, {event.items:,} frequent, "
                f"{event.seconds:.2f} s"
            )
        case MiningFinished():
            return _outcome(event)
    return None


def _outcome(run: MiningFinished) -> str:
    thresholds = f"count >= {run.min_count:,}"
    if run.confidence is not None:
        thresholds += f", confidence >= {100 * run.confidence:g}%"
    if not run.found:
        lower = "--support" if run.confidence is None else "--support or --confidence"
        return f"Found no {run.target} ({thresholds}); try a lower {lower}"
    found = f"Found {many(run.found, run.target)} ({thresholds})"
    return found if run.reported == run.found else f"{found}; these are the best {run.reported:,}"
