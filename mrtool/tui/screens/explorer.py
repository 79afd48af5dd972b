"""Saved results or a model's rules, to search, sort, narrow, open and export."""

import os
from dataclasses import replace
from typing import ClassVar

import numpy as np
from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from mrtool.errors import MrtoolError, UsageError
from mrtool.escape import visible
from mrtool.jit import Longs
from mrtool.options.output import STDOUT
from mrtool.output.destination import format_suffix
from mrtool.output.phrases import many
from mrtool.tui.charts import fitted, line
from mrtool.tui.screens.dialogs import Ask, Detail, Pick
from mrtool.tui.screens.rows import ResultList
from mrtool.tui.state import thresholds
from mrtool.tui.state.result_table import POSITION, Choice, ResultTable

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".fimi", ".txt")
_LIMITED = ("count", "confidence", "lift")
_HINT_FOR_MODELS = "Press / to search for columns, values or labels"
_HINT = "Press / to search: tea, jam   or   tea => jam   or   !milk"


class Explorer(Screen[None]):
    AUTO_FOCUS = "Rows"
    BINDINGS: ClassVar[list[BindingType]] = [
        # These two come before the focused widget, so that quick typing never goes astray.
        Binding("slash", "search", "Search", priority=True),
        Binding("enter,down", "leave_search", "Back to the list", priority=True),
        Binding("s", "sort", "Sort"),
        Binding("equals_sign", "type_limit", "Type it", show=False),
        Binding("x", "export", "Export"),
        Binding("escape", "back", "Back"),
    ]

    class Found(Message, bubble=False):
        """A message, since a screen that is being taken down gets none, but would get a call."""

        def __init__(self, choice: Choice, rows: Longs) -> None:
            super().__init__()
            self.choice, self.rows = choice, rows

    def __init__(self, shelf: ResultTable, title: str, sort: str | None = None) -> None:
        super().__init__()
        self.choice, self._shelf, self._title = shelf.first_choice(sort), shelf, title
        self._limited = next(iter(self._limitable), POSITION)
        self._rows, self._replaceable = ResultList(shelf), ""

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        yield Input(
            placeholder=_HINT_FOR_MODELS if self._shelf.model else _HINT,
            compact=True,
            id="search",
            select_on_focus=False,
        )
        yield Static(id="limits")
        yield self._rows
        yield Static(id="whole")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._choose(self.choice)

    def on_resize(self) -> None:
        self._describe()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._choose(replace(self.choice, search=event.value))

    def on_explorer_found(self, event: Found) -> None:
        if event.choice is self.choice:
            self._rows.show(event.rows, event.choice.sort)
            self._describe()

    def on_rows_opened(self, event: ResultList.Opened) -> None:
        self.app.push_screen(Detail(self._shelf, event.row))

    def on_rows_moved(self) -> None:
        """The list cuts long names short, so the rule at the cursor is given a line of its own."""
        rows = self._rows
        whole = self._shelf.text(int(rows.rows[rows.cursor])) if len(rows.rows) else ""
        self.query_one("#whole", Static).update(Text(whole))

    def on_rows_sorted(self, event: ResultList.Sorted) -> None:
        self._choose(replace(self.choice, sort=event.measure))

    def on_rows_marked(self) -> None:
        self._describe()

    def action_search(self) -> None:
        self.set_focus(self.query_one(Input))

    def action_leave_search(self) -> None:
        self.set_focus(self._rows)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_searching = isinstance(self.focused, Input)
        return {"search": not is_searching, "leave_search": is_searching}.get(action, True)

    def action_back(self) -> None:
        """Out of the search, then to all results, and then to the run if there was one."""
        search = self.query_one(Input)
        if search.has_focus:
            self.action_leave_search()
        elif search.value or self.choice.limits:
            search.value = ""
            self._choose(Choice(self.choice.sort))
        elif len(self.app.screen_stack) > 2:
            self.dismiss()

    def action_sort(self) -> None:
        def sort(name: str | None) -> None:
            if name:
                self._choose(replace(self.choice, sort=name))

        names = [*self._shelf.measures, POSITION]
        self.app.push_screen(Pick("Sort by", names, self.choice.sort), sort)

    def action_next_limit(self) -> None:
        if names := self._limitable:
            position = names.index(self._limited) if self._limited in names else -1
            self._limited = names[(position + 1) % len(names)]
            self._describe()

    def action_shift(self, by: int) -> None:
        if (name := self._limited) in self._limitable:
            limit = self.choice.limits.get(name)
            self._limit(thresholds.moved(name, self._shelf.values(name), limit, by))

    def action_type_limit(self) -> None:
        if (name := self._limited) in self._limitable:
            question = (
                f"The {'highest' if thresholds.prefers_low(name) else 'lowest'} {name} to show"
            )
            self.app.push_screen(
                Ask(question, "", lambda text: self._limit(thresholds.typed(name, text)))
            )

    def action_export(self) -> None:
        marked, kind = self._rows.marked, self._shelf.kind
        rows = np.array(sorted(marked), np.int64) if marked else self._rows.rows
        question = (
            f"Export the {many(len(rows), kind)} that you have {'marked' if marked else 'in view'}."
            " The suffix picks the format."
        )
        self._replaceable = ""
        self.app.push_screen(Ask(question, "selection.csv", lambda path: self._accept(rows, path)))

    @property
    def _limitable(self) -> list[str]:
        """The usual three, the one that sorts, and any that has a limit still."""
        names = dict.fromkeys([*_LIMITED, self.choice.sort, *self.choice.limits])
        return [name for name in names if name in self._shelf.measures]

    def _limit(self, limit: float | None) -> None:
        others = {name: x for name, x in self.choice.limits.items() if name != self._limited}
        own = {} if limit is None else {self._limited: limit}
        self._choose(replace(self.choice, limits=others | own))

    def _choose(self, choice: Choice) -> None:
        self.choice = choice
        self._describe()
        self._find(choice)

    @work(thread=True)
    def _find(self, choice: Choice) -> None:
        """Off the screen's thread, so that typing never waits. A stale answer is dropped."""
        if choice is self.choice:
            self.post_message(self.Found(choice, self._shelf.chosen(choice)))

    def _describe(self) -> None:
        shelf, shown, marked = self._shelf, len(self._rows.rows), len(self._rows.marked)
        counts = f"{shown:,} of " * (shown != len(shelf)) + many(len(shelf), shelf.kind)
        if shelf.model and shown == len(shelf):
            counts = f"{many(shelf.model.size, 'rules')} and the default"
        counts = f"  {counts}{f', {marked:,} marked' * bool(marked)} "
        title = line(fitted(f" {self._title}", self.app.size.width - len(counts)), counts)
        self.query_one("#title", Static).update(title)
        text = Text(no_wrap=True, overflow="ellipsis")
        for name in self._limitable:
            words = thresholds.spelt(name, self.choice.limits.get(name))
            is_on = name == self._limited
            text.append(f"[{words}] " if is_on else f" {words}  ", "bold" * is_on)
        self.query_one("#limits", Static).update(text.append("  t picks, = types", "dim"))

    def _accept(self, rows: Longs, typed: str) -> None:
        path = os.path.expanduser(typed.strip())
        if path in ("", STDOUT):
            raise UsageError("Give the name of a file, such as selection.csv")
        if format_suffix(path) not in _SUFFIXES:
            raise UsageError(f"End the name in one of {', '.join(_SUFFIXES)}")
        if os.path.lexists(path) and path != self._replaceable:
            self._replaceable = path
            raise UsageError(f"{path} exists. Press Enter again to replace it.")
        self._export(rows, path)

    @work(thread=True)
    def _export(self, rows: Longs, path: str) -> None:
        try:
            self._shelf.export(rows, path)
        except MrtoolError as error:
            self.notify(
                visible(str(error).removesuffix(" for -o")),
                severity="error",
                timeout=15,
                markup=False,
            )
        else:
            self.notify(
                visible(f"Wrote {many(len(rows), self._shelf.kind)} to {path}"), markup=False
            )
