"""An evaluation as a report for a person, as JSON, or as a row for each setting."""

from dataclasses import asdict
from typing import Any

from mrtool.escape import visible
from mrtool.evaluation.grid import varied_settings
from mrtool.evaluation.metrics import CLASS_FIGURES, Evaluation, Metrics
from mrtool.output.phrases import settings_text
from mrtool.output.writers.cells import MARKS, aligned, delimited
from mrtool.output.writers.documents import json_document, json_lines

_SUMMARY = {
    "kappa": ("Kappa", ".4f"),
    "mean_absolute_error": ("Mean absolute error", ".4f"),
    "root_mean_squared_error": ("Root mean squared error", ".4f"),
    "relative_absolute_error": ("Relative absolute error", ".4%"),
    "root_relative_squared_error": ("Root relative squared error", ".4%"),
    "mean_cost": ("Mean cost", ".4f"),
    "mean_rules": ("Mean rules", ",.1f"),
}
_CLASS_HEADINGS = ("TP rate", "FP rate", "Precision", "Recall", "F-measure", "ROC area")
_OPTIMISTIC = (
    "* The best of {} settings. Its figures, below, are optimistic, as it was chosen on the rows "
    "that score it."
)


def evaluation_text(found: Evaluation, format_name: str) -> str:
    if format_name == "table":
        return "".join(f"{visible(line)}\n" for line in _report(found))
    if format_name == "json":
        return json_document(found)
    marks = [found.optimistic and found.is_best(one) for one in found.grid]
    if format_name not in MARKS:
        cells = (
            asdict(one) | {"optimistic": mark} for one, mark in zip(found.grid, marks, strict=True)
        )
        return json_lines(cells)
    settings = _settings(found.grid)
    figures = ["predictions", "accuracy", "error_rate", *_SUMMARY]
    rows: list[list[Any]] = [["learner", *settings, *figures, *CLASS_FIGURES, "optimistic"]]
    for one, mark in zip(found.grid, marks, strict=True):
        own = [*map(one.settings.get, settings), *(getattr(one, name) for name in figures)]
        rows.append([one.learner, *own, *one.weighted_average.values(), str(mark).lower()])
    return delimited(rows, format_name)


def _settings(grid: list[Metrics]) -> list[str]:
    return list(dict.fromkeys(name for one in grid for name in one.settings))


def _shown(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def summary_rows(found: Evaluation) -> list[list[str]]:
    wrong = found.predictions - found.correct
    return [
        ["Correct", f"{found.accuracy:.4%}", f"{found.correct:,} of {found.predictions:,}"],
        ["Wrong", f"{found.error_rate:.4%}", f"{wrong:,}"],
    ] + [
        [title, _shown(getattr(found, name), style), ""]
        for name, (title, style) in _SUMMARY.items()
        if name != "mean_cost" or found.mean_cost is not None
    ]


def class_rows(found: Evaluation) -> list[list[str]]:
    """Under a header, with each name last."""
    by_class = [
        [*(_shown(value, ".3f") for value in figures.values()), name]
        for name, figures in [*found.by_class.items(), ("Weighted average", found.weighted_average)]
    ]
    return [[*_CLASS_HEADINGS, "Class"], *by_class]


def _report(found: Evaluation) -> list[str]:
    numbers = [str(number) for number in range(1, len(found.classes) + 1)]
    confusion = [
        [*map(str, row), f"{number} = {name}"]
        for row, number, name in zip(found.confusion, numbers, found.classes, strict=True)
    ]
    return [
        f"Predicting {found.label}: {found.method}",
        *(["", *_grid(found), _OPTIMISTIC.format(len(found.grid)), ""] if found.optimistic else []),
        f"Learner {found.learner}: {settings_text(found.settings)}",
        *found.notes,
        "",
        *aligned(summary_rows(found), left=1),
        "",
        *aligned(class_rows(found)),
        "",
        *aligned([[*numbers, "<- predicted as"], *confusion]),
    ]


def _grid(found: Evaluation) -> list[str]:
    rows = grid_rows(found)
    return aligned(rows, left=rows[0].index("error"))


def grid_rows(found: Evaluation) -> list[list[str]]:
    """A header and a row for each setting, with the settings that differ. A star ends the best."""
    cells = [{"learner": one.learner} | one.settings for one in found.grid]
    varied = varied_settings(cells)
    has_cost = found.mean_cost is not None
    rows = [[*varied, "error", "kappa", *["cost"] * has_cost, "rules", ""]]
    for settings, one in zip(cells, found.grid, strict=True):
        rows.append(
            [str(settings.get(name, "")) for name in varied]
            + [f"{one.error_rate:.2%}", f"{one.kappa:.3f}"]
            + [_shown(one.mean_cost, ".4f")] * has_cost
            + [f"{one.mean_rules:,.1f}", "*" * found.is_best(one)]
        )
    return rows
