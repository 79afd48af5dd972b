"""From lists of settings to every combination of them."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

from mrtool.classifier.settings import OF_MRMCAR, Training
from mrtool.errors import UsageError

MOST_CELLS = 10_000


def grid_of(lists: dict[str, Any], shared: dict[str, Any]) -> list[Training]:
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
        found.append(Training.from_options(**cell, **shared))
    return list(dict.fromkeys(found))


def _is_mrmcar(learner: str | None) -> bool:
    return str(learner or "mrmcar").lower() == "mrmcar"


def _choices(given: Any) -> list[Any]:
    """One value, several, or text with commas."""
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    split = (one.split(",") if isinstance(one, str) else [one] for one in values)
    return [one.strip() if isinstance(one, str) else one for some in split for one in some] or [
        None
    ]
