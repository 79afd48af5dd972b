"""The report of an evaluation: its figures beside the baseline's, its charts, and any grid."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mrtool.evaluation.grid import GridLayout
from mrtool.evaluation.metrics import Evaluation, Metrics, RocCurve
from mrtool.output.html import charts
from mrtool.output.html.charts import HeatCell
from mrtool.output.html.page import DEFAULT_CHART_HEIGHT, Chart, Page, Section
from mrtool.output.html.tables import table_from_rows
from mrtool.output.phrases import format_count, settings_text
from mrtool.output.provenance import Provenance
from mrtool.output.writers.evaluation import (
    CHOICE_TITLES,
    class_rows,
    grid_rows,
    grid_settings,
    subject_text,
    summary_rows,
)
from mrtool.output.writers.figures import (
    FIGURE_STYLES,
    calibration_subject,
    comparison_rows,
    format_figure,
)

_MAX_CLASSES = 60
_MAX_CLASSES_AT_HALF_WIDTH = 8
_MAX_GRID_SIDE = 60
_BAND_TOOLTIP = "%{customdata:,} rows: %{x:.1%} predicted, %{y:.1%} observed<extra></extra>"
_OPTIMISM_WARNING = (
    "These are the figures of the best of {:,} settings. They are optimistic, as it was chosen on "
    "the rows that score it."
)


def evaluation_page(
    evaluation: Evaluation, curves: Sequence[RocCurve | None], provenance: Provenance
) -> Page:
    """Return the report. `curves` has the ROC curve of each class, for the best setting."""
    labels = _commonest_labels(evaluation)
    drawn_curves = {label: curve for label in labels if (curve := curves[label])}
    sections = [
        _baseline_section(evaluation),
        _calibration_section(evaluation),
        _confusion_section(evaluation, labels),
        _roc_section(evaluation, drawn_curves),
    ]
    warnings = list(evaluation.warnings)
    if evaluation.optimistic:
        sections.append(_grid_section(evaluation))
        warnings.insert(0, _OPTIMISM_WARNING.format(len(evaluation.grid)))
    facts = [("Method", evaluation.method), ("Learner", _learner_text(evaluation))]
    facts += [("Training", note) for note in evaluation.notes]
    return Page(
        title=f"Predicting “{evaluation.label}”",
        lead=f"{subject_text(evaluation)} Learner: {evaluation.learner}. "
        f"Method: {evaluation.method}.",
        tiles=_tiles(evaluation),
        sections=sections + _table_sections(evaluation),
        provenance=provenance,
        facts=facts,
        warnings=warnings,
    )


def _tiles(evaluation: Evaluation) -> dict[str, str]:
    tiles = {}
    for name in ("auc", "average_precision", "log_loss", "accuracy"):
        title, style = FIGURE_STYLES[name]
        tiles[title] = format_figure(evaluation.figures[name], style)
    tiles |= {
        "Baseline accuracy": format_figure(evaluation.baseline["accuracy"], ".2%"),
        "Mean rules": f"{evaluation.mean_rules:,.1f}",
    }
    if evaluation.mean_cost is not None:
        tiles["Mean cost"] = f"{evaluation.mean_cost:.4f}"
    return tiles


def _baseline_section(evaluation: Evaluation) -> Section:
    header, *rows = comparison_rows(evaluation.figures, evaluation.baseline, evaluation.spread)
    table = table_from_rows([["Figure", *header[1:]], *rows], left=1)
    caption = "The baseline ignores every column, and gives all rows one label and the base rate."
    return Section("baseline", "Against the baseline", caption, table=table, is_half=True)


def _calibration_section(evaluation: Evaluation) -> Section:
    bands = evaluation.calibration
    predicted, observed = ([band[name] for band in bands] for name in ("predicted", "observed"))
    highest = min(1, 1.1 * max(*predicted, *observed)) or 1
    trace = charts.line_trace("Model", predicted, observed, 0) | {
        "mode": "lines+markers",
        "customdata": [band["rows"] for band in bands],
        "hovertemplate": _BAND_TOOLTIP,
    }
    share = {"tickformat": ".1~%", "range": [-0.02 * highest, 1.02 * highest]}
    layout = {"xaxis": charts.axis("Predicted", **share), "yaxis": charts.axis("Observed", **share)}
    chart = Chart([charts.reference_trace("True risks", [0, 1], [0, 1]), trace], layout)
    subject = calibration_subject(evaluation.label, evaluation.positive)
    caption = f"Bands of rows, by {subject}. The nearer to the diagonal, the better."
    return Section("calibration", "Calibration", caption, chart, is_half=True)


def _table_sections(evaluation: Evaluation) -> list[Section]:
    names_first = [[name, *metrics] for *metrics, name in class_rows(evaluation)]
    by_class = table_from_rows(names_first, left=1)
    summary = table_from_rows([["figure", "value", "rows"], *summary_rows(evaluation)], left=1)
    return [
        Section("classes", "By class", "Each class against all the others.", table=by_class),
        Section("figures", "Figures", "Pooled over all predictions.", table=summary),
    ]


def _learner_text(metrics: Metrics) -> str:
    return f"{metrics.learner}: {settings_text(metrics.settings)}"


def _commonest_labels(evaluation: Evaluation) -> list[int]:
    """Return the classes that are drawn, in their own order."""
    rows = np.sum(evaluation.confusion, 1)
    return sorted(np.argsort(-rows, kind="stable")[:_MAX_CLASSES].tolist())


def _omitted_classes_remark(evaluation: Evaluation) -> str:
    if len(evaluation.classes) <= _MAX_CLASSES:
        return ""
    return f" Only the commonest {_MAX_CLASSES} of {len(evaluation.classes):,} classes are drawn."


def _confusion_section(evaluation: Evaluation, labels: list[int]) -> Section:
    names = [evaluation.classes[label] for label in labels]
    is_small = len(labels) <= _MAX_CLASSES_AT_HALF_WIDTH
    cells = {}
    for row, actual in enumerate(labels):
        class_size = max(1, sum(evaluation.confusion[actual]))
        for column, predicted in enumerate(labels):
            count = evaluation.confusion[actual][predicted]
            share = count / class_size
            tooltip = charts.tooltip(
                f"True: {names[row]}",
                f"Predicted: {names[column]}",
                f"{format_count(count, 'rows')}, {share:.1%} of the true class",
            )
            text = f"{count:,}" if is_small or count > 0 else ""
            cells[row, column] = HeatCell(round(share, 4), text, tooltip)
    key = charts.colour_bar("Share of the true class", tickformat=".0%")
    chart = charts.heat_map(
        cells,
        rows=names,
        columns=names,
        rows_title="True class",
        columns_title="Predicted class",
        colour_scale={"colorscale": charts.BLUES, "zmin": 0, "zmax": 1, "colorbar": key},
    )
    chart = replace(chart, height=max(chart.height, DEFAULT_CHART_HEIGHT))
    caption = "Counts of rows. Correct predictions are on the diagonal."
    caption += _omitted_classes_remark(evaluation)
    return Section("confusion", "Confusion matrix", caption, chart, is_half=is_small)


def _roc_section(evaluation: Evaluation, curves: dict[int, RocCurve]) -> Section:
    """A few curves are told apart by a legend, and more are picked from a menu."""
    if not curves:
        caption = "There are none, as the rows are all of one class."
        return Section("roc", "ROC curves", caption, is_half=True)
    classes = evaluation.classes
    areas = {label: evaluation.by_class[classes[label]]["roc_area"] or 0 for label in curves}
    names = {label: f"{classes[label]} (area {areas[label]:.3f})" for label in curves}
    caption = "Each class against the rest. The nearer to the top left, the better."
    chance = charts.reference_trace("Chance", [0, 1], [0, 1])
    if len(curves) <= len(charts.COLOURS):
        menu_choices = []
        traces = [chance]
        for number, (label, curve) in enumerate(curves.items()):
            traces.append(_roc_trace(names[label], curve, number))
    else:
        weakest_first = sorted(curves, key=lambda label: areas[label])
        menu_choices = [names[label] for label in weakest_first]
        traces = [_background_trace(curves.values()), chance]
        traces += [_roc_trace(names[label], curves[label], 0) for label in weakest_first]
        caption += " The menu has the weakest class first."
    rate = {"tickformat": ".0%", "range": [-0.02, 1.02]}
    layout = {
        "xaxis": charts.axis("False positive rate", **rate),
        "yaxis": charts.axis("True positive rate", **rate),
    }
    chart = Chart(traces, layout, menu_choices=menu_choices, menu_title="Class")
    caption += _omitted_classes_remark(evaluation)
    return Section("roc", "ROC curves", caption, chart, is_half=True)


def _roc_trace(name: str, curve: RocCurve, number: int) -> dict[str, Any]:
    trace = charts.line_trace(name, curve.false_positive_rates, curve.true_positive_rates, number)
    trace["hovertemplate"] = "%{y:.1%} found, at %{x:.1%} false positives<extra></extra>"
    return trace


def _background_trace(curves: Iterable[RocCurve]) -> dict[str, Any]:
    """Return all of the curves as one faint, broken line."""
    x: list[float | None] = []
    y: list[float | None] = []
    for curve in curves:
        x += [*curve.false_positive_rates, None]
        y += [*curve.true_positive_rates, None]
    return charts.reference_trace("Other classes", x, y, colour="#d5dce3")


def _grid_section(evaluation: Evaluation) -> Section:
    """Settings are compared by the metric that chose the best."""
    grid = evaluation.grid
    loss_name = CHOICE_TITLES[evaluation.chosen_by].capitalize()
    number_format = ".1%" if evaluation.chosen_by == "error_rate" else ".3f"
    losses = [getattr(metrics, evaluation.chosen_by) for metrics in grid]
    best = next(cell for cell, metrics in enumerate(grid) if evaluation.is_best(metrics))
    best_first = sorted(range(len(grid)), key=lambda cell: (cell != best, losses[cell]))
    chart, drawn = _grid_chart(evaluation, best_first, loss_name, number_format)
    caption = (
        f"The {loss_name.lower()} of each setting. Lighter is better, and the best is outlined."
    )
    if drawn < len(grid):
        caption += f" Only the best rows and columns are drawn: {drawn:,} of the settings."
    header, *rows = (row[:-1] for row in grid_rows(evaluation))  # the best is first, not starred
    table = table_from_rows([header, *(rows[cell] for cell in best_first)])
    return Section("grid", f"Grid of {len(grid):,} settings", caption, chart, table)


def _grid_chart(
    evaluation: Evaluation, best_first: list[int], loss_name: str, number_format: str
) -> tuple[Chart, int]:
    """Return the heat map of a grid, and how many of the settings it shows."""
    layout = GridLayout.from_settings(grid_settings(evaluation))
    places = [layout.places[cell] for cell in best_first]
    rows = _drawn_positions(row for row, _ in places)
    columns = _drawn_positions(column for _, column in places)
    cells = {}
    for (row, column), metrics in zip(layout.places, evaluation.grid, strict=True):
        if row in rows and column in columns:
            loss = getattr(metrics, evaluation.chosen_by)
            cell = HeatCell(round(loss, 6), format(loss, number_format), _grid_tooltip(metrics))
            cells[rows[row], columns[column]] = cell
    column_names = [layout.columns[column] for column in columns]
    key = charts.colour_bar(loss_name, tickformat=number_format)
    chart = charts.heat_map(
        cells,
        rows=[layout.rows[row] for row in rows],
        columns=["n/a" if name == "-" else name for name in column_names],
        rows_title=layout.down,
        columns_title=layout.across,
        colour_scale={"colorscale": charts.BLUES, "colorbar": key},
    )
    best_row, best_column = places[0]
    chart.layout["shapes"] = [_outline(rows[best_row], columns[best_column])]
    return chart, len(cells)


def _drawn_positions(best_first: Iterable[int]) -> dict[int, int]:
    """Return where each of the best rows, or columns, is drawn. They keep their own order."""
    drawn = sorted(list(dict.fromkeys(best_first))[:_MAX_GRID_SIDE])
    return {index: position for position, index in enumerate(drawn)}


def _grid_tooltip(metrics: Metrics) -> str:
    return charts.tooltip(
        _learner_text(metrics),
        f"error {metrics.error_rate:.2%}, log loss {metrics.log_loss:.4f}, "
        f"{metrics.mean_rules:,.1f} rules",
    )


def _outline(row: int, column: int) -> dict[str, object]:
    corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    return {"type": "rect", "line": {"color": charts.VERMILION, "width": 3}, **corners}
