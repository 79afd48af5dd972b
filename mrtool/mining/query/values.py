"""The order lines that values are summed from, and the unit in which they are counted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import VALUES_COLUMN, basket_values, basket_weights, list_lengths
from mrtool.dataset.parts import BasketPart, with_weights
from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.engine.storage.locations import is_postgres
from mrtool.errors import InputError, UsageError
from mrtool.mining.events import ValuesRead
from mrtool.readers.inputs import Data, input_paths, source_name

_FLOAT_DIGITS = 15
_INTEGER_DIGITS = 18
_MAX_DECIMALS = 9
_DECIMALS_OF_MONEY = 4


class ValuedBaskets(NamedTuple):
    """The parts of the mined and of any held-out baskets, which give the column `values` too."""

    mined: list[BasketPart]
    held_out: list[BasketPart]
    decimals: int
    """A unit is the last of so many decimals."""


def require_values(dataset: Dataset, data: Data, runner: Runner) -> None:
    """Refuse an input whose lines have no values, and name the option that would give them."""
    if VALUES_COLUMN in dataset.detail_names:
        return
    remedy = "give --value-column, or --price-column for the price of a unit"
    if dataset.plan.layout != "long":
        remedy = f"it needs a line for each item of an order; with such a file, {remedy}"
    elif any(
        not is_postgres(path) and is_dataset(path, runner.files) for path in input_paths(data) or ()
    ):
        remedy += ", to mrtool init with the original files"
    raise UsageError(
        f"{source_name(data)} has no prices or amounts for the measure value; {remedy}"
    )


def choose_decimals(dataset: Dataset, uses_per_line: int, runner: Runner) -> int:
    """Return the decimals to which each line is rounded, and emit `ValuesRead`.

    One sum may have a line up to `uses_per_line` times, since the groups of a taxonomy may overlap.
    """
    job = _SurveyValues()
    records = runner.stream(job, with_weights(dataset.with_details(VALUES_COLUMN).parts))
    magnitude, missing = sum((unpack(record)["totals"] for record in records), np.zeros(2))
    plan = dataset.plan
    factors = (
        [plan.value_column] if plan.value_column else [plan.quantity_column, plan.price_column]
    )
    columns = [name for name in factors if name]
    lines = int(dataset.counts.sum())
    if missing == lines:
        raise InputError(f"no line has a number in {' and '.join(columns)}; give --value-column")
    if magnitude * uses_per_line >= 10**_INTEGER_DIGITS:
        raise InputError(
            f"the values from {' and '.join(columns)} are too large to add up; "
            "leave out the faulty lines with --rows, or give another --value-column"
        )
    runner.emit(ValuesRead(columns, lines, int(missing)))
    return _decimals_for(int(magnitude * uses_per_line))


def _decimals_for(largest_sum: int) -> int:
    """Return as many decimals as a float has room for, or those of money if an integer has room.

    The digits beyond a float's would only hold the noise of multiplying prices by quantities.

    >>> [_decimals_for(10**power) for power in (2, 7, 12, 16)]
    [9, 7, 4, 1]
    """
    digits = len(str(largest_sum))
    wanted = min(_MAX_DECIMALS, max(_DECIMALS_OF_MONEY, _FLOAT_DIGITS - digits))
    return min(wanted, _INTEGER_DIGITS - digits)


class _SurveyValues(Job):
    """Gives a bound on the sum of the lines' magnitudes, and the number of lines with no value."""

    name = "check_values"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        totals = np.zeros(2)
        for baskets in batches:
            values = basket_values(baskets)
            weights = basket_weights(baskets)
            repeats = 1 if weights is None else weights.repeat(list_lengths(baskets["items"]))
            # Whole numbers add up exactly, wherever the batches end.
            with np.errstate(over="ignore"):
                totals[0] += np.nansum(np.ceil(np.abs(values)) * repeats)
            totals[1] += (np.isnan(values) * repeats).sum()
        yield pack(totals=totals)
