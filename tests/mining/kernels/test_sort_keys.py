"""The kernels that write sort keys, against plain Python."""

import random

import numpy as np
import pytest

from mrtool.mining.kernels.sort_keys import put_descending, put_items
from tests.support.queries import flatten

pytestmark = pytest.mark.oracle


def plain_key(value, items, width_bytes):
    numbers = [256**width_bytes - 1 - value, *(item + 1 for item in items), 0]
    return b"".join(number.to_bytes(width_bytes, "big") for number in numbers)


@pytest.mark.parametrize("width_bytes", [1, 2, 4, 8])
def test_keys_sort_by_falling_value_and_then_by_items(width_bytes):
    generator = random.Random(width_bytes)
    max_item = min(256**width_bytes, 2**31) - 2
    values = generator.choices([0, 1, 200, 256**width_bytes - 1], k=100)
    lists = [generator.choices([0, 1, max_item], k=generator.randint(0, 3)) for _ in values]
    expected = [
        plain_key(value, items, width_bytes) for value, items in zip(values, lists, strict=True)
    ]

    key_offsets = np.cumsum([0, *map(len, expected)])
    cursors = key_offsets[:-1].copy()
    data = np.empty(key_offsets[-1], np.uint8)
    put_descending(np.array(values, np.uint64).view(np.int64), width_bytes, cursors, data)
    put_items(*flatten(lists), width_bytes, cursors, data)

    assert data.tobytes() == b"".join(expected)
    assert cursors.tolist() == key_offsets[1:].tolist()
    rows = range(len(values))
    by_key = sorted(rows, key=lambda row: expected[row])
    assert by_key == sorted(rows, key=lambda row: (-values[row], lists[row]))
