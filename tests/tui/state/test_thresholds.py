"""The values that a threshold moves through."""

import pytest

from mrtool.tui.load import load
from mrtool.tui.state.result_table import ViewSettings
from mrtool.tui.state.thresholds import move_threshold


@pytest.mark.parametrize("name", ["count", "confidence", "lift", "fisher_p"])
def test_a_threshold_moves_through_round_numbers_and_back(rules, name):
    table, limit, sizes = load(str(rules)), None, []
    while (stricter := move_threshold(name, table.values(name), limit, 1)) != limit:
        limit = stricter
        sizes.append(len(table.matching_rows(ViewSettings(name, "", {name: limit}))))
    assert len(table) > sizes[0] > sizes[-1] > 0
    assert sizes == sorted(sizes, reverse=True)
    for _ in sizes:
        limit = move_threshold(name, table.values(name), limit, -1)
    assert limit is None
