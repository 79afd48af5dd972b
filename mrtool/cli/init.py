"""`mrtool init`."""

from typing import Any

from mrtool.cli.command import INPUTS, command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.options.declare import Option
from mrtool.options.init import InitOptions
from mrtool.options.output import STDOUT, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions, TerminalOptions
from mrtool.options.values import one_of

_FORMAT = Option(
    "format", one_of(("table", "json"), "table|json"), "How to print the summary.", default="table"
)


@command(
    [OutputOptions.path_option("DATASET", "The folder to make or replace.", is_required=True)],
    InitOptions.options(),
    [_FORMAT],
    ReadOptions.options(),
    RunOptions.options(),
    TerminalOptions.options(),
    arguments=[INPUTS],
)
def init(inputs: list[str], format: str = _FORMAT.default, **options: Any) -> None:
    """Read input once into a dataset, and print a summary of it.

    Give the dataset to mine in place of the input, to skip parsing it again.

    \b
    Examples:
      mrtool init exports/ -o shop.mrt
      mrtool mine shop.mrt --support 0.5%
    """
    is_json = _FORMAT.type.parse(format, _FORMAT.flag) == "json"
    summary = call("init", [inputs], options, Product.FILES)

    from mrtool.output.destination import write_file
    from mrtool.output.writers.dataset_summary import dataset_summary_json, dataset_summary_text

    write_file(STDOUT, dataset_summary_json(summary) if is_json else dataset_summary_text(summary))
