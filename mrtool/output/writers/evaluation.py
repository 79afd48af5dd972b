"""An evaluation as a report for a person, as JSON, or as a row for each setting."""

import textwrap
from dataclasses import asdict
from typing import Any

from mrtool.escape import visible
from mrtool.evaluation.figures import FIGURES, SPREAD_STATISTICS
from mrtool.evaluation.grid import varied_settings
from mrtool.evaluation.metrics import Evaluation, Metrics
from mrtool.output.phrases import format_count, settings_text
from mrtool.output.writers.display import align_columns
from mrtool.output.writers.documents import (
    FlatTable,
    json_document,
    json_lines,
    plain_lines,
    rows_text,
)
from mrtool.output.writers.figures import (
    FIGURE_STYLES,
    calibration_lines,
    comparison_rows,
    format_figure,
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
CHOICE_TITLES = {"error_rate": "error rate", "log_loss": "log loss", "mean_cost": "mean cost"}
"""What a person calls each metric that the best setting may be chosen by."""
_OPTIMISM_WARNING = (
    "* The best of {} settings, by {}. Its figures, below, are optimistic, as it was chosen on the "
    "rows that score it."
)
_PROBABILITY_FIGURES = ("log_loss", "auc", "average_precision", "calibration_error")
_BASELINE_COLUMNS = ("accuracy", "log_loss", "auc", "average_precision", "mean_cost")
_MAX_HEADING_LENGTH = 8
_LINE_WIDTH = 80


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
            rows.append([title, format_figure(getattr(evaluation, name), number_format), ""])
    return rows


def class_rows(evaluation: Evaluation) -> list[list[str]]:
    """Return a header, a row for each class, and their weighted average. Names come last."""
    rows = [[*_CLASS_HEADINGS, "Class"]]
    average = ("Weighted average", evaluation.weighted_average)
    for name, metrics in [*evaluation.by_class.items(), average]:
        rows.append([*(format_figure(value, ".3f") for value in metrics.values()), name])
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
    columns = {
        "error": ("error_rate", ".2%"),
        "AUC": ("auc", FIGURE_STYLES["auc"][1]),
        "log loss": ("log_loss", FIGURE_STYLES["log_loss"][1]),
        "recall": ("recall", FIGURE_STYLES["recall"][1]),
        "kappa": ("kappa", ".3f"),
        "cost": ("mean_cost", ".4f"),
        "mean rules": ("mean_rules", ",.1f"),
    }
    if evaluation.mean_cost is None:
        del columns["cost"]
    rows = [[*varied, *columns, ""]]
    for settings, metrics in zip(all_settings, evaluation.grid, strict=True):
        row = [str(settings.get(name, "")) for name in varied]
        row += [format_figure(getattr(metrics, name), style) for name, style in columns.values()]
        rows.append([*row, "*" if evaluation.is_best(metrics) else ""])
    return rows


def _is_optimistic(evaluation: Evaluation, metrics: Metrics) -> bool:
    """Return whether this cell was picked as the best of several, by the rows that score it."""
    return evaluation.optimistic and evaluation.is_best(metrics)


def evaluation_table(evaluation: Evaluation) -> FlatTable:
    """Return a row for each cell of the grid, with the weighted averages of its classes."""
    grid = evaluation.grid
    setting_names = list(dict.fromkeys(name for metrics in grid for name in metrics.settings))
    rows = [
        [
            metrics.learner,
            *(metrics.settings.get(name) for name in setting_names),
            *_flat_metrics(metrics).values(),
            _is_optimistic(evaluation, metrics),
        ]
        for metrics in grid
    ]
    return ["learner", *setting_names, *_flat_metrics(evaluation), "optimistic"], rows


def _flat_metrics(metrics: Metrics) -> dict[str, Any]:
    """`recall` and its kin are weighted averages here, so those of one class have a prefix."""
    names = ["predictions", "accuracy", "error_rate", *_SUMMARY_METRICS]
    cells = {name: getattr(metrics, name) for name in names} | metrics.weighted_average
    cells |= {name: getattr(metrics, name) for name in (*_PROBABILITY_FIGURES, "positive")}
    rates = metrics.by_class.get(metrics.positive or "", {})
    cells |= {f"positive_{name}": rates.get(name) for name in ("recall", "precision")}
    cells |= {f"baseline_{name}": metrics.baseline[name] for name in _BASELINE_COLUMNS}
    cells |= {f"{name}_beat_baseline": one for name, one in metrics.beats_baseline.items()}
    for name in ("accuracy", "log_loss", "auc", "average_precision"):
        cells[f"{name}_sd"] = metrics.spread.get(name, {}).get("sd")
    return cells


def figures_table(metrics: Metrics) -> FlatTable:
    """Return a row for each main figure, with the baseline's and its spread between folds."""
    rows = [
        [
            name,
            getattr(metrics, name),
            metrics.baseline[name],
            *(metrics.spread.get(name, {}).get(statistic) for statistic in SPREAD_STATISTICS),
        ]
        for name in FIGURES
        if name != "mean_cost" or metrics.mean_cost is not None
    ]
    return ["figure", "model", "baseline", *(f"fold_{one}" for one in SPREAD_STATISTICS)], rows


def subject_text(evaluation: Evaluation) -> str:
    """Say which class the main figures are of, and how much of it was found."""
    if evaluation.positive is None:
        return "AUC, precision and recall are means over the classes; --positive picks one."
    positive = evaluation.classes.index(evaluation.positive)
    count = sum(evaluation.confusion[positive])
    found = evaluation.confusion[positive][positive]
    false_alarms = sum(row[positive] for row in evaluation.confusion) - found
    return (
        f"{evaluation.label} = {evaluation.positive} in {count:,} of {evaluation.predictions:,} "
        f"cases ({count / evaluation.predictions:.1%}). The model found {found:,}, with "
        f"{format_count(false_alarms, 'false alarms')}."
    )


def _report_lines(evaluation: Evaluation) -> list[str]:
    """What matters most comes first. Weka's figures, the settings and the notes follow."""
    heading = [f"Predicting {evaluation.label} with {evaluation.learner}: {evaluation.method}"]
    paragraphs = [[*heading, *_wrap(subject_text(evaluation))]]
    if evaluation.optimistic:
        rows = grid_rows(evaluation)
        remark = _OPTIMISM_WARNING.format(len(rows) - 1, CHOICE_TITLES[evaluation.chosen_by])
        paragraphs.append([*align_columns(rows, left=rows[0].index("error")), *_wrap(remark)])
    comparison = comparison_rows(evaluation.figures, evaluation.baseline, evaluation.spread)
    paragraphs += [
        [line for warning in evaluation.warnings for line in _wrap(warning)],
        align_columns(comparison, left=1),
        calibration_lines(evaluation.calibration, evaluation.label, evaluation.positive),
        align_columns(_confusion_rows(evaluation)),
        align_columns(class_rows(evaluation)),
        align_columns(summary_rows(evaluation), left=1),
        [f"Learner {evaluation.learner}: {settings_text(evaluation.settings)}", *evaluation.notes],
    ]
    return [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)][1:]


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(visible(text), _LINE_WIDTH, break_on_hyphens=False)


def _confusion_rows(evaluation: Evaluation) -> list[list[str]]:
    """Return the confusion matrix. Numbers stand in for names that are too long to head columns."""
    headings = names = list(evaluation.classes)
    if max(map(len, names)) > _MAX_HEADING_LENGTH:
        headings = [f"#{number}" for number in range(1, len(names) + 1)]
        names = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    pairs = zip(evaluation.confusion, names, strict=True)
    return [[*headings, "<- predicted as"], *([*map(str, counts), name] for counts, name in pairs)]
