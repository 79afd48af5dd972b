"""`classify show`: a model's rules as text."""

import os
from typing import Any

from mrtool.api.models import load_model, paths_with_stores
from mrtool.api.run import refuse_overwrite
from mrtool.classifier.model import Model
from mrtool.errors import UsageError
from mrtool.options.declare import takes_options
from mrtool.options.output import MODEL, STDOUT, OutputOptions
from mrtool.output.destination import write_file
from mrtool.output.formats import choose_format
from mrtool.output.provenance import Provenance
from mrtool.output.render import render_model
from mrtool.readers.inputs import PathLike


@takes_options(OutputOptions)
def show(model: PathLike | Model, **keywords: Any) -> str:
    """Return a model's rules as IF-THEN text, or in another format. `output` saves them too.

    A workbook is not text, so it needs an `output`, and the IF-THEN text is returned.
    """
    options = OutputOptions.from_keywords(keywords)
    path = options.output
    wanted = options.format
    if wanted is None and path in (None, STDOUT):
        wanted = "table"
    format_name = choose_format(os.devnull if path is None else path, wanted, MODEL)
    if format_name == "xlsx" and path is None:
        raise UsageError("a workbook is not text; give an output too, such as model.xlsx")
    loaded = load_model(model)
    provenance = Provenance("classify show", [model])
    content = render_model(loaded, format_name, provenance)
    if path is not None:
        refuse_overwrite(paths_with_stores(model), path, "-o")
        write_file(path, content)
    if format_name == "xlsx":
        content = render_model(loaded, "table", provenance)
    return content.decode()
