"""The regression's kernels against NumPy, on a whole matrix of the same rows."""

import numpy as np
import pytest

from mrtool.engine.arrays import offsets_of
from mrtool.mining.kernels import regression as kernels
from mrtool.mining.recommend.regression import _new_buffers, _new_neighbourhoods

pytestmark = pytest.mark.oracle
ITEMS, PENALTY = 90, 5.0


@pytest.fixture(params=range(2))
def shop(request):
    generator = np.random.default_rng(request.param)
    tastes = generator.random((6, ITEMS)) ** 4
    cells = generator.random((300, ITEMS)) < tastes[generator.integers(6, size=300)]
    repeats = generator.integers(1, 4, size=300)
    row_weights = 1000 // np.arange(1, ITEMS + 2)
    weights = 0.01 * repeats * row_weights[cells.sum(axis=1)]
    together = cells.T @ (weights[:, None] * cells)
    level = together.diagonal() / np.sqrt(weights.sum())
    covariances = together - np.outer(level, level) + PENALTY * np.eye(ITEMS)
    variances = covariances.diagonal().copy()
    margins = kernels.ItemMargins(
        row_weights, 0.98 * level, level, variances, variances**-0.5, 0.01, PENALTY / 2, 1
    )
    rows = [[-count, *np.flatnonzero(row)] for count, row in zip(repeats, cells, strict=True)]
    projections = [
        [entry for row, has in zip(rows, column, strict=True) if has for entry in row]
        for column in cells.T
    ]
    sizes = np.array(list(map(len, projections)))
    given = (0, np.concatenate(projections).astype(np.int32), offsets_of(sizes)[:-1], sizes)
    excesses = together - np.outer(margins.reach, margins.reach)
    return given, margins, excesses, covariances, cells.T @ (repeats[:, None] * cells)


def test_ties_are_the_strong_excesses_from_the_strongest(shop):
    given, margins, excesses, _, counts = shop
    out = _new_neighbourhoods(ITEMS)
    kernels.list_ties(*given, margins, _new_buffers(ITEMS), out)
    np.fill_diagonal(excesses, 0)
    strengths = np.abs(excesses) * np.outer(*[margins.inverse_deviations] * 2)
    for item in range(ITEMS):
        own = slice(out.starts[item], out.starts[item + 1])
        order = np.argsort(-strengths[item])
        expected = order[strengths[item, order] >= kernels._MIN_TIE_STRENGTH]
        assert out.items[own].tolist() == expected.tolist()
        assert out.values[own] == pytest.approx(excesses[item, expected])
        assert out.counts[own].tolist() == counts[item, expected].tolist()
    assert out.squares == pytest.approx((excesses**2).sum(axis=1))


def test_with_all_ties_the_weights_are_those_of_ridge_regression(shop):
    given, margins, excesses, covariances, counts = shop
    lefts, rights = np.nonzero(1 - np.eye(ITEMS))
    starts = (ITEMS - 1) * np.arange(ITEMS + 1)
    ties = kernels.TieLists(starts, rights.astype(np.int32), excesses[lefts, rights])
    out = _new_neighbourhoods(ITEMS)
    kernels.regress(*given, margins, _new_buffers(ITEMS), out, ties)
    assert np.diff(out.starts).max() == kernels.MAX_NEIGHBOURS
    for item in range(ITEMS):
        own = slice(out.starts[item], out.starts[item + 1])
        chosen = out.items[own]
        weights = np.linalg.solve(covariances[np.ix_(chosen, chosen)], covariances[item, chosen])
        assert out.values[own] == pytest.approx(weights, abs=1e-9)
        assert out.counts[own].tolist() == counts[item, chosen].tolist()
        residual = covariances[item, item] - weights @ covariances[item, chosen]
        assert out.squares[item] == pytest.approx(residual)


def test_ties_that_no_rows_could_have_leave_the_weights_small(shop):
    given, margins, *_ = shop
    lefts, rights = np.nonzero(1 - np.eye(ITEMS))
    wild = 1000 * np.cos(lefts * rights)
    ties = kernels.TieLists((ITEMS - 1) * np.arange(ITEMS + 1), rights.astype(np.int32), wild)
    out = _new_neighbourhoods(ITEMS)
    size = kernels.regress(*given, margins, _new_buffers(ITEMS), out, ties)
    assert out.squares.min() >= margins.min_pivot
    assert np.abs(out.values[:size]).max() < 10
