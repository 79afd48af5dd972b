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
from mrtool.mining.measures import HOLDOUT
from mrtool.output.writers.table import shown_number
from mrtool.tui.charts import fitted, line
from mrtool.tui.state.result_table import POSITION, ResultTable
from mrtool.tui.state.thresholds import prefers_low

_USUAL = ("count", "support", "confidence", "lift")
_NARROW = 100


class ResultList(ScrollView, can_focus=True):
    """The first line is the heading. `rows` are positions on the shelf."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open"),
        Binding("space", "mark", "Mark"),
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", f"move({-(2**40)})", show=False),
        Binding("end,G", f"move({2**40})", show=False),
        Binding("right", "screen.shift(1)", "Threshold", key_display="←→"),
        Binding("left", "screen.shift(-1)", show=False),
        Binding("t", "screen.next_limit", show=False),
    ]

    class Opened(Message):
        def __init__(self, row: int) -> None:
            super().__init__()
            self.row = row

    class Sorted(Message):
        def __init__(self, measure: str) -> None:
            super().__init__()
            self.measure = measure

    class Marked(Message):
        pass

    class Moved(Message):
        pass

    def __init__(self, shelf: ResultTable) -> None:
        super().__init__()
        self.rows: Longs = np.empty(0, np.int64)
        self.marked: dict[int, None] = {}
        self.cursor, self._shelf, self._sort = 0, shelf, POSITION

    def show(self, rows: Longs, sort: str) -> None:
        self.rows, self._sort, self.cursor = rows, sort, 0
        self.virtual_size = Size(0, len(rows) + 1)
        self.scroll_to(y=0, animate=False)
        self.post_message(self.Moved())
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, position = self.scrollable_content_region.width, int(self.scroll_y) + y - 1
        if y == 0:
            text = self._heading(width)
        elif position < len(self.rows):
            text = self._line(position, width)
        else:
            text = Text("  Nothing matches." * (y == 1), "dim")
        segments = list(line(text).render(self.app.console))
        return Strip(segments).adjust_cell_length(width).apply_style(self.rich_style)

    def action_move(self, by: int) -> None:
        self.cursor = max(0, min(self.cursor + by, len(self.rows) - 1))
        self.scroll_to_region(Region(0, self.cursor, 1, 2), animate=False, immediate=True)
        self.post_message(self.Moved())
        self.refresh()

    def action_page(self, by: int) -> None:
        self.action_move(by * (self.size.height - 1))

    def action_open(self) -> None:
        if len(self.rows):
            self.post_message(self.Opened(int(self.rows[self.cursor])))

    def action_mark(self) -> None:
        if len(self.rows):
            row = int(self.rows[self.cursor])
            self.marked.pop(row) if row in self.marked else self.marked.setdefault(row)
            self.post_message(self.Marked())
            self.action_move(1)

    def on_click(self, event: events.Click) -> None:
        right = self.scrollable_content_region.width
        for name, size in reversed(self._columns(right).items()) if event.y == 0 else ():
            if (right := right - size) <= event.x < right + size:
                self.post_message(self.Sorted(name))
        if 0 < event.y <= len(self.rows) - self.scroll_y:
            self.action_move(int(self.scroll_y) + event.y - 1 - self.cursor)
            if event.chain > 1:
                self.action_open()

    def _columns(self, width: int) -> dict[str, int]:
        """The names need room more than the support does."""
        shelf = self._shelf
        spare = "support" if width < _NARROW and shelf.kind == "rules" else ""
        names = [name for name in _USUAL if name in shelf.measures and name != spare]
        names += [self._sort] * (self._sort not in (*names, POSITION))
        digits = len(f"{shelf.legend.totals.baskets or 10**6:,}")
        least = {"count": digits, "support": 7, "confidence": 6, "lift": 7}
        return {x: max(len(x) + 1, least.get(x.removeprefix(HOLDOUT), 9)) + 1 for x in names}

    def _heading(self, width: int) -> Text:
        columns, arrow = self._columns(width), "↑" if prefers_low(self._sort) else "↓"
        names = [(arrow * (x == self._sort) + x).rjust(size) for x, size in columns.items()]
        sides = ["items"] if self._shelf.kind == "itemsets" else ["if", "then"]
        text = line("  ", self._sides("#", sides, width - 2 - sum(columns.values()), "   "), *names)
        text.stylize("bold underline")
        return text

    def _line(self, position: int, width: int) -> Text:
        shelf, row, columns = self._shelf, int(self.rows[position]), self._columns(width)
        baskets = shelf.legend.totals.baskets or 10**4
        numbers = [
            shown_number(x, shelf.values(x)[row], baskets).rjust(n) for x, n in columns.items()
        ]
        sides = list(map(shelf.joiner.join, shelf.sides(row)))
        text = line(
            ">" if position == self.cursor else " ",
            "*" if row in self.marked else " ",
            self._sides(str(row + 1), sides, width - 2 - sum(columns.values()), " ⇒ "),
            *numbers,
        )
        text.stylize("reverse" if position == self.cursor else "yellow" * (row in self.marked))
        return text

    def _sides(self, number: str, sides: list[str], width: int, arrow: str) -> Text:
        """A model's rules have numbers."""
        number = f"{number:>{len(str(len(self._shelf)))}} " if self._shelf.model else ""
        width -= len(number)
        if not sides[1:]:
            return fitted(sides[0], width)
        right = (width - len(arrow)) * (3 if self._shelf.model else 4) // 10
        left = fitted(sides[0], width - len(arrow) - right)
        return line(number, left, (arrow, "dim"), fitted(sides[1], right))
