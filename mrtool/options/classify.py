"""The options of `classify` and `evaluate`, other than those of the learners."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from mrtool.options.declare import OptionGroup, ValueType, option
from mrtool.options.values import SHARE, SWITCH, path, path_or_object, text, whole_number


@dataclass(frozen=True)
class LabelOptions(OptionGroup):
    label: str | None = option(text("COLUMN"), "The column to predict. Default: the last.")


@dataclass(frozen=True)
class CostOptions(OptionGroup):
    costs: Any = option(
        path_or_object("FILE"),
        "A CSV matrix of costs, true class by predicted class. The cheapest label is predicted.",
    )


@dataclass(frozen=True)
class TrainCommandOptions(LabelOptions):
    updatable: bool = option(
        SWITCH, "Keep the training rows in MODEL.store, for classify update.", default=False
    )
    like: Any = option(
        path_or_object("MODEL"), "Take the columns, cut points and settings from this model."
    )
    trace: bool = option(
        SWITCH, "Show mrmcar's line space, item space and ruleitems.", default=False
    )


@dataclass(frozen=True)
class EvaluationOptions(OptionGroup):
    """Which rows a classifier is scored on. By default it is cross-validated."""

    SECTION = "Method"

    model: Any = option(path_or_object("MODEL"), "Score this saved model on INPUT.")
    test: Any = option(
        ValueType("FILE", is_path=True, is_repeatable=True),
        "Train on INPUT, and score on this file.",
    )
    folds: int = option(
        whole_number(2), "The number of folds of stratified cross-validation.", default=10
    )
    repeats: int = option(
        whole_number(1), "How many times to cross-validate, each time with new folds.", default=1
    )
    fold_file: str | None = option(
        path("FILE"), "One fold number for each row, in place of random folds."
    )


@dataclass(frozen=True)
class AccuracyGateOptions(OptionGroup):
    min_accuracy: Fraction | None = option(
        SHARE, "Exit with status 3 if the accuracy is under this, such as 90%."
    )
