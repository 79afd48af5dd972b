"""`view`: open a file, and show it on the terminal."""

import os
from contextlib import suppress

from mrtool.readers.sources import STDIN
from mrtool.tui.app import BaseApp, ReplayApp
from mrtool.tui.load import load
from mrtool.tui.screens.explorer import Explorer
from mrtool.tui.state.result_table import ResultTable
from mrtool.tui.terminal import open_terminal


class ExploreApp(BaseApp):
    def __init__(self, shelf: ResultTable) -> None:
        super().__init__(shelf.source)
        self._shelf = shelf

    def on_mount(self) -> None:
        self.push_screen(Explorer(self._shelf, self.title))


def app_for(path: str, memory: str | None = None) -> BaseApp:
    loaded = load(path, memory)
    if isinstance(loaded, ResultTable):
        return ExploreApp(loaded)
    return ReplayApp(f"Replaying {'standard input' if path == STDIN else path}", loaded)


def view(path: str, memory: str | None) -> int:
    """Return the exit status. The file is read first, so that a fault in it is a plain error."""
    app = app_for(path, memory)
    terminal = open_terminal("view", "in a script, read the file itself")
    for stream in (0, 1, 2):  # Textual knows no others
        with suppress(OSError):
            os.dup2(terminal, stream)
    app.run()
    return app.return_code or 0
