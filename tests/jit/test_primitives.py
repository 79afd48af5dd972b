import numpy as np
import pytest

from mrtool.jit import BLOCK
from tests.jit.probes.kernels import run_primitives

pytestmark = pytest.mark.oracle


def mask_of(flags):
    return sum(1 << position for position in np.flatnonzero(flags).tolist())


@pytest.mark.parametrize("value", [0, 1, 128, 255])
def test_they_agree_with_python_at_every_alignment(value):
    generator = np.random.default_rng(value)
    data = generator.choice([0, 1, 127, 128, 255], 100).astype(np.uint8)
    data[:8] = 0
    ints = generator.choice([-(2**31), -1, 0, 1, 128, 255], 100).astype(np.int32)
    out = np.empty(7, np.int64)
    for at in range(len(data) - BLOCK + 1):
        run_primitives(data, ints, at, value, out)
        word = data[at : at + 8].tobytes()
        bits = f"{int.from_bytes(word, 'little'):064b}"
        assert out.tolist() == [
            int.from_bytes(word, "little", signed=True),
            bits.count("1"),
            64 - len(bits.rstrip("0")),
            mask_of(data[at : at + BLOCK] == value),
            mask_of(data[at : at + BLOCK] < value),
            mask_of(ints[at : at + BLOCK] == value),
            mask_of(ints[at : at + BLOCK] < value),
        ]
