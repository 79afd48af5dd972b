"""`mrtool evaluate`."""

from typing import Any

from mrtool.cli import options
from mrtool.cli.groups import arguments_of, group_of, with_options
from mrtool.cli.learning import GRID, TABLE, Costs
from mrtool.cli.results import results_of
from mrtool.cli.startup import started

_METHOD = group_of(
    "Method",
    folds=("N", "Folds of stratified cross-validation. Default: 10."),
    repeats=("N", "Times to cross-validate, each with new folds. Default: 1."),
    fold_file=("FILE", "One fold number for each row, in place of random folds."),
    test=("FILE", "Train on INPUT, and score on this."),
    model=("MODEL", "Score this saved model on INPUT."),
    min_accuracy=("SHARE", "Exit with status 3 under this, such as 90%."),
)


@with_options(results_of("evaluate"), _METHOD, GRID, TABLE, options.RUNNING)
def evaluate(inputs: options.Inputs, costs: Costs = None, **shared: Any) -> None:
    """Measure how well a classifier predicts rows that it did not learn from.

    By default it cross-validates. Settings with commas make a grid, of which it reports the best.

    \b
    Examples:
      mrtool evaluate customers.csv --label churned --learner mrmcar,boosted,compact
      mrtool evaluate iris.arff --support 1%,2%,5% --confidence 40%,60% --repeats 10
      mrtool evaluate march.csv --model model.json --min-accuracy 90%
    """
    arguments = arguments_of(locals())
    with started(arguments) as api:
        api.evaluate(arguments.pop("inputs"), **arguments)
