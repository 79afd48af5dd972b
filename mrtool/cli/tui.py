"""Running a command under `--tui`. What it would print waits until the terminal is free again."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from mrtool.cli.product import Product
from mrtool.engine.events import Event, TaskEvent
from mrtool.engine.storage.locations import is_remote, local_path, without_password
from mrtool.errors import UsageError
from mrtool.mining.events import MiningFinished
from mrtool.options.output import STDOUT
from mrtool.output.formats import Output, choose_format
from mrtool.output.results import FindingsCopy
from mrtool.readers.sources import STDIN
from mrtool.tui.watch import ResultsSaved, Watch

_UNREADABLE_FORMATS = ("table", "html")


@contextmanager
def watch_in_tui(
    arguments: Sequence[Any], keywords: Mapping[str, Any], product: Product
) -> Iterator[dict[str, Any]]:
    """Yield the keywords with which a command's function tells the screen and prints nothing.

    When the user has left the screen, the command's own listeners hear the events, and what it
    wrote for stdout is printed.
    """
    reads_stdin = any(isinstance(paths, list) and STDIN in paths for paths in arguments)
    if reads_stdin and sys.stdin.isatty():
        raise UsageError("--tui needs the keyboard; pipe the input in, or name a file")
    title = " ".join(["mrtool", *_words_to_show(sys.argv[1:])])
    scratch = keywords.get("scratch") or ""
    folder = "" if is_remote(scratch) else local_path(scratch)
    delayed_events: list[Event] = []

    def delay(event: Event) -> None:
        if not isinstance(event, TaskEvent):
            delayed_events.append(event)

    with closing(Watch(title, folder, keywords.get("memory"))) as watch:
        stdout = _DelayedStdout(keywords, product, f"{watch.folder}/output")
        copy = FindingsCopy(f"{watch.folder}/findings")
        listeners = [watch, delay] if stdout.is_screenful else [watch, delay, copy]
        try:
            with watch:
                yield {**keywords, **stdout.redirection, "listeners": listeners}
                if path := copy.path if os.path.exists(copy.path) else stdout.explorable_path:
                    watch(ResultsSaved(path, keywords.get("sort")))
        finally:
            for event in delayed_events:
                if isinstance(event, MiningFinished):
                    event = stdout.release_screenful(event)
                for listener in keywords.get("listeners", ()):
                    listener(event)
            stdout.release()


def _words_to_show(words: list[str]) -> list[str]:
    """Leave out passwords, `--spark-conf`, whose values may be secrets, and `--tui` itself."""
    values = {position + 1 for position, word in enumerate(words) if word == "--spark-conf"}
    return [
        without_password(word)
        for position, word in enumerate(words)
        if position not in values and word != "--tui" and not word.startswith("--spark-conf")
    ]


class _DelayedStdout:
    """Keeps in a file what a command would write to stdout.

    `redirection` has the keywords that send it there. `explorable_path` is where the explorer will
    find the results, if it can read them. `is_screenful` says that they are for a terminal.
    """

    def __init__(self, keywords: Mapping[str, Any], product: Product, path: str) -> None:
        self._path = path
        self._sort = keywords.get("sort")
        self._top = keywords.get("top")
        self.is_screenful = False
        self.redirection: dict[str, str] = {}
        output = keywords.get("output")
        format_name = None
        if output and product.has_formats:
            format_name = choose_format(output, keywords.get("format"))
        if output == STDOUT and product is not Product.FILES:
            self.redirection["output"] = output = path
            if format_name:
                is_table = Output(STDOUT, format_name).is_terminal_table
                self.is_screenful = product is Product.RESULTS and is_table
                # A terminal gets only the best results, but the explorer needs them all.
                format_name = "parquet" if self.is_screenful else format_name
                self.redirection["format"] = format_name
        is_explorable = (
            product in (Product.RESULTS, Product.MODEL) and format_name not in _UNREADABLE_FORMATS
        )
        self.explorable_path = output if is_explorable else None

    def release_screenful(self, summary: MiningFinished) -> MiningFinished:
        """Print the best results if they are for a terminal, and return the summary of that."""
        if not self.is_screenful or not summary.found or not os.path.exists(self._path):
            return summary
        from mrtool.tui.load import print_best

        shown = print_best(self._path, self._sort, self._top, summary.baskets)
        return replace(summary, reported=shown)

    def release(self) -> None:
        """Print anything else that was kept, if the command got as far as writing it."""
        if self.is_screenful or not os.path.exists(self._path):
            return
        with open(self._path, "rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
