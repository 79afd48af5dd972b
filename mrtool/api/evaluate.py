"""`evaluate`: score learners by cross-validation or on a test file, or score a saved model."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from mrtool.api.models import load_model, model_digest, paths_with_stores, table_options
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.classifier.costs import read_costs
from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.read import read_examples, read_examples_with_schema
from mrtool.classifier.model import Model
from mrtool.engine import Runner
from mrtool.errors import GateError, UsageError
from mrtool.evaluation.cross_validation import (
    PooledTallies,
    ScoringSpec,
    cross_validate,
    train_and_score,
)
from mrtool.evaluation.events import EvaluationFinished, EvaluationStarted
from mrtool.evaluation.folds import choose_folds
from mrtool.evaluation.grid import expand_grid
from mrtool.evaluation.metrics import Evaluation, compute_metrics, roc_curves
from mrtool.evaluation.tallies import probability_bits
from mrtool.options.classify import (
    AccuracyGateOptions,
    CostOptions,
    EvaluationOptions,
    LabelOptions,
)
from mrtool.options.declare import flag_of, takes_options
from mrtool.options.learners import GRID_OPTIONS, TrainingOptions
from mrtool.options.output import EVALUATION, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.destination import open_destination
from mrtool.output.formats import choose_output, output_path
from mrtool.output.provenance import Provenance
from mrtool.output.render import render_evaluation
from mrtool.readers.inputs import Data

_FOLD_OPTIONS = ("folds", "repeats", "fold_file")


class _Method(NamedTuple):
    """One of the three ways to evaluate. `folds` counts those of all repeats, if there are any."""

    description: str
    scored: Examples
    folds: int
    run: Callable[[ScoringSpec], PooledTallies]


@takes_options(
    OutputOptions,
    LabelOptions,
    EvaluationOptions,
    TrainingOptions,
    CostOptions,
    AccuracyGateOptions,
    ReadOptions,
    RunOptions,
)
def evaluate(data: Data, **keywords: Any) -> Evaluation:
    """Cross-validate on `data`; or train on it and score on `test`; or score a `model` on it.

    Lists of settings make a grid. If the accuracy is under `min_accuracy`, GateError is raised
    after the output is written.
    """
    _refuse_unused_options(keywords)
    options = EvaluationOptions.from_keywords(keywords)
    label = LabelOptions.from_keywords(keywords).label
    costs = CostOptions.from_keywords(keywords).costs
    min_accuracy = AccuracyGateOptions.from_keywords(keywords).min_accuracy
    saved = None if options.model is None else load_model(options.model)
    settings = [saved.training] if saved else _grid_of_settings(keywords)
    output = choose_output(OutputOptions.from_keywords(keywords), EVALUATION)
    read_options = table_options(keywords)
    provenance = _provenance(data, keywords)
    inputs = paths_of(data, options.test)
    inputs += paths_with_stores(options.model, costs, options.fold_file)
    with (
        start_run(
            run_options_for(data, keywords, provenance), inputs, output_path(output)
        ) as runner,
        open_destination(output_path(output), runner.files) as destination,
    ):
        folding = (options.folds, options.repeats, options.fold_file)
        runner.pin(
            "the settings",
            lambda: (settings, label, folding, costs, model_digest(saved) if saved else None),
        )
        if saved:
            method = _score_saved_model(saved, data, read_options, runner)
        else:
            examples = read_examples(data, label, read_options, runner)
            if options.test is not None:
                method = _score_on_test(examples, options.test, settings, read_options, runner)
            else:
                method = _cross_validation(examples, settings, options, keywords.get("seed") or 0)

        schema = method.scored.schema
        classes = schema.classes
        matrix = None if costs is None else read_costs(costs, classes, runner)
        predictions = method.scored.table.rows * options.repeats
        described = [{"learner": one.learner} | one.to_json() for one in settings]
        runner.emit(
            EvaluationStarted(
                schema.label, list(classes), method.description, method.folds, described
            )
        )
        pooled = method.run(
            ScoringSpec(len(classes), matrix, probability_bits(predictions, len(classes)))
        )

        grid = [
            compute_metrics(tally, classes, matrix, one)
            for tally, one in zip(pooled.tallies, settings, strict=True)
        ]
        notes = list(dict.fromkeys(pooled.notes))
        evaluation = Evaluation.from_grid(grid, method.description, schema.label, notes)
        best = next(position for position, one in enumerate(grid) if evaluation.is_best(one))
        error_rates = [one.error_rate for one in grid]
        runner.emit(EvaluationFinished(error_rates, best, evaluation.kappa, evaluation.confusion))
        if output and destination:
            curves = partial(roc_curves, pooled.tallies[best], len(classes))
            destination.write([render_evaluation(evaluation, curves, output.format, provenance)])
    if min_accuracy is not None and evaluation.correct < min_accuracy * evaluation.predictions:
        raise GateError(
            f"the accuracy is {100 * evaluation.accuracy:.6g}%, "
            f"under --min-accuracy {keywords['min_accuracy']}"
        )
    return evaluation


def _score_saved_model(
    model: Model, data: Data, read_options: ReadOptions, runner: Runner
) -> _Method:
    scored = read_examples_with_schema(
        data, model.schema, read_options, runner, is_labelled=True, used=model.used_features
    )

    def run(scoring: ScoringSpec) -> PooledTallies:
        return PooledTallies([scoring.score(model, scored.rows())], [])

    return _Method(f"a saved model on {scored.source}", scored, 0, run)


def _score_on_test(
    examples: Examples,
    test: Data,
    settings: list[TrainingOptions],
    read_options: ReadOptions,
    runner: Runner,
) -> _Method:
    with runner.secondary_input("--test"):
        scored = read_examples_with_schema(
            test, examples.schema, read_options, runner, is_labelled=True, is_test_data=True
        )

    def run(scoring: ScoringSpec) -> PooledTallies:
        return train_and_score(examples.rows(), scored.rows(), examples.schema, settings, scoring)

    return _Method(f"trained on {examples.source}, and tested on {scored.source}", scored, 0, run)


def _cross_validation(
    examples: Examples, settings: list[TrainingOptions], options: EvaluationOptions, seed: int
) -> _Method:
    folds = choose_folds(examples, options.folds, options.repeats, seed, options.fold_file)
    run = partial(cross_validate, examples, settings, folds)
    return _Method(folds.method, examples, folds.folds * folds.repeats, run)


def _grid_of_settings(keywords: Mapping[str, Any]) -> list[TrainingOptions]:
    lists = {name: keywords.get(name) for name in GRID_OPTIONS}
    shared = {
        name: value for name, value in TrainingOptions.select(keywords).items() if name not in lists
    }
    return expand_grid(lists, shared)


def _refuse_unused_options(keywords: Mapping[str, Any]) -> None:
    """Refuse an option that the chosen way of evaluating would ignore."""

    def refuse(name: str, unused: Iterable[str]) -> None:
        if keywords.get(name) is None:
            return
        for other in unused:
            value = keywords.get(other)
            if value is not None and not (isinstance(value, list) and not value):
                raise UsageError(
                    f"{flag_of(other)} has no effect with {flag_of(name)}; leave out one of them"
                )

    learner_options = [one.name for one in TrainingOptions.options()]
    refuse("model", [*learner_options, *_FOLD_OPTIONS, "label", "test"])
    refuse("test", _FOLD_OPTIONS)
    refuse("fold_file", ["folds", "repeats"])


def _provenance(data: Data, keywords: Mapping[str, Any]) -> Provenance:
    options = [
        *LabelOptions.options(),
        *EvaluationOptions.options(),
        *TrainingOptions.grid_options(),
        *CostOptions.options(),
        *AccuracyGateOptions.options(),
        *ReadOptions.options(),
    ]
    if keywords.get("test") is not None:
        keywords = {**keywords, "test": paths_of(keywords["test"]) or object()}
    return Provenance("evaluate", paths_of(data) or [object()], options, keywords)
