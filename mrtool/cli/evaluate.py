"""`mrtool evaluate`."""

from typing import Any

from mrtool.cli.command import INPUTS, command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.options.classify import (
    DecisionOptions,
    EvaluationOptions,
    GateOptions,
    LabelOptions,
)
from mrtool.options.learners import TrainingOptions
from mrtool.options.output import EVALUATION, OutputOptions
from mrtool.options.read import ONLY_FOR_BASKETS, ReadOptions
from mrtool.options.run import RunOptions, TerminalOptions


@command(
    OutputOptions.options_for(EVALUATION),
    LabelOptions.options(),
    GateOptions.options(),
    EvaluationOptions.options(),
    DecisionOptions.options(),
    TrainingOptions.grid_options(),
    ReadOptions.options(without=ONLY_FOR_BASKETS),
    RunOptions.options(),
    TerminalOptions.options(),
    arguments=[INPUTS],
)
def evaluate(inputs: list[str], **options: Any) -> None:
    """Measure how well a classifier predicts rows that it did not learn from.

    By default it cross-validates. Settings with commas make a grid, of which it reports the best.
    Each figure stands beside that of the baseline, which gives every row the same answer.

    \b
    Examples:
      mrtool evaluate customers.csv --label churned --learner mrmcar,boosted,compact
      mrtool evaluate iris.arff --support 1%,2%,5% --confidence 40%,60% --repeats 10
      mrtool evaluate march.csv --model model.json --require 'auc>=0.78'
      mrtool evaluate visits.csv --group-column patient --rules 5,10 --predictions held-out.csv
    """
    call("evaluate", [inputs], options, Product.DOCUMENT)
