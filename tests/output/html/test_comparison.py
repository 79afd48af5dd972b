"""The report of a comparison."""

import pytest

import mrtool

pytestmark = pytest.mark.xdist_group("browser")


def test_a_difference_is_drawn_and_listed_with_its_family(opened, path):
    new = [["tea", "jam"]] * 60 + [["<b>figs</b>", "dates"]] * 40
    mrtool.compare([["tea", "jam"]] * 100, new, output=path)
    report = opened()
    assert [sorted(trace["x"]) for trace in report.traces("strongest")] == [[0.4, 0.6], [0, 1]]
    assert len(report.rows()) == 2
    (row,) = report.search("dates")
    assert row[3:6] == ["more", "40%", "0%"]
    assert "40% of the 100 baskets" in report.texts("#results .details")[0]
