"""What is pushed into the search, and the limits at which the search gives up."""

from dataclasses import replace
from fractions import Fraction

import pytest

import mrtool
from mrtool.mining.query.spec import has_filters
from mrtool.options.conditions import Condition
from mrtool.options.query import ALGORITHMS, QueryOptions
from tests.support.oracle import as_mapping


@pytest.mark.parametrize("size", [40, 3000])
def test_the_same_long_basket_twice(size):
    baskets = [range(size)] * 2
    for options in (
        {"min_count": 2},
        *({"algorithm": one, "min_count": 2} for one in ALGORITHMS),
    ):
        with pytest.raises(mrtool.LimitError, match="--target closed"):
            mrtool.mine(baskets, **options)
    for target in ("closed", "maximal"):
        whole = {frozenset(map(str, range(size))): 2}
        assert as_mapping(mrtool.mine(baskets, target=target)) == whole
    assert not len(mrtool.mine(baskets, target="generators"))


def test_too_many_rules_are_refused_before_any_is_made():
    events = []
    with pytest.raises(mrtool.LimitError, match="more than 500,000,000 rules"):
        mrtool.mine([range(24)] * 2, min_count=2, listeners=[events.append])
    assert "rules" not in {getattr(event, "name", None) for event in events}


def test_a_required_item_narrows_the_search():
    baskets = [range(60)] * 50 + [[0, 1, "coffee"]] * 5
    rules = as_mapping(mrtool.mine(baskets, min_count=5, antecedent="Coffee", confidence=1))
    assert rules[frozenset(["coffee"]), frozenset("01")] == (5, 1, 1)
    assert len(rules) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "closed", "non_redundant": True}, "is for rules"),
        ({"support_at": "3=1%"}, "add --support"),
        ({"support": "1%", "support_at": "1%"}, "like --support-at 3=0.5%"),
        ({"min_length": 3, "max_length": 2}, "--max-length must be"),
    ],
)
def test_options_that_describe_no_search(options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.mine([["coffee", "whole milk"]] * 2, **options)


FILTERS = {
    "support_at": ((3, Fraction(1, 10)),),
    "min_length": 2,
    "min_antecedent": 2,
    "max_antecedent": 2,
    "min_consequent": 2,
    "include": ("tea",),
    "exclude": ("tea",),
    "antecedent": ("tea",),
    "consequent": ("tea",),
    "exclude_antecedent": ("tea",),
    "exclude_consequent": ("tea",),
    "where": (Condition("lift", ">", 1.0),),
    "non_redundant": True,
    "significant": Fraction(1, 20),
    "taxonomy": "aisles.csv",
}


@pytest.mark.parametrize("option", FILTERS)
def test_each_filter_is_noticed(option):
    unfiltered = QueryOptions(min_count=2, max_length=3, max_consequent=1, top=5)
    assert not has_filters(unfiltered)
    assert has_filters(replace(unfiltered, **{option: FILTERS[option]}))
