import random

import numpy as np
import pytest

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.names import intern_all, rehash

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


def test_names_are_copied_in_any_order(seed):
    rng = np.random.default_rng(seed)
    names = [rng.bytes(size) for size in rng.integers(0, 90, 30)]
    chosen = rng.integers(0, len(names), 50, np.int32)
    assert list(Names.from_iterable(names).take(chosen)) == [names[at] for at in chosen]
