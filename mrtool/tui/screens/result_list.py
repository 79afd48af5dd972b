"""A list of results that makes only the lines on the screen, so any number scroll alike."""

from typing import ClassVar

import numpy as np
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mrtool.jit import Longs
from mrtool.mining.measures import DEFAULT_MEASURES, HOLDOUT_PREFIX, SIDES
from mrtool.output.writers.display import DEFAULT_BASKETS, SIDE_HEADINGS, format_measure
from mrtool.tui.charts import fit, line
from mrtool.tui.state.result_table import POSITION, ResultTable
from mrtool.tui.state.thresholds import is_lower_better

_DEFAULT_COLUMNS = ("count", *DEFAULT_MEASURES["rules"])
_VALUE_WIDTHS = {"support": 7, "confidence": 6, "lift": 7}
_DEFAULT_VALUE_WIDTH = 9  # which also suits a count, if the number of baskets is not known
_MIN_WIDTH_FOR_SUPPORT = 100
_GUTTER_WIDTH = 2  # for the cursor and the mark
_ALL_THE_WAY = 2**40


class ResultList(ScrollView, can_focus=True):
    """A heading, and under it a line for each of `rows`, which are rows of the table.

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

    @property
    def current_row(self) -> int | None:
        """The table's row at the cursor, or None if the list is empty."""
        return int(self.rows[self.cursor]) if len(self.rows) else None

    def show(self, rows: Longs, sort: str) -> None:
        """Show other rows, from the top. `sort` is the measure that orders them."""
        self.rows = rows
        self._sort = sort
        self.cursor = 0
        self.virtual_size = Size(0, len(rows) + 1)
        self.scroll_to(y=0, animate=False)
        self.post_message(self.CursorMoved())
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        position = self._position_at(y)
        if y == 0:
            text = self._heading_line(width)
        elif position < len(self.rows):
            text = self._result_line(position, width)
        else:
            text = Text("  Nothing matches." if y == 1 else "", "dim")
        segments = list(line(text).render(self.app.console))
        return Strip(segments).adjust_cell_length(width).apply_style(self.rich_style)

    def action_move(self, lines: int) -> None:
        self.cursor = max(0, min(self.cursor + lines, len(self.rows) - 1))
        # The region is two lines tall, since the heading covers the first line in view.
        self.scroll_to_region(Region(0, self.cursor, 1, 2), animate=False, immediate=True)
        self.post_message(self.CursorMoved())
        self.refresh()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * (self.size.height - 1))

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
        if event.y == 0:
            if name := self._measure_at(event.x):
                self.post_message(self.HeadingClicked(name))
        elif 0 < event.y <= len(self.rows) - self.scroll_y:
            self.action_move(self._position_at(event.y) - self.cursor)
            if event.chain > 1:  # a double click
                self.action_open()

    def _position_at(self, y: int) -> int:
        return int(self.scroll_y) + y - 1

    def _measure_at(self, x: int) -> str | None:
        width = self.scrollable_content_region.width
        column_widths = self._column_widths(width)
        left = width - sum(column_widths.values())
        for name, column_width in column_widths.items():
            if left <= x < left + column_width:
                return name
            left += column_width
        return None

    def _column_widths(self, width: int) -> dict[str, int]:
        """Return the measures to show, each with its width. The one that sorts is always shown."""
        table = self._table
        names = [name for name in _DEFAULT_COLUMNS if name in table.measures]
        if width < _MIN_WIDTH_FOR_SUPPORT and table.kind == "rules":
            names = [name for name in names if name != "support"]  # the items need the space more
        if self._sort != POSITION and self._sort not in names:
            names.append(self._sort)
        # A heading may start with an arrow, and a gap comes before each column.
        return {name: max(len(name) + 1, self._value_width(name)) + 1 for name in names}

    def _value_width(self, name: str) -> int:
        name = name.removeprefix(HOLDOUT_PREFIX)
        baskets = self._table.result_schema.totals.baskets
        if name == "count" and baskets:
            return len(f"{baskets:,}")
        return _VALUE_WIDTHS.get(name, _DEFAULT_VALUE_WIDTH)

    def _heading_line(self, width: int) -> Text:
        column_widths = self._column_widths(width)
        arrow = "↑" if is_lower_better(self._sort) else "↓"
        headings = [
            (arrow + name if name == self._sort else name).rjust(column_width)
            for name, column_width in column_widths.items()
        ]
        sides = [SIDE_HEADINGS[side] for side in SIDES[self._table.kind]]
        sides_width = width - _GUTTER_WIDTH - sum(column_widths.values())
        text = line(" " * _GUTTER_WIDTH, self._fit_sides("#", sides, "   ", sides_width), *headings)
        text.stylize("bold underline")
        return text

    def _result_line(self, position: int, width: int) -> Text:
        table = self._table
        row = int(self.rows[position])
        column_widths = self._column_widths(width)
        baskets = table.result_schema.totals.baskets or DEFAULT_BASKETS
        numbers = [
            format_measure(name, table.values(name)[row], baskets).rjust(column_width)
            for name, column_width in column_widths.items()
        ]
        sides_width = width - _GUTTER_WIDTH - sum(column_widths.values())
        text = line(
            ">" if position == self.cursor else " ",
            "*" if row in self.marked else " ",
            self._fit_sides(str(row + 1), table.side_texts(row), " ⇒ ", sides_width),
            *numbers,
        )
        if position == self.cursor:
            text.stylize("reverse")
        elif row in self.marked:
            text.stylize("yellow")
        return text

    def _fit_sides(self, number: str, sides: list[str], arrow: str, width: int) -> Text:
        """Return a result's items in exactly `width` cells. Only a model's rules show `number`."""
        if len(sides) == 1:
            return fit(sides[0], width)
        if self._table.model:
            prefix = number.rjust(len(str(len(self._table)))) + " "
            tenths_for_consequent = 3
        else:
            prefix = ""
            tenths_for_consequent = 4
        both_width = width - len(prefix) - len(arrow)
        consequent_width = both_width * tenths_for_consequent // 10
        antecedent = fit(sides[0], both_width - consequent_width)
        return line(prefix, antecedent, (arrow, "dim"), fit(sides[1], consequent_width))
