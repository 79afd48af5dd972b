"""The network of a report, which the browser draws from the rows in view."""

import pytest

import mrtool

pytestmark = pytest.mark.xdist_group("browser")

HERBS = {"basil", "mint", "parsley", "rosemary", "thyme"}
LUNCH = {"bread", "ham", "mustard"}
GRILL = {"hamburger meat", 'buns, 4"'}


def test_the_network_shows_families_and_follows_the_table(path, opened):
    baskets = [sorted(HERBS)] * 2 + [sorted(LUNCH)] * 3 + [sorted(GRILL)] * 4
    mrtool.mine(baskets, min_count=1, output=path)
    report = opened()
    assert {*report.rows()[-1][0]} < HERBS  # The first page has no other family.
    assert report.families() == [HERBS, LUNCH, GRILL]
    report.search("ham")
    assert report.families() == [LUNCH, GRILL]
    report.limit("count at least", "4")
    assert report.families() == [GRILL]
    report.page.get_by_role("button", name="Show all").click()

    report.page.get_by_role("button", name="ham", exact=True).click()
    assert report.page.get_by_role("searchbox").input_value() == '"ham"'
    assert report.families() == [LUNCH]
    report.search("")
    report.page.get_by_role("button", name="buns").press("Enter")
    assert (report.families(), len(report.rows())) == ([GRILL], 2)
    assert report.texts(":focus") == ['buns, 4"']


def test_a_result_joins_two_families_until_they_are_large(path, opened):
    chain = [[f"n{n:02}", f"n{n + 1:02}"] for n in range(12)]
    baskets = [chain[0], chain[2], *chain]
    mrtool.mine(baskets, target="itemsets", min_count=1, output=path)
    names = [f"n{n:02}" for n in range(13)]
    assert opened().families() == [set(names[:10]), set(names[9:])]


def test_the_network_has_9_families_and_24_items_of_a_result(path, opened):
    pairs = [[f"a{n}", f"b{n}"] for n in range(9)]
    large = [f"n{n}" for n in range(25)]
    mrtool.mine([large, large, *pairs], target="closed", min_count=1, output=path)
    report = opened()
    assert list(map(len, report.families())) == [24] + [2] * 8
    assert report.texts("#network .family p")[0].endswith("1 more in the table")
