"""The explorer's two screens for findings: the list of them, and the rules behind one."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from mrtool.mining.measures import STORED_MEASURES
from mrtool.output.phrases import format_count
from mrtool.tui.charts import line, wrap_to_height
from mrtool.tui.screens.explorer import Explorer
from mrtool.tui.shorten import NameShortener
from mrtool.tui.state.explanation import ResultExplanation
from mrtool.tui.state.result_table import POSITION, ResultTable

_EVIDENCE_LINES = 3
_OWN_MEASURES = ("count", *STORED_MEASURES, "value")
_NO_RULES_BEHIND = (
    "This file has only the leading rule. To get the rules behind it, run mine with --tui, or "
    "with -o findings.parquet, .json, .jsonl or .xlsx."
)


def explorer_for(table: ResultTable, title: str, sort: str | None = None) -> Explorer:
    """Return the screen that suits a table."""
    screen_class = FindingsExplorer if table.are_findings else Explorer
    return screen_class(table, title, sort)


class FindingsExplorer(Explorer):
    """Lists findings by their leading rules, above the current one's family and evidence."""

    def __init__(self, table: ResultTable, title: str, sort: str | None = None) -> None:
        super().__init__(table, title, sort)
        self._shortener = NameShortener(table.shown_names())

    def empty_text(self) -> str:
        return (
            "There are no findings: nothing stood out from chance. "
            "To list the ordinary rules, run mine with --target rules."
        )

    def describe(self, row: int, width: int) -> list[Text]:
        evidence = wrap_to_height(self._table.evidence(row), width, _EVIDENCE_LINES)
        return [line(("─" * width, "dim")), self._family_line(row, width), *evidence]

    def open_row(self, row: int) -> None:
        self.app.push_screen(FindingScreen(self._table, row, self._title))

    def _family_line(self, row: int, width: int) -> Text:
        """Return the family's size, and those of its items that the list does not already show."""
        family = self._table.family(row)
        in_rule = {name for names in self._table.side_names(row) for name in names}
        others = [name for name in family if name not in in_rule]
        if not others:
            return line((f"Family of {len(family):,}", "bold"), ": only the items of this rule")
        label, joiner = f"Family of {len(family):,}", ", also: "
        names = self._shortener.join(others, ", ", width - len(label) - len(joiner))
        return line((label, "bold"), joiner, names)


class FindingScreen(Explorer):
    """One finding's evidence and family, above the rules behind it, which are like any others."""

    def __init__(self, findings: ResultTable, row: int, title: str) -> None:
        super().__init__(findings.rules_behind(row), f"Finding {row + 1:,} of {title}", POSITION)
        self._findings = findings
        self._row = row

    def introduction(self) -> ComposeResult:
        family = self._findings.family(self._row)
        label = f"Family of {format_count(len(family), 'items')}: "
        with VerticalScroll(id="introduction"):
            yield Static(Text(self._findings.evidence(self._row), "bold"))
            yield Static(Text(self._measures_text(), "dim"))
            yield Static(Text.assemble((label, "dim"), ", ".join(family)), classes="spaced")
            if not self._findings.has_rules_behind(self._row):
                yield Static(Text(_NO_RULES_BEHIND, "italic"), classes="spaced")

    def _measures_text(self) -> str:
        """Return the count, and the measures that a finding has but its rules do not."""
        measures = ResultExplanation(self._findings, self._row).measures()
        return "   ".join(f"{name} {measures[name]}" for name in _OWN_MEASURES if name in measures)
