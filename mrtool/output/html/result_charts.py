"""The charts in a report of rules, of itemsets, or of pairs that avoid each other."""

from collections import Counter
from dataclasses import replace

from mrtool.output.html import charts
from mrtool.output.html.page import Chart, Section
from mrtool.output.html.shown_results import ShownResults
from mrtool.output.phrases import format_count

_MAX_BARS = 20


def scatter_section(shown: ShownResults) -> Section:
    """Return every rule as a dot. The best are drawn last, so that no other hides them."""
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
    caption = (
        "Every rule in this report, whatever the search. Those at the top right are common and "
        "reliable. Where dots overlap, the best shows."
    )
    return Section("scatter", "Support against confidence", caption, chart)


def supports_section(shown: ShownResults) -> Section:
    """Return a bar for the support of each of the best itemsets."""
    names = [shown.side_text("items", row) for row in shown.rows[:_MAX_BARS]]
    supports = shown.values["support"][:_MAX_BARS]
    texts = shown.texts["support"][:_MAX_BARS]
    chart = charts.bar_chart(names, supports, texts, charts.axis("Support", tickformat=".3~p"))
    caption = f"The best {format_count(len(names), shown.noun)} by {shown.sort}."
    return Section("best", "Support", caption, chart, is_half=True)


def sizes_section(shown: ShownResults) -> Section:
    """Return a bar for the number of itemsets of each size."""
    counts_by_size = Counter(map(len, shown.sides["items"]))
    sizes = sorted(counts_by_size)
    names = [format_count(size, "items") for size in sizes]
    counts = [counts_by_size[size] for size in sizes]
    texts = [f"{count:,}" for count in counts]
    chart = charts.bar_chart(names, counts, texts, charts.axis("Itemsets"))
    return Section("sizes", "Sizes", f"Of the {shown.noun} in this report.", chart, is_half=True)


def shortfall_section(shown: ShownResults) -> Section:
    """Return for each of the best pairs a bar of its count, inside a bar of the expected count."""
    names = [shown.side_text("items", row) for row in shown.rows[:_MAX_BARS]]
    counts, expected = (shown.values[name][:_MAX_BARS] for name in ("count", "expected"))
    texts = [
        f"{shown.texts['count'][row]} against {shown.texts['expected'][row]}"
        for row in shown.rows[:_MAX_BARS]
    ]
    chart = charts.bar_chart(names, expected, texts, charts.axis("Baskets with both"))
    (bars,) = chart.traces
    expected_bars = bars | {"name": "expected", "marker": {"color": charts.GREY}}
    observed_bars = bars | {"name": "observed", "x": counts, "width": 0.45}
    traces = [trace | {"textposition": "none"} for trace in (expected_bars, observed_bars)]
    chart = replace(chart, traces=traces, layout=chart.layout | {"barmode": "overlay"})
    caption = f"The best {format_count(len(names), 'pairs')} by {shown.sort}."
    return Section("shortfall", "Observed against expected", caption, chart)
