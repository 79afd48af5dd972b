"""The options of `classify` and `evaluate`, other than those of the learners."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, ValueType, flag_of, option
from mrtool.options.values import SHARE, SWITCH, path, path_or_object, text, whole_number

BALANCED = "balanced"
LABEL_RULE_OPTIONS = ("class_weight", "costs", "threshold", "target_recall")
"""Each of these says by itself how probabilities become labels, so only one may be given."""
MAX_COST = 1e100
_CLASS_AND_WEIGHT = re.compile(r"(.+?)=\s*([-+.\de]+)\s*(?:,|$)", re.I)


@dataclass(frozen=True)
class LabelOptions(OptionGroup):
    label: str | None = option(text("COLUMN"), "The column to predict. Default: the last.")


@dataclass(frozen=True)
class CostOptions(OptionGroup):
    costs: Any = option(
        path_or_object("FILE"),
        "A CSV matrix of costs, true class by predicted class. The cheapest label is predicted.",
    )


def _parse_class_weight(value: Any, flag: str) -> str | dict[Any, float]:
    """Return BALANCED, or the weights of some classes.

    >>> _parse_class_weight("<=50K=1, >50K=3.5", "--class-weight")
    {'<=50K': 1.0, '>50K': 3.5}
    """
    remedy = f"write {BALANCED}, or weights such as yes=10,no=1"
    if isinstance(value, Mapping):
        pairs = list(value.items())
    elif str(value).strip().lower() == BALANCED:
        return BALANCED
    elif not str(value) or _CLASS_AND_WEIGHT.sub("", str(value)):
        raise UsageError(f"{flag} {value} does not give classes their weights; {remedy}")
    else:
        pairs = [(name.strip(), weight) for name, weight in _CLASS_AND_WEIGHT.findall(str(value))]
    weights: dict[Any, float] = {}
    for name, weight in pairs:
        if name in weights:
            raise UsageError(f"{flag} names {name} twice; give each class one weight")
        try:
            weights[name] = float(weight)
        except (TypeError, ValueError):
            weights[name] = math.nan
        if not 0 < weights[name] <= MAX_COST:
            raise UsageError(f"{flag} needs a number above 0 for {name}, not {weight}; {remedy}")
    return weights


@dataclass(frozen=True)
class DecisionOptions(OptionGroup):
    """How probabilities become labels. None of these changes a probability."""

    SECTION = "The rare class"

    positive: Any = option(
        ValueType("LABEL"), "The class that matters. Default for two classes: the rarer."
    )
    class_weight: str | dict[Any, float] | None = option(
        ValueType("WEIGHTS", _parse_class_weight, choices=(BALANCED,)),
        "How much it matters to find each class: balanced, or weights such as yes=10,no=1.",
    )
    costs: Any = option(
        path_or_object("FILE"),
        "A CSV matrix of costs, true class by predicted class. The cheapest label is predicted.",
    )
    threshold: Fraction | None = option(
        SHARE, "Answer with the positive class when its probability is at least this."
    )
    target_recall: Fraction | None = option(
        SHARE, "Choose the threshold that finds this share of the positive class in new rows."
    )

    @property
    def has_label_rule(self) -> bool:
        """Whether the label is to be other than the most probable class."""
        return any(getattr(self, name) is not None for name in LABEL_RULE_OPTIONS)

    def check(self) -> None:
        given = [flag_of(name) for name in LABEL_RULE_OPTIONS if getattr(self, name) is not None]
        if len(given) > 1:
            raise UsageError(
                f"{given[0]} and {given[1]} each decide the labels; leave out one of them"
            )
        if self.target_recall == 0:
            raise UsageError("--target-recall 0 asks for nothing; give a share such as 80%")


@dataclass(frozen=True)
class LaterDecisionOptions(DecisionOptions):
    """Those that can take the place of a trained model's own. The rest are for training alone."""

    class_weight: None = None
    target_recall: None = None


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
