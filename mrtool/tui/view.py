"""The command `view`, which opens a file and shows it on the terminal."""

import os
from contextlib import suppress

from mrtool.readers.sources import STDIN
from mrtool.tui.app import BaseApp, ReplayApp
from mrtool.tui.load import load
from mrtool.tui.screens.findings import explorer_for
from mrtool.tui.state.result_table import ResultTable
from mrtool.tui.terminal import STANDARD_STREAMS, open_terminal


class ExploreApp(BaseApp):
    """Shows the explorer alone, with no run behind it."""

    def __init__(self, table: ResultTable) -> None:
        super().__init__(table.source)
        self._table = table

    def on_mount(self) -> None:
        self.push_screen(explorer_for(self._table, self.title))


def app_for(path: str, memory: str | None = None) -> BaseApp:
    """Load a file, and return the application that shows its kind."""
    loaded = load(path, memory)
    if isinstance(loaded, ResultTable):
        return ExploreApp(loaded)
    name = "standard input" if path == STDIN else path
    return ReplayApp(f"Replaying {name}", loaded)


def view(path: str, memory: str | None) -> int:
    """Show a file until the user quits, and return the exit status.

    The file is read first, so that a fault in it is a plain error.
    """
    app = app_for(path, memory)
    terminal = open_terminal("view", "in a script, read the file itself")
    for stream in STANDARD_STREAMS:  # Textual knows no others
        with suppress(OSError):
            os.dup2(terminal, stream)
    app.run()
    return app.return_code or 0
