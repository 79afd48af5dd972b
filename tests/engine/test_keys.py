import random

import numpy as np
import pyarrow as pa
import pytest

from mrtool import UsageError
from mrtool.engine import BatchSplit
from mrtool.engine.keys import sorted_order
from tests.support.jobs import Collect


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["binary", "int8", "int64", "uint64", "float64"])
def test_the_sort_is_stable_and_by_value(seed, kind):
    generator = random.Random(seed)
    draw = {
        "binary": lambda: b"prefix!" * (seed % 3) + bytes(generator.choices(b"\0a\xff", k=size())),
        "int8": lambda: generator.randint(-128, 127),
        "int64": lambda: generator.randint(-(2**63), 2**63 - 1) >> 4 * size(),
        "uint64": lambda: generator.getrandbits(64) >> 4 * size(),
        "float64": lambda: generator.choice([0.0, -0.0, -np.inf, generator.gauss()]),
    }[kind]

    def size():
        return generator.randint(0, 16)

    values = [draw() for _ in range(generator.choice([1, 30, 4000]))]
    batch = pa.record_batch({"key": pa.array([values[0], *values], kind)}).slice(1)
    expected = sorted(range(len(values)), key=values.__getitem__)
    assert sorted_order(batch, ["key"]).tolist() == expected


@pytest.mark.parametrize("name", [[None, "a"], [1.5, 2.5]])
def test_keys_without_a_total_order_are_refused(run, name):
    with pytest.raises(UsageError, match="cannot sort by 'name'"):
        run(Collect(), [BatchSplit(pa.record_batch({"name": name, "number": [1, 2]}))])
