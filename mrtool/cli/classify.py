"""`mrtool classify` and its commands."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from mrtool.cli import options
from mrtool.cli.groups import arguments_of, with_options
from mrtool.cli.helping import PlainCommand, PlainGroup
from mrtool.cli.learning import LEARNING, TABLE, Costs
from mrtool.cli.results import results_of
from mrtool.cli.startup import started

classify = Typer(
    cls=PlainGroup, help="Train a rule classifier, and predict with it, update it or print it."
)
_Model = Annotated[str, Argument(metavar="MODEL", help="The file that classify train wrote.")]


@classify.command(cls=PlainCommand)
@with_options(LEARNING, TABLE, options.RUNNING)
def train(
    inputs: options.Inputs,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="MODEL",
            help="The JSON file to write. Default: stdout.",
            show_default=False,
        ),
    ] = "-",
    updatable: Annotated[
        bool, Option("--updatable", metavar=" ", help="Keep the rows in MODEL.store, for update.")
    ] = False,
    like: Annotated[
        str | None, Option(metavar="MODEL", help="Take the columns, cuts and settings from it.")
    ] = None,
    trace: Annotated[
        bool, Option("--trace", metavar=" ", help="Show mrmcar's spaces and ruleitems.")
    ] = False,
    **shared: Any,
) -> None:
    """Learn rules that predict one column of a table from the others.

    \b
    Examples:
      mrtool classify train customers.csv --label churned -o model.json
      mrtool classify train customers.csv --learner compact --rules 10 -o model.json
      mrtool classify train iris.arff --support 2% --confidence 40% -o model.json
    """
    arguments = arguments_of(locals())
    with started(arguments, None if updatable and output == "-" else "model") as api:
        api.train(arguments.pop("inputs"), **arguments)


@classify.command(cls=PlainCommand)
@with_options(results_of("predict"), TABLE, options.RUNNING)
def predict(model: _Model, inputs: options.Inputs, costs: Costs = None, **shared: Any) -> None:
    """Give each row's label, its probabilities, and the rules that decided.

    \b
    Example:
      mrtool classify predict model.json new-customers.csv -o predictions.csv
    """
    arguments = arguments_of(locals())
    with started(arguments) as api:
        api.predict(arguments.pop("model"), arguments.pop("inputs"), **arguments)


@classify.command(cls=PlainCommand)
@with_options(TABLE, options.RUNNING)
def update(
    model: _Model,
    inputs: options.Inputs,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="MODEL", help="Write a new model, and keep the old."),
    ] = None,
    **shared: Any,
) -> None:
    """Learn from more rows, with the same cuts and thresholds.

    The model must have been trained with --updatable, which keeps its rows in MODEL.store.

    \b
    Examples:
      mrtool classify train january.csv --updatable -o model.json
      mrtool classify update model.json february.csv
    """
    arguments = arguments_of(locals())
    with started(arguments, None) as api:
        api.update(arguments.pop("model"), arguments.pop("inputs"), **arguments)


@classify.command(cls=PlainCommand)
@with_options(results_of("show", "table"), {"quiet": options.RUNNING["quiet"]})
def show(model: _Model, **shared: Any) -> None:
    """Print a model as IF-THEN rules.

    \b
    Example:
      mrtool classify show model.json
    """
    format = shared.pop("format")
    with started(shared) as api:
        api.show(model, output=shared["output"], format=format)
