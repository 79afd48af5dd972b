"""The report of an evaluation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mrtool.evaluation.grid import Layout
from mrtool.evaluation.metrics import Curve, Evaluation, Metrics
from mrtool.output.html import charts
from mrtool.output.html.page import Chart, Page, Section
from mrtool.output.html.tables import table_of
from mrtool.output.phrases import many, settings_text
from mrtool.output.provenance import Provenance
from mrtool.output.writers.evaluation import class_rows, grid_rows, summary_rows

_MOST_CLASSES, _MOST_GRID_LINES = 60, 60
_CLASSES_IN_HALF = 8
_OPTIMISTIC = (
    "These are the figures of the best of {:,} settings. They are optimistic, as it was chosen on "
    "the rows that score it."
)


def evaluation_page(found: Evaluation, curves: Sequence[Curve | None], origin: Provenance) -> Page:
    """`curves` are those of the best setting, one for each class."""
    tiles = {
        "Accuracy": f"{found.accuracy:.2%}",
        "Error rate": f"{found.error_rate:.2%}",
        "Kappa": f"{found.kappa:.3f}",
        "Mean rules": f"{found.mean_rules:,.1f}",
        "Predictions": f"{found.predictions:,}",
    }
    if found.mean_cost is not None:
        tiles["Mean cost"] = f"{found.mean_cost:.4f}"
    shown = _commonest(found)
    by_class = table_of([[row[-1], *row[:-1]] for row in class_rows(found)], left=1)
    summary = table_of([["figure", "value", "rows"], *summary_rows(found)], left=1)
    sections = [
        _confusion(found, shown),
        _roc(found, {n: curve for n in shown if (curve := curves[n])}),
        *(_grid(found) if found.optimistic else []),
        Section("classes", "By class", "Each class against all the others.", table=by_class),
        Section("figures", "Figures", "Pooled over all predictions.", table=summary),
    ]
    facts = [("Method", found.method), ("Learner", _setting(found))]
    return Page(
        f"Predicting “{found.label}”",
        f"Learner: {found.learner}. Method: {found.method}.",
        tiles,
        sections,
        origin,
        facts + [("Training", note) for note in found.notes],
        [_OPTIMISTIC.format(len(found.grid))] * found.optimistic,
    )


def _setting(one: Metrics) -> str:
    return f"{one.learner}: {settings_text(one.settings)}"


def _commonest(found: Evaluation) -> list[int]:
    """The classes that are drawn, in their own order."""
    rows = np.sum(found.confusion, 1)
    return sorted(np.argsort(-rows, kind="stable")[:_MOST_CLASSES].tolist())


def _limit(found: Evaluation) -> str:
    said = f" Only the commonest {_MOST_CLASSES} of {len(found.classes):,} classes are drawn."
    return said * (len(found.classes) > _MOST_CLASSES)


def _confusion(found: Evaluation, shown: list[int]) -> Section:
    names, is_small = [found.classes[n] for n in shown], len(shown) <= _CLASSES_IN_HALF
    cells = {}
    for row, actual in enumerate(shown):
        rows = max(1, sum(found.confusion[actual]))
        for column, count in enumerate(found.confusion[actual][n] for n in shown):
            tip = charts.hover(
                f"True: {names[row]}",
                f"Predicted: {names[column]}",
                f"{many(count, 'rows')}, {count / rows:.1%} of the true class",
            )
            cells[row, column] = round(count / rows, 4), f"{count:,}" * (is_small or count > 0), tip
    bar = charts.colour_bar("Share of the true class", tickformat=".0%")
    scale = {"colorscale": charts.BLUES, "zmin": 0, "zmax": 1, "colorbar": bar}
    chart = charts.heat_map(names, names, ("True class", "Predicted class"), cells, scale)
    caption = "Counts of rows. Correct predictions are on the diagonal."
    chart = replace(chart, height=max(chart.height, Chart.height))
    return Section(
        "confusion", "Confusion matrix", caption + _limit(found), chart, is_half=is_small
    )


def _roc(found: Evaluation, curves: dict[int, Curve]) -> Section:
    """A few curves are told apart by a legend, and more by a menu."""
    if not curves:
        caption = "There are none, as the rows are all of one class."
        return Section("roc", "ROC curves", caption, is_half=True)
    areas = {n: found.by_class[found.classes[n]]["roc_area"] or 0 for n in curves}
    names = {n: f"{found.classes[n]} (area {areas[n]:.3f})" for n in curves}
    has_menu = len(curves) > len(charts.COLOURS)
    order = sorted(curves, key=areas.__getitem__) if has_menu else list(curves)
    traces = [charts.guide("Chance", [0, 1], [0, 1])]
    caption = "Each class against the rest. The nearer to the top left, the better."
    if has_menu:
        x, y = ([at for one in curves.values() for at in (*one[n], None)] for n in range(2))
        faint = {"line": {"color": "#d5dce3", "width": 1}}
        traces.insert(0, charts.guide("Other classes", x, y) | faint)
        caption += " The menu has the weakest class first."
    traces += [
        charts.line(names[n], *curves[n], 0 if has_menu else position)
        | {"hovertemplate": "%{y:.1%} found, at %{x:.1%} false positives<extra></extra>"}
        for position, n in enumerate(order)
    ]
    rate = {"tickformat": ".0%", "range": [-0.02, 1.02]}
    layout = {
        "xaxis": charts.axis("False positive rate", **rate),
        "yaxis": charts.axis("True positive rate", **rate),
    }
    chart = Chart(traces, layout, choices=[names[n] for n in order if has_menu], menu="Class")
    return Section("roc", "ROC curves", caption + _limit(found), chart, is_half=True)


def _grid(found: Evaluation) -> list[Section]:
    layout = Layout.of([{"learner": one.learner} | one.settings for one in found.grid])
    title, style = ("Error rate", ".1%") if found.mean_cost is None else ("Mean cost", ".3f")
    values = [one.error_rate if one.mean_cost is None else one.mean_cost for one in found.grid]
    best = list(map(found.is_best, found.grid)).index(True)
    order = sorted(range(len(values)), key=lambda n: (n != best, values[n]))
    ranked = [layout.places[n] for n in order]
    rows, columns = (_first_lines([place[n] for place in ranked]) for n in range(2))
    cells = {
        (rows[row], columns[column]): (round(value, 6), format(value, style), _tip(one))
        for (row, column), value, one in zip(layout.places, values, found.grid, strict=True)
        if row in rows and column in columns
    }
    chart = charts.heat_map(
        [layout.rows[n] for n in rows],
        ["n/a" if layout.columns[n] == "-" else layout.columns[n] for n in columns],
        (layout.down, layout.across),
        cells,
        {"colorscale": charts.BLUES, "colorbar": charts.colour_bar(title, tickformat=style)},
    )
    chart.layout["shapes"] = [_outline(rows[ranked[0][0]], columns[ranked[0][1]])]
    caption = f"The {title.lower()} of each setting. Lighter is better, and the best is outlined."
    if len(cells) < len(found.grid):
        caption += f" Only the best rows and columns are drawn: {len(cells):,} of the settings."
    header, *lines = (row[:-1] for row in grid_rows(found))
    table = table_of([header, *(lines[n] for n in order)])
    return [Section("grid", f"Grid of {len(found.grid):,} settings", caption, chart, table)]


def _first_lines(lines: list[int]) -> dict[int, int]:
    """Where each of the first rows or columns to be named is drawn."""
    kept = sorted(list(dict.fromkeys(lines))[:_MOST_GRID_LINES])
    return {line: position for position, line in enumerate(kept)}


def _tip(one: Metrics) -> str:
    figures = f"error {one.error_rate:.2%}, kappa {one.kappa:.3f}, {one.mean_rules:,.1f} rules"
    return charts.hover(_setting(one), figures)


def _outline(row: int, column: int) -> dict[str, object]:
    corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    return {"type": "rect", "line": {"color": charts.COLOURS[4], "width": 3}, **corners}
