"""`classify train`: learn a rule classifier from a table."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from mrtool.api.learn import learn_model, model_path, trained_event
from mrtool.api.models import bare_name, load_model, paths_with_stores, table_options
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.atomic import StagedPath
from mrtool.classifier.data.plans import model_plan
from mrtool.classifier.data.read import read_examples, read_examples_with_schema
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.decision import inherited_decision, resolve_decision
from mrtool.classifier.model import STORE_SUFFIX, Model
from mrtool.classifier.model_file import model_json
from mrtool.classifier.store import new_store
from mrtool.classifier.train import discretized_schema, find_cuts_for
from mrtool.engine.storage.locations import is_uri
from mrtool.errors import UsageError
from mrtool.options.classify import DecisionOptions, TrainCommandOptions
from mrtool.options.declare import takes_options
from mrtool.options.learners import TrainingOptions
from mrtool.options.output import STDOUT
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.destination import open_destination
from mrtool.readers.inputs import Data, PathLike


@takes_options(TrainCommandOptions, TrainingOptions, DecisionOptions, ReadOptions, RunOptions)
def train(data: Data, output: PathLike | None = None, **keywords: Any) -> Model:
    """Learn rules that predict a table's `label`, which by default is its last column.

    The model is returned, and saved to `output` if that is given. With `like`, it has the columns,
    cut points and settings of another model, and the table is read as that model's was.

    >>> rows = [{"sky": sky, "walk": walk} for sky, walk in [("sun", "yes"), ("rain", "no")] * 3]
    >>> train(rows).size
    2
    """
    options = TrainCommandOptions.from_keywords(keywords)
    decision = DecisionOptions.from_keywords(keywords)
    read_options = table_options(keywords)
    path = model_path(output)
    template = None if options.like is None else load_model(options.like)
    training = _choose_settings(options, template, keywords)
    if options.updatable and (path is None or path == STDOUT or is_uri(path)):
        raise UsageError(
            "--updatable keeps a store beside the model; give -o a file on this machine"
        )
    inputs = paths_of(data) + paths_with_stores(decision.costs)
    with (
        start_run(run_options_for(data, keywords), inputs, path) as runner,
        open_destination(path, runner.files) as destination,
        ExitStack() as stack,
    ):
        template_schema = template.schema if template else None
        runner.pin(
            "the settings", lambda: (training, options.label, options.updatable, template_schema)
        )
        if template_schema is None:
            examples = read_examples(data, options.label, read_options, runner)
            cut_points = find_cuts_for(examples.rows(), examples.schema, [training])
            schema = discretized_schema(examples.schema, cut_points, training)
        else:
            schema = _without_values(template_schema)
            examples = read_examples_with_schema(
                data, schema, read_options, runner, is_labelled=True, learns_values=True
            )
            schema = replace(examples.schema, plan=model_plan(schema, examples.table.plan))
        if template:
            decision = inherited_decision(template, schema.classes, decision)
        decision = resolve_decision(decision, schema.classes, runner)
        runner.pin("the options for the rare class", lambda: decision)

        staged_store = None
        if options.updatable:
            staged_store = stack.enter_context(StagedPath(f"{path}{STORE_SUFFIX}"))
            with new_store(staged_store.path) as store:
                model = learn_model(examples, schema, training, decision, store)
                store.commit()
                store.drop_old_generations()
        else:
            model = learn_model(examples, schema, training, decision, None, trace=options.trace)

        if template is None:  # --like gives the very model that `update` does
            model = replace(model, source=bare_name(data))
        if destination:
            destination.write([model_json(model)])
            if staged_store:
                staged_store.commit()
            destination.finish()
        runner.emit(trained_event(model))
    return model


def _choose_settings(
    options: TrainCommandOptions, template: Model | None, keywords: Mapping[str, Any]
) -> TrainingOptions:
    if template is None:
        training = TrainingOptions.from_keywords(keywords)
    else:
        given = [options.label, *TrainingOptions.select(keywords).values()]
        if any(value is not None for value in given):
            raise UsageError(
                "--like takes the label and the settings from its model; leave them out"
            )
        training = template.training
    if options.trace and (training.learner != "mrmcar" or training.is_guided):
        raise UsageError("--trace shows the thesis's algorithm; give --support and --confidence")
    return training


def _without_values(schema: FeatureSchema) -> FeatureSchema:
    """Keep the columns and their cut points, so that only the nominal values are learnt afresh."""
    features = (
        feature._replace(values=None if feature.values is None else (), is_complete=True)
        for feature in schema.features
    )
    return replace(schema, features=tuple(features))
