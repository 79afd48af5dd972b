"""The screen of an evaluation: its folds, confusion matrix and grid, and at the end its figures."""

import math
import textwrap

from rich.text import Text

from mrtool.evaluation.events import EvaluationFinished
from mrtool.output.phrases import format_count
from mrtool.output.writers.display import align_columns
from mrtool.output.writers.figures import calibration_lines, comparison_rows_across
from mrtool.tui.charts import (
    SHADES,
    bar,
    fit,
    heading,
    join_marks,
    line,
    plain,
    progress_line,
    shade,
    side_by_side,
)
from mrtool.tui.screens.run import status_line
from mrtool.tui.screens.watch import WatchScreen
from mrtool.tui.state.evaluation import EvaluationProgress
from mrtool.tui.units import format_short_count, format_time_left

_FOLDS_WIDTH = 29
_FOLD_BAR_WIDTH = 13
_MIN_FOLDS_SHOWN = 10
_MAX_CLASS_NAME_WIDTH = 14
_PREFERRED_COUNT_WIDTH = 8
_GRID_CELL_WIDTH = 10


class EvaluationScreen(WatchScreen):
    """The folds and the confusion matrix are those of the setting that is best so far."""

    def body_lines(self, width: int, height: int) -> list[Text]:
        evaluation = self.run_state.evaluation
        assert evaluation
        top = [self._status_line(evaluation, width), _summary_line(evaluation), Text()]
        bottom = []
        if len(evaluation.start.settings) > 1:
            bottom = [Text(), *_grid_lines(evaluation, width)]
        if (result := evaluation.result) and result.figures:  # which an older log lacks
            top += _figure_lines(result, width)
            title, *bands = calibration_lines(
                result.calibration, evaluation.start.label, result.positive
            )
            bottom += [Text(), plain(title, "bold"), *map(plain, bands)]
        if not evaluation.start.folds:
            return top + _confusion_lines(evaluation, width) + bottom
        if self.run_state.has_ended:
            max_folds = len(evaluation.finished_folds)
        else:
            max_folds = max(_MIN_FOLDS_SHOWN, height - len(top) - len(bottom) - 1)
        folds = _fold_lines(evaluation, max_folds)
        confusion = _confusion_lines(evaluation, width - _FOLDS_WIDTH)
        return top + side_by_side(folds, _FOLDS_WIDTH, confusion) + bottom

    def _status_line(self, evaluation: EvaluationProgress, width: int) -> Text:
        start = evaluation.start
        if self.run_state.has_ended:
            return heading(f"Predicting {start.label}", start.method)
        if not start.folds:
            return status_line(self.run_state, width)
        done = len(evaluation.finished_folds)
        title = f"{done} of {format_count(start.folds, 'folds')}"
        time_left = format_time_left(evaluation.seconds_left(self.run_state.now))
        return progress_line(title, done / start.folds, time_left, width)


def _summary_line(evaluation: EvaluationProgress) -> Text:
    rates = evaluation.error_rates
    if not rates:
        return plain(f"Predicting {evaluation.start.label}: {evaluation.start.method}", "dim")
    remark = f", kappa {evaluation.result.kappa:.3f}" if evaluation.result else " so far"
    if len(rates) > 1:
        remark += f". The best of {len(rates):,} settings (*), so optimistic."
    return line((f"{rates[evaluation.best]:.2%} wrong", "bold"), remark)


def _figure_lines(result: EvaluationFinished, width: int) -> list[Text]:
    """Return any warnings, and the figures beside the baseline's."""
    warnings = textwrap.wrap(" ".join(result.warnings), max(1, width), break_on_hyphens=False)
    rows = comparison_rows_across(result.figures, result.baseline, result.spread)
    header, *figures = align_columns(rows, left=1)
    return [
        *(plain(warning, "bold yellow") for warning in warnings),
        plain(header, "bold"),
        *map(plain, figures),
        Text(),
    ]


def _fold_lines(evaluation: EvaluationProgress, max_folds: int) -> list[Text]:
    """Return a heading, and a bar for the error rate of each of the latest folds."""
    folds = evaluation.finished_folds
    rates = [fold.errors[evaluation.best] / max(1, fold.rows) for fold in folds]
    highest = max([*rates, 1e-9])
    has_repeats = any(fold.repeat > 1 for fold in folds)
    lines = []
    for fold, rate in zip(folds, rates, strict=True):
        name = f"{fold.repeat}.{fold.fold}" if has_repeats else str(fold.fold)
        lines.append(line(f"{name:>5} {rate:6.1%} ", bar(rate / highest, _FOLD_BAR_WIDTH)))
    return [heading(" Fold  wrong"), *lines[-max_folds:]]


def _confusion_lines(evaluation: EvaluationProgress, width: int) -> list[Text]:
    """Return the confusion matrix as counts if they fit, and otherwise as shades."""
    title = heading("Confusion", "true class down, predicted across")
    matrix = evaluation.confusion
    if not matrix:
        return [title]
    classes = evaluation.start.classes
    number_width = len(str(len(classes)))
    name_width = min(_MAX_CLASS_NAME_WIDTH, max(map(len, classes)))
    names = [
        line(f"{number:{number_width}} ", fit(name, name_width), " ")
        for number, name in enumerate(classes, 1)
    ]
    matrix_width = width - name_width - number_width - 2
    largest_count = max(map(max, matrix))
    min_cell_width = max(len(format_short_count(largest_count)), number_width) + 1
    if min_cell_width * len(classes) > matrix_width:
        return [title, *_shaded_matrix(matrix, names, matrix_width)]
    cell_width = max(min_cell_width, min(_PREFERRED_COUNT_WIDTH, matrix_width // len(classes)))
    return [title, *_counted_matrix(matrix, names, cell_width)]


def _shaded_matrix(matrix: list[list[int]], names: list[Text], width: int) -> list[Text]:
    """Return a character for each cell, or for each few cells if even that is too wide."""
    classes_per_cell = math.ceil(len(names) / max(1, width))
    key = "Shares of each row"
    if classes_per_cell > 1:
        key += f", {classes_per_cell} classes a cell"
    lines = [plain(key, "dim")]
    for name, counts in zip(names, matrix, strict=False):
        total = max(1, sum(counts))
        starts = range(0, len(counts), classes_per_cell)
        shares = (sum(counts[start : start + classes_per_cell]) / total for start in starts)
        lines.append(line(name, join_marks(map(shade, shares))))
    return lines


def _counted_matrix(matrix: list[list[int]], names: list[Text], cell_width: int) -> list[Text]:
    numbers = "".join(f"{number:{cell_width}}" for number in range(1, len(names) + 1))
    lines = [line(" " * len(names[0]), (numbers, "dim"))]
    for actual, (name, counts) in enumerate(zip(names, matrix, strict=False)):
        cells = [
            (format_short_count(count).rjust(cell_width), _count_style(count, predicted == actual))
            for predicted, count in enumerate(counts)
        ]
        lines.append(line(name, *cells))
    return lines


def _count_style(count: int, is_correct: bool) -> str:
    if is_correct:
        return "bold green"
    return "red" if count else "dim"


def _grid_lines(evaluation: EvaluationProgress, width: int) -> list[Text]:
    """Return the grid as a heat map. Columns that do not fit go in another block below."""
    layout = evaluation.layout
    cells = _grid_cells(evaluation)
    blank_cell = Text(" " * _GRID_CELL_WIDTH)
    name_width = min(width // 3, max(map(len, [layout.down, *layout.rows])) + 1)
    columns_per_block = max(1, (width - name_width) // _GRID_CELL_WIDTH)
    title = heading("Error of each setting", f"{layout.across} across" if layout.across else "")
    key = line(("low ", "dim"), *SHADES[1:], (" high", "dim"))
    lines = [line(title, "  ", key)]
    for first in range(0, len(layout.columns), columns_per_block):
        columns = range(first, min(first + columns_per_block, len(layout.columns)))
        header = line(fit(layout.down, name_width))
        for column in columns:
            header.append(fit(layout.columns[column], _GRID_CELL_WIDTH - 1, right=True)).append(" ")
        header.stylize("dim")
        lines.append(header)
        for row, name in enumerate(layout.rows):
            row_cells = (cells.get((row, column), blank_cell) for column in columns)
            lines.append(line(fit(name, name_width), *row_cells))
    return lines


def _grid_cells(evaluation: EvaluationProgress) -> dict[tuple[int, int], Text]:
    """Return the shade and the error rate of each setting, by its row and column."""
    rates = evaluation.error_rates
    lowest = min(rates, default=0)
    spread = max(rates, default=0) - lowest
    cells = {}
    for setting, (place, rate) in enumerate(zip(evaluation.layout.places, rates, strict=False)):
        heat = (rate - lowest) / spread if spread > 0 else 0
        mark, style = shade(max(heat, 1e-9))  # even the lowest is shaded
        is_best = setting == evaluation.best
        number = (f"{rate:6.1%}*", "bold") if is_best else (f"{rate:6.1%} ", "")
        cells[place] = line(" ", (2 * mark, style), number)
    return cells
