import numpy as np
import pytest

from mrtool.classifier.data.discretize import QUANTILES, find_cuts
from mrtool.classifier.data.round_cuts import midpoint, roundest_number
from mrtool.classifier.data.rows import Block, InMemoryRows
from mrtool.classifier.data.schema import Feature, FeatureSchema
from mrtool.dataset.plan import ColumnType, Kind, ReadPlan


def cuts_of(values, labels, kind=Kind.NUMBER):
    block = Block(np.array([values], float), np.empty((0, len(values))), labels.astype(np.int32))
    plan = ReadPlan("table", types={"x": ColumnType(kind)})
    schema = FeatureSchema((Feature("x", None),), "y", ("no", "yes"), plan)
    return find_cuts(InMemoryRows(block, 1 << 20), schema)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (79.99, 80.04, 80),
        (0.29, 0.3, 0.29),
        (-12.7, -8.1, -10),
        (-3, 2, 0),
        (-3, 0, -2),
        (999_999.7, 1_000_000.1, 1e6),
        (0.1 + 0.2, 0.3000000000000001, 0.1 + 0.2),
        (5e-324, 1e-323, 5e-324),
        (1.1e308, 1.7e308, 1.5e308),
    ],
)
def test_the_roundest_number_in_a_range(low, high, expected):
    assert roundest_number(low, high, midpoint(low, high)) == expected


def test_a_round_threshold_is_recovered_from_noisy_rows():
    found = []
    for generator in map(np.random.default_rng, range(40)):
        bills = generator.uniform(20, 120, 2000).round(2)
        found += cuts_of(bills, generator.random(2000) < np.where(bills > 80, 0.6, 0.2)).mdl[0]
    assert found.count(80) >= 30


def test_a_cut_stays_where_the_rows_can_tell():
    bills, ages = np.arange(7000, 9000) / 100, np.tile(np.arange(18, 90), 5)
    assert cuts_of(bills, bills > 80.37)[:2] == ([[80.375]], [[80.37]])
    assert cuts_of(ages, ages > 74)[:2] == ([[74.5]], [[74]])


def test_quantiles_are_round_and_still_even():
    values = np.random.default_rng(0).lognormal(8, 1, 4000)
    (cuts,) = cuts_of(values, np.zeros(4000)).mdl_and_quantiles
    shares = np.array([(values <= cut).mean() for cut in cuts])
    assert shares * QUANTILES == pytest.approx(np.arange(1, QUANTILES), abs=0.26)
    assert all(cut % 10 == 0 for cut in cuts)


def test_no_cut_is_one_row_s_timestamp():
    times = 1_700_000_000 + np.arange(5000)
    (cuts,) = cuts_of(times, times > 1_700_002_345, Kind.TIME).mdl_and_quantiles
    assert all(cut % 60 == 0 for cut in cuts)
