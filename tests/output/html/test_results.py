"""The report of rules or itemsets, as Chromium shows it."""

import itertools
import re

import pytest

import mrtool
from tests.conftest import GROCERIES
from tests.support.browser import HOSTILE, SHOWN, read_download

pytestmark = pytest.mark.xdist_group("browser")


def test_rules_are_drawn_sorted_and_searched(path, opened):
    rules = list(mrtool.mine(GROCERIES, support="1%", sort="lift"))
    mrtool.mine(GROCERIES, support="1%", output=path)
    report = opened()
    (scatter,) = report.traces("scatter")
    assert scatter["x"][::-1] == pytest.approx([x["support"] for x in rules], rel=1e-5)
    assert scatter["y"][::-1] == pytest.approx([x["confidence"] for x in rules], rel=1e-5)
    assert len(report.texts("#scatter .point")) == len(rules)

    def shown(some):
        return [[x["antecedent"], x["consequent"], str(x["count"])] for x in some]

    def table():
        return [row[:3] for row in report.rows()]

    assert table() == shown(rules[:25])
    report.page.get_by_role("button", name="Next").press("Enter")
    assert table() == shown(rules[25:50])
    for sign in (-1, 1):
        report.sort("count")
        rising = sorted(rules, key=lambda rule, sign=sign: sign * rule["count"])
        assert table() == shown(rising[:25])
    report.search("LIMES, tonic w")
    both = [x for x in rising if {"limes", "tonic water"} <= {*x["antecedent"], *x["consequent"]}]
    assert both
    assert table() == shown(both)
    assert (report.search("no such thing"), report.status()) == ([], "Nothing matches.")


def test_infinite_and_undefined_measures_sort(path, opened):
    baskets = [["all", "a", "b"], ["all", "a", "b"], ["all", "a"], ["all"]]
    mrtool.mine(baskets, min_count=1, max_length=2, measures="conviction", output=path)
    report = opened()
    for expected in (["inf", "1.50", "1.00", "1.00"], ["1.00", "1.00", "1.50", "inf"]):
        report.sort("conviction")
        assert [row[-1] for row in report.rows()] == [*expected, "-", "-"]
    downloaded = [row[-1] for row in read_download(report.download()[1])]
    assert downloaded == ["conviction", "1", "1", "1.5", "inf", "", ""]
    report.limit("conviction at least", "1.5")
    assert [row[-1] for row in report.rows()] == ["1.50", "inf"]


def test_an_empty_result_says_so(path, opened):
    mrtool.mine(GROCERIES, support="90%", output=path)
    report = opened()
    assert report.texts(".lead")[0].startswith("There are no rules")
    assert report.texts("h2") == ["How it was made"]


@pytest.mark.parametrize("target", ["itemsets", "closed", "maximal", "generators"])
def test_every_target_has_a_report(path, target):
    result = mrtool.mine(GROCERIES, target=target, support="3%", top=5, output=path)
    assert re.search(f"best 5 of {result.found} {target}.* by count", path.read_text("utf-8"))


def test_itemsets(path, opened):
    result = mrtool.mine(GROCERIES, target="closed", support="3%", sort="count")
    result.write(path)
    report, found = opened(), list(result)
    assert report.texts("#best .bartext") == [f"{x['support']:.2%}" for x in found[:20]]
    assert sum(map(int, report.texts("#sizes .bartext"))) == len(found)
    assert [row[0] for row in report.rows()] == [x["items"] for x in found[:25]]
    assert report.families()[0] >= set(next(x["items"] for x in found if len(x["items"]) > 1))
    with_gin = [x["items"] for x in found if "gin" in x["items"]]
    assert [row[0] for row in report.search('"gin"')] == with_gin


def test_names_of_items_stay_text(path, opened):
    mrtool.mine([list(pair) for pair in itertools.pairwise(HOSTILE)], min_count=1, output=path)
    report = opened()
    assert set(report.texts("#network .name")) == SHOWN
    assert set(report.texts(".item")) == SHOWN
    mrtool.mine([HOSTILE[:2], HOSTILE[:2]], min_count=1, top=1, output=path)
    report = opened()
    report.point_at("#scatter .point")
    assert report.tip("scatter")[:2] == [f"If: {HOSTILE[1]}", f"Then: {HOSTILE[0]}"]
