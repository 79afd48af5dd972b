"""The three applications: watching a run, replaying its log, and exploring results."""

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
from mrtool.tui.state.clock import Clock
from mrtool.tui.state.log import Timed
from mrtool.tui.state.run import RunState
from mrtool.tui.watch import ResultsSaved

_FRAME_SECONDS = 0.1
_RUNNING_FRAME_SECONDS = 0.5  # each frame takes its time from the run


class BaseApp(App[None]):
    """It draws in the terminal's own colours, so it suits a light one as well as a dark one."""

    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, title: str) -> None:
        super().__init__(ansi_color=True)
        self.title, self.theme = visible(title), "ansi-dark"

    def on_mount(self) -> None:
        """Textual would swallow what a signal's handler raises, and spin on a closed terminal."""
        if self.is_headless:
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                leave = partial(self.exit, return_code=128 + number)
                asyncio.get_running_loop().add_signal_handler(number, leave)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        self.set_interval(1, lambda: os.isatty(0) or os._exit(128 + signal.SIGHUP))


class StoryApp(BaseApp):
    """Shows a story on whichever screen suits it."""

    is_live = False

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.story = RunState()
        self.clock: Clock | None = None
        self._watched: WatchScreen | None = None
        self._drawn_at = time.monotonic()

    def follow(self, seconds: float) -> None:
        """Bring the story up to date."""
        raise NotImplementedError

    def explore(self) -> None:
        """Open the story's results."""

    def on_mount(self) -> None:
        self.advance(0)
        self.set_interval(_FRAME_SECONDS, self._tick)

    def advance(self, seconds: float) -> None:
        self.follow(seconds)
        story, watched = self.story, self._watched
        kind: type[WatchScreen] = EvaluationScreen if story.folds else RunScreen
        if story.runs:  # the simulator is slow to load
            from mrtool.tui.screens.simulation import SimulationScreen

            kind = SimulationScreen
        if watched is None or type(watched) is not kind:
            self._watched = kind()
            self.switch_screen(self._watched) if watched else self.push_screen(self._watched)
        elif watched.is_mounted and watched.is_current:
            watched.pass_time(seconds)
            watched.redraw()

    def _tick(self) -> None:
        passed, is_running = time.monotonic() - self._drawn_at, not self.story.has_ended
        is_due = passed >= _RUNNING_FRAME_SECONDS or not (self.is_live and is_running)
        if is_due and self.is_running:
            self._drawn_at += passed
            self.advance(passed)


class WatchApp(StoryApp):
    is_live = True

    def __init__(
        self,
        title: str,
        news: Callable[[], list[Timed]],
        is_run_gone: Callable[[], bool] = lambda: False,
        memory: str | None = None,
    ) -> None:
        super().__init__(title)
        self._news, self._is_run_gone, self._memory = news, is_run_gone, memory
        self._is_loading = False

    def follow(self, seconds: float) -> None:
        self.story.advance(self._news(), time.time())
        if self._is_run_gone():
            self.exit()

    def explore(self) -> None:
        if self.story.results and not self._is_loading:
            self._is_loading = True
            self.notify("Loading the results", timeout=600)
            self._load(self.story.results)

    @work(thread=True)
    def _load(self, results: ResultsSaved) -> None:
        from mrtool.tui.load import load
        from mrtool.tui.screens.explorer import Explorer
        from mrtool.tui.state.result_table import ResultTable

        def show() -> None:
            assert isinstance(shelf, ResultTable)
            self.clear_notifications()
            self.push_screen(Explorer(shelf, self.title, results.sort))

        try:
            shelf = load(results.path, self._memory)
            self.call_from_thread(show)
        except MrtoolError as error:
            self.call_from_thread(self.clear_notifications)
            self.notify(visible(str(error)), severity="error", timeout=15, markup=False)
        finally:
            self._is_loading = False


class ReplayApp(StoryApp):
    """A simulation is played in its own time, and any other run in the time that it took."""

    def __init__(self, title: str, events: list[Timed]) -> None:
        super().__init__(title)
        self._events = events
        self._times = list(accumulate((one.time - events[0].time for one in events), max))
        if not any(isinstance(one.event, SimulationStarted) for one in events):
            self.clock = Clock.over(self._times[-1])
        self._position = 0.0

    def follow(self, seconds: float) -> None:
        position = self._times[-1]
        if self.clock:
            self.clock.pass_time(seconds)
            position = self.clock.position
        if position < self._position:
            self.story = RunState()
        self._position, heard = position, self.story.heard
        news = self._events[heard : bisect_right(self._times, position)]
        self.story.advance(news, self._events[0].time + position)
