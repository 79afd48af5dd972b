"""An evaluation as a report for a person, as JSON, or as a row for each setting."""

from dataclasses import asdict
from typing import Any

from mrtool.evaluation.grid import varied_settings
from mrtool.evaluation.metrics import CLASS_METRICS, Evaluation, Metrics
from mrtool.output.phrases import settings_text
from mrtool.output.writers.display import UNDEFINED, align_columns
from mrtool.output.writers.documents import (
    FlatTable,
    json_document,
    json_lines,
    plain_lines,
    rows_text,
)

_SUMMARY_METRICS = {
    "kappa": ("Kappa", ".4f"),
    "mean_absolute_error": ("Mean absolute error", ".4f"),
    "root_mean_squared_error": ("Root mean squared error", ".4f"),
    "relative_absolute_error": ("Relative absolute error", ".4%"),
    "root_relative_squared_error": ("Root relative squared error", ".4%"),
    "mean_cost": ("Mean cost", ".4f"),
    "mean_rules": ("Mean rules", ",.1f"),
}
"""Each key is a field of `Metrics` and a column of the output. It has a title and a format."""
METRIC_FORMATS = {name: number_format for name, (_, number_format) in _SUMMARY_METRICS.items()}
_CLASS_HEADINGS = ("TP rate", "FP rate", "Precision", "Recall", "F-measure", "ROC area")
_OPTIMISM_WARNING = (
    "* The best of {} settings. Its figures, below, are optimistic, as it was chosen on the rows "
    "that score it."
)


def evaluation_text(evaluation: Evaluation, format_name: str) -> str:
    """Return an evaluation in `table` or in a text format."""
    if format_name == "table":
        return plain_lines(_report_lines(evaluation))
    if format_name == "json":
        return json_document(evaluation)
    if format_name == "jsonl":
        return json_lines(
            asdict(metrics) | {"optimistic": _is_optimistic(evaluation, metrics)}
            for metrics in evaluation.grid
        )
    names, rows = evaluation_table(evaluation)
    spelt = ([*cells, "true" if is_optimistic else "false"] for *cells, is_optimistic in rows)
    return rows_text(names, spelt, format_name)


def summary_rows(evaluation: Evaluation) -> list[list[str]]:
    """Return a row for each overall metric: its title, its value, and any count of rows."""
    correct = evaluation.correct
    predictions = evaluation.predictions
    rows = [
        ["Correct", f"{evaluation.accuracy:.4%}", f"{correct:,} of {predictions:,}"],
        ["Wrong", f"{evaluation.error_rate:.4%}", f"{predictions - correct:,}"],
    ]
    for name, (title, number_format) in _SUMMARY_METRICS.items():
        if name != "mean_cost" or evaluation.mean_cost is not None:
            rows.append([title, _format_metric(getattr(evaluation, name), number_format), ""])
    return rows


def class_rows(evaluation: Evaluation) -> list[list[str]]:
    """Return a header, a row for each class, and their weighted average. Names come last."""
    rows = [[*_CLASS_HEADINGS, "Class"]]
    average = ("Weighted average", evaluation.weighted_average)
    for name, metrics in [*evaluation.by_class.items(), average]:
        rows.append([*(_format_metric(value, ".3f") for value in metrics.values()), name])
    return rows


def grid_settings(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Return the settings of each cell of the grid, with its learner as one of them."""
    return [{"learner": metrics.learner} | metrics.settings for metrics in evaluation.grid]


def grid_rows(evaluation: Evaluation) -> list[list[str]]:
    """Return a header, and a row for each cell of the grid. The last column stars the best.

    Only the settings that differ between cells are shown.
    """
    all_settings = grid_settings(evaluation)
    varied = varied_settings(all_settings)
    has_cost = evaluation.mean_cost is not None
    metric_names = ["error", "kappa", "cost", "rules"] if has_cost else ["error", "kappa", "rules"]
    rows = [[*varied, *metric_names, ""]]
    for settings, metrics in zip(all_settings, evaluation.grid, strict=True):
        row = [str(settings.get(name, "")) for name in varied]
        row += [f"{metrics.error_rate:.2%}", f"{metrics.kappa:.3f}"]
        if has_cost:
            row.append(_format_metric(metrics.mean_cost, ".4f"))
        row += [f"{metrics.mean_rules:,.1f}", "*" if evaluation.is_best(metrics) else ""]
        rows.append(row)
    return rows


def _is_optimistic(evaluation: Evaluation, metrics: Metrics) -> bool:
    """Return whether this cell was picked as the best of several, by the rows that score it."""
    return evaluation.optimistic and evaluation.is_best(metrics)


def _format_metric(value: float | None, number_format: str) -> str:
    return UNDEFINED if value is None else format(value, number_format)


def evaluation_table(evaluation: Evaluation) -> FlatTable:
    """Return a row for each cell of the grid, with the weighted averages of its classes."""
    grid = evaluation.grid
    setting_names = list(dict.fromkeys(name for metrics in grid for name in metrics.settings))
    metric_names = ["predictions", "accuracy", "error_rate", *_SUMMARY_METRICS]
    rows = [
        [
            metrics.learner,
            *(metrics.settings.get(name) for name in setting_names),
            *(getattr(metrics, name) for name in metric_names),
            *metrics.weighted_average.values(),
            _is_optimistic(evaluation, metrics),
        ]
        for metrics in grid
    ]
    names = ["learner", *setting_names, *metric_names, *CLASS_METRICS, "optimistic"]
    return names, rows


def _report_lines(evaluation: Evaluation) -> list[str]:
    lines = [f"Predicting {evaluation.label}: {evaluation.method}"]
    if evaluation.optimistic:
        rows = grid_rows(evaluation)
        grid = align_columns(rows, left=rows[0].index("error"))
        lines += ["", *grid, _OPTIMISM_WARNING.format(len(evaluation.grid)), ""]
    return [
        *lines,
        f"Learner {evaluation.learner}: {settings_text(evaluation.settings)}",
        *evaluation.notes,
        "",
        *align_columns(summary_rows(evaluation), left=1),
        "",
        *align_columns(class_rows(evaluation)),
        "",
        *align_columns(_confusion_rows(evaluation)),
    ]


def _confusion_rows(evaluation: Evaluation) -> list[list[str]]:
    numbers = [str(number) for number in range(1, len(evaluation.classes) + 1)]
    rows = [[*numbers, "<- predicted as"]]
    for counts, number, name in zip(evaluation.confusion, numbers, evaluation.classes, strict=True):
        rows.append([*map(str, counts), f"{number} = {name}"])
    return rows
