"""The lines of the explorer's list, at any width."""

import json

import numpy as np
import pytest

from mrtool.tui.load import load
from mrtool.tui.screens.list_layout import ListLayout
from mrtool.tui.shorten import NameShortener

HERBS = ["THYME", "ROSEMARY", "緑茶"]
LIFTS = [2788.38, 1.5, 12_345_678.9]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("layout") / "rules.json"
    rules = [
        {
            "antecedent": ["SET OF 3 GARDEN HERB MARKERS MINT"],
            "consequent": [f"SET OF 3 GARDEN HERB MARKERS {herb}"],
            "count": 1_234_567,
            "confidence": 0.787,
            "lift": lift,
        }
        for herb, lift in zip(HERBS, LIFTS, strict=True)
    ]
    path.write_text(json.dumps(rules))
    return load(str(path))


def layout_of(table, width):
    return ListLayout(table, NameShortener(table.shown_names()), np.arange(3), "lift", width)


def test_numbers_stand_apart_and_the_word_that_matters_shows(table):
    for width in range(30, 140):
        layout = layout_of(table, width)
        assert layout.heading().cell_len == width
        assert layout.measure_at(width - 1) == "lift"
        for row, (herb, lift) in enumerate(zip(HERBS, LIFTS, strict=True)):
            lines = layout.lines(row)
            assert [line.cell_len for line in lines] == [width] * layout.height
            assert "MINT" in lines[0].plain
            assert herb in lines[-1].plain
            assert lines[-1].plain.split()[-1] == f"{lift:,.2f}"
            assert width < 50 or lines[-1].plain.split()[-2] == "78.7%"


def test_a_result_takes_two_lines_only_if_one_is_too_short(table):
    assert [layout_of(table, width).height for width in (77, 130)] == [2, 1]
