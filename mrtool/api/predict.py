"""`classify predict`: apply a model to a table's rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from mrtool.api.models import load_model, model_digest, paths_with_stores, table_options
from mrtool.api.rows import Predictions
from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.read import read_examples_with_schema
from mrtool.classifier.decision import overridden
from mrtool.classifier.model import Model
from mrtool.classifier.predict_job import predict_table
from mrtool.errors import UsageError
from mrtool.options.classify import LaterDecisionOptions
from mrtool.options.declare import takes_options
from mrtool.options.output import PREDICTIONS, OutputKind, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.output.delivery import Delivery, open_delivery
from mrtool.output.formats import choose_output, output_path
from mrtool.output.provenance import IN_MEMORY, Provenance
from mrtool.output.writers.predictions import PredictionColumns, prediction_writer
from mrtool.readers.inputs import Data, PathLike


@takes_options(OutputOptions, LaterDecisionOptions, ReadOptions, RunOptions)
def predict(model: PathLike | Model, data: Data, **keywords: Any) -> Predictions | None:
    """Predict each row's label, with its probabilities and the rules that decided it.

    With `costs`, which is a file or `{actual: {predicted: cost}}`, the label is the one of least
    expected cost. That, or a `threshold`, takes the place of the model's own way to decide.
    The predictions are in the order of the rows. They are returned, with the methods of an Arrow
    table, or with `output` stream to that path.
    """
    with start_applying("predict", PREDICTIONS, model, data, keywords) as run:
        loaded, examples, has_ids, provenance, delivery = run
        if delivery is None:
            columns = PredictionColumns(loaded, has_ids)
            batches = predict_table(loaded, examples, columns.encode, examples.runner.stream)
            return Predictions(pa.Table.from_batches(batches, columns.schema))
        writer = prediction_writer(delivery.format, loaded, has_ids, provenance, delivery.scratch)
        delivery.deliver(partial(predict_table, loaded, examples, writer.encode), writer.chunks)
    return None


class ModelRun(NamedTuple):
    """A model and the rows that it is to answer for. With no `delivery`, answers are returned."""

    model: Model
    examples: Examples
    has_ids: bool
    provenance: Provenance
    delivery: Delivery | None


@contextmanager
def start_applying(
    command: str, kind: OutputKind, model: PathLike | Model, data: Data, keywords: dict[str, Any]
) -> Iterator[ModelRun]:
    """Start a run of `predict` or `explain`: open the output, and read the model and the rows."""
    output = choose_output(OutputOptions.from_keywords(keywords), kind)
    decision = LaterDecisionOptions.from_keywords(keywords)
    read_options = table_options(keywords)
    if read_options.weight_column is not None:
        raise UsageError(f"{command} gives one answer for each row; leave out --weight-column")
    inputs = paths_of(data) + paths_with_stores(model, decision.costs)
    stated = [*LaterDecisionOptions.options(), *ReadOptions.options()]
    arguments = [model, *(paths_of(data) or [IN_MEMORY])]
    provenance = Provenance(f"classify {command}", arguments, stated, keywords)
    with (
        start_run(
            run_options_for(data, keywords, provenance), inputs, output_path(output)
        ) as runner,
        open_delivery(output, runner) as delivery,
    ):
        loaded = overridden(load_model(model, runner.files), decision, runner)
        schema = loaded.schema
        format_name = output.format if output else None
        runner.pin(
            "the model, --costs, --threshold or --format",
            lambda: (model_digest(loaded), format_name),
        )
        examples = read_examples_with_schema(
            data, schema, read_options, runner, is_labelled=False, used=loaded.used_features
        )
        yield ModelRun(loaded, examples, bool(examples.table.plan.id_columns), provenance, delivery)
