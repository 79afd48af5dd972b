"""The batch set intersection of the thesis's section 4.5, as `mrtool.intersect`."""

import random
from itertools import combinations

import pytest

import mrtool


def intersections(sets):
    rows = mrtool.intersect(sets).to_pylist()
    return [((row["first"], row["second"]), row["members"]) for row in rows]


def test_table_4_7_intersects_all_sets_at_once():
    sets = {"I1": {1, 2, 4, 5}, "I2": {1, 2, 5, 7}, "I3": {2, 3, 4}, "I4": {4, 5, 6, 7}}
    assert dict(intersections(sets)) == {
        ("I1", "I2"): [1, 2, 5],
        ("I1", "I3"): [2, 4],
        ("I1", "I4"): [4, 5],
        ("I2", "I3"): [2],
        ("I2", "I4"): [5, 7],
        ("I3", "I4"): [4],
    }


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("sets", "size", "spread"),
    [(0, 0, 1), (3, 0, 1), (1, 5, 9), (6, 30, 40), (150, 20, 900), (3, 600_000, 10**6)],
)
@pytest.mark.parametrize("kind", [int, str])
def test_batch_intersection_matches_pairwise(sets, size, spread, kind):
    generator = random.Random(sets)
    named = {-n: list(map(kind, generator.choices(range(-5, spread), k=size))) for n in range(sets)}
    pairwise = [
        (pair, set(named[pair[0]]) & set(named[pair[1]])) for pair in combinations(named, 2)
    ]
    assert intersections(named) == [(pair, sorted(both)) for pair, both in pairwise if both]


@pytest.mark.parametrize("members", [[1, "a"], [None], [(1, 2)]])
def test_members_must_be_of_one_plain_kind(members):
    with pytest.raises(mrtool.InputError, match="all numbers or all text"):
        mrtool.intersect({"a": members})
