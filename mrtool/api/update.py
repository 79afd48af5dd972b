"""`classify update`: teach a model more rows."""

import os
import shutil
from contextlib import ExitStack
from typing import Any

from mrtool.api.learn import learn_model, model_path, trained_event
from mrtool.api.models import table_options
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.atomic import StagedPath
from mrtool.classifier.changes import rule_changes
from mrtool.classifier.data.read import read_examples_with_schema
from mrtool.classifier.decision import inherited_decision
from mrtool.classifier.model import STORE_SUFFIX, Model
from mrtool.classifier.model_file import model_json, read_model
from mrtool.classifier.store import open_store
from mrtool.classifier.update import stored_schema
from mrtool.dataset.transactions import MAX_BASKETS
from mrtool.engine.storage.locations import is_uri
from mrtool.errors import LimitError, UsageError
from mrtool.options.declare import takes_options
from mrtool.options.output import STDOUT
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.destination import Destination
from mrtool.readers.inputs import Data, PathLike


@takes_options(ReadOptions, RunOptions)
def update(model: PathLike, data: Data, output: PathLike | None = None, **keywords: Any) -> Model:
    """Teach more rows to a model that was trained as `updatable`.

    The model and its store are replaced, unless `output` names another place for them.
    """
    read_options = table_options(keywords)
    old_path = os.fspath(model)
    old_model = read_model(old_path)
    new_path = model_path(output) or old_path
    if old_model.store is None:
        raise UsageError(f"{old_path} holds no rows to update; train again with --updatable")
    if new_path == STDOUT or is_uri(new_path) or is_uri(old_path):
        raise UsageError("an update keeps a store beside the model; give -o a file on this machine")
    with (
        start_run(run_options_for(data, keywords), paths_of(data), new_path) as runner,
        Destination(new_path) as destination,
        ExitStack() as stack,
    ):
        runner.pin("the model", lambda: old_model.store)
        store = stack.enter_context(open_store(old_path + STORE_SUFFIX, old_model.store))
        store_copy = None
        if os.path.abspath(new_path) != os.path.abspath(old_path):
            store_copy = stack.enter_context(StagedPath(new_path + STORE_SUFFIX))
            shutil.copyfile(old_path + STORE_SUFFIX, store_copy.path)
            store = stack.enter_context(open_store(store_copy.path, old_model.store))
        schema = stored_schema(store, old_model)
        examples = read_examples_with_schema(
            data, schema, read_options, runner, is_labelled=True, learns_values=True
        )
        if sum(old_model.class_counts) + examples.table.rows > MAX_BASKETS:
            raise LimitError(
                f"{old_path} and {examples.source} have over {MAX_BASKETS:,} rows together; "
                "train on a sample of them"
            )
        decision = inherited_decision(old_model, examples.schema.classes)
        new_model = learn_model(examples, examples.schema, old_model.training, decision, store)

        destination.write([model_json(new_model)])
        store.commit()
        if store_copy:
            store.drop_old_generations()
            store_copy.commit()
            destination.finish()
        else:
            # Until the new model has its name, the store must still serve the old one.
            destination.finish()
            store.drop_old_generations()
        runner.emit(rule_changes(old_model, new_model))
        runner.emit(trained_event(new_model))
    return new_model
