"""How a model's probabilities become labels: by class weights, costs or a threshold.

A learner knows nothing of these, so the probabilities stay the true risks. Weighting a class by w
is the same as making it cost w to miss one of its rows (Elkan, 2001), so class weights become
costs. A target for recall becomes a threshold.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from mrtool.classifier.costs import cost_matrix, find_class, read_costs
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import TrainingRows
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.jit import Floats
from mrtool.options.classify import BALANCED, DecisionOptions
from mrtool.readers.sniff.roles import join_names


def resolve_decision(
    options: DecisionOptions, classes: tuple[str, ...], runner: Runner | None = None
) -> DecisionOptions:
    """Check options against a table's classes, so that a mistake is refused before any training.

    In the result, classes are spelt as in `classes`, and costs are a mapping of every pair. A file
    of costs needs `runner`.
    """
    if options.positive is not None:
        positive = _class_named(options.positive, classes, "--positive")
        options = replace(options, positive=positive)
    elif len(classes) != 2 and (options.threshold is not None or options.target_recall):
        flag = "--target-recall" if options.target_recall else "--threshold"
        raise UsageError(
            f"{flag} is for one class; name it with --positive, from {join_names(classes)}"
        )
    if isinstance(options.class_weight, dict):
        given = options.class_weight.items()
        weights = {_class_named(name, classes, "--class-weight"): one for name, one in given}
        if len(weights) < len(given):
            raise UsageError("--class-weight names a class twice; give each class one weight")
        options = replace(options, class_weight=weights)
    if options.costs is not None:
        if runner and isinstance(options.costs, str | os.PathLike):
            matrix = read_costs(options.costs, classes, runner)
        else:
            matrix = cost_matrix(options.costs, classes)
        options = replace(options, costs=_by_names(matrix.tolist(), classes))
    return options


def inherited_decision(
    model: Model, classes: tuple[str, ...], given: DecisionOptions | None = None
) -> DecisionOptions:
    """Return the options with which to learn a model again, from rows that have some classes.

    Any that are `given` now take the place of the model's own.
    """
    given = given or DecisionOptions()
    known = model.schema.classes
    if given.positive is None and model.positive is not None:
        given = replace(given, positive=known[model.positive])
    if given.has_label_rule:
        return given
    if model.class_weight is not None:
        return replace(given, class_weight=model.class_weight)
    if model.target_recall is not None:
        return replace(given, target_recall=Fraction(str(model.target_recall)))
    if model.threshold is not None:
        _refuse_other_positive(model, given)
        return replace(given, threshold=Fraction(model.threshold))
    if model.costs is None:
        return given
    return replace(given, costs=_by_names(_extended_costs(model.costs, len(classes)), classes))


def _extended_costs(costs: tuple[tuple[float, ...], ...], classes: int) -> list[list[float]]:
    """Return a matrix with any new classes at its end, whose errors are on the scale of the others.

    To answer a new class costs as much as the true class's dearest error. To miss one costs as much
    as the cheapest of those.

    >>> _extended_costs(((0, 1), (10, 0)), 3)
    [[0, 1, 1], [10, 0, 10], [1, 1, 0]]
    """
    dearest = [max(row) for row in costs]
    miss = min((cost for cost in dearest if cost > 0), default=1)
    new = range(len(costs), classes)
    return [
        *([*row, *[max(row) or miss] * len(new)] for row in costs),
        *([0 if other == label else miss for other in range(classes)] for label in new),
    ]


def with_decision(
    model: Model, options: DecisionOptions, rows: TrainingRows | EncodedRows | None = None
) -> Model:
    """Return a model that decides its labels as the options say, and else as it did.

    A file of costs must have been read by `resolve_decision`. Only a target for recall needs
    `rows`, which are those that the model learnt from, encoded or not.
    """
    classes = model.schema.classes
    if options.positive is None and model.positive is not None:
        options = replace(options, positive=classes[model.positive])
    options = resolve_decision(options, classes)
    if not options.has_label_rule:
        _refuse_other_positive(model, options)
    if options.positive is not None:
        model = replace(model, positive=classes.index(options.positive))
    if not options.has_label_rule:
        return model
    model = replace(model, threshold=None, costs=None, class_weight=None, target_recall=None)
    if options.class_weight is not None:
        weights = _class_weights(model, options.class_weight)
        model = _with_costs(model, weights[:, None] * (1 - np.eye(len(classes))))
        model = replace(model, class_weight=options.class_weight)
    elif options.costs is not None:
        model = _with_costs(model, cost_matrix(options.costs, classes))
    else:
        # The class is fixed now, since more rows could make the other one the rarer.
        model = replace(model, positive=model.positive_class)
        if options.threshold is not None:
            model = replace(model, threshold=float(options.threshold))
        else:
            from mrtool.classifier.recall import with_target_recall  # it imports the learners

            assert rows is not None
            assert options.target_recall is not None
            model = with_target_recall(model, float(options.target_recall), rows)
    return _with_decided_rules(model)


def overridden(model: Model, options: DecisionOptions, runner: Runner) -> Model:
    """Return a saved model that obeys the options of one run, whose costs may be in a file."""
    if options.costs is not None:
        options = resolve_decision(options, model.schema.classes, runner)
    return with_decision(model, options)


def _class_named(name: Any, classes: tuple[str, ...], flag: str) -> str:
    label = find_class(name, classes)
    if label is None:
        raise UsageError(f"{flag} {name} is not a class; choose from {join_names(classes)}")
    return classes[label]


def _refuse_other_positive(model: Model, options: DecisionOptions) -> None:
    """Refuse to apply a model's threshold to a class that it was not chosen for."""
    if model.threshold is None or model.positive_class is None or options.positive is None:
        return
    classes = model.schema.classes
    if find_class(options.positive, classes) != model.positive_class:
        raise UsageError(
            f"the model's threshold is for {classes[model.positive_class]}; "
            f"give --threshold too, for --positive {options.positive}"
        )


def _by_names(matrix: Any, classes: tuple[str, ...]) -> dict[str, dict[str, float]]:
    rows = (dict(zip(classes, row, strict=True)) for row in matrix)
    return dict(zip(classes, rows, strict=True))


def _class_weights(model: Model, class_weight: str | Mapping[str, float]) -> Floats:
    """Return each class's weight. Balanced weights give every class that has rows the same sum."""
    if isinstance(class_weight, Mapping):
        return np.array([class_weight.get(name, 1.0) for name in model.schema.classes])
    assert class_weight == BALANCED
    counts = np.array(model.class_counts)
    equal_share = counts.sum() / np.count_nonzero(counts)
    return np.where(counts > 0, equal_share / np.maximum(counts, 1), 0.0)


def _with_costs(model: Model, matrix: Floats) -> Model:
    return replace(model, costs=tuple(map(tuple, matrix.tolist())))


def _with_decided_rules(model: Model) -> Model:
    """Give each rule of a decision list the label that it predicts.

    Rules that vote keep their labels, since the votes are the probabilities.
    """
    if model.is_additive or model.training.predict != "single":
        return model
    labels, _ = Predictor(model).rule_outcomes()
    pairs = zip(model.rules, labels.tolist(), strict=True)
    return replace(model, rules=tuple(rule._replace(label=label) for rule, label in pairs))
