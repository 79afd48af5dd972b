import random

import numpy as np
import pytest

from tests.jit.probes.kernels import run_scramble, run_sort
from tests.support.jobs import WORD_MASK, plain_scramble

pytestmark = pytest.mark.oracle


def test_scramble_agrees_with_unsigned_arithmetic():
    generator = random.Random(0)
    for word in [0, -1, *(generator.randint(-(2**63), 2**63 - 1) for _ in range(200))]:
        assert run_scramble(word) & WORD_MASK == plain_scramble(word & WORD_MASK)


@pytest.mark.parametrize("count", [0, 1, 8, 9, 33, 2000])
def test_sort_agrees_with_python(count):
    values = np.random.default_rng(count).integers(-500, 500, count, np.int32)
    expected = sorted(values.tolist())
    run_sort(values)
    assert values.tolist() == expected
