"""What an evaluation tells its listeners."""

from dataclasses import dataclass, field
from typing import Any

from mrtool.engine import Event


@dataclass(frozen=True)
class EvaluationStarted(Event):
    """`folds` counts those of all repeats. Each of the `settings` has its `learner` too."""

    label: str
    classes: list[str]
    method: str
    folds: int
    settings: list[dict[str, Any]]


@dataclass(frozen=True)
class FoldFinished(Event):
    """`errors` has, for each setting, how many of the fold's `rows` it got wrong.

    `confusion` is of all folds so far, for the setting that has the fewest errors in them.
    """

    repeat: int
    fold: int
    rows: int
    errors: list[int]
    confusion: list[list[int]] = field(default_factory=list)


@dataclass(frozen=True)
class EvaluationFinished(Event):
    """There is an error rate for each setting. The other figures are of the `best`."""

    error_rates: list[float]
    best: int
    kappa: float
    confusion: list[list[int]]
