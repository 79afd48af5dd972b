"""What a command says on stderr, read from the stream of events."""

import sys
from typing import Self

from mrtool.cli.progress import ProgressBar
from mrtool.data.prepare import CaseVariantsFound, InputRead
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
        if note := _note(event):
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
        case InputRead():
            how = ", ".join([event.layout, *event.forms])
            sizes = f"{_many(event.baskets, 'baskets')}, {_many(event.items, 'items')}"
            return f"Read {event.source} ({how}): {sizes}"
        case CaseVariantsFound():
            listed = "; ".join(" / ".join(names) for names in event.examples)
            more = event.groups - len(event.examples)
            spaces = " or in no-break spaces" if {"\xa0", "\u202f"} & set(listed) else ""
            return (
                f"Kept apart names that differ only in case{spaces}: {listed}"
                f"{f'; and {more:,} more' if more else ''}. --ignore-case merges them."
            )
        case JobRestored():
            return f"Took {_many(event.tasks, 'tasks')} of the job {event.name} from the checkpoint"
        case LevelFinished():
            return (
                f"Level {event.level}: {_many(event.lines, 'lines')}, "
                f"{_many(event.candidates, 'candidates')}, {event.items:,} frequent, "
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
    found = f"Found {_many(run.found, run.target)} ({thresholds})"
    return found if run.reported == run.found else f"{found}; these are the best {run.reported:,}"


def _many(count: int, plural: str) -> str:
    return f"{count:,} {plural[:-1] if count == 1 else plural}"
