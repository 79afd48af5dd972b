"""Finding the id that a till gives to every buyer who has no card, so that it is no customer.

It is a word such as `0` or `guest` that has far too many of the baskets to be one person.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.dataset.baskets import CUSTOMER_COLUMN
from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Event, Job, Runner, Task
from mrtool.readers.scan import pack_json, unpack_json

_PLACEHOLDER = r"(?i)^(-1|0+|9{3,}|guest|anonymous|unknown|none|cash|walk[-_ ]?in)$"
_MIN_SHARE = 0.1
_MIN_CUSTOMERS = 100  # Among fewer, one real customer may well have such a share.


@dataclass(frozen=True)
class WalkInsFound(Event):
    """The `customer` has so many of all `rows` that it is taken to mean no customer."""

    customer: str
    own_rows: int
    rows: int


def without_walk_ins(dataset: Dataset, runner: Runner) -> Dataset:
    """Return the dataset with parts that give no customer in place of such an id."""
    if CUSTOMER_COLUMN not in dataset.detail_names:
        return dataset
    customers: set[str] = set()
    placeholders: Counter[str] = Counter()
    parts = with_weights(dataset.with_details(CUSTOMER_COLUMN).parts)
    for record in runner.stream(_CountPlaceholders(), parts):
        found = unpack_json(record)
        customers.update(found["examples"])
        placeholders.update(found["placeholders"])
    rows = sum(part.data.records for part in parts)
    customer = max(sorted(placeholders), key=placeholders.__getitem__, default="")
    if placeholders[customer] < _MIN_SHARE * rows or len(customers) < _MIN_CUSTOMERS:
        return dataset
    runner.emit(WalkInsFound(customer, placeholders[customer], rows))
    return replace(dataset, parts=[replace(part, no_customer=customer) for part in dataset.parts])


class _CountPlaceholders(Job):
    name = "walk_ins"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        import pyarrow.compute as pc

        examples: set[str] = set()
        placeholders: Counter[str] = Counter()
        for batch in batches:
            customers = batch[CUSTOMER_COLUMN].drop_null()
            if len(examples) < _MIN_CUSTOMERS:
                examples.update(pc.unique(customers)[:_MIN_CUSTOMERS].to_pylist())
            found = customers.filter(pc.match_substring_regex(customers, _PLACEHOLDER))
            for one in pc.value_counts(found).to_pylist():
                placeholders[one["values"]] += one["counts"]
        yield pack_json({"examples": sorted(examples), "placeholders": placeholders})
