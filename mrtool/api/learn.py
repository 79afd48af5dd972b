"""The steps that `train` and `update` share."""

import os

from mrtool.classifier.audit import with_warnings
from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.identifiers import left_out_notes
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.decision import with_decision
from mrtool.classifier.events import ModelTrained
from mrtool.classifier.learners.mrmcar.trace import RuleitemTracer
from mrtool.classifier.model import Model
from mrtool.classifier.store import ModelStore
from mrtool.classifier.train import encode_rows, fit_models
from mrtool.classifier.update import fit_incrementally
from mrtool.mining.events import LevelFinished
from mrtool.options.classify import DecisionOptions
from mrtool.options.learners import TrainingOptions
from mrtool.output.formats import check_model_path
from mrtool.readers.inputs import PathLike


def model_path(output: PathLike | None) -> str | None:
    """Return the checked path of a model that is to be saved, if there is one."""
    if output is None:
        return None
    path = os.fspath(output)
    check_model_path(path)
    return path


def learn_model(
    examples: Examples,
    schema: FeatureSchema,
    training: TrainingOptions,
    decision: DecisionOptions,
    store: ModelStore | None,
    *,
    trace: bool = False,
) -> Model:
    """Learn from the examples. With a store, learn from its rows too, and add these to it."""
    runner = examples.runner
    encoded = encode_rows(examples.rows(), schema)

    def report(level: int, rows: int, candidates: int, frequent: int, seconds: float) -> None:
        runner.emit(LevelFinished(level, rows, candidates, frequent, seconds, line_noun="rows"))

    if store:
        return fit_incrementally(encoded, training, decision, store, runner, report)
    tracer = RuleitemTracer(examples, encoded, training) if trace else None
    [model] = fit_models(encoded, [training], tracer, report)
    return with_warnings(with_decision(model, decision, encoded), encoded)


def trained_event(model: Model) -> ModelTrained:
    said = left_out_notes(model.schema)  # when the table was read
    return ModelTrained(
        learner=model.training.learner,
        label=model.schema.label,
        classes=len(model.schema.classes),
        rows=sum(model.class_counts),
        rules=model.size,
        notes=[note for note in model.notes if note not in said],
    )
