import random

import numpy as np
import pytest

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.names import copy_names, intern_all, rehash

pytestmark = [pytest.mark.oracle, pytest.mark.parametrize("seed", range(10))]


def random_names(seed):
    """Return names with repeats, on both sides of the eight bytes that fit in a key."""
    rng = random.Random(seed)
    pool = [bytes(rng.choices(b"ab\0", k=rng.randrange(20))) for _ in range(60)]
    return rng.choices(pool, k=200)


def plain_ids(names):
    ids = {}
    return [ids.setdefault(name, len(ids)) for name in names]


def intern(table, names):
    """Return the ids of as many names as the table could take."""
    packed = Names.from_iterable(names).with_padding()
    ids = np.empty(len(names), np.int32)
    return ids[: intern_all(table, packed.data, packed.offsets, ids)].tolist()


def test_intern_all_numbers_names_as_a_dict_does(seed):
    names = random_names(seed)
    table = NameTable()
    assert intern(table.table, names) == plain_ids(names)
    assert list(table.names()) == list(dict.fromkeys(names))


def test_intern_all_stops_at_the_first_name_that_does_not_fit(seed):
    names = random_names(seed)
    table = NameTable(capacity=16).table._replace(data=np.zeros(4096, np.uint8))
    expected = plain_ids(names)
    assert intern(table, names) == expected[: expected.index(16)]


def test_rehash_keeps_every_name_s_id(seed):
    names = random_names(seed)
    old = NameTable(capacity=64).table
    intern(old, names)
    new = old._replace(slots=np.zeros(2 * len(old.slots), np.int64))
    rehash(old.slots, new.slots)
    assert intern(new, names[::-1]) == plain_ids(names)[::-1]


def test_copy_names_joins_slices(seed):
    rng = np.random.default_rng(seed)
    data = rng.integers(0, 256, 100, np.uint8)
    starts = rng.integers(0, 90, 30)
    sizes = rng.integers(0, 11, 30)
    out = np.empty(sizes.sum(), np.uint8)
    copy_names(data, starts, np.append(0, np.cumsum(sizes)), out)
    slices = [data[start : start + size] for start, size in zip(starts, sizes, strict=True)]
    assert out.tolist() == np.concatenate(slices).tolist()
