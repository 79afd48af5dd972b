"""What the explorer works out from a file of results."""

import csv

import pytest

import mrtool
from mrtool.mining.measures import MEASURES
from mrtool.tui.load import load
from mrtool.tui.state.explanation import ResultExplanation
from tests.conftest import GROCERIES
from tests.support.screens import OPTIONS


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet", "csv.gz/"])
def test_every_measure_and_the_table_follow_from_the_usual_columns(tmp_path, suffix):
    mrtool.mine(GROCERIES, **OPTIONS, output=f"{tmp_path}/rules.{suffix}")
    table = load(f"{tmp_path}/rules.{suffix}")
    expected = mrtool.mine(GROCERIES, **OPTIONS, measures="all").to_arrow().to_pydict()
    for name in MEASURES["rules"]:
        assert table.values(name).tolist() == expected[name]
    baskets = [set(row) for row in csv.reader(GROCERIES.read_text().splitlines())]
    for row in range(0, len(table), 40):
        left, right = (set(expected[side][row]) for side in ("antecedent", "consequent"))
        cells = [(left <= basket, right <= basket) for basket in baskets]
        counts = [[cells.count((a, b)) for b in (True, False)] for a in (True, False)]
        assert [
            line[:2] for line in ResultExplanation(table, row).contingency_table()[:2]
        ] == counts
