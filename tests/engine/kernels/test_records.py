import random

import numpy as np
import pyarrow as pa
import pytest

from mrtool.engine.arrays import to_bytes
from mrtool.engine.kernels.records import hash_values, mark_changes, split_lines
from tests.support.jobs import WORD_MASK, plain_scramble

pytestmark = [pytest.mark.oracle, pytest.mark.parametrize("seed", range(10))]


def random_values(generator, max_length):
    lengths = [generator.randint(0, max_length) for _ in range(200)]
    return [bytes(generator.choices(b"\0\xff", k=length)) for length in lengths]


def plain_hash(state, value):
    for byte in value:
        state = ((state ^ byte) * 0x100000001B3) & WORD_MASK
    return plain_scramble(state)


def test_hash_values_continues_each_running_hash(seed):
    generator = random.Random(seed)
    values = random_values(generator, max_length=20)
    states = [generator.getrandbits(64) for _ in values]
    offsets, data = to_bytes(pa.array(values))
    hashes = np.array(states, np.uint64)
    hash_values(data, offsets, hashes.view(np.int64))
    assert hashes.tolist() == list(map(plain_hash, states, values))


def test_mark_changes_adds_to_the_flags_that_are_set(seed):
    generator = random.Random(seed)
    prefix = b"p" * generator.choice([0, 70])
    values = [prefix + value for value in random_values(generator, max_length=2)]
    flags = [generator.random() < 0.2 for _ in values]
    offsets, data = to_bytes(pa.array(values))
    changes = np.array(flags, np.uint8)
    mark_changes(data, offsets, changes)
    for record in range(1, len(values)):
        flags[record] = flags[record] or values[record] != values[record - 1]
    assert changes.tolist() == flags


def test_split_lines_agrees_with_python(seed):
    generator = random.Random(seed)
    for length in range(30):
        text = bytes(generator.choices(b"ab\r\n", k=length))
        data = np.empty(length, np.uint8)
        offsets = np.empty(length + 1, np.int64)
        count = split_lines(np.frombuffer(text, np.uint8), data, offsets)
        lines = [data[offsets[line] : offsets[line + 1]].tobytes() for line in range(count)]
        assert lines == text.splitlines()
