"""What a report holds. Text is as the user gave it, except inside a chart's traces and layout."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from mrtool.output.provenance import Provenance

DEFAULT_TABLE_ROWS = 5_000
MAX_TABLE_ROWS = 20_000
DEFAULT_PAGE_ROWS = 25
DEFAULT_CHART_HEIGHT = 420


@dataclass(frozen=True)
class Chart:
    """A Plotly figure. Sizes are in pixels. Under `min_width` it scrolls, and does not shrink."""

    traces: list[dict[str, Any]]
    layout: dict[str, Any]
    height: int = DEFAULT_CHART_HEIGHT
    min_width: int = 0
    menu_choices: list[str] = field(default_factory=list)
    """With any of these, a menu shows one of the last traces at a time. Each has a name here."""
    menu_title: str = ""


class RulesBehind(TypedDict):
    """The rules behind all findings. Those of row `n` run from `offsets[n]` to `offsets[n + 1]`."""

    columns: list[dict[str, Any]]
    offsets: list[int]


@dataclass(frozen=True)
class HtmlTable:
    """The columns come from `tables`. A cell of items holds positions in `names`."""

    columns: list[dict[str, Any]]
    names: list[str] = field(default_factory=list)
    page_rows: int = DEFAULT_PAGE_ROWS
    shortened_note: str = ""
    """If the table lacks some rows, this says so when a search finds nothing."""
    rules_behind: RulesBehind | None = None
    """Only a table of findings has these."""

    @property
    def has_two_sides(self) -> bool:
        """Whether its rows are rules."""
        return sum(column.get("role") == "side" for column in self.columns) == 2

    def script_data(self) -> dict[str, Any]:
        """Return what `assets/tables.js` reads."""
        return vars(self)


@dataclass(frozen=True)
class Network:
    """The network of the table in the section "results". The browser draws it."""

    measures: list[str]
    """The headings of the columns that describe a result in it."""


@dataclass(frozen=True)
class Section:
    """A titled box that may hold a chart, a table and a network. `key` is its id in the HTML."""

    key: str
    title: str
    caption: str
    chart: Chart | None = None
    table: HtmlTable | None = None
    network: Network | None = None
    is_half: bool = False
    """A section of half the width may stand beside another."""
    footnote: str = ""


@dataclass(frozen=True)
class Page:
    """A whole report. `lead` is the sentence under its title."""

    title: str
    lead: str
    tiles: dict[str, str]
    """The headline figures, by their captions."""
    sections: list[Section]
    provenance: Provenance
    facts: list[tuple[str, str]] = field(default_factory=list)
    """These follow the provenance's own facts, under "How it was made"."""
    warnings: list[str] = field(default_factory=list)
