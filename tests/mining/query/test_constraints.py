"""Matching the names and patterns of item constraints."""

from collections import Counter

import numpy as np
import pytest

import mrtool
from mrtool.dataset.items import Names
from mrtool.dataset.patterns import NothingMatched
from mrtool.dataset.transactions import Dataset
from mrtool.mining.query.constraints import ItemConstraints
from mrtool.options.query import QueryOptions


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("a*", ["a*"]), ("A*", ["a*", "ab"]), ("*(1,2]", ["x=(1,2]"]), ("re:^(ab|c)$", ["ab", "c"])],
)
def test_names_and_patterns(pattern, names):
    options = {"target": "itemsets", "min_count": 1, "include": pattern}
    result = mrtool.mine([["a*"], ["ab"], ["c"], ["x=(1,2]"]], **options)
    assert sorted(row["items"][0] for row in result) == names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": "cofee"}, "the nearest is 'coffee'"),
        ({"consequent": "milk"}, r"such as 'whole milk', write '\*milk\*'"),
        ({"include": "re:("}, "not a regular expression"),
    ],
)
def test_a_pattern_that_cannot_be_met(options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.mine([["coffee", "whole milk"]] * 2, **options)


def test_each_requirement_has_a_bit_and_each_ban_shares_one():
    names = Names.from_iterable([b"tea", b"jam", b"salt", b"soap", b"milk"])
    dataset = Dataset([], names, np.ones(5), Counter())
    query = QueryOptions(include=("tea", "jam"), exclude=("salt", "soap", "tar"))
    events = []
    constraints = ItemConstraints.from_query(query, dataset, events.append)
    assert constraints.item_masks.tolist() == [0b01000, 0b10000, 0b00001, 0b00001, 0]
    assert constraints.requirement_bits() == [0b01000, 0b10000]
    assert events == [NothingMatched("--exclude", "tar")]
