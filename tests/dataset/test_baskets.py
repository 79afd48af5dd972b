from itertools import islice

import pyarrow as pa
import pytest

from mrtool.dataset.baskets import repeat_rows
from tests.support.datasets import TYPES, repeated


def batch_with(weights, **columns):
    arrays = {name: pa.array(cells, TYPES[name]) for name, cells in columns.items()}
    return pa.record_batch(arrays | {"weight": weights})


@pytest.mark.parametrize("max_bytes", [1, 300, 5000, 10**6])
def test_rows_are_repeated_in_place_in_batches_of_a_size(max_bytes):
    weights = [9, 1, 300, 2, 40, 1]
    batch = batch_with(
        weights, items=[[1], [], [2], range(200), [], [3]], basket=[*"abcd", "e" * 900, "f"]
    )
    pieces = list(repeat_rows(batch.slice(1), max_bytes))
    expected = repeated(batch.drop_columns("weight").to_pylist()[1:], weights[1:])
    assert pa.Table.from_batches(pieces).to_pylist() == expected
    assert all(len(piece) == 1 or piece.nbytes <= max_bytes for piece in pieces)


def test_one_heavy_row_is_repeated_a_little_at_a_time():
    for piece in islice(repeat_rows(batch_with([10**9], items=[[1, 2]]), 4000), 3):
        assert 1000 < piece.nbytes <= 4000
