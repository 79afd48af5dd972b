"""What a report holds. Text is as the user gave it, except inside a chart's traces and layout."""

from dataclasses import dataclass, field
from typing import Any

from mrtool.output.provenance import Provenance

DEFAULT_TABLE_ROWS = 5_000
MAX_TABLE_ROWS = 20_000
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


@dataclass(frozen=True)
class HtmlTable:
    """The columns come from `tables`. A cell of items holds positions in `names`."""

    columns: list[dict[str, Any]]
    names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    """A titled box with a chart, a table, both or neither. `key` is its id in the HTML."""

    key: str
    title: str
    caption: str
    chart: Chart | None = None
    table: HtmlTable | None = None
    is_half: bool = False
    """A section of half the width may stand beside another."""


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
