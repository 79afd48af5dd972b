"""The applications that show a run: one watches it live, and one replays its log."""

import asyncio
import os
import signal
import time
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType

from mrtool.errors import MrtoolError
from mrtool.escape import visible
from mrtool.output.simulation_events import SimulationStarted
from mrtool.tui.screens.evaluation import EvaluationScreen
from mrtool.tui.screens.run import RunScreen
from mrtool.tui.screens.watch import WatchScreen
from mrtool.tui.state.clock import PlaybackClock
from mrtool.tui.state.log import TimedEvent
from mrtool.tui.state.run import RunState
from mrtool.tui.watch import ResultsSaved

_FRAME_SECONDS = 0.1
_LIVE_FRAME_SECONDS = 0.5  # each frame takes its time from the run


class BaseApp(App[None]):
    """Draws in the terminal's own colours, so it suits a light one as well as a dark one."""

    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, title: str) -> None:
        super().__init__(ansi_color=True)
        self.title = visible(title)
        self.theme = "ansi-dark"

    def on_mount(self) -> None:
        """Textual would swallow what a signal's handler raises, and spin on a closed terminal."""
        if self.is_headless:
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                leave = partial(self.exit, return_code=128 + number)
                asyncio.get_running_loop().add_signal_handler(number, leave)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        self.set_interval(1, _exit_if_terminal_closed)


class RunApp(BaseApp):
    """Shows the state of a run, on whichever screen suits it. A subclass supplies the events."""

    is_live = False

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.run_state = RunState()
        self.clock: PlaybackClock | None = None
        self._run_screen: WatchScreen | None = None
        self._drawn_at = time.monotonic()

    def update_state(self, seconds: float) -> None:
        """Bring `run_state` up to date, now that some seconds have passed."""
        raise NotImplementedError

    def explore(self) -> None:
        """Open the run's results, if that can be done."""

    def on_mount(self) -> None:
        self.advance(0)
        self.set_interval(_FRAME_SECONDS, self._tick)

    def advance(self, seconds: float) -> None:
        """Let some seconds pass, and draw the outcome."""
        self.update_state(seconds)
        screen = self._run_screen
        screen_class = self._screen_class()
        if screen is None:
            self._run_screen = screen_class(self)
            self.push_screen(self._run_screen)
        elif type(screen) is not screen_class:
            self._run_screen = screen_class(self)
            self.switch_screen(self._run_screen)
        elif screen.is_mounted and screen.is_current:
            screen.pass_time(seconds)
            screen.redraw()

    def _screen_class(self) -> type[WatchScreen]:
        if self.run_state.simulation_runs:
            # The simulator is slow to load.
            from mrtool.tui.screens.simulation import SimulationScreen

            return SimulationScreen
        if self.run_state.evaluation:
            return EvaluationScreen
        return RunScreen

    def _tick(self) -> None:
        seconds = time.monotonic() - self._drawn_at
        is_run_working = self.is_live and not self.run_state.has_ended
        if is_run_working and seconds < _LIVE_FRAME_SECONDS:
            return
        if self.is_running:
            self._drawn_at += seconds
            self.advance(seconds)


class WatchApp(RunApp):
    """Shows a run while it goes on. `memory` is the budget for exploring its results."""

    is_live = True

    def __init__(
        self,
        title: str,
        read_new_events: Callable[[], list[TimedEvent]],
        is_run_gone: Callable[[], bool] = lambda: False,
        memory: str | None = None,
    ) -> None:
        super().__init__(title)
        self._read_new_events = read_new_events
        self._is_run_gone = is_run_gone
        self._memory = memory
        self._is_loading = False

    def update_state(self, seconds: float) -> None:
        self.run_state.advance(self._read_new_events(), time.time())
        if self._is_run_gone():
            self.exit()

    def explore(self) -> None:
        if self.run_state.results and not self._is_loading:
            self._is_loading = True
            self.notify("Loading the results", timeout=600)
            self._load_and_explore(self.run_state.results)

    @work(thread=True)
    def _load_and_explore(self, results: ResultsSaved) -> None:
        from mrtool.tui.load import load_results
        from mrtool.tui.screens.findings import explorer_for

        def open_explorer() -> None:
            self.clear_notifications()
            self.push_screen(explorer_for(table, self.title, results.sort))

        try:
            table = load_results(results.path, self._memory)
            self.call_from_thread(open_explorer)
        except MrtoolError as error:
            self.call_from_thread(self.clear_notifications)
            self.notify(visible(str(error)), severity="error", timeout=15, markup=False)
        finally:
            self._is_loading = False


class ReplayApp(RunApp):
    """Replays a log in the time that its run took.

    A simulation is played in simulated time instead, by its own screen, so there is no clock here.
    """

    def __init__(self, title: str, events: list[TimedEvent]) -> None:
        super().__init__(title)
        self._events = events
        self._first_event_time = events[0].time
        # The running maximum keeps the times in order, even if the system's clock was set back.
        self._offsets = list(
            accumulate((timed.time - self._first_event_time for timed in events), max)
        )
        self._position = 0.0
        if not any(isinstance(timed.event, SimulationStarted) for timed in events):
            self.clock = PlaybackClock.for_length(self._offsets[-1])

    def update_state(self, seconds: float) -> None:
        position = self._offsets[-1]
        if self.clock:
            self.clock.pass_time(seconds)
            position = self.clock.position
        if position < self._position:  # a state cannot go backwards, so it is built again
            self.run_state = RunState()
        self._position = position
        events = self._events[self.run_state.event_count : bisect_right(self._offsets, position)]
        self.run_state.advance(events, self._first_event_time + position)


def _exit_if_terminal_closed() -> None:
    if not os.isatty(0):
        os._exit(128 + signal.SIGHUP)
