"""The report of rules or itemsets."""

from collections import Counter
from itertools import islice

import pyarrow as pa

from mrtool.escape import visible
from mrtool.mining.events import MiningFinished
from mrtool.mining.measures import DEFAULT_MEASURES, SIDES, compute_measure
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.html import charts
from mrtool.output.html.network import (
    MAX_LINKS,
    ColourKey,
    NetworkLink,
    links_that_fit,
    network_chart,
)
from mrtool.output.html.page import (
    DEFAULT_TABLE_ROWS,
    MAX_TABLE_ROWS,
    Chart,
    HtmlTable,
    Page,
    Section,
)
from mrtool.output.html.tables import item_column, number_column
from mrtool.output.messages.mining import target_noun
from mrtool.output.phrases import format_count
from mrtool.output.provenance import Provenance
from mrtool.output.writers.display import SIDE_HEADINGS, format_item, format_measure
from mrtool.readers.prepare import InputRead

_MAX_BARS = 20
_MEASURES_EXPLAINED = (
    "Support is the share of baskets with all of a rule's items. Confidence is how often a basket "
    "with the “if” items has the “then” items, and lift is how many times likelier that is than in "
    "any basket."
)


class _ShownResults:
    """The results in a report as Python lists, best first. Their items are positions in `names`.

    `noun` is what the results are called, and `sort` is the measure that orders them, in words.
    """

    def __init__(
        self, results: pa.RecordBatch, result_schema: ResultSchema, noun: str, sort: str
    ) -> None:
        self.noun = noun
        self.sort = sort
        self.rows = range(results.num_rows)
        # A report holds only the names that its results use, so items are numbered afresh.
        positions: dict[int, int] = {}
        self.sides: dict[str, list[list[int]]] = {}
        for side in SIDES[result_schema.kind]:
            self.sides[side] = [
                [positions.setdefault(item, len(positions)) for item in items]
                for items in results[side].to_pylist()
            ]
        self.names = [visible(result_schema.names[item]) for item in positions]
        self._names_in_lists = [format_item(result_schema.names[item]) for item in positions]
        totals = result_schema.totals
        self.values: dict[str, list[float]] = {
            name: compute_measure(name, results, totals).tolist()
            for name in ("count", *result_schema.measures)
        }
        self.texts = {
            name: [format_measure(name, value, totals.baskets) for value in values]
            for name, values in self.values.items()
        }
        self._tooltip_measures = [
            name for name in ("count", *DEFAULT_MEASURES["rules"]) if name in self.values
        ]

    def side_text(self, side: str, row: int) -> str:
        return ", ".join(self._names_in_lists[item] for item in self.sides[side][row])

    def tooltip(self, row: int) -> str:
        sides = [
            f"{SIDE_HEADINGS[side].capitalize()}: {self.side_text(side, row)}"
            for side in self.sides
        ]
        measures = [f"{name} {self.texts[name][row]}" for name in self._tooltip_measures]
        return charts.tooltip(*sides, ", ".join(measures))


def mining_page(
    results: pa.RecordBatch | None, sort: str, result_schema: ResultSchema, provenance: Provenance
) -> Page:
    """Return the report. `results` are the best by the measure `sort`, in order, or else None."""
    summary = provenance.heard(MiningFinished)
    input_read = provenance.heard(InputRead)
    noun = target_noun(summary.target)
    sort = sort.replace("_", " ")
    shown_count = 0
    sections = []
    if results is not None:
        shown_count = results.num_rows
        shown = _ShownResults(results, result_schema, noun, sort)
        is_rules = result_schema.kind == "rules"
        sections = _rule_sections(shown) if is_rules else _itemset_sections(shown)
        sections.append(_table_section(shown))
    tiles = {
        f"{noun.capitalize()} found": f"{summary.found:,}",
        "Shown here": f"{shown_count:,}",
        "Baskets": f"{summary.baskets:,}",
        "Items": f"{input_read.items:,}",
        "Least count": f"{summary.min_count:,}",
    }
    if summary.confidence is not None:
        tiles["Least confidence"] = f"{100 * summary.confidence:g}%"
    return Page(
        title=f"{noun.capitalize()} in {input_read.source}",
        lead=_lead(shown_count, summary.found, noun, sort),
        tiles=tiles,
        sections=sections,
        provenance=provenance,
    )


def _lead(shown: int, found: int, noun: str, sort: str) -> str:
    if not found:
        return f"There are no {noun} at these thresholds. Lower them, or loosen other options."
    if shown == found:
        return f"This report shows everything that was found: {format_count(found, noun)}."
    lead = f"This report shows the best {shown:,} of {format_count(found, noun)} by {sort}."
    if shown < DEFAULT_TABLE_ROWS:
        return lead
    return f"{lead} With --top a report holds up to {MAX_TABLE_ROWS:,}, and other formats hold all."


def _rule_sections(shown: _ShownResults) -> list[Section]:
    antecedents = shown.sides["antecedent"]
    consequents = shown.sides["consequent"]
    lifts = shown.values["lift"]
    links = links_that_fit(
        [
            NetworkLink(antecedents[row], consequents[row], lifts[row], shown.tooltip(row))
            for row in shown.rows[:MAX_LINKS]
        ]
    )
    caption = (
        f"The best {format_count(len(links), 'rules')} by {shown.sort}. Grey lines join a rule's "
        "dot to its “if” items, and arrows point to its “then” items. Click an item to search for "
        "it."
    )
    key = ColourKey("Lift", tick_format="", lowest=min(lifts), highest=max(lifts))
    return [_scatter_section(shown), _network_section(links, shown.names, caption, key)]


def _scatter_section(shown: _ShownResults) -> Section:
    """The best rules are drawn last, so that no other hides them."""
    supports = charts.round_values(reversed(shown.values["support"]))
    confidences = charts.round_values(reversed(shown.values["confidence"]))
    lifts = charts.round_values(reversed(shown.values["lift"]))
    marker = {
        "color": lifts,
        "colorscale": charts.YELLOW_TO_PURPLE,
        "colorbar": charts.colour_bar("Lift"),
        "size": 9 if len(lifts) < 300 else 6,
        "opacity": 0.85,
    }
    trace = {
        "mode": "markers",
        "x": supports,
        "y": confidences,
        "marker": marker,
        "hovertext": [shown.tooltip(row) for row in reversed(shown.rows)],
        "hoverinfo": "text",
    }
    x_axis = charts.amount_axis("Support", supports, is_share=True)
    y_axis = charts.axis("Confidence", tickformat=".3~p")
    # Around a single value, Plotly would choose a range that is no share at all.
    if len(set(confidences)) == 1:
        y_axis["range"] = [0, 1.05]
    if len(set(supports)) == 1:
        x_axis["range"] = [0, min(1.05, 2 * supports[0])]
    chart = Chart([trace], {"xaxis": x_axis, "yaxis": y_axis}, height=480)
    caption = "Rules at the top right are common and reliable. Where dots overlap, the best shows."
    return Section("scatter", "Support against confidence", caption, chart, is_half=True)


def _itemset_sections(shown: _ShownResults) -> list[Section]:
    itemsets = shown.sides["items"]
    supports = shown.values["support"]
    rows_with_several_items = (row for row in shown.rows if len(itemsets[row]) > 1)
    links = links_that_fit(
        [
            NetworkLink(itemsets[row], [], supports[row], shown.tooltip(row))
            for row in islice(rows_with_several_items, MAX_LINKS)
        ]
    )
    caption = (
        f"The best {format_count(len(links), shown.noun)} of two or more items, by {shown.sort}. "
        "Each is a dot, joined to its items. Click an item to search for it."
    )
    return [
        _supports_section(shown),
        _network_section(links, shown.names, caption, ColourKey("Support", tick_format=".3~p")),
        _sizes_section(shown),
    ]


def _supports_section(shown: _ShownResults) -> Section:
    names = [shown.side_text("items", row) for row in shown.rows[:_MAX_BARS]]
    supports = shown.values["support"][:_MAX_BARS]
    texts = shown.texts["support"][:_MAX_BARS]
    chart = charts.bar_chart(names, supports, texts, charts.axis("Support", tickformat=".3~p"))
    caption = f"The best {format_count(len(names), shown.noun)} by {shown.sort}."
    return Section("best", "Support", caption, chart, is_half=True)


def _sizes_section(shown: _ShownResults) -> Section:
    counts_by_size = Counter(map(len, shown.sides["items"]))
    sizes = sorted(counts_by_size)
    names = [format_count(size, "items") for size in sizes]
    counts = [counts_by_size[size] for size in sizes]
    texts = [f"{count:,}" for count in counts]
    chart = charts.bar_chart(names, counts, texts, charts.axis("Itemsets"))
    return Section("sizes", "Sizes", f"Of the {shown.noun} in the table.", chart)


def _network_section(
    links: list[NetworkLink], names: list[str], caption: str, key: ColourKey
) -> Section:
    chart = None
    if links:
        chart = network_chart(links, names, key)
    else:
        caption = "The best results have too few items to draw, or too many."
    return Section("network", "Network of items", caption, chart, is_half=True)


def _table_section(shown: _ShownResults) -> Section:
    columns = [item_column(SIDE_HEADINGS[side], lists) for side, lists in shown.sides.items()]
    columns += [
        number_column(name.replace("_", " "), shown.texts[name], values)
        for name, values in shown.values.items()
    ]
    caption = f"Best first, by {shown.sort}."
    if "lift" in shown.values:
        caption += f" {_MEASURES_EXPLAINED}"
    table = HtmlTable(columns, shown.names)
    return Section("results", shown.noun.capitalize(), caption, table=table)
