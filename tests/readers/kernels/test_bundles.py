import random
from itertools import accumulate, chain

import numpy as np
import pytest

from mrtool.jit import BLOCK
from mrtool.readers.kernels.bundles import (
    BundleEntries,
    concatenate_by_basket,
    pack_bundles,
    unpack_bundle,
)

pytestmark = [pytest.mark.oracle, pytest.mark.parametrize("seed", range(5))]
CAPACITY = 20_000


def random_entries(generator):
    """Return a position, a key and some items for each entry. Some span several blocks."""
    sizes = [0, 1, 3, 4, 5, 70]
    return [
        (
            generator.randrange(10**6),
            generator.randbytes(generator.choice(sizes)),
            generator.choices(range(1000), k=generator.choice(sizes)),
        )
        for _ in range(100)
    ]


def to_columns(entries):
    positions, keys, items = zip(*entries, strict=True)
    return BundleEntries(
        np.array(positions, np.int32),
        np.array([0, *accumulate(map(len, keys))], np.int64),
        np.frombuffer(b"".join(keys) + bytes(BLOCK), np.uint8),
        np.array([0, *accumulate(map(len, items))], np.int32),
        np.array(list(chain(*items)), np.int32),
    )


def unpack(bundle):
    words = np.append(bundle, np.zeros(BLOCK, np.int32))
    positions, offsets, items = np.zeros((3, CAPACITY), np.int32)
    key_offsets = np.zeros(CAPACITY, np.int64)
    keys = np.zeros(CAPACITY, np.uint8)
    out = BundleEntries(positions, key_offsets, keys, offsets, items)
    return [
        (
            positions[entry],
            keys[key_offsets[entry] : key_offsets[entry + 1]].tobytes(),
            items[offsets[entry] : offsets[entry + 1]].tolist(),
        )
        for entry in range(unpack_bundle(words, len(bundle), words.view(np.uint8), out))
    ]


def test_each_bundle_holds_the_entries_of_its_bucket_in_order(seed):
    generator = random.Random(seed)
    entries = random_entries(generator)
    buckets = generator.choices([0, 1, 3, 4], k=len(entries))
    ends = np.zeros(6, np.int64)
    words = np.zeros(CAPACITY, np.int32)
    size = pack_bundles(to_columns(entries), np.array(buckets), ends, words)
    assert (
        size == ends[-1] == sum(3 + (len(key) + 3) // 4 + len(items) for _, key, items in entries)
    )
    for bucket, bundle in enumerate(np.split(words, ends)[:-1]):
        expected = [entry for entry, own in zip(entries, buckets, strict=True) if own == bucket]
        assert unpack(bundle) == expected


def test_a_basket_has_its_entries_items_and_the_first_position(seed):
    generator = random.Random(seed)
    entries = random_entries(generator)
    baskets = [*range(10), *generator.choices(range(10), k=len(entries) - 10)]
    generator.shuffle(baskets)
    columns = to_columns(entries)
    positions = np.zeros(10, np.int32)
    offsets = np.zeros(11, np.int32)
    items = np.zeros_like(columns.items)
    concatenate_by_basket(columns, np.array(baskets, np.int32), positions, offsets, items)
    for basket in range(10):
        own = [entry for entry, owner in zip(entries, baskets, strict=True) if owner == basket]
        assert positions[basket] == own[0][0]
        found = items[offsets[basket] : offsets[basket + 1]].tolist()
        assert found == [item for _, _, some in own for item in some]
