"""The measure `value`: the sum of a result's items' lines, over the baskets that hold them all.

No count gives it, so it is a column that is added to results once they have been found. That is
why it is the same under every algorithm and target.

1. `query.values` checks that the input has values, and chooses the unit that they are counted in.
   Sums of whole units do not depend on their order, so no workers or budget can change a digit.
2. `index` stores the lines of the frequent items in chunks, which are indexed by item.
3. `valuer` adds the column to the results of a job, with the kernels of `kernels.value`.
"""

from typing import TYPE_CHECKING

from mrtool.engine import Runner
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.measure_names import shown_values
from mrtool.options.query import QueryOptions

if TYPE_CHECKING:
    from mrtool.mining.value.valuer import Valuer


def valuer_for(
    query: QueryOptions, mining_input: MiningInput, items: FrequentItems, runner: Runner
) -> "Valuer | None":
    """Return the valuer of a query's results, or None if the query names no value."""
    if not shown_values(query):
        return None
    from mrtool.mining.value.valuer import Valuer

    return Valuer(query, mining_input, items, runner)
