"""A command under --tui. What it would print waits until the terminal is free again."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from mrtool.engine.events import Event, TaskEvent
from mrtool.engine.storage.locations import is_remote, local_path
from mrtool.errors import UsageError
from mrtool.output.destination import STDOUT
from mrtool.output.formats import choose_format, is_terminal
from mrtool.readers.sources import STDIN
from mrtool.tui.watch import ResultsSaved, Watch

_NOT_READ_BACK = ("table", "html")


@contextmanager
def watched(arguments: dict[str, Any], gives: str | None) -> Iterator[None]:
    """`gives` is `results`, `model` or `text` if the command may write that to stdout."""
    if STDIN in arguments.get("inputs", ()) and sys.stdin.isatty():
        raise UsageError("--tui needs the keyboard; pipe the input in, or name a file")
    scratch, listeners, heard = arguments.get("scratch") or "", arguments["listeners"], []
    title = " ".join(["mrtool", *_without_secrets(sys.argv[1:])])
    folder = "" if is_remote(scratch) else local_path(scratch)

    def keep(event: Event) -> None:
        if not isinstance(event, TaskEvent):
            heard.append(event)

    with closing(Watch(title, folder, arguments.get("memory"))) as watch:
        arguments["listeners"] = [watch, keep]
        held = _Held(arguments, gives, f"{watch.folder}/output")
        try:
            with watch:
                yield
                if held.readable:
                    watch(ResultsSaved(held.readable, arguments.get("sort")))
        finally:
            for event, listener in ((event, one) for event in heard for one in listeners):
                listener(event)
            held.release()


def _without_secrets(words: list[str]) -> list[str]:
    """Nor --tui itself, which is plain to see."""
    hidden = {n + 1 for n, word in enumerate(words) if word == "--spark-conf"}
    return [
        word
        for n, word in enumerate(words)
        if n not in hidden and word != "--tui" and not word.startswith("--spark-conf")
    ]


class _Held:
    """Sends stdout's bytes to a file. `readable` is where the explorer will find results."""

    def __init__(self, arguments: dict[str, Any], gives: str | None, path: str) -> None:
        output, format_name = arguments.get("output"), arguments.get("format")
        self._path, self._sort = path, arguments.get("sort")
        self._is_screenful, self._top = False, arguments.get("top")
        if output and gives and "format" in arguments:
            format_name = choose_format(output, format_name)
        if output == STDOUT and gives:
            # A terminal gets only the best of the results, and the explorer needs them all.
            self._is_screenful = (
                gives == "results" and format_name == "table" and is_terminal(output)
            )
            format_name = "parquet" if self._is_screenful else format_name
            output = arguments["output"] = path
            arguments.update({"format": format_name} if format_name else {})
        is_readable = gives in ("results", "model") and format_name not in _NOT_READ_BACK
        self.readable = output if is_readable else None

    def release(self) -> None:
        if not os.path.exists(self._path):
            return
        if self._is_screenful:
            from mrtool.tui.load import print_best

            print_best(self._path, self._sort, self._top)
            return
        with open(self._path, "rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
