"""A run's end of --tui.

The screen is another process, which follows the run's events in a file. So the run never waits for
it, keeps its one thread and its own stdin and stdout, and loads no part of Textual.
"""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from typing import Self

from mrtool.engine.events import Event, RunFinished, logged
from mrtool.engine.storage.scratch import Scratch
from mrtool.errors import MrtoolError
from mrtool.tui.terminal import open_terminal

QUIT_SIGNAL = signal.SIGUSR1
"""From the screen. It is not SIGINT, which a job in the background ignores."""


@dataclass(frozen=True)
class ResultsSaved(Event):
    """The screen may open this file, in the order that was asked for."""

    path: str
    sort: str | None


class Watch:
    """A listener that opens the screen at the first event. The block ends when the user quits."""

    def __init__(self, title: str, scratch: str, memory: str | None) -> None:
        self._terminal = open_terminal("--tui", "log the run with --events FILE, and view that")
        self._arguments, self._scratch = [title, memory or ""], Scratch(scratch)
        self.folder = self._scratch.folder
        self._log = open(f"{self.folder}/events", "wb", buffering=0)  # noqa: SIM115
        self._screen: subprocess.Popen[bytes] | None = None
        self._lifeline = -1

    def __enter__(self) -> Self:
        signal.signal(QUIT_SIGNAL, _interrupt)
        return self

    def __call__(self, event: Event) -> None:
        if not isinstance(event, RunFinished):  # the command has the last word
            self._log.write(logged(event))
            self._screen = self._screen or self._open()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        signal.signal(QUIT_SIGNAL, signal.SIG_IGN)
        if self._screen is None:
            return
        try:
            if error is None or isinstance(error, MrtoolError):
                self._log.write(logged(RunFinished(None if error is None else str(error))))
                self._screen.wait()
        finally:
            os.close(self._lifeline)  # at which the screen restores the terminal and exits
            self._screen.wait()

    def close(self) -> None:
        self._log.close()
        os.close(self._terminal)
        self._scratch.close(keep=False)

    def _open(self) -> "subprocess.Popen[bytes]":
        theirs, self._lifeline = os.pipe()
        command = [sys.executable, "-P", "-m", "mrtool.tui", self._log.name, str(theirs)]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self._terminal)
        screen = subprocess.Popen([*command, *self._arguments], pass_fds=[theirs], **streams)  # type: ignore[call-overload]
        os.close(theirs)
        return screen  # type: ignore[no-any-return]


def _interrupt(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
