"""`classify export`: a model as SQL, Python or PMML."""

from typing import Any

from mrtool.api.models import load_model, paths_with_stores
from mrtool.api.run import refuse_overwrite
from mrtool.classifier.export.pmml import pmml_document
from mrtool.classifier.export.python import python_module
from mrtool.classifier.export.sql import sql_query
from mrtool.classifier.model import Model
from mrtool.errors import UsageError
from mrtool.escape import visible
from mrtool.options.declare import takes_options
from mrtool.options.export import ExportOptions
from mrtool.output.destination import write_file
from mrtool.output.formats import is_terminal
from mrtool.readers.inputs import PathLike


@takes_options(ExportOptions)
def export(model: PathLike | Model, **keywords: Any) -> str:
    """Return a model as code that gives the labels and probabilities of `predict`.

    `format` is sql, python or pmml. `output` saves the code too, and its suffix may say the format.
    """
    options = ExportOptions.from_keywords(keywords)
    path = options.output
    if path is not None:
        refuse_overwrite(paths_with_stores(model), path, "-o")
    loaded = load_model(model)
    if options.chosen_format == "sql":
        table = "input" if options.table is None else options.table
        code = sql_query(loaded, options.dialect or "sqlite", table, options.keep_column)
    else:
        code = python_module(loaded) if options.chosen_format == "python" else pmml_document(loaded)
    if path is not None:
        if is_terminal(path) and any(visible(line) != line for line in code.split("\n")):
            raise UsageError("a name in the model has a control code; write to a file with -o")
        write_file(path, code.encode())
    return code
