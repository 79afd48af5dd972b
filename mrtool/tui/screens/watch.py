"""What the screens of a run share: a title, a body, the error, and the keys of a recording."""

from typing import ClassVar, Protocol

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static

from mrtool.tui.charts import fit, gauge, line
from mrtool.tui.state.clock import PlaybackClock
from mrtool.tui.state.run import RunState
from mrtool.tui.units import format_duration

_CLOCK_ACTIONS = ("play", "step", "seek", "speed")


class RunSource(Protocol):
    """What a screen needs from its application."""

    run_state: RunState
    clock: PlaybackClock | None
    """Only a replay has a clock."""

    def advance(self, seconds: float) -> None:
        """Let some seconds pass, bring `run_state` up to date, and redraw the screen."""

    def explore(self) -> None:
        """Open the run's results."""


class WatchScreen(Screen[None]):
    """A subclass gives the lines of its body. If they are more than fit, they scroll."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "Play"),
        Binding("right", "step(1)", "Step", key_display="←→"),
        Binding("left", "step(-1)", show=False),
        Binding("home", "seek(0)", show=False),
        Binding("end", "seek(10)", show=False),
        *(
            Binding(str(tenths), f"seek({tenths})", "Seek", show=tenths == 0, key_display="0-9")
            for tenths in range(10)
        ),
        Binding("plus,equals_sign", "speed(1)", "Speed", key_display="+-"),
        Binding("minus", "speed(-1)", show=False),
        Binding("down", "scroll(1)", "Scroll", key_display="↑↓"),
        Binding("up", "scroll(-1)", show=False),
        Binding("e,enter", "explore", "Explore the results"),
    ]

    def __init__(self, source: RunSource) -> None:
        super().__init__()
        self._source = source
        # Widgets are held, and not looked up, since a frame may still be drawn while the screen is
        # being taken down.
        self._parts = {name: Static(id=name) for name in ("title", "body", "error", "clock")}
        self._scroller = VerticalScroll(self._parts["body"], id="scroller", can_focus=False)
        self._drawn_texts: dict[str, Text | None] = {}
        self._drawn_key_conditions: tuple[object, ...] = ()

    @property
    def run_state(self) -> RunState:
        return self._source.run_state

    @property
    def clock(self) -> PlaybackClock | None:
        """The clock that the keys of a recording control, if there is one."""
        return self._source.clock

    def body_lines(self, width: int, height: int) -> list[Text]:
        """Return the lines of the body, for a space of this size."""
        raise NotImplementedError

    def pass_time(self, seconds: float) -> None:
        """Advance the screen's own clock, if it has one."""

    def compose(self) -> ComposeResult:
        yield self._parts["title"]
        yield self._scroller
        yield self._parts["error"]
        yield self._parts["clock"]
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        """Draw the run as it now stands."""
        state = self.run_state
        clock = self.clock
        width, height = self.app.size
        inner_width = width - 2
        body_height = height - 2  # without the title and the footer
        error = None
        if state.error:
            error = Text(f"Error: {state.error}")
            body_height -= len(error.wrap(self.app.console, max(1, inner_width)))
        if clock:
            body_height -= 1
        lines = (fit(text, inner_width) for text in self.body_lines(inner_width, body_height))
        self._draw_part("title", self._title_line(width))
        self._draw_part("body", Text("\n", no_wrap=True).join(lines))
        self._draw_part("error", error)
        self._draw_part("clock", _clock_line(clock, inner_width) if clock else None)
        key_conditions = (state.has_ended, state.results, bool(clock), self._body_overflows())
        if key_conditions != self._drawn_key_conditions:
            self._drawn_key_conditions = key_conditions
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _CLOCK_ACTIONS:
            return self.clock is not None
        if action == "explore":
            return self.run_state.has_ended and self.run_state.results is not None
        if action == "scroll":
            return self._body_overflows()
        return True

    def action_play(self) -> None:
        if clock := self.clock:
            clock.toggle()
            self._source.advance(0)

    def action_step(self, steps: int) -> None:
        if clock := self.clock:
            clock.step(steps)
            self._source.advance(0)

    def action_seek(self, tenths: int) -> None:
        if clock := self.clock:
            clock.seek(tenths / 10 * clock.length)
            self._source.advance(0)

    def action_speed(self, steps: int) -> None:
        if clock := self.clock:
            clock.change_speed(steps)
            self._source.advance(0)

    def action_scroll(self, lines: int) -> None:
        self._scroller.scroll_relative(y=lines, animate=False)

    def action_explore(self) -> None:
        self._source.explore()

    def _body_overflows(self) -> bool:
        return self._scroller.is_attached and self._scroller.max_scroll_y > 0

    def _title_line(self, width: int) -> Text:
        state = self.run_state
        if state.error:
            status = "Failed after"
        elif state.has_ended:
            status = "Finished in"
        else:
            status = "Running"
        elapsed = f"  {status} {format_duration(state.now - state.started_at)} "
        return line(fit(f" {self.app.title}", width - len(elapsed)), elapsed)

    def _draw_part(self, name: str, text: Text | None) -> None:
        """Show a text, or hide its widget. Drawing slows the run, so only a change is drawn."""
        if name in self._drawn_texts and text == self._drawn_texts[name]:
            return
        self._drawn_texts[name] = text
        widget = self._parts[name]
        widget.display = text is not None
        widget.update(text or "")


def _clock_line(clock: PlaybackClock, width: int) -> Text:
    status = "Playing " if clock.is_playing else "Paused  "
    position = format_duration(clock.position)
    times = f" {position:>9} of {format_duration(clock.length)} at {clock.speed:,g}x"
    return line(status, gauge(clock.fraction, max(1, width - len(status) - len(times))), times)
