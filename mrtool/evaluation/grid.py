"""Grid search: from lists of hyperparameters to every combination, and a matrix to show them in.

One combination is a setting. Where a setting is a dict, it has `learner` and the members of
`TrainingOptions.to_json`.
"""

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from mrtool.errors import UsageError
from mrtool.options.learners import MRMCAR_OPTIONS, TrainingOptions
from mrtool.options.values import MAX_NUMBER_CHARACTERS

MAX_GRID_SIZE = 10_000


def expand_grid(lists: dict[str, Any], shared: dict[str, Any]) -> list[TrainingOptions]:
    """Return the distinct settings that some lists of options make, each with the `shared` options.

    If `mrmcar` is among several learners, its own options apply to it alone.

    >>> settings = expand_grid({"learner": "mrmcar,boosted", "support": ["1%", "5%"]}, {"seed": 1})
    >>> [(setting.learner, str(setting.support)) for setting in settings]
    [('mrmcar', '1/100'), ('mrmcar', '1/20'), ('boosted', 'None')]
    """
    choices = {name: _as_list(given) for name, given in lists.items()}
    if "rules" in choices:
        choices["rules"] = list(map(_digits_as_number, choices["rules"]))
    size = math.prod(map(len, choices.values()))
    if size > MAX_GRID_SIZE:
        raise UsageError(f"the lists make {size:,} settings; give at most {MAX_GRID_SIZE:,}")
    has_mrmcar = any(_is_mrmcar(learner) for learner in choices["learner"])
    trainings = []
    for values in itertools.product(*choices.values()):
        options = dict(zip(choices, values, strict=True))
        if has_mrmcar and not _is_mrmcar(options["learner"]):
            options |= dict.fromkeys(MRMCAR_OPTIONS, None)
        trainings.append(TrainingOptions.from_options(**options, **shared))
    return list(dict.fromkeys(trainings))


def varied_settings(settings: list[dict[str, Any]]) -> list[str]:
    """Return the names of the options that differ, among the settings that have them."""
    names = dict.fromkeys(name for setting in settings for name in setting)
    varied = []
    for name in names:
        values = {str(setting[name]) for setting in settings if name in setting}
        if len(values) > 1:
            varied.append(name)
    return varied


class GridLayout(NamedTuple):
    """A grid as a matrix, in which one option goes across and the others that differ go down."""

    across: str
    """The name of the option that goes across, which is empty if at most one option differs."""
    down: str
    """The names of the others, with commas."""
    columns: list[str]
    rows: list[str]
    places: list[tuple[int, int]]
    """The row and the column of each setting."""

    @classmethod
    def from_settings(cls, settings: list[dict[str, Any]]) -> "GridLayout":
        """Send down the first option that differs, and across the other one with most values.

        A setting that lacks the option that goes across is in a column named "-".
        """
        varied = varied_settings(settings)
        sizes = {name: len({str(setting.get(name)) for setting in settings}) for name in varied[1:]}
        across = max(sizes, key=lambda name: sizes[name], default="")
        down = [name for name in varied if name != across]
        columns: dict[str, int] = {}
        rows: dict[str, int] = {}
        places = []
        for setting in settings:
            row = " ".join(str(setting[name]) for name in down if name in setting)
            column = str(setting.get(across, "-")) if across else ""
            rows.setdefault(row, len(rows))
            columns.setdefault(column, len(columns))
            places.append((rows[row], columns[column]))
        return cls(across, ", ".join(down), columns=list(columns), rows=list(rows), places=places)


def _is_mrmcar(learner: str | None) -> bool:
    return str(learner or "mrmcar").lower() == "mrmcar"


def _digits_as_number(value: Any) -> Any:
    """Return digits as their number. Any other text is left for the option to refuse."""
    is_number = isinstance(value, str) and value.isdecimal() and len(value) < MAX_NUMBER_CHARACTERS
    return int(value) if is_number else value


def _as_list(given: Any) -> list[Any]:
    """Return the choices in one value, several, or text with commas. No choices give [None]."""
    is_collection = isinstance(given, Iterable) and not isinstance(given, str)
    values = given if is_collection else [given]
    choices: list[Any] = []
    for value in values:
        if isinstance(value, str):
            choices += [part.strip() for part in value.split(",")]
        else:
            choices.append(value)
    return choices or [None]
