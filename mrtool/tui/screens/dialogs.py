"""The small windows that open over the explorer."""

from collections.abc import Callable
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, OptionList, Static

from mrtool.errors import MrtoolError
from mrtool.escape import visible
from mrtool.tui.state.explanation import ResultExplanation
from mrtool.tui.state.result_table import ResultTable

_MAX_MEASURES_PER_LINE = 3
_DIALOG_WIDTH = 80
_FRAME_WIDTH = 5  # the borders, the padding and a scrollbar
_GAPS_PER_MEASURE = 4


class DetailDialog(ModalScreen[None]):
    """Shows one result: in full, in words, as a 2x2 table, and by every measure."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q", "dismiss", "Close")]

    def __init__(self, table: ResultTable, row: int) -> None:
        super().__init__()
        self._table = table
        self._row = row

    def compose(self) -> ComposeResult:
        explanation = ResultExplanation(self._table, self._row)
        with VerticalScroll(classes="dialog wide"):
            yield Static(Text(self._table.text(self._row), "bold"))
            yield Static(Text(explanation.sentence()), id="sentence", classes="spaced")
            if counts := explanation.contingency_table():
                yield Static(_counts_grid(counts, self._table), id="counts", classes="spaced")
            width = min(_DIALOG_WIDTH, self.app.size.width) - _FRAME_WIDTH
            yield Static(_measures_grid(explanation.measures(), width), classes="spaced")
        yield Footer(compact=True, show_command_palette=False)


class ChoiceDialog(ModalScreen[str]):
    """Offers a list of names, and is dismissed with the one that is picked."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss", "Cancel")]

    def __init__(self, title: str, names: list[str], current: str) -> None:
        super().__init__()
        self._title = title
        self._names = names
        self._current = current

    def compose(self) -> ComposeResult:
        options = OptionList(*self._names, classes="dialog", compact=False)
        options.border_title = self._title
        options.highlighted = self._names.index(self._current)
        yield options
        yield Footer(compact=True, show_command_palette=False)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._names[event.option_index])


class QuestionDialog(ModalScreen[None]):
    """Gives a typed answer to `accept`. If that raises, the window stays open, and says why."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, question: str, accept: Callable[[str], None], default: str = "") -> None:
        super().__init__()
        self._question = question
        self._accept = accept
        self._default = default

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide"):
            yield Static(Text(self._question))
            yield Input(self._default, compact=True, classes="spaced")
            yield Static(id="refusal")
        yield Footer(compact=True, show_command_palette=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        try:
            self._accept(event.value)
        except MrtoolError as error:
            self.query_one("#refusal", Static).update(Text(visible(str(error))))
        else:
            self.dismiss()


def _counts_grid(counts: list[list[int]], table: ResultTable) -> Table:
    if table.model:
        column_names = ("its class", "another", "all")
        row_names = ("Behind the rule", "The others", "All")
    else:
        column_names = ("with the right side", "without it", "all")
        row_names = ("With the left side", "Without it", "All")
    grid = Table(box=None, pad_edge=False)
    grid.add_column(table.unit.capitalize())
    for name, column in zip(column_names, zip(*counts, strict=True), strict=True):
        grid.add_column(name, justify="right", min_width=len(f"{max(column):,}"))
    for name, row in zip(row_names, counts, strict=True):
        grid.add_row(name, *(f"{count:,}" for count in row))
    return grid


def _measures_grid(measures: dict[str, str], width: int) -> Table:
    """Return a grid in which each measure has three cells: its name, its value and a gap."""
    pairs = list(measures.items())
    widest = max((len(name) + len(value) for name, value in pairs), default=0)
    per_line = min(max(1, width // (widest + _GAPS_PER_MEASURE)), _MAX_MEASURES_PER_LINE)
    grid = Table.grid(padding=(0, 1), expand=True)
    for _ in range(per_line):
        grid.add_column(style="dim")
        grid.add_column(justify="right", no_wrap=True)
        grid.add_column(width=1)
    for start in range(0, len(pairs), per_line):
        cells = []
        for name, value in pairs[start : start + per_line]:
            cells += [name, value, ""]
        grid.add_row(*cells)
    return grid
