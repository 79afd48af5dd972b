"""The explorer: saved results or a model's rules, to search, sort, filter, open and export."""

import os
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from mrtool.errors import MrtoolError, UsageError
from mrtool.escape import visible
from mrtool.jit import Longs
from mrtool.mining.measures import DEFAULT_MEASURES
from mrtool.options.output import STDOUT
from mrtool.output.destination import format_suffix
from mrtool.output.phrases import format_count
from mrtool.output.writers.model_summary import model_facts, trained_on
from mrtool.output.writers.text_formats import TEXT_FORMATS
from mrtool.tui.charts import fit, line, wrap_to_height
from mrtool.tui.screens.dialogs import ChoiceDialog, DetailDialog, QuestionDialog
from mrtool.tui.screens.result_list import ResultList
from mrtool.tui.state.explanation import ResultExplanation
from mrtool.tui.state.result_table import POSITION, ResultTable, ViewSettings
from mrtool.tui.state.thresholds import (
    format_threshold,
    is_lower_better,
    move_threshold,
    parse_threshold,
)

_EXPORT_SUFFIXES = (*(f".{name}" for name in TEXT_FORMATS), ".xlsx", ".parquet", ".fimi", ".txt")
# A threshold on the support would only repeat the one on the count.
_DEFAULT_THRESHOLDS = [
    name for name in ("count", *DEFAULT_MEASURES["rules"], "surprise", "value") if name != "support"
]
_SEARCH_HINT = 'Press / to search: tea, jam   or   tea => jam   or   !milk   or   "ham"'
_SEARCH_HINT_FOR_MODELS = "Press / to search for columns, values or labels"
_CURRENT_LINES = 2
_CURRENT_PADDING = 4


class Explorer(Screen[None]):
    """Any change makes new `ViewSettings`, whose rows a thread finds and the list then shows."""

    AUTO_FOCUS = "#results"
    BINDINGS: ClassVar[list[BindingType]] = [
        # These two come before the focused widget, so that quick typing never goes astray.
        Binding("slash", "search", "Search", priority=True),
        Binding("enter,down", "leave_search", "Back to the list", priority=True),
        Binding("s", "sort", "Sort"),
        Binding("equals_sign", "type_threshold", "Type it", show=False),
        Binding("x", "export", "Export"),
        Binding("escape", "back", "Back"),
    ]

    class RowsFound(Message, bubble=False):
        """The thread has found the rows of a view.

        It is a message, since a screen that is being taken down gets none, but would get a call.
        """

        def __init__(self, view: ViewSettings, rows: Longs) -> None:
            super().__init__()
            self.view = view
            self.rows = rows

    def __init__(self, table: ResultTable, title: str, sort: str | None = None) -> None:
        super().__init__()
        self._table = table
        self._title = title
        self._view = table.initial_view(sort)
        self._list = ResultList(table, id="results")
        self._active_threshold = next(iter(self._threshold_names()), POSITION)
        """The measure whose threshold the arrow keys move."""
        self._path_to_replace = ""
        """The user has been warned that this file exists, so the next Enter replaces it."""

    def compose(self) -> ComposeResult:
        hint = _SEARCH_HINT_FOR_MODELS if self._table.model else _SEARCH_HINT
        yield Static(id="title")
        yield from self.introduction()
        yield Input(placeholder=hint, compact=True, id="search", select_on_focus=False)
        yield Static(id="thresholds")
        yield self._list
        yield Static(id="current")
        yield Footer(compact=True, show_command_palette=False)

    def introduction(self) -> ComposeResult:
        """Yield whatever is to be read before the list."""
        if not len(self._table):
            yield Static(Text(self.empty_text()), id="introduction")
        elif model := self._table.model:
            facts = [("Trained on", trained_on(model)), *model_facts(model)]
            lines = "\n".join(visible(f"{title}: {text}") for title, text in facts)
            yield Static(Text(lines), id="model")

    def empty_text(self) -> str:
        """Return what to say of a table with no rows."""
        return "This file is empty: the run that wrote it found nothing."

    def describe(self, row: int, width: int) -> list[Text]:
        """Return the lines under the list, where the result at the cursor is not shortened."""
        table = self._table
        text = ResultExplanation(table, row).sentence() if table.are_negative else table.text(row)
        return wrap_to_height(text, width, _CURRENT_LINES)

    def open_row(self, row: int) -> None:
        """Show all that there is to know of a result."""
        self.app.push_screen(DetailDialog(self._table, row))

    def on_mount(self) -> None:
        self._set_view(self._view)

    def on_resize(self) -> None:
        self._draw_header()
        self._show_current_row()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._set_view(replace(self._view, search=event.value))

    @on(RowsFound)
    def _show_rows(self, event: RowsFound) -> None:
        if event.view is self._view:
            self._list.show(event.rows, event.view.sort)
            self._draw_header()

    @on(ResultList.Opened)
    def _open_row(self, event: ResultList.Opened) -> None:
        self.open_row(event.row)

    @on(ResultList.CursorMoved)
    def _show_current_row(self) -> None:
        row = self._list.current_row
        width = self.app.size.width - _CURRENT_PADDING
        lines = [] if row is None else self.describe(row, width)
        self.query_one("#current", Static).update(Text("\n").join(lines))

    @on(ResultList.HeadingClicked)
    def _sort_by_heading(self, event: ResultList.HeadingClicked) -> None:
        self._sort_by(event.measure)

    @on(ResultList.MarksChanged)
    def _count_marks(self) -> None:
        self._draw_header()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_searching = isinstance(self.focused, Input)
        if action == "search":
            return not is_searching
        if action == "leave_search":
            return is_searching
        return True

    def action_search(self) -> None:
        self.set_focus(self.query_one(Input))

    def action_leave_search(self) -> None:
        self.set_focus(self._list)

    def action_back(self) -> None:
        """Leave the search, or else show all results, or else go back a screen, if any."""
        search = self.query_one(Input)
        if search.has_focus:
            self.action_leave_search()
        elif search.value or self._view.thresholds:
            search.value = ""
            self._set_view(ViewSettings(self._view.sort))
        elif len(self.app.screen_stack) > 2:  # Textual's own blank screen is at the bottom
            self.dismiss()

    def action_sort(self) -> None:
        names = [*self._table.measures, POSITION]
        self.app.push_screen(ChoiceDialog("Sort by", names, self._view.sort), self._sort_by)

    def action_next_threshold(self) -> None:
        if names := self._threshold_names():
            active = self._active_threshold
            position = names.index(active) + 1 if active in names else 0
            self._active_threshold = names[position % len(names)]
            self._draw_header()

    def action_move_threshold(self, direction: int) -> None:
        name = self._active_threshold
        if name in self._threshold_names():
            current = self._view.thresholds.get(name)
            self._set_threshold(move_threshold(name, self._table.values(name), current, direction))

    def action_type_threshold(self) -> None:
        name = self._active_threshold

        def accept(text: str) -> None:
            self._set_threshold(parse_threshold(name, text))

        if name in self._threshold_names():
            worst = "highest" if is_lower_better(name) else "lowest"
            self.app.push_screen(QuestionDialog(f"The {worst} {name} to show", accept))

    def action_export(self) -> None:
        if self._list.marked:
            rows = np.array(sorted(self._list.marked), np.int64)
            which = "marked"
        else:
            rows = self._list.rows
            which = "in view"
        question = (
            f"Export the {format_count(len(rows), self._table.noun)} that you have {which}. "
            "The suffix picks the format."
        )
        self._path_to_replace = ""
        accept = partial(self._check_path_and_export, rows)
        self.app.push_screen(QuestionDialog(question, accept, default="selection.csv"))

    def _threshold_names(self) -> list[str]:
        """Return the default measures, the one that sorts, and any that still has a threshold."""
        names = dict.fromkeys([*_DEFAULT_THRESHOLDS, self._view.sort, *self._view.thresholds])
        return [name for name in names if name in self._table.measures]

    def _sort_by(self, name: str | None) -> None:
        if name:
            self._set_view(replace(self._view, sort=name))

    def _set_threshold(self, threshold: float | None) -> None:
        thresholds = dict(self._view.thresholds)
        thresholds.pop(self._active_threshold, None)
        if threshold is not None:
            thresholds[self._active_threshold] = threshold
        self._set_view(replace(self._view, thresholds=thresholds))

    def _set_view(self, view: ViewSettings) -> None:
        self._view = view
        self._draw_header()
        self._find_rows(view)

    @work(thread=True)
    def _find_rows(self, view: ViewSettings) -> None:
        """This is off the screen's thread, so that typing never waits. A stale view is dropped."""
        if view is self._view:
            self.post_message(self.RowsFound(view, self._table.matching_rows(view)))

    def _draw_header(self) -> None:
        counts = f"  {self._counts_text()} "
        title = line(fit(f" {self._title}", self.app.size.width - len(counts)), counts)
        self.query_one("#title", Static).update(title)
        self.query_one("#thresholds", Static).update(self._thresholds_line())

    def _counts_text(self) -> str:
        table = self._table
        shown = len(self._list.rows)
        if not len(table):
            text = "no results"
        elif shown != len(table):
            text = f"{shown:,} of {format_count(len(table), table.noun)}"
        elif table.model:
            text = f"{format_count(table.model.size, 'rules')} and the default"
        else:
            text = format_count(len(table), table.noun)
        if self._list.marked:
            text += f", {len(self._list.marked):,} marked"
        return text

    def _thresholds_line(self) -> Text:
        """Return all thresholds, or if they do not fit, the active one and those that are set."""
        text = self._spell_thresholds(self._threshold_names())
        if text.cell_len > self.app.size.width:
            names = dict.fromkeys([self._active_threshold, *self._view.thresholds])
            text = self._spell_thresholds([name for name in names if name != POSITION])
        return text.append("  t picks, = types", "dim")

    def _spell_thresholds(self, names: list[str]) -> Text:
        text = Text(no_wrap=True, overflow="ellipsis")
        for name in names:
            words = format_threshold(name, self._view.thresholds.get(name))
            if name == self._active_threshold:
                text.append(f"[{words}] ", "bold")
            else:
                text.append(f" {words}  ")
        return text

    def _check_path_and_export(self, rows: Longs, typed_path: str) -> None:
        path = os.path.expanduser(typed_path.strip())
        if path in ("", STDOUT):
            raise UsageError("Give the name of a file, such as selection.csv")
        if format_suffix(path) not in _EXPORT_SUFFIXES:
            raise UsageError(f"End the name in one of {', '.join(_EXPORT_SUFFIXES)}")
        if os.path.lexists(path) and path != self._path_to_replace:
            self._path_to_replace = path
            raise UsageError(f"{path} exists. Press Enter again to replace it.")
        self._export(rows, path)

    @work(thread=True)
    def _export(self, rows: Longs, path: str) -> None:
        try:
            self._table.export(rows, path)
        except MrtoolError as error:
            message = str(error).removesuffix(" for -o")  # the explorer has no such option
            self.notify(visible(message), severity="error", timeout=15, markup=False)
        else:
            message = f"Wrote {format_count(len(rows), self._table.noun)} to {path}"
            self.notify(visible(message), markup=False)
