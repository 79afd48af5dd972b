"""A list of results that makes only the lines on the screen, so any number scroll alike."""

from typing import ClassVar

import numpy as np
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mrtool.jit import Longs
from mrtool.tui.charts import line
from mrtool.tui.screens.list_layout import ListLayout
from mrtool.tui.shorten import NameShortener
from mrtool.tui.state.result_table import POSITION, ResultTable

_GUTTER_WIDTH = 2  # for the cursor and the mark
_SCROLLBAR_WIDTH = 1  # it is set aside even with no scrollbar, so that the columns stay in place
_ALL_THE_WAY = 2**40


class ResultList(ScrollView, can_focus=True):
    """A heading, and under it a line or two for each of `rows`, which are rows of the table.

    `cursor` is a position in `rows`. `marked` has rows of the table, in view or not.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open"),
        Binding("space", "mark", "Mark"),
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", f"move({-_ALL_THE_WAY})", show=False),
        Binding("end,G", f"move({_ALL_THE_WAY})", show=False),
        Binding("right", "screen.move_threshold(1)", "Threshold", key_display="←→"),
        Binding("left", "screen.move_threshold(-1)", show=False),
        Binding("t", "screen.next_threshold", show=False),
    ]

    class Opened(Message):
        """The user wants the details of a row of the table."""

        def __init__(self, row: int) -> None:
            super().__init__()
            self.row = row

    class HeadingClicked(Message):
        """The user wants to sort by a measure."""

        def __init__(self, measure: str) -> None:
            super().__init__()
            self.measure = measure

    class MarksChanged(Message):
        """A row has been marked or unmarked."""

    class CursorMoved(Message):
        """The cursor may be on another row."""

    def __init__(self, table: ResultTable, id: str) -> None:
        super().__init__(id=id)
        self.rows: Longs = np.empty(0, np.int64)
        self.marked: set[int] = set()
        self.cursor = 0
        self._table = table
        self._sort = POSITION
        self._shortener = NameShortener(table.shown_names())
        self._lay_out()

    @property
    def current_row(self) -> int | None:
        """The table's row at the cursor, or None if the list is empty."""
        return int(self.rows[self.cursor]) if len(self.rows) else None

    def show(self, rows: Longs, sort: str) -> None:
        """Show other rows, from the top. `sort` is the measure that orders them."""
        self.rows = rows
        self._sort = sort
        self.cursor = 0
        self._lay_out()
        self.scroll_to(y=0, animate=False)
        self.post_message(self.CursorMoved())
        self.refresh()

    def on_resize(self) -> None:
        self._lay_out()
        self.call_after_refresh(self.action_move, 0)

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        position, line_number = self._place_of(y)
        if y == 0:
            text = line(" " * _GUTTER_WIDTH, self._list_layout.heading())
            text.stylize("bold underline")
        elif position < len(self.rows):
            text = self._result_line(position, line_number)
        else:
            text = Text("  Nothing matches." if y == 1 and len(self._table) else "", "dim")
        segments = list(line(text).render(self.app.console))
        return Strip(segments).adjust_cell_length(width).apply_style(self.rich_style)

    def action_move(self, results: int) -> None:
        self.cursor = max(0, min(self.cursor + results, len(self.rows) - 1))
        # The view starts with a whole result, or a consequent would seem to have no antecedent.
        height = self._list_layout.height
        first = int(self.scroll_y) // height
        first = min(max(first, self.cursor - self._page_size() + 1), self.cursor)
        self.scroll_to(y=first * height, animate=False, immediate=True)
        self.post_message(self.CursorMoved())
        self.refresh()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._page_size())

    def action_open(self) -> None:
        if (row := self.current_row) is not None:
            self.post_message(self.Opened(row))

    def action_mark(self) -> None:
        row = self.current_row
        if row is None:
            return
        if row in self.marked:
            self.marked.remove(row)
        else:
            self.marked.add(row)
        self.post_message(self.MarksChanged())
        self.action_move(1)

    def on_click(self, event: events.Click) -> None:
        position, _ = self._place_of(event.y)
        if event.y == 0:
            if name := self._list_layout.measure_at(event.x - _GUTTER_WIDTH):
                self.post_message(self.HeadingClicked(name))
        elif event.y > 0 and position < len(self.rows):
            self.action_move(position - self.cursor)
            if event.chain > 1:  # a double click
                self.action_open()

    def _lay_out(self) -> None:
        width = self.size.width - _GUTTER_WIDTH - _SCROLLBAR_WIDTH
        self._list_layout = ListLayout(self._table, self._shortener, self.rows, self._sort, width)
        # The heading takes a line, and so may a gap under the last whole result of a page.
        other_lines = self.size.height - self._page_size() * self._list_layout.height
        self.virtual_size = Size(0, len(self.rows) * self._list_layout.height + max(1, other_lines))

    def _page_size(self) -> int:
        """Return how many whole results fit under the heading."""
        return max(1, (self.size.height - 1) // self._list_layout.height)

    def _place_of(self, y: int) -> tuple[int, int]:
        """Return the position in `rows` that a line of the widget shows, and which of its lines."""
        return divmod(int(self.scroll_y) + y - 1, self._list_layout.height)

    def _result_line(self, position: int, line_number: int) -> Text:
        row = int(self.rows[position])
        gutter = " " * _GUTTER_WIDTH
        if line_number == 0:
            gutter = (">" if position == self.cursor else " ") + (
                "*" if row in self.marked else " "
            )
        text = line(gutter, self._list_layout.lines(row)[line_number])
        if position == self.cursor:
            text.stylize("reverse")
        elif row in self.marked:
            text.stylize("yellow")
        return text
