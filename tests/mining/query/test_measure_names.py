"""The names of measures in options."""

import pytest

import mrtool


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "lift=2"}, "write it like 'lift>=2'"),
        ({"measures": "lifts"}, "choose from count, support"),
        ({"sort": "holdout_lift"}, "add --holdout"),
    ],
)
def test_a_measure_that_cannot_be_used(options, message):
    with pytest.raises(mrtool.UsageError, match=message):
        mrtool.mine([["coffee", "whole milk"]] * 2, **options)
