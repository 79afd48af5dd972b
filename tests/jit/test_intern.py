import random

import numpy as np
import pytest

from mrtool.jit import BLOCK
from mrtool.jit.intern import FULL, InternTable
from tests.jit.probes.kernels import run_intern

pytestmark = pytest.mark.oracle


def new_table(max_names, data_bytes):
    return InternTable(
        slots=np.zeros(4 * max_names, np.int64),
        offsets=np.zeros(max_names + 1, np.int64),
        data=np.zeros(data_bytes + BLOCK, np.uint8),
        size=np.zeros(1, np.int64),
    )


def intern_name(table, name):
    text = np.frombuffer(b"<" + name + b">" * BLOCK, np.uint8)
    return run_intern(table, text, 1, len(name))


@pytest.mark.parametrize("seed", range(4))
def test_it_numbers_names_as_a_dict_does(seed):
    generator = random.Random(seed)
    lengths = generator.choices([0, 1, 2, 7, 8, 9, 16, 17, 40], k=256)
    names = [bytes(generator.choices(b"\0\xff", k=length)) for length in lengths]
    table = new_table(max_names=256, data_bytes=256 * 40)
    ids = {}
    for name in generator.choices(names, k=1000):
        assert intern_name(table, name) == ids.setdefault(name, len(ids))
    assert table.size[0] == len(ids)
    for name, name_id in ids.items():
        assert table.data[table.offsets[name_id] : table.offsets[name_id + 1]].tobytes() == name


@pytest.mark.parametrize(("max_names", "data_bytes"), [(2, 100), (4, 8)])
def test_a_full_table_refuses_only_new_names(max_names, data_bytes):
    table = new_table(max_names, data_bytes)
    ids = [intern_name(table, name) for name in (b"tea", b"jam", b"ham", b"jam")]
    assert ids == [0, 1, FULL, 1]
