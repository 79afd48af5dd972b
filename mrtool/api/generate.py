"""`generate`: write synthetic baskets."""

import os
from functools import partial
from typing import Any

from mrtool.api.run import start_run
from mrtool.dataset.generate import generate_baskets
from mrtool.options.declare import takes_options
from mrtool.options.generate import GenerateOptions
from mrtool.options.run import RunOptions
from mrtool.output.delivery import Delivery
from mrtool.output.destination import format_suffix
from mrtool.output.formats import basket_delimiter
from mrtool.output.writers.baskets import encode_baskets
from mrtool.output.writers.text import unpack_texts
from mrtool.readers.inputs import PathLike


@takes_options(GenerateOptions, RunOptions)
def generate(output: PathLike, **keywords: Any) -> None:
    """Write synthetic baskets, by Agrawal and Srikant's method.

    Items are separated by spaces, or by commas or tabs if the name ends in .csv or .tsv.
    """
    options = GenerateOptions.from_keywords(keywords)
    path = os.fspath(output)
    encode = partial(encode_baskets, basket_delimiter(path))
    format_name = format_suffix(path).removeprefix(".") or "dat"
    with (
        start_run(RunOptions.from_keywords(keywords), output=path) as runner,
        Delivery(path, format_name, runner) as delivery,
    ):
        delivery.deliver(partial(generate_baskets, options, runner, encode), unpack_texts)
