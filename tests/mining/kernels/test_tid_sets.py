"""Packed tid sets against Python's sets."""

import random
from collections import Counter

import numpy as np
import pytest

from mrtool.mining.kernels.tid_sets import (
    BLOCK_BUCKETS,
    BLOCK_TIDS,
    ItemsetFamilies,
    TidSets,
    keep_live_tids,
    mark_live_tids,
    pack_tids,
    unpack_tids,
)
from mrtool.mining.mrapriori.tid_sets import allocate_tid_sets, intersect_families
from tests.support.rules import (
    bloom_filter_of,
    family_starts,
    flatten,
    plain_apriori_gen,
    random_itemsets,
    random_level,
    unflatten,
)

pytestmark = pytest.mark.oracle


def plain_words(tids):
    bits = Counter()
    for tid in tids:
        bits[tid // 16] += 1 << tid % 16
    return tuple(bucket << 16 | bits[bucket] for bucket in sorted(bits))


def plain_pack(sets):
    counts = np.array([len(tids) for tids in sets], np.int32)
    return TidSets(*flatten([plain_words(tids) for tids in sets]), counts)


def contents(packed, set_count):
    """Return the words and the count of each of the first sets."""
    words = unflatten(packed.offsets[: set_count + 1], packed.words)
    return list(zip(words, packed.counts[:set_count].tolist(), strict=True))


def plain_contents(sets):
    return [(plain_words(tids), len(tids)) for tids in sets]


def random_sets(seed, set_count):
    """Return sets of any density, with tids from both ends of a block."""
    generator = random.Random(seed)
    tids = [*range(70), *range(BLOCK_TIDS - 70, BLOCK_TIDS)]
    return [set(generator.sample(tids, generator.choice([1, 4, 60]))) for _ in range(set_count)]


def test_the_example_in_the_docstring():
    tids = np.empty(3, np.int64)
    assert unpack_tids(np.array([0x0000_0009, 0x0001_0002], np.int32), tids) == 3
    assert tids.tolist() == [0, 3, 17]


@pytest.mark.parametrize("item_count", [4, 300])
def test_packing_matches_the_plain_version(item_count):
    baskets = [(), *random_itemsets(0, 200, item_count, 3)]
    offsets, items = flatten(baskets)
    out = allocate_tid_sets(item_count, len(items))
    out.offsets[:] = 0
    out.counts[:] = 0
    pack_tids(offsets, items, np.zeros(item_count, np.int32), out)
    sets = [{tid for tid, x in enumerate(baskets) if item in x} for item in range(item_count)]
    assert contents(out, item_count) == plain_contents(sets)


def test_unpacking_gives_the_tids_in_order():
    sets = random_sets(0, 20)
    expected = [tid for tids in sets for tid in sorted(tids)]
    tids = np.empty(len(expected), np.int64)
    assert unpack_tids(plain_pack(sets).words, tids) == len(expected)
    assert tids.tolist() == expected


@pytest.mark.parametrize(("set_count", "min_sets"), [(12, 1), (12, 3), (12, 13), (2500, 2)])
def test_only_the_tids_in_enough_sets_stay_live(set_count, min_sets):
    """With 2,500 sets, a tid is in more of them than a byte can count."""
    sets = random_sets(min_sets, set_count)
    occurrences = Counter(tid for tids in sets for tid in tids)
    live = {tid for tid, count in occurrences.items() if count >= min_sets}
    packed = plain_pack(sets)
    tallies = np.zeros(BLOCK_TIDS, np.uint8)
    live_bits = np.zeros(BLOCK_BUCKETS, np.int32)
    halves = np.array_split(packed.words, 2)
    assert sum(mark_live_tids(half, min_sets, tallies, live_bits) for half in halves) == len(live)
    out = allocate_tid_sets(set_count, len(packed.words))
    assert keep_live_tids(packed, live_bits, out) == out.offsets[-1]
    assert contents(out, set_count) == plain_contents([tids & live for tids in sets])


@pytest.mark.parametrize("words_at_once", [0, 10_000], ids=["many calls", "few calls"])
@pytest.mark.parametrize(("item_count", "length"), [(100, 1), (16, 2), (10, 3)])
def test_intersections_match_the_plain_version(item_count, length, words_at_once):
    level = random_level(length, item_count, length)
    sets = random_sets(length, len(level))
    families = ItemsetFamilies(
        length, flatten(level)[1], family_starts(level), bloom_filter_of(level)
    )
    pairs = []
    intersections = []
    for later, earlier, common in intersect_families(plain_pack(sets), families, words_at_once):
        pairs += zip(later.tolist(), earlier.tolist(), strict=True)
        intersections += contents(common, len(later))
    expected = [(a, b) for a, b, _ in plain_apriori_gen(level) if sets[a] & sets[b]]
    assert expected
    assert pairs == expected
    assert intersections == plain_contents([sets[a] & sets[b] for a, b in expected])
