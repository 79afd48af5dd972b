"""`classify show`: a model's rules as text."""

import os
from typing import Any

from mrtool.api.models import load_model, paths_with_stores
from mrtool.api.run import refuse_overwrite
from mrtool.classifier.model import Model
from mrtool.options.declare import takes_options
from mrtool.options.output import MODEL, STDOUT, OutputOptions
from mrtool.output.destination import write_file
from mrtool.output.formats import choose_format
from mrtool.output.provenance import Provenance
from mrtool.output.render import render_model
from mrtool.readers.inputs import PathLike


@takes_options(OutputOptions)
def show(model: PathLike | Model, **keywords: Any) -> str:
    """Return a model's rules as IF-THEN text, or in another format. `output` saves them too."""
    options = OutputOptions.from_keywords(keywords)
    path = options.output
    wanted = options.format
    if wanted is None and path in (None, STDOUT):
        wanted = "table"
    format_name = choose_format(os.devnull if path is None else path, wanted, MODEL)
    content = render_model(load_model(model), format_name, Provenance("classify show", [model]))
    if path is not None:
        refuse_overwrite(paths_with_stores(model), path, "-o")
        write_file(path, content)
    return content.decode()
