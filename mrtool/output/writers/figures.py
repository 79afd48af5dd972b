"""An evaluation's main figures as rows of text, which the terminal, the TUI and reports share."""

from mrtool.evaluation.figures import Calibration, Figures, Spread
from mrtool.output.writers.display import UNDEFINED, align_columns

FIGURE_STYLES = {
    "auc": ("AUC", ".3f"),
    "average_precision": ("Average precision", ".3f"),
    "log_loss": ("Log loss", ".4f"),
    "calibration_error": ("Calibration error", ".1%"),
    "recall": ("Recall", ".1%"),
    "precision": ("Precision", ".1%"),
    "accuracy": ("Accuracy", ".2%"),
    "mean_cost": ("Mean cost", ".4f"),
}
"""The figures that a person is shown first, each with its title and its format."""
_SHORT_TITLES = {
    "auc": "AUC",
    "average_precision": "Avg precision",
    "log_loss": "Log loss",
    "recall": "Recall",
    "precision": "Precision",
    "accuracy": "Accuracy",
    "mean_cost": "Cost",
}
_LOWER_IS_BETTER = ("log_loss", "calibration_error", "mean_cost")
_FINE_SHARE = 0.0995  # a share under this gets a decimal


def format_figure(value: float | None, number_format: str) -> str:
    return UNDEFINED if value is None else format(value, number_format)


def comparison_rows(figures: Figures, baseline: Figures, spread: Spread) -> list[list[str]]:
    """Return a header, and for each figure the model's, the baseline's, and any range of folds."""
    rows = [["", "Model", "Baseline", "Between folds" if spread else ""]]
    for name, (title, style) in FIGURE_STYLES.items():
        if name == "mean_cost" and figures.get(name) is None:
            continue
        own, other = (format_figure(one.get(name), style) for one in (figures, baseline))
        ends = (format_figure(spread.get(name, {}).get(end), style) for end in ("min", "max"))
        rows.append(
            [
                f"{title} (lower is better)" if name in _LOWER_IS_BETTER else title,
                own,
                "" if name == "calibration_error" else other,
                " to ".join(ends) if name in spread else "",
            ]
        )
    return rows


def comparison_rows_across(figures: Figures, baseline: Figures, spread: Spread) -> list[list[str]]:
    """Return the same in few rows, with a column for each figure, for a screen."""
    sources = {"Model": figures, "Baseline": baseline}
    if spread:
        sources["Fold SD"] = {name: statistics.get("sd") for name, statistics in spread.items()}
    names = [name for name in _SHORT_TITLES if name != "mean_cost" or figures.get(name) is not None]
    rows = [["", *(_SHORT_TITLES[name] for name in names), ""]]
    for title, source in sources.items():
        cells = (format_figure(source.get(name), FIGURE_STYLES[name][1]) for name in names)
        rows.append([title, *cells, ""])
    return rows


def calibration_lines(calibration: Calibration, label: str, positive: str | None) -> list[str]:
    """Return a title, and a column for each band of rows."""
    rows = [
        [name.capitalize(), *(_short_percent(band.get(name, 0)) for band in calibration), ""]
        for name in ("predicted", "observed")
    ]
    title = f"Calibration: {calibration_subject(label, positive)}, in bands of rows"
    return [title, *align_columns(rows, left=1)]


def calibration_subject(label: str, positive: str | None) -> str:
    event = "each row's likeliest class" if positive is None else f"{label} = {positive}"
    return f"the chance of {event}"


def _short_percent(share: float) -> str:
    return f"{share:.1%}" if share < _FINE_SHARE else f"{share:.0%}"
