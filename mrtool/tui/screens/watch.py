"""What the screens of a run share: a title, a body, the error, and the keys of a recording."""

from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static

from mrtool.tui.charts import duration, fitted, gauge, line
from mrtool.tui.state.clock import Clock
from mrtool.tui.state.run import RunState

if TYPE_CHECKING:
    from mrtool.tui.app import StoryApp

_OF_A_CLOCK = ("play", "step", "seek", "speed")


class _Body(VerticalScroll, can_focus=False):
    pass


class WatchScreen(Screen[None]):
    """A subclass gives the lines of its body. If they are more than fit, they scroll."""

    app: "StoryApp"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "Play"),
        Binding("right", "step(1)", "Step", key_display="←→"),
        Binding("left", "step(-1)", show=False),
        Binding("home", "seek(0)", show=False),
        Binding("end", "seek(10)", show=False),
        *(Binding(str(n), f"seek({n})", "Seek", show=not n, key_display="0-9") for n in range(10)),
        Binding("plus,equals_sign", "speed(1)", "Speed", key_display="+-"),
        Binding("minus", "speed(-1)", show=False),
        Binding("down", "scroll(1)", "Scroll", key_display="↑↓"),
        Binding("up", "scroll(-1)", show=False),
        Binding("e,enter", "explore", "Explore the results"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._drawn: dict[str, object] = {}
        # Held, not looked up, since a frame may still be drawn while the screen is taken down.
        self._texts = {name: Static(id=name) for name in ("title", "body", "error", "clock")}

    @property
    def story(self) -> RunState:
        return self.app.story

    @property
    def clock(self) -> Clock | None:
        return self.app.clock

    def lines(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def pass_time(self, seconds: float) -> None:
        """For a screen with a clock of its own."""

    def compose(self) -> ComposeResult:
        yield self._texts["title"]
        yield _Body(self._texts["body"])
        yield self._texts["error"]
        yield self._texts["clock"]
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        story, (width, height) = self.story, self.app.size
        state = self._state()
        title = line(fitted(f" {self.app.title}", width - len(state) - 1), state, " ")
        error = Text(f"Error: {story.error}") if story.error else None
        wrapped = len(error.wrap(self.app.console, max(1, width - 2))) if error else 0
        lines = self.lines(width - 2, height - 2 - wrapped - bool(self.clock))
        self._show("title", title)
        self._show("body", Text("\n", no_wrap=True).join(fitted(x, width - 2) for x in lines))
        self._show("error", error)
        self._show("clock", _clock_line(self.clock, width - 2) if self.clock else None)
        keys = (story.has_ended, story.results, bool(self.clock), self._overflows())
        if keys != self._drawn.get("keys"):
            self._drawn["keys"] = keys
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _OF_A_CLOCK:
            return self.clock is not None
        return {
            "explore": bool(self.story.results and self.story.has_ended),
            "scroll": self._overflows(),
        }.get(action, True)

    def action_play(self) -> None:
        self._with_clock("toggle")

    def action_step(self, steps: int) -> None:
        self._with_clock("step", steps)

    def action_seek(self, tenths: int) -> None:
        self._with_clock("seek", tenths / 10 * (self.clock.length if self.clock else 0))

    def action_speed(self, by: int) -> None:
        self._with_clock("change_speed", by)

    def action_scroll(self, by: int) -> None:
        self.query_one(_Body).scroll_relative(y=by, animate=False)

    def action_explore(self) -> None:
        self.app.explore()

    def _with_clock(self, method: str, *arguments: float) -> None:
        getattr(self.clock, method)(*arguments)
        self.app.advance(0)

    def _overflows(self) -> bool:
        return any(body.max_scroll_y > 0 for body in self.query(_Body))

    def _state(self) -> str:
        story = self.story
        word = "Failed after" if story.error else "Finished in" if story.has_ended else "Running"
        return f"  {word} {duration(story.now - story.started)}"

    def _show(self, name: str, text: Text | None) -> None:
        """Drawing costs the run its time, so only what has changed is drawn."""
        if name not in self._drawn or text != self._drawn[name]:
            self._drawn[name], widget = text, self._texts[name]
            widget.display = text is not None
            widget.update(text or "")


def _clock_line(clock: Clock, width: int) -> Text:
    state = f"{'Playing' if clock.is_playing else 'Paused '} "
    figures = f" {duration(clock.position):>9} of {duration(clock.length)} at {clock.speed:,g}x"
    return line(state, gauge(clock.fraction, max(1, width - len(state + figures))), figures)
