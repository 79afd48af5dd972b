"""The report of a comparison."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mrtool.comparison.result import Change, ChangeReport
from mrtool.output.html import charts
from mrtool.output.html.page import DEFAULT_TABLE_ROWS, Chart, HtmlTable, Page, RulesBehind, Section
from mrtool.output.html.tables import item_column, number_column, shortened_note, text_column
from mrtool.output.messages.comparison import outcome_sentences
from mrtool.output.phrases import format_p
from mrtool.output.provenance import Provenance
from mrtool.output.writers.comparison import CHANGE_NAMES
from mrtool.output.writers.comparison_words import ChangeWords

_MAX_BARS = 12
_PIXELS_PER_PAIR = 38
_LABEL_LENGTH = 48


def comparison_page(report: ChangeReport, provenance: Provenance) -> Page:
    """Return the report. Of a long list it shows the strongest changes."""
    words = ChangeWords(report)
    changes = report.shown[:DEFAULT_TABLE_ROWS]
    first = report.segments[0]
    has_one_pair = len(report.segments) == 1 or report.is_mirrored
    tiles = {"Differences": f"{report.summary.found:,}"}
    if has_one_pair:
        title = f"{words.name(first.name)} against {words.name(first.baseline)}"
        for name, baskets in (
            (first.name, first.baskets),
            (first.baseline, first.baseline_baskets),
        ):
            tiles[f"{words.noun.capitalize()} in {words.name(name)}"] = f"{baskets:,}"
    else:
        title = f"What differs by {report.title}"
        tiles["Segments"] = f"{len(report.segments):,}"
    lead = words.verdict()
    if report.summary.found:
        lead = f"{words.evidence(changes[0])}. {outcome_sentences(report.summary)}"

    sections = []
    if drawn := [one for one in changes if one.sign and one.consequent][:_MAX_BARS]:
        sections.append(_chart_section(drawn, words, names_segments=len(report.segments) > 1))
    if changes:
        sections.append(_changes_section(changes, report, words))
    sections.append(_segments_section(report, words))
    return Page(title, lead, tiles, sections, provenance)


def _shares(changes: list[Change]) -> tuple[list[float], list[float]]:
    """Return the confidences in the segments and in their baselines. The sizes have none."""

    def share(change: Change, hits: int, baskets: int) -> float:
        return hits / baskets if baskets and change.consequent else math.nan

    return (
        [share(one, one.hits, one.baskets) for one in changes],
        [share(one, one.baseline_hits, one.baseline_baskets) for one in changes],
    )


def _chart_section(changes: list[Change], words: ChangeWords, *, names_segments: bool) -> Section:
    labels = []
    for change in changes:
        rule = " → ".join(
            ", ".join(side) for side in (change.antecedent, change.consequent) if side
        )
        labels.append(f"{words.name(change.segment.name)}: {rule}" if names_segments else rule)
    first = changes[0].segment
    has_one_baseline = len({change.segment.baseline for change in changes}) == 1
    names = (
        "The segment" if names_segments else words.name(first.name),
        words.name(first.baseline) if has_one_baseline else "The other",
    )
    texts = zip(*map(words.figures, changes), strict=True)
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": charts.label(name),
            "x": [0 if math.isnan(share) else share for share in charts.round_values(shares)],
            "y": list(range(len(changes))),
            "text": list(map(charts.label, figures)),
            "textposition": "outside",
            "cliponaxis": False,
            "hovertext": [charts.tooltip(words.evidence(change)) for change in changes],
            "hoverinfo": "text",
            "marker": {"color": colour},
        }
        for name, shares, figures, colour in zip(
            names, _shares(changes), texts, (charts.BLUE, charts.GREY), strict=True
        )
    ]
    y_axis = charts.name_axis(labels, max_length=_LABEL_LENGTH) | {
        "range": [len(labels) - 0.5, -0.5]
    }
    x_axis = charts.axis(f"Share of {words.noun}", tickformat=".3~p")
    chart = Chart(
        traces,
        {"xaxis": x_axis, "yaxis": y_axis, "showlegend": True},
        height=130 + _PIXELS_PER_PAIR * len(changes),
        min_width=260 + charts.label_pixels(labels, _LABEL_LENGTH),
    )
    caption = f"An item's share of all {words.noun}, or for X → Y, Y's share of those with X."
    return Section("strongest", "The strongest differences", caption, chart)


def _changes_section(changes: list[Change], report: ChangeReport, words: ChangeWords) -> Section:
    positions: dict[str, int] = {}

    def lists(sides: list[list[str]]) -> list[list[int]]:
        return [[positions.setdefault(name, len(positions)) for name in side] for side in sides]

    texts, baseline_texts = zip(*map(words.figures, changes), strict=True)
    shares, baseline_shares = _shares(changes)
    p_values = [change.p for change in changes]
    columns = [
        text_column("segment", (change.segment.name for change in changes)),
        item_column("if", lists([change.antecedent for change in changes]), "side"),
        item_column("then", lists([change.consequent for change in changes]), "side"),
        text_column("change", (CHANGE_NAMES[change.sign] for change in changes)),
        number_column("share", texts, shares, is_share=True),
        number_column("baseline share", baseline_texts, baseline_shares, is_share=True),
        _count_column("count", [change.hits for change in changes]),
        _count_column("baseline count", [change.baseline_hits for change in changes]),
        number_column("p", map(format_p, p_values), p_values),
        text_column("evidence", map(words.evidence, changes), "evidence"),
        item_column("likewise", lists([change.family for change in changes]), "family"),
    ]
    note = shortened_note(len(changes), len(report.changes), "rows", "strongest")
    no_rules_behind = RulesBehind(columns=[], offsets=[0] * (len(changes) + 1))
    table = HtmlTable(columns, list(positions), shortened_note=note, rules_behind=no_rules_behind)
    caption = "Strongest first. A row with no “if” is about one item's share."
    return Section("results", "Differences", caption, table=table)


def _segments_section(report: ChangeReport, words: ChangeWords) -> Section:
    segments = report.segments
    found = Counter(change.segment for change in report.changes if change.sign)
    sizes = [segment.size for segment in segments]
    baseline_sizes = [segment.baseline_size for segment in segments]
    columns = [
        text_column("segment", (segment.name for segment in segments)),
        text_column("baseline", (words.name(segment.baseline) for segment in segments)),
        _count_column(words.noun, [segment.baskets for segment in segments]),
        number_column("size", (f"{size:.1f}" for size in sizes), sizes),
        number_column("baseline size", (f"{size:.1f}" for size in baseline_sizes), baseline_sizes),
        _count_column("differences", [found[segment] for segment in segments]),
    ]
    caption = "A size is the mean number of items. A small segment can show only large differences."
    return Section("segments", "Segments", caption, table=HtmlTable(columns))


def _count_column(heading: str, counts: Sequence[int]) -> dict[str, Any]:
    return number_column(heading, (f"{count:,}" for count in counts), counts)
