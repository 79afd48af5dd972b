"""`mrtool classify` and its commands."""

from typing import Any

import click

from mrtool.cli.command import INPUTS, Argument, command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.options.classify import DecisionOptions, LaterDecisionOptions, TrainCommandOptions
from mrtool.options.export import ExportOptions
from mrtool.options.learners import TrainingOptions
from mrtool.options.output import EXPLANATIONS, MODEL, PREDICTIONS, STDOUT, OutputOptions
from mrtool.options.read import ONLY_FOR_BASKETS, ReadOptions
from mrtool.options.run import RunOptions, TerminalOptions

_MODEL = Argument("model", "MODEL", "The file that classify train wrote.")
_RUN = [*RunOptions.options(), *TerminalOptions.options()]
_READ_AND_RUN = [*ReadOptions.options(without=ONLY_FOR_BASKETS), *_RUN]


@command(
    [OutputOptions.path_option("MODEL", "The JSON file to write. Default: stdout.")],
    TrainCommandOptions.options(),
    TrainingOptions.options(),
    DecisionOptions.options(),
    _READ_AND_RUN,
    arguments=[INPUTS],
)
def train(inputs: list[str], **options: Any) -> None:
    """Learn rules that predict one column of a table from the others.

    \b
    Examples:
      mrtool classify train customers.csv --label churned -o model.json
      mrtool classify train customers.csv --learner compact --rules 10 -o model.json
      mrtool classify train claims.csv --label fraud --target-recall 80% -o model.json
      mrtool classify train iris.arff --support 2% --confidence 40% -o model.json
    """
    # `train` refuses to send an updatable model to stdout, so --tui must not redirect that.
    is_refused = options.get("updatable") and options.get("output", STDOUT) == STDOUT
    call("train", [inputs], options, Product.FILES if is_refused else Product.MODEL)


@command(
    OutputOptions.options_for(PREDICTIONS),
    LaterDecisionOptions.options(),
    [*ReadOptions.options(without=(*ONLY_FOR_BASKETS, "weight_column")), *_RUN],
    arguments=[_MODEL, INPUTS],
)
def predict(model: str, inputs: list[str], **options: Any) -> None:
    """Give each row's label, its probabilities, and the rules that decided.

    \b
    Example:
      mrtool classify predict model.json new-customers.csv -o predictions.csv
    """
    call("predict", [model, inputs], options, Product.DOCUMENT)


@command(
    OutputOptions.options_for(EXPLANATIONS),
    LaterDecisionOptions.options(),
    [*ReadOptions.options(without=(*ONLY_FOR_BASKETS, "weight_column")), *_RUN],
    arguments=[_MODEL, INPUTS],
)
def explain(model: str, inputs: list[str], **options: Any) -> None:
    """Give what each column adds to each row's probability, or takes from it.

    \b
    Examples:
      mrtool classify explain model.json new-customers.csv --rows "months < 3"
      mrtool classify explain model.json new-customers.csv -o reasons.csv
    """
    call("explain", [model, inputs], options, Product.DOCUMENT)


@command(
    [OutputOptions.path_option("MODEL", "Write a new model, and keep the old.")],
    _READ_AND_RUN,
    arguments=[_MODEL, INPUTS],
)
def update(model: str, inputs: list[str], **options: Any) -> None:
    """Learn from more rows, with the same cut points and thresholds.

    The model must have been trained with --updatable, which keeps its rows in MODEL.store.

    \b
    Examples:
      mrtool classify train january.csv --updatable -o model.json
      mrtool classify update model.json february.csv
    """
    call("update", [model, inputs], options, Product.FILES)


@command(
    OutputOptions.options_for(MODEL, default="table"),
    TerminalOptions.options("quiet"),
    arguments=[_MODEL],
)
def show(model: str, **options: Any) -> None:
    """Print what a model learnt from, the columns that matter, and its rules.

    \b
    Example:
      mrtool classify show model.json
    """
    call("show", [model], options, Product.DOCUMENT, has_notes=False)


@command(ExportOptions.options(), arguments=[_MODEL])
def export(model: str, **options: Any) -> None:
    """Write a model as SQL, Python or PMML, to predict without mrtool.

    \b
    Examples:
      mrtool classify export model.json --format sql --dialect postgres --table customers
      mrtool classify export model.json -o model.py
    """
    call("export", [model], options, Product.DOCUMENT, has_notes=False)


_HELP = "Train a rule classifier, and predict with it, update it, print it or export it."
classify = click.Group(
    "classify", [train, predict, explain, update, show, export], help=_HELP, short_help=_HELP
)
