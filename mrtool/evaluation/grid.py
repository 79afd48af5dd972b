"""From lists of settings to every combination of them."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from mrtool.errors import UsageError
from mrtool.options.training import OF_MRMCAR, TrainingOptions

MOST_CELLS = 10_000


def grid_of(lists: dict[str, Any], shared: dict[str, Any]) -> list[TrainingOptions]:
    """Settings of `mrmcar` apply to it alone, if it is among several learners."""
    choices = {name: _choices(given) for name, given in lists.items()}
    if (cells := math.prod(map(len, choices.values()))) > MOST_CELLS:
        raise UsageError(f"the lists make {cells:,} settings; give at most {MOST_CELLS:,}")
    has_mrmcar = any(_is_mrmcar(name) for name in choices["learner"])
    found = []
    for values in itertools.product(*choices.values()):
        cell = dict(zip(choices, values, strict=True))
        if has_mrmcar and not _is_mrmcar(cell["learner"]):
            cell |= dict.fromkeys(OF_MRMCAR)
        found.append(TrainingOptions.from_options(**cell, **shared))
    return list(dict.fromkeys(found))


def varied_settings(cells: list[dict[str, Any]]) -> list[str]:
    """The names of the settings that differ, among the cells that have them."""
    names = dict.fromkeys(name for one in cells for name in one)
    return [name for name in names if len({str(one[name]) for one in cells if name in one}) > 1]


class Layout(NamedTuple):
    """A grid as a matrix. One setting goes across, and the others that differ go down."""

    across: str
    down: str
    columns: list[str]
    rows: list[str]
    places: list[tuple[int, int]]
    """The row and the column of each cell."""

    @classmethod
    def of(cls, cells: list[dict[str, Any]]) -> "Layout":
        names = varied_settings(cells)
        sizes = {name: len({str(one.get(name)) for one in cells}) for name in names[1:]}
        across = max(sizes, key=sizes.__getitem__, default="")
        down = [name for name in names if name != across]
        columns: dict[str, int] = {}
        rows: dict[str, int] = {}
        places = [
            (
                rows.setdefault(" ".join(str(one[x]) for x in down if x in one), len(rows)),
                columns.setdefault(str(one.get(across, "-" * bool(across))), len(columns)),
            )
            for one in cells
        ]
        return cls(across, ", ".join(down), list(columns), list(rows), places)


def _is_mrmcar(learner: str | None) -> bool:
    return str(learner or "mrmcar").lower() == "mrmcar"


def _choices(given: Any) -> list[Any]:
    """One value, several, or text with commas."""
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    split = (one.split(",") if isinstance(one, str) else [one] for one in values)
    return [one.strip() if isinstance(one, str) else one for some in split for one in some] or [
        None
    ]
