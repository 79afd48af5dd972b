"""The listeners that print a command's notes, progress and traces on stderr."""

import sys
from typing import Self

from mrtool.cli.progress import ProgressBar
from mrtool.engine.events import Event
from mrtool.escape import visible
from mrtool.output.messages import notes_of


class NotePrinter:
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
        for note in notes_of(event):
            print(note, file=sys.stderr, flush=True)


def print_trace(event: Event) -> None:
    """Print the tables of --trace."""
    from mrtool.mining.mrapriori.trace import SpaceTraced

    if isinstance(event, SpaceTraced):
        width = max((len(key) for key, _ in event.rows), default=0)
        rows = (f"  {key:{width}}  {visible(value)}" for key, value in event.rows)
        print(event.title, *rows, sep="\n", file=sys.stderr, flush=True)
