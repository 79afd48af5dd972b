"""What a report holds. Text is as the user gave it, except inside a chart's traces and layout."""

from dataclasses import dataclass, field
from typing import Any

from mrtool.output.provenance import Provenance


@dataclass(frozen=True)
class Chart:
    """A Plotly figure. Under `least_width` pixels it scrolls sideways rather than shrinks."""

    traces: list[dict[str, Any]]
    layout: dict[str, Any]
    height: int = 420
    least_width: int = 0
    choices: list[str] = field(default_factory=list)
    """A menu that shows one of the last traces at a time, and has a name for each."""
    menu: str = ""


@dataclass(frozen=True)
class HtmlTable:
    """The columns come from `tables`. Cells of items are positions in `names`."""

    columns: list[dict[str, Any]]
    names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    caption: str
    chart: Chart | None = None
    table: HtmlTable | None = None
    is_half: bool = False
    """Whether it may stand beside another."""


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    tiles: dict[str, str]
    """The headline figures."""
    sections: list[Section]
    origin: Provenance
    facts: list[tuple[str, str]] = field(default_factory=list)
    """Of how it was made, besides those that the origin has."""
    warnings: list[str] = field(default_factory=list)
