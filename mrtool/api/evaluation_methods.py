"""The three ways to evaluate: by cross-validation, on a test file, and with a saved model."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mrtool.classifier.costs import cost_matrix, find_class
from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.read import read_examples, read_examples_with_schema
from mrtool.classifier.data.rows import Block, NamedArrays
from mrtool.classifier.decision import resolve_decision, with_decision
from mrtool.classifier.model import Model, tie_break_order
from mrtool.dataset.plan import words_column
from mrtool.engine import Runner
from mrtool.errors import InputError, UsageError
from mrtool.evaluation.column_folds import group_folds, time_folds
from mrtool.evaluation.cross_validation import Experiment, cross_validate
from mrtool.evaluation.folds import FoldPlan, choose_folds
from mrtool.evaluation.pooling import Scored
from mrtool.evaluation.tallies import ScoringSpec, probability_bits
from mrtool.jit import Floats
from mrtool.options.classify import DecisionOptions, EvaluationOptions
from mrtool.options.read import ReadOptions
from mrtool.readers.inputs import Data
from mrtool.readers.sniff.roles import NoColumnError, find_column
from mrtool.readers.sniff.words import simplify


class Method(NamedTuple):
    """A way to evaluate, whose inputs have been read."""

    description: str
    scored: Examples
    plan: FoldPlan | None
    decision: DecisionOptions
    """How each model is to decide its labels, in terms of the classes that it knows."""
    scoring: ScoringSpec
    run: Callable[[Experiment], Iterable[list[Scored]]]
    """It gives for each fold how every setting did. With no `plan` there is one fold."""


def score_saved_model(
    model: Model, data: Data, decision: DecisionOptions, read_options: ReadOptions, runner: Runner
) -> Method:
    """Score a model, which decides its labels as it was trained to, unless `decision` says how."""
    scored = read_examples_with_schema(
        data, model.schema, read_options, runner, is_labelled=True, used=model.used_features
    )
    classes = scored.schema.classes
    decision, costs = _resolve(decision, model.schema.classes, scored)
    model = with_decision(model, decision)
    if costs is None and model.costs is not None and model.class_weight is None:
        costs = cost_matrix({}, classes)
        costs[: len(model.costs), : len(model.costs)] = model.costs
    favours_rare = model.threshold is not None or model.class_weight is not None
    bits = probability_bits(scored.table.rows, len(classes))
    scoring = ScoringSpec(len(classes), model.positive_class, costs, favours_rare, bits)

    def run(experiment: Experiment) -> list[list[Scored]]:
        return [[experiment.score(model, scored.rows())._replace(notes=[])]]

    return Method(f"a saved model on {scored.source}", scored, None, decision, scoring, run)


def score_on_test(
    examples: Examples, test: Data, decision: DecisionOptions, read_options: ReadOptions
) -> Method:
    """Train on some examples, and score on the rows of `test`."""
    runner = examples.runner
    with runner.secondary_input("--test"):
        scored = read_examples_with_schema(
            test, examples.schema, read_options, runner, is_labelled=True, is_test_data=True
        )

    def run(experiment: Experiment) -> list[list[Scored]]:
        return [experiment.run(examples.rows(), scored.rows(), examples.schema)]

    description = f"trained on {examples.source}, and tested on {scored.source}"
    return Method(description, scored, None, *_plan_scoring(examples, scored, decision, 1), run)


def cross_validation(
    data: Data,
    label: str | None,
    options: EvaluationOptions,
    decision: DecisionOptions,
    seed: int,
    read_options: ReadOptions,
    runner: Runner,
) -> Method:
    """Read a table, and assign its rows to folds as the options say."""
    if options.group_column is not None:
        examples, name = _read_with_column(
            data, label, read_options, runner, options.group_column, "--group-column"
        )
        plan = group_folds(examples, name, options, seed)
    elif options.time_column is not None:
        examples, name = _read_with_column(
            data, label, read_options, runner, options.time_column, "--time-column"
        )
        plan = time_folds(examples, name, options)
    else:
        examples = read_examples(data, label, read_options, runner)
        plan = choose_folds(examples, options.folds, options.repeats, seed, options.fold_file)
    decision, scoring = _plan_scoring(examples, examples, decision, plan.repeats)
    run = partial(cross_validate, examples, plan)
    return Method(plan.method, examples, plan, decision, scoring, run)


def _read_with_column(
    data: Data, label: str | None, options: ReadOptions, runner: Runner, wanted: str, flag: str
) -> tuple[Examples, str]:
    """Read a table with the column that its folds follow, and return that column's name too.

    It is read even if it is excluded, or looks like an id. Groups are never a feature, and times
    are one if they would be in training.
    """
    excluded = tuple(one for one in options.exclude_column if simplify(one) != simplify(wanted))
    is_feature = flag == "--time-column" and excluded == options.exclude_column
    options = replace(options, exclude_column=excluded)
    if options.item_column and simplify(wanted) not in map(simplify, options.item_column):
        options = replace(options, item_column=(wanted, *options.item_column))
        is_feature = False
    if not is_feature:  # so that no note offers to make it one
        options = replace(options, keep_column=(*options.keep_column, wanted))
    try:
        examples = read_examples(data, label, options, runner, also_read=(wanted,))
    except NoColumnError as error:
        source, missing, _, present = error.args
        raise NoColumnError(source, wanted, flag, present) if missing == wanted else error from None
    names = [column.name for column in examples.table.attributes.stored]
    if wanted.isdecimal() and wanted not in names:
        raise UsageError(f"{flag} {wanted} is a position; give the column's name")
    name = find_column(examples.source, names, wanted, flag)
    if name == examples.schema.label:
        raise UsageError(f"{flag} {name} is also the label; give --label another column")
    if not is_feature:
        features = {feature.name for feature in examples.schema.features}
        features -= {name, words_column(name)}
        if not features:
            raise InputError(f"{examples.source} has no column but {name} to learn from; add some")
        examples = examples.select(features)
    return examples, name


def _plan_scoring(
    trained: Examples, scored: Examples, decision: DecisionOptions, repeats: int
) -> tuple[DecisionOptions, ScoringSpec]:
    """Settle the positive class from all of the training rows, so that the folds agree on it."""
    known, classes = trained.schema.classes, scored.schema.classes
    decision, costs = _resolve(decision, known, scored)
    if decision.positive is None and len(known) == 2:
        decision = replace(decision, positive=known[_rarest_class(trained)])
    positive = None if decision.positive is None else find_class(decision.positive, classes)
    favours_rare = decision.has_label_rule and costs is None
    bits = probability_bits(scored.table.rows * repeats, len(classes))
    return decision, ScoringSpec(len(classes), positive, costs, favours_rare, bits)


def _resolve(
    decision: DecisionOptions, known: tuple[str, ...], scored: Examples
) -> tuple[DecisionOptions, Floats | None]:
    """Return the decision for the classes that a model knows, and any costs for all classes."""
    if decision.costs is None:
        return resolve_decision(decision, known), None
    classes = scored.schema.classes
    costs = resolve_decision(decision, classes, scored.runner).costs
    own = {actual: {label: costs[actual][label] for label in known} for actual in known}
    return resolve_decision(replace(decision, costs=own), known), cost_matrix(costs, classes)


def _rarest_class(examples: Examples) -> int:
    only_labels = replace(examples, converter=replace(examples.converter, numeric=[], nominal=[]))
    count = partial(_count_classes, len(examples.schema.classes))
    counts = only_labels.rows().aggregate("labels", count)["counts"]
    return int(tie_break_order(examples.schema, counts)[-1])


def _count_classes(classes: int, block: Block, memory_bytes: int) -> NamedArrays:
    return {"counts": np.bincount(block.labels, minlength=classes)}
