"""The events that an evaluation emits. Their names and fields are those of the log."""

from dataclasses import dataclass, field
from typing import Any

from mrtool.engine import Event


@dataclass(frozen=True)
class EvaluationStarted(Event):
    """Scoring is about to start.

    `folds` counts those of all repeats, and is 0 without cross-validation. Each of the `settings`
    names its `learner` too.
    """

    label: str
    classes: list[str]
    method: str
    folds: int
    settings: list[dict[str, Any]]


@dataclass(frozen=True)
class FoldFinished(Event):
    """A fold has been scored. Repeats and folds count from 1.

    `errors` has, for each setting, how many of the fold's `rows` it got wrong. `confusion` is of
    all folds so far, for the setting that has the fewest errors in them.
    """

    repeat: int
    fold: int
    rows: int
    errors: list[int]
    confusion: list[list[int]] = field(default_factory=list)


@dataclass(frozen=True)
class EvaluationFinished(Event):
    """Every setting has its error rate. The other fields are of the one numbered `best`.

    They are as in `Metrics`, whose main figures are here in `figures`.
    """

    error_rates: list[float]
    best: int
    kappa: float
    confusion: list[list[int]]
    positive: str | None = None
    figures: dict[str, float | None] = field(default_factory=dict)
    baseline: dict[str, float | None] = field(default_factory=dict)
    spread: dict[str, dict[str, float]] = field(default_factory=dict)
    calibration: list[dict[str, float]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BaselineUnbeaten(Event):
    """The model does not clearly beat the baseline, and the figures are not on the terminal."""

    warnings: list[str]
