"""The report of rules or itemsets."""

from collections import Counter
from itertools import islice

import pyarrow as pa

from mrtool.escape import visible
from mrtool.mining.measures import SIDES, measure
from mrtool.mining.miner import MiningFinished, ResultSchema
from mrtool.mining.query.narrowing import THINGS
from mrtool.output.html import charts
from mrtool.output.html.network import MOST_LINKS, NetworkLink, Scale, network, readable
from mrtool.output.html.page import Chart, HtmlTable, Page, Section
from mrtool.output.html.tables import item_column, number_column
from mrtool.output.html.writer import MOST_ROWS, USUAL_ROWS
from mrtool.output.phrases import many
from mrtool.output.provenance import Provenance
from mrtool.output.writers.table import shown_name, shown_number
from mrtool.readers.prepare import InputRead

_HEADINGS = {"antecedent": "If", "consequent": "Then", "items": "Items"}
_MOST_BARS = 20
_MEANINGS = (
    "Support is the share of baskets with all of a rule's items. Confidence is how often a basket "
    "with the “if” items has the “then” items, and lift is how many times likelier that is than in "
    "any basket."
)


class _Best:
    """The results that are shown, best first. Their items are positions in `names`."""

    def __init__(self, results: pa.RecordBatch, legend: ResultSchema) -> None:
        numbers: dict[int, int] = {}
        self.sides = {
            side: [
                [numbers.setdefault(item, len(numbers)) for item in items]
                for items in results[side].to_pylist()
            ]
            for side in SIDES[legend.kind]
        }
        self.names = [visible(legend.names[item]) for item in numbers]
        self._listed = [shown_name(legend.names[item]) for item in numbers]
        self.values: dict[str, list[float]] = {
            name: measure(name, results, legend.totals).tolist()
            for name in ("count", *legend.measures)
        }
        self.texts = {
            name: [shown_number(name, value, legend.totals.baskets) for value in values]
            for name, values in self.values.items()
        }
        self.rows = range(results.num_rows)

    def words(self, side: str, row: int) -> str:
        return ", ".join(self._listed[item] for item in self.sides[side][row])

    def tip(self, row: int) -> str:
        usual = (name for name in ("count", "support", "confidence", "lift") if name in self.texts)
        return charts.hover(
            *(f"{_HEADINGS[side]}: {self.words(side, row)}" for side in self.sides),
            ", ".join(f"{name} {self.texts[name][row]}" for name in usual),
        )


def mining_page(
    results: pa.RecordBatch | None, by: str, legend: ResultSchema, origin: Provenance
) -> Page:
    """`results` are the best by the measure `by`, in order, and None if there are none."""
    summary, read = origin.heard(MiningFinished), origin.heard(InputRead)
    things, by = THINGS.get(summary.target, summary.target), by.replace("_", " ")
    shown = 0 if results is None else results.num_rows
    sections = []
    if results is not None:
        best = _Best(results, legend)
        drawn = _of_rules(best, by) if legend.kind == "rules" else _of_itemsets(best, things, by)
        sections = [*drawn, _table(best, things, by)]
    tiles = {
        f"{things.capitalize()} found": f"{summary.found:,}",
        "Shown here": f"{shown:,}",
        "Baskets": f"{summary.baskets:,}",
        "Items": f"{read.items:,}",
        "Least count": f"{summary.min_count:,}",
    }
    if summary.confidence is not None:
        tiles["Least confidence"] = f"{100 * summary.confidence:g}%"
    title = f"{things.capitalize()} in {read.source}"
    return Page(title, _lead(shown, summary.found, things, by), tiles, sections, origin)


def _lead(shown: int, found: int, things: str, by: str) -> str:
    if not found:
        return f"There are no {things} at these thresholds. Lower them, or loosen other options."
    if shown == found:
        return f"This report shows everything that was found: {many(found, things)}."
    lead = f"This report shows the best {shown:,} of {many(found, things)} by {by}."
    if shown < USUAL_ROWS:
        return lead
    return f"{lead} With --top a report holds up to {MOST_ROWS:,}, and other formats hold all."


def _of_rules(best: _Best, by: str) -> list[Section]:
    (left, right), lift = best.sides.values(), best.values["lift"]
    first = best.rows[:MOST_LINKS]
    links = readable(
        [NetworkLink(left[row], right[row], lift[row], best.tip(row)) for row in first]
    )
    caption = (
        f"The best {many(len(links), 'rules')} by {by}. Grey lines join a rule's dot to its “if” "
        "items, and arrows point to its “then” items. Click an item to search for it."
    )
    scatter = "Rules at the top right are common and reliable. Where dots overlap, the best shows."
    return [
        Section("scatter", "Support against confidence", scatter, _scatter(best), is_half=True),
        _network(links, best, caption, Scale("Lift", "", min(lift), max(lift))),
    ]


def _scatter(best: _Best) -> Chart:
    """The best are drawn last, so that none hides them."""
    support, confidence, lift = (
        charts.rounded(best.values[name][::-1]) for name in ("support", "confidence", "lift")
    )
    marker = {"color": lift, "colorscale": charts.SHADES, "colorbar": charts.colour_bar("Lift")}
    trace = {
        "mode": "markers",
        "x": support,
        "y": confidence,
        "marker": marker | {"size": 9 if len(lift) < 300 else 6, "opacity": 0.85},
        "hovertext": [best.tip(row) for row in reversed(best.rows)],
        "hoverinfo": "text",
    }
    layout = {
        "xaxis": charts.amount_axis("Support", support, is_share=True),
        "yaxis": charts.axis("Confidence", tickformat=".3~p"),
    }
    if len(set(confidence)) == 1:
        layout["yaxis"]["range"] = [0, 1.05]
    if len(set(support)) == 1:
        layout["xaxis"]["range"] = [0, min(1.05, 2 * support[0])]
    return Chart([trace], layout, 480)


def _of_itemsets(best: _Best, things: str, by: str) -> list[Section]:
    itemsets, support, first = best.sides["items"], best.values["support"], best.rows[:_MOST_BARS]
    bars = charts.bars(
        [best.words("items", row) for row in first],
        support[: len(first)],
        best.texts["support"][: len(first)],
        charts.axis("Support", tickformat=".3~p"),
    )
    several = islice((row for row in best.rows if itemsets[row][1:]), MOST_LINKS)
    links = readable(
        [NetworkLink(itemsets[row], [], support[row], best.tip(row)) for row in several]
    )
    caption = (
        f"The best {many(len(links), things)} of two or more items, by {by}. Each is a dot, "
        "joined to its items. Click an item to search for it."
    )
    leaders = f"The best {many(len(first), things)} by {by}."
    return [
        Section("best", "Support", leaders, bars, is_half=True),
        _network(links, best, caption, Scale("Support", ".3~p")),
        Section("sizes", "Sizes", f"Of the {things} in the table.", _sizes(itemsets)),
    ]


def _sizes(itemsets: list[list[int]]) -> Chart:
    sizes, counts = zip(*sorted(Counter(map(len, itemsets)).items()), strict=True)
    names, texts = [many(size, "items") for size in sizes], [f"{count:,}" for count in counts]
    return charts.bars(names, counts, texts, charts.axis("Itemsets"))


def _network(links: list[NetworkLink], best: _Best, caption: str, scale: Scale) -> Section:
    chart = network(links, best.names, scale) if links else None
    caption = caption if links else "The best results have too few items to draw, or too many."
    return Section("network", "Network of items", caption, chart, is_half=True)


def _table(best: _Best, things: str, by: str) -> Section:
    columns = [item_column(_HEADINGS[side].lower(), lists) for side, lists in best.sides.items()]
    columns += [
        number_column(name.replace("_", " "), best.texts[name], values)
        for name, values in best.values.items()
    ]
    caption = f"Best first, by {by}. {_MEANINGS if 'lift' in best.values else ''}".strip()
    return Section("results", things.capitalize(), caption, table=HtmlTable(columns, best.names))
