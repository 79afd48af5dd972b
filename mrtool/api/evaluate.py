"""Evaluating learners by cross-validation or on held-out rows, and evaluating a saved model."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias, Unpack

from mrtool.api.mine import choose_output, heard_by, origin_of
from mrtool.api.predict import hash_of, load_model, paths_among
from mrtool.api.run import Options, running, split_options
from mrtool.classifier.costs import Costs, read_costs
from mrtool.classifier.data.read import read_examples, read_under
from mrtool.classifier.data.rows import Arrays
from mrtool.classifier.model import Model
from mrtool.errors import GateError, UsageError
from mrtool.evaluation.cross_validation import Pooled, Scoring, cross_validate, train_and_score
from mrtool.evaluation.events import EvaluationFinished, EvaluationStarted
from mrtool.evaluation.folds import choose_folds
from mrtool.evaluation.grid import grid_of
from mrtool.evaluation.metrics import Evaluation, figures_of, roc_curves
from mrtool.evaluation.tallies import score_bits
from mrtool.options.values import Share, parse_share, require_at_least
from mrtool.output.destination import Destination
from mrtool.output.provenance import Provenance
from mrtool.output.writers.documents import check_report_format
from mrtool.output.writers.evaluation import evaluation_text
from mrtool.readers.prepare import Data, PathLike, input_paths

__all__ = ["Evaluation", "evaluate"]
_Words: TypeAlias = str | Sequence[str] | None
_Shares: TypeAlias = Share | Sequence[Share] | None


def evaluate(
    data: Data,
    *,
    label: str | int | None = None,
    model: PathLike | Model | None = None,
    test: Data | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    fold_file: PathLike | None = None,
    seed: int | None = None,
    learner: _Words = None,
    support: _Shares = None,
    confidence: _Shares = None,
    rank: _Words = None,
    match: _Words = None,
    predict: _Words = None,
    max_length: int | None = None,
    rules: int | None = None,
    costs: Costs | None = None,
    min_accuracy: Share | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Cross-validate on `data`; or train on it and score on `test`; or score a `model` on it.

    Lists of settings make a grid. Under `min_accuracy`, GateError is raised after the output is
    written.
    """
    lists = {"learner": learner, "support": support, "confidence": confidence}
    lists |= {"rank": rank, "match": match, "predict": predict}
    limits = {"max_length": max_length, "rules": rules, "seed": seed}
    folding = {"folds": folds, "repeats": repeats, "fold_file": fold_file}
    _refuse_clashes("model", model, lists | limits | folding | {"label": label, "test": test})
    _refuse_clashes("test", test, folding)
    _refuse_clashes("fold_file", fold_file, {"folds": folds, "repeats": repeats})
    require_at_least(folds, 2, "--folds")
    require_at_least(repeats, 1, "--repeats")
    saved = None if model is None else load_model(model)
    trainings = [saved.training] if saved else grid_of(lists, limits)
    bar = None if min_accuracy is None else parse_share(min_accuracy, "--min-accuracy")
    held_out = None if test is None else input_paths(test) or object()
    asked = {"label": label, "model": model, "test": held_out} | folding | lists | limits
    asked |= {"costs": costs, "min_accuracy": min_accuracy}
    origin = origin_of("evaluate", data, asked, options)
    path, format = choose_output(output, format)
    reading, run_options = split_options(heard_by(origin, options), data)
    check_report_format(format, "an evaluation", "html")
    inputs = [path for one in (data, test) if one is not None for path in input_paths(one) or []]
    with (
        running([*inputs, *paths_among(model, costs, fold_file)], path, **run_options) as runner,
        nullcontext() if path is None else Destination(path, runner.files) as destination,
    ):
        runner.pin(
            "the settings", lambda: (trainings, label, folding, costs, saved and hash_of(saved))
        )
        if saved:
            scored = examples = read_under(data, saved.heading, reading, runner, is_labelled=True)
        else:
            scored = examples = read_examples(
                data, None if label is None else str(label), reading, runner
            )
        if test is not None:
            with runner.secondary_input("--test"):
                scored = read_under(test, examples.heading, reading, runner, is_labelled=True)
        classes = scored.heading.classes
        matrix = None if costs is None else read_costs(costs, classes, runner)
        scoring = Scoring(
            len(classes), matrix, score_bits(scored.table.rows * (repeats or 1), len(classes))
        )
        if saved:
            method, dealt = f"a saved model on {scored.source}", None
        elif test is not None:
            method, dealt = f"trained on {examples.source}, and tested on {scored.source}", None
        else:
            dealt = choose_folds(examples, folds or 10, repeats or 1, seed or 0, fold_file)
            method = dealt.method
        rounds = dealt.folds * dealt.repeats if dealt else 0
        cells = [{"learner": one.learner} | one.to_json() for one in trainings]
        runner.emit(EvaluationStarted(scored.heading.label, list(classes), method, rounds, cells))
        if dealt:
            pooled = cross_validate(examples, trainings, dealt, scoring)
        elif saved:
            pooled = Pooled([scoring.score(saved, scored.rows())], [])
        else:
            pooled = train_and_score(
                examples.rows(), scored.rows(), examples.heading, trainings, scoring
            )
        grid = [
            figures_of(tally, classes, matrix, one)
            for tally, one in zip(pooled.tallies, trainings, strict=True)
        ]
        found = Evaluation.of(grid, method, scored.heading.label, list(dict.fromkeys(pooled.notes)))
        best, rates = list(map(found.is_best, grid)).index(True), [x.error_rate for x in grid]
        runner.emit(EvaluationFinished(rates, best, found.kappa, found.confusion))
        if destination and format:
            destination.write([_written(found, pooled.tallies[best], format, origin)])
    if bar is not None and found.correct < bar * found.predictions:
        raise GateError(
            f"the accuracy is {100 * found.accuracy:.6g}%, under --min-accuracy {min_accuracy}"
        )
    return found


def _written(found: Evaluation, tally: Arrays, format_name: str, origin: Provenance) -> bytes:
    if format_name != "html":
        return evaluation_text(found, format_name).encode()
    from mrtool.output.html.evaluation import evaluation_page
    from mrtool.output.html.render import render

    return render(evaluation_page(found, roc_curves(tally, len(found.classes)), origin))


def _refuse_clashes(name: str, value: object, others: dict[str, Any]) -> None:
    clashing = [other for other, given in others.items() if given not in (None, [])]
    if value is not None and clashing:
        first, second = (f"--{one.replace('_', '-')}" for one in (name, clashing[0]))
        raise UsageError(f"{second} has no effect with {first}; leave out one of them")
