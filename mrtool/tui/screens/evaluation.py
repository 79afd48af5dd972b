"""An evaluation: folds as they finish, the confusion matrix, and the grid as a heat map."""

from rich.text import Text

from mrtool.output.phrases import many
from mrtool.tui.charts import (
    SHADES,
    bar,
    beside,
    fitted,
    heading,
    line,
    marks,
    plain,
    shade,
    short_count,
    time_left,
)
from mrtool.tui.screens.run import progress, status
from mrtool.tui.screens.watch import WatchScreen
from mrtool.tui.state.folds import Folds

_FOLDS_WIDTH, _NAME_WIDTH, _HEAT_WIDTH = 29, 14, 10


class EvaluationScreen(WatchScreen):
    def lines(self, width: int, height: int) -> list[Text]:
        folds = self.story.folds
        assert folds
        top = [self._status(folds, width), _summary(folds), Text()]
        grid = [Text(), *_grid(folds, width)] if folds.start.settings[1:] else []
        if not folds.start.folds:
            return top + _confusion(folds, width) + grid
        room = max(10, height - len(top) - len(grid) - 1)
        room = len(folds.finished) if self.story.has_ended else room
        matrix = _confusion(folds, width - _FOLDS_WIDTH)
        return top + beside(_folds(folds, room), _FOLDS_WIDTH, matrix) + grid

    def _status(self, folds: Folds, width: int) -> Text:
        done, count = len(folds.finished), folds.start.folds
        if self.story.has_ended:
            return heading(f"Predicting {folds.start.label}", folds.start.method)
        if not count:
            return status(self.story, width)
        estimate = time_left(folds.seconds_left(self.story.now))
        return progress(f"{done} of {many(count, 'folds')}", done / count, estimate, width)


def _summary(folds: Folds) -> Text:
    if not folds.error_rates:
        return plain(f"Predicting {folds.start.label}: {folds.start.method}", "dim")
    rate, is_grid = folds.error_rates[folds.best], len(folds.error_rates) > 1
    ending = " so far" if folds.kappa is None else f", kappa {folds.kappa:.3f}"
    best = f". The best of {len(folds.error_rates):,} settings (*), so optimistic." * is_grid
    return line((f"{rate:.2%} wrong", "bold"), ending, best)


def _folds(folds: Folds, room: int) -> list[Text]:
    rates = [one.errors[folds.best] / max(1, one.rows) for one in folds.finished]
    has_repeats = any(one.repeat > 1 for one in folds.finished)
    rows = [
        line(
            f"{f'{one.repeat}.' * has_repeats + str(one.fold):>5} {rate:6.1%} ",
            bar(rate / max(*rates, 1e-9), _FOLDS_WIDTH - 16),
        )
        for one, rate in zip(folds.finished, rates, strict=True)
    ]
    return [heading(" Fold  wrong"), *rows[-room:]]


def _confusion(folds: Folds, width: int) -> list[Text]:
    """With too many classes for their numbers, each cell is a shade, or several cells are."""
    matrix, classes = folds.confusion, folds.start.classes
    title = heading("Confusion", "true class down, predicted across")
    if not matrix:
        return [title]
    name_width = min(_NAME_WIDTH, max(len(name) for name in classes))
    room = width - name_width - len(str(len(classes))) - 2
    cell = max(len(short_count(max(map(max, matrix)))), len(str(len(classes)))) + 1
    labels = [
        line(f"{number:{len(str(len(classes)))}} ", fitted(name, name_width), " ")
        for number, name in enumerate(classes, 1)
    ]
    if cell * len(classes) > room:
        step = -(-len(classes) // max(1, room))
        shares = (
            [sum(row[at : at + step]) / max(1, sum(row)) for at in range(0, len(row), step)]
            for row in matrix
        )
        key = plain(f"Shares of each row{f', {step} classes a cell' * (step > 1)}", "dim")
        return [
            title,
            key,
            *(line(x, marks(map(shade, row))) for x, row in zip(labels, shares, strict=False)),
        ]
    cell = min(8, room // len(classes)) if cell < 8 else cell
    numbers = "".join(f"{number:{cell}}" for number in range(1, len(classes) + 1))
    rows = [title, line(" " * len(labels[0]), (numbers, "dim"))]
    for true, (label, row) in enumerate(zip(labels, matrix, strict=False)):
        styles = ("bold green" if n == true else "red" if x else "dim" for n, x in enumerate(row))
        rows.append(
            line(label, *zip((f"{short_count(x):>{cell}}" for x in row), styles, strict=True))
        )
    return rows


def _grid(folds: Folds, width: int) -> list[Text]:
    """Columns that do not fit go in another block below."""
    layout, rates = folds.layout, folds.error_rates
    low, high = min(rates, default=0), max(rates, default=0)
    cells = {
        place: line(
            " ",
            _heat((rate - low) / (high - low) if high > low else 0),
            (f"{rate:6.1%}{'*' if number == folds.best else ' '}", "bold" * (number == folds.best)),
        )
        for number, (place, rate) in enumerate(zip(layout.places, rates, strict=False))
    }
    label_width = min(width // 3, max(map(len, [layout.down, *layout.rows])) + 1)
    across = max(1, (width - label_width) // _HEAT_WIDTH)
    key = line(("low ", "dim"), *SHADES[1:], (" high", "dim"))
    lines = [
        line(
            heading("Error of each setting", f"{layout.across} across" * bool(layout.across)),
            "  ",
            key,
        )
    ]
    for first in range(0, len(layout.columns), across):
        columns = range(first, min(first + across, len(layout.columns)))
        names = (line(fitted(layout.columns[x], _HEAT_WIDTH - 1, right=True), " ") for x in columns)
        lines.append(line(fitted(layout.down, label_width), *names))
        lines[-1].stylize("dim")
        for row, name in enumerate(layout.rows):
            own = (cells.get((row, column), Text(" " * _HEAT_WIDTH)) for column in columns)
            lines.append(line(fitted(name, label_width), *own))
    return lines


def _heat(fraction: float) -> tuple[str, str]:
    mark, style = shade(max(fraction, 1e-9))
    return 2 * mark, style
