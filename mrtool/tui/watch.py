"""The side of --tui that lives in the run's own process.

The screen is another process, which follows the run's events in a file. So the run never waits for
it, keeps its one thread and its own stdin and stdout, and loads no part of Textual.
"""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from typing import Self

from mrtool.engine.events import Event, RunFinished, to_log_line
from mrtool.engine.storage.scratch import ScratchFolder
from mrtool.errors import MrtoolError
from mrtool.tui.terminal import open_terminal

QUIT_SIGNAL = signal.SIGUSR1
"""The screen sends this to stop the run. It is not SIGINT, which a background job ignores."""


@dataclass(frozen=True)
class ResultsSaved(Event):
    """The screen may open this file of results, in the order that was asked for."""

    path: str
    sort: str | None


class Watch:
    """A listener that opens the screen at the first event.

    Do the run in a `with` block, which ends when the user quits. `folder` is scratch space that
    lasts beyond the block, until `close`.
    """

    def __init__(self, title: str, scratch: str, memory: str | None) -> None:
        self._terminal = open_terminal("--tui", "log the run with --events FILE, and view that")
        self._title = title
        self._memory = memory
        self._scratch = ScratchFolder(scratch)
        self.folder = self._scratch.folder
        self._log = open(f"{self.folder}/events", "wb", buffering=0)  # noqa: SIM115
        self._screen: subprocess.Popen[bytes] | None = None
        self._lifeline = -1
        """Our end of a pipe. When it closes, the screen restores the terminal and exits."""

    def __enter__(self) -> Self:
        signal.signal(QUIT_SIGNAL, _interrupt)
        return self

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunFinished):
            return  # the command may still fail after its runner ends, so `__exit__` logs this
        self._log.write(to_log_line(event))
        if self._screen is None:
            self._screen = self._start_screen()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        signal.signal(QUIT_SIGNAL, signal.SIG_IGN)
        if self._screen is None:
            return
        try:
            if error is None or isinstance(error, MrtoolError):
                self._log.write(to_log_line(RunFinished(None if error is None else str(error))))
                self._screen.wait()
        finally:
            os.close(self._lifeline)
            self._screen.wait()

    def close(self) -> None:
        """Let go of the terminal, and delete `folder`."""
        self._log.close()
        os.close(self._terminal)
        self._scratch.close(keep=False)

    def _start_screen(self) -> "subprocess.Popen[bytes]":
        screens_end, self._lifeline = os.pipe()
        arguments = [self._log.name, str(screens_end), self._title, self._memory or ""]
        screen = subprocess.Popen(
            [sys.executable, "-P", "-m", "mrtool.tui", *arguments],  # see `__main__.main`
            stdin=self._terminal,
            stdout=self._terminal,
            stderr=self._terminal,
            pass_fds=[screens_end],
        )
        os.close(screens_end)
        return screen


def _interrupt(number: int, frame: object) -> None:
    """Stop the run as Ctrl-C would, and only once."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
