"""Laying out results in a list of some width.

Numbers are never cut, and always have a gap between them. Names get the rest. If they seldom fit
on one line, every result takes two. A name that still does not fit is shortened.
"""

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from mrtool.jit import Longs
from mrtool.mining.measures import DEFAULT_MEASURES, SIDES, STORED_MEASURES
from mrtool.output.writers.display import DEFAULT_BASKETS, SIDE_HEADINGS, format_measure
from mrtool.tui.charts import line
from mrtool.tui.shorten import NameShortener
from mrtool.tui.state.result_table import ResultTable
from mrtool.tui.state.thresholds import is_lower_better

_COLUMNS = {
    "rules": ("count", *DEFAULT_MEASURES["rules"], "value", "weight"),
    "itemsets": ("count", *DEFAULT_MEASURES["itemsets"], *STORED_MEASURES, "value"),
}
_DISPENSABLE_COLUMNS = {
    "rules": {"support": 40, "count": 40, "lift": 24, "value": 24, "confidence": 20, "weight": 20},
    "itemsets": {"support": 40, "surprise": 40, "value": 24, "expected": 20},
}
"""In this order, each is dropped if names do not fit beside the numbers and have fewer cells."""
_COLUMN_GAP = 2
_ROOMY_WIDTH = 97  # a narrower list shows no support for a rule, and has the short headings
_SHORT_HEADINGS = {"confidence": "conf."}
_ARROW = " ⇒ "
_PLUS = " + "  # starts the second line of an itemset
_SAMPLE_ROWS = 200
_MIN_SHARE_ON_ONE_LINE = 0.9
_CONSEQUENT_SHARE = 0.6  # of a line that is too short for both sides


class ListLayout:
    """The lines of a table's results, `width` cells each, laid out to suit the first of `rows`.

    Each result has `height` lines. `sort` is always among the columns, unless it is `POSITION`.
    """

    def __init__(
        self, table: ResultTable, shortener: NameShortener, rows: Longs, sort: str, width: int
    ) -> None:
        self._table = table
        self._shortener = shortener
        self._sort = sort
        self._width = width
        self._position_width = len(str(len(table))) + 1 if table.model else 0
        """Only a model's rules are numbered, since their order decides which one applies."""
        sample = [list(map(cell_len, table.side_texts(row))) for row in rows[:_SAMPLE_ROWS]]
        self._column_widths = self._choose_columns(sample)
        self._names_width = self._width_for_names(self._column_widths)
        fitting = sum(self._fits_one_line(sizes) for sizes in sample)
        self.height = 1 if fitting >= _MIN_SHARE_ON_ONE_LINE * len(sample) else 2
        self._antecedent_width = self._choose_antecedent_width(sample)

    def heading(self) -> Text:
        """Return the one line that names the columns."""
        sides = [SIDE_HEADINGS[side] for side in SIDES[self._table.kind]]
        if self.height == 1:
            sides[0] = sides[0].ljust(self._antecedent_width)
        names = set_cell_size(_ARROW.join(sides), self._names_width)
        headings = [self._title(name).rjust(width) for name, width in self._column_widths.items()]
        return line(self._position_cell("#"), names, *headings)

    def lines(self, row: int) -> list[Text]:
        """Return the `height` lines of one result."""
        position = self._position_cell(str(row + 1))
        numbers = "".join(
            self._number(name, self._table.values(name)[row]).rjust(width)
            for name, width in self._column_widths.items()
        )
        sides = self._table.side_names(row)
        if self.height == 1:
            return [line(position, self._sides_on_one_line(sides), numbers)]
        full_width = self._width - self._position_width
        if len(sides) == 1:
            (items,) = sides
            half = max(1, len(items) // 2)
            rest = self._cell(items[half:], full_width - len(_PLUS))
            first_line = line(self._cell(items[:half], self._names_width), numbers)
            return [
                first_line,
                line((_PLUS, "dim"), rest) if items[half:] else line(" " * full_width),
            ]
        consequent = self._cell(sides[1], self._names_width - len(_ARROW))
        return [
            line(position, self._cell(sides[0], full_width)),
            line(self._position_cell(""), (_ARROW, "dim"), consequent, numbers),
        ]

    def measure_at(self, x: int) -> str | None:
        """Return the measure whose column has a cell, counting from the left of a line."""
        left = self._position_width + self._names_width
        for name, width in self._column_widths.items():
            if left <= x < left + width:
                return name
            left += width
        return None

    def _choose_columns(self, sample: list[list[int]]) -> dict[str, int]:
        """Return the measures to show, each with a width that includes the gap before it."""
        table = self._table
        names = [name for name in (*_COLUMNS[table.kind], self._sort) if name in table.measures]
        widths = {name: self._column_width(name) + _COLUMN_GAP for name in names}
        needed = len(_ARROW) + max((side_sizes[-1] for side_sizes in sample), default=0)
        for name, min_names_width in _DISPENSABLE_COLUMNS[table.kind].items():
            is_crowded = self._width_for_names(widths) < min(needed, min_names_width)
            if name == "support" and (table.kind == "rules" or "expected" in widths):
                is_crowded |= self._width < _ROOMY_WIDTH
            if is_crowded and name != self._sort and len(widths) > 1:
                widths.pop(name, None)
        return widths

    def _column_width(self, name: str) -> int:
        numbers = [self._number(name, value) for value in self._table.extreme_values(name)]
        # A heading has room for the arrow, so that the columns stay where they are when it comes.
        return max([len(self._title(name).lstrip("↑↓")) + 1, *map(len, numbers)])

    def _width_for_names(self, column_widths: dict[str, int]) -> int:
        return max(0, self._width - self._position_width - sum(column_widths.values()))

    def _fits_one_line(self, side_sizes: list[int]) -> bool:
        return sum(side_sizes) + len(_ARROW) * (len(side_sizes) - 1) <= self._names_width

    def _choose_antecedent_width(self, sample: list[list[int]]) -> int:
        """Return where the arrows line up: the two sides share a line as their widest need."""
        if not sample:
            return self._names_width // 2
        widest = np.max(sample, axis=0)
        return int((self._names_width - len(_ARROW)) * widest[0] // max(1, widest.sum()))

    def _sides_on_one_line(self, sides: list[list[str]]) -> Text:
        """The arrow moves out of line before a name is shortened."""
        if len(sides) == 1:
            return line(self._cell(sides[0], self._names_width))
        separator = self._table.item_separator
        antecedent_size, consequent_size = (cell_len(separator.join(names)) for names in sides)
        space = self._names_width - len(_ARROW)
        reserved = min(
            consequent_size, max(space - antecedent_size, int(_CONSEQUENT_SHARE * space))
        )
        antecedent_width = min(max(antecedent_size, self._antecedent_width), space - reserved)
        return line(
            self._cell(sides[0], antecedent_width),
            (_ARROW, "dim"),
            self._cell(sides[1], space - antecedent_width),
        )

    def _cell(self, names: list[str], width: int) -> str:
        """Return a list of names in exactly `width` cells."""
        text = self._shortener.join(names, self._table.item_separator, width)
        return set_cell_size(text, max(0, width))

    def _position_cell(self, text: str) -> str:
        return f"{text} ".rjust(self._position_width) if self._position_width else ""

    def _title(self, name: str) -> str:
        title = _SHORT_HEADINGS.get(name, name) if self._width < _ROOMY_WIDTH else name
        if name != self._sort:
            return title
        return ("↑" if is_lower_better(name) else "↓") + title

    def _number(self, name: str, value: float) -> str:
        baskets = self._table.result_schema.totals.baskets or DEFAULT_BASKETS
        return format_measure(name, value, baskets)
