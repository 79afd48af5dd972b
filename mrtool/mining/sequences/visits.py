"""Reading baskets that are a customer's visits, where other runs might take a customer for one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.storage.locations import is_postgres
from mrtool.options.read import ReadOptions
from mrtool.readers.ambiguity import AmbiguousInputError
from mrtool.readers.inputs import Data, input_paths
from mrtool.readers.prepare import prepare


def read_visits(data: Data, options: ReadOptions, runner: Runner) -> Dataset:
    """Read baskets with their ids and details. With no order ids, a customer and a time do."""
    read = partial(prepare, data, runner=runner, keep_ids=True, keep_details=True)
    if options.basket_column or not _can_be_grouped_again(data, runner):
        return read(options)
    try:
        baskets = read(options)
    except AmbiguousInputError as error:
        columns = _only_visit_columns(error)
        if not columns:
            raise
    else:
        plan = baskets.plan
        if list(plan.id_columns) != [plan.customer_column] or not plan.time_columns:
            return baskets
        columns = (*plan.id_columns, *plan.time_columns)
    with runner.secondary_input("the visits"):
        return read(replace(options, basket_column=tuple(columns)))


def _can_be_grouped_again(data: Data, runner: Runner) -> bool:
    paths = [path for path in input_paths(data) or () if not is_postgres(path)]
    return not isinstance(data, Iterator) and not any(is_dataset(x, runner.files) for x in paths)


def _only_visit_columns(error: AmbiguousInputError) -> Sequence[str]:
    """Return the likeliest columns, if the only other way to group the lines is by the first."""
    groupings = [
        one[1::2] for one in error.choices.values() if set(one[::2]) == {"--basket-column"}
    ]
    if len(groupings) == 2 and groupings[1] == groupings[0][:1]:
        return groupings[0]
    return ()
