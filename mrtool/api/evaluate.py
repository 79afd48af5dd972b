"""`evaluate`: score learners by cross-validation or on a test file, or score a saved model."""

import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

from mrtool.api.evaluation_methods import Method, cross_validation, score_on_test, score_saved_model
from mrtool.api.models import load_model, model_digest, paths_with_stores, table_options
from mrtool.api.run import paths_of, refuse_overwrite, run_options_for, start_run
from mrtool.classifier.data.read import read_examples
from mrtool.classifier.model import Model
from mrtool.engine import Runner
from mrtool.errors import UsageError
from mrtool.evaluation.cross_validation import Experiment
from mrtool.evaluation.events import BaselineUnbeaten, EvaluationFinished, EvaluationStarted
from mrtool.evaluation.gates import Gates
from mrtool.evaluation.grid import expand_grid
from mrtool.evaluation.metrics import Evaluation, compute_metrics, roc_curves
from mrtool.evaluation.pooling import Pool, fold_finished
from mrtool.options.classify import DecisionOptions, EvaluationOptions, GateOptions, LabelOptions
from mrtool.options.declare import flag_of, takes_options
from mrtool.options.learners import GRID_OPTIONS, TrainingOptions
from mrtool.options.output import EVALUATION, PREDICTIONS, STDOUT, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.options.values import join_choices
from mrtool.output.delivery import Delivery, open_delivery
from mrtool.output.destination import open_destination
from mrtool.output.formats import Output, choose_format, choose_output, output_path
from mrtool.output.provenance import Provenance
from mrtool.output.render import render_evaluation
from mrtool.readers.inputs import Data

_FOLD_OPTIONS = ("folds", "repeats", "fold_file", "group_column", "time_column")


@takes_options(
    OutputOptions,
    LabelOptions,
    EvaluationOptions,
    TrainingOptions,
    DecisionOptions,
    GateOptions,
    ReadOptions,
    RunOptions,
)
def evaluate(data: Data, **keywords: Any) -> Evaluation:
    """Cross-validate on `data`; or train on it and score on `test`; or score a `model` on it.

    Lists of settings make a grid. If a condition of `require` or `min_accuracy` is missed,
    GateError is raised after the output is written.
    """
    _refuse_unused_options(keywords)
    options = EvaluationOptions.from_keywords(keywords)
    label = LabelOptions.from_keywords(keywords).label
    decision = DecisionOptions.from_keywords(keywords)
    saved = None if options.model is None else load_model(options.model)
    gates = _gates(keywords, options, decision, saved)
    settings = [saved.training] if saved else _grid_of_settings(keywords)
    output = choose_output(OutputOptions.from_keywords(keywords), EVALUATION)
    read_options = table_options({**keywords, "time_column": None})  # which here makes the folds
    provenance = _provenance(data, keywords)
    run_options = run_options_for(data, keywords, provenance)
    inputs = paths_of(data, options.test)
    inputs += paths_with_stores(options.model, decision.costs, options.fold_file)
    in_use = [*inputs, output_path(output), run_options.events, run_options.profile]
    held_out = _predictions_output(options.predictions, in_use)
    with (
        start_run(run_options, inputs, output_path(output)) as runner,
        open_destination(output_path(output), runner.files) as destination,
        _open_predictions(held_out, runner) as delivery,
    ):
        folding = [getattr(options, name) for name in _FOLD_OPTIONS]
        chosen = (settings, label, folding, decision, held_out and held_out.format)
        runner.pin("the settings", lambda: (*chosen, model_digest(saved) if saved else None))
        if saved:
            method = score_saved_model(saved, data, decision, read_options, runner)
        elif options.test is not None:
            examples = read_examples(data, label, read_options, runner)
            method = score_on_test(examples, options.test, decision, read_options)
        else:
            seed = keywords.get("seed") or 0
            method = cross_validation(data, label, options, decision, seed, read_options, runner)

        keeps_models = delivery is not None and len(settings) == 1
        experiment = Experiment(settings, method.decision, method.scoring, keeps_models)
        evaluation, best, pool = _run(method, experiment)
        if delivery:
            models = pool.models or _train_again(method, experiment, best)
            _write_predictions(method, models, delivery, provenance)
        if evaluation.warnings and not (output and output.is_terminal_table):
            runner.emit(BaselineUnbeaten(evaluation.warnings))
        if output and destination:
            curves = partial(roc_curves, pool.tally, method.scoring.classes)
            destination.write([render_evaluation(evaluation, curves, output.format, provenance)])
    gates.check(evaluation)
    return evaluation


def _run(method: Method, experiment: Experiment) -> tuple[Evaluation, TrainingOptions, Pool]:
    """Score every setting. Return the evaluation, with the best setting and what it gathered."""
    schema, runner, settings = method.scored.schema, method.scored.runner, experiment.trainings
    folds, repeats = (method.plan.folds, method.plan.repeats) if method.plan else (0, 1)
    described = [{"learner": one.learner} | one.to_json() for one in settings]
    classes = list(schema.classes)
    runner.emit(
        EvaluationStarted(schema.label, classes, method.description, folds * repeats, described)
    )
    pools = [Pool(method.scoring) for _ in settings]
    for number, results in enumerate(method.run(experiment)):
        for pool, result in zip(pools, results, strict=True):
            pool.add(result)
        if folds:
            runner.emit(fold_finished(*divmod(number, folds), results, pools))
    grid = [
        compute_metrics(pool, schema.classes, setting, repeats)
        for pool, setting in zip(pools, settings, strict=True)
    ]
    evaluation = Evaluation.from_grid(grid, method.description, schema.label, method.scoring)
    best = next(position for position, one in enumerate(grid) if evaluation.is_best(one))
    runner.emit(_finished_event(evaluation, best))
    return evaluation, settings[best], pools[best]


def _finished_event(evaluation: Evaluation, best: int) -> EvaluationFinished:
    return EvaluationFinished(
        error_rates=[one.error_rate for one in evaluation.grid],
        best=best,
        kappa=evaluation.kappa,
        confusion=evaluation.confusion,
        positive=evaluation.positive,
        figures=evaluation.figures,
        baseline=evaluation.baseline,
        spread=evaluation.spread,
        calibration=evaluation.calibration,
        warnings=evaluation.warnings,
    )


def _train_again(method: Method, experiment: Experiment, best: TrainingOptions) -> list[Model]:
    """Return one setting's model of each fold. Those of a whole grid might not fit in memory."""
    alone = replace(experiment, trainings=[best], keeps_models=True)
    return [result.model for [result] in method.run(alone) if result.model]


def _write_predictions(
    method: Method, models: list[Model], delivery: Delivery, provenance: Provenance
) -> None:
    from mrtool.evaluation.held_out import predict_held_out
    from mrtool.output.writers.held_out import HeldOutLayout, held_out_writer

    scored, plan = method.scored, method.plan
    layout = HeldOutLayout(
        scored.schema.classes,
        has_ids=bool(scored.table.plan.id_columns),
        has_repeats=plan is not None and plan.repeats > 1,
    )
    writer = held_out_writer(delivery.format, layout, provenance, delivery.scratch)
    delivery.deliver(partial(predict_held_out, scored, plan, models, writer.encode), writer.chunks)


def _predictions_output(path: str | None, in_use: list[str | None]) -> Output | None:
    if path is None:
        return None
    if path == STDOUT and STDOUT in in_use:
        raise UsageError("--predictions needs a file, unless -o sends the figures to one")
    refuse_overwrite(in_use, path, "--predictions")
    try:
        return Output(path, choose_format(path, None, PREDICTIONS))
    except UsageError:
        suffixes = join_choices(f".{one}".replace("table", "txt") for one in PREDICTIONS.formats)
        raise UsageError(f"--predictions cannot write {path}; end it in {suffixes}") from None


def _open_predictions(
    output: Output | None, runner: Runner
) -> AbstractContextManager[Delivery | None]:
    try:
        return open_delivery(output, runner)
    except UsageError as error:  # whose remedy names -o
        raise UsageError(re.sub(r" -o\b", " --predictions", str(error))) from None


def _gates(
    keywords: Mapping[str, Any],
    options: EvaluationOptions,
    decision: DecisionOptions,
    saved: Model | None,
) -> Gates:
    has_own_costs = saved is not None and saved.costs is not None and saved.class_weight is None
    given = GateOptions.from_keywords(keywords)
    return Gates(
        given.require,
        given.min_accuracy,
        has_folds=saved is None and options.test is None,
        has_costs=decision.costs is not None if decision.has_label_rule else has_own_costs,
    )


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
    refuse("model", [*learner_options, *_FOLD_OPTIONS, "label", "test", "target_recall"])
    refuse("test", _FOLD_OPTIONS)
    refuse("fold_file", ["folds", "repeats", "group_column", "time_column"])
    refuse("time_column", ["repeats", "group_column"])


def _provenance(data: Data, keywords: Mapping[str, Any]) -> Provenance:
    options = [
        *LabelOptions.options(),
        *EvaluationOptions.options(without=["predictions"]),
        *TrainingOptions.grid_options(),
        *DecisionOptions.options(),
        *GateOptions.options(),
        *ReadOptions.options(without=["time_column"]),
    ]
    if keywords.get("test") is not None:
        keywords = {**keywords, "test": paths_of(keywords["test"]) or object()}
    return Provenance("evaluate", paths_of(data) or [object()], options, keywords)
