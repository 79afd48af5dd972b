import random

import numpy as np
import pyarrow as pa
import pytest

from mrtool.engine.arrays import to_bytes
from mrtool.engine.kernels.radix_sort import (
    BUCKETS,
    STACK_ENTRY_SIZE,
    RadixSortBuffers,
    sort_values,
)

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize("count", [0, 1, 2, 39, 40, 1500])
@pytest.mark.parametrize("prefix_length", [0, 6, 7, 8, 15])
@pytest.mark.parametrize("alphabet", [b"\0\1", b"\0\x7f\x80\xff", bytes(range(256))], ids=len)
def test_it_agrees_with_pythons_stable_sort(count, prefix_length, alphabet):
    generator = random.Random(count + prefix_length)
    values = [
        b"p" * prefix_length + bytes(generator.choices(alphabet, k=generator.randint(0, 10)))
        for _ in range(count)
    ]
    order = generator.sample(range(count), count)
    buffers = RadixSortBuffers(
        order=np.array(order, np.int32),
        words=np.empty(count, np.int64),
        spare_order=np.empty(count, np.int32),
        spare_words=np.empty(count, np.int64),
        stack=np.empty(STACK_ENTRY_SIZE * (count // 2), np.int32),
        bucket_ends=np.empty(BUCKETS, np.int32),
    )
    offsets, data = to_bytes(pa.array(values, pa.binary()))
    sort_values(data, offsets, buffers)
    assert buffers.order.tolist() == sorted(order, key=values.__getitem__)
