import random

import numpy as np
import pyarrow as pa
import pytest

from mrtool.readers.orders.bundles import from_bundles, take_rows, to_bundles

pytestmark = [pytest.mark.oracle, pytest.mark.parametrize("seed", range(3))]
SCHEMA = pa.schema(
    {
        "items": pa.list_(pa.int32()),
        "text": pa.large_string(),
        "values": pa.list_(pa.float64()),
        "number": pa.int64(),
    }
)


def random_batch(generator):
    """Return a slice of a batch, in which some cells span several blocks."""

    def some(choices):
        return generator.choices(choices, k=generator.choice([0, 1, 3, 4, 5, 16, 70]))

    rows = [
        {"items": some(range(99)), "text": "".join(some("abé")), "values": some([0.5, 2.0])}
        | {"number": number}
        for number in range(100)
    ]
    return pa.RecordBatch.from_pylist(rows, SCHEMA).slice(3)


def test_rows_are_taken_as_arrow_takes_them(seed):
    generator = random.Random(seed)
    batch = random_batch(generator)
    rows = np.array(generator.sample(range(len(batch)), 80))
    assert [take_rows(column, rows) for column in batch.columns] == batch.take(rows).columns


def test_rows_of_one_element_are_taken(seed):
    column = pa.array([[1, 2], [3], [4], [5], [], [6, 7]], pa.list_(pa.int32()))[
        1 + seed : 4 + seed
    ]
    assert take_rows(column, np.array([2, 0])) == column.take([2, 0])


def test_each_bundle_holds_the_rows_of_its_bucket_in_order(seed):
    generator = random.Random(seed)
    batch = random_batch(generator)
    buckets = np.array(generator.choices([0, 1, 3, 4], k=len(batch)), np.int32)
    records = to_bundles(batch, buckets, 6)
    assert records["bucket"].to_pylist() == [0, 1, 3, 4]
    for index, bucket in enumerate([0, 1, 3, 4]):
        assert from_bundles(records.slice(index, 1), SCHEMA) == batch.filter(buckets == bucket)
    assert from_bundles(records, SCHEMA) == batch.take(np.argsort(buckets, kind="stable"))
