"""`mrtool init`."""

from typing import Annotated, Any

from typer import Option

from mrtool.cli import options
from mrtool.cli.groups import arguments_of, with_options
from mrtool.cli.results import FORMATS
from mrtool.cli.startup import started
from mrtool.errors import UsageError


@with_options(options.READING, options.RUNNING)
def init(
    inputs: options.Inputs,
    output: Annotated[
        str, Option("--output", "-o", metavar="DATASET", help="The folder to make or replace.")
    ],
    append: Annotated[
        bool, Option("--append", metavar=" ", help="Add to the dataset, and do not replace it.")
    ] = False,
    format: Annotated[
        str, Option("--format", metavar="table|json", help="How to print the profile.")
    ] = "table",
    **shared: Any,
) -> None:
    """Read input once into a dataset, and print its profile.

    Give the dataset to mine in place of the input, to skip parsing it again.

    \b
    Examples:
      mrtool init exports/ -o shop.mrt
      mrtool mine shop.mrt --support 0.5%
    """
    arguments = arguments_of(locals())
    if arguments.pop("format").lower() not in FORMATS["init"]:
        raise UsageError(f"--format {format} is not available for init; choose from table, json")
    with started(arguments, None) as api:
        profile = api.init(arguments.pop("inputs"), **arguments)

    from mrtool.output.destination import STDOUT, Destination
    from mrtool.output.writers.dataset_summary import profile_json, profile_table

    with Destination(STDOUT) as stdout:
        stdout.write([(profile_json if format.lower() == "json" else profile_table)(profile)])
