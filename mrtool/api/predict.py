"""Using a classifier: reading it, printing it, and predicting with it."""

import hashlib
import os
from contextlib import nullcontext
from functools import partial
from typing import Unpack

import pyarrow as pa

from mrtool.api.mine import choose_output
from mrtool.api.run import Options, protect, running, split_options
from mrtool.classifier.costs import Costs, read_costs
from mrtool.classifier.data.read import read_under
from mrtool.classifier.model import STORE_SUFFIX, Model
from mrtool.classifier.model_file import model_json, read_model
from mrtool.classifier.predict_job import predict_table
from mrtool.engine.storage.files import FileSystem
from mrtool.output.delivery import Delivery
from mrtool.output.destination import STDOUT, Destination
from mrtool.output.formats import choose_format
from mrtool.output.provenance import Provenance
from mrtool.output.writers.documents import check_report_format
from mrtool.output.writers.model import model_text
from mrtool.output.writers.predictions import PredictionColumns, prediction_writer
from mrtool.readers.prepare import Data, PathLike, input_paths

__all__ = ["Model", "load_model", "predict", "show"]


def load_model(model: PathLike | Model, files: FileSystem | None = None) -> Model:
    """Read the file that `train` wrote."""
    return model if isinstance(model, Model) else read_model(os.fspath(model), files)


def paths_among(*inputs: object) -> list[str]:
    """The files that an output must not replace: these, and any store beside one."""
    paths = [os.fspath(one) for one in inputs if isinstance(one, str | os.PathLike)]
    return paths + [path + STORE_SUFFIX for path in paths]


def show(
    model: PathLike | Model, *, output: PathLike | None = None, format: str | None = None
) -> str:
    """A model's rules as IF-THEN text, or in another format. With `output` they are saved too."""
    path = STDOUT if output is None else os.fspath(output)
    format = format or ("table" if path == STDOUT else None)
    text = _text(model, choose_format(os.devnull if output is None else path, format))
    if output is not None:
        protect(paths_among(model), path, "-o")
        with Destination(path) as destination:
            destination.write([text.encode()])
    return text


def _text(model: PathLike | Model, format_name: str) -> str:
    check_report_format(format_name, "a model", "html")
    if format_name != "html":
        return model_text(load_model(model), format_name)
    from mrtool.output.html.model import model_page
    from mrtool.output.html.render import render

    return render(model_page(load_model(model), Provenance("classify show", [model], {}))).decode()


def predict(
    model: PathLike | Model,
    data: Data,
    *,
    costs: Costs | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    **options: Unpack[Options],
) -> pa.Table | None:
    """Each row's label, its probabilities and the rules that decided, in the order of the rows.

    `costs` is a file, or `{actual: {predicted: cost}}`, and makes the label the cheapest one. The
    predictions come as an Arrow table, or with `output` stream to that path.
    """
    (path, format), (reading, run_options) = (
        choose_output(output, format),
        split_options(options, data),
    )
    check_report_format(format, "predictions", "parquet")
    inputs = [*(input_paths(data) or []), *paths_among(model, costs)]
    with (
        running(inputs, path, **run_options) as runner,
        nullcontext() if path is None or not format else Delivery(path, format, runner) as delivery,
    ):
        loaded = load_model(model, runner.files)
        matrix = None if costs is None else read_costs(costs, loaded.heading.classes, runner)
        runner.pin("the model, --costs or --format", lambda: (hash_of(loaded), matrix, format))
        examples = read_under(data, loaded.heading, reading, runner, is_labelled=False)
        has_ids = bool(examples.table.origin.id_columns)
        if delivery is None or format is None:
            columns = PredictionColumns(loaded, has_ids)
            return pa.Table.from_batches(
                predict_table(loaded, examples, matrix, columns.encode, runner.stream),
                columns.schema,
            )
        encode, chunks = prediction_writer(format, loaded, has_ids)
        delivery.deliver(partial(predict_table, loaded, examples, matrix, encode), chunks)
    return None


def hash_of(model: Model) -> str:
    return hashlib.sha256(model_json(model)).hexdigest()
