"""Small windows over the explorer."""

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
from mrtool.tui.state.explanation import Meaning
from mrtool.tui.state.result_table import ResultTable


class Detail(ModalScreen[None]):
    """One result: in full, in words, as a 2x2 table, and by every measure."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q", "dismiss", "Close")]

    def __init__(self, shelf: ResultTable, row: int) -> None:
        super().__init__()
        self._shelf, self._row = shelf, row

    def compose(self) -> ComposeResult:
        shelf, meaning = self._shelf, Meaning(self._shelf, self._row)
        with VerticalScroll(classes="dialog wide"):
            yield Static(Text(shelf.text(self._row), "bold"))
            yield Static(Text(meaning.sentence()), id="sentence", classes="spaced")
            if table := meaning.table():
                yield Static(_two_by_two(table, shelf), id="counts", classes="spaced")
            yield Static(_measures(meaning.measures()), classes="spaced")
        yield Footer(compact=True, show_command_palette=False)


def _two_by_two(counts: list[list[int]], shelf: ResultTable) -> Table:
    across = ("its label", "another") if shelf.model else ("with the right side", "without it")
    down = (
        ("Behind the rule", "The others") if shelf.model else ("With the left side", "Without it")
    )
    table = Table(box=None, pad_edge=False)
    table.add_column(shelf.unit.capitalize())
    for name in (*across, "all"):
        table.add_column(name, justify="right")
    for name, row in zip((*down, "All"), counts, strict=True):
        table.add_row(name, *(f"{count:,}" for count in row))
    return table


def _measures(measures: dict[str, str]) -> Table:
    table, cells = Table.grid(padding=(0, 1), expand=True), list(measures.items())
    for _ in range(3):
        table.add_column(style="dim")
        table.add_column(justify="right")
        table.add_column(width=1)
    for at in range(0, len(cells), 3):
        table.add_row(*(text for pair in cells[at : at + 3] for text in (*pair, "")))
    return table


class Pick(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss", "Cancel")]

    def __init__(self, title: str, names: list[str], current: str) -> None:
        super().__init__()
        self._title, self._names, self._current = title, names, current

    def compose(self) -> ComposeResult:
        options = OptionList(*self._names, classes="dialog", compact=False)
        options.border_title, options.highlighted = self._title, self._names.index(self._current)
        yield options
        yield Footer(compact=True, show_command_palette=False)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._names[event.option_index])


class Ask(ModalScreen[None]):
    """`accept` is given the answer. If it raises, the window stays, and says why."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, question: str, answer: str, accept: Callable[[str], None]) -> None:
        super().__init__()
        self._question, self._answer, self._accept = question, answer, accept

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide"):
            yield Static(Text(self._question))
            yield Input(self._answer, compact=True, classes="spaced")
            yield Static(id="complaint")
        yield Footer(compact=True, show_command_palette=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        try:
            self._accept(event.value)
        except MrtoolError as error:
            self.query_one("#complaint", Static).update(Text(visible(str(error))))
        else:
            self.dismiss()
