"""`mrtool init`."""

from typing import Annotated

from typer import Option

from mrtool.cli import options
from mrtool.cli.startup import started
from mrtool.errors import UsageError


def init(
    inputs: options.Inputs,
    output: Annotated[
        str, Option("--output", "-o", metavar="DATASET", help="The folder to make or replace.")
    ],
    format: Annotated[
        str, Option("--format", metavar="table|json", help="How to print the profile.")
    ] = "table",
    layout: options.Layout = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    ignore_case: options.IgnoreCase = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scratch: options.Scratch = None,
    split_size: options.SplitSize = None,
    reducers: options.Reducers = None,
    sort_factor: options.SortFactor = None,
    checkpoint: options.Checkpoint = None,
    runner: options.RunnerName = "local",
    events: options.Events = None,
    quiet: options.Quiet = False,
) -> None:
    """Read input once into a dataset, and print its profile.

    Give the dataset to mine in place of the input, to skip parsing it again.

    \b
    Example:
      mrtool init exports/ -o shop.mrt
      mrtool mine shop.mrt --support 0.5%
    """
    arguments = dict(locals())
    if arguments.pop("format").lower() not in ("table", "json"):
        raise UsageError(f"--format {format} is not available for init; choose from table, json")
    with started(arguments) as api:
        profile = api.init(arguments.pop("inputs"), **arguments)

    from mrtool.output.destination import STDOUT, Destination
    from mrtool.output.profile import profile_json, profile_table

    with Destination(STDOUT) as stdout:
        stdout.write([(profile_json if format.lower() == "json" else profile_table)(profile)])
